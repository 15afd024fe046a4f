#include "client/session.h"

#include <math.h>

#include "base/clock.h"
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
    return json_is_true(json_object_get(stop_of(session), "incident"));
}

bool cli_session_is_in_trouble(const json_t *session) {
    return cli_session_is_at_incident(session) || cli_field_is(stop_of(session), "reason", "rule");
}

double cli_session_seconds_left(const json_t *session) {
    const json_t *deadline = json_object_get(stop_of(session), "deadline");
    return json_is_number(deadline) ? fmax(json_number_value(deadline) - tstop_clock_wall(), 0) : INFINITY;
}

bool cli_session_is_moving(const json_t *session) {
    return cli_field_is(session, "state", "running") || cli_field_is(session, "state", "starting");
}

bool cli_session_has_ended(const json_t *session) {
    return cli_field_is(session, "state", "finished") || cli_field_is(session, "state", "failed");
}
