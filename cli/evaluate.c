#include <inttypes.h>

#include "base/checked.h"
#include "job/job.h"
#include "server/rpc/json.h"

typedef struct {
    cli_job_flags job;
    const char *eval_name;
} evaluate_flags;

static void describe_as_json(const tstop_evaluation *evaluation, tstop_text *line) {
    json_t *object = cli_metrics_json(evaluation);
    tstop_json_put(&object, "global_step", json_integer(evaluation->step));
    if (object) tstop_json_write(line, object);
    line->failed |= !object;
    json_decref(object);
}

static void describe_in_words(const tstop_evaluation *evaluation, tstop_text *line) {
    tstop_text_format(line, "At step %" PRId64 ", on %" PRIu64 " row%s: ", evaluation->step, evaluation->rows,
                      evaluation->rows == 1 ? "" : "s");
    cli_metrics_describe(evaluation, line);
    tstop_text_append(line, ".");
}

static tstop_status work(const cli_job *job, tstop_text *report, tstop_error *err) {
    const evaluate_flags *flags = (const evaluate_flags *)job->flags;
    tstop_hook hooks[] = {cli_job_dumping_hook(job), tstop_debugger_hook(job->debugger)};
    tstop_evaluate_options options = tstop_spec_train_and_evaluate_options(job->spec).evaluate;
    options.hooks = hooks;
    options.hook_count = TSTOP_COUNT(hooks);
    options.checkpoint_path = flags->job.checkpoint;
    if (flags->job.steps) options.steps = flags->job.steps;
    if (flags->eval_name) options.name = flags->eval_name;
    tstop_evaluation evaluation;
    TSTOP_TRY(tstop_estimator_evaluate(job->estimator, tstop_spec_input_fn, &options, &evaluation, err));
    (flags->job.json ? describe_as_json : describe_in_words)(&evaluation, report);
    return TSTOP_OK;
}

static int run(const void *parsed) {
    return cli_job_run(parsed, TSTOP_EVAL, work);
}

static const cli_option options[] = {
    CLI_SPEC_OPTIONS,
    CLI_TRAINED_OPTIONS,
    {"steps", .value = "N", .kind = CLI_INTEGER, CLI_JOB_FIELD(steps), .min = 1, .max = INT64_MAX,
     .help = "only so many batches"},
    {"eval-name", .value = "NAME", .kind = CLI_TEXT, .offset = offsetof(evaluate_flags, eval_name),
     .help = "its summaries go to eval_NAME in the model's folder, not to eval"},
    {"json", .kind = CLI_SWITCH, CLI_JOB_FIELD(json),
     .help = "print the metrics and global_step as one JSON object"},
    CLI_RUNNING_OPTIONS,
};

const cli_subcommand cli_evaluate = {
    .name = "evaluate",
    .summary = "Measure a trained model: its loss and the spec's metrics.",
    .details = "It takes no lock, so it may run while the model trains.",
    .options = options,
    .option_count = TSTOP_COUNT(options),
    .options_size = sizeof(evaluate_flags),
    .run = run,
};
