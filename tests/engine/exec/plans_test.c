/* Looking changes nothing: every kind of plan and any number of threads give the same bits. */
#include <fenv.h>
#include <float.h>
#include <math.h>

#include "engine/exec/eager.h"
#include "engine/exec/run.h"
#include "engine/random.h"
#include "rig.h"

enum { MAX_VALUES = 24, STEPS = 3 };

/* Every value has the shape (?, width). */
typedef struct {
    tstop_graph *g;
    uint64_t key, draws;
    int64_t rows, width;
    tstop_value values[MAX_VALUES], fetches[3];
    size_t count;
} random_model;

static uint64_t draw(random_model *m, uint64_t limit) {
    return tstop_random_below(m->key, m->draws++, limit);
}

static tstop_value pick(random_model *m) {
    return m->values[draw(m, 2) ? m->count - 1 : draw(m, m->count)];
}

static tstop_value noise(random_model *m, tstop_shape shape) {
    return tstop_normal(m->g, tstop_graph_float_type(m->g), shape, 0, 0.1);
}

static tstop_value random_node(random_model *m) {
    tstop_graph *g = m->g;
    tstop_value a = pick(m), b = pick(m);
    switch (draw(m, 16)) {
    case 0:
    case 1: return tstop_matmul(g, a, tstop_variable(g, noise(m, TSTOP_SHAPE(m->width, m->width))));
    case 2: return tstop_add(g, a, tstop_variable(g, noise(m, TSTOP_SHAPE(m->width))));
    case 3: return tstop_add(g, a, b);
    case 4: return tstop_mul(g, a, b);
    case 5: return tstop_relu(g, a);
    case 6: return tstop_tanh(g, a);
    case 7: return tstop_softmax(g, a);
    case 8: return tstop_identity(g, a);
    case 9: return tstop_sub(g, a, tstop_mean(g, b, .axes = TSTOP_AXES(1), .keepdims = true));
    case 10: return tstop_mul(g, a, tstop_max(g, b, .axes = TSTOP_AXES(0)));
    case 11: return tstop_where(g, tstop_less(g, a, b), a, noise(m, TSTOP_SHAPE(m->width)));
    case 12: return tstop_reshape_like(g, tstop_neg(g, tstop_reshape(g, a, TSTOP_SHAPE(TSTOP_ANY))), a);
    case 13: return tstop_cast(g, tstop_cast(g, a, TSTOP_F64), tstop_graph_float_type(g));
    case 14: return tstop_mul(g, a, tstop_identity(g, tstop_variable(g, tstop_number(g, 0.9))));
    default: /* often not finite, and sometimes hidden again before the loss */
        return draw(m, 2) ? tstop_abs(g, a) : tstop_maximum(g, tstop_log(g, tstop_relu(g, a)), b);
    }
}

static random_model make_model(uint64_t seed) {
    random_model m = {.key = tstop_random_key(seed, 0, "model")};
    bool is_large = seed % 6 == 0; /* enough for several tiles, and so for threads */
    m.rows = 2 + (int64_t)draw(&m, 9) + (is_large ? 280 : 0);
    m.width = 1 + (int64_t)draw(&m, 9) + (is_large ? 96 : 0);
    tstop_graph *g = m.g = rig_graph(draw(&m, 4) ? TSTOP_F32 : TSTOP_F64);
    tstop_value x = tstop_placeholder(g, "x", tstop_graph_float_type(g), TSTOP_SHAPE(TSTOP_ANY, m.width));
    m.values[m.count++] = x;
    m.values[m.count++] = tstop_dense(g, x, .units = m.width);
    for (size_t count = 4 + draw(&m, is_large ? 8 : MAX_VALUES - 4); m.count < count; m.count++)
        m.values[m.count] = random_node(&m);

    tstop_value loss = tstop_mean(g, tstop_mul(g, m.values[m.count - 1], m.values[1]));
    tstop_optimizer kind = (tstop_optimizer)draw(&m, TSTOP_RMSPROP + 1);
    tstop_optimizer_options options = {.learning_rate = tstop_number(g, kind == TSTOP_SGD ? 0.1 : 0.001)};
    if (draw(&m, 2)) options.clip_norm = options.weight_decay = tstop_number(g, 0.5);
    if (draw(&m, 2) && (kind == TSTOP_SGD || kind == TSTOP_RMSPROP)) options.momentum = tstop_number(g, 0.5);
    m.fetches[0] = tstop_minimize_at(g, TSTOP_HERE, loss, kind, &options);
    m.fetches[1] = loss;
    m.fetches[2] = m.values[draw(&m, m.count)];
    return m;
}

