/* <trainstop/math.h>: functions of floats, beyond those of <trainstop/ops.h>.
 *
 *     tstop_value waves = tstop_concat(g, -1, tstop_sin(g, angles), tstop_cos(g, angles)); */
#ifndef TRAINSTOP_MATH_H
#define TRAINSTOP_MATH_H

#include <trainstop/ops.h>

/* Angles are in radians. */
#define tstop_sin(g, x) tstop_sin_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_sin_at;
#define tstop_cos(g, x) tstop_cos_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_cos_at;
#define tstop_tan(g, x) tstop_tan_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_tan_at;
#define tstop_asin(g, x) tstop_asin_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_asin_at;
#define tstop_acos(g, x) tstop_acos_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_acos_at;
#define tstop_atan(g, x) tstop_atan_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_atan_at;
/* The angle of the point (x, y), from -pi to pi. */
#define tstop_atan2(g, y, x) tstop_atan2_at((g), TSTOP_HERE, (y), (x))
tstop_binary_builder tstop_atan2_at;

#define tstop_sinh(g, x) tstop_sinh_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_sinh_at;
#define tstop_cosh(g, x) tstop_cosh_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_cosh_at;
#define tstop_erf(g, x) tstop_erf_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_erf_at;
#define tstop_reciprocal(g, x) tstop_reciprocal_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_reciprocal_at;
/* exp(x) - 1 and log(1 + x), which keep their digits near 0. */
#define tstop_expm1(g, x) tstop_expm1_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_expm1_at;
#define tstop_log1p(g, x) tstop_log1p_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_log1p_at;

/* These pass no gradient. A half rounds to the even neighbour. */
#define tstop_floor(g, x) tstop_floor_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_floor_at;
#define tstop_ceil(g, x) tstop_ceil_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_ceil_at;
#define tstop_round(g, x) tstop_round_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_round_at;

/* These give bool. */
#define tstop_is_nan(g, x) tstop_is_nan_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_is_nan_at;
#define tstop_is_inf(g, x) tstop_is_inf_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_is_inf_at;
#define tstop_is_finite(g, x) tstop_is_finite_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_is_finite_at;

/* `x`, through which no gradient flows back. It may have any dtype. */
#define tstop_stop_gradient(g, x) tstop_stop_gradient_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_stop_gradient_at;

/* Reductions, which take axes as tstop_sum does: tstop_norm(g, 2, x, .axes = TSTOP_AXES(-1)). */
#define tstop_logsumexp(g, ...) tstop_logsumexp_at((g), TSTOP_HERE, &(tstop_reduction){.x = __VA_ARGS__})
tstop_reduction_builder tstop_logsumexp_at;
/* The divisor is the count less `correction`. Where the deviation or the norm is 0, so is its gradient. */
#define tstop_variance(g, correction, ...) \
    tstop_variance_at((g), TSTOP_HERE, &(tstop_reduction){.x = __VA_ARGS__}, (correction))
tstop_value tstop_variance_at(tstop_graph *g, tstop_source source, const tstop_reduction *args,
                              double correction);
#define tstop_deviation(g, correction, ...) \
    tstop_deviation_at((g), TSTOP_HERE, &(tstop_reduction){.x = __VA_ARGS__}, (correction))
tstop_value tstop_deviation_at(tstop_graph *g, tstop_source source, const tstop_reduction *args,
                               double correction);
/* `order` is 1 or more, or INFINITY. */
#define tstop_norm(g, order, ...) \
    tstop_norm_at((g), TSTOP_HERE, &(tstop_reduction){.x = __VA_ARGS__}, (order))
tstop_value tstop_norm_at(tstop_graph *g, tstop_source source, const tstop_reduction *args, double order);

#endif
