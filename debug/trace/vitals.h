/* What a job remembers of its recent training steps. The rules judge it, and an explanation reads in it what
 * was growing. Any number may be NaN or Inf, since a bad step is recorded too. A zeroed one is empty. */
#ifndef DEBUG_TRACE_VITALS_H
#define DEBUG_TRACE_VITALS_H

#include <stddef.h>
#include <stdint.h>

/* Taken at every step, before its commit. */
typedef struct {
    int64_t step;
    double loss;
    double gradient_norm; /* over all trained variables, before clipping */
    double learning_rate;
    double time; /* in seconds since 1970 */
} tstop_pulse;

/* Of one trained variable. Those of a large one are estimates from a fixed part of its elements. */
typedef struct {
    double weight_rms, gradient_rms;
    double
        update_ratio; /* the norm of the step's change over that of the weights; NaN if it never committed */
} tstop_variable_sample;

/* Taken now and then, and at every step while the loss or the gradient norm is climbing fast. */
typedef struct {
    int64_t step;
    tstop_variable_sample *variables; /* one for each of `variable_names` */
} tstop_checkup;

/* Both lists are oldest first, and hold only the current branch: a rewind drops the steps that it undoes. */
typedef struct {
    tstop_pulse *pulses;
    size_t pulse_count;
    tstop_checkup *checkups;
    size_t checkup_count;
    const char **variable_names; /* of their nodes */
    size_t variable_count;
} tstop_vitals;

#endif
