#include "debug/trace/cause.h"

#include <math.h>
#include <string.h>

#include "debug/trace/branch.h"
#include "debug/trace/lead.h"
#include "debug/trace/reach.h"

static void conclude(tstop_cause *cause, const char *kind, const char *what, const char *fix) {
    cause->kind = kind;
    if (what) cause->what = what;
    if (fix) cause->fix = fix;
}

static bool is_zero(const tstop_element *e, size_t input) {
    return input < e->input_count && tstop_counts_as_zero(e->tensor, e->inputs[input]);
}

/* What the op says of itself, which the rest refines. */
static void ask_op(const tstop_element *e, tstop_cause *cause) {
    const tstop_op *op = tstop_view_op(e->tensor->node);
    if (!op) { /* It is another framework's, so an Inf may as well come from a log or a division. */
        conclude(cause, "unexplained",
                 isnan(e->value) ? "made NaN from finite values" : "made Inf from finite values",
                 "Check the size and the range of its inputs");
        return;
    }
    conclude(cause, "overflow", isnan(e->value) ? "made NaN from finite values" : "overflowed",
             "Check the size of its inputs, or lower the learning rate");
    if (!op->reason || (!e->input_count && tstop_op_is_elementwise(op))) return;
    tstop_reason reason = op->reason(e->input_count ? e->inputs : NULL);
    conclude(cause, "overflow", reason.cause, reason.remedy);
}

static void explain_given(const tstop_view *view, const tstop_view_tensor *tensor, tstop_cause *cause) {
    Tstop__Role role = tensor->node->role;
    if (tensor->injected)
        conclude(cause, "injected", NULL, "Inject a finite one in the stepper, or skip the step");
    else if (role == TSTOP__ROLE__ROLE_FEED)
        conclude(cause, "bad_input", NULL, "Mend or skip the record, or check the preprocessing");
    else if (role != TSTOP__ROLE__ROLE_VARIABLE && role != TSTOP__ROLE__ROLE_SLOT)
        conclude(cause, "bad_parameter", NULL, "Give it a finite value");
    else if (view->stop->run->step == 0)
        conclude(cause, "bad_parameter", NULL,
                 "No step has changed it, so check its initialiser, or leave it out of the warm start");
    else
        conclude(cause, "bad_parameter", NULL,
                 "Assign it a finite value, or go back to an earlier checkpoint");
}

