/* Lines for people, on standard error. Any thread may log. Control characters never reach the terminal. */
#ifndef BASE_LOG_H
#define BASE_LOG_H

#include <trainstop/error.h>

/* "trainstop: TEXT" */
TSTOP_PRINTF(1, 2) void tstop_log(const char *format, ...);
/* "trainstop: warning: TEXT" */
TSTOP_PRINTF(1, 2) void tstop_warn(const char *format, ...);

#endif
