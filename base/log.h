/* Lines for people, on standard error. Any thread may log. Control characters never reach the terminal. */
#ifndef BASE_LOG_H
#define BASE_LOG_H

#include <stdbool.h>
#include <stdint.h>

#include <trainstop/error.h>

enum { TSTOP_LOG_TAIL_BYTES = 4096 };

/* "trainstop: TEXT" */
TSTOP_PRINTF(1, 2) void tstop_inform(const char *format, ...);
/* "trainstop: warning: TEXT" */
TSTOP_PRINTF(1, 2) void tstop_warn(const char *format, ...);
/* "trainstop: warning: SUBJECT: TEXT", unless the process has already warned of that subject with that
 * format, or of 256 others. For what is met again in each epoch. */
TSTOP_PRINTF(2, 3) void tstop_warn_once(const char *subject, const char *format, ...);

/* A line that the next one draws over, for a standard error that is a terminal. It must be printable, and
 * narrower than the screen. Logging clears it, and whoever else writes to the terminal must do so first. */
void tstop_status_line_show(const char *line);
void tstop_status_line_clear(void);

/* If the process has logged more than `*seen` lines, copies the latest that fit, updates `*seen` and returns
 * true. The copy is valid UTF-8, and ends with a NUL. Of a line too long to fit it has the start. */
bool tstop_log_tail(uint64_t *seen, char out[static TSTOP_LOG_TAIL_BYTES + 1]);

#endif
