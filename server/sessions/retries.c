#include "server/sessions/retries.h"

#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "server/rpc/json.h"
#include "server/sessions/internal.h"

enum { KEPT_BYTES = 16 << 20, MAX_CALLS = 64, RECORDED_LINE_BYTES = 4096 };

struct tstop_retry {
    tstop_retry *next; /* an older one */
    tstop_session *session;
    char *id, *line;
    bool was_recorded, is_recorded; /* by an earlier server, and by this one. They are the first call's own */
    bool is_done;
    tstop_rpc_call **calls; /* that wait for it */
    size_t call_count, call_capacity;
    tstop_text answer; /* the result as JSON, or the error's message; empty once it has been forgotten */
    tstop_status status;
    const char *offers[TSTOP_MOST_OFFERS]; /* the error's ways out, which are never freed */
    size_t offer_count;
};

void tstop_retries_free(tstop_retry *retries) {
    while (retries) {
        tstop_retry *next = retries->next;
        free(retries->id);
        free(retries->line);
        free(retries->calls);
        tstop_text_release(&retries->answer);
        free(retries);
        retries = next;
    }
}

/* Large answers are forgotten sooner than their ids. */
static void forget_old_locked(tstop_session *session) {
    size_t count = 0, bytes = 0;
    for (tstop_retry **place = &session->retries; *place;) {
        tstop_retry *retry = *place;
        bytes += retry->answer.length;
        if (bytes > KEPT_BYTES) tstop_text_release(&retry->answer);
        if (++count > TSTOP_STORE_KEPT_REQUESTS && retry->is_done) {
            *place = retry->next;
            retry->next = NULL;
            tstop_retries_free(retry);
        } else {
            place = &retry->next;
        }
    }
}

static tstop_status add_call(tstop_retry *retry, tstop_rpc_call *call, tstop_error *err) {
    if (retry->call_count == MAX_CALLS)
        return tstop_fail(err, TSTOP_LIMIT,
                          "request %s is still running, and %d calls wait for it. Use session.wait",
                          retry->id, MAX_CALLS);
    TSTOP_TRY(tstop_reserve(retry->calls, retry->call_capacity, retry->call_count + 1, err));
    retry->calls[retry->call_count++] = call;
    return TSTOP_OK;
}

static tstop_status start_locked(tstop_session *session, const char *id, const char *line,
                                 tstop_rpc_call *call, tstop_retry **out, tstop_error *err) {
    tstop_retry *retry = calloc(1, sizeof *retry);
    if (!retry || !(retry->id = strdup(id)) || !(retry->line = strdup(line)) ||
        add_call(retry, call, err) != TSTOP_OK) {
        tstop_retries_free(retry);
        return tstop_fail_no_memory(err);
    }
    retry->session = tstop_session_retain(session); /* until it is done */
    retry->next = session->retries;
    *out = session->retries = retry;
    return TSTOP_OK;
}

static tstop_status fail_reused(const char *id, const char *line, tstop_error *err) {
    return tstop_fail(err, TSTOP_INVALID, "request_id %s was used for \"%s\". Give each command its own", id,
                      line);
}

static json_t *recorded_line(const char *line) {
    return tstop_json_text_bytes(line, strnlen(line, RECORDED_LINE_BYTES));
}

/* Fails if the store's record, which may be NULL, is of another line or of a command that failed. */
static tstop_status check_record(const json_t *record, const char *id, const char *line, tstop_error *err) {
    if (!record) return TSTOP_OK;
    json_t *start = recorded_line(line);
    if (!start) return tstop_fail_no_memory(err);
    bool is_same = json_equal(start, json_object_get(record, "line"));
    json_decref(start);
    const char *first_line = tstop_json_get_text(record, "line"),
               *message = tstop_json_get_text(record, "error");
    if (!is_same) return fail_reused(id, first_line ? first_line : "", err);
    if (!message) return TSTOP_OK;
    return tstop_fail(err, (tstop_status)json_integer_value(json_object_get(record, "status")), "%s",
                      message);
}

