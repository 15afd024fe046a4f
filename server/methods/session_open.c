#include "server/methods.h"
#include "server/sessions/opening.h"

tstop_status tstop_method_session_open(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    tstop_session *session;
    TSTOP_TRY(tstop_open_dumps(server->registry, tstop_rpc_string(call, "path"), &session, err));
    tstop_rpc_answer(call, tstop_session_json(session));
    tstop_session_release(session);
    return TSTOP_OK;
}
