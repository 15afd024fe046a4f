#include "debug/probe/bundle/replay.h"

#include <inttypes.h>

#include "debug/probe/bundle/rebuild.h"
#include "engine/exec/state.h"
#include "engine/tuning.h"

static tstop_status check_run(const tstop_view *view, tstop_error *err) {
    const Tstop__Run *run = view->stop->run;
    if (!*view->graph->message->build)
        return tstop_fail(err, TSTOP_UNSUPPORTED,
                          "it holds no step that the engine computed. Examine it with trainstop open");
    if (!view->stop->computed)
        return tstop_fail(
            err, TSTOP_UNSUPPORTED,
            "it was made before its step was computed. Type run in the job, and then bundle --weights");
    if (run->step < 0 || run->step == INT64_MAX)
        return tstop_fail(err, TSTOP_CORRUPT, "%" PRId64 " is not a step", run->step);
    return TSTOP_OK;
}

static tstop_status restore(const tstop_view *view, tstop_runner *runner, tstop_error *err) {
    tstop_state *state;
    TSTOP_TRY(tstop_runner_edit_state(runner, &state, err));
    for (size_t id = 0; id < state->node_count; id++) {
        const tstop_node *node = tstop_graph_node(state->graph, id);
        if (tstop_node_is_stateful(node))
            TSTOP_TRY(tstop_rebuild_read(view, node->name, tstop_held_overwrite(&state->by_node[id]), err));
    }
    const Tstop__Run *run = view->stop->run;
    tstop_runner_set_step(runner, run->step);
    tstop_runner_choose_draw(runner, run->draw);
    /* A graph that declares it has just been given its value. */
    if (tstop_graph_node_named(state->graph, TSTOP_CLIP_NORM) || !(run->clip_norm > 0)) return TSTOP_OK;
    return tstop_runner_set_hyperparameter(runner, TSTOP_CLIP_NORM, run->clip_norm, err);
}

tstop_status tstop_replay_step(const tstop_view *view, tstop_hook hook, tstop_error *err) {
    TSTOP_TRY(check_run(view, err));
    tstop_rebuilt_run rebuilt;
    tstop_runner *runner = NULL;
    tstop_status status = tstop_rebuild_run(view, &rebuilt, err);
    if (status == TSTOP_UNAVAILABLE)
        tstop_error_set(err, status,
                        "it lacks the weights, or other values that its step started from. Make one with "
                        "bundle --weights");
    if (status == TSTOP_OK) status = tstop_runner_new(rebuilt.graph, NULL, &runner, err);
    if (status == TSTOP_OK) status = restore(view, runner, err);
    if (status == TSTOP_OK) status = tstop_runner_add_hook(runner, hook, err);
    if (status == TSTOP_OK) status = tstop_runner_run(runner, &rebuilt.args, NULL, err);
    if (runner) tstop_runner_end(runner, status == TSTOP_OK ? NULL : err);
    tstop_runner_free(runner);
    tstop_graph_free(rebuilt.graph);
    return status;
}
