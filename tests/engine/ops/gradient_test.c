#include <trainstop/activations.h>
#include <trainstop/math.h>

#include "engine/op.h"
#include "gradient_cases.h"

static const gradient_family *const families[] = {
#define FAMILY(name) &name##_gradients,
#include "gradient_families.def"
#undef FAMILY
};

/* Of the case that is being built. */
static struct {
    tstop_value inputs[MAX_CHECKED_INPUTS];
    size_t count;
    double low;
} checked;

static tstop_value draw_input(tstop_shape shape) {
    test_require(checked.count < MAX_CHECKED_INPUTS, "too many inputs");
    return checked.inputs[checked.count++] = feed_random(TSTOP_F64, shape, checked.low, 2);
}

tstop_value checked_input(tstop_shape shape) {
    bool was_open = set_batch_open(false);
    tstop_value input = draw_input(shape);
    set_batch_open(was_open);
    return input;
}

static tstop_value build(tstop_graph *g, const gradient_case *c) {
    checked.count = 0;
    checked.low = c->low;
    tstop_value a = draw_input(c->a), b = draw_input(c->b);
    return c->build ? c->build(g, TSTOP_HERE, a, b) : c->build_unary(g, TSTOP_HERE, a);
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

static void check_case(const gradient_family *family, size_t index, bool open_batch) {
    const gradient_case *c = &family->cases[index];
    tstop_graph *g = model_new();
    tstop_value *inputs = checked.inputs, gradients[MAX_CHECKED_INPUTS];
    set_batch_open(open_batch);
    tstop_value y = build(g, c);
    /* Unequal weights, so that a gradient in the wrong place shows. */
    tstop_value weights = feed_random(TSTOP_F64, compute(y)->type.shape, 0.5, 1.5);
    tstop_value loss = tstop_sum(g, tstop_mul(g, y, weights));
    tstop_gradients(g, loss, inputs, checked.count, gradients);
    assert_non_null(compute(gradients[0]));

    for (size_t side = 0; side < checked.count; side++) {
        const tstop_tensor *x = fed(inputs[side]),
                           *found = gradients[side].node ? compute(gradients[side]) : NULL;
        if (found) assert_shape(found, tstop_shape_format(&x->type.shape).text);
        for (size_t i = 0; i < tstop_shape_count(&x->type.shape); i++) {
            double expected = central_difference(loss, (double *)x->data + i, c->step > 0 ? c->step : 1e-6);
            double actual = found ? tstop_tensor_get(found, i) : 0;
            test_require(test_is_close(actual, expected, c->tolerance > 0 ? c->tolerance : 1e-6),
                         "%s case %zu, %s: element %zu of input %zu has the gradient %g, not %g",
                         family->name, index, tstop_value_name(y), i, side, actual, expected);
        }
    }
}

static void check_all(bool open_batch) {
    for (size_t family = 0; family < TSTOP_COUNT(families); family++)
        for (size_t i = 0; i < families[family]->count; i++) check_case(families[family], i, open_batch);
}

static void gradients_match_finite_differences(void **state) {
    (void)state;
    check_all(false);
}

static void gradients_match_when_the_batch_size_is_open(void **state) {
    (void)state;
    check_all(true);
}

static bool some_case_uses(const tstop_op *op) {
    for (size_t family = 0; family < TSTOP_COUNT(families); family++)
        for (size_t i = 0; i < families[family]->count; i++) {
            tstop_graph *g = model_new();
            assert_non_null(build(g, &families[family]->cases[i]).node);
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

static void a_second_derivative_is_right_or_refused(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value x = tstop_scalar(g, TSTOP_F64, -2), first, second;
    tstop_gradients(g, tstop_mul(g, x, tstop_abs(g, x)), &x, 1, &first);
    tstop_gradients(g, first, &x, 1, &second);
    assert_values(second, -2);

    tstop_gradients(g, tstop_add(g, tstop_gelu(g, x), tstop_mul(g, x, x)), &x, 1, &first);
    tstop_gradients(g, tstop_mul(g, x, tstop_stop_gradient(g, first)), &x, 1, &second);
    assert_non_null(second.node);
    tstop_gradients(g, first, &x, 1, &second);
    tstop_error err;
    assert_int_equal(tstop_graph_status(g, &err), TSTOP_UNSUPPORTED);
    assert_contains(err.message, "Gelu has no second derivative");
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
        model_test(a_second_derivative_is_right_or_refused),
        model_test(ties_neither_lose_nor_double_the_gradient),
        model_test(powers_of_zero_have_finite_gradients),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
