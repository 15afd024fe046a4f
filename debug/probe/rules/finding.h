/* The built-in rules, and what a rule hands over when it fires. */
#ifndef DEBUG_PROBE_RULES_FINDING_H
#define DEBUG_PROBE_RULES_FINDING_H

#include <stdint.h>

typedef enum {
#define TSTOP_RULE(id, name, threshold, window, meaning) TSTOP_RULE_##id,
#include "debug/trace/rules.def"
#undef TSTOP_RULE
    TSTOP_BUILT_IN_RULES
} tstop_rule_id;

enum { TSTOP_MAX_RULE_NAME = 63 };

/* A spike is found each time. Lasting trouble is found when it begins, and again only after it has ceased or
 * the job has been rewound. The guard deals with "nan", which never comes as a finding. */
typedef struct {
    char rule[TSTOP_MAX_RULE_NAME + 1]; /* one of rules.def, or the user's */
    int64_t step;
    char subject[256];   /* the variable or tensor at fault, or "" */
    double value, limit; /* what was measured, and what it passed; NaN where there is none */
    char message[768];   /* whole sentences: the evidence, then the usual fix */
} tstop_finding;

#endif
