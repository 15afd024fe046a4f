#include "server/methods.h"
#include "server/sessions/catalog.h"

tstop_status tstop_method_spec_list(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    json_t *specs;
    TSTOP_TRY(tstop_catalog_list(server->registry, &specs, err));
    tstop_rpc_answer(call, json_pack("{so}", "specs", specs));
    return TSTOP_OK;
}
