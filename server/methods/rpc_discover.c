#include "server/methods.h"
#include "server/rpc/rpc.h"

tstop_status tstop_method_rpc_discover(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    (void)err;
    tstop_rpc_answer(call, json_deep_copy(tstop_rpc_document(server->rpc)));
    return TSTOP_OK;
}
