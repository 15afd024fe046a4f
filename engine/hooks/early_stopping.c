#include <inttypes.h>
#include <math.h>
#include <string.h>

#include <trainstop/hooks.h>
#include <trainstop/runner.h>

#include "base/log.h"
#include "base/nearest.h"
#include "engine/events/history.h"

enum { DEFAULT_WINDOW = 100 };

/* The first measure starts the clock, even if it is NaN, which is never the best. */
static void note(tstop_early_stopping *stopping, int64_t step, double measured) {
    double value = (float)measured; /* as event files keep it, so that a resumed run decides alike */
    double gain = stopping->maximize ? value - stopping->own.best : stopping->own.best - value;
    bool is_better = isnan(stopping->own.best) ? !isnan(value) : gain > stopping->min_delta;
    if (!stopping->own.has_measured || is_better) {
        stopping->own.best = value;
        stopping->own.best_step = step;
    }
    stopping->own.has_measured = true;
}

static void stop_if_stale(tstop_early_stopping *stopping, tstop_runner *runner, int64_t step) {
    if (stopping->own.has_stopped || step < stopping->min_steps ||
        step - stopping->own.best_step < stopping->patience)
        return;
    stopping->own.has_stopped = true;
    tstop_inform("early stopping at step %" PRId64 ": %s was best at step %" PRId64
                 ", at %.4g, and the patience is %" PRId64 " steps",
                 step, stopping->metric ? stopping->metric : "the training loss", stopping->own.best_step,
                 stopping->own.best, stopping->patience);
    tstop_runner_request_stop(runner);
}

typedef struct {
    tstop_early_stopping *stopping;
    int64_t resumed_step, latest_step;
} replay;

/* Evaluations past the checkpoint belong to steps that will be taken again. */
static void replay_one(void *state, int64_t step, double value) {
    replay *r = state;
    if (step <= r->latest_step || step > r->resumed_step) return;
    r->latest_step = step;
    note(r->stopping, step, value);
}

/* What is known of the training loss is a note, which holds for the step and the settings that it names. */
#define NOTE "early_stopping"
enum { STEP, WINDOW, MIN_DELTA, MAXIMIZE, BEST, BEST_STEP, LOSS_SUM, LOSS_COUNT, NOTE_VALUES };

static int64_t window_of(const tstop_early_stopping *stopping) {
    return stopping->window ? stopping->window : DEFAULT_WINDOW;
}

static tstop_status keep_losses(const tstop_early_stopping *stopping, tstop_runner *runner,
                                tstop_error *err) {
    const double values[] = {[STEP] = (double)tstop_runner_step(runner),
                             [WINDOW] = (double)window_of(stopping),
                             [MIN_DELTA] = stopping->min_delta,
                             [MAXIMIZE] = stopping->maximize,
                             [BEST] = stopping->own.best,
                             [BEST_STEP] = (double)stopping->own.best_step,
                             [LOSS_SUM] = stopping->own.loss_sum,
                             [LOSS_COUNT] = (double)stopping->own.loss_count};
    return tstop_runner_keep_note(runner, NOTE, values, NOTE_VALUES, err);
}

static void recall_losses(tstop_early_stopping *stopping, tstop_runner *runner) {
    const double *kept = tstop_runner_note(runner, NOTE, NOTE_VALUES);
    double step = (double)tstop_runner_step(runner);
    if (!kept || kept[STEP] != step || kept[WINDOW] != (double)window_of(stopping) ||
        kept[MIN_DELTA] != stopping->min_delta || kept[MAXIMIZE] != stopping->maximize)
        return;
    /* They come from a file, and are about to become integers. */
    if (!(kept[BEST_STEP] >= 0 && kept[BEST_STEP] <= step && kept[LOSS_COUNT] >= 0 &&
          kept[LOSS_COUNT] <= step))
        return;
    stopping->own.best = kept[BEST];
    stopping->own.best_step = (int64_t)kept[BEST_STEP];
    stopping->own.loss_sum = kept[LOSS_SUM];
    stopping->own.loss_count = (int64_t)kept[LOSS_COUNT];
    stopping->own.has_measured = stopping->own.best_step > 0;
    if (stopping->own.has_measured && stopping->own.loss_count == 0)
        stop_if_stale(stopping, runner, tstop_runner_step(runner));
}

