/* The expression of a user's rule. It sees a step's pulse by the names of its fields, and the step's tensors
 * in backticks. */
#ifndef DEBUG_PROBE_RULES_CONDITION_H
#define DEBUG_PROBE_RULES_CONDITION_H

#include "debug/trace/expression.h"
#include "debug/trace/vitals.h"
#include "engine/observe.h"

typedef struct {
    const tstop_expr *tree;
    const char *text;
    const char **tensors;
    size_t tensor_count;
} tstop_condition;

/* Checks its names, against `g` too, which may be NULL. The result lives in `arena`. */
TSTOP_MUST_USE tstop_status tstop_condition_make(const Tstop__Expression *expression, const tstop_graph *g,
                                                 tstop_arena *arena, tstop_condition *out, tstop_error *err);
/* In before_run: has the run keep its tensors. */
void tstop_condition_prepare(const tstop_condition *condition, tstop_run *run);
/* In before_commit. */
TSTOP_MUST_USE tstop_status tstop_condition_holds(const tstop_condition *condition, const tstop_run *run,
                                                  tstop_pulse pulse, bool *holds, tstop_error *err);

#endif
