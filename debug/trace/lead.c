#include "debug/trace/lead.h"

#include <math.h>

#include "base/text.h"
#include "debug/trace/reach.h"

/* A given value of this size is worth naming, and so is a row this many times beyond all others. */
static const double NOTABLE_SIZE = 50, OUTLIER_FACTOR = 10;
/* A logit this far down was masked, and an error this small, relative to the operands, is rounding. */
static const double MASKED_GAP = 1e8, ROUNDING = 1e-5;

/* One move back: what there is to say of an element, and where the trail goes from it. */
typedef struct {
    const char *clause;              /* NULL if it only passed the flaw on */
    const tstop_view_tensor *tensor; /* NULL at the end */
    size_t position;
    tstop_flaw flaw;
} move;

static TSTOP_PRINTF(4, 5) tstop_status
    say(tstop_trail *t, move *m, tstop_error *err, const char *format, ...) {
    tstop_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    tstop_text_vformat(&text, format, arguments);
    va_end(arguments);
    m->clause = text.failed ? NULL : tstop_arena_strdup(t->arena, tstop_text_string(&text));
    tstop_text_release(&text);
    return m->clause ? TSTOP_OK : tstop_fail_no_memory(err);
}

static void go_to(move *m, const tstop_operand *operand, tstop_flaw flaw) {
    m->tensor = operand->holds.finite ? operand->region.tensor : NULL;
    m->position = operand->holds.largest.position;
    m->flaw = flaw;
}

static void credit(tstop_trail *t, tstop_maker maker) {
    if (t->maker == TSTOP_BY_OTHER) t->maker = maker;
}

static bool is_given(const tstop_view_tensor *tensor) {
    return tensor->injected || tensor->node->n_inputs == 0;
}

static const char *whereabouts(const tstop_view_tensor *tensor) {
    if (tensor->injected) return ", as it was injected";
    return tensor->node->role == TSTOP__ROLE__ROLE_FEED ? " in the batch" : "";
}

tstop_status tstop_skip_copies(const tstop_view *view, tstop_element *element, tstop_error *err) {
    while (!is_given(element->tensor)) {
        const Tstop__Node *node = element->tensor->node;
        const tstop_op *op = tstop_view_op(node);
        if (!(op && op->is_view) && !tstop_op_is(node, "Cast Expand ExpandLike Transpose Slice Tile")) break;
        tstop_operand from;
        TSTOP_TRY(tstop_element_operand(view, element, 0, &from, err));
        if (from.holds.count != 1 || !from.holds.finite || from.holds.largest.value != element->value) break;
        TSTOP_TRY(tstop_element_at(view, from.region.tensor, from.holds.largest.position, element, err));
    }
    return TSTOP_OK;
}

/* The largest magnitude in the batch's other rows, or NaN if it has none. */
static tstop_status size_of_other_rows(const tstop_view *view, const tstop_element *e, double *size,
                                       tstop_error *err) {
    const tstop_shape *shape = &e->tensor->type.shape;
    *size = NAN;
    if (e->tensor->node->role != TSTOP__ROLE__ROLE_FEED || shape->rank == 0) return TSTOP_OK;
    int64_t row = (int64_t)e->position / tstop_shape_stride(shape, 0);
    const tstop_range sides[] = {{0, 1, row}, {row + 1, 1, shape->dims[0] - row - 1}};
    for (size_t i = 0; i < 2; i++) {
        tstop_region rows = {e->tensor, tstop_slice_all(shape)};
        rows.slice.axes[0] = sides[i];
        tstop_survey found;
        TSTOP_TRY(tstop_region_survey(view, &rows, &found, err));
        if (found.finite) *size = fmax(*size, fabs(found.largest.value));
    }
    return TSTOP_OK;
}

static tstop_status name_source(tstop_trail *t, const tstop_element *e, move *m, tstop_error *err) {
    double others;
    TSTOP_TRY(size_of_other_rows(t->view, e, &others, err));
    t->is_outlier = fabs(e->value) > OUTLIER_FACTOR * fmax(others, 1) && !isnan(others);
    if (!t->is_outlier && fabs(e->value) < NOTABLE_SIZE) return TSTOP_OK;
    t->source = e->tensor;
    if (t->is_outlier)
        return say(t, m, err, "is %.6g in the batch, whose other rows stay within %.3g of 0", e->value,
                   others);
    return say(t, m, err, "is %.6g%s", e->value, whereabouts(e->tensor));
}

/* Among the inputs [first, end). */
static tstop_status find_largest(const tstop_view *view, const tstop_element *e, size_t first, size_t end,
                                 move *m, tstop_error *err) {
    double largest = 0;
    for (size_t i = first; i < end; i++) {
        tstop_operand operand;
        TSTOP_TRY(tstop_element_operand(view, e, i, &operand, err));
        if (!operand.holds.finite || !tstop_dtype_is_float(operand.region.tensor->type.dtype)) continue;
        bool is_divisor = tstop_op_is(e->tensor->node, i == 1 ? "Div" : "Reciprocal");
        double size = is_divisor ? 1 / fabs(operand.holds.largest.value) : fabs(operand.holds.largest.value);
        if (size <= largest || (i == 1 && tstop_op_is(e->tensor->node, "Pow") && size < NOTABLE_SIZE))
            continue;
        largest = size;
        go_to(m, &operand, is_divisor ? TSTOP_WAS_ZERO : TSTOP_WAS_LARGE);
    }
    return TSTOP_OK;
}

