#include "rig.h"

#include <math.h>
#include <string.h>

#include "engine/random.h"

tstop_graph *rig_graph(tstop_dtype float_type) {
    tstop_error err;
    tstop_graph *g;
    assert_ok(tstop_graph_new(&(tstop_graph_options){.seed = 7, .float_type = float_type}, &g, &err));
    return g;
}

tstop_runner *rig_runner(const tstop_graph *g, int threads) {
    tstop_error err;
    tstop_runner *runner;
    assert_ok(tstop_runner_new(g, &(tstop_runner_options){.threads = threads}, &runner, &err));
    return runner;
}

tstop_value rig_variable(tstop_graph *g, const char *name, tstop_tensor first) {
    return tstop_variable_at(g, TSTOP_HERE, tstop_constant(g, &first),
                             &(tstop_variable_options){.name = name});
}

tstop_value rig_find(const tstop_graph *g, const char *name) {
    tstop_error err;
    tstop_value value;
    assert_ok(tstop_graph_find(g, name, &value, &err));
    return value;
}

double rig_run(tstop_runner *runner, const tstop_run_args *args) {
    tstop_error err;
    tstop_tensor results[8];
    assert_in_range(args->fetch_count, 1, TSTOP_COUNT(results));
    assert_ok(tstop_runner_run(runner, args, results, &err));
    return results[0].data ? tstop_tensor_get(&results[0], 0) : 0;
}

double rig_read(const tstop_runner *runner, tstop_value variable, size_t position) {
    const tstop_tensor *tensor = tstop_runner_variable(runner, variable);
    assert_non_null(tensor);
    return tstop_tensor_get(tensor, position);
}

uint64_t rig_hash(uint64_t hash, const tstop_tensor *tensor) {
    size_t count = tensor->data ? tstop_shape_count(&tensor->type.shape) : 0;
    for (size_t i = 0; i < count; i++) {
        double element = tstop_tensor_get(tensor, i);
        uint64_t bits = 1;
        if (!isnan(element)) memcpy(&bits, &element, sizeof bits);
        hash = tstop_random_bits(hash, bits);
    }
    return hash;
}

uint64_t rig_hash_state(const tstop_runner *runner) {
    const tstop_graph *g = tstop_runner_graph(runner);
    uint64_t hash = 0;
    for (size_t id = 0; id < tstop_graph_node_count(g); id++) {
        const tstop_tensor *tensor = tstop_runner_variable(runner, (tstop_value){tstop_graph_node(g, id), 0});
        if (tensor) hash = rig_hash(hash, tensor);
    }
    return hash;
}

static bool is_finite(const tstop_run *run, tstop_value value) {
    const tstop_tensor *tensor = tstop_run_tensor(run, value);
    assert_non_null(tensor);
    for (size_t i = tstop_shape_count(&tensor->type.shape); i-- > 0;)
        if (!isfinite(tstop_tensor_get(tensor, i))) return false;
    return true;
}

static void look_at_everything(rig_watcher *watcher, const tstop_run *run) {
    tstop_value loss = tstop_run_loss(run);
    watcher->seen_damage = loss.node && !is_finite(run, loss) ? loss : (tstop_value){0};
    watcher->first_non_finite = (tstop_value){0};
    size_t count;
    const tstop_node *const *nodes = tstop_run_nodes(run, &count);
    for (size_t i = 0; i < count; i++) {
        for (tstop_value value = {nodes[i], 0}; (size_t)value.output < nodes[i]->output_count;
             value.output++) {
            if (is_finite(run, value)) continue;
            if (!watcher->first_non_finite.node) watcher->first_non_finite = value;
            if (!watcher->seen_damage.node && nodes[i]->kind == TSTOP_NODE_UPDATE)
                watcher->seen_damage = value;
        }
    }
}

static tstop_status before_run(void *state, tstop_run *run, tstop_error *err) {
    (void)err;
    const rig_watcher *watcher = state;
    tstop_run_set_plan(run, watcher->plan);
    if (watcher->prepares_check) tstop_run_prepare_check(run);
    return TSTOP_OK;
}

static tstop_status before_commit(void *state, tstop_run *run, tstop_error *err) {
    rig_watcher *watcher = state;
    if (watcher->checks) TSTOP_TRY(tstop_run_find_damage(run, &watcher->damage, err));
    if (watcher->plan != TSTOP_PLAN_FAST)
        TSTOP_TRY(tstop_run_has_non_finite(run, NULL, NULL, &watcher->has_non_finite, err));
    if (watcher->observes) {
        TSTOP_TRY(tstop_run_observe(run, err));
        look_at_everything(watcher, run);
    }
    if (watcher->skips_damage && watcher->damage.node) tstop_run_skip(run);
    return TSTOP_OK;
}

void rig_watch(tstop_runner *runner, rig_watcher *watcher) {
    tstop_error err;
    assert_ok(tstop_runner_add_hook(
        runner, (tstop_hook){.state = watcher, .before_run = before_run, .before_commit = before_commit},
        &err));
}
