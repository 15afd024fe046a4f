/* A bundle may hold any node at all, so what a shape rule accepts, its kernel must be able to compute. Each
 * op is given random nodes until it accepts one, and then that one with small changes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <trainstop/runner.h>
#include <trainstop/schedule.h>

#include "base/checked.h"
#include "engine/graph/builder.h"
#include "engine/ops/support.h"
#include "support/test.h"

static const char *const NUMBERS[] = {"after",    "align_corners", "alpha",       "auto_pad",
                                      "axis",     "before",        "ceil_mode",   "count_include_pad",
                                      "decay",    "decay_factor",  "decay_steps", "decoupled",
                                      "depth",    "dtype",         "epsilon",     "group",
                                      "heads",    "high",          "ids",         "is_causal",
                                      "keepdims", "limit",         "low",         "mode",
                                      "momentum", "nesterov",      "num_groups",  "repeats",
                                      "reverse",  "scale",         "staircase",   "start",
                                      "step",     "steps",         "stop",        "strict",
                                      "to",       "training",      "transA",      "transB",
                                      "value",    "warmup_steps"};
static const char *const LISTS[] = {"axes",           "boundaries", "dilations", "kernel_shape",
                                    "output_padding", "pads",       "perm",      "scales",
                                    "shape",          "sizes",      "strides"};

enum {
    ATTRS = TSTOP_COUNT(NUMBERS) + TSTOP_COUNT(LISTS),
    MOST_INPUTS = 12,
    LONGEST_LIST = TSTOP_MAX_RANK + 1,
    MOST_ELEMENTS = 1 << 12,
    ROUNDS = 200,
    PATIENCE = 10, /* times as many rounds may pass before an op accepts its first node */
};

typedef struct {
    size_t input_count;
    tstop_type inputs[MOST_INPUTS];
    struct {
        bool is_given;
        size_t count;
        int64_t items[LONGEST_LIST];
    } attrs[ATTRS];
} sketch;

static uint64_t dice;

static size_t roll(size_t sides) {
    dice = dice * 6364136223846793005u + 1442695040888963407u;
    return (size_t)(dice >> 33) % sides;
}

static int64_t any_integer(void) {
    static const int64_t tame[] = {0, 1, 1, 1, 2, 2, 3, -1},
                         wild[] = {4,         7,        -2, -5, INT32_MAX, INT64_C(1) << 32, INT64_C(1) << 62,
                                   INT64_MAX, INT64_MIN};
    return roll(6) ? tame[roll(TSTOP_COUNT(tame))] : wild[roll(TSTOP_COUNT(wild))];
}

static void change_type(tstop_type *type) {
    static const int64_t lengths[] = {0, 1, 1, 2, 2, 2, 3, 4, 5};
    size_t choice = roll(4);
    if (choice == 0) type->dtype = (tstop_dtype)(1 + roll(TSTOP_DTYPE_LIMIT - 1));
    if (!tstop_dtype_size(type->dtype)) type->dtype = TSTOP_I64;
    if (choice == 1) type->shape.rank = (int)roll(6);
    if (choice > 1 && type->shape.rank > 0)
        type->shape.dims[roll((size_t)type->shape.rank)] = lengths[roll(TSTOP_COUNT(lengths))];
}

static void change_attrs(sketch *s, size_t one_in) {
    for (size_t i = 0; i < ATTRS; i++) {
        if (roll(one_in)) continue;
        s->attrs[i].is_given = roll(4) > 0;
        s->attrs[i].count = roll(2) ? 2 : roll(LONGEST_LIST + 1);
        for (size_t k = 0; k < LONGEST_LIST; k++) s->attrs[i].items[k] = any_integer();
    }
}

static size_t any_input_count(const tstop_op *op) {
    return op->min_inputs + roll(tstop_size_min(op->max_inputs, op->min_inputs + 2) - op->min_inputs + 1);
}

