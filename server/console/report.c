#include "server/console/report.h"

#include <inttypes.h>
#include <string.h>

#include "debug/trace/convert.h"
#include "server/console/filters.h"
#include "server/console/instruments.h"
#include "server/console/rules.h"
#include "server/console/stepper.h"
#include "server/console/tensors.h"
#include "server/console/ways_out.h"
#include "server/rpc/json.h"

void tstop_report_header(tstop_console *console) {
    const Tstop__Stop *stop = console->view->stop;
    tstop_text run = {0};
    tstop_run_describe(stop->run, &run);
    tstop_page_line(&console->page, stop->incident ? TSTOP_STYLE_ERROR : TSTOP_STYLE_HEADING,
                    "--- %s: %s ---",
                    !stop->run->number ? "saved"
                    : stop->stepper    ? "Node Stepper"
                    : stop->profiled   ? "run-end (profiler mode)"
                    : stop->computed   ? "run-end"
                                       : "run-start",
                    tstop_text_string(&run));
    if (console->is_stored && stop->run->number)
        tstop_page_line(&console->page, TSTOP_STYLE_WARNING,
                        "From the dump of stop %" PRIu64 ", at step %" PRId64 ".", stop->id, stop->run->step);
    console->page.text.failed |= run.failed;
    tstop_text_release(&run);
}

/* A name links to its values if the stop has them, and else to its node. */
static void write_name(tstop_console *console, const char *name, const char *print_command) {
    size_t node = 0;
    tstop_error ignored;
    if (tstop_names_get(&console->view->by_name, name, NULL))
        tstop_page_link(&console->page, TSTOP_STYLE_NAME, name, print_command, name);
    else if (tstop_graph_index_find(console->view->graph, name, &node, &ignored) == TSTOP_OK)
        tstop_page_link(&console->page, TSTOP_STYLE_NAME, name, "ni", name);
    else
        tstop_page_write(&console->page, TSTOP_STYLE_PLAIN, "%s", name);
}

static void write_names(tstop_console *console, const char *heading, char *const *names, size_t count,
                        const char *print_command) {
    tstop_page_end_line(&console->page);
    tstop_page_line(&console->page, TSTOP_STYLE_HEADING, "%s:", heading);
    if (count == 0) tstop_page_line(&console->page, TSTOP_STYLE_DIM, "  none");
    for (size_t i = 0; i < count; i++) {
        tstop_page_pad(&console->page, 2);
        write_name(console, names[i], print_command);
        tstop_page_end_line(&console->page);
    }
}

void tstop_report_run(tstop_console *console) {
    const Tstop__Stop *stop = console->view->stop;
    const Tstop__Run *run = stop->run;
    if (!run->number) {
        tstop_page_line(&console->page, TSTOP_STYLE_PLAIN,
                        "This is the checkpoint of step %" PRId64 ". It holds variables, and no run.",
                        run->step);
        return;
    }
    const char *progress = !stop->computed    ? "has not started"
                           : stop->stepper    ? "is open in the stepper"
                           : run->is_training ? "has computed, and has not changed the weights"
                                              : "has computed";
    const char *does = run->is_training                           ? "trains"
                       : tstop_session_predicts(console->session) ? "predicts, before"
                                                                  : "evaluates, before";
    tstop_page_line(&console->page, TSTOP_STYLE_PLAIN, "Run #%" PRId64 " %s step %" PRId64 ". It %s.",
                    run->number, does, run->step, progress);
    write_names(console, "Fetches", run->fetches, run->n_fetches, "pt");
    write_names(console, "Feeds", run->feeds, run->n_feeds, "pf");
}

void tstop_report_offer(tstop_page *page, const char *command, const char *does) {
    enum { DOES_COLUMN = 26 };
    tstop_page_pad(page, 2);
    tstop_page_link(page, TSTOP_STYLE_NAME, command, command, NULL);
    tstop_page_pad(page, DOES_COLUMN);
    tstop_page_line(page, TSTOP_STYLE_DIM, "%s", does);
}

void tstop_report_incident(tstop_console *console, const Tstop__Incident *incident) {
    tstop_page *page = &console->page;
    tstop_page_end_line(page);
    tstop_page_line(page, TSTOP_STYLE_ERROR, "%s", incident->summary);
    if (incident->n_chain > 0) {
        tstop_page_write(page, TSTOP_STYLE_PLAIN, "Origin: ");
        write_name(console, incident->chain[0]->tensor, "pt");
        tstop_page_end_line(page);
    }
    tstop_page_end_line(page);
    tstop_way_out ways[TSTOP_MOST_WAYS_OUT];
    for (size_t i = 0, count = tstop_list_ways_out(console, ways); i < count; i++)
        tstop_report_offer(page, ways[i].command, ways[i].does);
}

