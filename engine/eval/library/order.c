/* Sorting, and what is read off sorted elements. */
#include <math.h>

#include "engine/eval/library/sort.h"

static const bool yes = true, no = false;

/* Its detail says whether it gives the order. Every `kind` is the stable one. */
TSTOP_EVAL_BODY(call_sort) {
    bool gives_order = *(const bool *)function->detail;
    tstop_eval_lanes lanes, result;
    tstop_eval_sorter sorter;
    tstop_type type;
    TSTOP_TRY(tstop_eval_type_of(eval, &arguments[0], &type));
    tstop_eval_value axis = arguments[1];
    if (gives_order && type.shape.rank == 0 && axis.kind == TSTOP_EVAL_ABSENT) axis.kind = TSTOP_EVAL_NONE;
    TSTOP_TRY(tstop_eval_lanes_along(eval, &arguments[0], &axis, &lanes));
    tstop_dtype dtype = lanes.array.type.dtype;
    TSTOP_TRY(tstop_eval_new_lanes(eval, &lanes, gives_order ? TSTOP_I64 : dtype, &result));
    TSTOP_TRY(tstop_eval_sorter_init(eval, &lanes, tstop_eval_wide(dtype), gives_order, &sorter));
    for (size_t lane = 0; lane < result.count; lane++) {
        TSTOP_TRY(tstop_eval_sort_lane(eval, &sorter, lane));
        const void *sorted = gives_order ? (const void *)sorter.order : sorter.values;
        TSTOP_TRY(tstop_eval_lane_write(eval, &result, lane, 0, lanes.length,
                                        gives_order ? TSTOP_I64 : sorter.wide, sorted));
    }
    *out = tstop_eval_of_array(result.array);
    return TSTOP_OK;
}

/* Sorts a lane of float64, and counts the elements that a statistic is of: 0 if it is NaN. */
static tstop_status sort_sample(tstop_eval *eval, tstop_eval_sorter *sorter, size_t lane, bool skips_nan,
                                size_t *count) {
    TSTOP_TRY(tstop_eval_sort_lane(eval, sorter, lane));
    *count = sorter->lanes->length;
    while (*count > 0 && isnan(sorter->values[*count - 1].real)) *count = skips_nan ? *count - 1 : 0;
    return TSTOP_OK;
}

/* Its detail says whether it skips NaN. */
TSTOP_EVAL_BODY(call_median) {
    tstop_eval_lanes lanes;
    tstop_eval_sorter sorter;
    tstop_tensor medians;
    TSTOP_TRY(tstop_eval_lanes_over(eval, &arguments[0], &arguments[1],
                                    tstop_eval_keyword(function, arguments, "keepdims"), &lanes));
    TSTOP_TRY(tstop_eval_sorter_init(eval, &lanes, TSTOP_F64, false, &sorter));
    TSTOP_TRY(tstop_eval_new(eval, TSTOP_F64, &lanes.reduced, &medians));
    for (size_t lane = 0, count; lane < lanes.count; lane++) {
        TSTOP_TRY(sort_sample(eval, &sorter, lane, *(const bool *)function->detail, &count));
        double median = count > 0 ? sorter.values[count / 2].real : NAN;
        if (count > 0 && count % 2 == 0) median = (sorter.values[count / 2 - 1].real + median) / 2;
        ((double *)medians.data)[lane] = median;
    }
    return tstop_eval_give(eval, &medians, tstop_eval_inexact(lanes.array.type.dtype), out);
}

/* NumPy's linear method, from the nearer end, so that an infinite neighbour has the same effect. */
static double interpolate(const tstop_eval_number *sorted, size_t count, double fraction) {
    if (count == 0) return NAN;
    double place = (double)(count - 1) * fraction, weight = place - floor(place);
    double below = sorted[(size_t)place].real,
           above = sorted[tstop_size_min((size_t)place + 1, count - 1)].real;
    return weight < 0.5 ? below + (above - below) * weight : above - (above - below) * (1 - weight);
}

typedef struct {
    double whole; /* the q of the greatest element */
    bool skips_nan;
} quantile_kind;