typedef struct {
    uint64_t hash;
    int non_finite_steps;
} outcome;

static void assert_findings_are_exact(const rig_watcher *watcher) {
    if (!watcher->observes) return;
    assert_string_equal(tstop_value_name(watcher->damage), tstop_value_name(watcher->seen_damage));
    assert_int_equal(watcher->has_non_finite, watcher->first_non_finite.node != NULL);
}

static outcome train(const random_model *m, int threads, rig_watcher watcher) {
    tstop_error err;
    tstop_runner *runner = rig_runner(m->g, threads);
    rig_watch(runner, &watcher);
    outcome out = {0};
    for (int step = 0; step < STEPS; step++) {
        tstop_feed feed = {.placeholder = m->values[0]};
        tstop_type type = {tstop_graph_float_type(m->g), TSTOP_SHAPE(m->rows - step % 2, m->width)};
        assert_ok(tstop_tensor_alloc(&type, &feed.tensor, &err));
        for (size_t i = tstop_shape_count(&type.shape); i-- > 0;)
            tstop_tensor_set(&feed.tensor, i, tstop_random_uniform(m->key + (uint64_t)step, i) - 0.5);
        tstop_tensor results[TSTOP_COUNT(m->fetches)];
        assert_ok(tstop_runner_run(runner, &(tstop_run_args){m->fetches, TSTOP_COUNT(results), &feed, 1},
                                   results, &err));
        for (size_t i = 0; i < TSTOP_COUNT(results); i++) out.hash = rig_hash(out.hash, &results[i]);
        assert_findings_are_exact(&watcher);
        out.non_finite_steps += watcher.has_non_finite;
        tstop_tensor_release(&feed.tensor);
    }
    out.hash ^= rig_hash_state(runner);
    tstop_runner_free(runner);
    return out;
}

static void random_graphs_give_the_same_bits_however_they_are_run(void **state) {
    (void)state;
    enum { SEEDS = 90 };
    const rig_watcher watchers[] = {
        {.plan = TSTOP_PLAN_FAST, .checks = true, .prepares_check = true},
        {.plan = TSTOP_PLAN_SCANNED},
        {.plan = TSTOP_PLAN_OBSERVED},
        {.plan = TSTOP_PLAN_SCANNED, .checks = true, .observes = true},
    };
    int faulty_models = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        random_model m = make_model(seed);
        outcome plain = train(&m, 1, (rig_watcher){0}), watched;
        for (size_t i = 0; i < TSTOP_COUNT(watchers); i++) {
            watched = train(&m, 1 + (int)((seed / 6 + i) % 3), watchers[i]);
            test_require(watched.hash == plain.hash, "seed %d differs under watcher %zu", (int)seed, i);
        }
        faulty_models += watched.non_finite_steps > 0;
        tstop_graph_free(m.g);
    }
    assert_in_range(faulty_models, 3, SEEDS / 2);
}

static tstop_tensor counting_tensor(const tstop_type *type, size_t factor) {
    tstop_error err;
    tstop_tensor tensor;
    assert_ok(tstop_tensor_alloc(type, &tensor, &err));
    for (size_t i = tstop_shape_count(&type->shape); i-- > 0;)
        tstop_tensor_set(&tensor, i, (double)(i * factor % 127));
    return tensor;
}

static double broadcast_element(const tstop_tensor *tensor, const tstop_shape *to, size_t position) {
    size_t offset = 0, stride = 1;
    for (int back = 1; back <= tensor->type.shape.rank; back++) {
        size_t length = (size_t)tensor->type.shape.dims[tensor->type.shape.rank - back];
        offset += position % (size_t)to->dims[to->rank - back] % length * stride;
        position /= (size_t)to->dims[to->rank - back];
        stride *= length;
    }
    return tstop_tensor_get(tensor, offset);
}