static tstop_status begin(void *state, tstop_runner *runner, tstop_error *err) {
    tstop_early_stopping *stopping = state;
    if (stopping->patience < 1)
        return tstop_fail(err, TSTOP_INVALID, "early stopping needs a patience, in steps, of at least 1");
    if (!(stopping->min_delta >= 0) || stopping->min_steps < 0 || stopping->window < 0)
        return tstop_fail(err, TSTOP_INVALID,
                          "early stopping's min_delta, min_steps and window cannot be negative");
    stopping->own = (__typeof__(stopping->own)){.best = NAN};
    if (!stopping->metric) recall_losses(stopping, runner);
    replay past = {stopping, tstop_runner_step(runner), -1};
    if (!stopping->metric || !stopping->history || past.resumed_step == 0) return TSTOP_OK;
    TSTOP_TRY(tstop_events_visit_scalars(stopping->history, stopping->metric, replay_one, &past, err));
    if (stopping->own.has_measured) stop_if_stale(stopping, runner, past.latest_step);
    return TSTOP_OK;
}

/* Without a history, the best of a metric is known only if it came before the step that the job is back at.
 */
static tstop_status after_rewind(void *state, tstop_runner *runner, tstop_error *err) {
    const tstop_early_stopping *stopping = state;
    bool is_still_known =
        stopping->metric && !stopping->history && stopping->own.best_step <= tstop_runner_step(runner);
    return is_still_known ? TSTOP_OK : begin(state, runner, err);
}

static void add_loss(tstop_early_stopping *stopping, tstop_runner *runner, double loss) {
    stopping->own.loss_sum += loss;
    if (++stopping->own.loss_count < window_of(stopping)) return;
    note(stopping, tstop_runner_step(runner), stopping->own.loss_sum / (double)stopping->own.loss_count);
    stopping->own.loss_sum = 0;
    stopping->own.loss_count = 0;
    stop_if_stale(stopping, runner, tstop_runner_step(runner));
}

static tstop_status watch_loss(void *state, tstop_run *run, tstop_error *err) {
    tstop_early_stopping *stopping = state;
    if (stopping->metric || !tstop_run_is_training(run)) return TSTOP_OK;
    tstop_runner *runner = tstop_run_runner(run);
    const tstop_tensor *loss = tstop_run_tensor(run, tstop_run_loss(run));
    if (loss && !tstop_run_was_skipped(run)) add_loss(stopping, runner, tstop_tensor_get(loss, 0));
    return keep_losses(stopping, runner, err);
}

static tstop_status watch_metric(void *state, tstop_runner *runner, const tstop_evaluation *evaluation,
                                 tstop_error *err) {
    tstop_early_stopping *stopping = state;
    if (!stopping->metric) return TSTOP_OK;
    tstop_nearest nearest = {.typed = stopping->metric};
    for (size_t i = 0; i < evaluation->count; i++) {
        tstop_nearest_offer(&nearest, evaluation->metrics[i].name);
        if (strcmp(evaluation->metrics[i].name, stopping->metric) != 0) continue;
        note(stopping, evaluation->step, evaluation->metrics[i].value);
        stop_if_stale(stopping, runner, evaluation->step);
        return TSTOP_OK;
    }
    tstop_error_set(err, TSTOP_NOT_FOUND, "early stopping watches \"%s\", but the evaluation has only",
                    stopping->metric);
    for (size_t i = 0; i < evaluation->count; i++)
        tstop_error_append(err, "%s \"%s\"", i ? "," : "", evaluation->metrics[i].name);
    return tstop_nearest_suggest(&nearest, err);
}

static void end(void *state, tstop_runner *runner, const tstop_error *failure) {
    const tstop_early_stopping *stopping = state;
    if (runner && !failure && stopping->metric && !stopping->own.has_measured)
        tstop_warn(
            "early stopping watches \"%s\", but nothing was evaluated during training. Set evaluate_every, "
            "or use train_and_evaluate",
            stopping->metric);
}

tstop_hook tstop_early_stopping_hook(tstop_early_stopping *stopping) {
    return (tstop_hook){stopping,
                        .begin = begin,
                        .after_run = watch_loss,
                        .end = end,
                        .after_evaluation = watch_metric,
                        .after_rewind = after_rewind};
}
