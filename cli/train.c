#include <inttypes.h>
#include <math.h>

#include "base/checked.h"
#include "base/log.h"
#include "job/interruption.h"
#include "job/job.h"
#include "progress.h"
#include "server/rpc/json.h"

typedef struct {
    cli_job_flags job;
    bool restart_input;
} train_flags;

typedef struct {
    tstop_train_result training;
    tstop_evaluation evaluation; /* empty if there was none */
} outcome;

static tstop_status train(const cli_job *job, outcome *out, tstop_error *err) {
    cli_progress progress = {.is_only_a_bar = job->sets_log_steps};
    /* With nothing to save, a signal may as well end it at once. */
    tstop_hook interruption = job->model_dir ? cli_interruption_hook() : (tstop_hook){0};
    tstop_hook debugger = tstop_debugger_hook(job->debugger);
    tstop_hook training[] = {interruption, cli_job_dumping_hook(job), debugger, cli_progress_hook(&progress)};
    tstop_hook evaluation[] = {interruption, debugger};

    tstop_train_and_evaluate_options options = tstop_spec_train_and_evaluate_options(job->spec);
    options.train.hooks = training;
    options.train.hook_count = TSTOP_COUNT(training);
    options.train.restart_input = ((const train_flags *)job->flags)->restart_input;
    options.evaluate.hooks = evaluation;
    options.evaluate.hook_count = TSTOP_COUNT(evaluation);
    if (tstop_spec_evaluates_while_training(job->spec))
        return tstop_train_and_evaluate(job->estimator, tstop_spec_input_fn, tstop_spec_input_fn, &options,
                                        &out->training, &out->evaluation, err);

    TSTOP_TRY(
        tstop_estimator_train(job->estimator, tstop_spec_input_fn, &options.train, &out->training, err));
    if (!tstop_spec_has_input(job->spec, TSTOP_EVAL)) return TSTOP_OK;
    tstop_evaluation last;
    TSTOP_TRY(tstop_estimator_evaluate(job->estimator, tstop_spec_input_fn, &options.evaluate, &last, err));
    out->evaluation = last;
    return TSTOP_OK;
}

static void describe_as_json(const outcome *result, tstop_text *line) {
    const tstop_train_result *training = &result->training;
    json_t *object = json_pack(
        "{sI so so ss so}", "step", (json_int_t)training->step, "loss", tstop_json_number(training->loss),
        "ms_per_step", tstop_json_number(round(training->ms_per_step * 1e4) / 1e4), "weights_sha256",
        training->weights.hex, "evaluation",
        result->evaluation.count ? cli_metrics_json(&result->evaluation) : json_null());
    if (object) tstop_json_write(line, object);
    line->failed |= !object;
    json_decref(object);
}

static void describe_in_words(const outcome *result, tstop_text *line) {
    const tstop_train_result *training = &result->training;
    int64_t taken = training->steps_taken;
    tstop_text_format(line, "Trained %" PRId64 " step%s", taken, taken == 1 ? "" : "s");
    if (taken > 0) tstop_text_format(line, " at %.3g ms a step", training->ms_per_step);
    if (taken != training->step) tstop_text_format(line, ", %" PRId64 " in all", training->step);
    if (taken > 0) tstop_text_format(line, ". Last loss: %.4g", training->loss);
    if (result->evaluation.count > 0) tstop_text_append(line, ".\nOn the evaluation input: ");
    cli_metrics_describe(&result->evaluation, line);
    tstop_text_append(line, ".");
}

/* A job that the guard or a person stopped still has a step and weights to report. */
static tstop_status work(const cli_job *job, tstop_text *report, tstop_error *err) {
    outcome result = {0};
    tstop_status status = train(job, &result, err);
    (job->flags->json ? describe_as_json : describe_in_words)(&result, report);
    return status;
}

static int run(const void *parsed) {
    const cli_job_flags *flags = parsed;
    if (!flags->steps || !flags->max_steps) return cli_job_run(flags, TSTOP_TRAIN, work);
    tstop_inform(
        "give --steps, which adds to the steps so far, or --max-steps, which counts them all; not both");
    return CLI_USAGE;
}

static const cli_option options[] = {
    CLI_SPEC_OPTIONS,
    {"max-steps", .value = "N", .kind = CLI_INTEGER, CLI_JOB_FIELD(max_steps), .min = 1, .max = INT64_MAX,
     .help = "end at this step, counting those of earlier runs"},
    {"steps", .value = "N", .kind = CLI_INTEGER, CLI_JOB_FIELD(steps), .min = 1, .max = INT64_MAX,
     .help = "take so many more steps, whatever the spec's limits"},
    {"restart-input", .kind = CLI_SWITCH, .offset = offsetof(train_flags, restart_input),
     .help = "keep the checkpoint's weights, but read the input from its start"},
    {"replay", .value = "JOURNAL", .kind = CLI_TEXT, CLI_JOB_FIELD(replay),
     .help = "repeat the changes in another job's journal.jsonl, bit for bit"},
    {"json", .kind = CLI_SWITCH, CLI_JOB_FIELD(json),
     .help = "end the output with the result as one line of JSON"},
    {"on-nan", .value = "pause|skip|stop", .kind = CLI_CHOICE, CLI_JOB_FIELD(on_nan),
     .help = "for a bad step. Default: pause with a server or a terminal, else stop"},
    {"policy", .value = "FILE", .kind = CLI_TEXT, CLI_JOB_FIELD(policy),
     .help = "what to do, unattended, when a rule fires. Default: TRAINSTOP_POLICY"},
    {"snapshot-memory", .value = "SIZE", .kind = CLI_SIZE, CLI_JOB_FIELD(snapshot_memory), .min = 1,
     .help = "for the snapshots that make a rewind quick. Default: 1GiB"},
    CLI_RUNNING_OPTIONS,
};

const cli_subcommand cli_train = {
    .name = "train",
    .summary = "Train the model of a spec, under the guard.",
    .details =
        "With a model_dir it goes on from the latest checkpoint there. If the spec has evaluation input,\n"
        "the trained model is evaluated on it.\n"
        "The job joins the server that TRAINSTOP_URL and TRAINSTOP_TOKEN name, and trains alone without\n"
        "them. TRAINSTOP=off turns the debugger off, guard and all.",
    .options = options,
    .option_count = TSTOP_COUNT(options),
    .options_size = sizeof(train_flags),
    .run = run,
};
