/* Questions about a Session of the API, which may be NULL. */
#ifndef CLI_CLIENT_SESSION_H
#define CLI_CLIENT_SESSION_H

#include <jansson.h>
#include <stdbool.h>

/* 0 unless it is paused. */
json_int_t cli_session_stop_id(const json_t *session);
bool cli_session_is_stepping(const json_t *session);
bool cli_session_is_at_incident(const json_t *session);
/* Held at an incident, or by the policy of a rule. */
bool cli_session_is_in_trouble(const json_t *session);
/* Until its pause ends by itself, or INFINITY. */
double cli_session_seconds_left(const json_t *session);
/* Starting or running. */
bool cli_session_is_moving(const json_t *session);
bool cli_session_has_ended(const json_t *session);

#endif