static sketch any_sketch(const tstop_op *op) {
    sketch s = {.input_count = any_input_count(op)};
    static const tstop_dtype dtypes[] = {TSTOP_F32, TSTOP_F32, TSTOP_F32, TSTOP_F64, TSTOP_I64, TSTOP_BOOL};
    int64_t side = 1 + (int64_t)roll(2);
    tstop_type common = {dtypes[roll(TSTOP_COUNT(dtypes))], TSTOP_SHAPE(side, side, side, side, side)};
    common.shape.rank = (int)roll(5);
    /* Ops mostly take some inputs that are alike, and then some smaller ones. */
    for (size_t i = 0; i < MOST_INPUTS; i++) {
        if (roll(4) == 0) common.shape.rank = (int)roll(roll(2) ? 2 : 5);
        s.inputs[i] = common;
        if (roll(8) == 0) s.inputs[i].dtype = TSTOP_I64;
    }
    change_attrs(&s, roll(2) ? 2 : 8);
    return s;
}

static sketch changed(const tstop_op *op, sketch s) {
    if (roll(8) == 0) s.input_count = any_input_count(op);
    if (roll(2)) change_attrs(&s, 8);
    /* The same change to several inputs keeps them in agreement. */
    uint64_t same = roll(UINT32_MAX);
    for (size_t i = 0, one_in = 1 + roll(4); i < s.input_count; i++) {
        if (roll(one_in)) continue;
        uint64_t kept = dice;
        dice = same;
        change_type(&s.inputs[i]);
        dice = kept;
    }
    return s;
}

static size_t gather_attrs(const sketch *s, tstop_attr *attrs) {
    size_t count = 0;
    for (size_t i = 0; i < ATTRS; i++) {
        const int64_t *items = s->attrs[i].items;
        if (!s->attrs[i].is_given) continue;
        if (i < TSTOP_COUNT(NUMBERS))
            attrs[count++] = (tstop_attr){NUMBERS[i], TSTOP_ATTR_INT, items[0], .real = (double)items[1]};
        else
            attrs[count++] = (tstop_attr){LISTS[i - TSTOP_COUNT(NUMBERS)], TSTOP_ATTR_INTS, .integers = items,
                                          .count = s->attrs[i].count};
    }
    return count;
}

/* Exactly as long as it needs to be, so that a sanitizer sees a read past its end. */
static tstop_tensor any_tensor(const tstop_type *type) {
    size_t count = tstop_shape_count(&type->shape);
    tstop_tensor tensor = {*type, calloc(count ? count : 1, tstop_dtype_size(type->dtype))};
    assert_non_null(tensor.data);
    if (count > 0 && type->dtype == TSTOP_I64) ((int64_t *)tensor.data)[0] = any_integer();
    if (count > 0 && type->dtype == TSTOP_F32)
        ((float *)tensor.data)[0] = roll(4) ? (float)any_integer() : NAN;
    return tensor;
}

static bool is_small(const tstop_node *node) {
    for (size_t i = 0, bytes; i < node->output_count; i++) {
        tstop_error err;
        if (tstop_type_bytes(&node->outputs[i], &bytes, &err) != TSTOP_OK ||
            bytes > MOST_ELEMENTS * sizeof(double))
            return false;
    }
    return true;
}

/* Whether the op accepts the node. Computing it may fail, but only with an error. */
static bool attempt(const tstop_op *op, const sketch *s) {
    tstop_error err;
    tstop_graph *g;
    assert_int_equal(tstop_graph_new(NULL, &g, &err), TSTOP_OK);
    tstop_value inputs[MOST_INPUTS];
    for (size_t i = 0; i < s->input_count; i++)
        inputs[i] = tstop_placeholder(g, "x", s->inputs[i].dtype, s->inputs[i].shape);
    tstop_attr attrs[ATTRS];
    tstop_value y =
        tstop_graph_add(g, (tstop_source){0},
                        &(tstop_node_args){op, "y", inputs, s->input_count, attrs, gather_attrs(s, attrs)});
    bool is_accepted = y.node && is_small(y.node);
    if (is_accepted) {
        tstop_feed feeds[MOST_INPUTS];
        for (size_t i = 0; i < s->input_count; i++)
            feeds[i] = (tstop_feed){inputs[i], any_tensor(&s->inputs[i])};
        tstop_runner *runner;
        assert_int_equal(tstop_runner_new(g, &(tstop_runner_options){.threads = 1}, &runner, &err), TSTOP_OK);
        if (tstop_runner_run(runner, &(tstop_run_args){&y, 1, feeds, s->input_count}, NULL, &err) != TSTOP_OK)
            assert_true(*err.message);
        tstop_runner_free(runner);
        for (size_t i = 0; i < s->input_count; i++) free(feeds[i].tensor.data);
    }
    tstop_graph_free(g);
    return is_accepted;
}

