/* The series that every job sends beside its loss. Those of watches come after them. */
#ifndef DEBUG_PROBE_RULES_SERIES_H
#define DEBUG_PROBE_RULES_SERIES_H

enum {
    TSTOP_SERIES_GRADIENT_NORM,
    TSTOP_SERIES_LEARNING_RATE,
    TSTOP_SERIES_UPDATE_RATIO,
    TSTOP_VITAL_SERIES
};
#define TSTOP_VITAL_SERIES_NAMES "gradient_norm", "learning_rate", "update_ratio"

#endif
