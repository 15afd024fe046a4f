#include "debug/probe/describe.h"

#include <inttypes.h>
#include <string.h>

#include <trainstop/version.h>

#include "engine/blas.h"
#include "engine/observe.h"
#include "engine/op.h"
#include "engine/trainer.h"
#include "engine/tuning.h"

/* Releases `text`. */
static char *keep_text(tstop_arena *arena, tstop_text *text) {
    char *copy = text->failed ? NULL : tstop_arena_strdup(arena, tstop_text_string(text));
    tstop_text_release(text);
    return copy;
}

char *tstop_describe_text(tstop_arena *arena, const char *text) {
    tstop_text valid = {0};
    tstop_text_append_utf8(&valid, text, strlen(text));
    return keep_text(arena, &valid);
}

static char *describe_value(const tstop_attr *attr, tstop_arena *arena) {
    tstop_text text = {0};
    switch (attr->kind) {
    case TSTOP_ATTR_INT: tstop_text_format(&text, "%" PRId64, attr->integer); break;
    case TSTOP_ATTR_FLOAT: tstop_text_format(&text, "%.9g", attr->real); break;
    case TSTOP_ATTR_DTYPE: tstop_text_append(&text, tstop_dtype_name((tstop_dtype)attr->integer)); break;
    case TSTOP_ATTR_INTS:
        tstop_text_append(&text, "[");
        for (size_t i = 0; i < attr->count; i++)
            tstop_text_format(&text, "%s%" PRId64, i ? ", " : "", attr->integers[i]);
        tstop_text_append(&text, "]");
        break;
    case TSTOP_ATTR_TENSOR: {
        const tstop_type *type = &attr->tensor->type;
        tstop_text_format(&text, "%s %s", tstop_dtype_name(type->dtype),
                          tstop_shape_format(&type->shape).text);
        if (tstop_shape_count(&type->shape) == 1)
            tstop_text_format(&text, " %.9g", tstop_tensor_get(attr->tensor, 0));
        break;
    }
    }
    return keep_text(arena, &text);
}

static bool describe_attributes(const tstop_node *node, tstop_arena *arena, Tstop__Node *out) {
    Tstop__Pair *pairs = tstop_arena_new(arena, Tstop__Pair, node->attr_count);
    out->attributes = tstop_arena_new(arena, Tstop__Pair *, node->attr_count);
    if (!pairs || !out->attributes) return false;
    for (size_t i = 0; i < node->attr_count; i++) {
        tstop__pair__init(&pairs[i]);
        pairs[i].key = tstop_describe_text(arena, node->attrs[i].name);
        pairs[i].value = describe_value(&node->attrs[i], arena);
        if (!pairs[i].key || !pairs[i].value) return false;
        out->attributes[out->n_attributes++] = &pairs[i];
    }
    return true;
}

static bool describe_settings(const tstop_node *node, tstop_arena *arena, Tstop__Node *out) {
    static const Tstop__Setting__Kind kinds[] = {
        [TSTOP_ATTR_INT] = TSTOP__SETTING__KIND__INTEGER,
        [TSTOP_ATTR_FLOAT] = TSTOP__SETTING__KIND__REAL,
        [TSTOP_ATTR_INTS] = TSTOP__SETTING__KIND__INTEGERS,
        [TSTOP_ATTR_DTYPE] = TSTOP__SETTING__KIND__DTYPE,
    };
    Tstop__Setting *settings = tstop_arena_new(arena, Tstop__Setting, node->attr_count);
    out->settings = tstop_arena_new(arena, Tstop__Setting *, node->attr_count);
    if (!settings || !out->settings) return false;
    for (size_t i = 0; i < node->attr_count; i++) {
        const tstop_attr *attr = &node->attrs[i];
        if (attr->kind == TSTOP_ATTR_TENSOR) continue;
        Tstop__Setting *setting = out->settings[out->n_settings++] = &settings[i];
        tstop__setting__init(setting);
        setting->name = out->attributes[i]->key;
        setting->kind = kinds[attr->kind];
        setting->integer = attr->integer;
        setting->real = attr->real;
        if (attr->kind != TSTOP_ATTR_INTS) continue;
        setting->n_integers = attr->count;
        setting->integers = tstop_arena_copy(arena, attr->integers, attr->count, sizeof *attr->integers);
        if (!setting->integers) return false;
    }
    return true;
}

