/* Applies a filter to the tensors of one run. The job does that to its own memory, and the server to a stop
 * that it has kept. A filter never changes, so several threads may each make a pass with it. */
#ifndef DEBUG_TRACE_FILTER_H
#define DEBUG_TRACE_FILTER_H

#include <trainstop/filter.h>

#include "debug/trace/view.h"
#include "engine/eval/eval.h"

/* The filter that is built in: it passes tensors that hold NaN or Inf. */
#define TSTOP_NON_FINITE_FILTER "has_inf_or_nan"

/* What a filter may spend on one run, and a breakpoint's condition too. */
enum { TSTOP_FILTER_SECONDS = 20, TSTOP_FILTER_BYTES = 1 << 30 };

/* An expression if it has a `tree`, and otherwise a callback. */
typedef struct {
    tstop_named_filter named;
    const tstop_expr *tree;
} tstop_filter;

tstop_tensor_filter tstop_has_inf_or_nan;

TSTOP_MUST_USE tstop_status tstop_filter_check_name(const char *name, tstop_error *err);
/* Finds the names and functions that no filter can use. The error has a caret in `text`. */
TSTOP_MUST_USE tstop_status tstop_filter_check(const tstop_expr *tree, const char *text, tstop_error *err);
/* Python's bool() of an expression. */
TSTOP_MUST_USE tstop_status tstop_predicate_holds(const tstop_expr *tree, const tstop_eval_scope *scope,
                                                  bool *holds, tstop_error *err);
/* As tstop_filter_check, for any scope. */
TSTOP_MUST_USE tstop_status tstop_predicate_check(const tstop_expr *tree, const char *text,
                                                  const tstop_eval_scope *scope, tstop_error *err);

/* A tensor on which the filter raises an error does not match, and is counted here. */
typedef struct {
    const tstop_filter *filter;
    double deadline;
    size_t tested, failed, failed_empty; /* each is part of the one before */
    bool hit_limit;                      /* of time or memory */
    tstop_error failure;                 /* the first, or the one that most needs telling */
} tstop_filter_pass;

tstop_filter_pass tstop_filter_begin(const tstop_filter *filter);
bool tstop_filter_passes(tstop_filter_pass *pass, const tstop_datum *datum, const tstop_tensor *tensor);
/* The same for a tensor of a view. `values` may be NULL unless the filter is a callback: the view is then
 * read, as far as the expression needs. */
bool tstop_filter_passes_in(tstop_filter_pass *pass, const tstop_view *view, const tstop_view_tensor *listed,
                            const tstop_tensor *values);
/* It borrows from the pass and its filter. */
Tstop__Untested tstop_filter_untested(const tstop_filter_pass *pass);

#endif
