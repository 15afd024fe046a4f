/* Holds each instruction set that this machine has against the plain one. */
#include <float.h>
#include <stdio.h>
#include <string.h>

#include "engine/op.h"
#include "engine/vector/bounds.h"
#include "engine/vector/isa.h"
#include "engine/vector/scan.h"
#include "model.h"

enum { COUNT = 331 };

static bool use_isa(int isa) {
    if (isa > TSTOP_ISA_AVX512) return false;
    tstop_isa_limit((tstop_isa)isa);
    return tstop_isa_current() == (tstop_isa)isa;
}

/* Each pair of special values meets among the first elements of two inputs. */
static tstop_value awkward_input(tstop_dtype dtype, size_t side) {
    const double special[] = {NAN,     INFINITY, -INFINITY,    0,   -0.0, 1, -1,
                              FLT_MAX, -DBL_MAX, FLT_TRUE_MIN, -100};
    size_t kinds = TSTOP_COUNT(special);
    tstop_value x = feed_random(dtype, TSTOP_SHAPE(COUNT), -9, 9);
    for (size_t i = 0; i < kinds * kinds; i++)
        tstop_tensor_set(fed(x), i, special[side % 2 ? i / kinds : i % kinds]);
    return x;
}

static const tstop_node *node_for(tstop_graph *g, const tstop_op *op, tstop_dtype dtype, tstop_dtype to) {
    tstop_value inputs[TSTOP_MAX_ELEMENTWISE_INPUTS];
    for (size_t i = 0; i < op->min_inputs; i++)
        inputs[i] = awkward_input(op == &tstop_op_where && i == 0 ? TSTOP_BOOL : dtype, i);
    tstop_attr attr = {"to", TSTOP_ATTR_DTYPE, .integer = to};
    const tstop_node *node =
        tstop_graph_add(g, TSTOP_HERE, &(tstop_node_args){op, NULL, inputs, op->min_inputs, &attr, 1}).node;
    assert_non_null(node);
    return node;
}

static const tstop_tensor *map_in_stretches(const tstop_node *node, size_t length) {
    tstop_dtype dtype = tstop_value_type(node->inputs[node->input_count - 1])->dtype;
    const tstop_tensor *out = fed(feed_random(node->outputs[0].dtype, TSTOP_SHAPE(COUNT), 0, 9));
    for (size_t first = 0; first < COUNT; first += length) {
        const void *in[TSTOP_MAX_ELEMENTWISE_INPUTS];
        for (size_t i = 0; i < node->input_count; i++) {
            const tstop_tensor *input = fed(node->inputs[i]);
            in[i] = (char *)input->data + first * tstop_dtype_size(input->type.dtype);
        }
        node->op->map[dtype](node, (char *)out->data + first * tstop_dtype_size(out->type.dtype), in,
                             tstop_size_min(length, COUNT - first));
    }
    return out;
}

/* Without a tolerance, the bits must be equal, or both be NaN. */
static void assert_same(const char *what, const tstop_tensor *actual, const tstop_tensor *expected,
                        double tolerance) {
    size_t size = tstop_dtype_size(expected->type.dtype);
    for (size_t i = 0; i < tstop_shape_count(&expected->type.shape); i++) {
        double a = tstop_tensor_get(actual, i), b = tstop_tensor_get(expected, i);
        bool same = tolerance > 0 || isnan(b) ? test_is_close(a, b, tolerance)
                                              : memcmp((char *)actual->data + i * size,
                                                       (char *)expected->data + i * size, size) == 0;
        test_require(same, "%s, %s, instruction set %d: element %zu is %a, not %a", what,
                     tstop_dtype_name(expected->type.dtype), (int)tstop_isa_current(), i, a, b);
    }
}

/* The ops that call vector/functions.h differ in their last bits. Near its zero, a slope is a difference. */
static double allowed_roundings(const tstop_op *op) {
    static const char close[] =
        " Acos Asin Atan Atan2 Cos Cosh Elu EluGrad Erf Exp Expm1 Gelu GeluTanh Log Log1p Mish Selu "
        "SeluGrad Sigmoid Sin Sinh Softplus SoftplusGrad Swish Tan Tanh SigmoidCrossEntropy ";
    static const char slopes[] = " GeluGrad GeluTanhGrad MishGrad SwishGrad ";
    char word[64];
    assert_true(snprintf(word, sizeof word, " %s ", op->name) > 0);
    return strstr(slopes, word) ? 32 : strstr(close, word) ? 4 : 0;
}

