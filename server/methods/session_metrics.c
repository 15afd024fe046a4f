#include "server/methods.h"
#include "server/sessions/registry.h"

tstop_status tstop_method_session_metrics(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    tstop_session *session;
    TSTOP_TRY(tstop_registry_find(server->registry, tstop_rpc_string(call, "id"), &session, err));
    json_t *metrics;
    tstop_status status =
        tstop_session_metrics(session, (size_t)tstop_rpc_integer(call, "max_points"), &metrics, err);
    if (status == TSTOP_OK) tstop_rpc_answer(call, metrics);
    tstop_session_release(session);
    return status;
}
