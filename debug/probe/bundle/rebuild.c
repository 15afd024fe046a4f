#include "debug/probe/bundle/rebuild.h"

#include <string.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/checked.h"
#include "engine/graph/builder.h"
#include "engine/ops/support.h"

enum { MAX_SETTINGS = 32 };

typedef struct {
    const tstop_view *view;
    const Tstop__Graph *message;
    tstop_graph *g;
    bool *is_needed; /* by position in the message, as is the next */
    const tstop_node **made;
    size_t room; /* the bytes that further tensors may take */
} builder;

static size_t half_of_memory(void) {
    long pages = sysconf(_SC_PHYS_PAGES), size = sysconf(_SC_PAGESIZE);
    return pages > 0 && size > 0 ? (size_t)pages / 2 * (size_t)size : SIZE_MAX;
}

static tstop_status claim(builder *b, const tstop_type *type, tstop_error *err) {
    size_t bytes;
    TSTOP_TRY(tstop_type_bytes(type, &bytes, err));
    if (bytes > b->room)
        return tstop_fail(
            err, TSTOP_LIMIT,
            "with it the step needs more than %s, which is half of this machine's memory. Use a larger one",
            tstop_bytes_format(half_of_memory()).text);
    b->room -= bytes;
    return TSTOP_OK;
}

static tstop_status read_all(const tstop_view *view, const tstop_view_tensor *tensor, void *out,
                             tstop_error *err) {
    tstop_slice all = tstop_slice_all(&tensor->type.shape);
    return tstop_view_read(view, tensor, &all, 0, tstop_slice_count(&all), out, err);
}

tstop_status tstop_rebuild_read(const tstop_view *view, const char *node, void *out, tstop_error *err) {
    size_t position;
    TSTOP_TRY(tstop_graph_index_find(view->graph, node, &position, err));
    const tstop_view_tensor *tensor = tstop_view_output(view, position, 0);
    return tensor ? read_all(view, tensor, out, err)
                  : tstop_fail(err, TSTOP_CORRUPT, "%s has no value", node);
}

/* The index has checked that inputs and controls come before their node. */
static tstop_status mark_needed(builder *b, tstop_error *err) {
    for (size_t i = b->message->n_nodes; i-- > 0;) {
        const Tstop__Node *node = b->message->nodes[i];
        if (!b->is_needed[i]) continue;
        for (size_t k = 0; k < node->n_inputs; k++) b->is_needed[node->inputs[k]->node] = true;
        for (size_t k = 0; k < node->n_controls; k++) b->is_needed[node->controls[k]] = true;
        if (!node->loss) continue;
        if (node->loss->node >= i || node->loss->output >= b->message->nodes[node->loss->node]->outputs)
            return tstop_fail(err, TSTOP_CORRUPT, "%s minimises a tensor that the graph lacks", node->name);
        b->is_needed[node->loss->node] = true;
    }
    return TSTOP_OK;
}

static bool is_update(const tstop_op *op) {
    return op->applies_gradient || op == &tstop_op_apply_moving_average || op == &tstop_op_count_up;
}

