#include "server/methods.h"
#include "server/sessions/registry.h"

tstop_status tstop_method_session_list(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    (void)err;
    tstop_rpc_answer(call, json_pack("{so}", "sessions", tstop_registry_list(server->registry)));
    return TSTOP_OK;
}
