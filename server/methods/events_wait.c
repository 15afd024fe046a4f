#include "server/methods.h"
#include "server/sessions/broadcast.h"
#include "server/sessions/registry.h"

tstop_status tstop_method_events_wait(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    int64_t after = json_is_string(tstop_rpc_param(call, "after")) ? -1 : tstop_rpc_integer(call, "after");
    return tstop_broadcast_wait(tstop_registry_broadcast(server->registry), call, after,
                                tstop_rpc_number(call, "timeout"), err);
}
