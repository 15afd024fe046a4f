/* Gathering and the embeddings. gather_gradients.c has the small cases of their gradients. */
#include <trainstop/gather.h>

#include "model.h"

static tstop_value two_rows(tstop_dtype dtype) {
    return feed(dtype, TSTOP_SHAPE(2, 3), VALUES(1, 2, 3, 4, 5, 6));
}

static void any_dtype_is_gathered_by_any_integers(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    assert_values(tstop_gather(g, two_rows(TSTOP_U8), feed_vector(TSTOP_I64, VALUES(-1, 0)), 0), 4, 5, 6, 1,
                  2, 3);
    assert_values(tstop_gather(g, two_rows(TSTOP_F64), feed_vector(TSTOP_U8, VALUES(2, 2, 0)), 1), 3, 3, 1, 6,
                  6, 4);
    tstop_value picks = feed(TSTOP_I32, TSTOP_SHAPE(2, 1), VALUES(-1, 0));
    assert_values(tstop_gather_elements(g, two_rows(TSTOP_I64), picks, 1), 3, 4);
    assert_values(tstop_gather_elements(g, two_rows(TSTOP_F32), picks, 0), 4, 5, 6, 1, 2, 3);
}

/* With y = gather(x), the sum of y * w equals that of x * gradient, whichever tile an element fell into. */
static void check_adjoint(tstop_graph *g, tstop_value x, tstop_value y) {
    tstop_value loss = tstop_sum(g, tstop_mul(g, y, feed_random(TSTOP_F64, compute(y)->type.shape, 1, 2)));
    tstop_value again = tstop_sum(g, tstop_mul(g, x, gradient_of(g, loss, x)));
    double expected = tstop_tensor_get(compute(loss), 0);
    assert_close(tstop_tensor_get(compute(again), 0), expected, 1e-11);
}

static void gradients_of_many_tiles_lose_nothing(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value x = feed_random(TSTOP_F64, TSTOP_SHAPE(3, 701, 19), 1, 2);
    check_adjoint(g, x, tstop_gather(g, x, feed_random(TSTOP_I64, TSTOP_SHAPE(2, 200), -700, 700), 1));
    check_adjoint(g, x,
                  tstop_gather_elements(g, x, feed_random(TSTOP_I32, TSTOP_SHAPE(3, 400, 1), -700, 700), 1));
}

static void no_indices_give_nothing_and_a_gradient_of_zeros(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value x = two_rows(TSTOP_F32), none = feed(TSTOP_I64, TSTOP_SHAPE(2, 0), NULL, 0);
    assert_shape(compute(tstop_gather(g, x, none, 0)), "(2, 0, 3)");
    assert_values(gradient_of(g, tstop_gather(g, x, none, 0), x), 0, 0, 0, 0, 0, 0);
    assert_values(gradient_of(g, tstop_gather_elements(g, x, none, 1), x), 0, 0, 0, 0, 0, 0);
}

static void check_refused(tstop_value value, const char *part) {
    tstop_error err;
    const tstop_tensor *result;
    assert_fails(try_compute(value, &result, &err), TSTOP_RANGE, part);
}

static void an_index_out_of_range_is_named(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value ids = feed(TSTOP_I64, TSTOP_SHAPE(2, 2), VALUES(0, -1, 3, -4)), x = two_rows(TSTOP_F32);
    check_refused(tstop_gather(g, x, ids, 1),
                  "Gather was given the index 3 at x1:0[1, 0], but the axis has 3");
    check_refused(tstop_gather_elements(g, x, ids, 1), "GatherElements was given the index 3 at x1:0[1, 0]");
    check_refused(tstop_gather(g, feed_vector(TSTOP_F32, NULL, 0), ids, 0), "the axis has 0 elements");
    check_refused(tstop_embedding(g, ids, .rows = 9, .width = 2),
                  "embedding/Gather was given the id -1 at x1:0[0, 1], but the vocabulary has 9 ids");
}

static void too_long_a_batch_blames_its_longest_sequence(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value ids = feed(TSTOP_I32, TSTOP_SHAPE(2, 5), VALUES(7, 7, 7, 0, 0, 7, 0, 8, 9, 0));
    assert_shape(compute(tstop_position_embedding(g, ids, .name = "a", .rows = 5, .width = 3)), "(5, 3)");
    check_refused(tstop_position_embedding(g, ids, .name = "b", .rows = 2, .width = 3),
                  "b/Positions was given the token 8 at x1:0[1, 2], but the model has 2 positions, and this "
                  "sequence has 4 tokens");
    check_refused(tstop_position_embedding(g, ids, .name = "c", .rows = 4, .width = 3), "padded to 5");
}

#define assert_unbuilt(value, part)                                     \
    do {                                                                \
        g = model_new();                                                \
        assert_null((value).node);                                      \
        assert_fails(tstop_graph_status(g, &err), TSTOP_INVALID, part); \
    } while (0)

static void mistakes_in_building_are_named(void **state) {
    (void)state;
    tstop_error err;
    tstop_graph *g;
    assert_unbuilt(tstop_embedding(g, two_rows(TSTOP_F32), .rows = 9, .width = 2),
                   "integer indices, not float32");
    assert_unbuilt(tstop_embedding(g, two_rows(TSTOP_I32), .rows = 9), "not 9 by 0");
    assert_unbuilt(tstop_position_embedding(g, tstop_number(g, 1), .rows = 9, .width = 2), "(batch, length)");
    assert_unbuilt(tstop_gather_elements(g, two_rows(TSTOP_F32), feed_vector(TSTOP_I32, VALUES(0)), 1),
                   "as many axes");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        model_test(any_dtype_is_gathered_by_any_integers),
        model_test(gradients_of_many_tiles_lose_nothing),
        model_test(no_indices_give_nothing_and_a_gradient_of_zeros),
        model_test(an_index_out_of_range_is_named),
        model_test(too_long_a_batch_blames_its_longest_sequence),
        model_test(mistakes_in_building_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
