#include "debug/trace/reach_rules.h"

#include <math.h>

#include "engine/ops/image/window.h"

void tstop_unravel(const tstop_shape *shape, size_t position, int64_t *index) {
    for (int axis = shape->rank; axis-- > 0; position /= (size_t)shape->dims[axis])
        index[axis] = (int64_t)(position % (size_t)shape->dims[axis]);
}

static void pin(tstop_reach *r, int axis, int64_t index) {
    r->slice.axes[axis] = (tstop_range){index, 1, 1};
}

static void free_axis(tstop_reach *r, int axis) {
    r->slice.axes[axis] = (tstop_range){0, 1, r->input->dims[axis]};
}

static int64_t attribute(const tstop_reach *r, const char *name, int64_t fallback) {
    return tstop_node_int(r->attributes, name, fallback);
}

static bool read_axis(const tstop_reach *r, int rank, int64_t fallback, int *axis) {
    tstop_error unfit;
    return tstop_resolve_axis(attribute(r, "axis", fallback), rank, axis, &unfit) == TSTOP_OK;
}

/* NULL if that input was not captured. */
static const tstop_shape *shape_of(const tstop_reach *r, size_t input) {
    if (input >= r->node->n_inputs) return NULL;
    const Tstop__Input *edge = r->node->inputs[input];
    const tstop_view_tensor *tensor = tstop_view_output(r->view, edge->node, edge->output);
    return tensor ? &tensor->type.shape : NULL;
}

/* Lines up the first `axes` of the input with the first `output_axes` of the output, from the right. Axes
 * that were summed away stay whole. */
static void align(tstop_reach *r, int axes, int output_axes) {
    for (int own = axes - 1, other = output_axes - 1; own >= 0 && other >= 0; own--, other--)
        if (r->input->dims[own] == r->output->dims[other]) pin(r, own, r->index[other]);
}

static bool broadcast(tstop_reach *r) {
    align(r, r->input->rank, r->output->rank);
    return true;
}

static bool same_position(tstop_reach *r) {
    if (tstop_shape_count(r->input) != tstop_shape_count(r->output)) return false;
    int64_t index[TSTOP_MAX_RANK];
    tstop_unravel(r->input, r->position, index);
    for (int axis = 0; axis < r->input->rank; axis++) pin(r, axis, index[axis]);
    return true;
}

static bool chosen_branch(tstop_reach *r) {
    r->is_unread = (r->which == 1) != (r->selector != 0);
    return broadcast(r);
}

static bool reduction(tstop_reach *r) {
    tstop_axes axes;
    tstop_error unfit;
    bool folded[TSTOP_MAX_RANK];
    if (tstop_node_axes(r->attributes, "axes", &axes, &unfit) != TSTOP_OK ||
        tstop_resolve_axes(&axes, r->input->rank, folded, &unfit) != TSTOP_OK)
        return false;
    for (int axis = 0, kept = 0; axis < r->input->rank; axis++) {
        if (!folded[axis]) pin(r, axis, r->index[kept]);
        kept += !folded[axis] || r->output->rank == r->input->rank;
    }
    return true;
}

/* Takes the element's own place in an input of its rank, for the caller to change along `axis`. */
static bool along_axis(tstop_reach *r, int64_t fallback, int *axis) {
    if (r->input->rank != r->output->rank || !read_axis(r, r->input->rank, fallback, axis)) return false;
    broadcast(r);
    free_axis(r, *axis);
    return true;
}

static bool softmax_row(tstop_reach *r) {
    int axis;
    return along_axis(r, -1, &axis);
}

static bool leading_axes(tstop_reach *r) {
    if (r->input->rank < r->output->rank) return false;
    align(r, r->output->rank, r->output->rank);
    return true;
}

static bool running_total(tstop_reach *r) {
    int axis;
    if (!along_axis(r, 0, &axis)) return false;
    int64_t at = r->index[axis];
    r->slice.axes[axis] = attribute(r, "reverse", 0) ? (tstop_range){at, 1, r->input->dims[axis] - at}
                                                     : (tstop_range){0, 1, at + 1};
    return true;
}

static bool product(tstop_reach *r) {
    const tstop_shape *other = r->which < 2 ? shape_of(r, 1 - r->which) : NULL;
    if (!other) return false;
    if (r->input->rank < 2) return true;
    int batch_axes = r->output->rank - (other->rank > 1 ? 2 : 1);
    if (batch_axes < 0) return false;
    bool is_right = r->which == 1, is_transposed = attribute(r, is_right ? "transB" : "transA", 0) != 0;
    align(r, r->input->rank - 2, batch_axes);
    pin(r, r->input->rank - (is_right == is_transposed ? 2 : 1),
        r->index[is_right ? r->output->rank - 1 : batch_axes]);
    return true;
}

