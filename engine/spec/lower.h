/* Turns the syntax tree of one formula into nodes. One thread uses a lowering, for one graph. */
#ifndef ENGINE_SPEC_LOWER_H
#define ENGINE_SPEC_LOWER_H

#include "engine/spec/blocks.h"

/* One call of a block. */
typedef struct {
    const tstop_block *block;
    tstop_operand *values; /* by local */
    size_t visible;        /* how many of them */
} tstop_frame;

typedef struct {
    const tstop_spec *spec;
    tstop_mode mode;
    tstop_call_site site;  /* its source is the line of the formula */
    tstop_operand *values; /* by symbol */
    tstop_names makers;    /* from the scopes of variables to the symbol that first made one there */
    tstop_names *trained;  /* in a trial of a spec that trains, the shared scopes that training has called */
    tstop_frame *frame;    /* NULL outside blocks */
    const char *scope;     /* the last part of the formula's key, if it has opened a scope */
    size_t work;           /* spent inside blocks */
    bool is_blamed;        /* the message says where the failure stands */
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
/* The tree is NAME(...), which calls a function of `table`. */
TSTOP_MUST_USE tstop_status tstop_lower_call_of(tstop_lowering *lowering, tstop_library table,
                                                const tstop_expr *tree, tstop_operand *out, tstop_error *err);
/* Lowers a whole formula. A message says where it stands. */
TSTOP_MUST_USE tstop_status tstop_lower_formula(tstop_lowering *lowering, const tstop_formula *formula,
                                                tstop_operand *out, tstop_error *err);
/* The same, in the scopes of its key. */
TSTOP_MUST_USE tstop_status tstop_lower_entry(tstop_lowering *lowering, const tstop_formula *formula,
                                              tstop_operand *out, tstop_error *err);
/* Lowers the items of a call, from `first` on. */
TSTOP_MUST_USE tstop_status tstop_lower_arguments(tstop_lowering *lowering, const tstop_expr *call,
                                                  size_t first, tstop_written *out, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_lower_block_call(tstop_lowering *lowering, const tstop_block_use *called,
                                                   const tstop_expr *tree, tstop_operand *out,
                                                   tstop_error *err);
/* Fails once blocks have made the graph too large, or its building too long. */
TSTOP_MUST_USE tstop_status tstop_lowering_spend(tstop_lowering *lowering, size_t work, tstop_error *err);
/* Adds the place of a failure in `formula` to its message, and returns its status. */
tstop_status tstop_lowering_blame(tstop_lowering *lowering, const tstop_formula *formula, tstop_error *err);
/* Takes a tensor of one float. `role` starts the message, and `json` is the formula. */
TSTOP_MUST_USE tstop_status tstop_lower_scalar(const tstop_lowering *lowering, const tstop_operand *value,
                                               const char *role, const tstop_json *json, tstop_value *out,
                                               tstop_error *err);
/* Adds the mode's metrics, predictions, summaries and hooks, once the formulas are built. */
TSTOP_MUST_USE tstop_status tstop_lower_outputs(tstop_lowering *lowering, tstop_estimator_spec *out,
                                                tstop_error *err);
/* The tree is "cosine" or "cosine(...)". It scales the site's learning rate. */
TSTOP_MUST_USE tstop_status tstop_lower_schedule(tstop_lowering *lowering, const tstop_expr *tree,
                                                 tstop_operand *out, tstop_error *err);
/* The tree is "adam" or "adam(...)". */
TSTOP_MUST_USE tstop_status tstop_lower_optimizer(tstop_lowering *lowering, const tstop_expr *tree,
                                                  const tstop_operand *loss, tstop_operand *out,
                                                  tstop_error *err);

#endif
