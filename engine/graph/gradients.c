/* Reverse-mode differentiation: walks the graph backwards, and has each op add the nodes of its gradient. */
#include <stdio.h>

#include <trainstop/ops.h>

#include "engine/graph/builder.h"

/* The tables cover the nodes that were there at the start. */
typedef struct {
    tstop_graph *g;
    tstop_arena arena;
    char scope[sizeof "gradients_" + 20];
    size_t *first_output;   /* for each node, its place in the two tables below */
    bool *wanted;           /* whether the tensor depends on one of the xs */
    tstop_value *gradients; /* the sum of what its consumers have given so far */
} backward_pass;

static size_t place(const backward_pass *pass, tstop_value value) {
    return pass->first_output[value.node->id] + (size_t)value.output;
}

static bool is_float(tstop_value value) {
    return tstop_dtype_is_float(tstop_value_type(value)->dtype);
}

static bool make_tables(backward_pass *pass) {
    const tstop_graph *g = pass->g;
    pass->first_output = tstop_arena_new(&pass->arena, size_t, g->count + 1);
    if (!pass->first_output) return false;
    for (size_t id = 0; id < g->count; id++)
        pass->first_output[id + 1] = pass->first_output[id] + g->entries[id].node->output_count;
    pass->wanted = tstop_arena_new(&pass->arena, bool, pass->first_output[g->count]);
    pass->gradients = tstop_arena_new(&pass->arena, tstop_value, pass->first_output[g->count]);
    return pass->wanted && pass->gradients;
}

/* An op without a gradient is flat, as Floor is, unless it does the work of a gradient, as ConvInputGrad
 * does. To pass over one of those would give a wrong second derivative. */
static bool lacks_gradient(const tstop_node *node) {
    const tstop_op *op = node->op;
    return !op->gradient && node->phase == TSTOP_PHASE_BACKWARD && op != &tstop_op_sign &&
           op != &tstop_op_stop_gradient;
}

static void refuse(tstop_graph *g, const tstop_node *node) {
    tstop_graph_fail(g, node->source, TSTOP_UNSUPPORTED,
                     "%s has no gradient of its own, so %s has no second derivative. Build it from simpler "
                     "ops, or put the first gradient through stop_gradient",
                     node->name, (node->forward ? node->forward : node)->op->name);
}

static bool wants_input(const backward_pass *pass, const tstop_node *node, size_t input) {
    return (node->op->gradient || lacks_gradient(node)) && input < tstop_node_data_inputs(node) &&
           pass->wanted[place(pass, node->inputs[input])];
}

static bool wants_any_input(const backward_pass *pass, const tstop_node *node) {
    for (size_t i = 0; i < node->input_count; i++)
        if (wants_input(pass, node, i)) return true;
    return false;
}

static void mark_wanted(backward_pass *pass, const tstop_value *xs, size_t count) {
    for (size_t i = 0; i < count; i++) pass->wanted[place(pass, xs[i])] = is_float(xs[i]);
    for (size_t id = 0; id < pass->g->count; id++) {
        const tstop_node *node = pass->g->entries[id].node;
        if (!wants_any_input(pass, node)) continue;
        for (tstop_value output = {node, 0}; (size_t)output.output < node->output_count; output.output++)
            pass->wanted[place(pass, output)] = is_float(output);
    }
}

/* A dimension that is not yet known may turn out to be 1, and be stretched to another input's. */
static bool may_be_broadcast(const tstop_node *node, tstop_value input) {
    const tstop_shape *shape = &tstop_value_type(input)->shape;
    if (!tstop_shape_equal(shape, &node->outputs[0].shape)) return true;
    for (size_t i = 0; i < node->input_count; i++) {
        if (tstop_value_equal(node->inputs[i], input)) continue;
        const tstop_shape *other = &tstop_value_type(node->inputs[i])->shape;
        for (int back = 1; back <= other->rank; back++)
            if (shape->dims[shape->rank - back] == TSTOP_ANY && other->dims[other->rank - back] != 1)
                return true;
    }
    return false;
}

