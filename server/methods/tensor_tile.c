#include "server/methods.h"

tstop_status tstop_method_tensor_tile(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    (void)server;
    (void)call;
    return tstop_fail(err, TSTOP_UNSUPPORTED, "tensor.tile is not served yet");
}
