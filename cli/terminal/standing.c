#include "terminal/standing.h"

#include <math.h>

#include "client/client.h"

static void describe_stop(const json_t *session, json_int_t step, const cli_screen *screen, tstop_text *out) {
    const json_t *stop = json_object_get(session, "stop");
    const char *place = cli_session_is_stepping(session)                  ? "in the stepper, in"
                        : json_is_true(json_object_get(stop, "computed")) ? "at the end of"
                                                                          : "before";
    cli_screen_line(screen, out, "heading", "Paused at step %" JSON_INTEGER_FORMAT ", %s %s", step, place,
                    cli_field(stop, "description"));
    if (!cli_session_is_in_trouble(session)) return;
    double left = cli_session_seconds_left(session);
    if (isfinite(left))
        cli_screen_line(
            screen, out, "dim", "Each command extends the pause. Left alone for %.0f %s, the job %s.",
            ceil(left > 60 ? left / 60 : left), left > 60 ? "min" : "s", cli_field(stop, "outlook"));
    if (!cli_session_is_at_incident(session)) {
        cli_screen_line(screen, out, "warning", "%s", cli_field(stop, "finding"));
        return;
    }
    cli_screen_line(screen, out, "error", "%s", cli_field(json_object_get(session, "incident"), "summary"));
    cli_screen_line(screen, out, "dim",
                    "why explains it, lt -f has_inf_or_nan lists the bad tensors, skip drops the step, and "
                    "stop ends the job.");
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
    const json_t *warnings = json_object_get(session, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        const json_t *warning = json_array_get(warnings, i);
        cli_screen_line(screen, out, "warning", "%s at step %" JSON_INTEGER_FORMAT ": %s",
                        cli_field(warning, "rule"), json_integer_value(json_object_get(warning, "step")),
                        cli_field(warning, "summary"));
    }
    if (*message) cli_screen_line(screen, out, "warning", "%s", message);
}
