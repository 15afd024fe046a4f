/* Softmax, LogSoftmax and SoftmaxCrossEntropy. Each takes a row's largest element off before it
 * exponentiates, so none overflows. */
#include "engine/ops/bad_value.h"
#include "engine/ops/elementwise.h"
#include "engine/strided.h"
#include "engine/vector/convert.h"
#include "engine/vector/functions.h"

enum { BLOCK = 256, LANES = 8 };

/* Elements along one axis. They are worked on as doubles, a block at a time. */
typedef struct {
    size_t first, length, stride;
} row;

TSTOP_INLINE double load(const tstop_tensor *x, row at, size_t index) {
    size_t position = at.first + index * at.stride;
    return x->type.dtype == TSTOP_F32 ? ((const float *)x->data)[position]
                                      : ((const double *)x->data)[position];
}

TSTOP_INLINE void store(const tstop_tensor *y, row at, size_t index, double value) {
    size_t position = at.first + index * at.stride;
    if (y->type.dtype == TSTOP_F32)
        ((float *)y->data)[position] = (float)value;
    else
        ((double *)y->data)[position] = value;
}

/* softmax(x) = exp(x - largest) / total. A NaN in the row reaches the total. */
typedef struct {
    double largest, total;
} normalizer;

static void load_block(const tstop_tensor *x, row at, size_t first, size_t count, double *block) {
    if (at.stride == 1)
        tstop_convert(TSTOP_F64, block, x->type.dtype, tstop_element(x, at.first + first), count);
    else
        for (size_t i = 0; i < count; i++) block[i] = load(x, at, first + i);
}

static void store_block(const tstop_tensor *y, row at, size_t first, size_t count, const double *block) {
    if (at.stride == 1)
        tstop_convert(y->type.dtype, tstop_element(y, at.first + first), TSTOP_F64, block, count);
    else
        for (size_t i = 0; i < count; i++) store(y, at, first + i, block[i]);
}

/* Folds a block into `*result`, through a fixed number of lanes, so in one order on every instruction set. */
#define DEFINE_FOLD(name, start, formula)                                                                 \
    TSTOP_INLINE double name##_pair(double a, double b) {                                                 \
        return formula;                                                                                   \
    }                                                                                                     \
    TSTOP_VECTORIZED(name, (double *result, const double *block, size_t count), (result, block, count)) { \
        double lanes[LANES], folded = *result;                                                            \
        size_t done = 0;                                                                                  \
        TSTOP_EACH(i, LANES) lanes[i] = (start);                                                          \
        for (; done + LANES <= count; done += LANES)                                                      \
            TSTOP_EACH(i, LANES) lanes[i] = name##_pair(lanes[i], block[done + i]);                       \
        for (size_t i = 0; i < LANES; i++) folded = name##_pair(folded, lanes[i]);                        \
        for (; done < count; done++) folded = name##_pair(folded, block[done]);                           \
        *result = folded;                                                                                 \
    }
DEFINE_FOLD(fold_largest, -INFINITY, b > a ? b : a)
DEFINE_FOLD(fold_total, 0, a + b)

/* NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign): a short row stays loaded from pass to pass */
TSTOP_VECTORIZED(lower_block, (double *block, double by, size_t count), (block, by, count)) {
    TSTOP_EACH(i, count) block[i] -= by;
}

TSTOP_VECTORIZED(scale_block, (double *block, double by, size_t count), (block, by, count)) {
    TSTOP_EACH(i, count) block[i] *= by;
}
/* NOLINTEND(clang-analyzer-core.uninitialized.Assign) */

/* Also writes the row's softmax to `y`, unless that is NULL. A row of one block is loaded only once. */
static normalizer normalize(const tstop_tensor *x, row at, const tstop_tensor *y) {
    normalizer found = {-INFINITY, 0};
    double block[BLOCK];
    bool is_long = at.length > BLOCK;
    for (size_t done = 0; done < at.length; done += BLOCK) {
        size_t count = tstop_size_min(BLOCK, at.length - done);
        load_block(x, at, done, count, block);
        fold_largest(&found.largest, block, count);
    }
    for (size_t done = 0; done < at.length; done += BLOCK) {
        size_t count = tstop_size_min(BLOCK, at.length - done);
        if (is_long) load_block(x, at, done, count, block);
        lower_block(block, found.largest, count);
        tstop_exp_f64(block, block, count);
        fold_total(&found.total, block, count);
        if (y && is_long) store_block(y, at, done, count, block);
    }
    for (size_t done = 0; y && done < at.length; done += BLOCK) {
        size_t count = tstop_size_min(BLOCK, at.length - done);
        if (is_long) load_block(y, at, done, count, block);
        scale_block(block, 1 / found.total, count);
        store_block(y, at, done, count, block);
    }
    return found;
}

