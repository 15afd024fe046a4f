/* Shape rules, the ops that only move or make elements, the registry, and layers. */

#include <trainstop/summary.h>

#include "engine/op.h"
#include "engine/random.h"
#include "model.h"

#define FLOATS(...) tstop_placeholder(g, "floats", TSTOP_F32, TSTOP_SHAPE(__VA_ARGS__))
#define OTHER(dtype, ...) tstop_placeholder(g, "other", (dtype), TSTOP_SHAPE(__VA_ARGS__))

/* Each builds `value` in a new graph `g`. */
#define assert_built_shape(value, expected) (g = model_new(), check_shape((value), (expected)))
#define assert_refused(value, part) (g = model_new(), check_refused(g, (value), (part)))

static void check_shape(tstop_value value, const char *expected) {
    assert_non_null(value.node);
    assert_string_equal(tstop_shape_format(&tstop_value_type(value)->shape).text, expected);
}

static void check_refused(const tstop_graph *g, tstop_value value, const char *part) {
    tstop_error err;
    assert_null(value.node);
    assert_int_not_equal(tstop_graph_status(g, &err), TSTOP_OK);
    assert_contains(err.message, "shape_test.c:");
    assert_contains(err.message, part);
}

static void open_dimensions_flow_through_shape_rules(void **state) {
    (void)state;
    tstop_graph *g;
    assert_built_shape(tstop_add(g, FLOATS(-1, -1, 1, -1), OTHER(TSTOP_F32, 1, 5, -1, -1)), "(?, 5, ?, ?)");
    assert_built_shape(tstop_matmul(g, FLOATS(7, -1, 3), OTHER(TSTOP_F32, -1, 1, -1, 4)), "(?, 7, ?, 4)");
    assert_built_shape(tstop_reshape(g, FLOATS(-1, 28, 28), TSTOP_SHAPE(-1, 784)), "(?, 784)");
    assert_built_shape(tstop_reshape(g, FLOATS(6, 4), TSTOP_SHAPE(2, -1, 3)), "(2, 4, 3)");
    assert_built_shape(tstop_sum(g, FLOATS(-1, 3, -1), .axes = TSTOP_AXES(-1), .keepdims = true),
                       "(?, 3, 1)");
    assert_built_shape(tstop_argmax(g, FLOATS(-1, 10), -1), "(?,)");
    assert_built_shape(tstop_one_hot(g, OTHER(TSTOP_U8, -1), 10), "(?, 10)");
    assert_built_shape(tstop_unsqueeze(g, FLOATS(-1, 3), TSTOP_AXES(-1, 1)), "(?, 1, 3, 1)");
}