static bool transposition(tstop_reach *r) {
    tstop_axes order;
    tstop_error unfit;
    int rank = r->input->rank;
    if (tstop_node_axes(r->attributes, "perm", &order, &unfit) != TSTOP_OK || rank != r->output->rank ||
        (order.count && order.count != (size_t)rank))
        return false;
    for (int i = 0, axis; i < rank; i++) {
        if (tstop_resolve_axis(order.count ? order.items[i] : rank - 1 - i, rank, &axis, &unfit) != TSTOP_OK)
            return false;
        pin(r, axis, r->index[i]);
    }
    return true;
}

static bool slicing(tstop_reach *r) {
    int axis;
    int64_t step = attribute(r, "step", 1);
    if (!along_axis(r, 0, &axis) || step == 0 || step == INT64_MIN) return false;
    bool is_gradient = tstop_op_is(r->node, "SliceGrad");
    tstop_range range = tstop_range_between(attribute(r, "start", INT64_MIN), attribute(r, "stop", INT64_MIN),
                                            step, (is_gradient ? r->output : r->input)->dims[axis]);
    int64_t at = r->index[axis];
    if (is_gradient) {
        int64_t distance = at - range.start, taken = distance / range.step;
        r->is_unread = distance % range.step != 0 || taken < 0 || taken >= range.count;
        pin(r, axis, taken);
    } else if (at < range.count) {
        pin(r, axis, range.start + at * range.step);
    }
    return true;
}

static bool concatenation(tstop_reach *r) {
    int axis;
    if (!along_axis(r, 0, &axis)) return false;
    int64_t at = r->index[axis];
    for (size_t i = 0; i < r->which && at >= 0; i++) {
        const tstop_shape *earlier = shape_of(r, i);
        if (!earlier || earlier->rank != r->input->rank) return false;
        at -= earlier->dims[axis];
    }
    r->is_unread = at < 0 || at >= r->input->dims[axis];
    pin(r, axis, at);
    return true;
}

/* An element of the padding itself keeps the whole line that it may have been copied from. */
static bool padding(tstop_reach *r) {
    int axis;
    int64_t before = attribute(r, "before", 0);
    if (!along_axis(r, 0, &axis) || before < 0) return false;
    int64_t at = r->index[axis] - before;
    if (tstop_op_is(r->node, "Tile")) at %= r->input->dims[axis];
    if (at >= 0 && at < r->input->dims[axis]) pin(r, axis, at);
    return true;
}

static bool pin_selected(tstop_reach *r, int axis) {
    if (fabs(r->selector) > (double)INT32_MAX) return false;
    pin(r, axis, (int64_t)r->selector + (r->selector < 0 ? r->input->dims[axis] : 0));
    return true;
}

static bool gather_index(tstop_reach *r) {
    const tstop_shape *whole = shape_of(r, 0);
    int axis;
    if (!whole || !read_axis(r, whole->rank, 0, &axis) || axis + r->input->rank > r->output->rank)
        return false;
    align(r, r->input->rank, axis + r->input->rank);
    return true;
}

static bool gathering(tstop_reach *r) {
    int axis, extra = r->output->rank - r->input->rank;
    if (!read_axis(r, r->input->rank, 0, &axis) || extra < -1) return false;
    for (int i = 0; i < r->input->rank; i++)
        if (i != axis) pin(r, i, r->index[i < axis ? i : i + extra]);
    return pin_selected(r, axis);
}

static bool gathering_elements(tstop_reach *r) {
    int axis;
    return along_axis(r, 0, &axis) && pin_selected(r, axis);
}

static bool layer_norm(tstop_reach *r) {
    int first;
    if (r->which > 0) return broadcast(r);
    if (!along_axis(r, -1, &first)) return false;
    for (int axis = first; axis < r->input->rank; axis++) free_axis(r, axis);
    return true;
}

static bool same_channel(tstop_reach *r) {
    if (r->input->rank == 0 || r->output->rank == 0) return false;
    pin(r, r->input->rank - 1, r->index[r->output->rank - 1]);
    return true;
}

/* Of `groups` equal runs of the input's last axis, the one that stands where the element's channel does. */
static bool same_group(tstop_reach *r, int64_t groups) {
    if (r->input->rank == 0 || r->output->rank == 0 || groups < 1) return false;
    int last = r->input->rank - 1, own = r->output->rank - 1;
    int64_t width = r->input->dims[last] / groups, own_width = r->output->dims[own] / groups;
    if (width == 0 || own_width == 0 || r->index[own] / own_width >= groups) return false;
    r->slice.axes[last] = (tstop_range){r->index[own] / own_width * width, 1, width};
    return true;
}

static bool group_norm(tstop_reach *r) {
    if (r->which > 0) return broadcast(r);
    if (!same_group(r, attribute(r, "num_groups", 1))) return false;
    pin(r, 0, r->index[0]);
    return true;
}

