/* The check between compute and commit finds all damage, and nothing else. */
#include <float.h>
#include <math.h>

#include "engine/exec/run.h"
#include "engine/random.h"
#include "rig.h"

/* The loss is sum(w * x), so the gradient is what is fed. */
typedef struct {
    tstop_graph *g;
    tstop_value x, w, loss, train_op;
    tstop_runner *runner;
    rig_watcher watcher;
} model;

static void begin_model(model *m, tstop_tensor weights) {
    *m = (model){.g = rig_graph(weights.type.dtype)};
    m->x = tstop_placeholder(m->g, "x", weights.type.dtype, weights.type.shape);
    m->w = rig_variable(m->g, "w", weights);
    m->loss = tstop_sum(m->g, tstop_mul(m->g, m->w, m->x));
}

static void start(model *m, tstop_value train_op) {
    m->train_op = train_op;
    m->runner = rig_runner(m->g, 2);
    m->watcher = (rig_watcher){.checks = true, .prepares_check = true, .skips_damage = true};
    rig_watch(m->runner, &m->watcher);
}

/* Returns the name of the damage, or "". */
static const char *step(model *m, tstop_tensor x) {
    rig_run(m->runner, &(tstop_run_args){FETCH(m->train_op), FEED({m->x, x})});
    return tstop_value_name(m->watcher.damage);
}

static void end_model(model *m) {
    tstop_runner_free(m->runner);
    tstop_graph_free(m->g);
}

static bool used_scratch(const model *m) {
    return m->runner->plans.plans[0]->updates[0]->outputs[0].scratch.data != NULL;
}

static void overflow_in_adams_square_is_found_though_the_loss_and_gradient_are_finite(void **state) {
    (void)state;
    model m;
    begin_model(&m, FLOATS(1, 1));
    start(&m, tstop_adam(m.g, m.loss, 0));
    assert_string_equal(step(&m, FLOATS(1, 2)), "");
    uint64_t before = rig_hash_state(m.runner);
    assert_string_equal(step(&m, FLOATS(1, 1e25F)), "train/Adam/update_w/ApplyAdam:2");
    assert_int_equal(rig_hash_state(m.runner), before);
    assert_int_equal(tstop_runner_step(m.runner), 2);
    assert_string_equal(step(&m, FLOATS(1, 2)), "");
    assert_int_not_equal(rig_hash_state(m.runner), before);
    end_model(&m);
}

static void a_bad_loss_comes_before_the_updates_that_it_spoils(void **state) {
    (void)state;
    model m;
    begin_model(&m, FLOATS(1, 1));
    start(&m, tstop_sgd(m.g, m.loss, .learning_rate = tstop_number(m.g, 1)));
    assert_string_equal(step(&m, FLOATS(1, NAN)), tstop_value_name(m.loss));
    end_model(&m);
}

static void healthy_steps_are_proved_finite_without_computing_the_update_twice(void **state) {
    (void)state;
    for (tstop_optimizer kind = TSTOP_SGD; kind <= TSTOP_RMSPROP; kind++) {
        model m;
        begin_model(&m, FLOATS(1, 1));
        bool has_momentum = kind == TSTOP_SGD || kind == TSTOP_RMSPROP;
        start(&m, tstop_minimize(m.g, m.loss, kind, .learning_rate = tstop_number(m.g, 0.001),
                                 .momentum = has_momentum ? tstop_number(m.g, 0.9) : (tstop_value){0}));
        for (int i = 0; i < 1000; i++) assert_string_equal(step(&m, FLOATS(0, 1e6F)), "");
        assert_false(used_scratch(&m));
        end_model(&m);
    }
}

static void loose_bounds_are_tightened_before_scratch_is_used(void **state) {
    (void)state;
    model m;
    begin_model(&m, FLOATS(0));
    start(&m, tstop_sgd(m.g, m.loss, .learning_rate = tstop_number(m.g, 1e37)));
    for (int i = 0; i < 100; i++) assert_string_equal(step(&m, FLOATS(i % 2 ? 1.0F : -1.0F)), "");
    assert_false(used_scratch(&m));
    end_model(&m);
}

static void a_weight_may_creep_up_to_the_largest_float_but_not_past_it(void **state) {
    (void)state;
    model m;
    begin_model(&m, FLOATS(0));
    start(&m, tstop_sgd(m.g, m.loss, .learning_rate = tstop_number(m.g, 0x1p124)));
    for (int i = 0; i < 15; i++) assert_string_equal(step(&m, FLOATS(-1)), "");
    assert_string_equal(step(&m, FLOATS(-1)), "train/GradientDescent/update_w/ApplyGradientDescent:0");
    assert_close(rig_read(m.runner, m.w, 0), 15 * 0x1p124, 0);
    end_model(&m);
}

