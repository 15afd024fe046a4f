#include "debug/trace/sentence.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void say_held(const Tstop__Incident *incident, tstop_text *out) {
    tstop_text_format(out, "Held at step %" PRId64 ", %s. ", incident->step,
                      incident->weights_intact ? "weights intact" : "with weights that were bad before it");
}

static void say_number(double value, tstop_text *out) {
    if (isnan(value))
        tstop_text_append(out, "NaN");
    else if (isinf(value))
        tstop_text_append(out, value > 0 ? "Inf" : "-Inf");
    else
        tstop_text_format(out, "%.6g", value);
}

/* "[37, 4]", or nothing for a scalar. */
static void say_index(const tstop_shape *shape, size_t position, tstop_text *out) {
    size_t stride = tstop_shape_count(shape);
    for (int i = 0; i < shape->rank; i++) {
        stride /= (size_t)shape->dims[i];
        tstop_text_format(out, "%s%zu", i ? ", " : "[", position / stride);
        position %= stride;
    }
    if (shape->rank) tstop_text_append(out, "]");
}

static void say_element(const tstop_view_tensor *tensor, size_t position, tstop_text *out) {
    tstop_text_append(out, tensor->name);
    say_index(&tensor->type.shape, position, out);
}

/* " (LEAD mlp.json:9)", or nothing if the place is not known. */
static void say_place(const char *lead, const Tstop__Link *link, tstop_text *out) {
    const char *slash = strrchr(link->file, '/');
    if (*link->file) tstop_text_format(out, " (%s%s:%u)", lead, slash ? slash + 1 : link->file, link->line);
}

static const char *remedy_for_given(const Tstop__Node *node) {
    switch (node->role) {
    case TSTOP__ROLE__ROLE_FEED: return "Check the data and its preprocessing, or skip the batch";
    case TSTOP__ROLE__ROLE_VARIABLE:
    case TSTOP__ROLE__ROLE_SLOT: return "Check how it was initialised or loaded";
    default: return "Give it a finite value";
    }
}

/* For an origin that no op computed. */
static void say_given(const Tstop__Incident *incident, const tstop_element *origin, tstop_text *out) {
    tstop_text_append(out, incident->phase == TSTOP__PHASE__PHASE_INPUT ? "The batch holds "
                                                                        : "The step began with ");
    say_number(origin->value, out);
    tstop_text_append(out, " at ");
    say_element(origin->tensor, origin->position, out);
    bool is_constant = origin->tensor->node->role == TSTOP__ROLE__ROLE_CONSTANT;
    say_place(is_constant ? "" : "first used at ", incident->chain[0], out);
    tstop_text_format(out, ". %s.", remedy_for_given(origin->tensor->node));
}

static void say_injected(const tstop_element *origin, tstop_text *out) {
    tstop_text_append(out, "An injected value holds ");
    say_number(origin->value, out);
    tstop_text_append(out, " at ");
    say_element(origin->tensor, origin->position, out);
    tstop_text_append(
        out, ". Inject a finite one in the stepper, or skip the step. The journal says who injected it.");
}

/* A lone input is what the op stumbled on. With several, their values say more than their names. */
static void say_where(const tstop_view *view, const tstop_element *origin, tstop_text *out) {
    if (origin->input_count == 1) {
        tstop_text_append(out, " at ");
        say_element(tstop_view_input(view, origin->tensor->node, 0), origin->input_positions[0], out);
        return;
    }
    if (origin->tensor->type.shape.rank) tstop_text_append(out, " at its element ");
    say_index(&origin->tensor->type.shape, origin->position, out);
    for (size_t i = 0; i < origin->input_count; i++) {
        tstop_text_append(out, i ? " and " : ", given ");
        say_number(origin->inputs[i], out);
    }
}

/* Says the cause, and returns the remedy. */
static const char *say_cause(const tstop_walk *walk, tstop_text *out) {
    const tstop_element *origin = &walk->origin;
    if (walk->mask && isnan(origin->value)) {
        tstop_text_format(out, " turned the deliberate Inf of %s into NaN", walk->mask->name);
        return "Leave something unmasked in every row, or mask with a large finite number";
    }
    if (walk->mask) {
        tstop_text_format(out, " passed on the deliberate Inf of %s", walk->mask->name);
        return "Keep masked values out of the loss, or mask with a large finite number";
    }
    const tstop_op *op = tstop_view_op(origin->tensor->node);
    bool can_ask = op && op->reason && (origin->input_count || !tstop_op_is_elementwise(op));
    tstop_reason reason =
        can_ask ? op->reason(origin->input_count ? origin->inputs : NULL) : (tstop_reason){0};
    if (reason.cause) {
        tstop_text_format(out, " %s", reason.cause);
    } else {
        tstop_text_append(out, " made ");
        say_number(origin->value, out);
        tstop_text_append(out, " from finite values");
    }
    return reason.remedy ? reason.remedy : "Check the size of its inputs, or lower the learning rate";
}

void tstop_say_traced(const Tstop__Incident *incident, const tstop_view *view, const tstop_walk *walk,
                      tstop_text *out) {
    const Tstop__Node *node = walk->origin.tensor->node;
    say_held(incident, out);
    if (walk->origin.tensor->injected) {
        say_injected(&walk->origin, out);
        return;
    }
    if (node->role != TSTOP__ROLE__ROLE_COMPUTED && node->role != TSTOP__ROLE__ROLE_UPDATE) {
        say_given(incident, &walk->origin, out);
        return;
    }
    bool is_gradient = incident->phase == TSTOP__PHASE__PHASE_BACKWARD && *node->forward;
    if (is_gradient)
        tstop_text_format(out, "In the gradient of %s", node->forward);
    else
        tstop_text_append(out, node->name);
    say_place("", incident->chain[0], out);
    if (is_gradient) tstop_text_format(out, ", %s", node->name);
    const char *remedy = say_cause(walk, out);
    say_where(view, &walk->origin, out);
    /* The gradient's own op is not in the user's code, so its remedy would not help. */
    if (is_gradient && !walk->mask)
        tstop_text_format(out,
                          ". Keep the input of %s away from where its slope is infinite, even in a "
                          "branch that is not taken.",
                          node->forward);
    else
        tstop_text_format(out, ". %s.", remedy);
}

void tstop_say_not_reproduced(const Tstop__Incident *incident, const char *damage, tstop_text *out) {
    say_held(incident, out);
    tstop_text_format(
        out,
        "%s was not finite, but a replay of the step came out clean. A fault that does not come "
        "again points to the hardware or to a race. Skip the step, and test this machine.",
        damage);
}

void tstop_say_untraced(const Tstop__Incident *incident, const char *damage, const char *obstacle,
                        tstop_text *out) {
    say_held(incident, out);
    tstop_text_format(out, "%s is not finite, and its origin could not be traced: %s.", damage, obstacle);
}
