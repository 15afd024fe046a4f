#include <trainstop/ops.h>
#include <trainstop/optimizer.h>
#include <trainstop/runner.h>

#include "engine/op.h"
#include "support/test.h"

#define LINE(number) ((tstop_source){"model.c", (number)})

static int set_up(void **state) {
    tstop_error err;
    tstop_graph *g;
    assert_ok(tstop_graph_new(NULL, &g, &err));
    *state = g;
    return 0;
}

static int tear_down(void **state) {
    tstop_graph_free(*state);
    return 0;
}

static tstop_value input(tstop_graph *g, const char *name) {
    return tstop_placeholder_at(g, LINE(1), name, TSTOP_F32, TSTOP_SHAPE(TSTOP_ANY, 4));
}

static const tstop_node *node_named(const tstop_graph *g, const char *name) {
    tstop_error err;
    tstop_value value;
    assert_ok(tstop_graph_find(g, name, &value, &err));
    return value.node;
}

/* Also gives the test a new graph. */
static tstop_graph *assert_graph_error(void **state, const char *part) {
    tstop_error err;
    assert_int_not_equal(tstop_graph_status(*state, &err), TSTOP_OK);
    assert_contains(err.message, part);
    tear_down(state);
    set_up(state);
    return *state;
}

static void names_are_scoped_and_never_repeat(void **state) {
    tstop_graph *g = *state;
    assert_string_equal(tstop_value_name(input(g, "x_1")), "x_1:0");
    assert_string_equal(tstop_value_name(input(g, "x")), "x:0");
    assert_string_equal(tstop_value_name(input(g, "x")), "x_2:0");
    assert_string_equal(tstop_value_name(input(g, "x_2")), "x_2_1:0");
    tstop_scope_begin(g, "a");
    tstop_scope_begin(g, "b");
    assert_string_equal(tstop_value_name(input(g, NULL)), "a/b/Placeholder:0");
    tstop_scope_begin(g, "/a");
    assert_string_equal(tstop_value_name(input(g, "x")), "a/x:0");
    tstop_scope_end(g);
    assert_string_equal(tstop_value_name(input(g, "x")), "a/b/x:0");
    tstop_scope_end(g);
    assert_string_equal(tstop_value_name(input(g, "x")), "a/x_1:0");
}

static void an_unknown_name_gets_the_nearest(void **state) {
    tstop_graph *g = *state;
    tstop_error err;
    tstop_value found, softmax = tstop_softmax(g, input(g, "x"));
    assert_ptr_equal(node_named(g, "Softmax"), softmax.node);
    assert_ptr_equal(node_named(g, "Softmax:0"), softmax.node);
    assert_fails(tstop_graph_find(g, "Sofmax:0", &found, &err), TSTOP_NOT_FOUND,
                 "Did you mean \"Softmax:0\"?");
    assert_fails(tstop_graph_find(g, "Softmax:1", &found, &err), TSTOP_NOT_FOUND, "its node has 1 output.");
    assert_null(found.node);
}

static void the_first_shape_error_sticks_and_says_where_the_inputs_came_from(void **state) {
    tstop_graph *g = *state;
    tstop_error err;
    tstop_value w = tstop_fill_at(g, (tstop_source){"layers.c", 9}, TSTOP_F32, TSTOP_SHAPE(5, 2), 0);
    tstop_value y = tstop_matmul_at(g, LINE(14), input(g, "x"), w);
    assert_null(y.node);
    assert_null(tstop_adam(g, tstop_mean(g, y), 0).node);
    assert_null(input(g, "later").node);
    tstop_runner *runner;
    assert_fails(tstop_runner_new(g, NULL, &runner, &err), TSTOP_INVALID,
                 "model.c:14: MatMul cannot multiply (?, 4) by (5, 2): 4 and 5 must be equal. "
                 "x:0 (line 1) is float32 (?, 4); ");
    assert_contains(err.message, ":0 (layers.c:9) is float32 (5, 2)");
}

