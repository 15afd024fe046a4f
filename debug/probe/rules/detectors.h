/* The rules' arithmetic, as pure functions. protocol/vectors/rules.json holds cases that every probe's
 * detectors must agree with. */
#ifndef DEBUG_PROBE_RULES_DETECTORS_H
#define DEBUG_PROBE_RULES_DETECTORS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TSTOP_MAX_RULE_WINDOW = 4096, TSTOP_OPENING_STEPS = 10 };

/* One measure over the finite steps. */
typedef struct {
    const double *values; /* oldest first; the last is the one that is judged */
    size_t count;
    const double *opening; /* the first that were ever seen, which `values` may have dropped since */
    size_t opening_count;  /* from 1 to TSTOP_OPENING_STEPS */
    bool is_from_start;    /* the opening is that of training, not of a resumed job */
} tstop_trail;

typedef struct {
    double threshold;
    int64_t window; /* in steps */
} tstop_rule_settings;

/* The numbers are set only if it holds. */
typedef struct {
    bool holds;
    double value, usual,
        limit; /* what was measured, what it was held against, and the bound that it passed */
} tstop_verdict;

typedef tstop_verdict tstop_detector(const tstop_trail *trail, tstop_rule_settings settings);
tstop_detector tstop_detect_spike, tstop_detect_divergence, tstop_detect_plateau, tstop_detect_explosion;

/* The median of the opening. */
double tstop_first_level(const tstop_trail *trail);

/* For a measure that is taken only now and then. A zeroed one has not begun. */
typedef struct {
    bool has_begun;
    int64_t since;
} tstop_streak;

/* Takes a sample. Returns whether all those of the last `window` steps were bad. */
bool tstop_streak_lasts(tstop_streak *streak, bool is_bad, int64_t step, int64_t window);

#endif
