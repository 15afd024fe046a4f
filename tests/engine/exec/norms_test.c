/* Norms and dropout in whole runs: what they do in training and outside it. */
#include <math.h>
#include <string.h>

#include <trainstop/norm.h>

#include "engine/vector/isa.h"
#include "rig.h"

typedef struct {
    tstop_graph *g;
    tstop_value x, y, train, mean, variance;
} normed;

static normed batch_normed(tstop_training training) {
    normed m = {.g = rig_graph(TSTOP_F64)};
    m.x = tstop_placeholder(m.g, "x", TSTOP_F64, TSTOP_SHAPE(TSTOP_ANY, 1));
    m.y = tstop_batch_norm(m.g, m.x, .name = "norm", .momentum = 0.5, .epsilon = 3, .training = training);
    tstop_value unused = tstop_placeholder(m.g, "unused", TSTOP_F64, TSTOP_SHAPE(TSTOP_ANY, 1));
    tstop_batch_norm(m.g, unused, .name = "aside");
    m.train = tstop_sgd(m.g, tstop_mean(m.g, m.y), .learning_rate = tstop_number(m.g, 0));
    m.mean = rig_find(m.g, "norm/moving_mean/Variable");
    m.variance = rig_find(m.g, "norm/moving_variance/Variable");
    return m;
}

static tstop_feed column(const normed *m, tstop_tensor values) {
    values.type.shape = TSTOP_SHAPE(values.type.shape.dims[0], 1);
    return (tstop_feed){m->x, values};
}

static void release(tstop_graph *g, tstop_runner *runner) {
    tstop_runner_free(runner);
    tstop_graph_free(g);
}

static void batch_norm_uses_the_batch_in_training_and_its_averages_otherwise(void **state) {
    (void)state;
    normed m = batch_normed(TSTOP_TRAINING_BY_RUN);
    tstop_runner *runner = rig_runner(m.g, 1);
    tstop_feed feed = column(&m, DOUBLES(9, 11));
    assert_close(rig_run(runner, &(tstop_run_args){FETCH(m.y), FEED(feed)}), 4.5, 1e-12);
    assert_close(rig_read(runner, m.mean, 0), 0, 0);
    assert_close(rig_run(runner, &(tstop_run_args){FETCH(m.y, m.train), FEED(feed)}), -0.5, 1e-12);
    assert_close(rig_read(runner, m.mean, 0), 5, 1e-12);
    assert_close(rig_read(runner, m.variance, 0), 1.5, 1e-12);
    assert_close(rig_run(runner, &(tstop_run_args){FETCH(m.y), FEED(feed)}), 4 / sqrt(4.5), 1e-12);
    release(m.g, runner);
}

static void a_batch_norm_that_never_trains_keeps_its_averages(void **state) {
    (void)state;
    normed m = batch_normed(TSTOP_TRAINING_NEVER);
    tstop_runner *runner = rig_runner(m.g, 1);
    assert_close(rig_run(runner, &(tstop_run_args){FETCH(m.y, m.train), FEED(column(&m, DOUBLES(9, 11)))}),
                 4.5, 1e-12);
    assert_close(rig_read(runner, m.mean, 0), 0, 0);
    release(m.g, runner);
}

static void a_batch_that_spoils_the_averages_is_found_and_can_be_skipped(void **state) {
    (void)state;
    normed m = batch_normed(TSTOP_TRAINING_BY_RUN);
    tstop_runner *runner = rig_runner(m.g, 1);
    rig_watcher watcher = {.checks = true, .prepares_check = true, .skips_damage = true};
    rig_watch(runner, &watcher);
    uint64_t before = rig_hash_state(runner);
    rig_run(runner, &(tstop_run_args){FETCH(m.train), FEED(column(&m, DOUBLES(-1e200, 1e200)))});
    assert_non_null(watcher.damage.node);
    assert_true(rig_hash_state(runner) == before);
    release(m.g, runner);
}