/* The op decides what a node is, and its role may only agree. */
static tstop_status find_kind(const Tstop__Node *node, const tstop_op *op, tstop_node_kind *out,
                              tstop_error *err) {
    Tstop__Role role = TSTOP__ROLE__ROLE_COMPUTED;
    *out = op == &tstop_op_no_op ? TSTOP_NODE_TRAIN : TSTOP_NODE_COMPUTED;
    if (op == &tstop_op_placeholder) {
        role = TSTOP__ROLE__ROLE_FEED, *out = TSTOP_NODE_PLACEHOLDER;
    } else if (op == &tstop_op_constant) {
        role = TSTOP__ROLE__ROLE_CONSTANT, *out = TSTOP_NODE_CONSTANT;
    } else if (is_update(op)) {
        role = TSTOP__ROLE__ROLE_UPDATE, *out = TSTOP_NODE_UPDATE;
    } else if (op == &tstop_op_variable && node->role == TSTOP__ROLE__ROLE_SLOT) {
        role = node->role, *out = TSTOP_NODE_SLOT;
    } else if (op == &tstop_op_variable && node->role == TSTOP__ROLE__ROLE_HYPERPARAMETER) {
        role = node->role, *out = TSTOP_NODE_HYPERPARAMETER;
    } else if (op == &tstop_op_variable) {
        role = TSTOP__ROLE__ROLE_VARIABLE, *out = TSTOP_NODE_VARIABLE;
    }
    bool trains = *out == TSTOP_NODE_TRAIN;
    if (node->role == role && node->outputs == op->outputs && node->phase <= TSTOP__PHASE__PHASE_UPDATE &&
        trains == (node->loss != NULL) && (trains || node->n_controls == 0))
        return TSTOP_OK;
    return tstop_fail(err, TSTOP_CORRUPT, "its role, phase, outputs or controls are not those of a %s",
                      op->name);
}

static tstop_status take_settings(const Tstop__Node *node, tstop_attr *attrs, size_t *count,
                                  tstop_error *err) {
    static const tstop_attr_kind kinds[] = {
        [TSTOP__SETTING__KIND__INTEGER] = TSTOP_ATTR_INT,
        [TSTOP__SETTING__KIND__REAL] = TSTOP_ATTR_FLOAT,
        [TSTOP__SETTING__KIND__INTEGERS] = TSTOP_ATTR_INTS,
        [TSTOP__SETTING__KIND__DTYPE] = TSTOP_ATTR_DTYPE,
    };
    if (node->n_settings > MAX_SETTINGS)
        return tstop_fail(err, TSTOP_LIMIT, "it has %zu attributes, and the limit is %d", node->n_settings,
                          MAX_SETTINGS);
    for (*count = 0; *count < node->n_settings; ++*count) {
        const Tstop__Setting *setting = node->settings[*count];
        tstop_attr *attr = &attrs[*count];
        *attr = (tstop_attr){.name = setting->name,
                             .kind = kinds[setting->kind],
                             .integer = setting->integer,
                             .real = setting->real};
        if (attr->kind != TSTOP_ATTR_INTS) continue;
        attr->integers = setting->integers;
        attr->count = setting->n_integers;
    }
    return TSTOP_OK;
}

/* A feed, a variable or a constant is declared as the run had it, so no shape is left open. The caller
 * releases `constant`. */
static tstop_status declare(const builder *b, size_t position, tstop_node_kind kind, tstop_tensor *constant,
                            tstop_attr *attrs, size_t *count, tstop_error *err) {
    const tstop_view_tensor *tensor = tstop_view_output(b->view, position, 0);
    if (!tensor) return tstop_fail(err, TSTOP_CORRUPT, "the step started from it, but it is not listed");
    /* Its last element shows that the file has all of it, before any memory is taken. */
    tstop_slice all = tstop_slice_all(&tensor->type.shape);
    size_t elements = tstop_slice_count(&all);
    double last;
    if (elements > 0) TSTOP_TRY(tstop_view_read(b->view, tensor, &all, elements - 1, 1, &last, err));
    if (kind != TSTOP_NODE_CONSTANT) {
        attrs[0] = tstop_dtype_attr("dtype", tensor->type.dtype);
        attrs[1] = tstop_shape_attr("shape", &tensor->type.shape);
        *count = 2;
        return TSTOP_OK;
    }
    attrs[0] = (tstop_attr){"value", TSTOP_ATTR_TENSOR, .tensor = constant};
    *count = 1;
    TSTOP_TRY(tstop_tensor_alloc(&tensor->type, constant, err));
    return read_all(b->view, tensor, constant->data, err);
}