/* Blocks. `failure` is NULL unless the command has failed. */
static void write_record(const tstop_retry *retry, const tstop_error *failure) {
    json_t *record = json_pack("{so}", "line", recorded_line(retry->line));
    if (failure) {
        tstop_json_put(&record, "status", json_integer(failure->status));
        tstop_json_put(&record, "error", tstop_json_text(failure->message));
    }
    tstop_store *store = retry->session->registry->store;
    tstop_changes changes = {0};
    tstop_lock(&retry->session->lock);
    if (retry->session->is_deleted)
        json_decref(record);
    else
        tstop_changes_put_request(&changes, retry->session->id, retry->id, record);
    tstop_store_submit(store, &changes);
    tstop_unlock(&retry->session->lock);
    /* The store warns of a disk that refuses, and tries again. The job must stay debuggable meanwhile. */
    tstop_error err;
    tstop_status ignored = tstop_store_flush(store, &err);
    (void)ignored;
}

bool tstop_retry_was_recorded(const tstop_retry *first) {
    return first->was_recorded;
}

void tstop_retry_record(tstop_retry *first) {
    first->is_recorded = true;
    write_record(first, NULL);
}

/* Either makes the call wait, or yields the result. */
static tstop_status repeat_locked(tstop_retry *retry, const char *line, tstop_rpc_call *call, json_t **result,
                                  tstop_error *err) {
    if (strcmp(retry->line, line) != 0) return fail_reused(retry->id, retry->line, err);
    if (!retry->is_done) return add_call(retry, call, err);
    if (retry->answer.length == 0 || retry->answer.failed)
        return tstop_fail(err, TSTOP_LIMIT, "request %s has been applied, but its answer is no longer kept",
                          retry->id);
    if (retry->status != TSTOP_OK) {
        tstop_error_set(err, retry->status, "%s", retry->answer.bytes);
        for (; err->offer_count < retry->offer_count; err->offer_count++)
            err->offers[err->offer_count] = retry->offers[err->offer_count];
        return tstop_error_status(err);
    }
    *result = json_loads(retry->answer.bytes, JSON_ALLOW_NUL, NULL);
    return *result ? TSTOP_OK : tstop_fail_no_memory(err);
}

tstop_status tstop_retry_begin(tstop_session *session, const json_t *request_id, const char *line,
                               tstop_rpc_call *call, tstop_retry **first, tstop_error *err) {
    *first = NULL;
    char *id = json_dumps(request_id, JSON_ENCODE_ANY);
    if (!id) return tstop_fail_no_memory(err);
    json_t *result = NULL, *records;
    tstop_status status = tstop_store_request(session->registry->store, session->id, id, &records, err);
    const json_t *record = json_array_get(records, 0);
    tstop_lock(&session->lock);
    tstop_retry *retry = session->retries;
    while (retry && strcmp(retry->id, id) != 0) retry = retry->next;
    if (retry) {
        status = repeat_locked(retry, line, call, &result, err);
    } else {
        if (status == TSTOP_OK) status = check_record(record, id, line, err);
        if (status == TSTOP_OK) status = start_locked(session, id, line, call, first, err);
        if (*first) (*first)->was_recorded = record != NULL;
    }
    tstop_unlock(&session->lock);
    json_decref(records);
    free(id);
    if (result) tstop_rpc_answer(call, result);
    return status;
}

void tstop_retry_done(void *state, json_t *result, const tstop_error *err) {
    tstop_retry *retry = state;
    tstop_session *session = retry->session;
    if (!result && retry->is_recorded) write_record(retry, err);
    tstop_text answer = {0};
    if (result)
        tstop_json_write(&answer, result);
    else
        tstop_text_append(&answer, err->message);

    tstop_lock(&session->lock);
    retry->is_done = true;
    retry->answer = answer;
    retry->status = result ? TSTOP_OK : err->status;
    for (; !result && retry->offer_count < err->offer_count; retry->offer_count++)
        retry->offers[retry->offer_count] = err->offers[retry->offer_count];
    tstop_rpc_call **calls = retry->calls;
    size_t count = retry->call_count;
    retry->calls = NULL;
    forget_old_locked(session);
    tstop_unlock(&session->lock);

    for (size_t i = 0; i < count; i++) {
        if (result)
            tstop_rpc_answer(calls[i], json_deep_copy(result));
        else
            tstop_rpc_fail(calls[i], err);
    }
    json_decref(result);
    free(calls);
    tstop_session_release(session);
}
