/* Hooks, feeds and fetches, on a model whose loss is sum(w * x). */
#include <string.h>

#include "base/text.h"
#include "rig.h"

typedef struct {
    tstop_graph *g;
    tstop_value x, w, product, loss, train_op, other_train_op;
    tstop_runner *runner;
    tstop_text journal;
} model;

static int set_up(void **state) {
    model *m = *state = calloc(1, sizeof *m);
    assert_non_null(m);
    tstop_graph *g = m->g = rig_graph(TSTOP_F32);
    m->x = tstop_placeholder_at(g, (tstop_source){"model.c", 3}, "x", TSTOP_F32, TSTOP_SHAPE(TSTOP_ANY));
    m->w = rig_variable(g, "w", FLOATS(1, 2));
    m->product = tstop_mul_at(g, (tstop_source){"model.c", 5}, m->x, m->w);
    m->loss = tstop_sum(g, m->product);
    m->train_op = tstop_sgd(g, m->loss, .learning_rate = tstop_number(g, 1));
    m->other_train_op = tstop_adam(g, m->loss, 0);
    m->runner = rig_runner(g, 1);
    return 0;
}

static int tear_down(void **state) {
    model *m = *state;
    tstop_runner_free(m->runner);
    tstop_graph_free(m->g);
    tstop_text_release(&m->journal);
    free(m);
    return 0;
}

static tstop_status fetch(const model *m, tstop_value value, tstop_tensor x, tstop_error *err) {
    return tstop_runner_run(m->runner, &(tstop_run_args){FETCH(value), FEED({m->x, x})}, NULL, err);
}

/* A hook that writes each call in the journal, with the first weight. */
typedef struct {
    model *m;
    const char *name, *fails_in;
} scribe;

static tstop_status note(const scribe *s, const char *call, tstop_error *err) {
    tstop_text_format(&s->m->journal, "%s.%s(%g) ", s->name, call, rig_read(s->m->runner, s->m->w, 0));
    return s->fails_in && strcmp(s->fails_in, call) == 0 ? tstop_fail(err, TSTOP_INCIDENT, "held") : TSTOP_OK;
}

static tstop_status note_begin(void *state, tstop_runner *runner, tstop_error *err) {
    (void)runner;
    return note(state, "begin", err);
}

#define DEFINE_NOTE(call)                                                            \
    static tstop_status note_##call(void *state, tstop_run *run, tstop_error *err) { \
        (void)run;                                                                   \
        return note(state, #call, err);                                              \
    }
DEFINE_NOTE(before)
DEFINE_NOTE(between)
DEFINE_NOTE(after)

static void note_end(void *state, tstop_runner *runner, const tstop_error *failure) {
    (void)runner;
    const scribe *s = state;
    tstop_text_format(&s->m->journal, "%s.end(%s) ", s->name,
                      tstop_status_name(failure ? failure->status : TSTOP_OK));
}

static tstop_status add_scribe(scribe *s, tstop_error *err) {
    return tstop_runner_add_hook(
        s->m->runner, (tstop_hook){s, note_begin, note_before, note_between, note_after, .end = note_end},
        err);
}

static void assert_journal(model *m, const char *expected) {
    assert_string_equal(tstop_text_string(&m->journal), expected);
    tstop_text_truncate(&m->journal, 0);
}

static void hooks_are_called_in_order_around_the_commit(void **state) {
    model *m = *state;
    tstop_error err;
    scribe a = {m, "a", NULL}, b = {m, "b", NULL};
    assert_ok(add_scribe(&a, &err));
    assert_ok(add_scribe(&b, &err));
    assert_ok(fetch(m, m->train_op, FLOATS(3, 4), &err));
    tstop_runner_end(m->runner, NULL);
    assert_ok(fetch(m, m->train_op, FLOATS(3, 4), &err));
    assert_journal(m, "a.begin(1) b.begin(1) a.before(1) b.before(1) a.between(1) b.between(1) "
                      "a.after(-2) b.after(-2) a.end(ok) b.end(ok) ");
}

static void a_hook_that_fails_ends_the_run_and_only_begun_hooks_are_ended(void **state) {
    model *m = *state;
    tstop_error err;
    scribe a = {m, "a", "before"}, b = {m, "b", NULL}, c = {m, "c", "begin"};
    assert_ok(add_scribe(&a, &err));
    assert_ok(add_scribe(&b, &err));
    assert_fails(add_scribe(&c, &err), TSTOP_INCIDENT, "held");
    assert_fails(fetch(m, m->train_op, FLOATS(3, 4), &err), TSTOP_INCIDENT, "held");
    assert_journal(m, "a.begin(1) b.begin(1) c.begin(1) a.before(1) ");

    uint64_t before = rig_hash_state(m->runner);
    a.fails_in = "between";
    assert_fails(fetch(m, m->other_train_op, FLOATS(3, 4), &err), TSTOP_INCIDENT, "held");
    assert_journal(m, "a.before(1) b.before(1) a.between(1) ");
    assert_int_equal(rig_hash_state(m->runner), before);
    assert_int_equal(tstop_runner_step(m->runner), 0);

    a.fails_in = "after";
    assert_fails(fetch(m, m->train_op, FLOATS(3, 4), &err), TSTOP_INCIDENT, "held");
    assert_int_equal(tstop_runner_step(m->runner), 1);
    tstop_runner_free(m->runner);
    m->runner = NULL;
    assert_journal(
        m,
        "a.before(1) b.before(1) a.between(1) b.between(1) a.after(-2) a.end(cancelled) b.end(cancelled) ");
}

