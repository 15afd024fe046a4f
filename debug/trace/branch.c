#include "debug/trace/branch.h"

#include "debug/trace/reach.h"

const Tstop__Node *tstop_forward_node(const tstop_view *view, const Tstop__Node *node, size_t *position) {
    if (node->phase != TSTOP__PHASE__PHASE_BACKWARD ||
        !tstop_names_get(&view->graph->by_name, node->forward, position))
        return NULL;
    return view->graph->message->nodes[*position];
}

/* The operand that is a gradient of nothing but zeros, if there is one. */
static tstop_status find_zero_gradient(const tstop_view *view, const tstop_element *element,
                                       tstop_operand *out, tstop_error *err) {
    const Tstop__Node *node = element->tensor->node;
    for (size_t i = 0; i < node->n_inputs; i++) {
        const tstop_view_tensor *input = tstop_view_input(view, node, i);
        if (!input || !input->summary.zero || !tstop_dtype_is_float(input->type.dtype)) continue;
        if (input->node->phase != TSTOP__PHASE__PHASE_BACKWARD &&
            input->node->role != TSTOP__ROLE__ROLE_CONSTANT)
            continue;
        TSTOP_TRY(tstop_element_operand(view, element, i, out, err));
        if (out->holds.count > 0 && out->holds.zeros == out->holds.count) return TSTOP_OK;
    }
    *out = (tstop_operand){0};
    return TSTOP_OK;
}

tstop_status tstop_find_chooser(const tstop_view *view, const tstop_element *element,
                                const Tstop__Node **chooser, tstop_error *err) {
    *chooser = NULL;
    for (tstop_element at = *element; at.tensor->node->phase == TSTOP__PHASE__PHASE_BACKWARD;) {
        tstop_operand zero;
        TSTOP_TRY(find_zero_gradient(view, &at, &zero, err));
        if (!zero.region.tensor) break;
        if (zero.region.tensor->node->role == TSTOP__ROLE__ROLE_CONSTANT) {
            size_t position;
            const Tstop__Node *forward = tstop_forward_node(view, at.tensor->node, &position);
            if (forward && tstop_op_is(forward, "Where Max Min")) *chooser = forward;
            break;
        }
        TSTOP_TRY(tstop_element_at(view, zero.region.tensor, zero.holds.largest.position, &at, err));
    }
    return TSTOP_OK;
}
