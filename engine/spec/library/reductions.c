/* Functions that sum up along axes. */
#include <trainstop/arrays.h>
#include <trainstop/math.h>

#include "engine/spec/library/family.h"

static tstop_value reduce(const tstop_call_site *site, tstop_value x, const tstop_argument *arguments) {
    /* To the op no axes means all of them, and to NumPy none. */
    if (arguments[1].is_given && arguments[1].integers.count == 0) return x;
    tstop_reduction reduction = {x, arguments[1].integers, arguments[2].integer != 0};
    return site->function->reduction(site->g, site->source, &reduction);
}

static tstop_value build_reduction(const tstop_call_site *site, const tstop_argument *arguments) {
    return reduce(site, arguments[0].tensor, arguments);
}

/* Integers are summed as int64, or a sum of pixels would wrap around. */
static tstop_value widen(const tstop_call_site *site, tstop_value x) {
    return tstop_dtype_is_float(tstop_value_type(x)->dtype) ? x : tstop_site_cast(site, x, TSTOP_I64);
}

static tstop_value build_sum(const tstop_call_site *site, const tstop_argument *arguments) {
    return reduce(site, widen(site, arguments[0].tensor), arguments);
}

/* Without an axis, NumPy runs along all elements. */
static tstop_value scanned(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_value x = widen(site, arguments[0].tensor);
    if (arguments[1].is_given || tstop_value_type(x)->shape.rank == 1) return x;
    return tstop_reshape_at(site->g, site->source, x, TSTOP_SHAPE(TSTOP_ANY));
}

static tstop_value build_cumsum(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_cumsum_at(site->g, site->source, scanned(site, arguments), arguments[1].integer);
}

static tstop_value build_cumprod(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_cumprod_at(site->g, site->source, scanned(site, arguments), arguments[1].integer);
}

/* Over no axes, each element is reduced alone. */
static tstop_reduction reduction_of(const tstop_call_site *site, tstop_value x, const tstop_argument *axis,
                                    const tstop_argument *keepdims) {
    if (!axis->is_given || axis->integers.count > 0)
        return (tstop_reduction){x, axis->integers, keepdims->integer != 0};
    return (tstop_reduction){tstop_unsqueeze_at(site->g, site->source, x, TSTOP_AXES(-1)), TSTOP_AXES(-1),
                             false};
}

static tstop_value build_var(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_reduction reduction = reduction_of(site, arguments[0].tensor, &arguments[1], &arguments[3]);
    return tstop_variance_at(site->g, site->source, &reduction, arguments[2].number);
}

static tstop_value build_std(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_reduction reduction = reduction_of(site, arguments[0].tensor, &arguments[1], &arguments[3]);
    return tstop_deviation_at(site->g, site->source, &reduction, arguments[2].number);
}

static tstop_value build_norm(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_reduction reduction = reduction_of(site, arguments[0].tensor, &arguments[2], &arguments[3]);
    size_t axes =
        reduction.axes.count ? reduction.axes.count : (size_t)tstop_value_type(reduction.x)->shape.rank;
    /* There NumPy's `ord` means a matrix norm, such as the largest singular value. */
    if (arguments[1].is_given && axes > 1)
        return tstop_graph_fail(
            site->g, site->source, TSTOP_INVALID,
            "norm takes an ord along one axis only. Give the axis, or reshape to a vector first");
    return tstop_norm_at(site->g, site->source, &reduction, arguments[1].is_given ? arguments[1].number : 2);
}

static tstop_value build_argmax(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_argmax_at(site->g, site->source, arguments[0].tensor, arguments[1].integer,
                           arguments[2].integer != 0);
}

#define REDUCTION(function, kind, own_builder, builder)                          \
    {function,                                                                   \
     {NEEDS("x", kind), MAY_HAVE("axis", INTEGERS), MAY_HAVE("keepdims", FLAG)}, \
     .build = (own_builder),                                                     \
     .reduction = (builder)}

const tstop_function tstop_spec_reductions[] = {
    REDUCTION("sum", TENSOR, build_sum, tstop_sum_at),
    REDUCTION("mean", FLOATS, build_reduction, tstop_mean_at),
    REDUCTION("max", NUMBERS, build_reduction, tstop_max_at),
    REDUCTION("min", NUMBERS, build_reduction, tstop_min_at),
    FUNCTION("argmax", build_argmax, NEEDS("x", NUMBERS), NEEDS("axis", INTEGER), MAY_HAVE("keepdims", FLAG)),
    REDUCTION("logsumexp", FLOATS, build_reduction, tstop_logsumexp_at),
    FUNCTION("var", build_var, NEEDS("x", FLOATS), MAY_HAVE("axis", INTEGERS), MAY_HAVE("ddof", NUMBER),
             MAY_HAVE("keepdims", FLAG)),
    FUNCTION("std", build_std, NEEDS("x", FLOATS), MAY_HAVE("axis", INTEGERS), MAY_HAVE("ddof", NUMBER),
             MAY_HAVE("keepdims", FLAG)),
    FUNCTION("norm", build_norm, NEEDS("x", FLOATS), MAY_HAVE("ord", NUMBER), MAY_HAVE("axis", INTEGERS),
             MAY_HAVE("keepdims", FLAG)),
    FUNCTION("cumsum", build_cumsum, NEEDS("x", TENSOR), MAY_HAVE("axis", INTEGER)),
    FUNCTION("cumprod", build_cumprod, NEEDS("x", TENSOR), MAY_HAVE("axis", INTEGER)),
    {0},
};
