/* The layers conv and conv_transpose. */
#include <inttypes.h>

#include <trainstop/conv.h>

#include "engine/layers/layer.h"

/* Where it returns false, it has failed the layer. */
static bool find_kernel_sides(const tstop_layer *layer, tstop_value x, const tstop_axes *sides,
                              tstop_shape *out) {
    const tstop_shape *shape = &tstop_value_type(x)->shape;
    if (shape->rank != 3 && shape->rank != 4) {
        tstop_layer_fail(
            layer,
            "takes (batch, height, width, channels) or (batch, length, channels), but %s has the "
            "shape %s. Reshape it first",
            tstop_value_name(x), tstop_shape_format(shape).text);
        return false;
    }
    *out = (tstop_shape){.rank = shape->rank - 2};
    if (sides->count != 1 && sides->count != (size_t)out->rank) {
        tstop_layer_fail(layer, "needs its kernel's size as one number%s",
                         out->rank == 1 ? ", since its input is a sequence"
                                        : ", or two for the height and the width");
        return false;
    }
    for (int i = 0; i < out->rank; i++) {
        out->dims[i] = sides->items[sides->count == 1 ? 0 : i];
        if (out->dims[i] >= 1 && out->dims[i] <= TSTOP_MAX_WINDOW) continue;
        tstop_layer_fail(layer, "needs a kernel whose sides are from 1 to %d, not %" PRId64, TSTOP_MAX_WINDOW,
                         out->dims[i]);
        return false;
    }
    return true;
}

static tstop_value conv_layer(tstop_graph *g, tstop_source source, tstop_value x,
                              const tstop_conv_options *options, bool is_transposed) {
    tstop_layer layer;
    tstop_shape shape;
    int64_t in, out = options->filters, groups = options->groups ? options->groups : 1;
    if (!tstop_layer_begin(&layer, g, source, options->name, is_transposed ? "conv_transpose" : "conv", x) ||
        !find_kernel_sides(&layer, x, &options->kernel, &shape) || !tstop_layer_features(&layer, x, &in))
        return (tstop_value){0};
    if (out < 1) return tstop_layer_fail(&layer, "needs 1 or more filters, not %" PRId64, out);
    if (groups < 1 || in % groups || out % groups)
        return tstop_layer_fail(&layer,
                                "cannot split %" PRId64 " channels and %" PRId64 " filters into %" PRId64
                                " groups. Give a number that divides both",
                                in, out, groups);

    double taps = (double)tstop_shape_count(&shape) / (double)groups;
    shape.dims[shape.rank++] = (is_transposed ? out : in) / groups;
    shape.dims[shape.rank++] = is_transposed ? in : out;
    tstop_value kernel = tstop_layer_weights(&layer, options->weights, shape,
                                             (tstop_fans){taps * (double)in, taps * (double)out});
    tstop_convolution how = {options->strides, options->dilation,      options->padding, options->pads,
                             groups,           options->output_padding};
    tstop_value y =
        (is_transposed ? tstop_convolve_transposed_at : tstop_convolve_at)(g, source, x, kernel, &how);
    if (!options->no_biases) y = tstop_add_at(g, source, y, tstop_layer_biases(&layer, options->biases, out));
    return tstop_layer_end(&layer, tstop_layer_activate(&layer, options->activation, y));
}

tstop_value tstop_conv_at(tstop_graph *g, tstop_source source, tstop_value x,
                          const tstop_conv_options *options) {
    return conv_layer(g, source, x, options, false);
}

tstop_value tstop_conv_transpose_at(tstop_graph *g, tstop_source source, tstop_value x,
                                    const tstop_conv_options *options) {
    return conv_layer(g, source, x, options, true);
}