/* Where mere size did the harm, the fix lies where the size came from. */
static tstop_status blame_size(tstop_trail *t, tstop_error *err) {
    tstop_cause *cause = t->cause;
    Tstop__Role role = t->source ? t->source->node->role : TSTOP__ROLE__ROLE_COMPUTED;
    bool has_trained = t->view->stop->run->step > 0;
    cause->may_be_divergence = has_trained && !t->is_outlier;
    if (role == TSTOP__ROLE__ROLE_FEED)
        cause->fix = tstop_arena_format(
            t->arena, t->is_outlier ? "Mend or skip that record, or clip %s" : "Scale %s down to about 1",
            t->source->name);
    else if (role == TSTOP__ROLE__ROLE_HYPERPARAMETER)
        cause->fix = tstop_arena_format(t->arena, "Lower %s", t->source->node->name);
    else if (role == TSTOP__ROLE__ROLE_VARIABLE && !has_trained)
        cause->fix =
            "The weights were that large from the start, so check their initialiser or the warm start";
    else if (role == TSTOP__ROLE__ROLE_VARIABLE)
        cause->fix = "Lower the learning rate, or clip the gradients, from a step before the weights grew";
    return cause->fix ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status explain_overflow(tstop_trail *t, const tstop_element *e, tstop_error *err) {
    TSTOP_TRY(tstop_follow_largest(t, e, err));
    return blame_size(t, err);
}

static tstop_status explain_mask(tstop_trail *t, const tstop_walk *walk, tstop_error *err) {
    const tstop_element *e = &walk->origin;
    bool is_blank;
    TSTOP_TRY(tstop_is_masked_row(t->view, e, &is_blank, err));
    const char *mask = walk->mask->name;
    const char *what = isnan(e->value)
                           ? tstop_arena_format(t->arena, "turned the deliberate Inf of %s into NaN%s", mask,
                                                is_blank ? ", because the whole row is masked" : "")
                           : tstop_arena_format(t->arena, "passed on the deliberate Inf of %s", mask);
    if (is_blank)
        conclude(t->cause, "masked_row", what,
                 "Leave something unmasked in every row, or mask with a large finite number");
    else if (tstop_op_is(e->tensor->node, "Mul") && isnan(e->value))
        conclude(t->cause, "leaked_mask", what,
                 "0 times Inf is NaN, so mask with where, or with a large finite number");
    else
        conclude(t->cause, "leaked_mask", what,
                 "Keep masked values out of the loss, or mask with a large finite number");
    return what ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status explain_log(tstop_trail *t, const tstop_element *e, tstop_error *err) {
    bool is_pole = isinf(e->value), is_plain = tstop_op_is(e->tensor->node, "Log");
    TSTOP_TRY(
        tstop_follow_operand(t, e, 0, is_pole && is_plain ? TSTOP_WAS_ZERO : TSTOP_WAS_OUT_OF_RANGE, err));
    const char *fix = is_pole && is_plain ? "Add a small epsilon to its input" : NULL;
    if (t->maker == TSTOP_BY_SOFTMAX) fix = "Use log_softmax, or softmax_cross_entropy on the logits";
    if (t->maker == TSTOP_BY_SIGMOID) fix = "Use sigmoid_cross_entropy on the logits";
    if (t->maker == TSTOP_BY_MASK) fix = "Use log_softmax, and mask with a large finite number";
    conclude(t->cause, is_pole ? "log_of_zero" : "out_of_domain", NULL, fix);
    return TSTOP_OK;
}

static tstop_status is_total(const tstop_view *view, const tstop_element *e, size_t input, bool *out,
                             tstop_error *err) {
    tstop_element operand;
    TSTOP_TRY(tstop_element_at(view, tstop_view_input(view, e->tensor->node, input),
                               e->input_positions[input], &operand, err));
    TSTOP_TRY(tstop_skip_copies(view, &operand, err));
    *out = tstop_op_is(operand.tensor->node, "ReduceSum ReduceMean MatMul");
    return TSTOP_OK;
}

static tstop_status explain_division(tstop_trail *t, const tstop_element *e, size_t divisor,
                                     tstop_error *err) {
    bool is_mean = divisor == 1 && is_zero(e, 0);
    for (size_t i = 0; i < 2 && is_mean; i++) TSTOP_TRY(is_total(t->view, e, i, &is_mean, err));
    if (is_mean)
        conclude(t->cause, "mean_of_nothing", "took a mean over nothing, dividing a sum of 0 by a count of 0",
                 "Divide by maximum(count, 1), or leave out what is empty");
    else
        conclude(t->cause, "division_by_zero", NULL, NULL);
    TSTOP_TRY(tstop_follow_operand(t, e, divisor, TSTOP_WAS_ZERO, err));
    /* An epsilon after the root would only move the fault to its gradient. */
    if (t->cause->lead_count && tstop_op_is(t->cause->leads[0].tensor->node, "Sqrt"))
        t->cause->fix = "Add a small epsilon under the divisor's root: sqrt(x + 1e-12)";
    return TSTOP_OK;
}

static tstop_status explain_domain(tstop_trail *t, const tstop_element *e, tstop_error *err) {
    conclude(t->cause, "out_of_domain", NULL, NULL);
    return tstop_follow_operand(t, e, 0, TSTOP_WAS_OUT_OF_RANGE, err);
}

static tstop_status explain_fold(tstop_trail *t, const tstop_element *e, tstop_error *err) {
    tstop_operand terms;
    TSTOP_TRY(tstop_element_operand(t->view, e, 0, &terms, err));
    if (terms.holds.count) {
        t->cause->what = "overflowed";
        return explain_overflow(t, e, err);
    }
    t->cause->kind = "mean_of_nothing";
    if (tstop_op_is(e->tensor->node, "MaxPool AveragePool")) return TSTOP_OK;
    t->cause->what = tstop_op_is(e->tensor->node, "ReduceMean")
                         ? "took a mean over nothing, as its input is empty"
                         : "had nothing to choose from, as its input is empty";
    t->cause->fix = "Check the slice or the shape that left it empty";
    return TSTOP_OK;
}

static tstop_status explain_batch_norm(tstop_trail *t, const tstop_element *e, tstop_error *err) {
    enum { VARIANCE = 4 };
    tstop_operand variance;
    TSTOP_TRY(tstop_element_operand(t->view, e, VARIANCE, &variance, err));
    if (variance.holds.highest.value >= 0) return explain_overflow(t, e, err);
    conclude(t->cause, "running_statistics", "met a negative variance",
             "Check where its moving variance was loaded from");
    return tstop_follow_operand(t, e, VARIANCE, TSTOP_WAS_OUT_OF_RANGE, err);
}

static tstop_status explain_forward(tstop_trail *t, const tstop_element *e, const Tstop__Node *damage,
                                    tstop_error *err) {
    const Tstop__Node *node = e->tensor->node;
    if (tstop_op_is(node, "Log Log1p")) return explain_log(t, e, err);
    if (tstop_op_is(node, "Div") && is_zero(e, 1)) return explain_division(t, e, 1, err);
    if (tstop_op_is(node, "Reciprocal Pow") && is_zero(e, 0)) return explain_division(t, e, 0, err);
    if (tstop_op_is(node, "Sqrt Pow Acos Asin") && isnan(e->value)) return explain_domain(t, e, err);
    if (tstop_op_is(node, "ReduceMean ReduceMax ReduceMin MaxPool AveragePool"))
        return explain_fold(t, e, err);
    if (tstop_op_is(node, "BatchNormalization")) return explain_batch_norm(t, e, err);
    if (tstop_op_is(node, "Exp Expm1 Sinh Cosh"))
        conclude(t->cause, "exp_overflow", NULL,
                 "Clip its input, or use softmax, logsumexp or softplus, which do not overflow");
    if (tstop_op_is(node, "PartialMoments BatchMoments")) {
        t->cause->kind = "running_statistics";
        if (tstop_op_is(damage, "ApplyMovingAverage"))
            t->cause->what = "would spoil the running statistics though the loss is finite: a variance is "
                             "more than its dtype holds";
    }
    return explain_overflow(t, e, err);
}

/* The element of the forward op that an element of its gradient stands for. It has no inputs if none does. */
static tstop_status find_forward_element(const tstop_view *view, const tstop_element *gradient,
                                         tstop_element *out, tstop_error *err) {
    size_t node;
    const tstop_view_tensor *result =
        tstop_forward_node(view, gradient->tensor->node, &node) ? tstop_view_output(view, node, 0) : NULL;
    *out = (tstop_element){0};
    if (!result || !tstop_shape_equal(&result->type.shape, &gradient->tensor->type.shape)) return TSTOP_OK;
    return tstop_element_at(view, result, gradient->position, out, err);
}

static tstop_status explain_backward(tstop_trail *t, const tstop_element *e, tstop_error *err) {
    tstop_element forward;
    TSTOP_TRY(find_forward_element(t->view, e, &forward, err));
    const Tstop__Node *node = forward.input_count ? forward.tensor->node : NULL;
    if (node && !isfinite(forward.value)) {
        /* The loss did not see this value, but the gradient did. */
        ask_op(&forward, t->cause);
        return explain_forward(t, &forward, e->tensor->node, err);
    }
    if (node && tstop_op_is(node, "Sqrt Pow") && is_zero(&forward, 0)) {
        conclude(t->cause, "infinite_slope", "has an infinite slope at 0",
                 "Add a small epsilon to its input, as in sqrt(x + 1e-12)");
        return tstop_follow_operand(t, &forward, 0, TSTOP_WAS_ZERO, err);
    }
    if (node && tstop_op_is(node, "Acos Asin") && fabs(forward.inputs[0]) == 1) {
        conclude(t->cause, "infinite_slope",
                 forward.inputs[0] > 0 ? "has an infinite slope at 1" : "has an infinite slope at -1",
                 "Clip its input to just inside the range: clip(x, -1 + 1e-6, 1 - 1e-6)");
        return tstop_follow_operand(t, &forward, 0, TSTOP_WAS_OUT_OF_RANGE, err);
    }
    if (node && tstop_op_is(node, "Atan2") && is_zero(&forward, 0) && is_zero(&forward, 1)) {
        conclude(t->cause, "infinite_slope", "has no slope at (0, 0)",
                 "Add a small epsilon to its second input");
        return tstop_follow_operand(t, &forward, 1, TSTOP_WAS_ZERO, err);
    }
    conclude(t->cause, "gradient_overflow", "overflowed in its gradient",
             node && tstop_op_is(node, "Div Reciprocal Log")
                 ? "Add a small epsilon to what it divides by, or takes the log of"
                 : "Scale the loss down, or lower the learning rate");
    return explain_overflow(t, e, err);
}

static tstop_status explain_update(tstop_trail *t, const tstop_element *e, tstop_error *err) {
    const Tstop__Node *node = e->tensor->node;
    t->cause->kind = "optimiser_overflow";
    bool is_adam = tstop_op_is(node, "ApplyAdam");
    if (!is_adam && !tstop_op_is(node, "ApplyRMSProp ApplyRMSPropMomentum"))
        return explain_overflow(t, e, err);
    /* The state comes first, then the gradient, the rate, one decay or two, and epsilon. */
    size_t gradient = node->outputs, epsilon = gradient + (is_adam ? 4 : 3), square = is_adam ? 2 : 1;
    if (e->tensor->output == square) {
        conclude(t->cause, "optimiser_overflow", "overflowed when it squared the gradient",
                 "Clip the gradients, or scale the loss down");
        TSTOP_TRY(tstop_follow_operand(t, e, gradient, TSTOP_WAS_LARGE, err));
        return blame_size(t, err);
    }
    tstop_operand guard, slope;
    TSTOP_TRY(tstop_element_operand(t->view, e, epsilon, &guard, err));
    TSTOP_TRY(tstop_element_operand(t->view, e, gradient, &slope, err));
    if (!guard.holds.finite || !tstop_counts_as_zero(e->tensor, guard.holds.largest.value) ||
        fabs(slope.holds.largest.value) >= 1) {
        conclude(t->cause, "optimiser_overflow", "took a step too large for the weights to hold",
                 "Lower the learning rate");
        return explain_overflow(t, e, err);
    }
    conclude(t->cause, "division_by_zero",
             "divided by 0, as the gradient's mean square and epsilon are both 0 in its dtype",
             "Raise epsilon, to 1e-8 or more");
    return tstop_follow_operand(t, e, epsilon, TSTOP_WAS_ZERO, err);
}

/* Looks at the gradient ops nearest to the origin: those of one forward op. */
static tstop_status find_chooser(const tstop_view *view, const tstop_walk *walk, const Tstop__Node **chooser,
                                 tstop_error *err) {
    const char *forward = NULL;
    *chooser = NULL;
    for (size_t i = walk->length; i-- > 0 && !*chooser;) {
        const Tstop__Node *node = walk->path[i]->node;
        if (node->phase != TSTOP__PHASE__PHASE_BACKWARD) continue;
        if (forward && strcmp(forward, node->forward) != 0) break;
        forward = node->forward;
        tstop_element link;
        TSTOP_TRY(tstop_element_at(view, walk->path[i], walk->positions[i], &link, err));
        TSTOP_TRY(tstop_find_chooser(view, &link, chooser, err));
    }
    return TSTOP_OK;
}

static tstop_status explain_unselected(tstop_trail *t, const tstop_walk *walk, tstop_error *err) {
    const Tstop__Node *chooser;
    TSTOP_TRY(find_chooser(t->view, walk, &chooser, err));
    if (!chooser) return TSTOP_OK;
    const char *fix = tstop_arena_format(
        t->arena,
        "%s drops that value, but the gradient still passes through the branch that is not taken, and 0 "
        "times NaN or Inf is NaN. %s",
        chooser->name,
        tstop_op_is(chooser, "Where") ? "Make the branch's input safe first: where(ok, f(where(ok, x, 1)), 0)"
                                      : "Clip the input, and not the result");
    conclude(t->cause, "unselected_branch", NULL, fix);
    t->cause->may_be_divergence = false;
    return fix ? TSTOP_OK : tstop_fail_no_memory(err);
}

tstop_status tstop_find_cause(const tstop_view *view, const tstop_walk *walk, tstop_arena *arena,
                              tstop_cause *out, tstop_error *err) {
    const tstop_element *origin = &walk->origin;
    const Tstop__Node *node = origin->tensor->node;
    tstop_trail trail = {.view = view, .arena = arena, .cause = out};
    *out = (tstop_cause){0};
    if (origin->tensor->injected ||
        (node->role != TSTOP__ROLE__ROLE_COMPUTED && node->role != TSTOP__ROLE__ROLE_UPDATE)) {
        explain_given(view, origin->tensor, out);
        return origin->tensor->injected ? TSTOP_OK : explain_unselected(&trail, walk, err);
    }
    ask_op(origin, out);
    if (walk->mask)
        TSTOP_TRY(explain_mask(&trail, walk, err));
    else if (node->phase == TSTOP__PHASE__PHASE_BACKWARD)
        TSTOP_TRY(explain_backward(&trail, origin, err));
    else if (node->phase == TSTOP__PHASE__PHASE_UPDATE)
        TSTOP_TRY(explain_update(&trail, origin, err));
    else
        TSTOP_TRY(explain_forward(&trail, origin, walk->path[0]->node, err));
    return explain_unselected(&trail, walk, err);
}
