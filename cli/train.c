#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include <trainstop/debug.h>
#include <trainstop/spec.h>

#include "attend/attend.h"
#include "base/checked.h"
#include "base/log.h"
#include "cli.h"
#include "debug/probe/probe.h"
#include "progress.h"
#include "server/rpc/json.h"

typedef struct {
    const char *spec, *name;
    int64_t max_steps, threads;
    cli_list overrides;
    bool json, paused, debug;
    bool has_prompt; /* no flag: the prompt shows each pause, so the log need not */
    int on_nan;
    double pause_timeout;
    tstop_dumping_options dump;
} train_options;

typedef struct {
    tstop_train_result training;
    tstop_evaluation evaluation; /* empty if there was none */
} outcome;

static const tstop_on_nan on_nan_choices[] = {TSTOP_ON_NAN_DEFAULT, TSTOP_ON_NAN_PAUSE, TSTOP_ON_NAN_SKIP,
                                              TSTOP_ON_NAN_STOP};

static tstop_status train(const train_options *options, const tstop_spec *spec, outcome *out,
                          tstop_error *err) {
    tstop_estimator_options estimator_options = tstop_spec_estimator_options(spec);
    tstop_session_config session = {(int)options->threads, .allow_soft_placement = true};
    estimator_options.config.session_config = &session;
    tstop_estimator *estimator;
    TSTOP_TRY(tstop_estimator_new(&estimator_options, &estimator, err));

    tstop_debug_options debug = {
        .name = options->name ? options->name : tstop_spec_name(spec),
        .paused = options->paused,
        .quiet = options->has_prompt,
        .on_nan = on_nan_choices[options->on_nan],
        .pause_timeout = options->pause_timeout,
    };
    cli_progress progress = {0};
    tstop_dumping_options dump = options->dump;
    dump.name = debug.name;
    tstop_hook hooks[] = {dump.folder ? tstop_dumping_hook(&dump) : (tstop_hook){0}, tstop_debug_hook(&debug),
                          cli_progress_hook(&progress)};
    tstop_train_options training = tstop_spec_train_options(spec);
    training.hooks = hooks;
    training.hook_count = TSTOP_COUNT(hooks);

    tstop_status status =
        tstop_estimator_train(estimator, tstop_spec_input_fn, &training, &out->training, err);
    if (status == TSTOP_OK && tstop_spec_has_input(spec, TSTOP_EVAL))
        status = tstop_estimator_evaluate(estimator, tstop_spec_input_fn, NULL, &out->evaluation, err);
    tstop_estimator_free(estimator);
    return status;
}

static json_t *evaluation_json(const tstop_evaluation *evaluation) {
    json_t *metrics = evaluation->count ? json_object() : json_null();
    for (size_t i = 0; i < evaluation->count; i++) {
        if (json_object_set_new(metrics, evaluation->metrics[i].name,
                                tstop_json_number(evaluation->metrics[i].value)) == 0)
            continue;
        json_decref(metrics);
        return NULL;
    }
    return metrics;
}

static void describe_as_json(const outcome *result, tstop_text *line) {
    const tstop_train_result *training = &result->training;
    json_t *object = json_pack("{sI so so ss so}", "step", (json_int_t)training->step, "loss",
                               tstop_json_number(training->loss), "ms_per_step",
                               tstop_json_number(round(training->ms_per_step * 1e4) / 1e4), "weights_sha256",
                               training->weights.hex, "evaluation", evaluation_json(&result->evaluation));
    if (object) tstop_json_write(line, object);
    line->failed |= !object;
    json_decref(object);
}

static void describe_in_words(const outcome *result, tstop_text *line) {
    const tstop_train_result *training = &result->training;
    tstop_text_format(line, "Trained %" PRId64 " step%s", training->step, training->step == 1 ? "" : "s");
    if (training->step > 0)
        tstop_text_format(line, " at %.3g ms a step. Last loss: %.4g", training->ms_per_step, training->loss);
    for (size_t i = 0; i < result->evaluation.count; i++)
        tstop_text_format(line, "%s %s %.4g",
                          i ? "," : ".\nOn the evaluation input:", result->evaluation.metrics[i].name,
                          result->evaluation.metrics[i].value);
    tstop_text_append(line, ".");
}

static tstop_status report(const outcome *result, bool as_json, tstop_error *err) {
    tstop_text line = {0};
    (as_json ? describe_as_json : describe_in_words)(result, &line);
    tstop_status status = tstop_text_status(&line, err);
    if (status == TSTOP_OK) cli_print("%s\n", line.bytes);
    tstop_text_release(&line);
    return status;
}

/* --max-steps is short for --set max_steps=N. */
static tstop_status load_spec(const train_options *options, tstop_spec **out, tstop_error *err) {
    tstop_arena arena = {0};
    size_t count = options->overrides.count;
    const char **overrides = tstop_arena_new(&arena, const char *, count + 1);
    const char *max_steps = tstop_arena_format(&arena, "max_steps=%" PRId64, options->max_steps);
    tstop_status status = overrides && max_steps ? TSTOP_OK : tstop_fail_no_memory(err);
    if (status == TSTOP_OK) {
        for (size_t i = 0; i < count; i++) overrides[i] = options->overrides.items[i];
        if (options->max_steps) overrides[count++] = max_steps;
        status = tstop_spec_load(
            options->spec, &(tstop_spec_options){.overrides = overrides, .override_count = count}, out, err);
    }
    tstop_arena_release(&arena);
    return status;
}

