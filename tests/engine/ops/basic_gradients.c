#include "engine/op.h"
#include "gradient_cases.h"

static tstop_value transposed_product(tstop_graph *g, tstop_value a, bool swap_a, tstop_value b,
                                      bool swap_b) {
    tstop_attr attrs[] = {{"transA", TSTOP_ATTR_INT, .integer = swap_a},
                          {"transB", TSTOP_ATTR_INT, .integer = swap_b}};
    return tstop_graph_add(g, TSTOP_HERE,
                           &(tstop_node_args){&tstop_op_matmul, NULL, (tstop_value[]){a, b}, 2, attrs, 2});
}

CASE(where, tstop_where(g, tstop_less(g, a, b), a, tstop_exp(g, b)))
CASE(through_float32, tstop_cast(g, tstop_cast(g, a, TSTOP_F32), TSTOP_F64))
CASE(second_order_relu, gradient_of(g, tstop_tanh(g, tstop_relu(g, a)), a))
CASE(reshape, tstop_reshape(g, a, TSTOP_SHAPE(TSTOP_ANY, 2)))
CASE(unsqueeze, tstop_unsqueeze(g, a, TSTOP_AXES(0, -1)))
CASE(squeeze, tstop_squeeze(g, tstop_slice_axis(g, a, 1, 1, 2, 1), TSTOP_AXES(1)))
CASE(slice_backwards, tstop_slice_axis(g, a, -1, TSTOP_OMITTED, 0, -2))
CASE(slice_of_batch, tstop_slice_axis(g, a, 0, -1, TSTOP_OMITTED, 1))
CASE(concat_batches, tstop_concat(g, 0, a, b, a))
CASE(concat_middle, tstop_concat(g, 1, tstop_slice_axis(g, b, 1, 0, 2, 1), a))
CASE(reversed_axes, tstop_transpose(g, a, TSTOP_ALL_AXES))
CASE(rotated_axes, tstop_transpose(g, a, TSTOP_AXES(1, -1, 0)))
CASE(swap_left, transposed_product(g, a, true, b, false))
CASE(swap_right, transposed_product(g, a, false, b, true))
CASE(swap_both, transposed_product(g, a, true, b, true))
CASE(sum_all, tstop_sum(g, a))
CASE(sum_outer, tstop_sum(g, a, .axes = TSTOP_AXES(0, -1)))
CASE(mean_all, tstop_mean(g, a))
CASE(mean_batch, tstop_mean(g, a, .axes = TSTOP_AXES(0)))
CASE(mean_kept, tstop_mean(g, a, .axes = TSTOP_AXES(1), .keepdims = true))
CASE(max_middle, tstop_max(g, a, .axes = TSTOP_AXES(1)))
CASE(min_all, tstop_min(g, a))
CASE(softmax_last, tstop_softmax(g, a))
CASE(softmax_middle, tstop_softmax_at(g, at, a, 1))
CASE(log_softmax_last, tstop_log_softmax(g, a))
CASE(log_softmax_first, tstop_log_softmax_at(g, at, a, 0))
CASE(integer_labels, tstop_softmax_cross_entropy(g, a, tstop_argmax(g, b, -1)))

static const gradient_case cases[] = {
    BROADCASTING(tstop_add_at, -2),
    BROADCASTING(tstop_sub_at, -2),
    BROADCASTING(tstop_mul_at, -2),
    BROADCASTING(tstop_div_at, 0.5),
    BROADCASTING(tstop_pow_at, 0.5),
    BROADCASTING(tstop_maximum_at, -2),
    BROADCASTING(tstop_minimum_at, -2),
    BROADCASTING(where, -2),
    UNARY(tstop_neg_at, -2),
    UNARY(tstop_abs_at, -2),
    UNARY(tstop_relu_at, -2),
    UNARY(tstop_exp_at, -2),
    UNARY(tstop_log_at, 0.5),
    UNARY(tstop_sqrt_at, 0.5),
    UNARY(tstop_tanh_at, -2),
    UNARY(tstop_sigmoid_at, -2),
    UNARY(tstop_identity_at, -2),
    {.build = through_float32, .a = STACK, .step = 1e-2, .tolerance = 1e-4},
    OF_STACK(second_order_relu),
    OF_STACK(reshape),
    OF_STACK(unsqueeze),
    OF_STACK(squeeze),
    OF_STACK(slice_backwards),
    OF_STACK(slice_of_batch),
    OF_STACK(concat_batches),
    OF_STACK(concat_middle),
    OF_STACK(reversed_axes),
    OF_STACK(rotated_axes),
    OF_STACK(sum_all),
    OF_STACK(sum_outer),
    OF_STACK(mean_all),
    OF_STACK(mean_batch),
    OF_STACK(mean_kept),
    OF_STACK(max_middle),
    OF_STACK(min_all),
    OF_STACK(softmax_last),
    OF_STACK(softmax_middle),
    OF_STACK(log_softmax_last),
    OF_STACK(log_softmax_first),
    OF_STACK(integer_labels),
    OF_STACK(tstop_softmax_cross_entropy_at),
    {.build = tstop_reshape_like_at, .a = STACK, .b = {2, {4, 6}}},
    {.build = tstop_expand_like_at, .a = {2, {3, 1}}, .b = STACK},
    {.build = tstop_sum_like_at, .a = STACK, .b = {2, {3, 1}}},
    {.build = tstop_matmul_at, .a = {2, {3, 4}}, .b = {2, {4, 5}}},
    {.build = tstop_matmul_at, .a = STACK, .b = {2, {4, 5}}},
    {.build = tstop_matmul_at, .a = {2, {5, 3}}, .b = STACK},
    {.build = tstop_matmul_at, .a = {4, {3, 1, 2, 3}}, .b = STACK},
    {.build = tstop_matmul_at, .a = {1, {3}}, .b = STACK},
    {.build = tstop_matmul_at, .a = STACK, .b = {1, {4}}},
    {.build = tstop_matmul_at, .a = {1, {4}}, .b = {1, {4}}},
    {.build = swap_left, .a = STACK, .b = {2, {3, 5}}},
    {.build = swap_right, .a = STACK, .b = {2, {5, 4}}},
    {.build = swap_both, .a = STACK, .b = {3, {1, 5, 3}}},
};
GRADIENT_FAMILY(basic, cases);
