/* The geometry that ops on images share: a window that slides over (batch, height, width, channels). A
 * sequence, (batch, length, channels), is an image of one row. */
#ifndef ENGINE_OPS_IMAGE_WINDOW_H
#define ENGINE_OPS_IMAGE_WINDOW_H

#include <trainstop/conv.h>

#include "engine/ops/support.h"

enum { TSTOP_DOWN, TSTOP_ACROSS, TSTOP_IMAGE_AXES };

/* While the graph is built, any of these may be TSTOP_ANY. */
typedef struct {
    int64_t batch, sides[TSTOP_IMAGE_AXES], channels;
    bool is_sequence;
} tstop_image;

/* Of a shape of rank 3 or 4. */
tstop_image tstop_image_of(const tstop_shape *shape);
tstop_shape tstop_image_shape(const tstop_image *image);
/* Fails unless the type is that of float images or sequences. */
TSTOP_MUST_USE tstop_status tstop_read_image(const tstop_type *type, tstop_image *out, tstop_error *err);
/* Reads an attribute of one number, or one for each of the image's axes, each from `least` to
 * TSTOP_MAX_WINDOW. Where it says nothing, `out` is `least`. */
TSTOP_MUST_USE tstop_status tstop_read_sizes(const tstop_node *node, const char *name,
                                             const tstop_image *image, int64_t least, int64_t *out,
                                             tstop_error *err);

/* Along one axis, tap t of the window at place p reads the pixel p * stride + t * dilation - before. */
typedef struct {
    int64_t size, places; /* TSTOP_ANY together, and then the padding may be unknown */
    int64_t taps, stride, dilation, before, after;
} tstop_slide;

typedef struct {
    tstop_slide axes[TSTOP_IMAGE_AXES];
} tstop_window;

/* From ONNX's strides, dilations, pads, auto_pad and ceil_mode. Fails if the window is larger than the image.
 */
TSTOP_MUST_USE tstop_status tstop_window_over(const tstop_node *node, const tstop_image *image,
                                              const int64_t *taps, tstop_window *out, tstop_error *err);
/* The reverse: the window that has a place for each pixel of `places`. It also reads output_padding. */
TSTOP_MUST_USE tstop_status tstop_window_onto(const tstop_node *node, const tstop_image *places,
                                              const int64_t *taps, tstop_window *out, tstop_error *err);
/* The shape of `image` with a pixel for each place of the window. */
tstop_shape tstop_window_result(const tstop_window *window, tstop_image image);

static inline int64_t tstop_slide_extent(const tstop_slide *slide) {
    return (slide->taps - 1) * slide->dilation + 1;
}

/* Pixels along one axis: `count` of them from `first`, `step` apart. */
typedef struct {
    size_t first, count, step;
} tstop_span;

/* Those under the window at one place, without the padding. */
tstop_span tstop_slide_span(const tstop_slide *slide, size_t place);

/* For an op of one input x, whose gradient is the op `grad` of (dy, x) with the same attributes. */
tstop_value tstop_add_image_grad(tstop_graph *g, const tstop_op *grad, const tstop_node *node,
                                 tstop_value dy);
/* The shape rule of such a gradient, from that of its op. */
TSTOP_MUST_USE tstop_status tstop_image_grad_shape(const tstop_op *forward, const tstop_call *call,
                                                   tstop_type *outputs, tstop_error *err);
/* For TSTOP_STRETCHES: tiles of whole rows of pixels, or whole images where those are small. */
size_t tstop_image_rows_stretch(const tstop_call *call);

#endif
