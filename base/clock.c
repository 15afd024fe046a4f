#include "base/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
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

double tstop_duration_seconds(const char *text) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"ms", 1e-3}, {"s", 1}, {"min", 60}, {"m", 60}, {"h", 3600}, {"d", 86400}};
    if (strcasecmp(text, "never") == 0) return INFINITY;
    double total = 0;
    for (const char *at = text; *at;) {
        char *end;
        double number = strtod(at, &end);
        if (end == at || !isfinite(number) || number < 0) return NAN;
        if (*end == '\0') return at == text ? number : NAN;
        size_t unit = 0;
        while (strncasecmp(end, units[unit].name, strlen(units[unit].name)) != 0)
            if (++unit == sizeof units / sizeof *units) return NAN;
        total += number * units[unit].seconds;
        at = end + strlen(units[unit].name);
    }
    return total;
}
