#include "terminal/standing.h"

#include "client/client.h"

static const json_t *stop_of(const json_t *session) {
    return json_object_get(session, "stop");
}

json_int_t cli_session_stop_id(const json_t *session) {
    return json_integer_value(json_object_get(stop_of(session), "id"));
}

bool cli_session_is_stepping(const json_t *session) {
    const json_t *stepper = json_object_get(stop_of(session), "stepper");
    return json_is_object(stepper) || json_is_true(stepper);
}

bool cli_session_is_at_incident(const json_t *session) {
    return cli_field_is(stop_of(session), "reason", "incident");
}

bool cli_session_is_moving(const json_t *session) {
    return cli_field_is(session, "state", "running") || cli_field_is(session, "state", "starting");
}

bool cli_session_has_ended(const json_t *session) {
    return cli_field_is(session, "state", "finished") || cli_field_is(session, "state", "failed");
}

static void describe_stop(const json_t *session, json_int_t step, const cli_screen *screen, tstop_text *out) {
    const json_t *stop = stop_of(session);
    const char *place = cli_session_is_stepping(session)                  ? "in the stepper, in"
                        : json_is_true(json_object_get(stop, "computed")) ? "at the end of"
                                                                          : "before";
    cli_screen_line(screen, out, "heading", "Paused at step %" JSON_INTEGER_FORMAT ", %s %s", step, place,
                    cli_field(stop, "description"));
    if (!cli_session_is_at_incident(session)) return;
    cli_screen_line(screen, out, "error", "%s", cli_field(json_object_get(session, "incident"), "summary"));
    cli_screen_line(
        screen, out, "dim",
        "lt -f has_inf_or_nan lists the bad tensors, skip drops the step, and stop ends the job.");
}

void cli_session_describe(const json_t *session, const cli_screen *screen, tstop_text *out) {
    json_int_t step = json_integer_value(json_object_get(session, "step"));
    const char *state = cli_field(session, "state"), *message = cli_field(session, "message");
    if (cli_session_stop_id(session))
        describe_stop(session, step, screen, out);
    else if (cli_session_is_moving(session))
        cli_screen_line(screen, out, "heading",
                        "The job is %s, at step %" JSON_INTEGER_FORMAT ". Ctrl-C pauses it.", state, step);
    else
        cli_screen_line(screen, out, cli_field_is(session, "state", "finished") ? "heading" : "error",
                        "The job %s %s, at step %" JSON_INTEGER_FORMAT ".",
                        cli_session_has_ended(session) ? "has" : "is", state, step);
    if (*message) cli_screen_line(screen, out, "warning", "%s", message);
}
