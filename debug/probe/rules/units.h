/* What the ReLU, tanh and sigmoid layers gave in the steps that were sampled. A layer's units are the last
 * axis of its output. It belongs to the job's thread. A zeroed one is empty and ready. */
#ifndef DEBUG_PROBE_RULES_UNITS_H
#define DEBUG_PROBE_RULES_UNITS_H

#include "base/arena.h"
#include "debug/probe/rules/detectors.h"
#include "engine/observe.h"

typedef struct tstop_activation {
    struct tstop_activation *next;
    const char *name; /* of the tensor */
    size_t units;
    int64_t step;           /* of the latest sample */
    int64_t *last_active;   /* for each unit of a ReLU, else NULL */
    double saturated_share; /* of the outputs of any other, in that sample */
    tstop_streak saturation;
} tstop_activation;

typedef struct {
    tstop_activation *first;
    int64_t step; /* of the latest run that was sampled */
    tstop_arena arena;
} tstop_units;

void tstop_units_release(tstop_units *units);
/* In before_run: samples the run as it is computed. */
void tstop_units_sample(tstop_units *units, tstop_run *run);
/* How many units of a ReLU had been silent for `window` steps at its latest sample. */
size_t tstop_activation_dead(const tstop_activation *activation, int64_t window);

#endif
