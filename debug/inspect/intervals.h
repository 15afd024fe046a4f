/* Intervals as users type them: the value ranges of print_tensor, and the time spans of list_profile. */
#ifndef DEBUG_INSPECT_INTERVALS_H
#define DEBUG_INSPECT_INTERVALS_H

#include <stdbool.h>

#include <trainstop/tensor.h>

enum { TSTOP_MOST_INTERVALS = 64 };

/* Each is closed. A bound may be infinite, and then takes in the infinite values too. */
typedef struct {
    struct {
        double low, high;
    } items[TSTOP_MOST_INTERVALS];
    size_t count;
} tstop_intervals;

/* Takes "0,1e-8", "[-0.1, 0.1]" or "[[-inf, -1], [1, inf]]". As in NumPy, the bounds for a tensor of floats
 * are rounded to its type. */
TSTOP_MUST_USE tstop_status tstop_intervals_parse(const char *text, tstop_dtype dtype, tstop_intervals *out,
                                                  tstop_error *err);
/* Takes ">100us", "<=2ms", "[100us,1s]" or "(1,5)", and gives microseconds. NULL is all times. */
TSTOP_MUST_USE tstop_status tstop_intervals_parse_times(const char *text, tstop_intervals *out,
                                                        tstop_error *err);
bool tstop_intervals_hold(const tstop_intervals *intervals, double value);

#endif