static void bad_shapes_are_refused_with_their_cause(void **state) {
    (void)state;
    tstop_graph *g;
    assert_refused(tstop_add(g, FLOATS(2, 3), OTHER(TSTOP_F32, 4)),
                   "cannot broadcast (2, 3) with (4,): 3 and 4");
    assert_refused(tstop_matmul(g, FLOATS(100, 500), OTHER(TSTOP_F32, 784, 10)),
                   "cannot multiply (100, 500) by (784, 10): 500 and 784 must be equal");
    assert_refused(tstop_matmul(g, FLOATS(2, 1, 1), OTHER(TSTOP_F32, 3, 1, 1)), "broadcast (2,) with (3,)");
    assert_refused(tstop_matmul(g, FLOATS(2), tstop_number(g, 1)), "a scalar is no matrix");
    assert_refused(tstop_matmul(g, FLOATS(1LL << 31), OTHER(TSTOP_F32, -1)), "at most 2147483647 rows");
    assert_refused(tstop_reshape(g, FLOATS(2, 3), TSTOP_SHAPE(4)), "one holds 6 elements, and the other 4");
    assert_refused(tstop_reshape(g, FLOATS(2, 3), TSTOP_SHAPE(-1, 4)), "a multiple of 4");
    assert_refused(tstop_reshape(g, FLOATS(6), TSTOP_SHAPE(-1, -1)), "only one dimension open");
    assert_refused(tstop_reshape(g, FLOATS(0), TSTOP_SHAPE(-1, 0)), "not beside a 0");
    assert_refused(tstop_reshape(g, FLOATS(6), TSTOP_SHAPE(-2, -3)), "negative or too large");
    assert_refused(tstop_reshape(g, FLOATS(6), TSTOP_SHAPE(INT64_MAX, 4)), "negative or too large");
    assert_refused(tstop_reshape(g, FLOATS(6), (tstop_shape){.rank = 13}), "at most 12 integers");
    assert_refused(tstop_transpose(g, FLOATS(2, 3), TSTOP_AXES(0)), "all 2 axes");
    assert_refused(tstop_transpose(g, FLOATS(2, 3), TSTOP_AXES(1, -1)), "axis 1 twice");
    assert_refused(tstop_mean(g, FLOATS(2, 3), .axes = TSTOP_AXES(2)), "axes here run from -2 to 1");
    assert_refused(tstop_softmax(g, tstop_number(g, 1)), "of a scalar");
    assert_refused(tstop_argmax(g, FLOATS(2, 0), 1), "is empty");
    assert_refused(tstop_one_hot(g, OTHER(TSTOP_I32, 2), 0), "depth of 1 or more");
    assert_refused(tstop_one_hot(g, OTHER(TSTOP_I32, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1), 2), "more than 12");
    assert_refused(tstop_expand_like(g, FLOATS(2), OTHER(TSTOP_F32, 3)), "(2,) to broadcast to (3,)");
    assert_refused(tstop_sum_like(g, FLOATS(2), OTHER(TSTOP_F32, 1, 2)), "(1, 2) to broadcast to (2,)");
    assert_refused(tstop_softmax_cross_entropy(g, FLOATS(5, 3), OTHER(TSTOP_I64, 5, 1)),
                   "integers of shape (5,)");
    assert_refused(tstop_fill(g, TSTOP_F32, TSTOP_SHAPE(TSTOP_ANY), 0), "unknown or negative dimension");
}

static void bad_dtypes_and_options_are_refused_with_the_way_out(void **state) {
    (void)state;
    tstop_graph *g;
    assert_refused(tstop_mul(g, FLOATS(2), OTHER(TSTOP_U8, 2)), "cannot mix float32 with uint8");
    assert_refused(tstop_log(g, OTHER(TSTOP_I32, 2)), "Cast it to one of: float32, float64");
    assert_refused(tstop_mean(g, OTHER(TSTOP_BOOL, 2)), "not bool. Cast it first");
    assert_refused(tstop_where(g, FLOATS(2), tstop_number(g, 0), tstop_number(g, 1)), "bool condition");
    assert_refused(tstop_cast(g, FLOATS(2), (tstop_dtype)99), "99 is none");
    assert_refused(tstop_one_hot(g, FLOATS(2), 3), "integer indices");
    assert_refused(tstop_normal(g, TSTOP_F32, TSTOP_SCALAR, 0, -1), "deviation of 0 or more");
    assert_refused(tstop_uniform(g, TSTOP_F32, TSTOP_SCALAR, 1, 0), "the lower one first");
    assert_refused(tstop_uniform(g, TSTOP_I32, TSTOP_SCALAR, 0, 1), "not int32");
    assert_refused(tstop_dense(g, FLOATS(2, 3), .name = "top"), "top needs 1 or more units");
    assert_refused(tstop_dense(g, FLOATS(2, -1), .units = 1), "last dimension of known size");
    assert_refused(tstop_dense(g, OTHER(TSTOP_U8, 2, 3), .units = 1), "other:0 is uint8");
    assert_refused(tstop_dense(g, FLOATS(2, 3), .units = 1, .biases = {.scale = 1}), "needs a kind");
}

