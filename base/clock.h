/* Time, in seconds. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

/* Never jumps, so use it for durations and deadlines. */
double tstop_clock_now(void);
/* Since 1970, for what people and other machines read. */
double tstop_clock_wall(void);

/* Reads "90s", "1h30m", a number of seconds, or "never", which is INFINITY. NaN if the text is no duration.
 */
double tstop_duration_seconds(const char *text);

#endif
