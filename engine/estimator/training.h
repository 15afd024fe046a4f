/* One call to train. train.c is its loop. trainer.c and going_back.c serve engine/trainer.h. */
#ifndef ENGINE_ESTIMATOR_TRAINING_H
#define ENGINE_ESTIMATOR_TRAINING_H

#include <trainstop/hooks.h>

#include "engine/estimator/evaluator.h"
#include "engine/estimator/saver.h"
#include "engine/trainer.h"

enum { TSTOP_TIMED_STEPS = 4096 };

struct tstop_trainer {
    tstop_estimator *estimator;
    const tstop_train_options *options;
    tstop_model model;
    tstop_saver saver;
    tstop_evaluator evaluator;
    tstop_events *events;
    tstop_summary_saver summary_saver;
    tstop_step_counter step_counter;
    tstop_cursor cursor; /* before the batch of `cursor_step` */
    int64_t cursor_step, last_step, input_since;
    bool is_restored, has_begun, is_disowned;
    bool was_warm_started;   /* by this call */
    uint32_t first_checksum; /* of the state that it gave */
    double loss;
    size_t steps_taken;
    float seconds[TSTOP_TIMED_STEPS]; /* of the latest steps */
};

/* Of all that a checkpoint holds. */
uint32_t tstop_saved_checksum(const tstop_runner *runner);
/* Runs the train op on the next batch. Afterwards the cursor and the input are at the runner's step. */
TSTOP_MUST_USE tstop_status tstop_trainer_run_step(tstop_trainer *trainer, tstop_error *err);

#endif
