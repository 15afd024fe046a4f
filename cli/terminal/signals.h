/* Signals, turned into things that a loop can ask about. There is one set for the process. */
#ifndef CLI_TERMINAL_SIGNALS_H
#define CLI_TERMINAL_SIGNALS_H

#include <stdbool.h>

#include <trainstop/error.h>

/* From here on SIGINT, SIGWINCH and SIGCONT are only noted, and SIGTERM, SIGHUP and SIGQUIT only ask the
 * program to end. Each makes a blocked system call return. */
TSTOP_MUST_USE tstop_status cli_signals_catch(tstop_error *err);
/* Puts back what it found. */
void cli_signals_restore(void);
/* Readable once a signal has come, until cli_signals_drain. */
int cli_signals_file(void);
void cli_signals_drain(void);

/* Whether the signal has come since the last time this was asked. */
bool cli_signal_take(int number);
/* The signal that asked the program to end, or 0. */
int cli_signal_ending(void);
/* Ends the process as the signal does when it is not caught. */
void cli_signal_die(int number);

#endif
