/* Where a job stands, in words. */
#ifndef CLI_TERMINAL_STANDING_H
#define CLI_TERMINAL_STANDING_H

#include "client/session.h"
#include "terminal/screen.h"

/* Appends a few lines that say it, from the API's Session. */
void cli_session_describe(const json_t *session, const cli_screen *screen, tstop_text *out);

#endif
