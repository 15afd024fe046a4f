/* The hook that dumps runs to a folder. It looks at a run as the debug hook does, and never holds it. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "debug/dump/writer.h"
#include "debug/probe/describe.h"
#include "debug/probe/probe.h"
#include "engine/observe.h"
#include "engine/pattern.h"

#define DEFAULT_LIMIT (UINT64_C(4) << 30)

typedef struct {
    tstop_dumping_options options; /* with its strings in the probe's arena, and the defaults filled in */
    tstop_probe probe;             /* which has no link, and counts the dumps as its stops */
    tstop_quota *quota;
    tstop_pattern *node_names, *op_types;
    bool *is_node_wanted; /* from the first dump on */
    uint64_t bad_steps;   /* in a row */
    bool has_warned;      /* since the last dump that went well */
} dumper;

static void dumper_free(dumper *d) {
    if (!d) return;
    tstop_pattern_free(d->node_names);
    tstop_pattern_free(d->op_types);
    tstop_quota_free(d->quota);
    tstop_graph_index_release(&d->probe.graph_index);
    tstop_arena_release(&d->probe.incident_arena);
    tstop_arena_release(&d->probe.graph_arena);
    tstop_arena_release(&d->probe.arena);
    free(d);
}

/* What an earlier job left there counts towards the limit, and the ids go on after it. */
static tstop_status take_folder(dumper *d, tstop_error *err) {
    const char *folder = d->options.folder;
    TSTOP_TRY(tstop_make_folders(folder, 0777, err));
    if (access(folder, W_OK | X_OK) != 0) return tstop_fail_errno(err, errno, "cannot write in %s", folder);
    TSTOP_TRY(tstop_quota_new(d->options.limit, &d->quota, err));
    tstop_series shelf;
    tstop_status status = tstop_shelf_read(folder, &shelf, err);
    if (status == TSTOP_OK) status = tstop_quota_adopt(d->quota, &shelf, err);
    if (status == TSTOP_OK && shelf.count > 0) {
        d->probe.stop_count = shelf.files[shelf.count - 1].number;
        tstop_inform("%s holds dumps already, so this job's start at stop %" PRIu64 ".", folder,
                     d->probe.stop_count + 1);
        tstop_quota_enforce(d->quota);
    }
    tstop_series_release(&shelf);
    return status;
}

static tstop_status prepare(dumper *d, tstop_error *err) {
    const tstop_dumping_options *options = &d->options;
    if (!options->folder || !*options->folder) return tstop_fail(err, TSTOP_INVALID, "no folder was given");
    if (options->every < 0)
        return tstop_fail(err, TSTOP_RANGE, "`every` is %" PRId64 ". Give a number of runs", options->every);
    TSTOP_TRY(tstop_pattern_compile(options->node_name_filter, &d->node_names, err));
    TSTOP_TRY(tstop_pattern_compile(options->op_type_filter, &d->op_types, err));
    return take_folder(d, err);
}

static tstop_status begin(void *state, tstop_runner *runner, tstop_error *err) {
    (void)runner;
    tstop_status status = state ? prepare(state, err) : tstop_fail_no_memory(err);
    if (status != TSTOP_OK) dumper_free(state);
    return tstop_context(err, status, "cannot dump");
}

static tstop_status choose_nodes(dumper *d, tstop_error *err) {
    const Tstop__Graph *graph = &d->probe.graph;
    bool *is_wanted = tstop_arena_new(&d->probe.arena, bool, graph->n_nodes), wants_any = false;
    if (!is_wanted) return tstop_fail_no_memory(err);
    d->is_node_wanted = is_wanted; /* A pattern that fails is not tried again. */
    for (size_t i = 0; i < graph->n_nodes; i++) {
        TSTOP_TRY(tstop_pattern_match(d->node_names, graph->nodes[i]->name, &is_wanted[i], err));
        if (is_wanted[i])
            TSTOP_TRY(tstop_pattern_match(d->op_types, graph->nodes[i]->op, &is_wanted[i], err));
        wants_any |= is_wanted[i];
    }
    if (!wants_any)
        tstop_warn(
            "no node passes the dump's filters, so it will hold only summaries. A pattern matches from "
            "the start of a name");
    return TSTOP_OK;
}