static void a_training_batch_of_one_value_is_refused(void **state) {
    (void)state;
    normed m = batch_normed(TSTOP_TRAINING_BY_RUN);
    tstop_runner *runner = rig_runner(m.g, 1);
    tstop_feed feed = column(&m, DOUBLES(8));
    assert_close(rig_run(runner, &(tstop_run_args){FETCH(m.y), FEED(feed)}), 4, 1e-12);
    tstop_error err;
    assert_int_equal(tstop_runner_run(runner, &(tstop_run_args){FETCH(m.train), FEED(feed)}, NULL, &err),
                     TSTOP_INVALID);
    assert_non_null(strstr(err.message, "norm/BatchMoments cannot find a variance"));
    release(m.g, runner);
}

static void dropout_drops_its_share_anew_at_each_step_and_only_in_training(void **state) {
    (void)state;
    tstop_graph *g = rig_graph(TSTOP_F32);
    tstop_value x = tstop_variable(g, tstop_fill(g, TSTOP_F32, TSTOP_SHAPE(2, 16384), 1));
    tstop_value y = tstop_dropout(g, x, .rate_tensor = tstop_hyperparameter(g, "rate", 0.25));
    tstop_value train = tstop_sgd(g, tstop_mean(g, y), .learning_rate = tstop_number(g, 0));
    tstop_value least = tstop_min(g, y);
    tstop_runner *runner = rig_runner(g, 1);
    assert_close(rig_run(runner, &(tstop_run_args){FETCH(least)}), 1, 0);

    static bool before[2 * 16384];
    const size_t count = TSTOP_COUNT(before);
    for (int step = 0; step < 2; step++) {
        tstop_tensor results[2];
        tstop_error err;
        assert_ok(tstop_runner_run(runner, &(tstop_run_args){FETCH(y, train)}, results, &err));
        const float *values = results[0].data;
        double dropped = 0, with_next = 0, with_other_row = 0, with_before = 0;
        for (size_t i = 0; i < count; i++) {
            bool is_dropped = values[i] == 0;
            assert_true(is_dropped || values[i] == 4.0F / 3);
            dropped += is_dropped;
            with_next += is_dropped && values[(i + 1) % count] == 0;
            with_other_row += is_dropped && values[(i + count / 2) % count] == 0;
            with_before += is_dropped && before[i];
            before[i] = is_dropped;
        }
        assert_true(fabs(dropped / (double)count - 0.25) < 0.01);
        assert_true(fabs(with_next / dropped - 0.25) < 0.03);
        assert_true(fabs(with_other_row / dropped - 0.25) < 0.03);
        assert_true(step == 0 || fabs(with_before / dropped - 0.25) < 0.03);
    }
    release(g, runner);
}

static tstop_value all_layers(tstop_graph *g, tstop_value x) {
    tstop_value y = tstop_tanh(g, tstop_batch_norm(g, tstop_dense(g, x, .units = 42), .name = "a"));
    y = tstop_tanh(g, tstop_group_norm(g, y, .groups = 6));
    return tstop_tanh(g, tstop_layer_norm(g, tstop_dropout(g, y, .rate = 0.1), .name = "b"));
}

static uint64_t hash_of_training(int threads, tstop_plan_kind plan, tstop_isa isa) {
    tstop_graph *g = rig_graph(TSTOP_F32);
    tstop_value y = all_layers(g, tstop_normal(g, TSTOP_F32, TSTOP_SHAPE(9, 200, 1), 0, 1));
    tstop_value train =
        tstop_sgd(g, tstop_mean(g, tstop_mul(g, y, y)), .learning_rate = tstop_number(g, 0.5));
    tstop_runner *runner = rig_runner(g, threads);
    rig_watcher watcher = {.plan = plan};
    rig_watch(runner, &watcher);
    tstop_isa_limit(isa);
    for (int step = 0; step < 2; step++) rig_run(runner, &(tstop_run_args){FETCH(train)});
    tstop_isa_limit(TSTOP_ISA_AVX512);
    uint64_t hash = rig_hash_state(runner);
    release(g, runner);
    return hash;
}

static void training_has_the_same_bits_in_each_plan_and_on_any_threads(void **state) {
    (void)state;
    uint64_t expected = hash_of_training(1, TSTOP_PLAN_FAST, TSTOP_ISA_AVX512);
    assert_true(hash_of_training(3, TSTOP_PLAN_FAST, TSTOP_ISA_AVX512) == expected);
    assert_true(hash_of_training(2, TSTOP_PLAN_OBSERVED, TSTOP_ISA_AVX512) == expected);
    assert_true(hash_of_training(1, TSTOP_PLAN_FAST, TSTOP_ISA_AVX2) == expected);
}

