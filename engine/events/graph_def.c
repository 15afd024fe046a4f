/* A graph as TensorBoard draws it. Constants go without their values. */
#include "engine/events/writer.h"
#include "engine/op.h"

/* Builds the messages of one graph. Running out of memory sticks to it. */
typedef struct {
    tstop_arena arena;
    bool failed;
} builder;

static void *checked(builder *b, void *memory) {
    b->failed |= !memory;
    return memory;
}

static char *string(builder *b, const char *text) {
    return checked(b, text ? tstop_events_string(&b->arena, text) : NULL);
}

static void *message(builder *b, const ProtobufCMessageDescriptor *descriptor) {
    void *made = checked(b, tstop_arena_alloc(&b->arena, 1, descriptor->sizeof_message));
    if (made) protobuf_c_message_init(descriptor, made);
    return made;
}

static void *pointers(builder *b, size_t count) {
    return checked(b, tstop_arena_alloc(&b->arena, count, sizeof(void *)));
}

static int32_t tensorflow_dtype(tstop_dtype dtype) {
    static const int32_t numbers[TSTOP_DTYPE_LIMIT] = {
        [TSTOP_F32] = 1,  [TSTOP_F64] = 2,  [TSTOP_I32] = 3,  [TSTOP_U8] = 4,
        [TSTOP_I16] = 5,  [TSTOP_I8] = 6,   [TSTOP_I64] = 9,  [TSTOP_BOOL] = 10,
        [TSTOP_U16] = 17, [TSTOP_F16] = 19, [TSTOP_U32] = 22, [TSTOP_U64] = 23};
    return numbers[dtype];
}

/* The node's list has room. NULL after a failure. */
static Tstop__Board__AttrValue *add_attr(builder *b, Tstop__Board__NodeDef *node, const char *key,
                                         Tstop__Board__AttrValue__KindCase kind) {
    Tstop__Board__Attr *attr = message(b, &tstop__board__attr__descriptor);
    Tstop__Board__AttrValue *value = message(b, &tstop__board__attr_value__descriptor);
    if (!attr || !value) return NULL;
    attr->key = string(b, key);
    attr->value = value;
    value->kind_case = kind;
    if (kind == TSTOP__BOARD__ATTR_VALUE__KIND_LIST)
        value->list = message(b, &tstop__board__attr_list__descriptor);
    node->attr[node->n_attr++] = attr;
    return b->failed ? NULL : value;
}

static void copy_attr(builder *b, Tstop__Board__NodeDef *node, const tstop_attr *attr) {
    Tstop__Board__AttrValue *value;
    if (attr->kind == TSTOP_ATTR_INT) {
        value = add_attr(b, node, attr->name, TSTOP__BOARD__ATTR_VALUE__KIND_I);
        if (value) value->i = attr->integer;
    } else if (attr->kind == TSTOP_ATTR_FLOAT) {
        value = add_attr(b, node, attr->name, TSTOP__BOARD__ATTR_VALUE__KIND_F);
        if (value) value->f = (float)attr->real;
    } else if (attr->kind == TSTOP_ATTR_INTS) {
        value = add_attr(b, node, attr->name, TSTOP__BOARD__ATTR_VALUE__KIND_LIST);
        if (!value) return;
        value->list->i =
            checked(b, tstop_arena_copy(&b->arena, attr->integers, attr->count, sizeof(int64_t)));
        value->list->n_i = attr->count;
    }
}

static Tstop__Board__Shape *shape_of(builder *b, const tstop_shape *shape) {
    Tstop__Board__Shape *made = message(b, &tstop__board__shape__descriptor);
    if (!made) return NULL;
    made->n_dim = (size_t)shape->rank;
    made->dim = pointers(b, made->n_dim);
    for (size_t i = 0; i < made->n_dim && made->dim; i++) {
        made->dim[i] = message(b, &tstop__board__dim__descriptor);
        if (made->dim[i]) made->dim[i]->size = shape->dims[i]; /* TSTOP_ANY is TensorFlow's -1 */
    }
    return made;
}

enum { OUTPUT_ATTRS = 2 };

static void describe_outputs(builder *b, Tstop__Board__NodeDef *made, const tstop_node *node) {
    Tstop__Board__AttrValue *dtype = add_attr(b, made, "T", TSTOP__BOARD__ATTR_VALUE__KIND_TYPE);
    Tstop__Board__AttrValue *shapes =
        add_attr(b, made, "_output_shapes", TSTOP__BOARD__ATTR_VALUE__KIND_LIST);
    if (!dtype || !shapes) return;
    dtype->type = tensorflow_dtype(node->outputs[0].dtype);
    shapes->list->n_shape = node->output_count;
    shapes->list->shape = pointers(b, node->output_count);
    for (size_t i = 0; i < node->output_count && shapes->list->shape; i++)
        shapes->list->shape[i] = shape_of(b, &node->outputs[i].shape);
}

static Tstop__Board__NodeDef *node_def(builder *b, const tstop_node *node) {
    Tstop__Board__NodeDef *made = message(b, &tstop__board__node_def__descriptor);
    if (!made) return NULL;
    made->name = string(b, node->name);
    made->op = string(b, node->op->name);
    if (node->device) made->device = string(b, node->device);
    made->input = pointers(b, node->input_count + node->control_count);
    made->attr = pointers(b, node->attr_count + OUTPUT_ATTRS);
    if (!made->input || !made->attr) return NULL;
    for (size_t i = 0; i < node->input_count; i++) {
        tstop_value input = node->inputs[i];
        made->input[made->n_input++] = string(b, input.output ? tstop_value_name(input) : input.node->name);
    }
    for (size_t i = 0; i < node->control_count; i++)
        made->input[made->n_input++] =
            string(b, tstop_arena_format(&b->arena, "^%s", node->controls[i]->name));
    for (size_t i = 0; i < node->attr_count; i++) copy_attr(b, made, &node->attrs[i]);
    if (node->output_count > 0) describe_outputs(b, made, node);
    return made;
}

void tstop_events_graph(tstop_events *events, const tstop_graph *g) {
    if (!tstop_events_are_kept(events)) return;
    builder b = {0};
    Tstop__Board__GraphDef graph = TSTOP__BOARD__GRAPH_DEF__INIT;
    graph.n_node = tstop_graph_node_count(g);
    graph.node = pointers(&b, graph.n_node);
    for (size_t id = 0; id < graph.n_node && graph.node; id++)
        graph.node[id] = node_def(&b, tstop_graph_node(g, id));

    Tstop__Board__Event event = TSTOP__BOARD__EVENT__INIT;
    event.what_case = TSTOP__BOARD__EVENT__WHAT_GRAPH_DEF;
    event.graph_def = &graph;
    if (b.failed)
        tstop_events_give_up(events, &(tstop_error){.status = TSTOP_NO_MEMORY, .message = "out of memory"});
    else
        tstop_events_write(events, &event);
    tstop_arena_release(&b.arena);
}
