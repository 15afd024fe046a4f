#include "engine/stepping.h"

#include <math.h>

#include "rig.h"

typedef struct scene scene;
typedef void visitor(scene *s, tstop_run *run);

/* loss = sum((x * w).reshape * scale) + sum(exp(side)), under SGD at a rate of 1. */
struct scene {
    tstop_graph *g;
    tstop_runner *runner;
    tstop_value x, w, side, scale, product, view, scaled, aside, loss, train;
    float batch[2];
    visitor *visit;
    tstop_value target, damage;
    float injected;
};

static tstop_status before_commit(void *state, tstop_run *run, tstop_error *err) {
    scene *s = state;
    if (!s->visit) return TSTOP_OK;
    TSTOP_TRY(tstop_stepping_open(run, err));
    s->visit(s, run);
    return TSTOP_OK;
}

static void build(scene *s) {
    tstop_error err;
    tstop_graph *g = rig_graph(TSTOP_F32);
    *s = (scene){.g = g, .batch = {2, 3}};
    s->x = tstop_placeholder(g, "x", TSTOP_F32, TSTOP_SHAPE(2));
    s->w = rig_variable(g, "w", FLOATS(1, 1));
    s->side = rig_variable(g, "side", FLOATS(0, 0));
    s->scale = tstop_constant(g, &FLOATS(1, 1));
    s->product = tstop_mul(g, s->x, s->w);
    s->view = tstop_reshape(g, s->product, TSTOP_SHAPE(1, 2));
    s->scaled = tstop_mul(g, s->view, s->scale);
    s->aside = tstop_exp(g, s->side);
    s->loss = tstop_add(g, tstop_sum(g, s->scaled), tstop_sum(g, s->aside));
    s->train = tstop_sgd(g, s->loss, .learning_rate = tstop_hyperparameter(g, "rate", 1));
    s->runner = rig_runner(g, 1);
    assert_ok(
        tstop_runner_add_hook(s->runner, (tstop_hook){.state = s, .before_commit = before_commit}, &err));
}

static void release(scene *s) {
    tstop_runner_free(s->runner);
    tstop_graph_free(s->g);
}

/* Returns the loss. */
static double train(scene *s, visitor *visit) {
    s->visit = visit;
    tstop_tensor batch = {{TSTOP_F32, TSTOP_SHAPE(2)}, s->batch};
    return rig_run(s->runner, &(tstop_run_args){FETCH(s->loss, s->train), FEED({s->x, batch})});
}

static size_t step_count(const tstop_run *run) {
    size_t count;
    tstop_stepping_steps(run, &count);
    return count;
}

static void go(tstop_run *run, size_t position) {
    tstop_error err;
    assert_ok(tstop_stepping_go(run, position, &err));
}

static void fill(tstop_run *run, tstop_value value, double element) {
    tstop_error err;
    tstop_tensor tensor;
    assert_ok(tstop_tensor_alloc(tstop_stepping_type(run, value), &tensor, &err));
    for (size_t i = 0; i < tstop_shape_count(&tensor.type.shape); i++) tstop_tensor_set(&tensor, i, element);
    assert_ok(tstop_stepping_inject(run, value, &tensor, &err));
    assert_ok(tstop_stepping_refresh(run, &err));
}

static double first(const tstop_run *run, tstop_value value) {
    const tstop_tensor *tensor = tstop_run_tensor(run, value);
    assert_non_null(tensor);
    return tstop_tensor_get(tensor, 0);
}

static void wander(scene *s, tstop_run *run) {
    (void)s;
    size_t count;
    const tstop_node *const *steps = tstop_stepping_steps(run, &count);
    for (size_t i = 0; i < count; i++) {
        assert_true(steps[i]->kind == TSTOP_NODE_COMPUTED || steps[i]->kind == TSTOP_NODE_UPDATE);
        assert_null(tstop_run_tensor(run, (tstop_value){steps[i], 0}));
        go(run, i + 1);
        assert_non_null(tstop_run_tensor(run, (tstop_value){steps[i], 0}));
    }
    assert_int_equal(steps[count - 1]->kind, TSTOP_NODE_UPDATE);
    go(run, 1); /* the runner does the rest */
}

static void stepping_forwards_and_back_changes_no_bit(void **state) {
    (void)state;
    scene stepped, alone;
    build(&stepped);
    build(&alone);
    for (int i = 0; i < 3; i++) assert_close(train(&stepped, wander), train(&alone, NULL), 0);
    assert_int_equal(rig_hash_state(stepped.runner), rig_hash_state(alone.runner));
    release(&stepped);
    release(&alone);
}