static void misuse_is_an_error_that_names_the_line(void **state) {
    tstop_graph *g = *state;
    input(g, "x:0");
    g = assert_graph_error(state, "model.c:1: \"x:0\" cannot name a node");
    input(g, "");
    g = assert_graph_error(state, "model.c:1: the name of a node or a scope cannot be empty");
    tstop_scope_end(g);
    g = assert_graph_error(state, "no scope to end");
    tstop_neg_at(g, LINE(2), (tstop_value){0});
    g = assert_graph_error(state, "model.c:2: input 0 of Neg is missing");
    tstop_graph_add(g, LINE(2), &(tstop_node_args){.op = &tstop_op_add});
    g = assert_graph_error(state, "model.c:2: Add takes 2 inputs, not 0");
    tstop_placeholder_at(g, LINE(2), "x", TSTOP_F32, TSTOP_SHAPE(INT64_MAX, 2));
    g = assert_graph_error(state, "model.c:2: x cannot be made: a tensor of shape");
    tstop_placeholder_at(g, LINE(2), "x", TSTOP_F32, (tstop_shape){.rank = 13});
    g = assert_graph_error(state, "0 to 12 dimensions, not 13");
    tstop_variable_at(g, LINE(2), input(g, "x"), NULL);
    g = assert_graph_error(state, "model.c:2: Variable cannot be made: the shape (?, 4) has an unknown");
    tstop_constant_at(g, LINE(2), &(tstop_tensor){.type = {.dtype = TSTOP_F32}});
    g = assert_graph_error(state, "model.c:2: Const cannot take its value: the tensor's data is NULL");

    void *other;
    set_up(&other);
    input(g, "x");
    tstop_neg_at(g, LINE(2), input(other, "x"));
    assert_graph_error(state, "model.c:2: input 0 of Neg is x:0, which is not of this graph");
    tear_down(&other);
}

static void an_optimiser_says_what_it_lacks(void **state) {
    tstop_graph *g = *state;
    tstop_minimize_at(g, LINE(7), input(g, "x"), TSTOP_ADAM, NULL);
    g = assert_graph_error(state, "model.c:7: the loss must be a float scalar, but x:0 is float32 (?, 4)");
    tstop_variable(g, tstop_number(g, 1));
    tstop_minimize_at(g, LINE(7), tstop_mean(g, input(g, "x")), TSTOP_ADAM, NULL);
    g = assert_graph_error(state, "model.c:7: Adam has nothing to train");
    tstop_minimize_at(g, LINE(7), tstop_variable(g, tstop_number(g, 1)), TSTOP_SGD, NULL);
    g = assert_graph_error(state, "model.c:7: learning_rate is missing");
    tstop_neg(g, tstop_adam(g, tstop_variable(g, tstop_number(g, 1)), 0));
    assert_graph_error(state, "train/Adam, which has no output");
}

static void gradient_and_update_nodes_are_named_as_in_tensorflow_and_keep_the_users_line(void **state) {
    tstop_graph *g = *state;
    tstop_value softmax =
        tstop_softmax_at(g, LINE(5), tstop_dense(g, input(g, "x"), .name = "hidden", .units = 3), -1);
    tstop_value loss = tstop_mean(g, softmax);
    tstop_scope_begin(g, "outer");
    assert_string_equal(tstop_value_name(tstop_minimize_at(g, LINE(7), loss, TSTOP_ADAM, NULL)),
                        "train/Adam");
    assert_string_equal(tstop_value_name(tstop_minimize_at(g, LINE(8), loss, TSTOP_ADAM, NULL)),
                        "train/Adam_1");
    const tstop_node *after = tstop_neg_at(g, LINE(9), loss).node;
    assert_string_equal(after->name, "outer/Neg");
    assert_true(after->phase == TSTOP_PHASE_FORWARD && after->source.line == 9 && !after->forward);

    assert_int_equal(node_named(g, "hidden/weights/Variable/Adam_1")->kind, TSTOP_NODE_SLOT);
    const tstop_node *update = node_named(g, "train/Adam_1/update_hidden/weights/Variable/ApplyAdam:2");
    assert_true(update->kind == TSTOP_NODE_UPDATE && update->phase == TSTOP_PHASE_UPDATE &&
                update->source.line == 8);
    size_t found = 0;
    for (size_t id = 0; id < tstop_graph_node_count(g); id++) {
        const tstop_node *node = tstop_graph_node(g, id);
        if (node->forward != softmax.node) continue;
        assert_true(node->phase == TSTOP_PHASE_BACKWARD && node->source.line == 5);
        assert_contains(node->name, node->id < node_named(g, "train/Adam")->id ? "gradients/Softmax_grad/"
                                                                               : "gradients_1/Softmax_grad/");
        found++;
    }
    assert_true(found >= 2);
}

