#include "server/methods.h"
#include "server/sessions/registry.h"

tstop_status tstop_method_session_stop(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    const double wait_seconds = 10;
    tstop_session *session;
    TSTOP_TRY(tstop_registry_find(server->registry, tstop_rpc_string(call, "id"), &session, err));
    tstop_status status = tstop_session_stop(session, err);
    /* No stop has an id above this one, so only the end answers. */
    if (status == TSTOP_OK) status = tstop_session_answer_after(session, UINT64_MAX, wait_seconds, call, err);
    tstop_session_release(session);
    return status;
}