static bool computes(const tstop_op *op) {
    return op->outputs > 0 && op != &tstop_op_placeholder && op != &tstop_op_variable &&
           op != &tstop_op_constant;
}

static void what_an_op_accepts_it_computes_within_its_tensors(void **state) {
    (void)state;
    const char *asked = getenv("DAMAGE_ROUNDS");
    size_t count, rounds = asked ? strtoul(asked, NULL, 10) : ROUNDS, reached = 0;
    const tstop_op *const *ops = tstop_ops(&count);
    for (size_t i = 0; i < count; i++) {
        if (!computes(ops[i])) continue;
        assert_true(ops[i]->min_inputs + 2 <= MOST_INPUTS);
        dice = i;
        sketch last = {0};
        bool is_found = false;
        for (size_t round = 0; round < rounds * (is_found ? 1 : PATIENCE); round++) {
            sketch next = is_found && roll(8) ? changed(ops[i], last) : any_sketch(ops[i]);
            if (!attempt(ops[i], &next)) continue;
            if (!is_found) round = 0;
            last = next;
            is_found = true;
        }
        reached += is_found;
    }
    assert_true(reached > count * 9 / 10);
}

static void give(sketch *s, const char *name, int64_t value) {
    for (size_t i = 0; i < TSTOP_COUNT(NUMBERS); i++) {
        if (strcmp(NUMBERS[i], name) != 0) continue;
        s->attrs[i].is_given = true;
        s->attrs[i].items[0] = value;
    }
}

static void a_convolution_refuses_to_round_up(void **state) {
    (void)state;
    sketch s = {2, .inputs = {{TSTOP_F32, TSTOP_SHAPE(1, 3, 1)}, {TSTOP_F32, TSTOP_SHAPE(2, 1, 1)}}};
    assert_true(attempt(&tstop_op_conv, &s));
    give(&s, "ceil_mode", 1);
    assert_false(attempt(&tstop_op_conv, &s));
}

static void a_cross_entropy_refuses_another_axis(void **state) {
    (void)state;
    sketch s = {2, .inputs = {{TSTOP_F32, TSTOP_SHAPE(3, 2)}, {TSTOP_F32, TSTOP_SHAPE(3, 2)}}};
    assert_true(attempt(&tstop_op_softmax_cross_entropy, &s));
    give(&s, "axis", 0);
    assert_false(attempt(&tstop_op_softmax_cross_entropy, &s));
}

static void a_piecewise_schedule_refuses_an_empty_step(void **state) {
    (void)state;
    const tstop_type scalar = {.dtype = TSTOP_F64}, list = {TSTOP_F64, TSTOP_SHAPE(2)};
    sketch s = {5, .inputs = {scalar, scalar, scalar, list, list}};
    give(&s, "decay", TSTOP_DECAY_PIECEWISE);
    assert_true(attempt(&tstop_op_schedule, &s));
    s.inputs[1].shape = TSTOP_SHAPE(0);
    assert_false(attempt(&tstop_op_schedule, &s));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_an_op_accepts_it_computes_within_its_tensors),
        cmocka_unit_test(a_convolution_refuses_to_round_up),
        cmocka_unit_test(a_cross_entropy_refuses_another_axis),
        cmocka_unit_test(a_piecewise_schedule_refuses_an_empty_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