static tstop_status write_capture(dumper *d, tstop_run_capture *capture, tstop_error *err) {
    const tstop_view *view = &capture->view;
    if (!d->is_node_wanted) TSTOP_TRY(choose_nodes(d, err));
    bool *is_wanted = tstop_arena_new(&capture->arena, bool, view->tensor_count);
    if (!is_wanted) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < view->tensor_count; i++)
        is_wanted[i] = view->stop->incident || d->is_node_wanted[view->tensors[i].node_position];
    d->probe.stop_count = view->stop->id;
    tstop_dump_options options = {.folder = d->options.folder,
                                  .name = d->options.name,
                                  .framework = "engine",
                                  .quota = d->quota,
                                  .is_wanted = is_wanted};
    return tstop_dump_write(view, &options, err);
}

static void dump(dumper *d, tstop_run *run, tstop_value damage) {
    tstop_occasion occasion = {.reason =
                                   damage.node ? TSTOP__STOP__REASON__INCIDENT : TSTOP__STOP__REASON__RUN,
                               .is_computed = true,
                               .damage = damage};
    tstop_run_capture capture;
    tstop_error err;
    tstop_status status = tstop_probe_look(&d->probe, run, occasion, &capture, &err);
    if (status == TSTOP_OK) status = write_capture(d, &capture, &err);
    tstop_run_capture_release(&capture);
    if (status != TSTOP_OK && !d->has_warned)
        tstop_warn("cannot dump all of run #%" PRId64 ": %s. Training goes on", tstop_run_number(run),
                   err.message);
    d->has_warned = status != TSTOP_OK;
}

static tstop_status before_run(void *state, tstop_run *run, tstop_error *err) {
    (void)state, (void)err;
    if (tstop_run_is_training(run)) tstop_run_prepare_check(run);
    return TSTOP_OK;
}

static tstop_status before_commit(void *state, tstop_run *run, tstop_error *err) {
    dumper *d = state;
    tstop_value damage = {0};
    if (tstop_run_is_training(run)) {
        TSTOP_TRY(tstop_run_find_damage(run, &damage, err));
        d->bad_steps = damage.node ? d->bad_steps + 1 : 0;
    }
    /* A job may be bad for hours, so of such steps in a row only the 1st, 2nd, 4th, 8th... are added. */
    bool is_news = damage.node && (d->bad_steps & (d->bad_steps - 1)) == 0;
    if (is_news || tstop_run_number(run) % d->options.every == 0) dump(d, run, damage);
    return TSTOP_OK;
}

static void end(void *state, tstop_runner *runner, const tstop_error *failure) {
    (void)runner, (void)failure;
    dumper_free(state);
}

static dumper *dumper_new(const tstop_dumping_options *given) {
    dumper *d = calloc(1, sizeof *d);
    if (!d) return NULL;
    tstop_dumping_options *options = &d->options;
    if (given) *options = *given;
    if (options->every == 0) options->every = 1;
    if (options->limit == 0) options->limit = DEFAULT_LIMIT;
    tstop_arena *arena = &d->probe.arena;
    options->name = tstop_describe_text(arena, options->name ? options->name : program_invocation_short_name);
    if (options->name && tstop_copy_option(arena, &options->folder) &&
        tstop_copy_option(arena, &options->node_name_filter) &&
        tstop_copy_option(arena, &options->op_type_filter))
        return d;
    dumper_free(d);
    return NULL;
}

tstop_hook tstop_dumping_hook(const tstop_dumping_options *options) {
    if (tstop_is_switched_off()) return (tstop_hook){0};
    return (tstop_hook){.state = dumper_new(options),
                        .begin = begin,
                        .before_run = before_run,
                        .before_commit = before_commit,
                        .end = end};
}
