#include "server/methods.h"
#include "server/sessions/charting.h"

static tstop_status read_marks(tstop_store *store, const tstop_chart_query *query, json_t **out,
                               tstop_error *err) {
    json_t *incidents, *changes;
    TSTOP_TRY(tstop_store_incidents(store, query->session, TSTOP_MAX_MARKS, &incidents, err));
    tstop_status status = tstop_store_journal(store, query->session, TSTOP_MAX_MARKS, &changes, err);
    if (status != TSTOP_OK) {
        json_decref(incidents);
        return status;
    }
    *out = json_pack("{so so}", "incidents", incidents, "changes", changes);
    return *out ? TSTOP_OK : tstop_fail_no_memory(err);
}

tstop_status tstop_method_session_marks(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    return tstop_charting_answer(server->registry, call, read_marks, err);
}
