/* An optimiser finds the gradients, adds an update node for each variable, and ties those to a train op. */
#include <trainstop/optimizer.h>

#include "base/checked.h"
#include "engine/graph/builder.h"

/* An optimiser that is being added. The graph owns the arrays. */
typedef struct {
    tstop_graph *g;
    tstop_source source;
    tstop_value loss;
    const char *kind, *name; /* "Adam", and the train op's "train/Adam_1" */
    tstop_value *variables, *gradients;
    size_t variable_count;
    const tstop_node **updates; /* with room for one more than the variables */
    size_t update_count;
    tstop_graph_role outer_role;
} optimizer;

static bool require_scalar(const optimizer *o, tstop_value value, const char *what, const char *remedy) {
    if (!tstop_graph_require_tensor(o->g, o->source, value, what)) return false;
    const tstop_type *type = tstop_value_type(value);
    if (tstop_dtype_is_float(type->dtype) && type->shape.rank == 0) return true;
    tstop_graph_fail(o->g, o->source, TSTOP_INVALID, "%s must be a float scalar, but %s is %s %s. %s", what,
                     tstop_value_name(value), tstop_dtype_name(type->dtype),
                     tstop_shape_format(&type->shape).text, remedy);
    return false;
}

static bool is_trainable(const tstop_node *node) {
    return node->kind == TSTOP_NODE_VARIABLE && !node->frozen;
}

static void find_gradients(optimizer *o) {
    tstop_graph *g = o->g;
    size_t count = 0;
    for (size_t id = 0; id < g->count; id++) count += is_trainable(g->entries[id].node);
    o->variables = tstop_graph_alloc(g, count, sizeof(tstop_value));
    o->gradients = tstop_graph_alloc(g, count, sizeof(tstop_value));
    o->updates = tstop_graph_alloc(g, count + 1, sizeof(const tstop_node *));
    if (!o->variables || !o->gradients || !o->updates) return;
    for (size_t id = 0, i = 0; id < g->count; id++)
        if (is_trainable(g->entries[id].node)) o->variables[i++] = (tstop_value){g->entries[id].node, 0};

    tstop_gradients_at(g, o->source, o->loss, o->variables, count, o->gradients);
    for (size_t i = 0; i < count; i++) {
        if (!o->gradients[i].node) continue;
        o->variables[o->variable_count] = o->variables[i];
        o->gradients[o->variable_count++] = o->gradients[i];
    }
    if (o->variable_count == 0)
        tstop_graph_fail(
            g, o->source, TSTOP_INVALID,
            "%s has nothing to train: no gradient leads from the loss %s to a variable. Look for "
            "frozen variables, and for ops without a gradient, such as ArgMax",
            o->kind, tstop_value_name(o->loss));
}

/* If it succeeds, new nodes are part of the optimiser, and in its scope, until `finish`. */
static bool begin(optimizer *o) {
    tstop_graph *g = o->g;
    if (require_scalar(o, o->loss, "the loss", "Take its mean")) find_gradients(o);
    tstop_scope_begin(g, "/train");
    o->name = tstop_graph_unused_name(g, o->source, o->kind);
    tstop_scope_end(g);
    if (!o->name || !o->updates) return false;
    tstop_scope_begin_at_root(g, "%s", o->name);
    o->outer_role = g->role;
    g->role = (tstop_graph_role){.phase = TSTOP_PHASE_UPDATE};
    return true;
}

static tstop_value finish(optimizer *o) {
    tstop_graph *g = o->g;
    tstop_scope_end(g);
    o->updates = tstop_with_statistics(g, o->loss, o->updates, &o->update_count);
    tstop_scope_begin(g, "/train");
    tstop_node *node = tstop_graph_append(g, o->source, &(tstop_node_args){&tstop_op_no_op, .name = o->kind});
    tstop_scope_end(g);
    g->role = o->outer_role;
    if (!node) return (tstop_value){0};
    node->kind = TSTOP_NODE_TRAIN;
    node->controls = o->updates;
    node->control_count = o->update_count;
    node->loss = o->loss;
    return (tstop_value){node, 0};
}