static void check_map(const tstop_op *op, tstop_dtype dtype, tstop_dtype to) {
    double tolerance = allowed_roundings(op) * (dtype == TSTOP_F32 ? FLT_EPSILON : DBL_EPSILON);
    const tstop_node *node = node_for(model_new(), op, dtype, to);
    assert_true(use_isa(TSTOP_ISA_PLAIN));
    const tstop_tensor *plain = map_in_stretches(node, 1);
    for (int isa = TSTOP_ISA_PLAIN; use_isa(isa); isa++) {
        const tstop_tensor *whole = map_in_stretches(node, COUNT);
        assert_same(op->name, whole, plain, tolerance);
        assert_same(op->name, map_in_stretches(node, 1), whole, 0);
        assert_same(op->name, map_in_stretches(node, 67), whole, 0);
    }
}

static bool is_graph_dtype(tstop_dtype dtype) {
    tstop_error ignored;
    return tstop_dtype_size(dtype) != 0 && tstop_dtype_check_for_graph(dtype, &ignored) == TSTOP_OK;
}

static void every_map_matches_the_plain_one_wherever_it_is_cut(void **state) {
    (void)state;
    size_t count;
    const tstop_op *const *ops = tstop_ops(&count);
    for (size_t i = 0; i < count; i++)
        for (int dtype = 0; dtype < TSTOP_DTYPE_LIMIT; dtype++)
            for (int to = 0; to < TSTOP_DTYPE_LIMIT && ops[i]->map[dtype]; to++)
                if (ops[i] == &tstop_op_cast ? is_graph_dtype((tstop_dtype)to) : to == dtype)
                    check_map(ops[i], (tstop_dtype)dtype, (tstop_dtype)to);
}

static void reductions_have_the_same_bits_on_every_instruction_set(void **state) {
    (void)state;
    tstop_reduction_builder *const builders[] = {tstop_sum_at, tstop_mean_at, tstop_max_at, tstop_min_at};
    tstop_graph *g = model_new();
    tstop_value x = feed_random(TSTOP_F64, TSTOP_SHAPE(37, 301), -1, 1);
    for (size_t i = 0; i < 2 * TSTOP_COUNT(builders); i++) {
        tstop_value y =
            builders[i / 2](g, TSTOP_HERE, &(tstop_reduction){.x = x, .axes = {1, {(int64_t)i % 2}}});
        assert_true(use_isa(TSTOP_ISA_PLAIN));
        const tstop_tensor *plain = compute(y);
        for (int isa = TSTOP_ISA_AVX2; use_isa(isa); isa++)
            assert_same(tstop_value_name(y), compute(y), plain, 0);
    }
}

static void check_scan(const tstop_tensor *x, size_t count) {
    const double planted[] = {-7, -INFINITY, NAN};
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < TSTOP_COUNT(planted); k++) {
            tstop_tensor_set(x, i, planted[k]);
            assert_close(tstop_max_abs(x->type.dtype, x->data, count), fabs(planted[k]), 0);
            assert_true(tstop_max_abs(x->type.dtype, x->data, i) <= 1);
        }
        tstop_tensor_set(x, i, 1);
    }
}

static void the_scan_sees_every_element_and_no_other(void **state) {
    (void)state;
    for (int isa = TSTOP_ISA_PLAIN; use_isa(isa); isa++)
        for (size_t count = 70; count <= 71; count++) {
            model_new();
            check_scan(fed(feed_random(TSTOP_F32, TSTOP_SHAPE((int64_t)count), -1, 1)), count);
            check_scan(fed(feed_random(TSTOP_F64, TSTOP_SHAPE((int64_t)count), -1, 1)), count);
        }
}

static void bounds_see_a_lone_value_wherever_it_lies(void **state) {
    (void)state;
    const double lone[] = {NAN, INFINITY, -INFINITY, -7, 7};
    for (int isa = TSTOP_ISA_PLAIN; use_isa(isa); isa++)
        for (size_t kind = 0; kind < TSTOP_COUNT(lone); kind++)
            for (size_t at = 0; at < COUNT; at++) {
                enum { RUN = 101 };
                double values[COUNT] = {0};
                values[at] = lone[kind];
                tstop_bounds bounds[] = {TSTOP_NO_BOUNDS, TSTOP_NO_BOUNDS, TSTOP_NO_BOUNDS, TSTOP_NO_BOUNDS};
                tstop_bounds_widen(bounds, values, COUNT, RUN);
                for (size_t i = 0; i < TSTOP_COUNT(bounds); i++) {
                    double seen = i == at / RUN ? lone[kind] : 0;
                    assert_int_equal(bounds[i].flags, tstop_bounds_flag(seen));
                    assert_close(bounds[i].low, seen == -7 ? -7 : 0, 0);
                    assert_close(bounds[i].high, seen == 7 ? 7 : 0, 0);
                }
            }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        model_test(every_map_matches_the_plain_one_wherever_it_is_cut),
        model_test(reductions_have_the_same_bits_on_every_instruction_set),
        model_test(bounds_see_a_lone_value_wherever_it_lies),
        model_test(the_scan_sees_every_element_and_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
