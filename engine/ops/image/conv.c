/* Conv(x, kernel) and ConvTranspose(x, swapped kernel), and their gradients ConvInputGrad(dy, swapped kernel,
 * x) and ConvKernelGrad(x, dy, kernel). A swapped kernel has its last two axes transposed, so that the
 * channels of the result lie side by side in it. */
#include <inttypes.h>

#include "engine/ops/elementwise.h"
#include "engine/ops/image/patches.h"

static tstop_status refuse_channels(int64_t channels, int64_t taken, int64_t groups, tstop_error *err) {
    tstop_error_set(err, TSTOP_INVALID, "was given %" PRId64 " channels, but its kernel takes %" PRId64,
                    channels, taken);
    if (groups > 1) tstop_error_append(err, " in each of %" PRId64 " groups", groups);
    tstop_error_append(err, ". Channels go last, in the input and in the kernel");
    return tstop_error_status(err);
}

/* Checks an input against a kernel, and finds the result's type. */
static tstop_status read_conv(const tstop_node *node, const tstop_type *x, const tstop_type *kernel,
                              bool is_transposed, tstop_patches *how, tstop_type *y, tstop_error *err) {
    tstop_image image;
    TSTOP_TRY(tstop_read_image(x, &image, err));
    TSTOP_TRY(tstop_require_same_dtype(x->dtype, kernel->dtype, err));
    if (tstop_node_int(node, "ceil_mode", 0))
        return tstop_fail(err, TSTOP_INVALID, "takes no ceil_mode, which is for pooling. Give pads");
    int rank = kernel->shape.rank;
    if (rank != x->shape.rank || !tstop_shape_is_known(&kernel->shape))
        return tstop_fail(
            err, TSTOP_INVALID, "needs a kernel of the fixed shape (%s, channels, channels), not %s",
            image.is_sequence ? "length" : "height, width", tstop_shape_format(&kernel->shape).text);
    const int64_t *dims = kernel->shape.dims, taps[] = {image.is_sequence ? 1 : dims[0], dims[rank - 3]};
    int64_t groups = tstop_node_int(node, "group", 1), in = dims[rank - 2], out = dims[rank - 1], all;
    int64_t shared = is_transposed ? in : out;
    if (groups < 1 || shared % groups || __builtin_mul_overflow(is_transposed ? out : in, groups, &all))
        return tstop_fail(err, TSTOP_INVALID,
                          "cannot split %" PRId64 " channels into %" PRId64
                          " groups. Give a number that divides them",
                          shared, groups);
    if (!tstop_dimensions_agree(image.channels, is_transposed ? in : all))
        return refuse_channels(image.channels, is_transposed ? in / groups : in, groups, err);

    *how = (tstop_patches){.groups = (size_t)groups, .is_transposed = is_transposed};
    TSTOP_TRY((is_transposed ? tstop_window_onto : tstop_window_over)(node, &image, taps, &how->window, err));
    image.channels = is_transposed ? all : out;
    for (int i = 0; i < TSTOP_IMAGE_AXES; i++)
        image.sides[i] = is_transposed ? how->window.axes[i].size : how->window.axes[i].places;
    *y = (tstop_type){x->dtype, tstop_image_shape(&image)};
    return TSTOP_OK;
}

/* Of the convolution of `x` and `kernel` whose result has the gradient `dy`. */
static tstop_status read_gradient(const tstop_node *node, const tstop_type *x, const tstop_type *kernel,
                                  const tstop_type *dy, tstop_patches *how, tstop_error *err) {
    tstop_type y = {0};
    TSTOP_TRY(read_conv(node, x, kernel, false, how, &y, err));
    TSTOP_TRY(tstop_require_same_dtype(dy->dtype, y.dtype, err));
    return tstop_require_same_shape(&dy->shape, &y.shape, err);
}