static void inject_into_the_view(scene *s, tstop_run *run) {
    tstop_error err;
    go(run, step_count(run));
    assert_close(tstop_run_summary(run, s->scaled).max, 3, 0);
    uint64_t clock = tstop_stepping_clock(run);
    fill(run, s->view, 10);
    assert_true(tstop_stepping_ran_since(run, s->scaled.node, clock));
    assert_true(tstop_stepping_ran_since(run, s->loss.node, clock));
    assert_false(tstop_stepping_ran_since(run, s->product.node, clock));
    assert_false(tstop_stepping_ran_since(run, s->view.node, clock));
    assert_false(tstop_stepping_ran_since(run, s->aside.node, clock));
    assert_close(first(run, s->product), 2, 0); /* whose bytes the view showed */
    assert_close(tstop_run_summary(run, s->scaled).max, 10, 0);

    clock = tstop_stepping_clock(run);
    fill(run, s->product, 7);
    assert_false(tstop_stepping_ran_since(run, s->scaled.node, clock)); /* the injected view is in between */
    tstop_stepping_withdraw(run, s->view);
    assert_ok(tstop_stepping_refresh(run, &err));
    assert_close(first(run, s->scaled), 7, 0);
}

static void an_injection_recomputes_only_what_depends_on_it(void **state) {
    (void)state;
    scene s;
    build(&s);
    assert_close(train(&s, inject_into_the_view), 7 + 7 + 2, 0);
    release(&s);
}

static void inject_and_check(scene *s, tstop_run *run) {
    tstop_error err;
    go(run, step_count(run));
    assert_ok(tstop_run_find_damage(run, &s->damage, &err)); /* leaves bounds that must not be used again */
    fill(run, s->target, s->injected);
    assert_ok(tstop_run_find_damage(run, &s->damage, &err));
    if (s->damage.node) tstop_run_skip(run);
}

static void look_only(scene *s, tstop_run *run) {
    go(run, step_count(run));
    assert_close(first(run, s->scale), 1, 0);
    assert_close(first(run, s->scaled), 2 * rig_read(s->runner, s->w, 0), 0);
}

static void a_given_tensor_is_replaced_for_one_run_and_never_written_to(void **state) {
    (void)state;
    static const double weight_after[] = {1 - 5, 1 - 2 * 5, 5 - 2};
    for (size_t i = 0; i < TSTOP_COUNT(weight_after); i++) {
        scene s;
        build(&s);
        s.target = (tstop_value[]){s.x, s.scale, s.w}[i];
        s.injected = 5;
        train(&s, inject_and_check);
        assert_close(rig_read(s.runner, s.w, 0), weight_after[i], 0);
        assert_close(s.batch[0], 2, 0);
        train(&s, look_only);
        assert_close(rig_read(s.runner, s.w, 0), weight_after[i] - 2, 0);
        release(&s);
    }
}

static void the_check_sees_an_injected_nan_wherever_it_is(void **state) {
    (void)state;
    scene s;
    build(&s);
    uint64_t before = rig_hash_state(s.runner);
    tstop_value targets[] = {s.x, s.w, s.scale, s.view, s.loss, {s.train.node->controls[0], 0}};
    s.injected = NAN;
    for (size_t i = 0; i < TSTOP_COUNT(targets); i++) {
        s.target = targets[i];
        train(&s, inject_and_check);
        assert_non_null(s.damage.node);
        assert_int_equal(rig_hash_state(s.runner), before);
    }
    s.batch[0] = NAN;
    s.target = s.x;
    s.injected = 1;
    train(&s, inject_and_check);
    assert_null(s.damage.node);
    assert_close(rig_read(s.runner, s.w, 0), 0, 0);
    release(&s);
}

static void inject_the_wrong_shape(scene *s, tstop_run *run) {
    tstop_error err;
    tstop_tensor tensor;
    assert_ok(tstop_tensor_alloc(&(tstop_type){TSTOP_F32, TSTOP_SHAPE(3)}, &tensor, &err));
    assert_fails(tstop_stepping_inject(run, s->x, &tensor, &err), TSTOP_INVALID, "cannot take float32 (3,)");
    assert_fails(tstop_stepping_go(run, step_count(run) + 1, &err), TSTOP_RANGE, "no position");
}

static void a_wrong_shape_or_position_is_refused(void **state) {
    (void)state;
    scene s;
    build(&s);
    assert_close(train(&s, inject_the_wrong_shape), 2 + 3 + 2, 0);
    release(&s);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stepping_forwards_and_back_changes_no_bit),
        cmocka_unit_test(an_injection_recomputes_only_what_depends_on_it),
        cmocka_unit_test(a_given_tensor_is_replaced_for_one_run_and_never_written_to),
        cmocka_unit_test(the_check_sees_an_injected_nan_wherever_it_is),
        cmocka_unit_test(a_wrong_shape_or_position_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