static tstop_status ask_for_the_product(void *state, tstop_run *run, tstop_error *err) {
    const model *m = state;
    assert_non_null(tstop_run_tensor(run, m->x));
    assert_non_null(tstop_run_tensor(run, m->w));
    assert_null(tstop_run_tensor(run, m->loss));
    assert_int_equal(tstop_run_observe(run, err), TSTOP_STATE);
    assert_int_equal(tstop_run_also_fetch(run, m->train_op, err), TSTOP_INVALID);
    assert_int_equal(fetch(m, m->loss, FLOATS(1), err), TSTOP_STATE);
    return tstop_run_number(run) == 3 ? tstop_run_also_fetch(run, m->product, err) : TSTOP_OK;
}

static tstop_status describe_the_run(void *state, tstop_run *run, tstop_error *err) {
    model *m = state;
    const tstop_tensor *loss = tstop_run_tensor(run, m->loss), *product = tstop_run_tensor(run, m->product);
    assert_non_null(loss);
    tstop_text_format(&m->journal, "run %d step %d %s loss %g", (int)tstop_run_number(run),
                      (int)tstop_run_step(run), tstop_run_is_training(run) ? "trains" : "evaluates",
                      tstop_tensor_get(loss, 0));
    if (product) tstop_text_format(&m->journal, " product %g", tstop_tensor_get(product, 1));
    if (product) tstop_run_request_stop(run);
    assert_int_equal(tstop_run_also_fetch(run, m->product, err), TSTOP_STATE);
    return TSTOP_OK;
}

static void a_hook_sees_the_loss_and_what_it_asked_for(void **state) {
    model *m = *state;
    tstop_error err;
    assert_ok(tstop_runner_add_hook(
        m->runner, (tstop_hook){m, .before_run = ask_for_the_product, .after_run = describe_the_run}, &err));
    assert_ok(fetch(m, m->loss, FLOATS(3, 4), &err));
    assert_journal(m, "run 1 step 0 evaluates loss 11");
    assert_ok(fetch(m, m->train_op, FLOATS(3, 4), &err));
    assert_journal(m, "run 2 step 0 trains loss 11");
    assert_false(tstop_runner_should_stop(m->runner));
    assert_ok(fetch(m, m->train_op, FLOATS(3, 4), &err));
    assert_journal(m, "run 3 step 1 trains loss -14 product -8");
    assert_true(tstop_runner_should_stop(m->runner));
}

static void a_bad_feed_is_named_with_its_line_and_the_runner_goes_on(void **state) {
    const model *m = *state;
    tstop_error err;
    assert_ok(fetch(m, m->loss, FLOATS(3, 4), &err));
    assert_fails(tstop_runner_run(m->runner, &(tstop_run_args){FETCH(m->loss)}, NULL, &err), TSTOP_INVALID,
                 "model.c:3: x is not fed, and the run needs it. Feed it a float32 tensor of shape (?,)");
    assert_fails(fetch(m, m->loss, DOUBLES(3, 4), &err), TSTOP_INVALID,
                 "model.c:3: x takes float32 (?,), but was fed float64 (2,)");
    tstop_tensor odd = FLOATS(3, 4);
    odd.type.shape = TSTOP_SHAPE(1, 2);
    assert_fails(fetch(m, m->loss, odd, &err), TSTOP_INVALID, "but was fed float32 (1, 2)");
    odd.type.shape = TSTOP_SHAPE(-2);
    assert_fails(fetch(m, m->loss, odd, &err), TSTOP_INVALID, "negative dimension");
    assert_fails(fetch(m, m->loss, (tstop_tensor){FLOATS(1).type, NULL}, &err), TSTOP_INVALID,
                 "data is NULL");
    assert_fails(fetch(m, m->loss, FLOATS(3, 4, 5), &err), TSTOP_INVALID, "model.c:5: Mul ");
    assert_contains(err.message, "x:0 (line 3) is float32 (3,)");

    const tstop_run_args twice = {FETCH(m->loss), FEED({m->x, FLOATS(1)}, {m->x, FLOATS(2)})};
    assert_fails(tstop_runner_run(m->runner, &twice, NULL, &err), TSTOP_INVALID, "x is fed twice");
    const tstop_run_args variable = {FETCH(m->loss), FEED({m->w, FLOATS(1, 2)})};
    assert_fails(tstop_runner_run(m->runner, &variable, NULL, &err), TSTOP_INVALID, "w cannot be fed");
    assert_close(rig_run(m->runner, &(tstop_run_args){FETCH(m->loss), FEED({m->x, FLOATS(2)})}), 6, 0);
}

