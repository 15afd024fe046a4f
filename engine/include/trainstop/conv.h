/* <trainstop/conv.h>: convolution, pooling and upsampling.
 *
 *     tstop_value x = tstop_conv(g, image, .name = "conv1", .filters = 32, .kernel = TSTOP_SIZES(3),
 *                                .padding = TSTOP_PADDING_SAME, .activation = TSTOP_RELU);
 *     x = tstop_max_pool(g, x, .kernel = TSTOP_SIZES(2));
 *
 * Each takes float images (batch, height, width, channels) or sequences (batch, length, channels). Semantics
 * are ONNX's, but for that order of axes. Errors and ownership are as in <trainstop/ops.h>. */
#ifndef TRAINSTOP_CONV_H
#define TRAINSTOP_CONV_H

#include <trainstop/ops.h>

/* One number for both the height and the width, or one for each. */
#define TSTOP_SIZES(...) TSTOP_AXES(__VA_ARGS__)
/* Of a kernel's side, a stride, a dilation, a padding or a scale. */
enum { TSTOP_MAX_WINDOW = 1 << 20 };

typedef enum {
    TSTOP_PADDING_VALID, /* none but `pads`: sizes, or four numbers for the top, left, bottom and right */
    TSTOP_PADDING_SAME,  /* enough for ceil(size / stride) outputs; an odd one goes at the end */
} tstop_padding;

/* Strides, dilation and groups are 1 if left out. */
typedef struct {
    tstop_axes strides, dilation;
    tstop_padding padding;
    tstop_axes pads;
    int64_t groups;            /* as many as the channels make it depthwise */
    tstop_axes output_padding; /* lengthens a transposed convolution's result, by less than its stride */
} tstop_convolution;

/* With a kernel of your own, (height, width, in / groups, out) or (length, in / groups, out). */
#define tstop_convolve(g, x, kernel, ...) \
    tstop_convolve_at((g), TSTOP_HERE, (x), (kernel), &(tstop_convolution){__VA_ARGS__})
tstop_value tstop_convolve_at(tstop_graph *g, tstop_source source, tstop_value x, tstop_value kernel,
                              const tstop_convolution *how);
/* The adjoint of tstop_convolve with the same kernel, which is thus (height, width, out / groups, in). With
 * TSTOP_PADDING_SAME the result's size is the input's times the stride. */
#define tstop_convolve_transposed(g, x, kernel, ...) \
    tstop_convolve_transposed_at((g), TSTOP_HERE, (x), (kernel), &(tstop_convolution){__VA_ARGS__})
tstop_value tstop_convolve_transposed_at(tstop_graph *g, tstop_source source, tstop_value x,
                                         tstop_value kernel, const tstop_convolution *how);

typedef struct {
    const char *name; /* of its scope; "conv" or "conv_transpose" if left out, and none if empty */
    int64_t filters;  /* the result's channels */
    tstop_axes kernel;
    /* As in tstop_convolution. */
    tstop_axes strides, dilation;
    tstop_padding padding;
    tstop_axes pads;
    int64_t groups;
    tstop_axes output_padding;

    tstop_activation activation;
    tstop_initializer weights, biases;
    bool no_biases; /* as before a norm, which would cancel them */
} tstop_conv_options;

/* Layers: activation(convolution of x with NAME/weights/Variable, + NAME/biases/Variable). */
#define tstop_conv(g, x, ...) tstop_conv_at((g), TSTOP_HERE, (x), &(tstop_conv_options){__VA_ARGS__})
tstop_value tstop_conv_at(tstop_graph *g, tstop_source source, tstop_value x,
                          const tstop_conv_options *options);
#define tstop_conv_transpose(g, x, ...) \
    tstop_conv_transpose_at((g), TSTOP_HERE, (x), &(tstop_conv_options){__VA_ARGS__})
tstop_value tstop_conv_transpose_at(tstop_graph *g, tstop_source source, tstop_value x,
                                    const tstop_conv_options *options);

typedef struct {
    tstop_axes kernel;
    tstop_axes strides; /* the kernel's size if left out */
    tstop_axes dilation;
    tstop_padding padding;
    tstop_axes pads;
    bool ceil_mode;         /* keeps a last window that overhangs the end */
    bool count_include_pad; /* an average counts the padding, as zeros */
} tstop_pooling;

/* A NaN wins. Of equal elements, the first gets the gradient. */
#define tstop_max_pool(g, x, ...) tstop_max_pool_at((g), TSTOP_HERE, (x), &(tstop_pooling){__VA_ARGS__})
tstop_value tstop_max_pool_at(tstop_graph *g, tstop_source source, tstop_value x, const tstop_pooling *how);
#define tstop_average_pool(g, x, ...) \
    tstop_average_pool_at((g), TSTOP_HERE, (x), &(tstop_pooling){__VA_ARGS__})
tstop_value tstop_average_pool_at(tstop_graph *g, tstop_source source, tstop_value x,
                                  const tstop_pooling *how);

/* Over each whole image, to (batch, channels). */
#define tstop_global_max_pool(g, x) tstop_global_max_pool_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_global_max_pool_at;
#define tstop_global_average_pool(g, x) tstop_global_average_pool_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_global_average_pool_at;

typedef enum { TSTOP_NEAREST, TSTOP_BILINEAR } tstop_interpolation;

/* Give either `scale` or `size`. The result is that of PyTorch's interpolate. */
typedef struct {
    tstop_axes scale, size;
    tstop_interpolation method;
    bool align_corners; /* for TSTOP_BILINEAR: the corner pixels keep their values */
} tstop_upsampling;

#define tstop_upsample(g, x, ...) tstop_upsample_at((g), TSTOP_HERE, (x), &(tstop_upsampling){__VA_ARGS__})
tstop_value tstop_upsample_at(tstop_graph *g, tstop_source source, tstop_value x,
                              const tstop_upsampling *how);

#endif
