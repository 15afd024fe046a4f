#include "base/clock.h"

#include <time.h>

static double read_clock(clockid_t clock) {
    struct timespec time = {0};
    (void)clock_gettime(clock, &time); /* fails only for an unknown clock */
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

double tstop_clock_now(void) {
    return read_clock(CLOCK_MONOTONIC);
}

double tstop_clock_wall(void) {
    return read_clock(CLOCK_REALTIME);
}
