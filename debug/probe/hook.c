#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "base/log.h"
#include "debug/probe/describe.h"
#include "debug/probe/probe.h"
#include "engine/observe.h"

enum { EXIT_DONE = 0, EXIT_ERROR = 1, EXIT_INCIDENT = 3 };
static const double default_pause_timeout = 30 * 60;

static void probe_free(tstop_probe *probe) {
    tstop_lookout_release(&probe->lookout);
    tstop_graph_index_release(&probe->graph_index);
    tstop_watchlist_release(&probe->watchlist);
    tstop_arena_release(&probe->incident_arena);
    tstop_arena_release(&probe->arena);
    free(probe);
}

static tstop_status check_options(const tstop_debug_options *options, tstop_error *err) {
    if (!(options->pause_timeout > 0))
        return tstop_fail(err, TSTOP_RANGE,
                          "the debug hook's pause_timeout is %g. Give seconds, or INFINITY for never",
                          options->pause_timeout);
    if ((unsigned)options->on_nan > TSTOP_ON_NAN_STOP)
        return tstop_fail(err, TSTOP_RANGE, "the debug hook's on_nan is %d, which is no tstop_on_nan",
                          (int)options->on_nan);
    return TSTOP_OK;
}

static tstop_status begin(void *state, tstop_runner *runner, tstop_error *err) {
    tstop_probe *probe = state;
    if (!probe) return tstop_fail(err, TSTOP_NO_MEMORY, "out of memory for the debug hook");
    const tstop_debug_options *options = &probe->options;
    if (check_options(options, err) != TSTOP_OK ||
        tstop_rack_new(tstop_runner_graph(runner), options->filters, options->filter_count,
                       &probe->lookout.rack, err) != TSTOP_OK) {
        probe_free(probe);
        return tstop_error_status(err);
    }
    probe->holds_first_run = options->paused;
    (void)timespec_get(&probe->started, TIME_UTC); /* that base cannot fail */
    tstop_link_options link = {
        .url = options->url ? options->url : getenv("TRAINSTOP_URL"),
        .token = options->token ? options->token : getenv("TRAINSTOP_TOKEN"),
        .name = options->name,
        .first_stop = options->paused,
        .rack = probe->lookout.rack,
    };
    tstop_error problem;
    if (link.url && *link.url && tstop_link_open(&link, &probe->link, &problem) != TSTOP_OK)
        tstop_warn("%s. Training goes on unwatched", problem.message);
    return TSTOP_OK;
}

/* Once asked to end, the job ends at every later run too. */
static tstop_status check_not_ended(const tstop_probe *probe, const tstop_run *run, tstop_error *err) {
    if (probe->control.mode != TSTOP__RESUME__MODE__END && tstop_link_wish(probe->link) != TSTOP_WISH_END)
        return TSTOP_OK;
    return tstop_fail(err, TSTOP_CANCELLED, "stopped from the debugger at step %" PRId64,
                      tstop_run_step(run));
}

/* A stop at a healthy run. If it cannot be made, the job goes on. */
static tstop_status stop(tstop_probe *probe, tstop_run *run, tstop_occasion occasion, tstop_error *err) {
    tstop_run_capture capture;
    tstop_error problem;
    if (tstop_probe_look(probe, run, occasion, &capture, &problem) == TSTOP_OK) {
        tstop_probe_hold(probe, &capture);
    } else {
        tstop_warn("cannot pause at run #%" PRId64 ": %s", tstop_run_number(run), problem.message);
        probe->control = (tstop_control){0};
        tstop_lookout_forget(&probe->lookout);
    }
    tstop_run_capture_release(&capture);
    if (probe->control.mode == TSTOP__RESUME__MODE__SKIP) tstop_run_skip(run);
    return check_not_ended(probe, run, err);
}

static tstop_status before_run(void *state, tstop_run *run, tstop_error *err) {
    tstop_probe *probe = state;
    TSTOP_TRY(check_not_ended(probe, run, err));
    probe->has_failed = false;
    bool is_due = tstop_control_stops_before(&probe->control);
    if (probe->holds_first_run || is_due || tstop_link_wish(probe->link) == TSTOP_WISH_PAUSE) {
        tstop_occasion occasion = {.reason = is_due ? TSTOP__STOP__REASON__RUN : TSTOP__STOP__REASON__PAUSE};
        if (probe->holds_first_run) occasion.reason = TSTOP__STOP__REASON__START;
        probe->holds_first_run = false;
        TSTOP_TRY(stop(probe, run, occasion, err));
    }
    tstop_lookout_prepare(&probe->lookout, run, probe->link);
    /* A watched run too is computed by the fast plan first, so that it can commit even if its tensors do not
     * all fit in memory. */
    if (tstop_run_is_training(run)) tstop_run_prepare_check(run);
    return TSTOP_OK;
}

static void record_loss(const tstop_probe *probe, const tstop_run *run) {
    const tstop_tensor *loss = probe->link ? tstop_run_tensor(run, tstop_run_loss(run)) : NULL;
    if (loss) tstop_link_record(probe->link, tstop_run_step(run), tstop_tensor_get(loss, 0));
}