static tstop_status check_outputs(builder *b, size_t position, const tstop_node *node, tstop_error *err) {
    for (size_t i = 0; i < node->output_count; i++) {
        const tstop_type *type = &node->outputs[i];
        TSTOP_TRY(claim(b, type, err));
        const tstop_view_tensor *listed = tstop_view_output(b->view, position, i);
        if (listed &&
            (listed->type.dtype != type->dtype || !tstop_shape_equal(&listed->type.shape, &type->shape)))
            return tstop_fail(err, TSTOP_CORRUPT, "it gives %s %s, but is listed as %s %s",
                              tstop_dtype_name(type->dtype), tstop_shape_format(&type->shape).text,
                              tstop_dtype_name(listed->type.dtype),
                              tstop_shape_format(&listed->type.shape).text);
        if (listed && listed->injected)
            return tstop_fail(err, TSTOP_UNSUPPORTED,
                              "its value was injected. Withdraw that, and make the bundle again");
        if (node->kind == TSTOP_NODE_UPDATE && !tstop_node_is_stateful(node->inputs[i].node))
            return tstop_fail(err, TSTOP_CORRUPT, "it updates something that is no variable");
    }
    return TSTOP_OK;
}

static tstop_status finish_train_op(const builder *b, const Tstop__Node *message, tstop_node *node,
                                    tstop_error *err) {
    const tstop_node **updates = tstop_graph_alloc(b->g, message->n_controls, sizeof(const tstop_node *));
    if (!updates) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < message->n_controls; i++) {
        updates[i] = b->made[message->controls[i]];
        if (updates[i]->kind != TSTOP_NODE_UPDATE)
            return tstop_fail(err, TSTOP_CORRUPT, "it applies %s, which is no update", updates[i]->name);
    }
    node->controls = updates;
    node->control_count = message->n_controls;
    node->loss = (tstop_value){b->made[message->loss->node], (int)message->loss->output};
    const tstop_type *loss = tstop_value_type(node->loss);
    if (tstop_dtype_is_float(loss->dtype) && tstop_shape_count(&loss->shape) == 1) return TSTOP_OK;
    return tstop_fail(err, TSTOP_CORRUPT, "its loss is not one number");
}

static tstop_status append(builder *b, size_t position, tstop_node_args *args, tstop_node_kind kind,
                           tstop_error *err) {
    const Tstop__Node *message = b->message->nodes[position];
    tstop_value *inputs = tstop_graph_alloc(b->g, message->n_inputs, sizeof *inputs);
    if (!inputs) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < message->n_inputs; i++)
        inputs[i] = (tstop_value){b->made[message->inputs[i]->node], (int)message->inputs[i]->output};
    args->inputs = inputs;
    args->input_count = message->n_inputs;
    tstop_source source = {*message->file ? message->file : NULL,
                           (int)tstop_size_min(message->line, INT32_MAX)};
    tstop_node *node = tstop_graph_append(b->g, source, args);
    if (!node) return tstop_graph_status(b->g, err);
    static const tstop_phase phases[] = {
        [TSTOP__PHASE__PHASE_FORWARD] = TSTOP_PHASE_FORWARD,
        [TSTOP__PHASE__PHASE_BACKWARD] = TSTOP_PHASE_BACKWARD,
        [TSTOP__PHASE__PHASE_UPDATE] = TSTOP_PHASE_UPDATE,
    };
    node->kind = kind;
    node->phase = phases[message->phase];
    if (strcmp(message->forward, node->name) != 0)
        node->forward = tstop_graph_node_named(b->g, message->forward);
    b->made[position] = node;
    return kind == TSTOP_NODE_TRAIN ? finish_train_op(b, message, node, err)
                                    : check_outputs(b, position, node, err);
}

