#include <string.h>

#include "server/console/console.h"
#include "server/methods.h"
#include "server/sessions/registry.h"
#include "server/sessions/retries.h"

enum { REPORTED_LINE_BYTES = 4096 };

static void answer(void *call, json_t *result, const tstop_error *err) {
    if (result)
        tstop_rpc_answer(call, result);
    else
        tstop_rpc_fail(call, err);
}

static void run(tstop_session *session, const tstop_rpc_call *call, tstop_console_done *done, void *state) {
    tstop_console_request request = {
        .line = tstop_rpc_string(call, "line"),
        .wait = tstop_rpc_boolean(call, "wait"),
        .passive = tstop_rpc_boolean(call, "passive"),
        .if_stop = (uint64_t)tstop_rpc_integer(call, "if_stop"),
    };
    if (!request.passive) {
        tstop_session_extend(session);
        json_t *line = tstop_json_text_bytes(request.line, strnlen(request.line, REPORTED_LINE_BYTES));
        tstop_session_report(session, "command", json_pack("{so}", "line", line));
    }
    tstop_console_run(session, &request, done, state);
}

tstop_status tstop_method_session_command(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    tstop_session *session;
    TSTOP_TRY(tstop_registry_find(server->registry, tstop_rpc_string(call, "id"), &session, err));
    const json_t *request_id = tstop_rpc_param(call, "request_id");
    tstop_status status = TSTOP_OK;
    if (request_id) {
        tstop_retry *first;
        status = tstop_retry_begin(session, request_id, tstop_rpc_string(call, "line"), call, &first, err);
        if (first) run(session, call, tstop_retry_done, first);
    } else {
        run(session, call, answer, call);
    }
    tstop_session_release(session);
    return status;
}