static tstop_status explain_large(tstop_trail *t, const tstop_element *e, move *m, tstop_error *err) {
    if (is_given(e->tensor)) return name_source(t, e, m, err);
    /* Nothing before a small value is to blame for a large one. After a norm only gamma and beta can be. */
    if (fabs(e->value) <= 1) return TSTOP_OK;
    if (tstop_op_is(e->tensor->node, "LayerNormalization GroupNormalization BatchNormalization"))
        return find_largest(t->view, e, 1, 3, m, err);
    TSTOP_TRY(find_largest(t->view, e, 0, e->tensor->node->n_inputs, m, err));
    if (tstop_op_is(e->tensor->node, "Exp") && e->input_count)
        return say(t, m, err, "is %.6g, the exponential of %.6g", e->value, e->inputs[0]);
    if (m->tensor && m->flaw == TSTOP_WAS_ZERO && e->input_count)
        return say(t, m, err, "is %.6g, from a division by %.6g", e->value, e->inputs[e->input_count - 1]);
    return TSTOP_OK;
}

static const char *how_small(const tstop_element *e) {
    return tstop_counts_as_zero(e->tensor, e->value) ? "underflowed" : "is tiny";
}

static tstop_status explain_softmax(tstop_trail *t, const tstop_element *e, const tstop_operand *row, move *m,
                                    tstop_error *err) {
    if (e->position >= tstop_shape_count(&row->region.tensor->type.shape)) return TSTOP_OK;
    tstop_element logit;
    TSTOP_TRY(tstop_element_at(t->view, row->region.tensor, e->position, &logit, err));
    double gap = row->holds.highest.value - logit.value;
    if (gap >= MASKED_GAP && fabs(row->holds.highest.value) < gap * ROUNDING) {
        credit(t, TSTOP_BY_MASK);
        return say(t, m, err, "is 0 because its logit is masked");
    }
    credit(t, TSTOP_BY_SOFTMAX);
    go_to(m, row, TSTOP_WAS_LARGE);
    m->position =
        fabs(logit.value) > fabs(row->holds.highest.value) ? logit.position : row->holds.highest.position;
    if (e->value == 1) return say(t, m, err, "rounded to 1 because its logit is far above the others");
    return say(t, m, err, "%s because its logit is %.6g below the largest", how_small(e), round(gap));
}

/* For the functions that flatten out at 0, 1 or -1. It leaves `m` alone for any other. */
static tstop_status explain_saturation(tstop_trail *t, const tstop_element *e, move *m, tstop_error *err) {
    const Tstop__Node *node = e->tensor->node;
    bool is_flat = fabs(e->value) == 1
                       ? tstop_op_is(node, "Softmax Sigmoid Tanh")
                       : fabs(e->value) < ROUNDING && tstop_op_is(node, "Softmax Sigmoid Exp Softplus");
    tstop_operand input = {0};
    if (is_flat) TSTOP_TRY(tstop_element_operand(t->view, e, 0, &input, err));
    if (!input.holds.finite) return TSTOP_OK;
    if (tstop_op_is(node, "Softmax")) return explain_softmax(t, e, &input, m, err);
    if (tstop_op_is(node, "Sigmoid")) credit(t, TSTOP_BY_SIGMOID);
    go_to(m, &input, TSTOP_WAS_LARGE);
    if (fabs(e->value) == 1)
        return say(t, m, err, "rounded to %g because its input is %.6g", e->value, input.holds.largest.value);
    return say(t, m, err, "%s because its input is %.6g", how_small(e), input.holds.largest.value);
}

static tstop_status explain_cancellation(tstop_trail *t, const tstop_element *e, move *m, tstop_error *err) {
    /* In 1 - p it is p that has something to tell. */
    const tstop_view_tensor *first = tstop_view_input(t->view, e->tensor->node, 0);
    tstop_operand varying;
    TSTOP_TRY(
        tstop_element_operand(t->view, e, first->node->role == TSTOP__ROLE__ROLE_CONSTANT, &varying, err));
    if (fabs(e->inputs[0]) == 1) go_to(m, &varying, TSTOP_WAS_OUT_OF_RANGE);
    if (e->inputs[0] == e->inputs[1])
        return say(t, m, err, "is 0 because both its operands are %.6g", e->inputs[0]);
    return say(t, m, err, "is %.6g because %.9g and %.9g cancel", e->value, e->inputs[0], e->inputs[1]);
}

