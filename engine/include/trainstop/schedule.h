/* <trainstop/schedule.h>: the step as a tensor, and learning rates that change with it.
 *
 *     tstop_value rate = tstop_scheduled(g, tstop_hyperparameter(g, "learning_rate", 5e-5),
 *                                        .decay = TSTOP_DECAY_LINEAR, .warmup_steps = 100, .steps = 1000); */
#ifndef TRAINSTOP_SCHEDULE_H
#define TRAINSTOP_SCHEDULE_H

#include <trainstop/graph.h>
#include <trainstop/lists.h>

/* An int64 scalar: how many training runs have ended before this run, skipped ones included. */
#define tstop_global_step(g) tstop_global_step_at((g), TSTOP_HERE)
tstop_value tstop_global_step_at(tstop_graph *g, tstop_source source);

typedef enum {
    TSTOP_DECAY_NONE,
    TSTOP_DECAY_LINEAR,      /* from 1 at the end of the warm-up to `factor` at `steps`, where it stays */
    TSTOP_DECAY_COSINE,      /* the same, along half a cosine */
    TSTOP_DECAY_EXPONENTIAL, /* by `factor` in every `steps` steps after the warm-up */
    TSTOP_DECAY_PIECEWISE,   /* 1 at first, and factors[i] from the step boundaries[i] */
} tstop_decay;

/* The first three numbers become the hyperparameters warmup_steps, decay_steps and decay_factor. */
typedef struct {
    tstop_decay decay;
    double warmup_steps; /* until then, the rate is also multiplied by step / warmup_steps */
    double steps, factor;
    bool staircase; /* an exponential decay comes in jumps */
    tstop_numbers boundaries, factors;
} tstop_schedule;

/* The float64 scalar "train/learning_rate", which is `rate` times the schedule's value at this step. */
#define tstop_scheduled(g, rate, ...) \
    tstop_scheduled_at((g), TSTOP_HERE, (rate), &(tstop_schedule){__VA_ARGS__})
tstop_value tstop_scheduled_at(tstop_graph *g, tstop_source source, tstop_value rate,
                               const tstop_schedule *schedule);

#endif
