#include <string.h>

#include "protocol/completion.h"
#include "server/console/command.h"
#include "server/methods.h"
#include "server/rpc/json.h"
#include "server/sessions/registry.h"

static void offer_filters(tstop_completion *completion, tstop_session *session) {
    json_t *filters = tstop_session_filters(session);
    completion->failed |= !filters;
    for (size_t i = 0; i < json_array_size(filters); i++)
        tstop_completion_offer(completion, json_string_value(json_array_get(filters, i)));
    json_decref(filters);
}

static void offer_from_view(tstop_completion *completion, const tstop_view *view) {
    tstop_completes wanted = completion->wanted;
    for (size_t i = 0; wanted == TSTOP_COMPLETES_TENSOR && i < view->tensor_count; i++)
        tstop_completion_offer(completion, view->tensors[i].name);
    for (size_t i = 0; wanted == TSTOP_COMPLETES_FEED && i < view->stop->run->n_feeds; i++)
        tstop_completion_offer(completion, view->stop->run->feeds[i]);
    const Tstop__Graph *graph = view->graph->message;
    for (size_t i = 0; i < graph->n_nodes; i++) {
        const Tstop__Node *node = graph->nodes[i];
        if (wanted == TSTOP_COMPLETES_NODE) tstop_completion_offer(completion, node->name);
        if (wanted == TSTOP_COMPLETES_OP) tstop_completion_offer(completion, node->op);
        if (wanted == TSTOP_COMPLETES_FILE && node->file[0]) tstop_completion_offer(completion, node->file);
    }
}

/* `view` is NULL if the session has no stop. */
static tstop_status complete(tstop_session *session, const tstop_view *view, const char *line,
                             tstop_rpc_call *call, tstop_error *err) {
    bool is_held = tstop_session_get_state(session) == TSTOP_SESSION_PAUSED;
    tstop_screen screen = tstop_console_screen(&(tstop_console){.view = is_held ? view : NULL});
    tstop_completion completion;
    tstop_status status = tstop_completion_begin(&completion, line, screen, err);
    if (completion.wanted == TSTOP_COMPLETES_FILTER) offer_filters(&completion, session);
    if (view) offer_from_view(&completion, view);
    if (status == TSTOP_OK) status = tstop_completion_finish(&completion, err);
    if (status == TSTOP_OK)
        tstop_rpc_answer(call,
                         json_pack("{s:I, s:o, s:b}", "start", (json_int_t)completion.start, "candidates",
                                   tstop_json_texts(completion.candidates, completion.count), "more",
                                   completion.is_cut));
    tstop_completion_release(&completion);
    return status;
}

tstop_status tstop_method_session_complete(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    const char *whole = tstop_rpc_string(call, "line");
    size_t length = strlen(whole);
    size_t cursor = tstop_rpc_param(call, "cursor") ? (size_t)tstop_rpc_integer(call, "cursor") : length;
    if (cursor > length)
        return tstop_fail(err, TSTOP_RANGE, "the cursor is at byte %zu, and the line has %zu", cursor,
                          length);
    if (cursor > TSTOP_MAX_LINE)
        return tstop_fail(err, TSTOP_LIMIT, "the line is too long: it may hold %d bytes", TSTOP_MAX_LINE);
    char line[TSTOP_MAX_LINE + 1];
    memcpy(line, whole, cursor);
    line[cursor] = '\0';

    tstop_session *session;
    TSTOP_TRY(tstop_registry_find(server->registry, tstop_rpc_string(call, "id"), &session, err));
    tstop_capture *capture = NULL;
    bool has_stop = tstop_session_find_stop(session, 0, &capture, err) == TSTOP_OK;
    tstop_status status = complete(session, has_stop ? tstop_capture_view(capture) : NULL, line, call, err);
    tstop_capture_release(capture);
    tstop_session_release(session);
    return status;
}
