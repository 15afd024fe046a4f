/* Counting elements into bins. */
#include <inttypes.h>
#include <math.h>

#include "engine/eval/library/reduce.h"

enum { DEFAULT_BINS = 10 };

static tstop_status find_range(tstop_eval *eval, const tstop_eval_lanes *lanes, const tstop_eval_value *range,
                               double ends[2]) {
    const tstop_eval_fold *const folds[] = {&tstop_eval_least, &tstop_eval_greatest};
    bool is_given = tstop_eval_is_given(range);
    if (is_given && (!tstop_eval_is_sequence(range) || range->count != 2))
        return tstop_eval_fail(eval, TSTOP_INVALID, "range is a pair, such as (0, 1)");
    for (int end = 0; end < 2; end++) {
        tstop_eval_number found = {.real = end};
        size_t skipped;
        if (is_given)
            TSTOP_TRY(tstop_eval_as_real(eval, &range->items[end], &found.real));
        else if (lanes->length > 0)
            TSTOP_TRY(tstop_eval_fold_lane(eval, folds[end], lanes, 0, TSTOP_F64, &found, &skipped));
        ends[end] = found.real;
    }
    if (!isfinite(ends[0]) || !isfinite(ends[1]))
        return tstop_eval_fail(
            eval, TSTOP_RANGE,
            "the range from %g to %g is not finite. Give range=(LOW, HIGH), or take x[np.isfinite(x)]",
            ends[0], ends[1]);
    if (ends[0] > ends[1])
        return tstop_eval_fail(eval, TSTOP_RANGE, "the range from %g to %g runs backwards", ends[0], ends[1]);
    if (ends[0] < ends[1]) return TSTOP_OK;
    ends[0] -= 0.5;
    ends[1] += 0.5;
    return TSTOP_OK;
}

static tstop_status find_edges(tstop_eval *eval, const tstop_eval_lanes *lanes, const tstop_eval_value *bins,
                               const tstop_eval_value *range, tstop_tensor *out) {
    if (tstop_eval_is_sequence(bins) || (bins->kind == TSTOP_EVAL_ARRAY && bins->array.type.shape.rank > 0)) {
        TSTOP_TRY(tstop_eval_as_array(eval, bins, out));
        if (out->type.shape.rank == 1 && out->type.shape.dims[0] > 0) return TSTOP_OK;
        return tstop_eval_fail(eval, TSTOP_INVALID, "bins is a count, or a list of edges");
    }
    int64_t count = DEFAULT_BINS;
    double ends[2];
    TSTOP_TRY(tstop_eval_optional_integer(eval, bins, &count));
    if (count < 1 || count == INT64_MAX)
        return tstop_eval_fail(eval, TSTOP_RANGE, "there cannot be %" PRId64 " bins", count);
    TSTOP_TRY(find_range(eval, lanes, range, ends));
    /* An element on an edge falls as in NumPy only if the edges are rounded as there: in the dtype of their
     * ends. */
    tstop_dtype dtype = tstop_eval_inexact(lanes->array.type.dtype);
    bool has_own_ends = !tstop_eval_is_given(range) && lanes->length > 0;
    TSTOP_TRY(
        tstop_eval_linspace(eval, ends[0], ends[1], count + 1, true, has_own_ends ? dtype : TSTOP_F64, out));
    return tstop_eval_cast(eval, out, dtype, out);
}

/* A bin holds its lower edge, and the last one its upper edge too. */
static tstop_status count_into(tstop_eval *eval, const tstop_eval_lanes *lanes, const double *edges,
                               size_t bins, int64_t *counts) {
    for (size_t first = 0; bins > 0 && first < lanes->length; first += TSTOP_EVAL_CHUNK) {
        double chunk[TSTOP_EVAL_CHUNK];
        size_t count = tstop_size_min(TSTOP_EVAL_CHUNK, lanes->length - first);
        TSTOP_TRY(tstop_eval_lane_read(eval, lanes, 0, first, count, TSTOP_F64, chunk));
        for (size_t i = 0; i < count; i++) {
            size_t bin = 0;
            for (size_t left = bins; left > 1; left -= left / 2)
                bin += chunk[i] >= edges[bin + left / 2] ? left / 2 : 0;
            counts[bin] += chunk[i] >= edges[0] && chunk[i] <= edges[bins];
        }
    }
    return TSTOP_OK;
}