/* The result has the axes of q, and then those that were not reduced. */
static tstop_status new_quantiles(tstop_eval *eval, const tstop_tensor *q, double whole,
                                  const tstop_shape *reduced, tstop_tensor *out) {
    tstop_shape shape = q->type.shape;
    for (size_t i = 0; i < tstop_shape_count(&shape); i++) {
        double value = ((const double *)q->data)[i];
        if (!(value >= 0 && value <= whole))
            return tstop_eval_fail(eval, TSTOP_RANGE, "q is from 0 to %g, not %g", whole, value);
    }
    for (int axis = 0; axis < reduced->rank; axis++)
        TSTOP_TRY(tstop_eval_add_axis(eval, &shape, reduced->dims[axis]));
    return tstop_eval_new(eval, TSTOP_F64, &shape, out);
}

TSTOP_EVAL_BODY(call_quantile) {
    const quantile_kind *kind = function->detail;
    tstop_eval_lanes lanes;
    tstop_eval_sorter sorter;
    tstop_tensor q, quantiles;
    TSTOP_TRY(tstop_eval_lanes_over(eval, &arguments[0], &arguments[2],
                                    tstop_eval_keyword(function, arguments, "keepdims"), &lanes));
    if (lanes.array.type.dtype == TSTOP_BOOL)
        return tstop_eval_fail(eval, TSTOP_INVALID,
                               "nothing lies between False and True. Use .astype(float) first");
    if (lanes.length == 0 && !kind->skips_nan)
        return tstop_eval_fail(eval, TSTOP_INVALID, "there are no elements to rank. Test .size first");
    TSTOP_TRY(tstop_eval_as_array(eval, &arguments[1], &q));
    tstop_dtype dtype = tstop_eval_inexact(lanes.array.type.dtype);
    if (!tstop_eval_is_number(&arguments[1]))
        dtype = tstop_eval_promote(dtype, tstop_eval_inexact(q.type.dtype));
    TSTOP_TRY(tstop_eval_cast(eval, &q, TSTOP_F64, &q));
    TSTOP_TRY(new_quantiles(eval, &q, kind->whole, &lanes.reduced, &quantiles));
    TSTOP_TRY(tstop_eval_sorter_init(eval, &lanes, TSTOP_F64, false, &sorter));
    size_t q_count = tstop_shape_count(&q.type.shape), count;
    for (size_t lane = 0; lane < lanes.count; lane++) {
        TSTOP_TRY(sort_sample(eval, &sorter, lane, kind->skips_nan, &count));
        for (size_t i = 0; i < q_count; i++)
            ((double *)quantiles.data)[i * lanes.count + lane] =
                interpolate(sorter.values, count, ((const double *)q.data)[i] / kind->whole);
        TSTOP_TRY(tstop_eval_tick(eval, q_count));
    }
    return tstop_eval_give(eval, &quantiles, dtype, out);
}

/* Sorts all the elements, as one lane. */
static tstop_status sort_all(tstop_eval *eval, const tstop_tensor *array, tstop_dtype wide, bool keeps_order,
                             tstop_eval_lanes *lanes, tstop_eval_sorter *out) {
    *lanes = tstop_eval_lanes_of(array, (1U << array->type.shape.rank) - 1, false);
    TSTOP_TRY(tstop_eval_sorter_init(eval, lanes, wide, keeps_order, out));
    return tstop_eval_sort_lane(eval, out, 0);
}

static bool starts_group(const tstop_eval_sorter *sorter, size_t i) {
    return i == 0 || tstop_eval_sort_key(sorter->values[i], sorter->wide) !=
                         tstop_eval_sort_key(sorter->values[i - 1], sorter->wide);
}

enum { VALUES, INDEX, INVERSE, COUNTS, UNIQUE_PARTS }; /* in the order of the parameters */

static void fill_groups(const tstop_eval_sorter *sorter, const tstop_tensor *parts) {
    int64_t *index = parts[INDEX].data, *inverse = parts[INVERSE].data, *counts = parts[COUNTS].data,
            group = -1;
    for (size_t i = 0; i < sorter->lanes->length; i++) {
        if (starts_group(sorter, i)) {
            ((tstop_eval_number *)parts[VALUES].data)[++group] = sorter->values[i];
            if (index) index[group] = sorter->order[i];
            if (counts) counts[group] = 0;
        }
        if (inverse) inverse[sorter->order[i]] = group;
        if (counts) counts[group]++;
    }
}

