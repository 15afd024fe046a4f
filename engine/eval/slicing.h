/* NumPy's basic indexing: whole numbers, START:STOP:STEP, ... and None. */
#ifndef ENGINE_EVAL_SLICING_H
#define ENGINE_EVAL_SLICING_H

#include "engine/eval/eval.h"

typedef struct {
    tstop_slice slice;
    tstop_shape shape;               /* the result's, in which a number drops an axis and None adds one */
    const tstop_eval_value *culprit; /* after a failure, the index to blame, or a part of one */
} tstop_slicing;

TSTOP_MUST_USE tstop_status tstop_eval_slice(tstop_eval *eval, const tstop_shape *shape,
                                             const tstop_eval_value *indexes, size_t count,
                                             tstop_slicing *out);
/* Makes a negative index count from the end, and checks it. */
TSTOP_MUST_USE tstop_status tstop_eval_place(tstop_eval *eval, int axis, int64_t size, int64_t *index);

#endif