static void gradients_add_up_over_uses_and_undo_broadcasting_that_only_a_feed_reveals(void **state) {
    tstop_graph *g = *state;
    tstop_error err;
    const tstop_value xs[] = {input(g, "a"), input(g, "b"), input(g, "unused")};
    tstop_value gradients[3];
    tstop_gradients(g, tstop_mul(g, tstop_mul(g, xs[0], xs[0]), xs[1]), xs, 3, gradients);
    assert_null(gradients[2].node);

    const tstop_feed feeds[] = {{xs[0], {{TSTOP_F32, TSTOP_SHAPE(1, 4)}, (float[]){1, 2, 3, 4}}},
                                {xs[1], {{TSTOP_F32, TSTOP_SHAPE(2, 4)}, (float[]){1, 1, 1, 1, 2, 2, 2, 2}}}};
    tstop_runner *runner;
    tstop_tensor results[2];
    assert_ok(tstop_runner_new(g, NULL, &runner, &err));
    assert_ok(tstop_runner_run(runner, &(tstop_run_args){gradients, 2, feeds, 2}, results, &err));
    assert_string_equal(tstop_shape_format(&results[0].type.shape).text, "(1, 4)");
    assert_close(tstop_tensor_get(&results[0], 3), 24, 0);
    assert_close(tstop_tensor_get(&results[1], 6), 9, 0);
    tstop_runner_free(runner);
}

#define with_graph(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

static void each_use_of_shared_variables_takes_them_in_the_same_order(void **state) {
    tstop_graph *g = *state;
    static const char *const sides[] = {"left", "right"};
    for (int side = 0; side < 2; side++) {
        tstop_scope_begin(g, sides[side]);
        tstop_sharing_begin(g, "tower");
        tstop_dense(g, input(g, "x"), .name = "hidden", .units = 2);
        assert_string_equal(tstop_value_name(tstop_variable(g, tstop_number(g, 1))), "tower/Variable:0");
        tstop_sharing_begin(g, "other");
        assert_string_equal(tstop_value_name(tstop_variable(g, tstop_number(g, 1))), "other/Variable:0");
        tstop_sharing_end(g);
        assert_string_equal(tstop_value_name(tstop_variable(g, tstop_number(g, 1))), "tower/Variable_1:0");
        tstop_sharing_end(g);
        tstop_scope_end(g);
    }
    const tstop_node *weights = node_named(g, "tower/hidden/weights/Variable");
    assert_ptr_equal(node_named(g, "left/hidden/MatMul")->inputs[1].node, weights);
    assert_ptr_equal(node_named(g, "right/hidden/MatMul")->inputs[1].node, weights);
    assert_string_equal(tstop_value_name(tstop_variable(g, tstop_number(g, 1))), "Variable:0");
}

static void a_shared_variable_keeps_its_type(void **state) {
    tstop_graph *g = *state;
    for (int units = 2; units <= 3; units++) {
        tstop_sharing_begin(g, "tower");
        tstop_dense(g, input(g, "x"), .units = units);
        tstop_sharing_end(g);
    }
    g = assert_graph_error(
        state, "tower/dense/weights/Variable is float32 (4, 2), but this use needs float32 (4, 3)");
    tstop_sharing_end(g);
    assert_graph_error(state, "tstop_sharing_end has nothing to end");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        with_graph(names_are_scoped_and_never_repeat),
        with_graph(each_use_of_shared_variables_takes_them_in_the_same_order),
        with_graph(a_shared_variable_keeps_its_type),
        with_graph(an_unknown_name_gets_the_nearest),
        with_graph(the_first_shape_error_sticks_and_says_where_the_inputs_came_from),
        with_graph(misuse_is_an_error_that_names_the_line),
        with_graph(an_optimiser_says_what_it_lacks),
        with_graph(gradient_and_update_nodes_are_named_as_in_tensorflow_and_keep_the_users_line),
        with_graph(gradients_add_up_over_uses_and_undo_broadcasting_that_only_a_feed_reveals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
