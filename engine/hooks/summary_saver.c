#include <trainstop/hooks.h>
#include <trainstop/runner.h>

#include "engine/events/declared.h"
#include "engine/hooks/schedule.h"

static const tstop_graph *graph_of(const tstop_run *run) {
    return tstop_runner_graph(tstop_run_runner(run));
}

static tstop_status begin(void *state, tstop_runner *runner, tstop_error *err) {
    (void)err;
    const tstop_summary_saver *saver = state;
    tstop_events_start(saver->events, tstop_runner_step(runner));
    tstop_events_graph(saver->events, tstop_runner_graph(runner));
    return TSTOP_OK;
}

static bool is_due(const tstop_summary_saver *saver, const tstop_run *run) {
    return saver->events && tstop_step_is_due(run, saver->every_steps);
}

static tstop_status request(void *state, tstop_run *run, tstop_error *err) {
    const tstop_summary_saver *saver = state;
    if (!is_due(saver, run)) return TSTOP_OK;
    if (saver->loss.node) TSTOP_TRY(tstop_run_also_fetch(run, saver->loss, err));
    for (const tstop_declared_summary *summary = tstop_graph_summaries(graph_of(run)); summary;
         summary = summary->next)
        TSTOP_TRY(tstop_run_also_fetch(run, summary->value, err));
    return TSTOP_OK;
}

static void save_one(tstop_events *events, const tstop_run *run, const tstop_declared_summary *summary) {
    const tstop_tensor *tensor = tstop_run_tensor(run, summary->value);
    int64_t step = tstop_run_step(run);
    if (!tensor) return;
    switch (summary->kind) {
    case TSTOP_SUMMARY_SCALAR:
        tstop_events_scalar(events, step, summary->tag, tstop_tensor_get(tensor, 0));
        break;
    case TSTOP_SUMMARY_HISTOGRAM: tstop_events_histogram(events, step, summary->tag, tensor); break;
    case TSTOP_SUMMARY_IMAGES: tstop_events_images(events, step, summary->tag, tensor, summary->limit); break;
    }
}

/* Before the commit, so that variables show the values from which the rest was computed. */
static tstop_status save(void *state, tstop_run *run, tstop_error *err) {
    (void)err;
    const tstop_summary_saver *saver = state;
    if (!is_due(saver, run)) return TSTOP_OK;
    const tstop_graph *g = graph_of(run);
    const tstop_declared_summary loss = {TSTOP_SUMMARY_SCALAR, "loss",
                                         .value = tstop_loss_to_report(run, saver->loss)};
    if (!tstop_graph_summary_tagged(g, loss.tag)) save_one(saver->events, run, &loss);
    for (const tstop_declared_summary *summary = tstop_graph_summaries(g); summary; summary = summary->next)
        save_one(saver->events, run, summary);
    return TSTOP_OK;
}

tstop_hook tstop_summary_saver_hook(tstop_summary_saver *saver) {
    return (tstop_hook){saver, .begin = begin, .before_run = request, .before_commit = save};
}
