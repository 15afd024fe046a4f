#include "engine/ops/image/pooling.h"

#include <inttypes.h>

tstop_status tstop_pooling_window(const tstop_node *node, const tstop_type *x, tstop_window *out,
                                  tstop_error *err) {
    tstop_image image;
    int64_t taps[TSTOP_IMAGE_AXES];
    const tstop_attr *kernel = tstop_node_attr(node, "kernel_shape");
    TSTOP_TRY(tstop_read_image(x, &image, err));
    if (!kernel || kernel->count == 0) return tstop_fail(err, TSTOP_INVALID, "needs the size of its kernel");
    TSTOP_TRY(tstop_read_sizes(node, "kernel_shape", &image, 1, taps, err));
    TSTOP_TRY(tstop_window_over(node, &image, taps, out, err));
    for (const tstop_slide *slide = out->axes; slide < out->axes + TSTOP_IMAGE_AXES; slide++) {
        int64_t widest = slide->before > slide->after ? slide->before : slide->after;
        if (widest >= tstop_slide_extent(slide))
            return tstop_fail(err, TSTOP_INVALID,
                              "pads by %" PRId64 ", so a window of %" PRId64
                              " would hold nothing but padding. Pad by less than the kernel",
                              widest, tstop_slide_extent(slide));
    }
    return TSTOP_OK;
}

tstop_status tstop_pooling_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    const tstop_type *x = &call->inputs[0].type;
    tstop_window window;
    TSTOP_TRY(tstop_pooling_window(call->node, x, &window, err));
    outputs[0] = (tstop_type){x->dtype, tstop_window_result(&window, tstop_image_of(&x->shape))};
    return TSTOP_OK;
}

tstop_value tstop_add_pooling(tstop_graph *g, tstop_source source, const tstop_op *op, tstop_value x,
                              const tstop_pooling *how) {
    return tstop_add_op(
        g, source, op, TSTOP_INPUTS(x),
        TSTOP_ATTRS(tstop_axes_attr("kernel_shape", &how->kernel),
                    tstop_axes_attr("strides", how->strides.count ? &how->strides : &how->kernel),
                    tstop_axes_attr("dilations", &how->dilation), tstop_int_attr("auto_pad", how->padding),
                    tstop_axes_attr("pads", &how->pads), tstop_int_attr("ceil_mode", how->ceil_mode),
                    tstop_int_attr("count_include_pad", how->count_include_pad)));
}

static tstop_value pool_globally(tstop_graph *g, tstop_source source, tstop_reduction_builder *reduce,
                                 tstop_value x) {
    tstop_image image;
    tstop_error err;
    if (tstop_read_image(tstop_value_type(x), &image, &err) != TSTOP_OK)
        return tstop_graph_fail(g, source, TSTOP_INVALID, "global pooling %s", err.message);
    return reduce(g, source,
                  &(tstop_reduction){.x = x, .axes = image.is_sequence ? TSTOP_AXES(1) : TSTOP_AXES(1, 2)});
}

tstop_value tstop_global_max_pool_at(tstop_graph *g, tstop_source source, tstop_value x) {
    return pool_globally(g, source, tstop_max_at, x);
}

tstop_value tstop_global_average_pool_at(tstop_graph *g, tstop_source source, tstop_value x) {
    return pool_globally(g, source, tstop_mean_at, x);
}
