/* What can be asked of one node: its attributes, its output types, and its name in an error. */
#include <string.h>

#include "engine/op.h"

enum { MAX_INPUTS_DESCRIBED = 4 };

const tstop_attr *tstop_node_attr(const tstop_node *node, const char *name) {
    for (size_t i = 0; i < node->attr_count; i++)
        if (strcmp(node->attrs[i].name, name) == 0) return &node->attrs[i];
    return NULL;
}

size_t tstop_node_data_inputs(const tstop_node *node) {
    size_t shape_inputs = node->op->shape_inputs;
    return shape_inputs == TSTOP_ALL_BUT_THE_FIRST ? 1 : node->input_count - shape_inputs;
}

tstop_status tstop_node_blame(const tstop_node *node, tstop_error *err) {
    size_t row = err->row, rows = err->rows;
    tstop_error_set(err, err->status, "%s %s", node->name, err->message);
    err->row = row;
    err->rows = rows;
    if (node->source.file) tstop_error_prefix(err, "%s:%d", node->source.file, node->source.line);
    return tstop_error_status(err);
}

static void describe_input(const tstop_node *node, tstop_value input, const tstop_type *type,
                           tstop_error *err) {
    tstop_source source = input.node->source;
    tstop_error_append(err, "%s", tstop_value_name(input));
    if (source.file && node->source.file && strcmp(source.file, node->source.file) == 0)
        tstop_error_append(err, " (line %d)", source.line);
    else if (source.file)
        tstop_error_append(err, " (%s:%d)", source.file, source.line);
    tstop_error_append(err, " is %s %s", tstop_dtype_name(type->dtype),
                       tstop_shape_format(&type->shape).text);
}

tstop_status tstop_node_infer(const tstop_node *node, const tstop_tensor *inputs, tstop_type *outputs,
                              tstop_error *err) {
    tstop_status status = node->op->shape(&(tstop_call){.node = node, .inputs = inputs}, outputs, err);
    for (size_t i = 0; status == TSTOP_OK && i < node->op->outputs; i++)
        status = tstop_dtype_check_for_graph(outputs[i].dtype, err);
    if (status == TSTOP_OK) return TSTOP_OK;
    for (size_t i = 0; node->inputs && i < node->input_count && i < MAX_INPUTS_DESCRIBED; i++) {
        tstop_error_append(err, i == 0 ? ". " : "; ");
        describe_input(node, node->inputs[i], &inputs[i].type, err);
    }
    return tstop_node_blame(node, err);
}