static bool window(tstop_reach *r, const tstop_image *image, const int64_t *taps) {
    tstop_window found;
    tstop_error unfit;
    if (tstop_window_over(r->attributes, image, taps, &found, &unfit) != TSTOP_OK) return false;
    pin(r, 0, r->index[0]);
    for (int axis = 1, side = image->is_sequence; side < TSTOP_IMAGE_AXES; axis++, side++) {
        if (r->index[axis] >= found.axes[side].places) return false;
        tstop_span span = tstop_slide_span(&found.axes[side], (size_t)r->index[axis]);
        r->slice.axes[axis] = (tstop_range){(int64_t)span.first, (int64_t)span.step, (int64_t)span.count};
        r->is_unread |= span.count == 0;
    }
    return true;
}

static bool is_image(const tstop_reach *r) {
    return r->input->rank == r->output->rank && (r->input->rank == 3 || r->input->rank == 4);
}

static bool convolution(tstop_reach *r) {
    if (r->which > 0) return same_channel(r);
    const tstop_shape *kernel = shape_of(r, 1);
    if (!is_image(r) || !kernel || kernel->rank != r->input->rank) return false;
    tstop_image image = tstop_image_of(r->input);
    int64_t taps[] = {image.is_sequence ? 1 : kernel->dims[0], kernel->dims[kernel->rank - 3]};
    for (int side = 0; side < TSTOP_IMAGE_AXES; side++)
        if (taps[side] < 1 || taps[side] > TSTOP_MAX_WINDOW) return false;
    return window(r, &image, taps) && same_group(r, attribute(r, "group", 1));
}

static bool pooling(tstop_reach *r) {
    if (!is_image(r)) return false;
    tstop_image image = tstop_image_of(r->input);
    int64_t taps[TSTOP_IMAGE_AXES];
    tstop_error unfit;
    return tstop_read_sizes(r->attributes, "kernel_shape", &image, 1, taps, &unfit) == TSTOP_OK &&
           window(r, &image, taps) && same_channel(r);
}

static bool attention_scores(tstop_reach *r) {
    if (r->input->rank != 3 || r->output->rank != 4 || r->which > 1) return false;
    int64_t depth = r->input->dims[2] / r->output->dims[1];
    pin(r, 0, r->index[0]);
    pin(r, 1, r->index[2 + r->which]);
    r->slice.axes[2] = (tstop_range){r->index[1] * depth, 1, depth};
    return true;
}

static bool attention_mix(tstop_reach *r) {
    if (r->output->rank != 3 || r->input->rank != (r->which ? 3 : 4)) return false;
    pin(r, 0, r->index[0]);
    if (r->which) return same_channel(r);
    int64_t depth = r->output->dims[2] / r->input->dims[1];
    if (depth == 0) return false;
    pin(r, 1, r->index[2] / depth);
    pin(r, attribute(r, "transA", 0) ? 3 : 2, r->index[1]);
    return true;
}

static bool attention_mask(tstop_reach *r) {
    return r->which == 0 && broadcast(r);
}

static const tstop_reach_family FAMILIES[] = {
    {.ops = "Where", .narrow = chosen_branch, .locate_selector = broadcast, .selector = 0},
    {.ops = "Gather", .narrow = gathering, .locate_selector = gather_index, .selector = 1},
    {.ops = "GatherElements", .narrow = gathering_elements, .locate_selector = broadcast, .selector = 1},
    {.ops = "Expand ExpandLike SumLike Dropout DropoutGrad BatchNormalization BatchNormalizationGrad",
     .narrow = broadcast},
    {.ops = "ReduceSum ReduceMean ReduceMax ReduceMin", .narrow = reduction},
    {.ops = "Softmax LogSoftmax", .narrow = softmax_row},
    {.ops = "SoftmaxCrossEntropy", .narrow = leading_axes},
    {.ops = "CumSum CumProd", .narrow = running_total},
    {.ops = "MatMul", .narrow = product},
    {.ops = "Transpose", .narrow = transposition},
    {.ops = "Slice SliceGrad", .narrow = slicing},
    {.ops = "Concat", .narrow = concatenation},
    {.ops = "Pad Tile", .narrow = padding},
    {.ops = "LayerNormalization", .narrow = layer_norm},
    {.ops = "GroupNormalization", .narrow = group_norm},
    {.ops = "PartialMoments BatchMoments BatchNormalizationSums", .narrow = same_channel},
    {.ops = "Conv", .narrow = convolution},
    {.ops = "MaxPool AveragePool", .narrow = pooling},
    {.ops = "AttentionScores", .narrow = attention_scores},
    {.ops = "AttentionMix", .narrow = attention_mix},
    {.ops = "AttentionMask", .narrow = attention_mask},
};

const tstop_reach_family *tstop_reach_family_of(const Tstop__Node *node) {
    static const tstop_reach_family elementwise = {.narrow = broadcast}, copy = {.narrow = same_position};
    for (size_t i = 0; i < sizeof FAMILIES / sizeof *FAMILIES; i++)
        if (tstop_op_is(node, FAMILIES[i].ops)) return &FAMILIES[i];
    const tstop_op *op = tstop_view_op(node);
    if (node->role == TSTOP__ROLE__ROLE_UPDATE || (op && tstop_op_is_elementwise(op))) return &elementwise;
    return op && op->is_view ? &copy : NULL;
}
