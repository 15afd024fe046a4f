/* Reductions that are made of other ops. */
#include <math.h>

#include <trainstop/math.h>

#include "engine/ops/support.h"

static bool takes_floats(tstop_graph *g, tstop_source source, const char *name, tstop_value x) {
    tstop_error err;
    if (!x.node || tstop_require_float(tstop_value_type(x)->dtype, &err) == TSTOP_OK) return true;
    tstop_graph_fail(g, source, err.status, "%s %s", name, err.message);
    return false;
}

static tstop_value sum_of(tstop_graph *g, tstop_source source, tstop_value terms,
                          const tstop_reduction *args) {
    return tstop_sum_at(g, source, &(tstop_reduction){terms, args->axes, args->keepdims});
}

tstop_value tstop_logsumexp_at(tstop_graph *g, tstop_source source, const tstop_reduction *args) {
    if (!takes_floats(g, source, "logsumexp", args->x)) return (tstop_value){0};
    tstop_value largest = tstop_stop_gradient_at(
        g, source, tstop_max_at(g, source, &(tstop_reduction){args->x, args->axes, true}));
    /* An infinite shift would turn a row that is masked whole into NaN. */
    tstop_value is_finite = tstop_is_finite_at(g, source, largest);
    tstop_value shift =
        tstop_where_at(g, source, is_finite, largest, tstop_scalar_like_at(g, source, largest, 0));
    tstop_value terms = tstop_exp_at(g, source, tstop_sub_at(g, source, args->x, shift));
    tstop_value rest = tstop_log_at(g, source, sum_of(g, source, terms, args));
    return tstop_add_at(g, source, rest, tstop_reshape_like_at(g, source, shift, rest));
}

tstop_value tstop_variance_at(tstop_graph *g, tstop_source source, const tstop_reduction *args,
                              double correction) {
    if (!takes_floats(g, source, "variance", args->x)) return (tstop_value){0};
    tstop_value mean = tstop_mean_at(g, source, &(tstop_reduction){args->x, args->axes, true});
    tstop_value centred = tstop_sub_at(g, source, args->x, mean),
                squares = tstop_mul_at(g, source, centred, centred);
    if (correction == 0)
        return tstop_mean_at(g, source, &(tstop_reduction){squares, args->axes, args->keepdims});
    tstop_value count =
        tstop_add_op(g, source, &tstop_op_reduce_count, .name = "Count", TSTOP_INPUTS(args->x),
                     TSTOP_ATTRS(tstop_axes_attr("axes", &args->axes)));
    tstop_value freedom = tstop_relu_at(
        g, source, tstop_sub_at(g, source, count, tstop_scalar_like_at(g, source, count, correction)));
    return tstop_div_at(g, source, sum_of(g, source, squares, args), freedom);
}

/* A root's slope at 0 is infinite, and would turn the gradient of a row of zeros into NaN. This one's is 0.
 */
static tstop_value root(tstop_graph *g, tstop_source source, tstop_value x, double degree) {
    tstop_value zero = tstop_scalar_like_at(g, source, x, 0), is_zero = tstop_equal_at(g, source, x, zero);
    tstop_value safe = tstop_where_at(g, source, is_zero, tstop_scalar_like_at(g, source, x, 1), x);
    return tstop_where_at(g, source, is_zero, zero,
                          tstop_pow_at(g, source, safe, tstop_scalar_like_at(g, source, x, 1 / degree)));
}

tstop_value tstop_deviation_at(tstop_graph *g, tstop_source source, const tstop_reduction *args,
                               double correction) {
    return root(g, source, tstop_variance_at(g, source, args, correction), 2);
}

tstop_value tstop_norm_at(tstop_graph *g, tstop_source source, const tstop_reduction *args, double order) {
    if (!takes_floats(g, source, "norm", args->x)) return (tstop_value){0};
    if (!(order >= 1))
        return tstop_graph_fail(g, source, TSTOP_INVALID, "norm needs an order of 1 or more, not %g", order);
    tstop_value sizes = order == 2 ? args->x : tstop_abs_at(g, source, args->x);
    if (order == 1) return sum_of(g, source, sizes, args);
    if (isinf(order)) return tstop_max_at(g, source, &(tstop_reduction){sizes, args->axes, args->keepdims});
    tstop_value powers = tstop_pow_at(g, source, sizes, tstop_scalar_like_at(g, source, sizes, order));
    return root(g, source, sum_of(g, source, powers, args), order);
}
