#include "server/sessions/charting.h"

#include <inttypes.h>

#include "server/sessions/internal.h"
#include "server/sessions/thinning.h"

static int64_t integer_or(const tstop_rpc_call *call, const char *name, int64_t absent) {
    return tstop_rpc_param(call, name) ? tstop_rpc_integer(call, name) : absent;
}

/* A job that has been rewound may have reported nothing since. */
static int64_t head_of(tstop_session *session) {
    tstop_lock(&session->lock);
    bool stands = session->state == TSTOP_SESSION_PAUSED || tstop_session_has_ended_locked(session);
    int64_t head = stands ? session->step : TSTOP_LAST_CHARTED_STEP;
    tstop_unlock(&session->lock);
    return head;
}

tstop_status tstop_charting_answer(tstop_registry *registry, tstop_rpc_call *call, tstop_chart_reader *read,
                                   tstop_error *err) {
    const json_t *series = tstop_rpc_param(call, "series");
    const char *names[TSTOP_MAX_SERIES];
    tstop_chart_query query = {.from = integer_or(call, "from", 0),
                               .to = integer_or(call, "to", TSTOP_LAST_CHARTED_STEP),
                               .columns = (size_t)integer_or(call, "columns", 0),
                               .names = names,
                               .name_count = json_array_size(series)};
    if (query.from > query.to)
        return tstop_fail(err, TSTOP_RANGE,
                          "\"from\" is %" PRId64 ", which is after \"to\", %" PRId64 ". Swap them",
                          query.from, query.to);
    if (query.name_count > TSTOP_MAX_SERIES)
        return tstop_fail(err, TSTOP_LIMIT,
                          "\"series\" has %zu names, and the limit is %d. Ask in several calls",
                          query.name_count, TSTOP_MAX_SERIES);
    for (size_t i = 0; i < query.name_count; i++) names[i] = json_string_value(json_array_get(series, i));

    tstop_session *session;
    TSTOP_TRY(tstop_registry_find(registry, tstop_rpc_string(call, "id"), &session, err));
    query.session = session->id;
    query.head = head_of(session);
    json_t *answer;
    tstop_status status = tstop_store_flush(registry->store, err);
    if (status == TSTOP_OK) status = read(registry->store, &query, &answer, err);
    if (status == TSTOP_OK) tstop_rpc_answer(call, answer);
    tstop_session_release(session);
    return status;
}
