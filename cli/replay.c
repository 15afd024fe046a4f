#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "attend/attend.h"
#include "base/checked.h"
#include "base/file.h"
#include "base/log.h"
#include "cli.h"
#include "debug/dump/bundle.h"
#include "debug/probe/bundle/replay.h"
#include "debug/probe/describe.h"
#include "debug/probe/probe.h"
#include "debug/trace/explanation.h"
#include "engine/observe.h"
#include "job/interruption.h"
#include "server/console/difference.h"
#include "server/rpc/json.h"

enum { LISTED_DIFFERENCES = 20 };

typedef struct {
    const char *path;
    bool json, debug, paused;
} replay_flags;

typedef struct {
    const replay_flags *flags;
    const tstop_view *recorded;
    bool is_bad; /* the step, as it came out here */
} replay;

static tstop_status print_json(const replay *r, const tstop_view *fresh, const tstop_diff *diff,
                               tstop_value damage, tstop_error *err) {
    json_t *object =
        json_pack("{sI so so so so}", "step", (json_int_t)fresh->stop->run->step, "not_finite",
                  tstop_json_text(damage.node ? tstop_value_name(damage) : NULL), "recorded_by",
                  tstop_json_text(r->recorded->graph->message->build), "replayed_by",
                  tstop_json_text(fresh->graph->message->build), "diff", tstop_describe_diff(diff));
    tstop_text line = {.failed = !object};
    if (object) tstop_json_write(&line, object);
    json_decref(object);
    tstop_status status = tstop_text_status(&line, err);
    if (status == TSTOP_OK) cli_print("%s\n", line.bytes);
    tstop_text_release(&line);
    return status;
}

static tstop_status print_words(const replay *r, const tstop_view *fresh, const tstop_diff *diff,
                                tstop_value damage, tstop_error *err) {
    const Tstop__Incident *incident = r->recorded->stop->incident;
    const char *then = r->recorded->graph->message->build, *now = fresh->graph->message->build;
    tstop_page page = {0};
    tstop_page_write(&page, TSTOP_STYLE_PLAIN, "Computed step %" PRId64 " again. ", fresh->stop->run->step);
    if (damage.node)
        tstop_page_line(&page, TSTOP_STYLE_PLAIN, "%s is not finite%s.", tstop_value_name(damage),
                        incident ? ", so the fault has come again" : ", though the job had no incident");
    else
        tstop_page_line(&page, TSTOP_STYLE_PLAIN, "%s",
                        incident ? "The fault has not come again." : "It is healthy.");
    tstop_diff_print(&page, diff, NULL);
    if (diff->differing > 0 && strcmp(then, now) != 0)
        tstop_page_line(&page, TSTOP_STYLE_PLAIN,
                        "The last bits may differ: the job ran on %s, and this is %s.", then, now);
    tstop_text why = {0};
    if (damage.node && incident) tstop_explanation_write(incident, &why);
    tstop_status status = tstop_page_status(&page, err);
    if (status == TSTOP_OK) status = tstop_text_status(&why, err);
    if (status == TSTOP_OK) cli_print("%s", page.text.bytes);
    if (status == TSTOP_OK && why.length > 0) cli_print("\nWhat the job found:\n%s\n", why.bytes);
    tstop_text_release(&why);
    tstop_page_release(&page);
    return status;
}

static tstop_status judge(void *state, tstop_run *run, tstop_error *err) {
    replay *r = state;
    tstop_value damage;
    TSTOP_TRY(tstop_run_find_damage(run, &damage, err));
    r->is_bad = damage.node != NULL;
    tstop_run_skip(run);
    tstop_probe looker = {.recorded = r->recorded->graph->message};
    tstop_run_capture capture;
    tstop_diff diff;
    tstop_status status =
        tstop_probe_look(&looker, run, (tstop_occasion){.is_computed = true}, &capture, err);
    if (status == TSTOP_OK)
        status = tstop_diff_views(r->recorded, &capture.view,
                                  &(tstop_diff_options){.most_listed = LISTED_DIFFERENCES}, &capture.arena,
                                  &diff, err);
    if (status == TSTOP_OK) {
        diff.unmatched[0] = diff.unmatched[1] =
            0; /* The job's hooks may have fetched more than the step needs. */
        status = (r->flags->json ? print_json : print_words)(r, &capture.view, &diff, damage, err);
    }
    tstop_run_capture_release(&capture);
    tstop_graph_index_release(&looker.graph_index);
    tstop_arena_release(&looker.graph_arena);
    return status;
}

