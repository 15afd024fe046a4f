/* Reduces a lane to one number with an element-wise kernel: each chunk is combined with the running chunk,
 * and that one is then folded in halves. So every loop is vectorised, and a sum's error grows slowly. */
#ifndef ENGINE_EVAL_LIBRARY_REDUCE_H
#define ENGINE_EVAL_LIBRARY_REDUCE_H

#include "engine/eval/library/library.h"

typedef struct {
    const tstop_ufunc *combine;
    bool has_identity; /* without one, an empty lane is an error */
    int identity;
    /* These are for float64 only. */
    bool skips_nan; /* puts the identity in its place */
    bool squares;   /* takes (x - center)^2 for x */
    double center;
} tstop_eval_fold;

extern const tstop_eval_fold tstop_eval_summing, tstop_eval_greatest, tstop_eval_least;

/* `wide` is the dtype to compute in. `*skipped` counts the NaNs that were passed over. */
TSTOP_MUST_USE tstop_status tstop_eval_fold_lane(tstop_eval *eval, const tstop_eval_fold *fold,
                                                 const tstop_eval_lanes *lanes, size_t lane, tstop_dtype wide,
                                                 tstop_eval_number *out, size_t *skipped);
/* Every lane, into a new array of `wide`. */
TSTOP_MUST_USE tstop_status tstop_eval_fold_lanes(tstop_eval *eval, const tstop_eval_fold *fold,
                                                  const tstop_eval_lanes *lanes, tstop_dtype wide,
                                                  tstop_tensor *out);

#endif
