#include <trainstop/arrays.h>
#include <trainstop/losses.h>
#include <trainstop/math.h>

#include "gradient_cases.h"

CASE(pad_constant, tstop_pad_axis(g, a, .axis = 0, .before = 1, .after = 2, .value = 3))
CASE(pad_reflected, tstop_pad_axis(g, a, .axis = 1, .before = 5, .after = 2, .mode = TSTOP_PAD_REFLECT))
CASE(pad_edge, tstop_pad_axis(g, a, .axis = -1, .before = 2, .after = 3, .mode = TSTOP_PAD_EDGE))
CASE(pad_wrapped, tstop_pad_axis(g, a, .axis = 1, .before = 4, .after = 1, .mode = TSTOP_PAD_WRAP))
CASE(tile_batch, tstop_tile_axis(g, a, 0, 3))
CASE(stack, tstop_stack(g, -1, a, b))
CASE(cumsum_middle, tstop_cumsum(g, a, 1))
CASE(cumprod_last, tstop_cumprod(g, a, -1))
CASE(cumprod_of_zeros, tstop_cumprod(g, tstop_relu(g, a), 1))
CASE(logsumexp, tstop_logsumexp(g, a, .axes = TSTOP_AXES(1)))
CASE(variance, tstop_variance(g, 1, a, .axes = TSTOP_AXES(0, 2)))
CASE(deviation, tstop_deviation(g, 0, a, .keepdims = true))
CASE(length, tstop_norm(g, 2, a, .axes = TSTOP_AXES(-1)))
CASE(third_norm, tstop_norm(g, 3, a))
CASE(huber, tstop_huber_loss(g, a, b, 1.5))
CASE(divergence, tstop_kl_divergence(g, a, tstop_softmax(g, b)))
CASE(smoothed_and_ignored, tstop_cross_entropy(g, a, tstop_argmax(g, b, -1), .label_smoothing = 0.2,
                                               .ignores = true, .ignore_label = 1, .averages = true))
CASE(broadcast, tstop_broadcast_to(g, a, b, TSTOP_SHAPE(TSTOP_ANY, 2, 4)))

static const gradient_case cases[] = {
    OF_STACK(pad_constant),
    OF_STACK(pad_reflected),
    OF_STACK(pad_edge),
    OF_STACK(pad_wrapped),
    OF_STACK(tile_batch),
    OF_STACK(stack),
    OF_STACK(cumsum_middle),
    OF_STACK(cumprod_last),
    OF_STACK(cumprod_of_zeros),
    OF_STACK(logsumexp),
    OF_STACK(variance),
    OF_STACK(deviation),
    OF_STACK(length),
    OF_STACK(third_norm),
    OF_STACK(huber),
    OF_STACK(divergence),
    OF_STACK(smoothed_and_ignored),
    OF_STACK(tstop_sigmoid_cross_entropy_at),
    OF_STACK(tstop_squared_error_at),
    OF_STACK(tstop_absolute_error_at),
    {.build = broadcast, .a = {1, {4}}, .b = STACK},
};
GRADIENT_FAMILY(arrays, cases);
