/* Takes the vitals of each training step, and keeps them. It follows one train op, the first that it sees in
 * a graph. It belongs to the job's thread. A zeroed one is empty and ready. */
#ifndef DEBUG_PROBE_RULES_RECORD_H
#define DEBUG_PROBE_RULES_RECORD_H

#include "base/arena.h"
#include "debug/probe/rules/detectors.h"
#include "debug/trace/vitals.h"
#include "engine/observe.h"

enum { TSTOP_STEPS_BETWEEN_CHECKUPS = 25 };

typedef struct {
    tstop_streak vanishing, still, large_update, small_update;
} tstop_variable_streaks;

typedef struct {
    size_t elements;
    bool is_matrix;    /* it has two axes or more */
    bool is_embedding; /* the run gathers rows of it */
    double gradient_squares;
    double *copy;      /* of its measured elements, before a checkup's commit */
    uint32_t checksum; /* of all its bytes, if those elements did not change at the last checkup */
    bool has_checksum;
    bool is_unchanged; /* since the checkup before */
    bool has_moved;    /* at any checkup */
    tstop_variable_streaks streaks;
} tstop_variable_record;

typedef struct {
    double *values;
    double opening[TSTOP_OPENING_STEPS];
} tstop_measure_record;

typedef struct {
    tstop_vitals vitals;
    tstop_variable_record *variables; /* as vitals.variable_names */
    float *gradient_norms;            /* the same, at the latest step */
    const tstop_node *train_op;       /* NULL until a training run of the running graph has been seen */
    bool is_checking;                 /* the run in progress has a checkup */
    tstop_pulse at_checkup;           /* the latest */

    /* Of the finite steps. */
    int64_t *steps, opening_steps[TSTOP_OPENING_STEPS];
    size_t count, opening_count;
    tstop_measure_record loss, gradient_norm;
    tstop_arena arena;
} tstop_record;

void tstop_record_release(tstop_record *record);

/* In before_run of a training run: whether it is one to record. The record goes on in a new graph that trains
 * the same variables, and else starts again, which `*is_new` tells. Without memory it follows none. */
bool tstop_record_follows(tstop_record *record, const tstop_run *run, bool *is_new);
/* Drops that step and all later ones. */
void tstop_record_forget(tstop_record *record, int64_t step);
/* In before_commit. */
tstop_pulse tstop_record_take(tstop_record *record, const tstop_run *run, bool is_finite);
/* In after_run: returns the run's checkup, complete, or NULL if it had none or did not commit. */
const tstop_checkup *tstop_record_finish(tstop_record *record, const tstop_run *run);

/* `measure` is one of the record's own, which has a finite step. */
tstop_trail tstop_record_trail(const tstop_record *record, const tstop_measure_record *measure);

#endif
