#include "server/methods.h"
#include "server/sessions/broadcast.h"
#include "server/sessions/registry.h"

tstop_status tstop_method_events_unsubscribe(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    (void)err;
    tstop_broadcast_unsubscribe(tstop_registry_broadcast(server->registry), tstop_rpc_peer(call),
                                TSTOP_TOPIC_EVENTS);
    tstop_rpc_answer(call, json_object());
    return TSTOP_OK;
}
