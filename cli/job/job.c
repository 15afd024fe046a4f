#include "job/job.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "attend/attend.h"
#include "base/log.h"
#include "debug/probe/probe.h"
#include "job/interruption.h"
#include "server/rpc/json.h"

typedef struct {
    cli_job job;
    tstop_mode mode;
    cli_job_work *work;
    bool has_prompt; /* which shows each pause, so the log need not */
} launch;

static const tstop_on_nan on_nan_choices[] = {TSTOP_ON_NAN_DEFAULT, TSTOP_ON_NAN_PAUSE, TSTOP_ON_NAN_SKIP,
                                              TSTOP_ON_NAN_STOP};

static const char *session_name(const cli_job *job) {
    return job->flags->name ? job->flags->name : tstop_spec_name(job->spec);
}

tstop_hook cli_job_dumping_hook(const cli_job *job) {
    tstop_dumping_options dump = job->flags->dump;
    dump.name = session_name(job);
    return dump.folder ? tstop_dumping_hook(&dump) : (tstop_hook){0};
}

bool cli_has_ending(const char *path, tstop_strings endings) {
    const char *ending = path ? strrchr(path, '.') : NULL;
    for (size_t i = 0; ending && i < endings.count; i++)
        if (strcasecmp(ending, endings.items[i]) == 0) return true;
    return false;
}

json_t *cli_metrics_json(const tstop_evaluation *evaluation) {
    json_t *metrics = json_object();
    for (size_t i = 0; i < evaluation->count; i++)
        tstop_json_put(&metrics, evaluation->metrics[i].name,
                       tstop_json_number(evaluation->metrics[i].value));
    return metrics;
}

void cli_metrics_describe(const tstop_evaluation *evaluation, tstop_text *out) {
    for (size_t i = 0; i < evaluation->count; i++) {
        const char *name = evaluation->metrics[i].name;
        tstop_text_append(out, i ? ", " : "");
        tstop_text_append_printable(out, name, strlen(name));
        double value = evaluation->metrics[i].value;
        tstop_text_format(out, value >= 1000 && value < 1e9 ? " %.0f" : " %.4g", value);
    }
}

/* --max-steps is short for --set max_steps=N. */
static tstop_status load_spec(const cli_job_flags *flags, tstop_mode mode, tstop_spec **out,
                              tstop_error *err) {
    tstop_arena arena = {0};
    size_t count = flags->overrides.count;
    const char **overrides = tstop_arena_new(&arena, const char *, count + 1);
    const char *max_steps = tstop_arena_format(&arena, "max_steps=%" PRId64, flags->max_steps);
    tstop_status status = overrides && max_steps ? TSTOP_OK : tstop_fail_no_memory(err);
    if (status == TSTOP_OK) {
        for (size_t i = 0; i < count; i++) overrides[i] = flags->overrides.items[i];
        if (flags->max_steps) overrides[count++] = max_steps;
        tstop_spec_options options = {.overrides = overrides,
                                      .override_count = count,
                                      .base_folder = flags->base_folder,
                                      .model_dir = flags->model_dir,
                                      .input = flags->input.items,
                                      .input_count = flags->input.count,
                                      .steps = mode == TSTOP_TRAIN ? flags->steps : 0};
        status = tstop_spec_load(flags->spec, &options, out, err);
    }
    if (status != TSTOP_OK && cli_has_ending(flags->spec, TSTOP_STRINGS(".csv", ".tsv")))
        tstop_error_append(err, ". A spec goes here, and `trainstop init` writes one for a table");
    tstop_arena_release(&arena);
    return status;
}

static tstop_status make_estimator(cli_job *job, tstop_mode mode, tstop_error *err) {
    tstop_estimator_options options = tstop_spec_estimator_options(job->spec);
    tstop_session_config session = {.allow_soft_placement = true};
    if (options.config.session_config) session = *options.config.session_config;
    if (job->flags->threads)
        session.intra_op_parallelism_threads = session.inter_op_parallelism_threads =
            (int)job->flags->threads;
    options.config.session_config = &session;
    job->sets_log_steps = options.config.log_step_count_steps != 0;
    job->model_dir = options.model_dir ? options.model_dir : options.config.model_dir;
    if (mode != TSTOP_TRAIN && !job->model_dir && !job->flags->checkpoint && !options.warm_start_from)
        return tstop_fail(
            err, TSTOP_STATE,
            "there are no weights to use: %s has no model_dir. Give --model-dir FOLDER, the same "
            "as to trainstop train, or --checkpoint PATH",
            job->flags->spec);
    return tstop_estimator_new(&options, &job->estimator, err);
}

