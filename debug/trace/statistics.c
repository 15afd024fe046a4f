#include "debug/trace/statistics.h"

#include <math.h>

const char *tstop_statistic_name(tstop_statistic statistic) {
    static const char *const names[TSTOP_STATISTIC_COUNT] = {"min", "max", "mean", "std", "non_finite"};
    return names[statistic];
}

char *tstop_statistic_series(const char *tensor, tstop_statistic statistic, tstop_arena *arena) {
    return tstop_arena_format(arena, "%s %s", tensor, tstop_statistic_name(statistic));
}

double tstop_statistic_of(const tstop_summary *summary, tstop_statistic statistic) {
    switch (statistic) {
    case TSTOP_STATISTIC_MIN: return summary->min;
    case TSTOP_STATISTIC_MAX: return summary->max;
    case TSTOP_STATISTIC_MEAN: return summary->mean;
    case TSTOP_STATISTIC_STD: return sqrt(summary->variance);
    default: return (double)(summary->nan + summary->positive_inf + summary->negative_inf);
    }
}