static int conclude(const replay *r, tstop_status status, tstop_error *err) {
    if (status == TSTOP_OK || status == TSTOP_CANCELLED) return r->is_bad ? CLI_INCIDENT : CLI_DONE;
    if (status != TSTOP_INCIDENT) tstop_error_prefix(err, "cannot replay %s", r->flags->path);
    return cli_fail(err);
}

static int run_debugged(void *state) {
    const replay *r = state;
    tstop_error err;
    tstop_debugger *debugger;
    tstop_debug_options debug = {
        .name = "replay", .paused = true, .quiet = r->flags->debug, .is_interrupted = cli_is_interrupted};
    tstop_status status = tstop_debugger_new(&debug, &debugger, &err);
    if (debugger) debugger->recorded = r->recorded->graph->message;
    if (status == TSTOP_OK) status = tstop_replay_step(r->recorded, tstop_debugger_hook(debugger), &err);
    tstop_debugger_close(debugger, status == TSTOP_OK ? NULL : &err);
    int exit_status = conclude(r, status, &err);
    cli_interruption_obey();
    return exit_status;
}

static int run_opened(replay *r) {
    if (r->flags->debug) {
        int exit_status = cli_attend(&(cli_attended_job){
            .run = run_debugged, .state = r, .starts_held = true, .prompts_at_incidents = true});
        return exit_status < 0 ? CLI_ERROR : exit_status;
    }
    if (r->flags->paused) return run_debugged(r);
    tstop_error err;
    return conclude(r, tstop_replay_step(r->recorded, (tstop_hook){.state = r, .before_commit = judge}, &err),
                    &err);
}

static tstop_status open_bundle(const char *typed, tstop_dump **out, tstop_error *err) {
    char path[PATH_MAX];
    if (!realpath(typed, path)) {
        tstop_error_set_errno(err, errno, "cannot open %s", typed);
        return tstop_file_suggest(typed, err);
    }
    TSTOP_TRY(tstop_dump_open(path, out, err));
    return tstop_bundle_verify(*out, err);
}

static int run(const void *parsed) {
    const replay_flags *flags = parsed;
    const char *server = getenv("TRAINSTOP_URL"), *problem = NULL;
    if (flags->paused && !flags->debug && !(server && *server))
        problem = "--paused needs a server in TRAINSTOP_URL. For a prompt here, give --debug";
    if ((flags->debug || flags->paused) && tstop_is_switched_off())
        problem = "--debug and --paused need the debugger, which TRAINSTOP=off has turned off. Unset it";
    if ((flags->debug || flags->paused) && flags->json)
        problem = "--json is for the comparison, which --debug and --paused do not make";
    if (problem) {
        tstop_inform("%s", problem);
        return CLI_USAGE;
    }
    tstop_error err;
    tstop_dump *bundle = NULL;
    int exit_status = open_bundle(flags->path, &bundle, &err) == TSTOP_OK
                          ? run_opened(&(replay){.flags = flags, .recorded = tstop_dump_view(bundle)})
                          : cli_fail(&err);
    tstop_dump_free(bundle);
    return exit_status;
}

static const cli_option options[] = {
    {.value = "BUNDLE",
     .kind = CLI_TEXT,
     .offset = offsetof(replay_flags, path),
     .required = true,
     .help = "one that holds the weights"},
    {"json", .kind = CLI_SWITCH, .offset = offsetof(replay_flags, json),
     .help = "print the outcome as one JSON object"},
    {"debug", .kind = CLI_SWITCH, .offset = offsetof(replay_flags, debug),
     .help = "hold before the step, and prompt for commands"},
    {"paused", .kind = CLI_SWITCH, .offset = offsetof(replay_flags, paused),
     .help = "hold before the step, as a session of the server in TRAINSTOP_URL"},
};

const cli_subcommand cli_replay = {
    .name = "replay",
    .summary = "Compute the step of a bundle again, and compare it with the job's.",
    .details = "It needs no spec and no data. The exit status is 3 if the step is not finite.\n"
               "To repeat a whole run from its journal, see trainstop train --replay.",
    .options = options,
    .option_count = TSTOP_COUNT(options),
    .options_size = sizeof(replay_flags),
    .run = run,
};