static void add_update(optimizer *o, const tstop_op *op, const tstop_value *inputs) {
    tstop_node *node = tstop_graph_append(
        o->g, o->source, &(tstop_node_args){op, .inputs = inputs, .input_count = op->min_inputs});
    if (!node) return;
    node->kind = TSTOP_NODE_UPDATE;
    o->updates[o->update_count++] = node;
}

/* The variable is the first input. */
static void add_variable_update(optimizer *o, const tstop_op *op, const tstop_value *inputs) {
    tstop_scope_begin_at_root(o->g, "%s/update_%s", o->name, inputs[0].node->name);
    add_update(o, op, inputs);
    tstop_scope_end(o->g);
}

static tstop_value require_setting(const optimizer *o, tstop_value given, const char *name) {
    return require_scalar(o, given, name, "Make it with tstop_number or tstop_hyperparameter")
               ? given
               : (tstop_value){0};
}

/* A default is float64 in any graph: in float32, 1 - 0.999 is wrong in its fifth digit. */
static tstop_value setting(const optimizer *o, tstop_value given, const char *name, double fallback) {
    if (given.node) return require_setting(o, given, name);
    tstop_scope_begin(o->g, name);
    tstop_value value = tstop_scalar_at(o->g, o->source, TSTOP_F64, fallback);
    tstop_scope_end(o->g);
    return value;
}

tstop_value tstop_sgd_at(tstop_graph *g, tstop_source source, tstop_value loss,
                         const tstop_sgd_options *options) {
    optimizer o = {.g = g, .source = source, .loss = loss, .kind = "GradientDescent"};
    if (!begin(&o)) return (tstop_value){0};
    tstop_value rate =
        require_setting(&o, options ? options->learning_rate : (tstop_value){0}, "learning_rate");
    for (size_t i = 0; i < o.variable_count; i++)
        add_variable_update(&o, &tstop_op_apply_gradient_descent,
                            (tstop_value[]){o.variables[i], o.gradients[i], rate});
    return finish(&o);
}

static tstop_value bias_correction(const optimizer *o, const char *name, tstop_value beta,
                                   tstop_value steps) {
    const tstop_value inputs[] = {beta, steps};
    return tstop_graph_add(o->g, o->source,
                           &(tstop_node_args){&tstop_op_bias_correction, name, .inputs = inputs,
                                              .input_count = TSTOP_COUNT(inputs)});
}

tstop_value tstop_adam_at(tstop_graph *g, tstop_source source, tstop_value loss,
                          const tstop_adam_options *options) {
    optimizer o = {.g = g, .source = source, .loss = loss, .kind = "Adam"};
    if (!begin(&o)) return (tstop_value){0};
    const tstop_adam_options given = options ? *options : (tstop_adam_options){0};
    tstop_value rate = setting(&o, given.learning_rate, "learning_rate", 0.001);
    tstop_value beta1 = setting(&o, given.beta1, "beta1", 0.9);
    tstop_value beta2 = setting(&o, given.beta2, "beta2", 0.999);
    tstop_value epsilon = setting(&o, given.epsilon, "epsilon", 1e-8);

    /* Its own count, as the runner's takes in skipped steps and those of other optimisers. */
    tstop_value steps = tstop_slot_at(g, source, o.name, "steps", &(tstop_type){.dtype = TSTOP_I64});
    tstop_value correction1 = bias_correction(&o, "correction1", beta1, steps);
    tstop_value correction2 = bias_correction(&o, "correction2", beta2, steps);
    for (size_t i = 0; i < o.variable_count; i++) {
        tstop_value variable = o.variables[i];
        tstop_value mean = tstop_slot_at(g, source, variable.node->name, o.kind, tstop_value_type(variable));
        tstop_value square =
            tstop_slot_at(g, source, variable.node->name, o.kind, tstop_value_type(variable));
        add_variable_update(&o, &tstop_op_apply_adam,
                            (tstop_value[]){variable, mean, square, o.gradients[i], rate, beta1, beta2,
                                            epsilon, correction1, correction2});
    }
    add_update(&o, &tstop_op_count_up, &steps);
    return finish(&o);
}
