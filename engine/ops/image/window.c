#include "engine/ops/image/window.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_SIDE = INT32_MAX };

tstop_image tstop_image_of(const tstop_shape *shape) {
    const int64_t *dims = shape->dims;
    if (shape->rank == 3) return (tstop_image){dims[0], {1, dims[1]}, dims[2], true};
    return (tstop_image){dims[0], {dims[1], dims[2]}, dims[3], false};
}

tstop_shape tstop_image_shape(const tstop_image *image) {
    if (image->is_sequence) return TSTOP_SHAPE(image->batch, image->sides[TSTOP_ACROSS], image->channels);
    return TSTOP_SHAPE(image->batch, image->sides[TSTOP_DOWN], image->sides[TSTOP_ACROSS], image->channels);
}

tstop_status tstop_read_image(const tstop_type *type, tstop_image *out, tstop_error *err) {
    TSTOP_TRY(tstop_require_float(type->dtype, err));
    if (type->shape.rank != 3 && type->shape.rank != 4)
        return tstop_fail(err, TSTOP_INVALID,
                          "takes (batch, height, width, channels) or (batch, length, channels), not %s. "
                          "Reshape it first",
                          tstop_shape_format(&type->shape).text);
    *out = tstop_image_of(&type->shape);
    if (out->sides[TSTOP_DOWN] > MAX_SIDE || out->sides[TSTOP_ACROSS] > MAX_SIDE)
        return tstop_fail(err, TSTOP_LIMIT, "takes at most %d pixels a side", MAX_SIDE);
    return TSTOP_OK;
}

static size_t axis_count(const tstop_image *image) {
    return image->is_sequence ? 1 : TSTOP_IMAGE_AXES;
}

static tstop_status spread(const int64_t *items, size_t count, const char *name, const tstop_image *image,
                           int64_t least, int64_t *out, tstop_error *err) {
    out[TSTOP_DOWN] = out[TSTOP_ACROSS] = least;
    if (count > axis_count(image))
        return tstop_fail(err, TSTOP_INVALID, "was given %zu numbers as its %s. Give one%s", count, name,
                          image->is_sequence ? " for a sequence" : ", or two for the height and the width");
    for (size_t i = 0; i < count; i++)
        if (items[i] < least || items[i] > TSTOP_MAX_WINDOW)
            return tstop_fail(err, TSTOP_INVALID, "needs its %s to be from %" PRId64 " to %d, not %" PRId64,
                              name, least, TSTOP_MAX_WINDOW, items[i]);
    if (count) out[TSTOP_ACROSS] = items[count - 1];
    if (count && !image->is_sequence) out[TSTOP_DOWN] = items[0];
    return TSTOP_OK;
}

tstop_status tstop_read_sizes(const tstop_node *node, const char *name, const tstop_image *image,
                              int64_t least, int64_t *out, tstop_error *err) {
    tstop_axes list;
    TSTOP_TRY(tstop_node_axes(node, name, &list, err));
    return spread(list.items, list.count, name, image, least, out, err);
}

static bool pads_same(const tstop_node *node) {
    return tstop_node_int(node, "auto_pad", TSTOP_PADDING_VALID) == TSTOP_PADDING_SAME;
}

static tstop_status read_pads(const tstop_node *node, const tstop_image *image, int64_t *before,
                              int64_t *after, tstop_error *err) {
    tstop_axes pads;
    int64_t padding = tstop_node_int(node, "auto_pad", TSTOP_PADDING_VALID);
    TSTOP_TRY(tstop_node_axes(node, "pads", &pads, err));
    if (padding != TSTOP_PADDING_VALID && (padding != TSTOP_PADDING_SAME || pads.count))
        return tstop_fail(err, TSTOP_INVALID, "takes either 'same' padding or pads. Give one of them");
    size_t each = pads.count == 2 * axis_count(image) ? axis_count(image) : pads.count;
    if (each > axis_count(image))
        return tstop_fail(err, TSTOP_INVALID, "was given %zu numbers as its pads. Give one, or %s", each,
                          image->is_sequence ? "two for the start and the end"
                                             : "two, or four for the top, left, bottom and right");
    TSTOP_TRY(spread(pads.items, each, "pads", image, 0, before, err));
    return spread(pads.items + pads.count - each, each, "pads", image, 0, after, err);
}

