#include <math.h>

#include "server/methods.h"
#include "server/sessions/launch.h"

tstop_status tstop_method_session_create(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    bool never_expires = tstop_rpc_string(call, "pause_timeout") != NULL;
    tstop_launch_options options = {
        .spec = tstop_rpc_param(call, "spec"),
        .set = tstop_rpc_param(call, "set"),
        .mode = tstop_rpc_string(call, "mode"),
        .model_dir = tstop_rpc_string(call, "model_dir"),
        .checkpoint_path = tstop_rpc_string(call, "checkpoint_path"),
        .input = tstop_rpc_param(call, "input"),
        .predict_keys = tstop_rpc_param(call, "predict_keys"),
        .steps = tstop_rpc_integer(call, "steps"),
        .restart_input = tstop_rpc_boolean(call, "restart_input"),
        .name = tstop_rpc_string(call, "name"),
        .on_nan = tstop_rpc_string(call, "on_nan"),
        .policy = tstop_rpc_param(call, "policy"),
        .paused = tstop_rpc_boolean(call, "paused"),
        .pause_timeout = never_expires ? INFINITY : tstop_rpc_number(call, "pause_timeout"),
        .max_steps = tstop_rpc_integer(call, "max_steps"),
        .threads = tstop_rpc_integer(call, "threads"),
    };
    tstop_session *session;
    TSTOP_TRY(tstop_launch(server->registry, &options, &session, err));
    tstop_rpc_answer(call, tstop_session_json(session));
    tstop_session_release(session);
    return TSTOP_OK;
}