static void eager_broadcasting_matches_a_plain_loop(void **state) {
    (void)state;
    tstop_error err;
    const tstop_dtype dtypes[] = {TSTOP_F32, TSTOP_F64, TSTOP_U8};
    const int64_t lengths[] = {0, 1, 2, 3, 5, 7, 9, 65, 700};
    const tstop_node add = {.name = "add", .op = &tstop_op_add, .input_count = 2};
    random_model dice = {.key = 1};
    for (int round = 0; round < 400; round++) {
        tstop_shape full = {.rank = (int)draw(&dice, 5)};
        do {
            for (int i = 0; i < full.rank; i++) full.dims[i] = lengths[draw(&dice, TSTOP_COUNT(lengths))];
        } while (tstop_shape_count(&full) > 30000);
        tstop_tensor inputs[2], sum;
        for (size_t side = 0; side < 2; side++) {
            tstop_type type = {dtypes[round % 3],
                               {.rank = full.rank - (int)draw(&dice, 2) * (full.rank / 2)}};
            for (int back = 1; back <= type.shape.rank; back++)
                type.shape.dims[type.shape.rank - back] = draw(&dice, 3) ? full.dims[full.rank - back] : 1;
            inputs[side] = counting_tensor(&type, 3 + 2 * side);
        }
        assert_ok(tstop_eager_run(&add, inputs, 0, NULL, &sum, &err));
        for (size_t i = tstop_shape_count(&sum.type.shape); i-- > 0;)
            test_require(tstop_tensor_get(&sum, i) == broadcast_element(&inputs[0], &sum.type.shape, i) +
                                                          broadcast_element(&inputs[1], &sum.type.shape, i),
                         "round %d differs at %zu", round, i);
        tstop_tensor_release(&inputs[0]);
        tstop_tensor_release(&inputs[1]);
        tstop_tensor_release(&sum);
    }
}

static void a_dense_layer_is_fused_into_one_buffer(void **state) {
    (void)state;
    tstop_graph *g = rig_graph(TSTOP_F32);
    tstop_value y =
        tstop_dense(g, tstop_fill(g, TSTOP_F32, TSTOP_SHAPE(4, 3), 1), .units = 3, .activation = TSTOP_RELU);
    tstop_runner *runner = rig_runner(g, 1);
    rig_run(runner, &(tstop_run_args){FETCH(y)});
    const tstop_plan_tensor *planned = tstop_plan_find(runner->plans.plans[0], y);
    const tstop_plan_node *leader = planned->producer->leader;
    assert_string_equal(leader->node->name, "dense/MatMul");
    assert_ptr_equal(leader->outputs[0].tensor->data, planned->tensor->data);
    tstop_runner_free(runner);
    tstop_graph_free(g);
}

static void a_sum_over_an_open_dimension_costs_nothing_unless_it_was_broadcast(void **state) {
    (void)state;
    tstop_graph *g = rig_graph(TSTOP_F32);
    tstop_value x = tstop_placeholder(g, "x", TSTOP_F32, TSTOP_SHAPE(TSTOP_ANY));
    tstop_value like = tstop_placeholder(g, "like", TSTOP_F32, TSTOP_SHAPE(TSTOP_ANY));
    tstop_value sum = tstop_sum_like(g, tstop_neg(g, x), like);
    tstop_runner *runner = rig_runner(g, 1);
    tstop_tensor pair = FLOATS(2, 3);
    assert_close(rig_run(runner, &(tstop_run_args){FETCH(sum), FEED({x, pair}, {like, pair})}), -2, 0);
    assert_int_equal(tstop_plan_find(runner->plans.plans[0], sum)->producer->role, TSTOP_ROLE_ALIAS);
    assert_close(rig_run(runner, &(tstop_run_args){FETCH(sum), FEED({x, pair}, {like, FLOATS(0)})}), -5, 0);
    tstop_runner_free(runner);
    tstop_graph_free(g);
}