static void without_epsilon_adam_divides_zero_by_zero_and_is_caught(void **state) {
    (void)state;
    model m;
    begin_model(&m, FLOATS(1, 1));
    start(&m, tstop_adam(m.g, m.loss, .epsilon = tstop_number(m.g, 0)));
    assert_string_equal(step(&m, FLOATS(1, 0)), "train/Adam/update_w/ApplyAdam:0");
    assert_string_equal(step(&m, FLOATS(1, 1)), "");
    assert_close(rig_read(m.runner, m.w, 1), 0.999, 1e-6);
    end_model(&m);
}

static void a_commit_that_nobody_checked_leaves_no_stale_bound(void **state) {
    (void)state;
    model m;
    begin_model(&m, FLOATS(1, 1));
    start(&m, tstop_adam(m.g, m.loss, 0));
    assert_string_equal(step(&m, FLOATS(1, 2)), "");
    m.watcher.checks = false;
    step(&m, FLOATS(1, 1e25F));
    m.watcher.checks = true;
    assert_string_equal(step(&m, FLOATS(1, 2)), "train/Adam/update_w/ApplyAdam:2");
    end_model(&m);
}

static double any_magnitude(uint64_t key, uint64_t position, double largest) {
    double u = tstop_random_uniform(key, position);
    return u < 0.1 ? 0 : pow(largest, (u - 0.1) / 0.45 - 1);
}

static tstop_value any_setting(const model *m, uint64_t key, uint64_t position, double largest) {
    return tstop_scalar(m->g, TSTOP_F64, any_magnitude(key, position, largest));
}

/* Its settings need not be sensible. */
static tstop_value any_optimizer(const model *m, uint64_t key, double largest) {
    enum { OPTIONS = 100 }; /* past the positions of the gradients */
    tstop_optimizer kind = (tstop_optimizer)(key % 5);
    tstop_optimizer_options o = {.learning_rate =
                                     tstop_scalar(m->g, TSTOP_F64, any_magnitude(key, 0, largest) * 100)};
    tstop_value first = tstop_number(m->g, fmin(1, 1.1 * tstop_random_uniform(key, 2)));
    tstop_value second = tstop_number(m->g, 1.2 * tstop_random_uniform(key, 3) - 0.1);
    if (kind != TSTOP_SGD) o.epsilon = tstop_scalar(m->g, TSTOP_F64, any_magnitude(key, 1, largest) * 1e-10);
    if (kind == TSTOP_RMSPROP) o.alpha = second;
    if (kind != TSTOP_SGD && kind != TSTOP_RMSPROP) {
        o.beta1 = first;
        o.beta2 = second;
    } else if (key % 3) {
        o.momentum = key % 7 ? first : any_setting(m, key, OPTIONS, largest);
        o.nesterov = kind == TSTOP_SGD && key % 3 == 1;
    }
    if (key % 11 < 5) o.weight_decay = any_setting(m, key, OPTIONS + 1, largest);
    if (key % 13 < 5) o.clip_norm = any_setting(m, key, OPTIONS + 2, largest);
    return tstop_minimize_at(m->g, TSTOP_HERE, m->loss, kind, &o);
}

/* As a checkpoint from elsewhere could: any finite values, of either sign. */
static void load_any_state(const model *m, uint64_t key, double largest) {
    enum { VALUES = 200 };
    tstop_error err;
    tstop_state *held;
    assert_ok(tstop_runner_edit_state(m->runner, &held, &err));
    for (size_t id = 0; id < held->node_count; id++) {
        const tstop_node *node = tstop_graph_node(m->g, id);
        if (!tstop_node_is_saved(node) || !tstop_dtype_is_float(node->outputs[0].dtype)) continue;
        tstop_tensor tensor = {node->outputs[0], tstop_held_overwrite(&held->by_node[id])};
        double sign = tstop_random_uniform(key, VALUES + 2 * id) < 0.5 ? -1 : 1;
        tstop_tensor_set(&tensor, 0, sign * any_magnitude(key, VALUES + 2 * id + 1, largest));
    }
}

static void bounds_agree_with_the_real_update_at_every_magnitude(void **state) {
    (void)state;
    enum { MODELS = 1500, STEPS = 6 };
    int damaged = 0;
    for (uint64_t key = 0; key < MODELS; key++) {
        bool is_wide = key % 4 == 0;
        double largest = is_wide ? DBL_MAX : FLT_MAX;
        model m;
        begin_model(&m, is_wide ? DOUBLES(0) : FLOATS(0));
        start(&m, any_optimizer(&m, key, largest));
        for (uint64_t i = 0; i < STEPS; i++) {
            tstop_tensor x = is_wide ? DOUBLES(0) : FLOATS(0);
            tstop_tensor_set(&x, 0, any_magnitude(key, 4 + i, largest));
            if (i == STEPS - 2) load_any_state(&m, key, largest);
            m.watcher.observes = i % 3 != 1;
            const char *damage = step(&m, x);
            if (m.watcher.observes) assert_string_equal(damage, tstop_value_name(m.watcher.seen_damage));
            assert_true(isfinite(rig_read(m.runner, m.w, 0)));
            damaged += *damage != '\0';
        }
        end_model(&m);
    }
    assert_in_range(damaged, MODELS * STEPS / 10, MODELS * STEPS * 9 / 10);
}

