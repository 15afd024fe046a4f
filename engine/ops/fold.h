/* The loops under every reduction. Floats are totalled as doubles, and integers as int64, in an order that
 * depends on the shape alone. Any thread may call them. */
#ifndef ENGINE_OPS_FOLD_H
#define ENGINE_OPS_FOLD_H

#include "engine/op.h"

typedef enum { TSTOP_FOLD_SUM, TSTOP_FOLD_MEAN, TSTOP_FOLD_MAX, TSTOP_FOLD_MIN } tstop_fold_kind;

/* Writes one stretch of `y`, which is `x` without the axes that `folded` marks. */
void tstop_fold(tstop_fold_kind kind, const tstop_tensor *x, const bool *folded, const tstop_tensor *y,
                tstop_tile tile);
/* The length of a tile, for an op that folds its first input into its first output. */
size_t tstop_fold_stretch(const tstop_call *call);

#endif
