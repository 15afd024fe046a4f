#include "debug/inspect/why.h"

#include <inttypes.h>

#include "debug/trace/incident.h"
#include "server/console/command.h"
#include "server/console/stop_choice.h"
#include "server/sessions/describe.h"

/* `incident` is the API's, and is taken over. `view` is its stop's, or NULL. */
static tstop_status show(tstop_console *console, json_t *incident, const tstop_view *view, tstop_error *err) {
    console->data = incident;
    if (!incident) return tstop_fail_no_memory(err);
    const char *text = tstop_json_get_text(json_object_get(incident, "explanation"), "text");
    tstop_explanation_print(&console->page, text ? text : tstop_json_get_text(incident, "summary"), view);
    return view && console->is_stored ? tstop_console_pin_links(console, err) : TSTOP_OK;
}

/* A probe knows its framework's ops, and the server only the engine's. */
static tstop_status ask_job(tstop_console *console, const tstop_view_tensor *tensor, size_t position,
                            tstop_error *err) {
    Tstop__Explain explain = TSTOP__EXPLAIN__INIT;
    explain.stop_id = console->view->stop->id;
    explain.tensor = (uint32_t)(tensor - console->view->tensors);
    explain.position = position;
    Tstop__ServerMessage request = TSTOP__SERVER_MESSAGE__INIT;
    request.body_case = TSTOP__SERVER_MESSAGE__BODY_EXPLAIN;
    request.explain = &explain;
    Tstop__ProbeMessage *answer = NULL;
    TSTOP_TRY(
        tstop_session_ask(console->session, request, TSTOP__PROBE_MESSAGE__BODY_EXPLAINED, &answer, err));
    json_t *incident = tstop_describe_incident(answer->explained);
    tstop_wire_free(answer);
    return show(console, incident, console->view, err);
}

static tstop_status explain_element(tstop_console *console, const char *text, tstop_error *err) {
    tstop_selection selection;
    size_t position;
    Tstop__Incident *incident;
    TSTOP_TRY(tstop_select(console->view, text, &selection, err));
    TSTOP_TRY(tstop_selection_find_bad(console->view, &selection, &position, err));
    if (!console->is_stored && selection.tensor->node->role == TSTOP__ROLE__ROLE_COMPUTED &&
        tstop_session_can(console->session, "explain"))
        return ask_job(console, selection.tensor, position, err);
    TSTOP_TRY(
        tstop_trace_element(console->view, selection.tensor, position, &console->arena, &incident, err));
    return show(console, tstop_describe_incident(incident), console->view, err);
}

/* The job may have moved on since, or have dealt with the step by itself, with no stop. */
static tstop_status explain_latest(tstop_console *console, tstop_error *err) {
    json_t *session = tstop_session_json(console->session);
    if (!session) return tstop_fail_no_memory(err);
    json_t *incident = json_incref(json_object_get(session, "incident"));
    json_decref(session);
    if (!json_is_string(json_object_get(incident, "summary"))) {
        json_decref(incident);
        return tstop_fail(err, TSTOP_STATE,
                          "this job has had no incident. why TENSOR[INDEX] traces a NaN or an Inf at a stop");
    }
    if (console->view && !console->is_stored)
        tstop_page_line(&console->page, TSTOP_STYLE_DIM,
                        "The job has moved on. This was its latest incident.");
    tstop_error no_stop;
    if (tstop_console_choose_stop(console, 0, &no_stop) != TSTOP_OK || !console->view->stop->incident)
        return show(console, incident, NULL, err);
    bool is_its_stop =
        console->view->stop->incident->step == json_integer_value(json_object_get(incident, "step"));
    return show(console, incident, is_its_stop ? console->view : NULL, err);
}

tstop_status tstop_cmd_why(tstop_console *console, const tstop_why_args *args, tstop_error *err) {
    if (args->tensor || args->stop) TSTOP_TRY(tstop_console_choose_stop(console, args->stop, err));
    if (args->tensor) return explain_element(console, args->tensor, err);
    const Tstop__Incident *incident = console->view ? console->view->stop->incident : NULL;
    if (incident) return show(console, tstop_describe_incident(incident), console->view, err);
    if (!args->stop) return explain_latest(console, err);
    return tstop_fail(err, TSTOP_STATE, "stop %" PRId64 " is no incident. Type stops to see which are",
                      args->stop);
}