static tstop_status softmax_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    int axis;
    outputs[0] = call->inputs[0].type;
    TSTOP_TRY(tstop_require_float(outputs[0].dtype, err));
    return tstop_resolve_axis(tstop_node_int(call->node, "axis", -1), outputs[0].shape.rank, &axis, err);
}

static row first_row(const tstop_call *call) {
    const tstop_shape *shape = &call->inputs[0].type.shape;
    int axis = tstop_node_axis(call->node, -1, shape->rank);
    return (row){.length = (size_t)shape->dims[axis], .stride = (size_t)tstop_shape_stride(shape, axis)};
}

/* An exponential costs several times what a tile's usual element does. */
static size_t rows_per_tile(size_t length) {
    return tstop_items_per_tile(4 * length);
}

static size_t softmax_stretch(const tstop_call *call) {
    row at = first_row(call);
    return rows_per_tile(at.length * at.stride) * at.length * at.stride;
}

static void for_each_row(const tstop_call *call, tstop_tile tile,
                         void (*write)(const tstop_tensor *x, const tstop_tensor *y, row at)) {
    row at = first_row(call);
    for (size_t slab = tile.first; slab < tile.first + tile.length; slab += at.length * at.stride)
        for (at.first = slab; at.first < slab + at.stride; at.first++)
            write(&call->inputs[0], &call->outputs[0], at);
}

static tstop_reason softmax_reason(const double *x) {
    (void)x;
    return (tstop_reason){"met a row that holds +Inf, is masked whole, or spans more than its dtype holds",
                          "Leave each row an unmasked element, and keep the logits in scale"};
}

static void write_softmax(const tstop_tensor *x, const tstop_tensor *y, row at) {
    (void)normalize(x, at, y);
}

static tstop_status softmax_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)err;
    for_each_row(call, tile, write_softmax);
    return TSTOP_OK;
}

static tstop_value row_sums(tstop_graph *g, const tstop_node *node, tstop_value x) {
    int64_t axis = tstop_node_int(node, "axis", -1);
    return tstop_sum(g, x, .axes = TSTOP_AXES(axis), .keepdims = true);
}

static void softmax_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy,
                             const bool *wanted, tstop_value *dx) {
    if (!wanted[0]) return;
    tstop_value y = tstop_result(node);
    dx[0] = tstop_mul(g, tstop_sub(g, dy[0], row_sums(g, node, tstop_mul(g, dy[0], y))), y);
}

const tstop_op tstop_op_softmax = {TSTOP_SIGNATURE("Softmax", 1), .shape = softmax_shape,
                                   .kernel = softmax_kernel,      TSTOP_STRETCHES(softmax_stretch),
                                   .gradient = softmax_gradient,  .reason = softmax_reason};

tstop_value tstop_softmax_at(tstop_graph *g, tstop_source source, tstop_value x, int64_t axis) {
    return tstop_add_op(g, source, &tstop_op_softmax, TSTOP_INPUTS(x),
                        TSTOP_ATTRS(tstop_int_attr("axis", axis)));
}

static void write_log_softmax(const tstop_tensor *x, const tstop_tensor *y, row at) {
    normalizer found = normalize(x, at, NULL);
    double log_total = log(found.total);
    for (size_t i = 0; i < at.length; i++) store(y, at, i, load(x, at, i) - found.largest - log_total);
}

static tstop_status log_softmax_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)err;
    for_each_row(call, tile, write_log_softmax);
    return TSTOP_OK;
}

static void log_softmax_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy,
                                 const bool *wanted, tstop_value *dx) {
    if (!wanted[0]) return;
    tstop_value probabilities = tstop_exp(g, tstop_result(node));
    dx[0] = tstop_sub(g, dy[0], tstop_mul(g, probabilities, row_sums(g, node, dy[0])));
}

const tstop_op tstop_op_log_softmax = {TSTOP_SIGNATURE("LogSoftmax", 1), .shape = softmax_shape,
                                       .kernel = log_softmax_kernel,     TSTOP_STRETCHES(softmax_stretch),
                                       .gradient = log_softmax_gradient, .reason = softmax_reason};

tstop_value tstop_log_softmax_at(tstop_graph *g, tstop_source source, tstop_value x, int64_t axis) {
    return tstop_add_op(g, source, &tstop_op_log_softmax, TSTOP_INPUTS(x),
                        TSTOP_ATTRS(tstop_int_attr("axis", axis)));
}