static bool describe_loss(const tstop_node *node, tstop_arena *arena, Tstop__Node *out) {
    if (!node->loss.node) return true;
    if (!(out->loss = tstop_arena_new(arena, Tstop__Input, 1))) return false;
    tstop__input__init(out->loss);
    out->loss->node = (uint32_t)node->loss.node->id;
    out->loss->output = (uint32_t)node->loss.output;
    return true;
}

static bool describe_edges(const tstop_node *node, tstop_arena *arena, Tstop__Node *out) {
    Tstop__Input *inputs = tstop_arena_new(arena, Tstop__Input, node->input_count);
    out->inputs = tstop_arena_new(arena, Tstop__Input *, node->input_count);
    out->controls = tstop_arena_new(arena, uint32_t, node->control_count);
    if (!inputs || !out->inputs || !out->controls) return false;
    for (size_t i = 0; i < node->input_count; i++) {
        tstop__input__init(&inputs[i]);
        inputs[i].node = (uint32_t)node->inputs[i].node->id;
        inputs[i].output = (uint32_t)node->inputs[i].output;
        inputs[i].shape_only = i >= tstop_node_data_inputs(node);
        out->inputs[out->n_inputs++] = &inputs[i];
    }
    for (size_t i = 0; i < node->control_count; i++)
        out->controls[out->n_controls++] = (uint32_t)node->controls[i]->id;
    return true;
}

/* An open first dimension is the batch. Where the graph fixes the batch's size, an equal length is trusted
 * only in the forward pass and through element-wise ops: a weight's gradient may have it by chance. */
static bool is_per_sample(const tstop_node *node, Tstop__Node *const *earlier) {
    if (node->output_count == 0 || node->outputs[0].shape.rank == 0) return false;
    int64_t rows = node->outputs[0].shape.dims[0];
    if (rows == TSTOP_ANY || node->kind == TSTOP_NODE_PLACEHOLDER) return true;
    bool is_elementwise = tstop_op_is_elementwise(node->op);
    if (node->phase != TSTOP_PHASE_FORWARD && !is_elementwise) return false;
    for (size_t i = 0; i < node->input_count; i++) {
        if (!earlier[node->inputs[i].node->id]->per_sample) continue;
        const tstop_shape *input = &tstop_value_type(node->inputs[i])->shape;
        if (is_elementwise ? input->rank == node->outputs[0].shape.rank : input->dims[0] == rows) return true;
    }
    return false;
}

