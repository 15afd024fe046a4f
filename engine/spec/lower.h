/* Turns the syntax tree of one formula into nodes. One thread uses a lowering, for one graph. */
#ifndef ENGINE_SPEC_LOWER_H
#define ENGINE_SPEC_LOWER_H

#include "engine/spec/functions.h"
#include "engine/spec/parts.h"

typedef struct {
    const tstop_spec *spec;
    tstop_call_site site;  /* its source is the line of the formula */
    tstop_operand *values; /* by symbol */
    bool is_partial;       /* some features are unknown, so the graph lacks nodes */
    size_t error_offset;   /* in the formula, after a failure */
    tstop_arena arena;     /* for lists and arguments; whoever made the lowering releases it */
} tstop_lowering;

#define tstop_fail_on(lowering, tree, err, ...) \
    ((lowering)->error_offset = (tree)->offset, tstop_fail((err), __VA_ARGS__))

/* A message does not say where the formula stands, unless it is the graph's own. */
TSTOP_MUST_USE tstop_status tstop_lower(tstop_lowering *lowering, const tstop_expr *tree, tstop_operand *out,
                                        tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_lower_subscript(tstop_lowering *lowering, const tstop_expr *tree,
                                                  tstop_operand *out, tstop_error *err);
/* The tree is "adam" or "adam(...)". */
TSTOP_MUST_USE tstop_status tstop_lower_optimizer(tstop_lowering *lowering, const tstop_expr *tree,
                                                  const tstop_operand *loss, tstop_operand *out,
                                                  tstop_error *err);

#endif
