#include "server/methods.h"
#include "server/sessions/predictions.h"

tstop_status tstop_method_session_predictions(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    tstop_session *session;
    TSTOP_TRY(tstop_registry_find(server->registry, tstop_rpc_string(call, "id"), &session, err));
    json_t *page;
    tstop_status status = tstop_session_predictions(session, tstop_rpc_integer(call, "after"),
                                                    (size_t)tstop_rpc_integer(call, "limit"), &page, err);
    tstop_session_release(session);
    if (status == TSTOP_OK) tstop_rpc_answer(call, page);
    return status;
}
