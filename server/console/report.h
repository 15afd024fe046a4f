/* Tells where a job is. */
#ifndef SERVER_CONSOLE_REPORT_H
#define SERVER_CONSOLE_REPORT_H

#include "server/console/command.h"

/* These two need a stop. "--- run-end: run #4: 1 fetch (train/Adam); 2 feeds ---" */
void tstop_report_header(tstop_console *console);
/* The run's step, fetches and feeds. */
void tstop_report_run(tstop_console *console);
/* The cause in a sentence, and the ways out. */
void tstop_report_incident(tstop_console *console, const Tstop__Incident *incident);
/* A line with a command as a link, and what it does. */
void tstop_report_offer(tstop_page *page, const char *command, const char *does);

/* Completes the reply with a StopReport: of the console's stop, or, if it has none, of how the job ended. */
TSTOP_MUST_USE tstop_status tstop_report_whereabouts(tstop_console *console, tstop_error *err);

#endif