/* All but the sizes and the places. */
static tstop_status read_window(const tstop_node *node, const tstop_image *image, const int64_t *taps,
                                tstop_window *out, tstop_error *err) {
    int64_t strides[TSTOP_IMAGE_AXES], dilations[TSTOP_IMAGE_AXES], before[TSTOP_IMAGE_AXES],
        after[TSTOP_IMAGE_AXES];
    TSTOP_TRY(tstop_read_sizes(node, "strides", image, 1, strides, err));
    TSTOP_TRY(tstop_read_sizes(node, "dilations", image, 1, dilations, err));
    TSTOP_TRY(read_pads(node, image, before, after, err));
    for (int i = 0; i < TSTOP_IMAGE_AXES; i++) {
        if (taps[i] < 1 || taps[i] > TSTOP_MAX_WINDOW)
            return tstop_fail(err, TSTOP_INVALID, "needs a kernel whose sides are known, and from 1 to %d",
                              TSTOP_MAX_WINDOW);
        out->axes[i] =
            (tstop_slide){TSTOP_ANY, TSTOP_ANY, taps[i], strides[i], dilations[i], before[i], after[i]};
    }
    return TSTOP_OK;
}

/* Pads by what the last place would lack. */
static void pad_evenly(tstop_slide *slide) {
    int64_t lack = (slide->places - 1) * slide->stride + tstop_slide_extent(slide) - slide->size;
    if (lack < 0) lack = 0;
    slide->before = lack / 2;
    slide->after = lack - slide->before;
}

typedef struct {
    char text[48];
} sides_text;

static sides_text format_sides(const tstop_image *image, int64_t down, int64_t across) {
    sides_text out;
    if (image->is_sequence)
        (void)snprintf(out.text, sizeof out.text, "%" PRId64, across);
    else
        (void)snprintf(out.text, sizeof out.text, "%" PRId64 "x%" PRId64, down, across);
    return out;
}

static tstop_status refuse_large_kernel(const tstop_window *window, const tstop_image *image,
                                        tstop_error *err) {
    const tstop_slide *y = &window->axes[TSTOP_DOWN], *x = &window->axes[TSTOP_ACROSS];
    int64_t height = image->sides[TSTOP_DOWN], width = image->sides[TSTOP_ACROSS];
    tstop_error_set(err, TSTOP_INVALID, "has a kernel of %s", format_sides(image, y->taps, x->taps).text);
    if (y->dilation > 1 || x->dilation > 1)
        tstop_error_append(err, " (%s when dilated)",
                           format_sides(image, tstop_slide_extent(y), tstop_slide_extent(x)).text);
    tstop_error_append(err, ", which is larger than every record's %s",
                       image->is_sequence ? "sequence" : "image");
    if (height != TSTOP_ANY && width != TSTOP_ANY) {
        tstop_error_append(err, " of %s", format_sides(image, height, width).text);
        if (y->before || y->after || x->before || x->after)
            tstop_error_append(
                err, " (%s when padded)",
                format_sides(image, y->before + height + y->after, x->before + width + x->after).text);
    }
    tstop_error_append(err, ". Use a smaller kernel, more padding, or less pooling before it");
    return tstop_error_status(err);
}

/* Kernels number the elements of the padded batch, and dilation can make that vast. */
static tstop_status check_padded_size(const tstop_window *window, const tstop_image *image,
                                      tstop_error *err) {
    double elements = (double)image->batch * (double)image->channels;
    if (image->batch == TSTOP_ANY || image->channels == TSTOP_ANY) return TSTOP_OK;
    for (const tstop_slide *slide = window->axes; slide < window->axes + TSTOP_IMAGE_AXES; slide++)
        elements *= (double)(slide->before + slide->size + slide->after + tstop_slide_extent(slide));
    if (elements < 0x1p56) return TSTOP_OK;
    return tstop_fail(err, TSTOP_LIMIT,
                      "would pad its input beyond any memory. Use less padding or dilation");
}

