/* The life of a session: from the first call that it serves to its Goodbye. */
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "base/checked.h"
#include "base/clock.h"
#include "base/log.h"
#include "debug/probe/describe.h"
#include "debug/probe/probe.h"

enum { EXIT_DONE = 0, EXIT_ERROR = 1, EXIT_INCIDENT = 3 };
/* A job may evaluate before every step, and the server stores each one that it gets. */
enum { UNTHROTTLED_EVALUATIONS = 100 };
static const double seconds_between_evaluations = 5;
static const double default_pause_timeout = 30 * 60;
static const char *const mode_names[] = {"train", "evaluate", "predict"}; /* by tstop_mode */

static void probe_free(tstop_probe *probe) {
    tstop_journal_release(&probe->journal);
    tstop_policy_book_free(probe->policies);
    tstop_document_release(&probe->policy_file.document);
    tstop_lookout_release(&probe->lookout);
    tstop_repair_release(&probe->repair);
    tstop_rules_free(probe->rules);
    tstop_graph_index_release(&probe->graph_index);
    tstop_watchlist_release(&probe->watchlist);
    tstop_arena_release(&probe->incident_arena);
    tstop_arena_release(&probe->graph_arena);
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
    if ((unsigned)options->mode >= TSTOP_COUNT(mode_names))
        return tstop_fail(err, TSTOP_RANGE, "the debug hook's mode is %d, which is no tstop_mode",
                          (int)options->mode);
    return TSTOP_OK;
}

static void dial(tstop_probe *probe) {
    const tstop_debug_options *options = &probe->options;
    probe->holds_first_run = options->paused;
    (void)timespec_get(&probe->started, TIME_UTC); /* that base cannot fail */
    tstop_link_options link = {
        .url = options->url ? options->url : getenv("TRAINSTOP_URL"),
        .token = options->token ? options->token : getenv("TRAINSTOP_TOKEN"),
        .name = options->name,
        .mode = mode_names[options->mode],
        .first_stop = options->paused,
        .rack = probe->lookout.rack,
        .book = tstop_rules_book(probe->rules),
        .policies = probe->policies,
    };
    tstop_error problem;
    if (link.url && *link.url && tstop_link_open(&link, &probe->link, &problem) != TSTOP_OK)
        tstop_warn("%s. Training goes on unwatched", problem.message);
    tstop_rules_start(probe->rules, probe->link);
}

void tstop_probe_enter(tstop_probe *probe, const tstop_graph *g) {
    if (g == probe->running_graph) return;
    probe->running_graph = g;
    probe->is_described = false;
    probe->lookout.has_left_graph = g != probe->held_graph;
    tstop_rack_bind(probe->lookout.rack, g);
    tstop_rules_enter(probe->rules, g);
}

tstop_status tstop_probe_begin(tstop_probe *probe, tstop_runner *runner, tstop_error *err) {
    if (!probe) return tstop_fail(err, TSTOP_NO_MEMORY, "out of memory for the debug hook");
    const tstop_debug_options *options = &probe->options;
    bool is_first = !probe->lookout.rack;
    if (is_first) {
        TSTOP_TRY(check_options(options, err));
        if (!probe->rules) TSTOP_TRY(tstop_rules_new(&probe->rules, err));
        TSTOP_TRY(tstop_probe_load_policies(probe, err));
        TSTOP_TRY(tstop_rack_new(options->filters, options->filter_count, &probe->lookout.rack, err));
    }
    tstop_probe_enter(probe, tstop_runner_graph(runner));
    if (is_first) TSTOP_TRY(tstop_probe_set_rules_up(probe, err));
    if (is_first) dial(probe);
    TSTOP_TRY(tstop_journal_begin(&probe->journal, probe->link, runner, options->replay, err));
    tstop_probe_count_retries(probe);
    return TSTOP_OK;
}

void tstop_probe_end(tstop_probe *probe, const tstop_runner *runner) {
    if (!probe || !runner) return;
    probe->step = tstop_runner_step(runner);
    tstop_journal_end(&probe->journal, probe->link, runner);
    tstop_rewinder_end(&probe->rewinder, runner);
    const tstop_graph *g = tstop_runner_graph(runner);
    if (g == probe->held_graph) probe->held_graph = NULL;
    if (g == probe->running_graph) tstop_probe_enter(probe, NULL);
}

