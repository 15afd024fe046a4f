/* The parts of evaluation that training uses too. */
#ifndef ENGINE_ESTIMATOR_EVALUATE_H
#define ENGINE_ESTIMATOR_EVALUATE_H

#include <trainstop/events.h>

#include "engine/estimator/model.h"

TSTOP_MUST_USE tstop_status tstop_evaluate_check_options(const tstop_evaluate_options *options,
                                                         tstop_error *err);
/* Refuses an input that an evaluation of `steps` batches (0 for all) would never finish. */
TSTOP_MUST_USE tstop_status tstop_evaluate_check_input(const tstop_dataset *input, int64_t steps,
                                                       tstop_error *err);

/* Runs over `steps` batches of `input`, or the rest for 0, or until a hook asks for a stop or abandons a run.
 */
TSTOP_MUST_USE tstop_status tstop_model_measure(tstop_model *model, tstop_dataset *input, bool with_loss,
                                                int64_t steps, tstop_evaluation *out, tstop_error *err);

/* Evaluates on a new model, with the weights of `training`. If that is NULL, they are found as
 * tstop_model_load does. It writes no events. */
TSTOP_MUST_USE tstop_status tstop_evaluate_model(const tstop_estimator *estimator, tstop_input_fn *input_fn,
                                                 const tstop_evaluate_options *options,
                                                 const tstop_runner *training, tstop_evaluation *out,
                                                 tstop_error *err);

/* Each is NULL if there is no model_dir, or after a warning that the file cannot be made. `name` may be NULL.
 * The caller closes the result. */
tstop_events *tstop_open_training_events(const tstop_estimator *estimator);
tstop_events *tstop_open_evaluation_events(const tstop_estimator *estimator, const char *name);

#endif