typedef struct {
    train_options options;
    tstop_spec *spec;
} job;

static int run_job(void *state) {
    const job *given = state;
    const train_options *options = &given->options;
    tstop_error err;
    outcome result = {0};
    tstop_status status = train(options, given->spec, &result, &err);

    int exit_status = CLI_DONE;
    if (status == TSTOP_CANCELLED)
        tstop_log("%s", err.message);
    else if (status != TSTOP_OK)
        exit_status = cli_fail(&err);
    /* A job that the guard or a person stopped still has a step and weights to report. */
    if (exit_status != CLI_ERROR && report(&result, options->json, &err) != TSTOP_OK) return cli_fail(&err);
    return exit_status;
}

/* Returns -1 if the job is to run with no prompt at hand. */
static int run_attended(job attended) {
    train_options *options = &attended.options;
    const char *server = getenv("TRAINSTOP_URL");
    tstop_on_nan action = on_nan_choices[options->on_nan];
    bool holds_incidents =
        action == TSTOP_ON_NAN_PAUSE || (action == TSTOP_ON_NAN_DEFAULT && !options->debug);
    bool needs_terminal =
        (options->paused || holds_incidents) && !(server && *server) && !tstop_is_switched_off();
    if (!options->debug && !(needs_terminal && cli_is_attended())) return -1;
    options->paused |= options->debug;
    options->has_prompt = true;
    int exit_status = cli_attend(&(cli_attended_job){.run = run_job,
                                                     .state = &attended,
                                                     .starts_held = options->paused,
                                                     .prompts_at_incidents = holds_incidents,
                                                     .skips_incidents = action == TSTOP_ON_NAN_SKIP});
    return exit_status < 0 && options->debug ? CLI_ERROR : exit_status;
}

static int run(const void *parsed) {
    job wanted = {.options = *(const train_options *)parsed};
    if (wanted.options.debug && tstop_is_switched_off()) {
        tstop_log("--debug needs the debugger, which TRAINSTOP=off has turned off. Unset it");
        return CLI_USAGE;
    }
    tstop_error err;
    if (load_spec(&wanted.options, &wanted.spec, &err) != TSTOP_OK) return cli_fail(&err);
    int exit_status = run_attended(wanted);
    if (exit_status < 0) exit_status = run_job(&wanted);
    tstop_spec_free(wanted.spec);
    return exit_status;
}

#define FIELD(name) .offset = offsetof(train_options, name)

static const cli_option options[] = {
    {.value = "SPEC",
     .kind = CLI_TEXT,
     FIELD(spec),
     .required = true,
     .help = "a JSON file that describes the model and its input"},
    {"set", .value = "KEY=VALUE", .kind = CLI_LIST, FIELD(overrides),
     .help = "change one of the spec's params or settings; may be repeated"},
    {"max-steps", .value = "N", .kind = CLI_INTEGER, FIELD(max_steps), .min = 1, .max = INT64_MAX,
     .help = "end at this step"},
    {"threads", .value = "N", .kind = CLI_INTEGER, FIELD(threads), .min = 1, .max = 1024,
     .help = "default: one for each core. The result is the same"},
    {"json", .kind = CLI_SWITCH, FIELD(json), .help = "end the output with the result as one line of JSON"},
    {"name", .value = "NAME", .kind = CLI_TEXT, FIELD(name), .help = "of the session. Default: the spec's"},
    {"debug", .kind = CLI_SWITCH, FIELD(debug), .help = "hold before the first run, and prompt for commands"},
    {"paused", .kind = CLI_SWITCH, FIELD(paused), .help = "hold before the first run"},
    {"on-nan", .value = "pause|skip|stop", .kind = CLI_CHOICE, FIELD(on_nan),
     .help = "for a bad step. Default: pause with a server or a terminal, else stop"},
    {"pause-timeout", .value = "TIME", .kind = CLI_DURATION, FIELD(pause_timeout),
     .help = "such as 90s or 2h, or never. Default: 30m"},
    {"dump", .value = "FOLDER", .kind = CLI_TEXT, FIELD(dump.folder),
     .help = "write runs there, for trainstop open"},
    {"dump-every", .value = "N", .kind = CLI_INTEGER, FIELD(dump.every), .min = 1, .max = INT64_MAX,
     .needs = "dump", .help = "only every Nth run, and incidents"},
    {"dump-nodes", .value = "PATTERN", .kind = CLI_TEXT, FIELD(dump.node_name_filter), .needs = "dump",
     .help = "only the values of nodes with such a name"},
    {"dump-ops", .value = "PATTERN", .kind = CLI_TEXT, FIELD(dump.op_type_filter), .needs = "dump",
     .help = "only the values of nodes with such an op type"},
    {"dump-limit", .value = "SIZE", .kind = CLI_SIZE, FIELD(dump.limit), .min = 1, .needs = "dump",
     .help = "for the folder; the oldest runs make way. Default: 4GiB"},
};

const cli_subcommand cli_train = {
    .name = "train",
    .summary = "Train the model of a spec, under the guard.",
    .details =
        "The job joins the server that TRAINSTOP_URL and TRAINSTOP_TOKEN name, and trains alone without "
        "them.\n"
        "TRAINSTOP=off turns the debugger off, guard and all. If the spec has evaluation input, the trained\n"
        "model is evaluated on it.",
    .options = options,
    .option_count = TSTOP_COUNT(options),
    .options_size = sizeof(train_options),
    .run = run,
};
