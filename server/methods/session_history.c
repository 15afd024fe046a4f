#include "server/methods.h"
#include "server/sessions/registry.h"

tstop_status tstop_method_session_history(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    tstop_session *session;
    TSTOP_TRY(tstop_registry_find(server->registry, tstop_rpc_string(call, "id"), &session, err));
    json_t *events;
    tstop_status status = tstop_session_history(session, (int)tstop_rpc_integer(call, "limit"), &events, err);
    tstop_session_release(session);
    if (status == TSTOP_OK) tstop_rpc_answer(call, json_pack("{so}", "events", events));
    return status;
}