static void transposes_and_expansions_move_each_element_to_its_place(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value x = feed_random(TSTOP_I32, TSTOP_SHAPE(7, 50, 60), 0, 1e9),
                row = feed_random(TSTOP_U8, TSTOP_SHAPE(50, 1), 0, 255);
    const tstop_tensor *moved = compute(tstop_transpose(g, x, TSTOP_AXES(2, 0, 1))),
                       *expanded = compute(tstop_expand_like(g, row, x));
    assert_shape(moved, "(60, 7, 50)");
    for (size_t i = 0; i < tstop_shape_count(&moved->type.shape); i++) {
        assert_close(tstop_tensor_get(moved, i % 60 * 350 + i / 60), tstop_tensor_get(fed(x), i), 0);
        assert_close(tstop_tensor_get(expanded, i), tstop_tensor_get(fed(row), i / 60 % 50), 0);
    }
}

static void every_order_of_axes_is_right_across_tiles_and_bands(void **state) {
    (void)state;
    const tstop_dtype dtypes[] = {TSTOP_F32, TSTOP_F64, TSTOP_U8};
    const size_t dims[] = {19, 27, 35}, strides[] = {dims[1] * dims[2], dims[2], 1};
    for (int64_t round = 0; round < 6; round++) {
        tstop_graph *g = model_new();
        int64_t a = round / 2, b = (a + 1 + round % 2) % 3, c = 3 - a - b;
        tstop_value x = feed_random(dtypes[round % 3], TSTOP_SHAPE(19, 27, 35), 0, 255);
        const tstop_tensor *moved = compute(tstop_transpose(g, x, TSTOP_AXES(a, b, c))), *input = fed(x);
        for (size_t i = 0; i < dims[0] * strides[0]; i++) {
            size_t from = i / dims[c] / dims[b] * strides[a] + i / dims[c] % dims[b] * strides[b] +
                          i % dims[c] * strides[c];
            assert_close(tstop_tensor_get(moved, i), tstop_tensor_get(input, from), 0);
        }
    }
}

static void one_hot_counts_negative_indices_from_the_end(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    assert_values(tstop_one_hot(g, feed_vector(TSTOP_I64, VALUES(0, -1, 2, -3)), 2), 1, 0, 0, 1, 0, 0, 0, 0);
}

static void random_ops_follow_their_distributions(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_shape shape = TSTOP_SHAPE(40000);
    tstop_summary uniform = tstop_summarize(compute(tstop_uniform(g, TSTOP_F32, shape, 2, 5)));
    assert_true(uniform.min >= 2 && uniform.max <= 5);
    assert_close(uniform.mean, 3.5, 0.01);
    assert_close(uniform.variance, 0.75, 0.02);
    tstop_summary normal = tstop_summarize(compute(tstop_normal(g, TSTOP_F64, shape, 1, 2)));
    assert_close(normal.mean, 1, 0.05);
    assert_close(normal.variance, 4, 0.03);
    tstop_summary truncated = tstop_summarize(compute(tstop_truncated_normal(g, TSTOP_F64, shape, 1, 2)));
    assert_true(truncated.min >= -3 && truncated.max <= 5);
    assert_close(truncated.variance, 4 * 0.7737, 0.03);
    assert_true(tstop_summarize(compute(tstop_normal(g, TSTOP_F64, shape, 1, 2))).mean != normal.mean);
}

static void a_block_of_random_numbers_holds_those_of_its_positions(void **state) {
    (void)state;
    enum { KEY = 7, FIRST = 1000, COUNT = TSTOP_RANDOM_BLOCK - 3 };
    double uniform[COUNT], normal[COUNT], truncated[COUNT];
    tstop_random_uniforms(KEY, FIRST, COUNT, uniform);
    tstop_random_normals(KEY, FIRST, COUNT, normal);
    tstop_random_truncated_normals(KEY, FIRST, COUNT, truncated);
    assert_memory_not_equal(normal, truncated, sizeof normal);
    for (size_t i = 0; i < COUNT; i++) {
        assert_close(uniform[i], tstop_random_uniform(KEY, FIRST + i), 0);
        assert_close(normal[i], tstop_random_normal(KEY, FIRST + i), 1e-15);
        assert_close(truncated[i], tstop_random_truncated_normal(KEY, FIRST + i), 1e-15);
    }
}