static tstop_status turn_into_density(tstop_eval *eval, const double *edges, tstop_dtype dtype, size_t bins,
                                      tstop_tensor *counts) {
    TSTOP_TRY(tstop_eval_cast(eval, counts, TSTOP_F64, counts));
    double *heights = counts->data, total = 0;
    for (size_t bin = 0; bin < bins; bin++) total += heights[bin];
    for (size_t bin = 0; bin < bins; bin++)
        heights[bin] = heights[bin] / tstop_eval_rounded(edges[bin + 1] - edges[bin], dtype) / total;
    return TSTOP_OK;
}

TSTOP_EVAL_BODY(call_histogram) {
    enum { COUNTS, EDGES, PARTS };
    tstop_eval_lanes lanes;
    tstop_tensor parts[PARTS], wide_edges;
    bool is_density = false;
    TSTOP_TRY(tstop_eval_optional_flag(eval, &arguments[3], &is_density));
    TSTOP_TRY(
        tstop_eval_lanes_along(eval, &arguments[0], &(tstop_eval_value){.kind = TSTOP_EVAL_NONE}, &lanes));
    TSTOP_TRY(find_edges(eval, &lanes, &arguments[1], &arguments[2], &parts[EDGES]));
    TSTOP_TRY(tstop_eval_cast(eval, &parts[EDGES], TSTOP_F64, &wide_edges));
    const double *edges = wide_edges.data;
    size_t bins = (size_t)wide_edges.type.shape.dims[0] - 1;
    for (size_t bin = 0; bin < bins; bin++)
        if (!(edges[bin] <= edges[bin + 1]))
            return tstop_eval_fail(eval, TSTOP_INVALID, "the edges of bins must rise, but %g follows %g",
                                   edges[bin + 1], edges[bin]);
    TSTOP_TRY(tstop_eval_give_zeros(eval, TSTOP_I64, &TSTOP_SHAPE((int64_t)bins), out));
    parts[COUNTS] = out->array;
    TSTOP_TRY(count_into(eval, &lanes, edges, bins, parts[COUNTS].data));
    if (is_density)
        TSTOP_TRY(turn_into_density(eval, edges, tstop_eval_inexact(parts[EDGES].type.dtype), bins,
                                    &parts[COUNTS]));
    return tstop_eval_give_all(eval, parts, PARTS, out);
}

TSTOP_EVAL_BODY(call_bincount) {
    tstop_tensor array, weights = {0};
    int64_t bins = 0;
    TSTOP_TRY(tstop_eval_as_array(eval, &arguments[0], &array));
    if (array.type.shape.rank != 1 || tstop_dtype_is_float(array.type.dtype))
        return tstop_eval_fail(
            eval, TSTOP_INVALID,
            "x must be integers along one axis, not %s of shape %s. Use .ravel().astype(int)",
            tstop_dtype_name(array.type.dtype), tstop_shape_format(&array.type.shape).text);
    bool has_weights = tstop_eval_is_given(&arguments[1]);
    if (has_weights) TSTOP_TRY(tstop_eval_as_array_of(eval, &arguments[1], TSTOP_F64, &weights));
    if (has_weights && !tstop_shape_equal(&weights.type.shape, &array.type.shape))
        return tstop_eval_fail(eval, TSTOP_INVALID, "weights must have the shape of x, %s",
                               tstop_shape_format(&array.type.shape).text);
    TSTOP_TRY(tstop_eval_optional_integer(eval, &arguments[2], &bins));
    if (bins < 0) return tstop_eval_fail(eval, TSTOP_RANGE, "minlength cannot be negative");
    TSTOP_TRY(tstop_eval_cast(eval, &array, TSTOP_I64, &array));
    const int64_t *values = array.data, count = array.type.shape.dims[0];
    for (int64_t i = 0; i < count; i++) {
        if (values[i] < 0 || values[i] == INT64_MAX)
            return tstop_eval_fail(eval, TSTOP_RANGE, "there is no bin for %" PRId64 ": they count from 0",
                                   values[i]);
        if (values[i] >= bins) bins = values[i] + 1;
    }
    TSTOP_TRY(tstop_eval_give_zeros(eval, has_weights ? TSTOP_F64 : TSTOP_I64, &TSTOP_SHAPE(bins), out));
    for (int64_t i = 0; i < count; i++) {
        if (has_weights)
            ((double *)out->array.data)[values[i]] += ((const double *)weights.data)[i];
        else
            ((int64_t *)out->array.data)[values[i]]++;
    }
    return tstop_eval_tick(eval, (size_t)count);
}

const tstop_eval_function tstop_eval_histogram_functions[] = {
    {"histogram", TSTOP_CALL_EITHER, 1, {"a", "bins", "range", "density"}, call_histogram, NULL},
    {"bincount", TSTOP_CALL_EITHER, 1, {"x", "weights", "minlength"}, call_bincount, NULL},
    {0},
};