/* For the three ops that make images. */
static tstop_status read_call(const tstop_call *call, tstop_patches *how, tstop_type *result,
                              tstop_error *err) {
    const tstop_node *node = call->node;
    tstop_type kernel = call->inputs[1].type;
    if (node->op != &tstop_op_conv_input_grad)
        return read_conv(node, &call->inputs[0].type, &kernel, node->op == &tstop_op_conv_transpose, how,
                         result, err);
    int last = kernel.shape.rank - 1;
    if (last > 0) {
        kernel.shape.dims[last] = call->inputs[1].type.shape.dims[last - 1];
        kernel.shape.dims[last - 1] = call->inputs[1].type.shape.dims[last];
    }
    *result = call->inputs[2].type;
    TSTOP_TRY(read_gradient(node, result, &kernel, &call->inputs[0].type, how, err));
    how->is_transposed = true;
    return TSTOP_OK;
}

static tstop_status conv_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    tstop_patches how;
    return read_call(call, &how, &outputs[0], err);
}

static size_t conv_stretch(const tstop_call *call) {
    tstop_patches how;
    tstop_type result;
    tstop_error err;
    if (read_call(call, &how, &result, &err) != TSTOP_OK) return SIZE_MAX; /* the kernel will say why */
    return tstop_patches_stretch(&how, &call->inputs[0].type.shape, &result.shape);
}

static tstop_status conv_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    tstop_patches how;
    tstop_type result;
    TSTOP_TRY(read_call(call, &how, &result, err));
    return tstop_patches_multiply(&how, &call->inputs[0], &call->inputs[1], &call->outputs[0], tile, err);
}

static tstop_value swap_channels(tstop_graph *g, tstop_source source, tstop_value kernel) {
    int rank = tstop_value_type(kernel)->shape.rank;
    if (rank != 3 && rank != 4) return kernel; /* which the shape rule refuses */
    return tstop_transpose_at(g, source, kernel, rank == 3 ? TSTOP_AXES(0, 2, 1) : TSTOP_AXES(0, 1, 3, 2));
}

static tstop_value kernel_gradient(tstop_graph *g, const tstop_node *node, tstop_value x, tstop_value dy,
                                   tstop_value kernel) {
    tstop_value shares = tstop_add_like(g, node, &tstop_op_conv_kernel_grad, x, dy, kernel);
    if (tstop_value_type(shares)->shape.dims[0] == 1) return tstop_squeeze(g, shares, TSTOP_AXES(0));
    return tstop_sum(g, shares, .axes = TSTOP_AXES(0));
}

static void conv_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                          tstop_value *dx) {
    tstop_value x = node->inputs[0], kernel = node->inputs[1];
    if (wanted[1]) dx[1] = kernel_gradient(g, node, x, dy[0], kernel);
    if (wanted[0])
        dx[0] = tstop_add_like(g, node, &tstop_op_conv_input_grad, dy[0],
                               swap_channels(g, node->source, kernel), x);
}

static void conv_transpose_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy,
                                    const bool *wanted, tstop_value *dx) {
    tstop_value kernel = swap_channels(g, node->source, node->inputs[1]);
    if (wanted[1])
        dx[1] = swap_channels(g, node->source, kernel_gradient(g, node, dy[0], node->inputs[0], kernel));
    if (wanted[0]) dx[0] = tstop_add_like(g, node, &tstop_op_conv, dy[0], kernel);
}

#define MAKES_IMAGES \
    .shape = conv_shape, .kernel = conv_kernel, TSTOP_STRETCHES(conv_stretch), .reason = tstop_overflow_reason

const tstop_op tstop_op_conv = {TSTOP_SIGNATURE("Conv", 2), MAKES_IMAGES, .gradient = conv_gradient};
const tstop_op tstop_op_conv_transpose = {TSTOP_SIGNATURE("ConvTranspose", 2), MAKES_IMAGES,
                                          .gradient = conv_transpose_gradient};
const tstop_op tstop_op_conv_input_grad = {TSTOP_SIGNATURE("ConvInputGrad", 3), MAKES_IMAGES,
                                           .shape_inputs = 1};

static tstop_value add_conv(tstop_graph *g, tstop_source source, const tstop_op *op, tstop_value x,
                            tstop_value kernel, const tstop_convolution *how) {
    return tstop_add_op(
        g, source, op, TSTOP_INPUTS(x, kernel),
        TSTOP_ATTRS(tstop_axes_attr("strides", &how->strides), tstop_axes_attr("dilations", &how->dilation),
                    tstop_int_attr("auto_pad", how->padding), tstop_axes_attr("pads", &how->pads),
                    tstop_int_attr("group", how->groups ? how->groups : 1),
                    tstop_axes_attr("output_padding", &how->output_padding)));
}

