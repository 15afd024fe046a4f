/* When the engine allocates, and what it does when it cannot. The linker sends its calls through this file.
 */
#include <errno.h>

#include "rig.h"

static size_t allocations, refused_allocation;

static bool is_granted(void) {
    return ++allocations != refused_allocation;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's --wrap fixes these
 * names */
#define WRAP(Result, name, parameters, arguments, refusal)         \
    Result __real_##name parameters;                               \
    Result __wrap_##name parameters;                               \
    Result __wrap_##name parameters {                              \
        return is_granted() ? __real_##name arguments : (refusal); \
    }
WRAP(void *, malloc, (size_t size), (size), NULL)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), NULL)
WRAP(void *, realloc, (void *old, size_t size), (old, size), NULL)
WRAP(int, posix_memalign, (void **out, size_t alignment, size_t size), (out, alignment, size), ENOMEM)
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

typedef struct {
    tstop_graph *g;
    tstop_value x, loss, train_op;
    tstop_runner *runner;
} model;

static tstop_status build(model *m, tstop_error *err) {
    *m = (model){0};
    TSTOP_TRY(tstop_graph_new(NULL, &m->g, err));
    m->x = tstop_placeholder(m->g, "x", TSTOP_F32, TSTOP_SHAPE(TSTOP_ANY, 2));
    m->loss = tstop_mean(m->g, tstop_dense(m->g, m->x, .units = 3, .activation = TSTOP_TANH));
    m->train_op =
        tstop_adam(m->g, m->loss, .learning_rate = tstop_hyperparameter(m->g, "learning_rate", 0.1));
    return tstop_runner_new(m->g, &(tstop_runner_options){.threads = 1}, &m->runner, err);
}

static tstop_status fetch(const model *m, tstop_value value, int64_t rows, tstop_error *err) {
    const tstop_feed feed = {m->x, {{TSTOP_F32, TSTOP_SHAPE(rows, 2)}, (float[]){1, 2, 3, 4}}};
    return tstop_runner_run(m->runner, &(tstop_run_args){FETCH(value), FEED(feed)}, NULL, err);
}

static void release(model *m) {
    tstop_runner_free(m->runner);
    tstop_graph_free(m->g);
}

static void steady_runs_allocate_nothing_though_they_alternate(void **state) {
    (void)state;
    tstop_error err;
    model m;
    assert_ok(build(&m, &err));
    rig_watcher watcher = {.checks = true, .prepares_check = true};
    rig_watch(m.runner, &watcher);
    for (int round = 0; round < 3; round++) {
        allocations = 0;
        for (watcher.plan = TSTOP_PLAN_FAST; watcher.plan <= TSTOP_PLAN_OBSERVED; watcher.plan++) {
            assert_ok(fetch(&m, m.loss, 2, &err));
            assert_ok(fetch(&m, m.train_op, 1, &err));
        }
        assert_int_equal(allocations > 0, round == 0);
    }
    release(&m);
}

static void whichever_allocation_fails_the_error_says_so(void **state) {
    (void)state;
    tstop_error err;
    for (size_t refused = 1;; refused++) {
        model m;
        allocations = 0;
        refused_allocation = refused;
        tstop_status status = build(&m, &err);
        if (status == TSTOP_OK) status = fetch(&m, m.train_op, 2, &err);
        refused_allocation = 0;
        release(&m);
        if (allocations < refused) break;
        test_require(status == TSTOP_NO_MEMORY, "allocation %zu: %s", refused,
                     status ? err.message : "unnoticed");
    }
    assert_true(allocations > 20);
}

static tstop_status observe_without_memory(void *state, tstop_run *run, tstop_error *err) {
    refused_allocation = allocations + *(size_t *)state;
    assert_int_equal(tstop_run_observe(run, err), TSTOP_NO_MEMORY);
    return TSTOP_OK;
}

static void a_run_that_cannot_be_observed_still_commits(void **state) {
    (void)state;
    tstop_error err;
    model plain, starved;
    size_t nth = 1;
    assert_ok(build(&plain, &err));
    assert_ok(build(&starved, &err));
    assert_ok(tstop_runner_add_hook(starved.runner,
                                    (tstop_hook){&nth, .before_commit = observe_without_memory}, &err));
    for (; nth < 20; nth++) {
        assert_ok(fetch(&plain, plain.train_op, 2, &err));
        assert_ok(fetch(&starved, starved.train_op, 2, &err));
    }
    assert_int_equal(rig_hash_state(starved.runner), rig_hash_state(plain.runner));
    release(&plain);
    release(&starved);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steady_runs_allocate_nothing_though_they_alternate),
        cmocka_unit_test(whichever_allocation_fails_the_error_says_so),
        cmocka_unit_test(a_run_that_cannot_be_observed_still_commits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
