#include "server/rpc/on_stop.h"

tstop_status tstop_rpc_answer_from_stop(tstop_registry *registry, tstop_rpc_call *call,
                                        tstop_stop_reader *reader, tstop_error *err) {
    tstop_session *session;
    TSTOP_TRY(tstop_registry_find(registry, tstop_rpc_string(call, "id"), &session, err));
    tstop_capture *capture = NULL;
    tstop_arena arena = {0};
    json_t *result = NULL;
    tstop_status status = tstop_session_find_stop(session, tstop_rpc_integer(call, "stop"), &capture, err);
    if (status == TSTOP_OK) status = reader(tstop_capture_view(capture), call, &arena, &result, err);
    tstop_arena_release(&arena);
    tstop_capture_release(capture);
    tstop_session_release(session);
    TSTOP_TRY(status);
    if (!result) return tstop_fail_no_memory(err);
    tstop_rpc_answer(call, result);
    return TSTOP_OK;
}
