#include "client/session.h"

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

bool cli_session_is_moving(const json_t *session) {
    return cli_field_is(session, "state", "running") || cli_field_is(session, "state", "starting");
}

bool cli_session_has_ended(const json_t *session) {
    return cli_field_is(session, "state", "finished") || cli_field_is(session, "state", "failed");
}
