/* <trainstop/runner.h>: holds a graph's variables, and runs it.
 *
 *     tstop_run_args args = {.fetches = &train_op, .fetch_count = 1, .feeds = feeds, .feed_count = 2};
 *     TSTOP_TRY(tstop_runner_run(runner, &args, NULL, err));
 *
 * A run has two phases. Compute reads variables and writes only scratch memory. Commit changes variables.
 * The result has the same bits whatever the number of threads. One thread at a time may use a runner. */
#ifndef TRAINSTOP_RUNNER_H
#define TRAINSTOP_RUNNER_H

#include <trainstop/graph.h>
#include <trainstop/hook.h>

typedef struct {
    int threads; /* 0 for as many as the process may use */
} tstop_runner_options;

/* Gives each variable its first value. The runner borrows `g`, which must not grow afterwards. `options` may
 * be NULL. Fails with the graph's own error if it has one. The caller frees `*out`. */
TSTOP_MUST_USE tstop_status tstop_runner_new(const tstop_graph *g, const tstop_runner_options *options,
                                             tstop_runner **out, tstop_error *err);
void tstop_runner_free(
    tstop_runner *runner); /* Accepts NULL. Ends hooks that were not ended, as cancelled. */

/* Calls the hook's `begin` now, and its other functions in every later run. The runner borrows its state. */
TSTOP_MUST_USE tstop_status tstop_runner_add_hook(tstop_runner *runner, tstop_hook hook, tstop_error *err);
/* Calls each hook's `end`, and drops the hooks. `failure` is NULL if the work went well. */
void tstop_runner_end(tstop_runner *runner, const tstop_error *failure);

typedef struct {
    tstop_value placeholder;
    tstop_tensor tensor; /* borrowed for the run */
} tstop_feed;

typedef struct {
    const tstop_value *fetches;
    size_t fetch_count;
    const tstop_feed *feeds;
    size_t feed_count;
} tstop_run_args;

/* A run may fetch one train op, which makes it a training step. `results` is NULL, or has room for each
 * fetch. They are borrowed until the next run. A train op's is a zeroed tensor, a variable's shows it after
 * the commit, and all others are from before it. Fails with a hook's error if one fails. */
TSTOP_MUST_USE tstop_status tstop_runner_run(tstop_runner *runner, const tstop_run_args *args,
                                             tstop_tensor *results, tstop_error *err);

/* Runs that do not train leave the step as it is, and so draw the same random numbers. From now on they draw
 * the set of this number, which is 0 at first. Training runs are not affected. */
void tstop_runner_choose_draw(tstop_runner *runner, int64_t draw);

const tstop_graph *tstop_runner_graph(const tstop_runner *runner);
/* How many training runs have ended, skipped ones included. */
int64_t tstop_runner_step(const tstop_runner *runner);
/* Notes that training will end once so many steps are done, unless it is known to end sooner. This is for
 * those who show progress, and stops nothing. */
void tstop_runner_expect_last_step(tstop_runner *runner, int64_t step);
/* The least such step, or 0 if none is known. */
int64_t tstop_runner_last_step(const tstop_runner *runner);
/* Between runs: calls each hook's `after_evaluation`. */
TSTOP_MUST_USE tstop_status tstop_runner_report_evaluation(tstop_runner *runner,
                                                           const struct tstop_evaluation *evaluation,
                                                           tstop_error *err);
/* Asks the training loop to start no further run. */
void tstop_runner_request_stop(tstop_runner *runner);
/* Whether that, or tstop_run_request_stop, was called. */
bool tstop_runner_should_stop(const tstop_runner *runner);
/* The current value of a variable, optimiser slot or hyperparameter, else NULL. Borrowed until the next run.
 */
const tstop_tensor *tstop_runner_variable(const tstop_runner *runner, tstop_value variable);
/* Between runs: takes the step of `from`, and the value of each variable and slot that has a namesake there.
 * A variable of the model that has none, or one of another type, is an error. */
TSTOP_MUST_USE tstop_status tstop_runner_copy_state(tstop_runner *runner, const tstop_runner *from,
                                                    tstop_error *err);

enum { TSTOP_MAX_NOTES = 16, TSTOP_MAX_NOTE_NAME = 63, TSTOP_MAX_NOTE_VALUES = 16 };

/* A note is a few numbers that go with the step into checkpoints and copies of the state, so that a hook can
 * go on where it was. This replaces the note of that name. A checkpoint turns Inf into NaN. */
TSTOP_MUST_USE tstop_status tstop_runner_keep_note(tstop_runner *runner, const char *name,
                                                   const double *values, size_t count, tstop_error *err);
/* NULL unless there is a note of that name with so many numbers. Borrowed until it is replaced. */
const double *tstop_runner_note(const tstop_runner *runner, const char *name, size_t count);

typedef struct {
    char hex[65];
} tstop_digest;

/* SHA-256 over the model's variables, in the order of their making. Optimiser slots are left out. */
TSTOP_MUST_USE tstop_status tstop_runner_digest(const tstop_runner *runner, tstop_digest *out,
                                                tstop_error *err);

#endif