static tstop_status add_node(builder *b, size_t position, tstop_error *err) {
    const Tstop__Node *message = b->message->nodes[position];
    tstop_attr attrs[MAX_SETTINGS];
    tstop_node_args args = {.name = message->name, .attrs = attrs};
    tstop_node_kind kind;
    TSTOP_TRY(tstop_op_find(message->op, &args.op, err));
    TSTOP_TRY(find_kind(message, args.op, &kind, err));
    bool is_given = message->role != TSTOP__ROLE__ROLE_COMPUTED && message->role != TSTOP__ROLE__ROLE_UPDATE;
    tstop_tensor constant = {0};
    tstop_status status = is_given ? declare(b, position, kind, &constant, attrs, &args.attr_count, err)
                                   : take_settings(message, attrs, &args.attr_count, err);
    if (status == TSTOP_OK) status = append(b, position, &args, kind, err);
    tstop_tensor_release(&constant);
    return status;
}

static tstop_status gather_feeds(const builder *b, tstop_run_args *args, tstop_error *err) {
    size_t count = tstop_graph_node_count(b->g), most = 0;
    for (size_t id = 0; id < count; id++) most += tstop_graph_node(b->g, id)->kind == TSTOP_NODE_PLACEHOLDER;
    tstop_feed *feeds = tstop_graph_alloc(b->g, most, sizeof *feeds);
    if (!feeds) return tstop_fail_no_memory(err);
    args->feeds = feeds;
    for (size_t id = 0; id < count; id++) {
        const tstop_node *node = tstop_graph_node(b->g, id);
        if (node->kind != TSTOP_NODE_PLACEHOLDER) continue;
        tstop_tensor batch = {.type = node->outputs[0]};
        batch.data =
            tstop_graph_alloc(b->g, tstop_shape_count(&batch.type.shape), tstop_dtype_size(batch.type.dtype));
        if (!batch.data) return tstop_fail_no_memory(err);
        TSTOP_TRY(tstop_rebuild_read(b->view, node->name, batch.data, err));
        feeds[args->feed_count++] = (tstop_feed){{node, 0}, batch};
    }
    return TSTOP_OK;
}

static tstop_status gather_fetches(const builder *b, tstop_run_args *args, tstop_error *err) {
    const Tstop__Run *run = b->view->stop->run;
    tstop_value *fetches = tstop_graph_alloc(b->g, run->n_fetches, sizeof *fetches);
    if (!fetches) return tstop_fail_no_memory(err);
    args->fetches = fetches;
    for (size_t i = 0, position; i < run->n_fetches; i++) {
        TSTOP_TRY(tstop_graph_index_find(b->view->graph, run->fetches[i], &position, err));
        fetches[args->fetch_count++] = (tstop_value){b->made[position], 0}; /* all its outputs are computed */
    }
    return TSTOP_OK;
}

tstop_status tstop_rebuild_run(const tstop_view *view, tstop_rebuilt_run *out, tstop_error *err) {
    *out = (tstop_rebuilt_run){0};
    builder b = {.view = view, .message = view->graph->message, .room = half_of_memory()};
    TSTOP_TRY(tstop_graph_new(&(tstop_graph_options){.seed = b.message->seed}, &out->graph, err));
    b.g = out->graph;
    b.is_needed = tstop_graph_alloc(b.g, b.message->n_nodes, sizeof *b.is_needed);
    b.made = tstop_graph_alloc(b.g, b.message->n_nodes, sizeof(const tstop_node *));
    if (!b.is_needed || !b.made) return tstop_fail_no_memory(err);
    const Tstop__Run *run = view->stop->run;
    for (size_t i = 0, position; i < run->n_fetches; i++) {
        TSTOP_TRY(tstop_graph_index_find(view->graph, run->fetches[i], &position, err));
        b.is_needed[position] = true;
    }
    TSTOP_TRY(mark_needed(&b, err));
    for (size_t i = 0; i < b.message->n_nodes; i++)
        if (b.is_needed[i])
            TSTOP_TRY(tstop_context(err, add_node(&b, i, err), "node %s", b.message->nodes[i]->name));
    TSTOP_TRY(gather_fetches(&b, &out->args, err));
    return gather_feeds(&b, &out->args, err);
}