static tstop_status explain_zero(tstop_trail *t, const tstop_element *e, move *m, tstop_error *err) {
    const Tstop__Node *node = e->tensor->node;
    if (e->tensor->type.dtype == TSTOP_BOOL) return say(t, m, err, "is false%s", whereabouts(e->tensor));
    if (is_given(e->tensor)) return say(t, m, err, "is %.6g%s", e->value, whereabouts(e->tensor));
    TSTOP_TRY(explain_saturation(t, e, m, err));
    if (m->clause) return TSTOP_OK;
    if (tstop_op_is(node, "Relu") && e->input_count && e->inputs[0] < 0)
        return say(t, m, err, "is 0 because its input is negative, %.6g", e->inputs[0]);
    if (tstop_op_is(node, "Add Sub") && e->input_count == 2 && fabs(e->value) < ROUNDING * fabs(e->inputs[0]))
        return explain_cancellation(t, e, m, err);
    for (size_t i = tstop_op_is(node, "Where"); i < node->n_inputs; i++) {
        tstop_operand operand;
        TSTOP_TRY(tstop_element_operand(t->view, e, i, &operand, err));
        if (!operand.region.tensor || operand.holds.zeros < operand.holds.count) continue;
        go_to(m, &operand, TSTOP_WAS_ZERO);
        if (!tstop_op_is(node, "ReduceSum ReduceMean") || operand.holds.count == 1) return TSTOP_OK;
        return say(t, m, err, "is 0 because all %zu of its terms are", operand.holds.count);
    }
    if (tstop_op_is(node, "Mul") && e->input_count == 2 && e->value == 0)
        return say(t, m, err, "underflowed as the product of %.6g and %.6g", e->inputs[0], e->inputs[1]);
    return TSTOP_OK;
}

static tstop_status explain_range(tstop_trail *t, const tstop_element *e, move *m, tstop_error *err) {
    if (is_given(e->tensor)) return say(t, m, err, "is %.9g%s", e->value, whereabouts(e->tensor));
    TSTOP_TRY(explain_saturation(t, e, m, err));
    if (m->clause) return TSTOP_OK;
    if (fabs(e->value) > 1 && fabs(e->value) < 1 + ROUNDING) {
        credit(t, TSTOP_BY_ROUNDING);
        return say(t, m, err, "is %.9g, past %g by rounding alone", e->value, copysign(1, e->value));
    }
    if (!tstop_op_is(e->tensor->node, "Sub") || e->input_count != 2) return TSTOP_OK;
    if (fabs(e->value) > ROUNDING * fabs(e->inputs[0]))
        return say(t, m, err, "is %.6g, which is %.6g less %.6g", e->value, e->inputs[0], e->inputs[1]);
    credit(t, TSTOP_BY_ROUNDING);
    return say(t, m, err, "is %.6g, the rounding error of %.9g less %.9g", e->value, e->inputs[0],
               e->inputs[1]);
}

/* Once the leads are full each new one replaces the last, as the two ends of a trail say the most. */
static void add_lead(tstop_cause *cause, const tstop_element *e, const char *clause) {
    if (cause->lead_count < TSTOP_MAX_LEADS) cause->lead_count++;
    cause->leads[cause->lead_count - 1] = (tstop_lead){e->tensor, e->position, e->value, clause};
}

/* Each move goes to an input, which lies earlier in the graph, so it ends. */
static tstop_status follow(tstop_trail *t, move next, tstop_error *err) {
    for (bool is_first = true; next.tensor; is_first = false) {
        tstop_element e;
        TSTOP_TRY(tstop_element_at(t->view, next.tensor, next.position, &e, err));
        TSTOP_TRY(tstop_skip_copies(t->view, &e, err));
        tstop_flaw flaw = next.flaw;
        next = (move){0};
        switch (flaw) {
        case TSTOP_WAS_ZERO: TSTOP_TRY(explain_zero(t, &e, &next, err)); break;
        case TSTOP_WAS_LARGE: TSTOP_TRY(explain_large(t, &e, &next, err)); break;
        case TSTOP_WAS_OUT_OF_RANGE: TSTOP_TRY(explain_range(t, &e, &next, err)); break;
        }
        if (is_first && !next.clause) TSTOP_TRY(say(t, &next, err, "is %.6g", e.value));
        if (next.clause) add_lead(t->cause, &e, next.clause);
    }
    return TSTOP_OK;
}

tstop_status tstop_follow_operand(tstop_trail *trail, const tstop_element *element, size_t input,
                                  tstop_flaw flaw, tstop_error *err) {
    tstop_operand operand;
    move first = {0};
    TSTOP_TRY(tstop_element_operand(trail->view, element, input, &operand, err));
    go_to(&first, &operand, flaw);
    return follow(trail, first, err);
}

tstop_status tstop_follow_largest(tstop_trail *trail, const tstop_element *element, tstop_error *err) {
    move first = {0};
    TSTOP_TRY(find_largest(trail->view, element, 0, element->tensor->node->n_inputs, &first, err));
    return follow(trail, first, err);
}
