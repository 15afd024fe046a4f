#include "server/methods.h"
#include "server/sessions/broadcast.h"
#include "server/sessions/registry.h"

tstop_status tstop_method_events_wait(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    return tstop_broadcast_wait(tstop_registry_broadcast(server->registry), call,
                                tstop_rpc_integer(call, "after"), tstop_rpc_number(call, "timeout"), err);
}