static void send_evaluation(tstop_probe *probe) {
    tstop_evaluation *evaluation = &probe->unsent;
    if (evaluation->count == 0) return;
    Tstop__Score scores[TSTOP_COUNT(evaluation->metrics)], *listed[TSTOP_COUNT(evaluation->metrics)];
    Tstop__Evaluation message = TSTOP__EVALUATION__INIT;
    message.step = evaluation->step;
    message.scores = listed;
    tstop_arena arena = {0};
    for (size_t i = 0; i < evaluation->count; i++) {
        tstop__score__init(&scores[i]);
        scores[i].name = tstop_describe_text(&arena, evaluation->metrics[i].name);
        scores[i].value = evaluation->metrics[i].value;
        if (scores[i].name) listed[message.n_scores++] = &scores[i];
    }
    tstop_link_report(probe->link, TSTOP_PROBE_MESSAGE(EVALUATION, evaluation, &message));
    tstop_arena_release(&arena);
    evaluation->count = 0;
    probe->evaluations_sent++;
    probe->next_evaluation_time = tstop_clock_now() + seconds_between_evaluations;
}

void tstop_probe_report(tstop_probe *probe, const tstop_evaluation *evaluation) {
    if (!probe->link) return;
    probe->unsent = *evaluation;
    if (probe->evaluations_sent < UNTHROTTLED_EVALUATIONS || tstop_clock_now() >= probe->next_evaluation_time)
        send_evaluation(probe);
}

static int exit_status(const tstop_probe *probe, const tstop_error *failure) {
    tstop_status status = failure ? failure->status : TSTOP_OK;
    if (probe->has_failed || status == TSTOP_INCIDENT) return EXIT_INCIDENT;
    return status == TSTOP_OK || status == TSTOP_CANCELLED ? EXIT_DONE : EXIT_ERROR;
}

tstop_status tstop_debugger_check_replay(const tstop_debugger *debugger, tstop_error *err) {
    if (!debugger || debugger->journal.verdict.status == TSTOP_OK) return TSTOP_OK;
    *err = debugger->journal.verdict;
    return tstop_error_status(err);
}

void tstop_debugger_close(tstop_debugger *debugger, const tstop_error *failure) {
    tstop_probe *probe = debugger;
    if (!probe) return;
    tstop_rules_stop(probe->rules);
    if (probe->skipped_steps)
        tstop_inform("Skipped %" PRIu64 " bad step%s in all.", probe->skipped_steps,
                     probe->skipped_steps == 1 ? "" : "s");
    send_evaluation(probe);
    Tstop__Goodbye goodbye = TSTOP__GOODBYE__INIT;
    goodbye.exit_status = exit_status(probe, failure);
    goodbye.step = probe->step;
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

tstop_probe *tstop_probe_new(const tstop_debug_options *given) {
    tstop_probe *probe = calloc(1, sizeof *probe);
    if (!probe) return NULL;
    tstop_debug_options *options = &probe->options;
    if (given) *options = *given;
    if (options->pause_timeout == 0) options->pause_timeout = default_pause_timeout;
    if (tstop_copy_option(&probe->arena, &options->name) && tstop_copy_option(&probe->arena, &options->url) &&
        tstop_copy_option(&probe->arena, &options->token) &&
        tstop_copy_option(&probe->arena, &options->policy) &&
        tstop_copy_option(&probe->arena, &options->replay) && copy_filters(&probe->arena, options))
        return probe;
    probe_free(probe);
    return NULL;
}

bool tstop_is_switched_off(void) {
    const char *switched = getenv("TRAINSTOP");
    return switched && strcasecmp(switched, "off") == 0;
}

tstop_status tstop_debugger_new(const tstop_debug_options *options, tstop_debugger **out, tstop_error *err) {
    *out = NULL;
    if (tstop_is_switched_off()) return TSTOP_OK;
    *out = tstop_probe_new(options);
    if (!*out) return tstop_fail_no_memory(err);
    if (tstop_probe_load_policies(*out, err) == TSTOP_OK) return TSTOP_OK;
    probe_free(*out);
    *out = NULL;
    return tstop_error_status(err);
}
