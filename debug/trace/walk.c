#include "debug/trace/walk.h"

#include <math.h>

#include "debug/trace/branch.h"
#include "debug/trace/reach.h"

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

static bool has_bad_input(const walker *w, const Tstop__Node *node, bool deliberate) {
    for (size_t i = 0; i < node->n_inputs; i++) {
        const tstop_view_tensor *input = tstop_view_input(w->view, node, i);
        if (input && is_deliberate(w, input) == deliberate && tstop_tensor_severity(input) != TSTOP_FINITE)
            return true;
    }
    return false;
}

typedef struct {
    const tstop_view_tensor *tensor; /* NULL if there is none */
    tstop_pick pick;
} suspect;

/* The worst element that `element` was computed from, among the inputs that are deliberate, or those that are
 * not. Among equals the earliest wins, which takes a gradient op to the value that the forward pass saved. */
static tstop_status worst_operand(const walker *w, const tstop_element *element, bool deliberate,
                                  suspect *worst, tstop_error *err) {
    *worst = (suspect){0};
    for (size_t i = 0; i < element->tensor->node->n_inputs; i++) {
        const tstop_view_tensor *input = tstop_view_input(w->view, element->tensor->node, i);
        if (!input || is_deliberate(w, input) != deliberate || tstop_tensor_severity(input) == TSTOP_FINITE)
            continue;
        tstop_operand operand;
        TSTOP_TRY(tstop_element_operand(w->view, element, i, &operand, err));
        tstop_severity found = tstop_value_severity(operand.holds.worst.value);
        tstop_severity so_far = tstop_value_severity(worst->pick.value);
        bool is_earlier =
            worst->tensor && found == so_far && input->node_position < worst->tensor->node_position;
        if (found > so_far || is_earlier) *worst = (suspect){input, operand.holds.worst};
    }
    return TSTOP_OK;
}

static tstop_status mark_deliberate(walker *w, tstop_error *err) {
    const tstop_view *view = w->view;
    for (size_t i = 0; i < view->tensor_count; i++) w->deliberate[i] = tstop_is_mask(&view->tensors[i]);
    for (size_t i = 0; i < view->tensor_count; i++) {
        const tstop_view_tensor *tensor = &view->tensors[i];
        if (tstop_tensor_severity(tensor) != TSTOP_INF || tensor->injected ||
            !has_bad_input(w, tensor->node, true) || has_bad_input(w, tensor->node, false))
            continue;
        /* Its Inf may still be its own, as when Exp overflows beside a mask. */
        tstop_element element;
        suspect mask;
        TSTOP_TRY(tstop_element_worst(view, tensor, &element, err));
        TSTOP_TRY(worst_operand(w, &element, true, &mask, err));
        w->deliberate[i] = mask.tensor != NULL;
    }
    return TSTOP_OK;
}

/* An Inf that `where` dropped did no harm until a gradient made NaN of it, so that gradient is the origin. */
static tstop_status revives_dropped_inf(const walker *w, const tstop_element *element, const suspect *input,
                                        bool *revives, tstop_error *err) {
    const Tstop__Node *chooser = NULL;
    if (isinf(input->pick.value) && input->tensor->node->phase == TSTOP__PHASE__PHASE_FORWARD &&
        input->tensor->node->role == TSTOP__ROLE__ROLE_COMPUTED && !input->tensor->injected)
        TSTOP_TRY(tstop_find_chooser(w->view, element, &chooser, err));
    *revives = chooser != NULL;
    return TSTOP_OK;
}

/* Finds the element that passed the fault to the walk's last. There is none at the origin. */
static tstop_status step_back(const walker *w, tstop_walk *walk, suspect *next, tstop_error *err) {
    const tstop_element *element = &walk->origin;
    *next = (suspect){0};
    if (element->tensor->injected) return TSTOP_OK;
    TSTOP_TRY(worst_operand(w, element, false, next, err));
    if (next->tensor) {
        bool is_origin;
        TSTOP_TRY(revives_dropped_inf(w, element, next, &is_origin, err));
        if (is_origin) *next = (suspect){0};
        return TSTOP_OK;
    }
    /* Where a mask's Inf did the damage unchanged, the op that first took it in is to blame. */
    suspect mask;
    TSTOP_TRY(worst_operand(w, element, true, &mask, err));
    if (mask.tensor && mask.tensor->node->n_inputs > 0 && !isnan(element->value))
        *next = mask;
    else
        walk->mask = mask.tensor;
    return TSTOP_OK;
}

/* Some Inf shows itself to be a mask only at the end of the walk: one in a tensor that has other faults too,
 * or the log of a 0 that blanks a softmax's row. The origin is then the op that made NaN of it. */
static tstop_status cut_at_masks_reader(const tstop_view *view, tstop_walk *walk, tstop_error *err) {
    bool is_log = tstop_op_is(walk->origin.tensor->node, "Log") && !walk->origin.tensor->injected;
    if (isnan(walk->origin.value) || !(walk->mask || is_log)) return TSTOP_OK;
    for (size_t i = walk->length - 1; i-- > 0;) {
        tstop_element reader;
        TSTOP_TRY(tstop_element_at(view, walk->path[i], walk->positions[i], &reader, err));
        if (!isnan(reader.value)) continue;
        bool is_blank;
        TSTOP_TRY(tstop_is_masked_row(view, &reader, &is_blank, err));
        if (!walk->mask && !is_blank) break;
        walk->mask = walk->path[i + 1];
        walk->length = i + 1;
        walk->origin = reader;
        break;
    }
    return TSTOP_OK;
}

tstop_status tstop_walk_from(const tstop_view *view, const tstop_view_tensor *tensor, size_t position,
                             tstop_arena *arena, tstop_walk *out, tstop_error *err) {
    walker w = {view, tstop_arena_new(arena, bool, view->tensor_count)};
    /* Inputs come earlier in the graph, so no tensor is met twice. */
    *out = (tstop_walk){.path = tstop_arena_new(arena, const tstop_view_tensor *, view->tensor_count),
                        .positions = tstop_arena_new(arena, size_t, view->tensor_count)};
    if (!w.deliberate || !out->path || !out->positions) return tstop_fail_no_memory(err);
    TSTOP_TRY(mark_deliberate(&w, err));
    suspect next = {tensor, {.position = position}};
    do {
        TSTOP_TRY(tstop_element_at(view, next.tensor, next.pick.position, &out->origin, err));
        out->positions[out->length] = next.pick.position;
        out->path[out->length++] = next.tensor;
        TSTOP_TRY(step_back(&w, out, &next, err));
    } while (next.tensor);
    return cut_at_masks_reader(view, out, err);
}

tstop_status tstop_walk_back(const tstop_view *view, const tstop_view_tensor *damage, tstop_arena *arena,
                             tstop_walk *out, tstop_error *err) {
    tstop_element worst;
    TSTOP_TRY(tstop_element_worst(view, damage, &worst, err));
    return tstop_walk_from(view, damage, worst.position, arena, out, err);
}
