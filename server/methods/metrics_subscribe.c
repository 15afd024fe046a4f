#include "server/methods.h"
#include "server/sessions/broadcast.h"
#include "server/sessions/registry.h"

tstop_status tstop_method_metrics_subscribe(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    return tstop_broadcast_subscribe(tstop_registry_broadcast(server->registry), call, TSTOP_TOPIC_METRICS,
                                     -1, err);
}
