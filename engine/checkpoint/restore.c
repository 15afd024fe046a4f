/* From a checkpoint into a runner. Values go straight from the file to the variables. */
#include "base/log.h"
#include "engine/checkpoint/checkpoint.h"
#include "engine/exec/state.h"

static tstop_status check_node(const tstop_checkpoint *checkpoint, const tstop_node *node, tstop_error *err) {
    const tstop_stored_tensor *stored = tstop_safetensors_find(&checkpoint->file, node->name);
    if (!stored && node->kind == TSTOP_NODE_SLOT) return TSTOP_OK;
    const tstop_type *type = &node->outputs[0];
    if (stored && stored->type.dtype == type->dtype && tstop_shape_equal(&stored->type.shape, &type->shape))
        return TSTOP_OK;
    if (stored)
        tstop_error_set(err, TSTOP_INVALID, "is %s %s, but %s %s in %s", tstop_dtype_name(type->dtype),
                        tstop_shape_format(&type->shape).text, tstop_dtype_name(stored->type.dtype),
                        tstop_shape_format(&stored->type.shape).text, checkpoint->path);
    else
        tstop_error_set(err, TSTOP_INVALID, "is not in %s", checkpoint->path);
    tstop_error_append(err,
                       ". If the model has changed, train it in a new model_dir, where warm_start_from can "
                       "take the variables that still fit");
    tstop_node_blame(node, err);
    return stored ? tstop_error_status(err) : tstop_safetensors_suggest(&checkpoint->file, node->name, err);
}

tstop_status tstop_checkpoint_restore(const tstop_checkpoint *checkpoint, tstop_runner *runner,
                                      tstop_error *err) {
    tstop_state *state;
    TSTOP_TRY(tstop_runner_edit_state(runner, &state, err));
    for (size_t id = 0; id < state->node_count; id++) {
        const tstop_node *node = tstop_graph_node(state->graph, id);
        if (tstop_node_is_saved(node)) TSTOP_TRY(check_node(checkpoint, node, err));
    }
    const char *absent = NULL;
    for (size_t id = 0; id < state->node_count; id++) {
        const tstop_node *node = tstop_graph_node(state->graph, id);
        if (!tstop_node_is_saved(node)) continue;
        const tstop_stored_tensor *stored = tstop_safetensors_find(&checkpoint->file, node->name);
        if (stored)
            TSTOP_TRY(
                tstop_checkpoint_load(checkpoint, stored, tstop_held_overwrite(&state->by_node[id]), err));
        else if (!absent)
            absent = node->name;
    }
    if (absent)
        tstop_warn("%s lacks state of the optimiser, such as %s, which starts afresh", checkpoint->path,
                   absent);
    tstop_runner_set_notes(runner, &checkpoint->header.notes);
    tstop_runner_set_step(runner, checkpoint->header.info.step);
    return TSTOP_OK;
}
