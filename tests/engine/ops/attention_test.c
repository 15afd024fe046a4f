#include <trainstop/attention.h>

#include "gradient_cases.h"

static tstop_value split_heads(tstop_graph *g, tstop_value x, int64_t heads) {
    const int64_t *dims = tstop_value_type(x)->shape.dims;
    return tstop_transpose(g, tstop_reshape(g, x, TSTOP_SHAPE(dims[0], dims[1], heads, TSTOP_ANY)),
                           TSTOP_AXES(0, 2, 1, 3));
}

/* For heads of 4 features. */
static tstop_value from_plain_ops(tstop_graph *g, tstop_value query, tstop_value key, tstop_value value,
                                  int64_t heads) {
    tstop_value keys = tstop_transpose(g, split_heads(g, key, heads), TSTOP_AXES(0, 1, 3, 2));
    tstop_value scores =
        tstop_div(g, tstop_matmul(g, split_heads(g, query, heads), keys), tstop_scalar(g, TSTOP_F64, 2));
    tstop_value mixed = tstop_matmul(g, tstop_softmax(g, scores), split_heads(g, value, heads));
    return tstop_reshape_like(g, tstop_transpose(g, mixed, TSTOP_AXES(0, 2, 1, 3)), query);
}

static void check_same(tstop_graph *g, tstop_value a, tstop_value b) {
    assert_true(tstop_tensor_get(compute(tstop_max(g, tstop_abs(g, tstop_sub(g, a, b)))), 0) < 1e-11);
}

static void tiles_that_cut_through_matrices_agree_with_plain_ops(void **state) {
    (void)state;
    const int64_t lengths[][2] = {{300, 7}, {7, 300}, {70, 70}};
    for (size_t i = 0; i < TSTOP_COUNT(lengths); i++) {
        tstop_graph *g = model_new();
        tstop_value query = feed_random(TSTOP_F64, TSTOP_SHAPE(2, lengths[i][0], 8), -2, 2);
        tstop_value key = feed_random(TSTOP_F64, TSTOP_SHAPE(2, lengths[i][1], 8), -2, 2);
        tstop_value value = feed_random(TSTOP_F64, TSTOP_SHAPE(2, lengths[i][1], 8), -2, 2);
        tstop_value ours = tstop_attention(g, query, key, value, .heads = 2),
                    plain = from_plain_ops(g, query, key, value, 2);
        check_same(g, ours, plain);
        check_same(g, gradient_of(g, ours, query), gradient_of(g, plain, query));
        check_same(g, gradient_of(g, ours, key), gradient_of(g, plain, key));
    }
}

/* All scores are equal, so each of two heads gives each query the mean of the values that it sees. */
static tstop_value mean_of_seen(tstop_graph *g, tstop_value mask, bool causal) {
    tstop_value zeros = tstop_fill(g, TSTOP_F32, TSTOP_SHAPE(1, 2, 2), 0);
    tstop_value value = feed(TSTOP_F32, TSTOP_SHAPE(1, 2, 2), VALUES(2, 20, 4, 40));
    return tstop_attention(g, zeros, zeros, value, .heads = 2, .mask = mask, .causal = causal);
}

static void masks_hide_keys_from_all_queries_from_some_or_from_one_head(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    assert_values(mean_of_seen(g, (tstop_value){0}, true), 2, 20, 3, 30);
    assert_values(mean_of_seen(g, feed(TSTOP_BOOL, TSTOP_SHAPE(1, 2), VALUES(0, 1)), false), 4, 40, 4, 40);
    assert_values(mean_of_seen(g, feed(TSTOP_F64, TSTOP_SHAPE(1, 2, 2), VALUES(0, 1, 1, 1)), false), 4, 40, 3,
                  30);
    assert_values(mean_of_seen(g, feed(TSTOP_I32, TSTOP_SHAPE(1, 2, 1, 2), VALUES(0, 1, 1, 0)), false), 4, 20,
                  4, 20);
}