static void give(backward_pass *pass, const tstop_node *node, tstop_value input, tstop_value part) {
    if (tstop_op_is_elementwise(node->op) && may_be_broadcast(node, input))
        part = tstop_sum_like(pass->g, part, input);
    tstop_value *sum = &pass->gradients[place(pass, input)];
    *sum = sum->node ? tstop_add(pass->g, *sum, part) : part;
}

static void differentiate(backward_pass *pass, const tstop_node *node) {
    const tstop_value *dy = &pass->gradients[pass->first_output[node->id]];
    bool is_reached = false;
    for (size_t i = 0; i < node->output_count; i++) is_reached |= dy[i].node != NULL;
    if (!is_reached || !wants_any_input(pass, node)) return;

    tstop_graph *g = pass->g;
    if (lacks_gradient(node)) {
        refuse(g, node);
        return;
    }
    bool *wanted = tstop_arena_new(&pass->arena, bool, node->input_count);
    tstop_value *dx = tstop_arena_new(&pass->arena, tstop_value, node->input_count);
    if (!wanted || !dx) {
        (void)tstop_fail_no_memory(&g->error);
        return;
    }
    for (size_t i = 0; i < node->input_count; i++) wanted[i] = wants_input(pass, node, i);

    g->role.forward = node;
    tstop_scope_begin_at_root(g, "%s/%s_grad", pass->scope, node->name);
    node->op->gradient(g, node, dy, wanted, dx);
    for (size_t i = 0; i < node->input_count; i++)
        if (wanted[i] && dx[i].node) give(pass, node, node->inputs[i], dx[i]);
    tstop_scope_end(g);
}

static void seed_with_ones(backward_pass *pass, tstop_value y) {
    const tstop_type *type = tstop_value_type(y);
    tstop_scope_begin_at_root(pass->g, "%s", pass->scope);
    tstop_value ones = tstop_scalar(pass->g, type->dtype, 1);
    if (type->shape.rank > 0) ones = tstop_expand_like(pass->g, ones, y);
    tstop_scope_end(pass->g);
    pass->gradients[place(pass, y)] = ones;
}

static bool check_arguments(tstop_graph *g, tstop_source source, tstop_value y, const tstop_value *xs,
                            size_t count) {
    if (tstop_graph_require_tensor(g, source, y, "the value to differentiate") && !is_float(y))
        tstop_graph_fail(g, source, TSTOP_INVALID, "%s has no gradient: it is %s. Cast it to a float type",
                         tstop_value_name(y), tstop_dtype_name(tstop_value_type(y)->dtype));
    for (size_t i = 0; i < count; i++)
        if (!tstop_graph_require_tensor(g, source, xs[i], "a value to differentiate by")) return false;
    return !tstop_graph_failed(g);
}

static void run_pass(backward_pass *pass, tstop_value y) {
    tstop_graph *g = pass->g;
    if (g->gradient_count > 0) /* there is room for any size_t */
        (void)snprintf(pass->scope, sizeof pass->scope, "gradients_%zu", g->gradient_count);
    g->gradient_count++;

    tstop_graph_role outer = g->role;
    g->role = (tstop_graph_role){TSTOP_PHASE_BACKWARD, y.node};
    seed_with_ones(pass, y);
    for (size_t id = y.node->id + 1; id-- > 0 && !tstop_graph_failed(g);)
        differentiate(pass, g->entries[id].node);
    g->role = outer;
}

void tstop_gradients_at(tstop_graph *g, tstop_source source, tstop_value y, const tstop_value *xs,
                        size_t count, tstop_value *out) {
    backward_pass pass = {.g = g, .scope = "gradients"};
    bool is_ready = check_arguments(g, source, y, xs, count) && make_tables(&pass);
    if (is_ready) {
        mark_wanted(&pass, xs, count);
        if (pass.wanted[place(&pass, y)]) run_pass(&pass, y);
    } else if (!tstop_graph_failed(g)) {
        (void)tstop_fail_no_memory(&g->error);
    }
    for (size_t i = 0; i < count; i++)
        out[i] = is_ready && !tstop_graph_failed(g) ? pass.gradients[place(&pass, xs[i])] : (tstop_value){0};
    tstop_arena_release(&pass.arena);
}
