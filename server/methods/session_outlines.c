#include "server/methods.h"
#include "server/rpc/json.h"
#include "server/sessions/registry.h"

enum { MAX_IDS = 500 };

tstop_status tstop_method_session_outlines(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    const json_t *ids = tstop_rpc_param(call, "ids");
    if (json_array_size(ids) > MAX_IDS)
        return tstop_fail(err, TSTOP_LIMIT, "ids may have %d items. Ask for the rest in another call",
                          MAX_IDS);
    json_t *outlines = json_object();
    for (size_t i = 0; i < json_array_size(ids); i++) {
        tstop_session *session =
            tstop_registry_get(server->registry, json_string_value(json_array_get(ids, i)));
        if (session) tstop_json_put(&outlines, tstop_session_id(session), tstop_session_outline(session));
        tstop_session_release(session);
    }
    tstop_rpc_answer(call, json_pack("{so}", "outlines", outlines));
    return TSTOP_OK;
}
