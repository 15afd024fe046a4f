/* Where a job stands, read from the API's Session. */
#ifndef CLI_TERMINAL_STANDING_H
#define CLI_TERMINAL_STANDING_H

#include "terminal/screen.h"

/* 0 unless it is paused. */
json_int_t cli_session_stop_id(const json_t *session);
bool cli_session_is_stepping(const json_t *session);
bool cli_session_is_at_incident(const json_t *session);
/* Starting or running. */
bool cli_session_is_moving(const json_t *session);
bool cli_session_has_ended(const json_t *session);

/* Appends a few lines that say it. */
void cli_session_describe(const json_t *session, const cli_screen *screen, tstop_text *out);

#endif
