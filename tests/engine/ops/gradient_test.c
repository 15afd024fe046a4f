
#include "engine/op.h"
#include "model.h"

/* A case builds its function of `a` and `b`, which are drawn from [low, 2). */
typedef struct {
    tstop_binary_builder *build;
    tstop_unary_builder *build_unary;
    tstop_shape a, b;
    double low, step, tolerance;
} gradient_case;

#define CASE(name, formula)                                                                  \
    static tstop_value name(tstop_graph *g, tstop_source at, tstop_value a, tstop_value b) { \
        (void)at, (void)b;                                                                   \
        return (formula);                                                                    \
    }

static tstop_value gradient_of(tstop_graph *g, tstop_value y, tstop_value x) {
    tstop_value dx;
    tstop_gradients(g, y, &x, 1, &dx);
    return dx;
}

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

#define STACK {3, {2, 3, 4}}
#define UNARY(function, least) {.build_unary = (function), .a = STACK, .low = (least)}
#define OF_STACK(function) {.build = (function), .a = STACK, .b = STACK, .low = -2}
/* The last pair broadcasts a batch that turns out to be 1. */
#define BROADCASTING(function, least)                                             \
    {.build = (function), .a = {3, {2, 1, 4}}, .b = {2, {3, 1}}, .low = (least)}, \
        {.build = (function), .a = {0}, .b = STACK, .low = (least)}, {            \
        .build = (function), .a = {2, {3, 4}}, .b = {2, {1, 4}}, .low = (least)   \
    }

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

static tstop_value build(tstop_graph *g, const gradient_case *c, tstop_value *inputs) {
    inputs[0] = feed_random(TSTOP_F64, c->a, c->low, 2);
    inputs[1] = feed_random(TSTOP_F64, c->b, c->low, 2);
    return c->build ? c->build(g, TSTOP_HERE, inputs[0], inputs[1])
                    : c->build_unary(g, TSTOP_HERE, inputs[0]);
}

static double central_difference(tstop_value loss, double *element, double step) {
    double kept = *element;
    *element = kept + step;
    double above = tstop_tensor_get(compute(loss), 0);
    *element = kept - step;
    double below = tstop_tensor_get(compute(loss), 0);
    *element = kept;
    return (above - below) / (2 * step);
}

static void check_case(size_t index, bool open_batch) {
    const gradient_case *c = &cases[index];
    tstop_graph *g = model_new();
    tstop_value inputs[2], gradients[2];
    if (open_batch) leave_batch_open();
    tstop_value y = build(g, c, inputs);
    /* Unequal weights, so that a gradient in the wrong place shows. */
    tstop_value weights = feed_random(TSTOP_F64, compute(y)->type.shape, 0.5, 1.5);
    tstop_value loss = tstop_sum(g, tstop_mul(g, y, weights));
    tstop_gradients(g, loss, inputs, 2, gradients);
    assert_non_null(compute(gradients[0]));

    for (size_t side = 0; side < 2; side++) {
        const tstop_tensor *x = fed(inputs[side]),
                           *found = gradients[side].node ? compute(gradients[side]) : NULL;
        if (found) assert_shape(found, tstop_shape_format(&x->type.shape).text);
        for (size_t i = 0; i < tstop_shape_count(&x->type.shape); i++) {
            double expected = central_difference(loss, (double *)x->data + i, c->step > 0 ? c->step : 1e-6);
            double actual = found ? tstop_tensor_get(found, i) : 0;
            test_require(test_is_close(actual, expected, c->tolerance > 0 ? c->tolerance : 1e-6),
                         "case %zu, %s: element %zu of input %zu has the gradient %g, not %g", index,
                         tstop_value_name(y), i, side, actual, expected);
        }
    }
}

static void gradients_match_finite_differences(void **state) {
    (void)state;
    for (size_t i = 0; i < TSTOP_COUNT(cases); i++) check_case(i, false);
}

static void gradients_match_when_the_batch_size_is_open(void **state) {
    (void)state;
    for (size_t i = 0; i < TSTOP_COUNT(cases); i++) check_case(i, true);
}

static bool some_case_uses(const tstop_op *op) {
    for (size_t i = 0; i < TSTOP_COUNT(cases); i++) {
        tstop_graph *g = model_new();
        tstop_value inputs[2];
        assert_non_null(build(g, &cases[i], inputs).node);
        for (size_t id = 0; id < tstop_graph_node_count(g); id++)
            if (tstop_graph_node(g, id)->op == op) return true;
    }
    return false;
}

static void every_op_with_a_gradient_has_a_case(void **state) {
    (void)state;
    size_t count;
    const tstop_op *const *ops = tstop_ops(&count);
    for (size_t i = 0; i < count; i++)
        test_require(!ops[i]->gradient || some_case_uses(ops[i]), "add a case for %s", ops[i]->name);
}

static void ties_neither_lose_nor_double_the_gradient(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value x = feed_vector(TSTOP_F64, VALUES(3, 1, 3));
    assert_values(gradient_of(g, tstop_max(g, x), x), 0.5, 0, 0.5);
    assert_values(gradient_of(g, tstop_maximum(g, x, x), x), 1, 1, 1);
}

static void powers_of_zero_have_finite_gradients(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value base = feed_vector(TSTOP_F64, VALUES(0, 0, 0)),
                exponent = feed_vector(TSTOP_F64, VALUES(0, 1, 2));
    tstop_value y = tstop_pow(g, base, exponent);
    assert_values(gradient_of(g, y, base), 0, 1, 0);
    assert_values(gradient_of(g, y, exponent), 0, 0, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        model_test(gradients_match_finite_differences),
        model_test(gradients_match_when_the_batch_size_is_open),
        model_test(every_op_with_a_gradient_has_a_case),
        model_test(ties_neither_lose_nor_double_the_gradient),
        model_test(powers_of_zero_have_finite_gradients),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
