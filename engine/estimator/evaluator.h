/* The evaluations of a model while it trains: those of `evaluate_every`, which run in the training graph, and
 * those of train_and_evaluate, which build their own. Training's hooks are told of each. */
#ifndef ENGINE_ESTIMATOR_EVALUATOR_H
#define ENGINE_ESTIMATOR_EVALUATOR_H

#include "engine/estimator/evaluate.h"

/* The caller sets the first five fields, zeroes the rest, and releases it whatever happens. */
typedef struct {
    const tstop_estimator *estimator;
    tstop_model *training;
    tstop_input_fn *input_fn;
    int64_t every;                                   /* 0 for never */
    const tstop_train_and_evaluate_options *options; /* NULL in plain training */

    tstop_dataset *input; /* for `every` */
    tstop_events *events;
    int64_t next_step;     /* before which `every` has been served */
    double next_time;      /* before which an evaluation after a save is left out */
    tstop_evaluation last; /* of train_and_evaluate; empty while there was none */
} tstop_evaluator;

/* Once the training model is built: finds now whatever would make the first evaluation fail. */
TSTOP_MUST_USE tstop_status tstop_evaluator_prepare(tstop_evaluator *evaluator, tstop_error *err);
/* Once the training model is restored, and its hooks have begun. */
TSTOP_MUST_USE tstop_status tstop_evaluator_begin(tstop_evaluator *evaluator, tstop_error *err);

/* `*was_abandoned` tells that a hook abandoned a run of the evaluation, which is then still due. */
TSTOP_MUST_USE tstop_status tstop_evaluator_before_step(tstop_evaluator *evaluator, bool *was_abandoned,
                                                        tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_evaluator_after_save(tstop_evaluator *evaluator, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_evaluator_at_end(tstop_evaluator *evaluator, tstop_error *err);
/* After a rewind: forgets the evaluations of later steps. */
void tstop_evaluator_branch(tstop_evaluator *evaluator);
void tstop_evaluator_release(tstop_evaluator *evaluator);

#endif