static void plans_share_their_working_memory_but_not_their_results(void **state) {
    (void)state;
    enum { LONGEST = 2 * TSTOP_CACHED_PLANS };
    tstop_error err;
    tstop_graph *g = rig_graph(TSTOP_F32);
    tstop_value x = tstop_placeholder(g, "x", TSTOP_F32, TSTOP_SHAPE(TSTOP_ANY));
    tstop_value inner = tstop_neg(g, x), y = tstop_sum(g, inner);
    tstop_runner *runner = rig_runner(g, 1);
    float ones[LONGEST];
    for (size_t i = 0; i < LONGEST; i++) ones[i] = 1;
    const void *shared = NULL, *last_result = NULL;
    /* So many plans that the one which made the memory is dropped. */
    for (int64_t length = LONGEST; length > 0; length--) {
        tstop_tensor fed = {{TSTOP_F32, TSTOP_SHAPE(length)}, ones}, result;
        assert_ok(tstop_runner_run(runner, &(tstop_run_args){FETCH(y), FEED({x, fed})}, &result, &err));
        assert_close(tstop_tensor_get(&result, 0), (double)-length, 0);
        const void *used = tstop_plan_find(runner->plans.plans[0], inner)->tensor->data;
        if (!shared) shared = used;
        assert_ptr_equal(used, shared);
        assert_ptr_not_equal(result.data, last_result);
        last_result = result.data;
    }
    tstop_runner_free(runner);
    tstop_graph_free(g);
}

static void every_thread_flushes_denormals_and_the_callers_mode_is_left_alone(void **state) {
    (void)state;
    tstop_graph *g = rig_graph(TSTOP_F32);
    tstop_value tiny = tstop_fill(g, TSTOP_F32, TSTOP_SHAPE(1000000), FLT_MIN);
    tstop_value flushed = tstop_max(g, tstop_mul(g, tiny, tstop_number(g, 0.5)));
    tstop_value rounded = tstop_add(g, tstop_number(g, 1), tstop_number(g, 0x1p-30));
    tstop_runner *runner = rig_runner(g, 3);
    assert_true(rig_run(runner, &(tstop_run_args){FETCH(flushed)}) == 0);
    volatile float smallest = FLT_MIN;
    assert_true(smallest / 2 > 0);

    assert_int_equal(fesetround(FE_UPWARD), 0);
    double sum = rig_run(runner, &(tstop_run_args){FETCH(rounded)});
    bool still_rounds_up = 1 + smallest > 1;
    assert_true(still_rounds_up);
    assert_int_equal(fesetround(FE_TONEAREST), 0);
    assert_true(sum == 1);
    tstop_runner_free(runner);
    tstop_graph_free(g);
}

static void a_chain_of_fifty_thousand_nodes_trains_without_recursion(void **state) {
    (void)state;
    tstop_graph *g = rig_graph(TSTOP_F64);
    tstop_value w = tstop_variable(g, tstop_number(g, 3)), y = w;
    for (int i = 0; i < 25000; i++) y = tstop_neg(g, y);
    assert_string_equal(tstop_value_name(y), "Neg_24999:0");
    tstop_value train_op = tstop_sgd(g, y, .learning_rate = tstop_number(g, 0.5));
    tstop_runner *runner = rig_runner(g, 1);
    assert_close(rig_run(runner, &(tstop_run_args){FETCH(y, train_op)}), 3, 0);
    assert_close(rig_read(runner, w, 0), 2.5, 0);
    tstop_runner_free(runner);
    tstop_graph_free(g);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_graphs_give_the_same_bits_however_they_are_run),
        cmocka_unit_test(eager_broadcasting_matches_a_plain_loop),
        cmocka_unit_test(a_dense_layer_is_fused_into_one_buffer),
        cmocka_unit_test(a_sum_over_an_open_dimension_costs_nothing_unless_it_was_broadcast),
        cmocka_unit_test(plans_share_their_working_memory_but_not_their_results),
        cmocka_unit_test(every_thread_flushes_denormals_and_the_callers_mode_is_left_alone),
        cmocka_unit_test(a_chain_of_fifty_thousand_nodes_trains_without_recursion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