tstop_value tstop_convolve_at(tstop_graph *g, tstop_source source, tstop_value x, tstop_value kernel,
                              const tstop_convolution *how) {
    if (how->output_padding.count)
        return tstop_graph_fail(g, source, TSTOP_INVALID,
                                "only a transposed convolution takes output_padding");
    return add_conv(g, source, &tstop_op_conv, x, kernel, how);
}

tstop_value tstop_convolve_transposed_at(tstop_graph *g, tstop_source source, tstop_value x,
                                         tstop_value kernel, const tstop_convolution *how) {
    return add_conv(g, source, &tstop_op_conv_transpose, x, swap_channels(g, source, kernel), how);
}

/* A small kernel's gradient would be one tile, so it is made in shares of the batch, which a later node adds
 * up. Their number depends on the kernel alone. */
enum {
    MAX_SHARES = 32,
    SHARED_ELEMENTS = 1 << 19, /* in all shares together, unless there is only one */
    LEAST_ROWS = 192,          /* of a tile, which are worth packing dy for */
};

static tstop_status read_kernel_grad(const tstop_call *call, tstop_patches *how, tstop_error *err) {
    return read_gradient(call->node, &call->inputs[0].type, &call->inputs[2].type, &call->inputs[1].type, how,
                         err);
}

static tstop_status kernel_grad_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    const tstop_type *kernel = &call->inputs[2].type;
    tstop_patches how;
    TSTOP_TRY(read_kernel_grad(call, &how, err));
    size_t shares = MAX_SHARES;
    while (shares > 1 && tstop_shape_count(&kernel->shape) > SHARED_ELEMENTS / shares) shares /= 2;
    outputs[0] = (tstop_type){kernel->dtype, TSTOP_SHAPE((int64_t)shares)};
    for (int i = 0; i < kernel->shape.rank; i++)
        TSTOP_TRY(tstop_append_dimension(&outputs[0].shape, kernel->shape.dims[i], err));
    return TSTOP_OK;
}

/* The shares as a stack of matrices, each of which is cut into `cuts` tiles of rows. */
typedef struct {
    size_t shares, rows, columns, cuts;
} stack;

static stack stack_of(const tstop_call *call) {
    const tstop_shape *shape = &call->outputs[0].type.shape;
    stack s = {.shares = (size_t)shape->dims[0], .columns = (size_t)shape->dims[shape->rank - 1], .cuts = 1};
    s.rows = tstop_shape_count(shape) / s.shares / s.columns;
    while (s.shares * s.cuts < MAX_SHARES && s.rows / (2 * s.cuts) >= LEAST_ROWS) s.cuts *= 2;
    return s;
}

static size_t kernel_grad_tile_count(const tstop_call *call) {
    if (tstop_shape_count(&call->outputs[0].type.shape) == 0) return 0;
    stack s = stack_of(call);
    return s.shares * s.cuts;
}

static tstop_tile kernel_grad_tile(const tstop_call *call, size_t index) {
    stack s = stack_of(call);
    size_t first = index * s.rows / s.cuts, length = ((index + 1) * s.rows / s.cuts - first) * s.columns;
    return (tstop_tile){.first = first * s.columns, .length = length, .rows = 1, .stride = length};
}

static tstop_status kernel_grad_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    tstop_patches how;
    TSTOP_TRY(read_kernel_grad(call, &how, err));
    return tstop_patches_correlate(&how, &call->inputs[0], &call->inputs[1], &call->outputs[0], tile, err);
}

const tstop_op tstop_op_conv_kernel_grad = {
    TSTOP_SIGNATURE("ConvKernelGrad", 3), .shape_inputs = 1,
    .shape = kernel_grad_shape,           .kernel = kernel_grad_kernel,
    .tile_count = kernel_grad_tile_count, .tile = kernel_grad_tile,
    .reason = tstop_overflow_reason};