TSTOP_EVAL_BODY(call_unique) {
    tstop_tensor array, parts[UNIQUE_PARTS] = {0};
    tstop_eval_lanes lanes;
    tstop_eval_sorter sorter;
    bool wanted[UNIQUE_PARTS] = {true};
    for (int part = INDEX; part < UNIQUE_PARTS; part++)
        TSTOP_TRY(tstop_eval_optional_flag(eval, &arguments[part], &wanted[part]));
    TSTOP_TRY(tstop_eval_as_array(eval, &arguments[0], &array));
    TSTOP_TRY(sort_all(eval, &array, tstop_eval_wide(array.type.dtype), wanted[INDEX] || wanted[INVERSE],
                       &lanes, &sorter));
    size_t group_count = 0, part_count = 0;
    for (size_t i = 0; i < lanes.length; i++) group_count += starts_group(&sorter, i);
    tstop_shape groups = tstop_eval_row(group_count);
    for (int part = VALUES; part < UNIQUE_PARTS; part++)
        if (wanted[part])
            TSTOP_TRY(tstop_eval_new(eval, part == VALUES ? sorter.wide : TSTOP_I64,
                                     part == INVERSE ? &array.type.shape : &groups, &parts[part]));
    fill_groups(&sorter, parts);
    TSTOP_TRY(tstop_eval_cast(eval, &parts[VALUES], array.type.dtype, &parts[VALUES]));
    for (int part = VALUES; part < UNIQUE_PARTS; part++)
        if (wanted[part]) parts[part_count++] = parts[part];
    *out = tstop_eval_of_array(parts[VALUES]);
    return part_count == 1 ? TSTOP_OK : tstop_eval_give_all(eval, parts, part_count, out);
}

static bool holds(const tstop_eval_sorter *sorted, tstop_eval_number number) {
    if (sorted->wide == TSTOP_F64 && isnan(number.real)) return false;
    uint64_t wanted = tstop_eval_sort_key(number, sorted->wide);
    for (size_t low = 0, high = sorted->lanes->length; low < high;) {
        size_t middle = low + (high - low) / 2;
        uint64_t key = tstop_eval_sort_key(sorted->values[middle], sorted->wide);
        if (key == wanted) return true;
        if (key < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

TSTOP_EVAL_BODY(call_isin) {
    tstop_tensor elements, set, found;
    tstop_eval_lanes lanes;
    tstop_eval_sorter sorter;
    TSTOP_TRY(tstop_eval_as_array(eval, &arguments[0], &elements));
    TSTOP_TRY(tstop_eval_as_array(eval, &arguments[1], &set));
    tstop_dtype wide = tstop_eval_wide(tstop_eval_promote(elements.type.dtype, set.type.dtype));
    TSTOP_TRY(sort_all(eval, &set, wide, false, &lanes, &sorter));
    TSTOP_TRY(tstop_eval_cast(eval, &elements, wide, &elements));
    TSTOP_TRY(tstop_eval_new(eval, TSTOP_BOOL, &elements.type.shape, &found));
    for (size_t i = 0, count = tstop_shape_count(&found.type.shape); i < count; i++) {
        ((uint8_t *)found.data)[i] = holds(&sorter, ((const tstop_eval_number *)elements.data)[i]);
        TSTOP_TRY(tstop_eval_tick(eval, 1));
    }
    *out = tstop_eval_of_array(found);
    return TSTOP_OK;
}

#define QUANTILE(name, whole, skips_nan)                                                \
    {                                                                                   \
        name, TSTOP_CALL_EITHER, 2, {"a", "q", "axis", "*", "keepdims"}, call_quantile, \
            &(const quantile_kind) {                                                    \
            whole, skips_nan                                                            \
        }                                                                               \
    }

const tstop_eval_function tstop_eval_order_functions[] = {
    {"sort", TSTOP_CALL_EITHER, 1, {"a", "axis", "kind", "*", "stable"}, call_sort, &no},
    {"argsort", TSTOP_CALL_EITHER, 1, {"a", "axis", "kind", "*", "stable"}, call_sort, &yes},
    {"median", TSTOP_CALL_EITHER, 1, {"a", "axis", "*", "keepdims"}, call_median, &no},
    {"nanmedian", TSTOP_CALL_EITHER, 1, {"a", "axis", "*", "keepdims"}, call_median, &yes},
    QUANTILE("percentile", 100, false),
    QUANTILE("nanpercentile", 100, true),
    QUANTILE("quantile", 1, false),
    QUANTILE("nanquantile", 1, true),
    {"unique",
     TSTOP_CALL_EITHER,
     1,
     {"ar", "return_index", "return_inverse", "return_counts"},
     call_unique,
     NULL},
    {"isin", TSTOP_CALL_EITHER, 2, {"element", "test_elements"}, call_isin, NULL},
    {0},
};