tstop_status tstop_window_over(const tstop_node *node, const tstop_image *image, const int64_t *taps,
                               tstop_window *out, tstop_error *err) {
    TSTOP_TRY(read_window(node, image, taps, out, err));
    bool is_same = pads_same(node), rounds_up = tstop_node_int(node, "ceil_mode", 0) != 0;
    for (int i = 0; i < TSTOP_IMAGE_AXES; i++) {
        tstop_slide *slide = &out->axes[i];
        slide->size = image->sides[i];
        if (slide->size == TSTOP_ANY) continue;
        if (is_same) {
            slide->places = (slide->size + slide->stride - 1) / slide->stride;
            pad_evenly(slide);
            continue;
        }
        int64_t room = slide->before + slide->size + slide->after - tstop_slide_extent(slide);
        if (rounds_up) room += slide->stride - 1;
        if (room < 0) return refuse_large_kernel(out, image, err);
        slide->places = room / slide->stride + 1;
        /* No window may start beyond the image. */
        if (rounds_up && (slide->places - 1) * slide->stride >= slide->before + slide->size) slide->places--;
    }
    return check_padded_size(out, image, err);
}

tstop_status tstop_window_onto(const tstop_node *node, const tstop_image *places, const int64_t *taps,
                               tstop_window *out, tstop_error *err) {
    int64_t extra[TSTOP_IMAGE_AXES];
    TSTOP_TRY(read_window(node, places, taps, out, err));
    TSTOP_TRY(tstop_read_sizes(node, "output_padding", places, 0, extra, err));
    for (int i = 0; i < TSTOP_IMAGE_AXES; i++) {
        tstop_slide *slide = &out->axes[i];
        if (extra[i] && pads_same(node))
            return tstop_fail(err, TSTOP_INVALID, "cannot add output_padding to 'same' padding. Give pads");
        if (extra[i] >= slide->stride)
            return tstop_fail(err, TSTOP_INVALID,
                              "needs an output_padding below its stride of %" PRId64 ", not %" PRId64,
                              slide->stride, extra[i]);
        slide->places = places->sides[i];
        if (slide->places == TSTOP_ANY) continue;
        if (pads_same(node)) {
            slide->size = slide->places * slide->stride;
            pad_evenly(slide);
            continue;
        }
        slide->size = (slide->places - 1) * slide->stride + tstop_slide_extent(slide) + extra[i] -
                      slide->before - slide->after;
        if (slide->places == 0 || slide->size < 1)
            return tstop_fail(err, TSTOP_INVALID,
                              "would leave no pixel of its result. Use less padding, or a larger input");
    }
    return check_padded_size(out, places, err);
}

tstop_shape tstop_window_result(const tstop_window *window, tstop_image image) {
    for (int i = 0; i < TSTOP_IMAGE_AXES; i++) image.sides[i] = window->axes[i].places;
    return tstop_image_shape(&image);
}

tstop_span tstop_slide_span(const tstop_slide *slide, size_t place) {
    int64_t step = slide->dilation, first = (int64_t)place * slide->stride - slide->before;
    int64_t end = first + tstop_slide_extent(slide);
    if (first >= 0 && end <= slide->size)
        return (tstop_span){(size_t)first, (size_t)slide->taps, (size_t)step};
    if (first < 0) first += (step - 1 - first) / step * step;
    if (end > slide->size) end = slide->size;
    if (first >= end) return (tstop_span){0, 0, (size_t)step};
    return (tstop_span){(size_t)first, (size_t)((end - first + step - 1) / step), (size_t)step};
}

tstop_value tstop_add_image_grad(tstop_graph *g, const tstop_op *grad, const tstop_node *node,
                                 tstop_value dy) {
    return tstop_add_like(g, node, grad, dy, node->inputs[0]);
}

tstop_status tstop_image_grad_shape(const tstop_op *forward, const tstop_call *call, tstop_type *outputs,
                                    tstop_error *err) {
    tstop_type y;
    TSTOP_TRY(forward->shape(&(tstop_call){.node = call->node, .inputs = &call->inputs[1]}, &y, err));
    TSTOP_TRY(tstop_require_same_dtype(call->inputs[0].type.dtype, y.dtype, err));
    outputs[0] = call->inputs[1].type;
    return tstop_require_same_shape(&call->inputs[0].type.shape, &y.shape, err);
}

size_t tstop_image_rows_stretch(const tstop_call *call) {
    tstop_image image = tstop_image_of(&call->outputs[0].type.shape);
    size_t row = (size_t)(image.sides[TSTOP_ACROSS] * image.channels);
    size_t whole = row * (size_t)image.sides[TSTOP_DOWN];
    /* A window that straddles two tiles of a gradient is worked on by both. */
    if (whole <= (size_t)2 * TSTOP_TILE_WORK) return tstop_items_per_tile(whole) * whole;
    return tstop_divide_up(tstop_items_per_tile(row), 4) * 4 * row;
}
