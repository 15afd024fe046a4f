#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/thread.h"
#include "server/console/console.h"
#include "server/methods.h"
#include "server/rpc/json.h"
#include "server/sessions/registry.h"
#include "server/sessions/retries.h"

enum { REPORTED_LINE_BYTES = 4096 };

/* Tells the others in the session about a line: how it ended, or that it has started if that takes a stop. */
typedef struct {
    tstop_monitor lock; /* guards the next two, and keeps the events in order */
    int users;          /* the handler and the console, until each is done */
    bool is_reported;
    tstop_session *session;
    json_t *event;
    tstop_console_done *done;
    void *state;
} witness;

static void leave(witness *seen, const char *outcome, const tstop_error *err) {
    tstop_lock(&seen->lock);
    if (!seen->is_reported || err) {
        json_t *event = json_deep_copy(seen->event);
        tstop_json_put(&event, "outcome", json_string(outcome));
        if (err) tstop_json_put(&event, "error", tstop_json_text(err->message));
        tstop_session_report(seen->session, "command", event);
    }
    seen->is_reported = true;
    bool is_last = --seen->users == 0;
    tstop_unlock(&seen->lock);
    if (!is_last) return;
    tstop_monitor_destroy(&seen->lock);
    tstop_session_release(seen->session);
    json_decref(seen->event);
    free(seen);
}

static void report_and_answer(void *state, json_t *result, const tstop_error *err) {
    witness *seen = state;
    tstop_console_done *done = seen->done;
    void *done_state = seen->state;
    leave(seen, result ? "done" : "failed", err);
    done(done_state, result, err);
}

static void run_witnessed(tstop_session *session, const tstop_console_request *request,
                          tstop_console_done *done, void *state) {
    tstop_error err;
    witness *seen = malloc(sizeof *seen);
    if (seen) *seen = (witness){.users = 2, .done = done, .state = state};
    if ((seen ? tstop_monitor_init(&seen->lock, &err) : tstop_fail_no_memory(&err)) != TSTOP_OK) {
        free(seen);
        done(state, NULL, &err);
        return;
    }
    seen->session = tstop_session_retain(session);
    json_t *line = tstop_json_text_bytes(request->line, strnlen(request->line, REPORTED_LINE_BYTES));
    seen->event =
        json_pack("{s:o, s:s?}", "line", line, "client", request->client[0] ? request->client : NULL);
    tstop_session_extend(session);
    tstop_console_run(session, request, report_and_answer, seen);
    leave(seen, "started", NULL);
}

static void answer(void *call, json_t *result, const tstop_error *err) {
    if (result)
        tstop_rpc_answer(call, result);
    else
        tstop_rpc_fail(call, err);
}

static void run(tstop_session *session, tstop_rpc_call *call, tstop_retry *retry) {
    tstop_console_done *done = retry ? tstop_retry_done : answer;
    void *state = retry ? (void *)retry : call;
    tstop_console_request request = {
        .line = tstop_rpc_string(call, "line"),
        .wait = tstop_rpc_boolean(call, "wait"),
        .passive = tstop_rpc_boolean(call, "passive"),
        .if_stop = (uint64_t)tstop_rpc_integer(call, "if_stop"),
        .retry = retry,
    };
    const char *client = tstop_rpc_string(call, "client");
    (void)snprintf(request.client, sizeof request.client, "%s", client ? client : "");
    if (request.passive)
        tstop_console_run(session, &request, done, state);
    else
        run_witnessed(session, &request, done, state);
}

tstop_status tstop_method_session_command(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    tstop_session *session;
    TSTOP_TRY(tstop_registry_find(server->registry, tstop_rpc_string(call, "id"), &session, err));
    const json_t *request_id = tstop_rpc_param(call, "request_id");
    tstop_status status = TSTOP_OK;
    if (request_id) {
        tstop_retry *first;
        status = tstop_retry_begin(session, request_id, tstop_rpc_string(call, "line"), call, &first, err);
        if (first && tstop_retry_was_recorded(first))
            tstop_console_answer_retry(session, tstop_retry_done, first);
        else if (first)
            run(session, call, first);
    } else {
        run(session, call, NULL);
    }
    tstop_session_release(session);
    return status;
}
