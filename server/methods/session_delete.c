#include "server/methods.h"
#include "server/sessions/registry.h"

tstop_status tstop_method_session_delete(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    tstop_session *session;
    TSTOP_TRY(tstop_registry_find(server->registry, tstop_rpc_string(call, "id"), &session, err));
    tstop_status status = tstop_session_delete(session, err);
    tstop_session_release(session);
    if (status == TSTOP_OK) tstop_rpc_answer(call, json_object());
    return status;
}
