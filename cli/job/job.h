/* What train, evaluate and predict share: their flags, the spec, the estimator, the debugger and the prompt.
 */
#ifndef CLI_JOB_JOB_H
#define CLI_JOB_JOB_H

#include <jansson.h>

#include <trainstop/debug.h>
#include <trainstop/spec.h>

#include "base/text.h"
#include "cli.h"

/* The first member of each one's options. A subcommand leaves zero what it has no flag for. */
typedef struct {
    const char *spec, *name, *model_dir, *base_folder, *checkpoint, *replay, *policy;
    cli_list overrides, input;
    int64_t threads, steps, max_steps;
    bool json, paused, debug;
    int on_nan;
    double pause_timeout;
    uint64_t snapshot_memory;
    tstop_dumping_options dump;
} cli_job_flags;

#define CLI_JOB_FIELD(name) .offset = offsetof(cli_job_flags, name)

/* clang-format off */
#define CLI_SPEC_OPTIONS \
    {.value = "SPEC", .kind = CLI_TEXT, CLI_JOB_FIELD(spec), .required = true, \
     .help = "a JSON file that describes the model and its input"}, \
    {"model-dir", .value = "FOLDER", .kind = CLI_TEXT, CLI_JOB_FIELD(model_dir), \
     .help = "of checkpoints and summaries. Default: the spec's"}, \
    {"set", .value = "KEY=VALUE", .kind = CLI_LIST, CLI_JOB_FIELD(overrides), \
     .help = "change one of the spec's params or settings; may be repeated"}

#define CLI_TRAINED_OPTIONS \
    {.value = "FILE...", .kind = CLI_LIST, CLI_JOB_FIELD(input), .help = "the same as --input for each"}, \
    {"input", .value = "FILE", .kind = CLI_LIST, CLI_JOB_FIELD(input), \
     .help = "a path, a glob or FEATURE=PATH, in place of the spec's; may be repeated"}, \
    {"checkpoint", .value = "PATH", .kind = CLI_TEXT, CLI_JOB_FIELD(checkpoint), \
     .help = "default: the latest in the model's folder"}

#define CLI_RUNNING_OPTIONS \
    {"threads", .value = "N", .kind = CLI_INTEGER, CLI_JOB_FIELD(threads), .min = 1, .max = 1024, \
     .help = "default: one for each core. The result is the same"}, \
    {"base-folder", .value = "FOLDER", .kind = CLI_TEXT, CLI_JOB_FIELD(base_folder), \
     .help = "where the spec's relative paths start. Default: its own folder"}, \
    {"name", .value = "NAME", .kind = CLI_TEXT, CLI_JOB_FIELD(name), \
     .help = "of the session. Default: the spec's"}, \
    {"debug", .kind = CLI_SWITCH, CLI_JOB_FIELD(debug), \
     .help = "hold before the first run, and prompt for commands"}, \
    {"paused", .kind = CLI_SWITCH, CLI_JOB_FIELD(paused), .help = "hold before the first run"}, \
    {"pause-timeout", .value = "TIME", .kind = CLI_DURATION, CLI_JOB_FIELD(pause_timeout), \
     .help = "such as 90s or 2h, or never. Default: 30m"}, \
    {"dump", .value = "FOLDER", .kind = CLI_TEXT, CLI_JOB_FIELD(dump.folder), \
     .help = "write runs there, for trainstop open"}, \
    {"dump-every", .value = "N", .kind = CLI_INTEGER, CLI_JOB_FIELD(dump.every), .min = 1, .max = INT64_MAX, \
     .needs = "dump", .help = "only every Nth run, and incidents"}, \
    {"dump-nodes", .value = "PATTERN", .kind = CLI_TEXT, CLI_JOB_FIELD(dump.node_name_filter), \
     .needs = "dump", .help = "only the values of nodes with such a name"}, \
    {"dump-ops", .value = "PATTERN", .kind = CLI_TEXT, CLI_JOB_FIELD(dump.op_type_filter), .needs = "dump", \
     .help = "only the values of nodes with such an op type"}, \
    {"dump-limit", .value = "SIZE", .kind = CLI_SIZE, CLI_JOB_FIELD(dump.limit), .min = 1, .needs = "dump", \
     .help = "for the folder; the oldest runs make way. Default: 4GiB"}
/* clang-format on */

typedef struct {
    const cli_job_flags *flags; /* and so the subcommand's options */
    const tstop_spec *spec;
    const char *model_dir; /* or NULL */
    tstop_estimator *estimator;
    tstop_debugger *debugger;
    bool sets_log_steps; /* log_step_count_steps is given, so it alone decides which steps are logged */
} cli_job;

/* The hook for --dump, which goes before the debugger's. It serves one call. */
tstop_hook cli_job_dumping_hook(const cli_job *job);

/* Does the work, and appends what is to be printed once the session has ended. That is printed after
 * TSTOP_CANCELLED and TSTOP_INCIDENT too. */
typedef tstop_status cli_job_work(const cli_job *job, tstop_text *report, tstop_error *err);

/* Returns the exit status. */
int cli_job_run(const cli_job_flags *flags, tstop_mode mode, cli_job_work *work);

/* In either case. `path` may be NULL. */
bool cli_has_ending(const char *path, tstop_strings endings);

/* The metrics by name: a new reference, or NULL if memory runs out. */
json_t *cli_metrics_json(const tstop_evaluation *evaluation);
/* Appends "loss 0.31, accuracy 0.9". */
void cli_metrics_describe(const tstop_evaluation *evaluation, tstop_text *out);

#endif