static void an_empty_batch_changes_nothing(void **state) {
    (void)state;
    tstop_graph *g = rig_graph(TSTOP_F32);
    tstop_value x = tstop_placeholder(g, "x", TSTOP_F32, TSTOP_SHAPE(TSTOP_ANY, 5, 1));
    tstop_value train = tstop_sgd(g, tstop_sum(g, all_layers(g, x)), .learning_rate = tstop_number(g, 1));
    tstop_runner *runner = rig_runner(g, 1);
    uint64_t before = rig_hash_state(runner);
    tstop_feed feed = {x, {{TSTOP_F32, TSTOP_SHAPE(0, 5, 1)}, (float[]){0}}};
    rig_run(runner, &(tstop_run_args){FETCH(train), FEED(feed)});
    assert_true(rig_hash_state(runner) == before);
    release(g, runner);
}

static void assert_refused(tstop_graph *g, const char *words) {
    tstop_error err;
    assert_true(tstop_graph_status(g, &err) != TSTOP_OK);
    test_require(strstr(err.message, words) != NULL, "\"%s\" lacks \"%s\"", err.message, words);
    tstop_graph_free(g);
}

#define REFUSES(shape, call, words)                                    \
    do {                                                               \
        tstop_graph *g = rig_graph(TSTOP_F32);                         \
        tstop_value x = tstop_placeholder(g, "x", TSTOP_F32, (shape)); \
        (call);                                                        \
        assert_refused(g, (words));                                    \
    } while (0)

static void differentiate_twice(tstop_graph *g, tstop_value y, tstop_value x) {
    tstop_gradients(g, y, &x, 1, &y);
    tstop_gradients(g, y, &x, 1, &y);
}

static void bad_layers_are_refused_with_the_cause(void **state) {
    (void)state;
    const tstop_shape rows = TSTOP_SHAPE(TSTOP_ANY, 6);
    REFUSES(rows, tstop_group_norm(g, x, .groups = 4), "cannot split 6 channels into 4 groups");
    REFUSES(rows, tstop_group_norm(g, x, .name = "norm"), "needs 1 or more groups, not 0");
    REFUSES(rows, tstop_layer_norm(g, x, .axis = -2), "needs known sizes from axis -2 on");
    REFUSES(rows, tstop_layer_norm(g, x, .axis = 2), "axis 2");
    REFUSES(rows, tstop_layer_norm(g, x, .epsilon = -1), "positive epsilon");
    REFUSES(TSTOP_SHAPE(2, 0), tstop_layer_norm(g, x, .name = "norm"), "the empty axis 1");
    REFUSES(TSTOP_SHAPE(6), tstop_batch_norm(g, x, .name = "norm"), "takes (batch, ..., channels), not (6");
    REFUSES(rows, tstop_batch_norm(g, x, .momentum = 99), "momentum above 0 and up to 1, not 99");
    REFUSES(rows, tstop_dropout(g, x, .rate = 10), "rate from 0 to 1");
    REFUSES(rows, tstop_dropout(g, x, .rate_tensor = x), "float scalar");
    REFUSES(rows, differentiate_twice(g, tstop_layer_norm(g, x, .name = "norm"), x),
            "no gradient of its own");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batch_norm_uses_the_batch_in_training_and_its_averages_otherwise),
        cmocka_unit_test(a_batch_norm_that_never_trains_keeps_its_averages),
        cmocka_unit_test(a_batch_that_spoils_the_averages_is_found_and_can_be_skipped),
        cmocka_unit_test(a_training_batch_of_one_value_is_refused),
        cmocka_unit_test(dropout_drops_its_share_anew_at_each_step_and_only_in_training),
        cmocka_unit_test(training_has_the_same_bits_in_each_plan_and_on_any_threads),
        cmocka_unit_test(an_empty_batch_changes_nothing),
        cmocka_unit_test(bad_layers_are_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
