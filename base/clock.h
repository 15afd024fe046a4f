/* Time, in seconds. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

/* Never jumps, so use it for durations and deadlines. */
double tstop_clock_now(void);
/* Since 1970, for what people and other machines read. */
double tstop_clock_wall(void);

#endif
