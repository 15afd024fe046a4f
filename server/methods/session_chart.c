#include "server/methods.h"
#include "server/sessions/charting.h"

tstop_status tstop_method_session_chart(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    return tstop_charting_answer(server->registry, call, tstop_store_chart, err);
}
