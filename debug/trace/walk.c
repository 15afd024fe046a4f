#include "debug/trace/walk.h"

typedef struct {
    const tstop_view *view;
    bool *deliberate; /* for each tensor: it holds Inf, and all of that comes from masks */
} walker;

bool tstop_is_mask(const tstop_view_tensor *tensor) {
    if (tstop_tensor_severity(tensor) != TSTOP_INF || tensor->injected) return false;
    if (tensor->node->role == TSTOP__ROLE__ROLE_CONSTANT) return true;
    /* An additive mask is -Inf among zeros or penalties. Data with a stray -Inf has positive values too. */
    bool may_be_mask =
        tensor->node->role == TSTOP__ROLE__ROLE_FEED || tensor->node->role == TSTOP__ROLE__ROLE_VARIABLE;
    return may_be_mask && !tensor->summary.positive_inf && tensor->summary.max <= 0;
}

static bool is_deliberate(const walker *w, const tstop_view_tensor *tensor) {
    return w->deliberate[tensor - w->view->tensors];
}

/* The worst input that is deliberate, or that is not. Among equals the earliest wins, which takes a gradient
 * op to the value that the forward pass saved. `element`, if given, narrows each input to one element. */
static const tstop_view_tensor *worst_input(const walker *w, const Tstop__Node *node,
                                            const tstop_element *element, bool deliberate, size_t *index) {
    const tstop_view_tensor *worst = NULL;
    tstop_severity worst_severity = TSTOP_FINITE;
    for (size_t i = 0; i < node->n_inputs; i++) {
        const tstop_view_tensor *input = tstop_view_input(w->view, node, i);
        if (!input || is_deliberate(w, input) != deliberate) continue;
        tstop_severity severity =
            element ? tstop_value_severity(element->inputs[i]) : tstop_tensor_severity(input);
        bool is_earlier = worst && severity == worst_severity && input->node_position < worst->node_position;
        if (severity <= worst_severity && !is_earlier) continue;
        worst = input;
        worst_severity = severity;
        if (index) *index = i;
    }
    return worst;
}

static const tstop_view_tensor *mask_read_by(const walker *w, const tstop_element *element) {
    return worst_input(w, element->tensor->node, element->input_count ? element : NULL, true, NULL);
}

static tstop_status mark_deliberate(walker *w, tstop_error *err) {
    const tstop_view *view = w->view;
    for (size_t i = 0; i < view->tensor_count; i++) w->deliberate[i] = tstop_is_mask(&view->tensors[i]);
    for (size_t i = 0; i < view->tensor_count; i++) {
        const tstop_view_tensor *tensor = &view->tensors[i];
        if (tstop_tensor_severity(tensor) != TSTOP_INF || tensor->injected ||
            !worst_input(w, tensor->node, NULL, true, NULL) ||
            worst_input(w, tensor->node, NULL, false, NULL))
            continue;
        /* Its Inf may still be its own, as when Exp overflows beside a mask. */
        tstop_element element;
        TSTOP_TRY(tstop_element_worst(view, tensor, &element, err));
        w->deliberate[i] = mask_read_by(w, &element) != NULL;
    }
    return TSTOP_OK;
}

/* Moves `element` to the input that passed it the fault. It stays if it is the origin. */
static tstop_status step_back(const walker *w, tstop_element *element, tstop_error *err) {
    if (element->tensor->injected) return TSTOP_OK;
    const Tstop__Node *node = element->tensor->node;
    const tstop_view_tensor *input, *mask = mask_read_by(w, element);
    if (is_deliberate(w, element->tensor)) {
        /* A mask's Inf did the damage unchanged. The op that first took it in is to blame. */
        bool goes_on = mask && mask->node->n_inputs > 0;
        return goes_on ? tstop_element_worst(w->view, mask, element, err) : TSTOP_OK;
    }
    if (element->input_count) {
        size_t index;
        input = worst_input(w, node, element, false, &index);
        if (input) return tstop_element_at(w->view, input, element->input_positions[index], element, err);
        if (!mask || tstop_value_severity(element->value) == TSTOP_NAN) return TSTOP_OK;
        /* This element is only masked, so the tensor's fault lies in another. */
    }
    input = worst_input(w, node, NULL, false, NULL);
    return input ? tstop_element_worst(w->view, input, element, err) : TSTOP_OK;
}

tstop_status tstop_walk_back(const tstop_view *view, const tstop_view_tensor *damage, tstop_arena *arena,
                             tstop_walk *out, tstop_error *err) {
    walker w = {view, tstop_arena_new(arena, bool, view->tensor_count)};
    /* Inputs come earlier in the graph, so no tensor is met twice. */
    *out = (tstop_walk){.path = tstop_arena_new(arena, const tstop_view_tensor *, view->tensor_count)};
    if (!w.deliberate || !out->path) return tstop_fail_no_memory(err);
    TSTOP_TRY(mark_deliberate(&w, err));
    TSTOP_TRY(tstop_element_worst(view, damage, &out->origin, err));
    do {
        out->path[out->length++] = out->origin.tensor;
        TSTOP_TRY(step_back(&w, &out->origin, err));
    } while (out->origin.tensor != out->path[out->length - 1]);
    out->mask = out->origin.tensor->injected ? NULL : mask_read_by(&w, &out->origin);
    return TSTOP_OK;
}
