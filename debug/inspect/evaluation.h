/* An expression over the tensors of a view. A name in backticks is
 * [DEVICE:]NODE[:SLOT][:DEBUG_OP][[0]][@STOP], of which the device and the debug op are only tolerated, for
 * those used to tfdbg. */
#ifndef DEBUG_INSPECT_EVALUATION_H
#define DEBUG_INSPECT_EVALUATION_H

#include "debug/inspect/selection.h"
#include "engine/eval/eval.h"

enum {
    TSTOP_EVALUATION_SECONDS = 20,
    TSTOP_EVALUATION_BYTES = 1 << 30,
};

/* Finds the stop in NAME@STOP: by its id, or by counting back if it is negative. The view must outlive the
 * evaluation. */
typedef struct {
    void *state;
    tstop_status (*find)(void *state, int64_t stop, const tstop_view **out, tstop_error *err);
} tstop_stop_finder;

/* It points into itself, so it must not move. */
typedef struct {
    tstop_eval_value value;
    tstop_eval eval; /* for further work on the value, under the same limits */
    tstop_eval_scope scope;
    const tstop_view *view;
    tstop_stop_finder stops;
    tstop_arena arena;
} tstop_evaluation;

/* Reads only what the expression needs, and blocks as the views do. A mistake is shown with a caret. The
 * caller releases `out`, also after a failure, and `err` must live until then. */
TSTOP_MUST_USE tstop_status tstop_evaluate(const tstop_view *view, tstop_stop_finder stops, const char *text,
                                           tstop_evaluation *out, tstop_error *err);
void tstop_evaluation_release(tstop_evaluation *evaluation);

/* What an unread array in the value stands for: a whole tensor. */
typedef struct {
    const tstop_view *view;
    tstop_selection selection;
} tstop_unread_tensor;

#endif