static void dense_names_and_initialises_its_variables(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value x = feed(TSTOP_F32, TSTOP_SHAPE(2, 2), VALUES(1, 2, -3, -4)), weights, biases;
    tstop_value hidden =
        tstop_dense(g, x, .name = "hidden", .units = 1, .activation = TSTOP_RELU,
                    .weights = {TSTOP_INIT_CONSTANT, 2}, .biases = {TSTOP_INIT_CONSTANT, 0.5});
    tstop_value output = tstop_dense(g, hidden, .name = "output", .units = 599);
    assert_values(hidden, 6.5, 0);
    assert_string_equal(tstop_value_name(hidden), "hidden/Relu:0");
    assert_string_equal(tstop_value_name(output), "output/Identity:0");
    assert_string_equal(tstop_value_name(tstop_mean(g, output)), "Mean:0");

    tstop_error err;
    assert_ok(tstop_graph_find(g, "output/weights/Variable:0", &weights, &err));
    assert_ok(tstop_graph_find(g, "output/biases/Variable:0", &biases, &err));
    tstop_summary glorot = tstop_summarize(compute(weights));
    assert_close(glorot.min, -0.1, 0.003);
    assert_close(glorot.max, 0.1, 0.003);
    assert_int_equal(tstop_summarize(compute(biases)).zero, 599);
}

static void each_op_is_found_by_its_own_name(void **state) {
    (void)state;
    size_t count;
    const tstop_op *const *ops = tstop_ops(&count), *found;
    tstop_error err;
    for (size_t i = 0; i < count; i++) {
        assert_ok(tstop_op_find(ops[i]->name, &found, &err));
        assert_ptr_equal(found, ops[i]);
    }
    assert_fails(tstop_op_find("Sofmax", &found, &err), TSTOP_NOT_FOUND, "Did you mean \"Softmax\"?");
}

static void slices_of_many_tiles_join_up_to_the_whole(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value x = feed_random(TSTOP_F32, TSTOP_SHAPE(7, 101, 53), 1, 2), gradient;
    size_t bytes = tstop_shape_count(&fed(x)->type.shape) * sizeof(float);
    for (int axis = 0; axis < 3; axis++) {
        tstop_value head = tstop_slice_axis(g, x, axis, TSTOP_OMITTED, 3, 1);
        tstop_value nothing = tstop_slice_axis(g, x, axis, 3, 3, 1);
        tstop_value joined = tstop_concat(g, axis, head, nothing, tstop_slice_axis(g, x, axis, 3, 1000, 1));
        assert_memory_equal(compute(joined)->data, fed(x)->data, bytes);
        tstop_gradients(g, tstop_mul(g, tstop_mul(g, joined, joined), tstop_number(g, 0.5)), &x, 1,
                        &gradient);
        assert_memory_equal(compute(gradient)->data, fed(x)->data, bytes);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        model_test(slices_of_many_tiles_join_up_to_the_whole),
        model_test(open_dimensions_flow_through_shape_rules),
        model_test(bad_shapes_are_refused_with_their_cause),
        model_test(bad_dtypes_and_options_are_refused_with_the_way_out),
        model_test(transposes_and_expansions_move_each_element_to_its_place),
        model_test(every_order_of_axes_is_right_across_tiles_and_bands),
        model_test(one_hot_counts_negative_indices_from_the_end),
        model_test(random_ops_follow_their_distributions),
        model_test(a_block_of_random_numbers_holds_those_of_its_positions),
        model_test(dense_names_and_initialises_its_variables),
        model_test(each_op_is_found_by_its_own_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