static tstop_status cross_entropy_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    const tstop_type *logits = &call->inputs[0].type, *labels = &call->inputs[1].type;
    TSTOP_TRY(softmax_shape(call, outputs, err));
    if (tstop_node_attr(call->node, "axis"))
        return tstop_fail(err, TSTOP_INVALID, "takes no axis: its classes lie along the last one");
    outputs[0].shape.dims[--outputs[0].shape.rank] = 0;

    bool dense = tstop_dtype_is_float(labels->dtype);
    const tstop_shape *expected = dense ? &logits->shape : &outputs[0].shape;
    bool fits = labels->shape.rank == expected->rank;
    for (int i = 0; fits && i < expected->rank; i++)
        fits = tstop_dimensions_agree(labels->shape.dims[i], expected->dims[i]);
    if (!fits)
        return tstop_fail(err, TSTOP_INVALID,
                          "cannot match %s labels %s with logits %s. Give integers of shape %s, or floats of "
                          "the logits' shape",
                          tstop_dtype_name(labels->dtype), tstop_shape_format(&labels->shape).text,
                          tstop_shape_format(&logits->shape).text,
                          tstop_shape_format(&outputs[0].shape).text);
    return dense ? tstop_require_same_dtype(logits->dtype, labels->dtype, err) : TSTOP_OK;
}

static size_t cross_entropy_stretch(const tstop_call *call) {
    return rows_per_tile(first_row(call).length);
}

static double dense_loss(const tstop_tensor *logits, const tstop_tensor *labels, row at, normalizer found) {
    double loss = 0, log_total = log(found.total);
    for (size_t i = 0; i < at.length; i++) {
        double label = load(labels, at, i), surprise = found.largest - load(logits, at, i) + log_total;
        /* A class that is masked out costs nothing while its label is 0. */
        if (label != 0 || surprise != INFINITY) loss += label * surprise;
    }
    return loss;
}

static tstop_status cross_entropy_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    const tstop_tensor *logits = &call->inputs[0], *labels = &call->inputs[1];
    row at = first_row(call);
    for (size_t i = tile.first; i < tile.first + tile.length; i++) {
        at.first = i * at.length;
        normalizer found = normalize(logits, at, NULL);
        if (tstop_dtype_is_float(labels->type.dtype)) {
            tstop_tensor_set(&call->outputs[0], i, dense_loss(logits, labels, at, found));
            continue;
        }
        double label = tstop_tensor_get(labels, i);
        if (label < 0 || label >= (double)at.length)
            return tstop_fail_bad_value(
                call, 1, i, "label", err,
                "the logits have %zu classes. Number the labels from 0, or add classes", at.length);
        tstop_tensor_set(&call->outputs[0], i,
                         found.largest - load(logits, at, (size_t)label) + log(found.total));
    }
    return TSTOP_OK;
}

/* The slope of each row's loss along its logits. */
static tstop_value prediction_error(tstop_graph *g, const tstop_node *node) {
    tstop_value logits = node->inputs[0], labels = node->inputs[1], predicted = tstop_softmax(g, logits);
    const tstop_type *type = tstop_value_type(logits);
    if (tstop_dtype_is_float(tstop_value_type(labels)->dtype))
        return tstop_sub(g, tstop_mul(g, predicted, row_sums(g, node, labels)), labels);
    int64_t classes = type->shape.dims[type->shape.rank - 1];
    if (classes == TSTOP_ANY)
        return tstop_graph_fail(
            g, node->source, TSTOP_INVALID,
            "%s has no gradient while the number of classes is open. Reshape the logits to fix it",
            node->name);
    return tstop_sub(g, predicted, tstop_one_hot_at(g, node->source, labels, classes, type->dtype));
}

static void cross_entropy_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy,
                                   const bool *wanted, tstop_value *dx) {
    tstop_value weight = tstop_unsqueeze(g, dy[0], TSTOP_AXES(-1));
    if (wanted[0]) dx[0] = tstop_mul(g, prediction_error(g, node), weight);
    if (wanted[1]) dx[1] = tstop_neg(g, tstop_mul(g, tstop_log_softmax(g, node->inputs[0]), weight));
}

const tstop_op tstop_op_softmax_cross_entropy = {TSTOP_SIGNATURE("SoftmaxCrossEntropy", 2),
                                                 .shape = cross_entropy_shape,
                                                 .kernel = cross_entropy_kernel,
                                                 TSTOP_STRETCHES(cross_entropy_stretch),
                                                 .gradient = cross_entropy_gradient,
                                                 .reason = softmax_reason};
TSTOP_BINARY_BUILDER(softmax_cross_entropy)
