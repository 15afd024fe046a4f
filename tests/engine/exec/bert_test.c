#include <trainstop/bert.h>

#include "engine/random.h"
#include "rig.h"

enum { ROWS = 10, LENGTH = 48, VOCABULARY = 1500 }; /* so that each op has several tiles */

static uint64_t train(const tstop_graph *g, tstop_value ids, tstop_value train_op, int threads,
                      tstop_plan_kind plan) {
    int32_t tokens[ROWS * LENGTH] = {0};
    for (size_t row = 0; row < ROWS; row++)
        for (size_t i = 0; i < 5 * row; i++)
            tokens[row * LENGTH + i] = (int32_t)tstop_random_below(row, i, VOCABULARY);
    tstop_runner *runner = rig_runner(g, threads);
    rig_watcher watcher = {.plan = plan, .checks = true};
    rig_watch(runner, &watcher);
    tstop_tensor batch = {{TSTOP_I32, TSTOP_SHAPE(ROWS, LENGTH)}, tokens};
    uint64_t first = rig_hash_state(runner);
    rig_run(runner, &(tstop_run_args){FETCH(train_op), FEED({ids, batch})});
    assert_null(watcher.damage.node);
    uint64_t hash = rig_hash_state(runner);
    assert_int_not_equal(hash, first);
    tstop_runner_free(runner);
    return hash;
}

static void any_plan_and_any_number_of_threads_train_the_same_bits(void **state) {
    (void)state;
    tstop_graph *g = rig_graph(TSTOP_F32);
    tstop_value ids = tstop_placeholder(g, "ids", TSTOP_I32, TSTOP_SHAPE(TSTOP_ANY, TSTOP_ANY));
    tstop_value sequence =
        tstop_bert(g, ids, .mask = tstop_cast(g, ids, TSTOP_BOOL), .vocabulary = VOCABULARY, .hidden = 40,
                   .layers = 1, .heads = 2, .intermediate = 8, .dropout = 0.1);
    tstop_value train_op =
        tstop_sgd(g, tstop_sum(g, tstop_bert_pooler(g, sequence)), .learning_rate = tstop_number(g, 0.1));
    uint64_t expected = train(g, ids, train_op, 1, TSTOP_PLAN_FAST);
    assert_int_equal(train(g, ids, train_op, 3, TSTOP_PLAN_FAST), expected);
    assert_int_equal(train(g, ids, train_op, 2, TSTOP_PLAN_OBSERVED), expected);
    tstop_graph_free(g);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_plan_and_any_number_of_threads_train_the_same_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