static void write_coming_run(tstop_console *console) {
    tstop_report_run(console);
    tstop_page_end_line(&console->page);
    if (tstop_session_can(console->session, "watch"))
        tstop_report_offer(&console->page, "run", "Do this run, and list its tensors.");
    if (tstop_session_can(console->session, "filter"))
        tstop_report_offer(&console->page, "run -f has_inf_or_nan",
                           "Run until a tensor holds an Inf or a NaN.");
    tstop_report_offer(&console->page, "continue", "Train on.");
}

enum { MAX_STOP_ROWS = 200 };

static tstop_status write_stop(tstop_console *console, tstop_listing *listing, tstop_error *err) {
    const Tstop__Stop *stop = console->view->stop;
    tstop_report_header(console);
    if (stop->computed) {
        bool has_matches = stop->reason == TSTOP__STOP__REASON__FILTER && stop->filter[0];
        tstop_list_tensors_args args = {.tensor_filter = has_matches ? stop->filter : NULL};
        tstop_verdicts verdicts = {0};
        if (has_matches) TSTOP_TRY(tstop_console_stop_matches(console, &verdicts, err));
        TSTOP_TRY(tstop_show_tensors(console, &args, verdicts.matches, MAX_STOP_ROWS, listing, err));
    } else {
        write_coming_run(console);
    }
    /* Last, where a long list cannot push it out of sight. */
    tstop_report_warnings(console);
    tstop_report_findings(console);
    if (*stop->finding) tstop_page_line(&console->page, TSTOP_STYLE_WARNING, "%s", stop->finding);
    if (stop->incident) tstop_report_incident(console, stop->incident);
    return TSTOP_OK;
}

static void write_ending(tstop_page *page, const json_t *session) {
    const char *state = tstop_json_get_text(session, "state");
    const char *message = tstop_json_get_text(session, "message");
    const json_t *exit_status = json_object_get(session, "exit_status");
    json_int_t step = json_integer_value(json_object_get(session, "step"));
    bool has_finished = strcmp(state, "finished") == 0,
         has_ended = has_finished || strcmp(state, "failed") == 0;
    tstop_page_line(page, has_finished ? TSTOP_STYLE_HEADING : TSTOP_STYLE_ERROR, "--- %s ---", state);
    tstop_page_write(page, TSTOP_STYLE_PLAIN, "%s at step %" JSON_INTEGER_FORMAT,
                     has_ended ? "The job ended" : "The job has not reached a stop. It was last seen", step);
    if (json_is_integer(exit_status))
        tstop_page_write(page, TSTOP_STYLE_PLAIN, ", with exit status %" JSON_INTEGER_FORMAT,
                         json_integer_value(exit_status));
    tstop_page_line(page, TSTOP_STYLE_PLAIN, ".");
    if (message && message[0]) tstop_page_line(page, TSTOP_STYLE_WARNING, "%s", message);
}

static tstop_status report_profile(tstop_console *console, tstop_error *err) {
    tstop_report_header(console);
    TSTOP_TRY(tstop_cmd_list_profile(console, &(tstop_list_profile_args){0}, err));
    json_t *profile = console->data;
    console->data = json_pack("{s:o, s:[], s:O}", "session", tstop_session_json(console->session), "tensors",
                              "profile", json_object_get(profile, "nodes"));
    json_decref(profile);
    tstop_page_end_line(&console->page);
    tstop_report_offer(&console->page, "lp -s op_time -r", "The slowest first.");
    tstop_report_offer(&console->page, "ls", "The source files, each with the time of its lines.");
    return TSTOP_OK;
}

tstop_status tstop_report_whereabouts(tstop_console *console, tstop_error *err) {
    if (tstop_console_is_stepping(console)) return tstop_stepper_report(console, err);
    if (tstop_console_screen(console) == TSTOP_SCREEN_PROFILER) return report_profile(console, err);
    tstop_listing listing = {0};
    if (console->view) TSTOP_TRY(write_stop(console, &listing, err));
    console->data = json_pack("{s:o, s:o}", "session", tstop_session_json(console->session), "tensors",
                              tstop_describe_listing(&listing));
    if (!console->view) tstop_report_warnings(console);
    if (!console->view && console->data)
        write_ending(&console->page, json_object_get(console->data, "session"));
    return TSTOP_OK;
}
