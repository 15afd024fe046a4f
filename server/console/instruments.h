/* What the filter, break and watch commands share. Each function that takes a console and an error completes
 * the reply. */
#ifndef SERVER_CONSOLE_INSTRUMENTS_H
#define SERVER_CONSOLE_INSTRUMENTS_H

#include "server/console/command.h"

typedef enum { TSTOP_FILTERS, TSTOP_BREAKPOINTS, TSTOP_WATCHES } tstop_instrument_family;

/* Parses an expression for a job. It refuses a line with a bare >, which was surely meant to compare. */
TSTOP_MUST_USE tstop_status tstop_console_parse_for_job(tstop_console *console, const char *text,
                                                        Tstop__Expression *out, tstop_error *err);
/* `console->data` becomes the API's Instrument. */
TSTOP_MUST_USE tstop_status tstop_console_add_instrument(tstop_console *console,
                                                         Tstop__Instrument *instrument, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_console_list_instruments(tstop_console *console,
                                                           tstop_instrument_family family, tstop_error *err);
/* `which` is a name or a number, or else NULL with `all`. */
TSTOP_MUST_USE tstop_status tstop_console_remove_instruments(tstop_console *console,
                                                             tstop_instrument_family family,
                                                             const char *which, bool all, tstop_error *err);

/* Finds one by name or number, which the caller releases. The error offers the nearest name. */
TSTOP_MUST_USE tstop_status tstop_session_find_instrument(tstop_session *session,
                                                          tstop_instrument_family family, const char *which,
                                                          json_t **out, tstop_error *err);
/* Says which breakpoints the console's stop hit, and what its filter could not test. */
void tstop_report_findings(tstop_console *console);
/* Writes nothing if there was no failure. */
void tstop_report_untested(tstop_page *page, const Tstop__Untested *untested);

#endif