/* Here the loss is sum(x @ w * y), so the gradient is the outer product of two short vectors. */
static void a_gradient_that_is_bounded_by_its_factors_is_still_judged_exactly(void **state) {
    (void)state;
    enum { SIDE = 8 };
    const tstop_type row = {TSTOP_F32, TSTOP_SHAPE(1, SIDE)};
    model m = {.g = rig_graph(TSTOP_F32)};
    m.x = tstop_placeholder(m.g, "x", row.dtype, row.shape);
    m.w = tstop_variable(m.g, tstop_fill(m.g, row.dtype, TSTOP_SHAPE(SIDE, SIDE), 0));
    tstop_value y = tstop_placeholder(m.g, "y", row.dtype, row.shape);
    m.loss = tstop_sum(m.g, tstop_mul(m.g, tstop_matmul(m.g, m.x, m.w), y));
    start(&m, tstop_sgd(m.g, m.loss, .learning_rate = tstop_number(m.g, 0)));
    const float factors[] = {1, 1e19F, 1.8e19F, 1.9e19F, 1};
    for (size_t i = 0; i < 3 * TSTOP_COUNT(factors); i++) {
        float values[SIDE] = {[5] = factors[i / 3]};
        m.watcher.plan = i % 3 == 0 ? TSTOP_PLAN_SCANNED : TSTOP_PLAN_FAST;
        m.watcher.prepares_check = i % 3 == 1;
        rig_run(m.runner,
                &(tstop_run_args){FETCH(m.train_op), FEED({m.x, {row, values}}, {y, {row, values}})});
        bool overflows = isinf(values[5] * values[5]);
        assert_int_equal(m.watcher.damage.node != NULL, overflows);
        assert_int_equal(m.watcher.has_non_finite, overflows);
    }
    assert_true(m.runner->plans.plans[0]->updates[0]->inputs[1]->storage->is_derived);
    end_model(&m);
}

static void a_scan_sees_one_bad_element_that_fusion_overwrites_at_once(void **state) {
    (void)state;
    tstop_error err;
    tstop_graph *g = rig_graph(TSTOP_F32);
    tstop_feed feed = {.placeholder = tstop_placeholder(g, "x", TSTOP_F32, TSTOP_SHAPE(100001))};
    tstop_value y = tstop_relu(g, tstop_log(g, feed.placeholder));
    tstop_runner *runner = rig_runner(g, 2);
    rig_watcher watcher = {.plan = TSTOP_PLAN_SCANNED};
    rig_watch(runner, &watcher);
    assert_ok(tstop_tensor_alloc(tstop_value_type(feed.placeholder), &feed.tensor, &err));
    for (size_t i = 0; i <= 100000; i++) tstop_tensor_set(&feed.tensor, i, 1);
    for (size_t bad = 0; bad <= 100000; bad += 25000) {
        for (int x = 0; x <= 1; x++) {
            tstop_tensor_set(&feed.tensor, bad, x);
            assert_close(rig_run(runner, &(tstop_run_args){FETCH(y), FEED(feed)}), 0, 0);
            assert_int_equal(watcher.has_non_finite, x == 0);
        }
    }
    tstop_tensor_release(&feed.tensor);
    tstop_runner_free(runner);
    tstop_graph_free(g);
}

static void the_forward_pass_is_listed_before_gradients_that_were_made_earlier(void **state) {
    (void)state;
    model m;
    begin_model(&m, FLOATS(0));
    tstop_value train_op = tstop_sgd(m.g, tstop_sqrt(m.g, m.loss), .learning_rate = tstop_number(m.g, 1));
    tstop_value late = tstop_log(m.g, m.loss);
    start(&m, train_op);
    m.watcher.observes = true;
    rig_run(m.runner, &(tstop_run_args){FETCH(train_op, late), FEED({m.x, FLOATS(1)})});
    assert_non_null(m.watcher.damage.node);
    assert_string_equal(tstop_value_name(m.watcher.first_non_finite), "Log:0");
    end_model(&m);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overflow_in_adams_square_is_found_though_the_loss_and_gradient_are_finite),
        cmocka_unit_test(a_bad_loss_comes_before_the_updates_that_it_spoils),
        cmocka_unit_test(healthy_steps_are_proved_finite_without_computing_the_update_twice),
        cmocka_unit_test(loose_bounds_are_tightened_before_scratch_is_used),
        cmocka_unit_test(a_weight_may_creep_up_to_the_largest_float_but_not_past_it),
        cmocka_unit_test(without_epsilon_adam_divides_zero_by_zero_and_is_caught),
        cmocka_unit_test(a_commit_that_nobody_checked_leaves_no_stale_bound),
        cmocka_unit_test(bounds_agree_with_the_real_update_at_every_magnitude),
        cmocka_unit_test(a_gradient_that_is_bounded_by_its_factors_is_still_judged_exactly),
        cmocka_unit_test(a_scan_sees_one_bad_element_that_fusion_overwrites_at_once),
        cmocka_unit_test(the_forward_pass_is_listed_before_gradients_that_were_made_earlier),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
