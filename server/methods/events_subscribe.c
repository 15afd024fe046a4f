#include "server/methods.h"
#include "server/sessions/broadcast.h"
#include "server/sessions/registry.h"

tstop_status tstop_method_events_subscribe(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    int64_t after = tstop_rpc_param(call, "after") ? tstop_rpc_integer(call, "after") : -1;
    return tstop_broadcast_subscribe(tstop_registry_broadcast(server->registry), call, TSTOP_TOPIC_EVENTS,
                                     after, err);
}
