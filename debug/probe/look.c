#include <inttypes.h>

#include "base/log.h"
#include "debug/probe/describe.h"
#include "debug/probe/lean_trace.h"
#include "debug/probe/origins.h"
#include "debug/probe/probe.h"
#include "debug/probe/sources.h"
#include "debug/trace/incident.h"
#include "engine/node.h"
#include "engine/observe.h"

static tstop_status describe_graph_once(tstop_probe *probe, const tstop_run *run, tstop_error *err) {
    if (probe->is_described) return TSTOP_OK;
    uint64_t id = probe->graph.id + 1;
    tstop_graph_index_release(&probe->graph_index);
    probe->graph_index = (tstop_graph_index){0};
    tstop_arena_release(&probe->graph_arena);
    const tstop_graph *g = tstop_runner_graph(tstop_run_runner(run));
    tstop_status status = tstop_describe_graph(g, &probe->graph_arena, &probe->graph, err);
    probe->graph.id = id;
    TSTOP_TRY(status);
    if (probe->recorded) {
        probe->graph.sources = probe->recorded->sources;
        probe->graph.n_sources = probe->recorded->n_sources;
    } else {
        TSTOP_TRY(tstop_attach_sources(&probe->graph, probe->started, &probe->graph_arena, err));
    }
    TSTOP_TRY(tstop_graph_index_init(&probe->graph_index, &probe->graph, err));
    probe->is_described = true;
    return TSTOP_OK;
}

static tstop_status diagnose(tstop_probe *probe, tstop_run *run, const tstop_view *view, tstop_value damage,
                             bool is_observed, tstop_error *err) {
    const tstop_view_tensor *tensor = tstop_view_output(view, damage.node->id, (size_t)damage.output);
    tstop_arena *arena = &probe->incident_arena;
    const tstop_vitals *vitals = tstop_rules_vitals(probe->rules);
    Tstop__Incident *incident;
    tstop_error obstacle;
    tstop_status status = is_observed && tensor
                              ? tstop_trace(view, tensor, vitals, arena, &incident, &obstacle)
                              : tstop_trace_lean(run, view, damage, vitals, arena, &incident, &obstacle);
    if (status != TSTOP_OK)
        TSTOP_TRY(tstop_trace_failed(view, tstop_value_name(damage), obstacle.message, vitals, arena,
                                     &incident, err));
    probe->incident = incident;
    return TSTOP_OK;
}

tstop_status tstop_probe_look(tstop_probe *probe, tstop_run *run, tstop_occasion occasion,
                              tstop_run_capture *capture, tstop_error *err) {
    *capture = (tstop_run_capture){0};
    if (occasion.damage.node) {
        probe->incident = NULL;
        tstop_arena_release(&probe->incident_arena);
    }
    TSTOP_TRY(describe_graph_once(probe, run, err));
    tstop_error obstacle;
    bool is_observed = occasion.is_computed && tstop_run_observe(run, &obstacle) == TSTOP_OK;
    if (occasion.is_computed && !is_observed)
        tstop_warn("only the feeds, variables and fetches of run #%" PRId64 " can be shown: %s",
                   tstop_run_number(run), obstacle.message);

    Tstop__Stop stop = TSTOP__STOP__INIT;
    stop.id = probe->stop_count + 1;
    stop.reason = occasion.reason;
    stop.computed = occasion.is_computed;
    /* The trace of a bad step needs every tensor, whatever was asked for. */
    bool is_as_asked = occasion.is_computed && !occasion.damage.node &&
                       probe->control.mode == TSTOP__RESUME__MODE__WATCH && probe->control.runs == 0;
    const tstop_watchlist *watched =
        is_as_asked && probe->held_graph == probe->running_graph ? &probe->watchlist : NULL;
    stop.narrowed = watched && (watched->ignored_nodes || watched->ignored_dtypes);
    stop.profiled = is_as_asked && probe->control.profiles;
    TSTOP_TRY(tstop_run_capture_init(capture, run, &probe->graph_index, &stop, watched, is_observed, err));
    if (occasion.is_computed)
        TSTOP_TRY(tstop_describe_origins(run, &capture->arena, &capture->stop.origins, err));
    if (!occasion.damage.node) return TSTOP_OK;
    TSTOP_TRY(diagnose(probe, run, &capture->view, occasion.damage, is_observed, err));
    capture->stop.incident = probe->incident;
    return TSTOP_OK;
}
