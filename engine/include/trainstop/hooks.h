/* <trainstop/hooks.h>: ready-made hooks.
 *
 *     tstop_logging logging = {.names = (const char *[]){"loss/Mean"}, .count = 1, .every_steps = 50};
 *     tstop_early_stopping stopping = {.metric = "accuracy", .maximize = true, .patience = 2000};
 *     tstop_hook hooks[] = {tstop_logging_hook(&logging), tstop_early_stopping_hook(&stopping)};
 *
 * A hook borrows its struct, and keeps its own state in `own`, which it sets in `begin`. So it holds no
 * memory outside a call, and may serve one call after another. Steps count from 0, as tstop_run_step does. */
#ifndef TRAINSTOP_HOOKS_H
#define TRAINSTOP_HOOKS_H

#include <trainstop/events.h>
#include <trainstop/hook.h>

/* Logs tensors, as "step 100: NAME = VALUE, ...". Runs that do not train are counted and logged as
 * "batch 100", unless they come between training steps. */
typedef struct {
    const char *const *names;  /* of tensors in the graph */
    const tstop_value *values; /* optional: then `names` only labels them, and may be NULL */
    size_t count;
    int64_t every_steps; /* at most one of these two; with neither, every 100 steps */
    double every_seconds;
    struct {
        tstop_value *values;
        int64_t batches;
        double next_time;
        bool follows_training, is_due;
    } own;
} tstop_logging;

tstop_hook tstop_logging_hook(tstop_logging *logging);

/* Ends training after `steps` more steps, or once `last_step` steps are done in all. Give one of them. */
typedef struct {
    int64_t steps, last_step;
    struct {
        int64_t last_step;
    } own;
} tstop_stop_at_step;

tstop_hook tstop_stop_at_step_hook(tstop_stop_at_step *stop);

/* Ends training once a measure has not improved for `patience` steps. */
typedef struct {
    const char *metric; /* of evaluations during training, such as "loss"; NULL for the training loss */
    bool maximize;      /* higher is better */
    int64_t patience;   /* in steps, at least 1 */
    double min_delta;   /* only a larger gain is an improvement */
    int64_t min_steps;  /* it never stops before this step */
    int64_t window;     /* the training loss is a mean over so many steps; 0 for 100 */
    /* Optional: the folder of the evaluations' events, MODEL_DIR/eval. A resumed run then remembers them. */
    const char *history;
    struct {
        double best, loss_sum;
        int64_t best_step, loss_count;
        bool has_measured, has_stopped;
    } own;
} tstop_early_stopping;

tstop_hook tstop_early_stopping_hook(tstop_early_stopping *stopping);

/* The Estimator adds the last two itself. */

/* In `begin`, marks the start of training at the runner's step and writes the graph. Then writes "loss" and
 * the graph's summaries in each step that is a multiple of `every_steps`. */
typedef struct {
    tstop_events *events;
    int64_t every_steps; /* 0 or less for never */
    tstop_value loss;    /* optional: in place of what the train op minimises */
} tstop_summary_saver;

tstop_hook tstop_summary_saver_hook(tstop_summary_saver *saver);

/* In each step that is a multiple of `every_steps`, logs the loss and the rate, and writes the rate as
 * "global_step/sec". */
typedef struct {
    tstop_events *events; /* may be NULL */
    int64_t every_steps;  /* 0 or less for never */
    bool quiet;           /* writes the event, and logs nothing */
    tstop_value loss;     /* optional, as above */
    struct {
        int64_t step;
        double time;
    } own;
} tstop_step_counter;

tstop_hook tstop_step_counter_hook(tstop_step_counter *counter);

#endif
