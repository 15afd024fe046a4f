#include "server/methods.h"
#include "server/sessions/registry.h"

tstop_status tstop_method_session_log(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    enum { LOG_BYTES = 256 << 10 };
    tstop_session *session;
    TSTOP_TRY(tstop_registry_find(server->registry, tstop_rpc_string(call, "id"), &session, err));
    tstop_text text = {0};
    tstop_log_reading reading = {.limit = LOG_BYTES, .cursor = (size_t)tstop_rpc_integer(call, "after")};
    tstop_status status = tstop_session_log(session, &reading, &text, err);
    if (status == TSTOP_OK)
        tstop_rpc_answer(call, json_pack("{ss sI sb}", "text", tstop_text_string(&text), "cursor",
                                         (json_int_t)reading.cursor, "continues", reading.continues));
    tstop_text_release(&text);
    tstop_session_release(session);
    return status;
}