static void a_bad_fetch_is_refused(void **state) {
    const model *m = *state;
    tstop_error err;
    assert_fails(fetch(m, (tstop_value){0}, FLOATS(1), &err), TSTOP_INVALID, "zeroed");
    assert_fails(fetch(m, tstop_neg(m->g, m->x), FLOATS(1), &err), TSTOP_INVALID,
                 "after the runner was made");
    tstop_graph *other = rig_graph(TSTOP_F32);
    assert_fails(fetch(m, tstop_number(other, 1), FLOATS(1), &err), TSTOP_INVALID,
                 "not of this runner's graph");
    tstop_graph_free(other);
    assert_fails(
        tstop_runner_run(m->runner, &(tstop_run_args){FETCH(m->train_op, m->other_train_op)}, NULL, &err),
        TSTOP_INVALID, "cannot fetch both train/GradientDescent and train/Adam");
}

static void more_batch_sizes_than_the_cache_holds_all_work_and_so_does_an_empty_one(void **state) {
    (void)state;
    tstop_graph *g = rig_graph(TSTOP_F32);
    tstop_value x = tstop_placeholder(g, "x", TSTOP_F32, TSTOP_SHAPE(TSTOP_ANY));
    tstop_value count = tstop_sum(g, tstop_exp(g, x));
    tstop_runner *runner = rig_runner(g, 1);
    float zeros[40] = {0};
    for (int64_t i = 0; i < 100; i++) {
        const tstop_feed feed = {x, {{TSTOP_F32, TSTOP_SHAPE(i * i % 37)}, zeros}};
        assert_close(rig_run(runner, &(tstop_run_args){FETCH(count), FEED(feed)}), i * i % 37, 0);
    }
    tstop_runner_free(runner);
    tstop_graph_free(g);
}

static void a_result_outlasts_the_feed_that_it_is_a_view_of(void **state) {
    (void)state;
    tstop_error err;
    tstop_graph *g = rig_graph(TSTOP_F32);
    tstop_feed feed = {tstop_placeholder(g, "x", TSTOP_F32, TSTOP_SHAPE(1)), FLOATS(5)};
    tstop_value view = tstop_identity(g, tstop_identity(g, feed.placeholder));
    tstop_runner *runner = rig_runner(g, 1);
    tstop_tensor result;
    assert_ok(tstop_runner_run(runner, &(tstop_run_args){FETCH(view), FEED(feed)}, &result, &err));
    tstop_tensor_set(&feed.tensor, 0, 6);
    assert_close(tstop_tensor_get(&result, 0), 5, 0);
    tstop_runner_free(runner);
    tstop_graph_free(g);
}

static void random_numbers_change_with_the_step_and_only_with_it(void **state) {
    (void)state;
    tstop_graph *g = rig_graph(TSTOP_F64);
    tstop_value noise = tstop_uniform(g, TSTOP_F64, TSTOP_SCALAR, 0, 1);
    tstop_value train_op = tstop_adam(g, tstop_variable(g, tstop_number(g, 1)), 0);
    tstop_runner *runner = rig_runner(g, 1);
    double first = rig_run(runner, &(tstop_run_args){FETCH(noise)});
    assert_true(rig_run(runner, &(tstop_run_args){FETCH(noise, train_op)}) == first);
    assert_true(rig_run(runner, &(tstop_run_args){FETCH(noise)}) != first);
    tstop_runner_free(runner);
    tstop_graph_free(g);
}

static void a_variable_may_start_from_another_but_not_from_a_placeholder(void **state) {
    (void)state;
    tstop_error err;
    tstop_graph *g = rig_graph(TSTOP_F32);
    tstop_value copy = tstop_variable(g, tstop_neg(g, rig_variable(g, "w", FLOATS(4))));
    tstop_runner *runner = rig_runner(g, 1);
    assert_close(rig_read(runner, copy, 0), -4, 0);
    tstop_runner_free(runner);

    tstop_variable(g, tstop_add(g, copy, tstop_placeholder(g, "x", TSTOP_F32, TSTOP_SCALAR)));
    assert_fails(tstop_runner_new(g, NULL, &runner, &err), TSTOP_INVALID,
                 "Variable_1 cannot start from the placeholder x");
    tstop_graph_free(g);
}

#define with_model(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        with_model(hooks_are_called_in_order_around_the_commit),
        with_model(a_hook_that_fails_ends_the_run_and_only_begun_hooks_are_ended),
        with_model(a_hook_sees_the_loss_and_what_it_asked_for),
        with_model(a_bad_feed_is_named_with_its_line_and_the_runner_goes_on),
        with_model(a_bad_fetch_is_refused),
        cmocka_unit_test(more_batch_sizes_than_the_cache_holds_all_work_and_so_does_an_empty_one),
        cmocka_unit_test(a_result_outlasts_the_feed_that_it_is_a_view_of),
        cmocka_unit_test(random_numbers_change_with_the_step_and_only_with_it),
        cmocka_unit_test(a_variable_may_start_from_another_but_not_from_a_placeholder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