static bool describe_node(const tstop_node *node, Tstop__Node *const *earlier, tstop_arena *arena,
                          Tstop__Node *out) {
    static const Tstop__Role roles[] = {
        [TSTOP_NODE_COMPUTED] = TSTOP__ROLE__ROLE_COMPUTED,
        [TSTOP_NODE_PLACEHOLDER] = TSTOP__ROLE__ROLE_FEED,
        [TSTOP_NODE_CONSTANT] = TSTOP__ROLE__ROLE_CONSTANT,
        [TSTOP_NODE_VARIABLE] = TSTOP__ROLE__ROLE_VARIABLE,
        [TSTOP_NODE_SLOT] = TSTOP__ROLE__ROLE_SLOT,
        [TSTOP_NODE_HYPERPARAMETER] = TSTOP__ROLE__ROLE_HYPERPARAMETER,
        [TSTOP_NODE_UPDATE] = TSTOP__ROLE__ROLE_UPDATE,
        [TSTOP_NODE_TRAIN] = TSTOP__ROLE__ROLE_COMPUTED,
    };
    static const Tstop__Phase phases[] = {
        [TSTOP_PHASE_FORWARD] = TSTOP__PHASE__PHASE_FORWARD,
        [TSTOP_PHASE_BACKWARD] = TSTOP__PHASE__PHASE_BACKWARD,
        [TSTOP_PHASE_UPDATE] = TSTOP__PHASE__PHASE_UPDATE,
    };
    tstop__node__init(out);
    out->name = tstop_describe_text(arena, node->name);
    out->op = tstop_describe_text(arena, node->op->name);
    out->file = tstop_describe_text(arena, node->source.file ? node->source.file : "");
    out->device = tstop_arena_strdup(arena, TSTOP_DEVICE_NAME);
    if (node->forward) out->forward = earlier[node->forward->id]->name;
    out->line = node->source.line > 0 ? (uint32_t)node->source.line : 0;
    out->role = roles[node->kind];
    out->phase = phases[node->phase];
    out->outputs = (uint32_t)node->output_count;
    out->per_sample = is_per_sample(node, earlier);
    return out->name && out->op && out->file && out->device && describe_edges(node, arena, out) &&
           describe_attributes(node, arena, out) && describe_settings(node, arena, out) &&
           describe_loss(node, arena, out);
}

char *tstop_describe_build(tstop_arena *arena) {
    static const char *const kernels[] = {
        [TSTOP_ISA_PLAIN] = "plain kernels", [TSTOP_ISA_AVX2] = "AVX2", [TSTOP_ISA_AVX512] = "AVX-512"};
    return tstop_arena_format(arena, "trainstop %s, %s, OpenBLAS %s", tstop_version(),
                              kernels[tstop_isa_current()], tstop_blas_core());
}

tstop_status tstop_describe_graph(const tstop_graph *g, tstop_arena *arena, Tstop__Graph *out,
                                  tstop_error *err) {
    size_t count = tstop_graph_node_count(g);
    tstop__graph__init(out);
    out->id = 1;
    out->seed = tstop_graph_seed(g);
    out->build = tstop_describe_build(arena);
    Tstop__Node *nodes = tstop_arena_new(arena, Tstop__Node, count);
    out->nodes = tstop_arena_new(arena, Tstop__Node *, count);
    if (!nodes || !out->nodes || !out->build) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        if (!describe_node(tstop_graph_node(g, i), out->nodes, arena, &nodes[i]))
            return tstop_fail_no_memory(err);
        out->nodes[out->n_nodes++] = &nodes[i];
    }
    return TSTOP_OK;
}

static bool add_name(tstop_value value, tstop_arena *arena, char **names, size_t *count) {
    names[*count] = tstop_describe_text(arena, tstop_value_name(value));
    return names[(*count)++] != NULL;
}

tstop_status tstop_describe_engine_run(const tstop_run *run, tstop_arena *arena, Tstop__Run *out,
                                       tstop_error *err) {
    const tstop_run_args *args = tstop_run_arguments(run);
    tstop__run__init(out);
    out->number = tstop_run_number(run);
    out->step = tstop_run_step(run);
    out->is_training = tstop_run_is_training(run);
    out->is_loose = out->is_training && !tstop_runner_trainer(tstop_run_runner(run));
    out->draw = tstop_run_draw(run);
    TSTOP_TRY(tstop_runner_hyperparameter(tstop_run_runner(run), TSTOP_CLIP_NORM, &out->clip_norm, err));
    out->fetches = tstop_arena_new(arena, char *, args->fetch_count);
    out->feeds = tstop_arena_new(arena, char *, args->feed_count);
    bool fits = out->fetches && out->feeds;
    for (size_t i = 0; fits && i < args->fetch_count; i++)
        fits = add_name(args->fetches[i], arena, out->fetches, &out->n_fetches);
    for (size_t i = 0; fits && i < args->feed_count; i++)
        fits = add_name(args->feeds[i].placeholder, arena, out->feeds, &out->n_feeds);
    return fits ? TSTOP_OK : tstop_fail_no_memory(err);
}