/* A stop may send the run into the stepper, which may end in another stop, and so on. */
static tstop_status judge(tstop_probe *probe, tstop_run *run, tstop_occasion occasion, bool stops,
                          tstop_error *err) {
    do {
        if (probe->control.mode == TSTOP__RESUME__MODE__STEP) {
            TSTOP_TRY(tstop_probe_step(probe, run, &occasion, err));
            if (!occasion.damage.node) TSTOP_TRY(check_not_ended(probe, run, err));
            stops = probe->control.mode == TSTOP__RESUME__MODE__FINISH;
        }
        if (occasion.damage.node)
            TSTOP_TRY(tstop_probe_guard(probe, run, occasion, err));
        else if (stops)
            TSTOP_TRY(stop(probe, run, occasion, err));
    } while (probe->control.mode == TSTOP__RESUME__MODE__STEP);
    return TSTOP_OK;
}

static tstop_status before_commit(void *state, tstop_run *run, tstop_error *err) {
    tstop_probe *probe = state;
    tstop_occasion occasion = {.reason = TSTOP__STOP__REASON__INCIDENT, .is_computed = true};
    tstop_lookout_record(&probe->lookout, run, probe->link);
    if (tstop_run_is_training(run)) {
        record_loss(probe, run);
        TSTOP_TRY(tstop_run_find_damage(run, &occasion.damage, err));
    }
    bool is_watched = tstop_control_count_run(&probe->control);
    if (is_watched) occasion.reason = TSTOP__STOP__REASON__RUN;
    bool has_match = tstop_lookout_inspect(&probe->lookout, run, &occasion.reason);
    return judge(probe, run, occasion, is_watched || has_match, err);
}

static int exit_status(const tstop_probe *probe, const tstop_error *failure) {
    tstop_status status = failure ? failure->status : TSTOP_OK;
    if (probe->has_failed || status == TSTOP_INCIDENT) return EXIT_INCIDENT;
    return status == TSTOP_OK || status == TSTOP_CANCELLED ? EXIT_DONE : EXIT_ERROR;
}

static void end(void *state, tstop_runner *runner, const tstop_error *failure) {
    tstop_probe *probe = state;
    if (!probe) return;
    if (probe->skipped_steps)
        tstop_log("Skipped %" PRIu64 " bad step%s in all.", probe->skipped_steps,
                  probe->skipped_steps == 1 ? "" : "s");
    Tstop__Goodbye goodbye = TSTOP__GOODBYE__INIT;
    goodbye.exit_status = exit_status(probe, failure);
    goodbye.step = runner ? tstop_runner_step(runner) : 0;
    if (tstop_link_wish(probe->link) == TSTOP_WISH_END)
        tstop_journal_add_stop(&probe->journal, probe->link, NULL, goodbye.step);
    goodbye.incident = probe->has_failed ? probe->incident : NULL;
    if (goodbye.incident)
        goodbye.message = goodbye.incident->summary;
    else if (failure)
        goodbye.message = tstop_describe_text(&probe->arena, failure->message);
    tstop_link_close(probe->link, &goodbye);
    probe_free(probe);
}

bool tstop_copy_option(tstop_arena *arena, const char **text) {
    if (!*text) return true;
    *text = tstop_arena_strdup(arena, *text);
    return *text != NULL;
}

static bool copy_filters(tstop_arena *arena, tstop_debug_options *options) {
    if (!options->filters) options->filter_count = 0;
    if (options->filter_count == 0) return true;
    tstop_named_filter *filters =
        tstop_arena_copy(arena, options->filters, options->filter_count, sizeof *filters);
    options->filters = filters;
    bool fits = filters != NULL;
    for (size_t i = 0; fits && i < options->filter_count; i++)
        fits = tstop_copy_option(arena, &filters[i].name);
    return fits;
}

static tstop_probe *probe_new(const tstop_debug_options *given) {
    tstop_probe *probe = calloc(1, sizeof *probe);
    if (!probe) return NULL;
    tstop_debug_options *options = &probe->options;
    if (given) *options = *given;
    if (options->pause_timeout == 0) options->pause_timeout = default_pause_timeout;
    if (tstop_copy_option(&probe->arena, &options->name) && tstop_copy_option(&probe->arena, &options->url) &&
        tstop_copy_option(&probe->arena, &options->token) && copy_filters(&probe->arena, options))
        return probe;
    probe_free(probe);
    return NULL;
}

bool tstop_is_switched_off(void) {
    const char *switched = getenv("TRAINSTOP");
    return switched && strcasecmp(switched, "off") == 0;
}

tstop_hook tstop_debug_hook(const tstop_debug_options *options) {
    if (tstop_is_switched_off()) return (tstop_hook){0};
    return (tstop_hook){.state = probe_new(options),
                        .begin = begin,
                        .before_run = before_run,
                        .before_commit = before_commit,
                        .end = end};
}

tstop_status tstop_debug_wrap(tstop_runner *runner, const tstop_debug_options *options, tstop_error *err) {
    return tstop_runner_add_hook(runner, tstop_debug_hook(options), err);
}