static tstop_status work_in_session(launch *given, tstop_text *report, tstop_error *err) {
    cli_job *job = &given->job;
    tstop_debug_options debug = {
        .name = session_name(job),
        .mode = given->mode,
        .paused = job->flags->paused || job->flags->debug,
        .quiet = given->has_prompt,
        .replay = job->flags->replay,
        .policy = job->flags->policy,
        .on_nan = on_nan_choices[job->flags->on_nan],
        .pause_timeout = job->flags->pause_timeout,
        .snapshot_memory = job->flags->snapshot_memory,
        .is_interrupted = cli_is_interrupted,
    };
    TSTOP_TRY(tstop_debugger_new(&debug, &job->debugger, err));
    tstop_status status = make_estimator(job, given->mode, err);
    if (status == TSTOP_OK) status = given->work(job, report, err);
    if (status == TSTOP_OK) status = tstop_debugger_check_replay(job->debugger, err);
    tstop_debugger_close(job->debugger, status == TSTOP_OK ? NULL : err);
    tstop_estimator_free(job->estimator);
    return status;
}

static int run_job(void *state) {
    tstop_error err;
    tstop_text report = {0};
    tstop_status status = work_in_session(state, &report, &err);
    int exit_status = CLI_DONE;
    if (status == TSTOP_CANCELLED)
        tstop_inform("%s", err.message);
    else if (status != TSTOP_OK)
        exit_status = cli_fail(&err);
    if (tstop_text_status(&report, &err) != TSTOP_OK) exit_status = cli_fail(&err);
    if (exit_status != CLI_ERROR && report.length > 0) cli_print("%s\n", report.bytes);
    tstop_text_release(&report);
    cli_interruption_obey();
    return exit_status;
}

/* Returns -1 if the job is to run with no prompt at hand. */
static int run_attended(launch attended) {
    const cli_job_flags *flags = attended.job.flags;
    const char *server = getenv("TRAINSTOP_URL");
    tstop_on_nan action = on_nan_choices[flags->on_nan];
    bool has_policy = flags->policy || getenv("TRAINSTOP_POLICY"); /* which may pause */
    bool holds_incidents =
        attended.mode == TSTOP_TRAIN &&
        (has_policy || action == TSTOP_ON_NAN_PAUSE || (action == TSTOP_ON_NAN_DEFAULT && !flags->debug));
    bool needs_terminal =
        (flags->paused || holds_incidents) && !(server && *server) && !tstop_is_switched_off();
    if (!flags->debug && !(needs_terminal && cli_is_attended())) return -1;
    attended.has_prompt = true;
    int exit_status = cli_attend(&(cli_attended_job){.run = run_job,
                                                     .state = &attended,
                                                     .starts_held = flags->paused || flags->debug,
                                                     .prompts_at_incidents = holds_incidents,
                                                     .skips_incidents = action == TSTOP_ON_NAN_SKIP});
    return exit_status < 0 && flags->debug ? CLI_ERROR : exit_status;
}

int cli_job_run(const cli_job_flags *flags, tstop_mode mode, cli_job_work *work) {
    if ((flags->debug || flags->replay) && tstop_is_switched_off()) {
        tstop_inform("%s needs the debugger, which TRAINSTOP=off has turned off. Unset it",
                     flags->debug ? "--debug" : "--replay");
        return CLI_USAGE;
    }
    tstop_error err;
    tstop_spec *spec;
    if (load_spec(flags, mode, &spec, &err) != TSTOP_OK) return cli_fail(&err);
    launch wanted = {.job = {.flags = flags, .spec = spec}, .mode = mode, .work = work};
    int exit_status =
        tstop_spec_check_mode(spec, mode, &err) == TSTOP_OK ? run_attended(wanted) : cli_fail(&err);
    if (exit_status < 0) exit_status = run_job(&wanted);
    tstop_spec_free(spec);
    return exit_status;
}