static void a_query_that_sees_nothing_stays_finite_and_blind_to_its_future(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    assert_values(mean_of_seen(g, feed(TSTOP_U8, TSTOP_SHAPE(1, 2), VALUES(0, 0)), false), 3, 30, 3, 30);
    assert_values(mean_of_seen(g, feed(TSTOP_U8, TSTOP_SHAPE(1, 2), VALUES(0, 1)), true), 2, 20, 4, 40);
}

static void a_mask_does_not_swallow_nan(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value one = tstop_fill(g, TSTOP_F32, TSTOP_SHAPE(1, 2, 1), 1);
    tstop_value key = feed(TSTOP_F32, TSTOP_SHAPE(1, 2, 1), VALUES(1, NAN));
    assert_true(
        isnan(tstop_tensor_get(compute(tstop_attention(g, one, key, one, .heads = 1, .causal = true)), 0)));
}

static void empty_batches_and_sequences_pass(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value no_rows = feed(TSTOP_F32, TSTOP_SHAPE(0, 3, 2), NULL, 0),
                no_keys = feed(TSTOP_F32, TSTOP_SHAPE(1, 0, 2), NULL, 0);
    assert_shape(compute(tstop_multi_head_attention(g, no_rows, .heads = 2, .causal = true)), "(0, 3, 2)");
    tstop_value query = feed(TSTOP_F32, TSTOP_SHAPE(1, 1, 2), VALUES(1, 2));
    assert_values(tstop_attention(g, query, no_keys, no_keys, .heads = 2, .causal = true), 0, 0);
}

static void an_additive_mask_is_refused(void **state) {
    (void)state;
    tstop_error err;
    const tstop_tensor *result;
    tstop_graph *g = model_new();
    tstop_value y = mean_of_seen(g, feed(TSTOP_F32, TSTOP_SHAPE(1, 2), VALUES(0, -10000)), false);
    assert_fails(try_compute(y, &result, &err), TSTOP_RANGE,
                 "the value -10000 at x1:0[0, 1], but a mask holds 1");
}

static void shapes_that_do_not_fit_are_named(void **state) {
    (void)state;
    const struct {
        tstop_shape key, value, mask;
        int64_t heads;
        const char *cause;
    } cases[] = {
        {STACK, STACK, {2, {2, 3}}, 3, "cannot share 4 features among 3 heads"},
        {STACK, STACK, {2, {2, 3}}, 0, "among 0 heads"},
        {{2, {3, 4}}, STACK, {2, {2, 3}}, 2, "(batch, length, features), not (3, 4)"},
        {{3, {2, 3, 6}}, STACK, {2, {2, 3}}, 2, "queries (2, 3, 4) with keys (2, 3, 6)"},
        {STACK, {3, {2, 5, 4}}, {2, {2, 3}}, 2, "one value for each key"},
        {STACK, STACK, {2, {3, 3}}, 2, "a mask of (3, 3) over scores of (2, 2, 3, 3)"},
        {STACK, STACK, {1, {3}}, 2, "a mask of (3,)"},
    };
    for (size_t i = 0; i < TSTOP_COUNT(cases); i++) {
        tstop_error err;
        tstop_graph *g = model_new();
        tstop_attention(g, tstop_fill(g, TSTOP_F32, (tstop_shape)STACK, 1),
                        tstop_fill(g, TSTOP_F32, cases[i].key, 1),
                        tstop_fill(g, TSTOP_F32, cases[i].value, 1), .heads = cases[i].heads,
                        .mask = tstop_fill(g, TSTOP_BOOL, cases[i].mask, 1));
        assert_fails(tstop_graph_status(g, &err), TSTOP_INVALID, cases[i].cause);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        model_test(tiles_that_cut_through_matrices_agree_with_plain_ops),
        model_test(masks_hide_keys_from_all_queries_from_some_or_from_one_head),
        model_test(a_query_that_sees_nothing_stays_finite_and_blind_to_its_future),
        model_test(a_mask_does_not_swallow_nan),
        model_test(empty_batches_and_sequences_pass),
        model_test(an_additive_mask_is_refused),
        model_test(shapes_that_do_not_fit_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
