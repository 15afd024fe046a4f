/* A stable sort of one lane at a time, in linear time whatever the values. NaN comes last. */
#ifndef ENGINE_EVAL_LIBRARY_SORT_H
#define ENGINE_EVAL_LIBRARY_SORT_H

#include "engine/eval/library/library.h"

typedef struct {
    const tstop_eval_lanes *lanes;
    tstop_dtype wide;
    tstop_eval_number *values, *spare_values;
    int64_t *order, *spare_order; /* where each value was in its lane; NULL unless asked for */
} tstop_eval_sorter;

/* It borrows `lanes`, and its values are of `wide`. */
TSTOP_MUST_USE tstop_status tstop_eval_sorter_init(tstop_eval *eval, const tstop_eval_lanes *lanes,
                                                   tstop_dtype wide, bool keeps_order,
                                                   tstop_eval_sorter *out);
/* Fills `values` and `order`. */
TSTOP_MUST_USE tstop_status tstop_eval_sort_lane(tstop_eval *eval, tstop_eval_sorter *sorter, size_t lane);

/* Keys are in the order of their numbers. The two zeros have one key, and so have all NaNs. */
static inline uint64_t tstop_eval_sort_key(tstop_eval_number number, tstop_dtype wide) {
    const uint64_t sign = UINT64_C(1) << 63;
    if (wide != TSTOP_F64) return wide == TSTOP_I64 ? number.natural ^ sign : number.natural;
    if (__builtin_isnan(number.real)) return UINT64_MAX;
    uint64_t size = number.natural & ~sign;
    return number.natural & sign ? sign - size : sign + size;
}

#endif
