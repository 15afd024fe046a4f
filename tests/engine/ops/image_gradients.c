#include <trainstop/conv.h>

#include "gradient_cases.h"

#define KERNEL(...) checked_input(TSTOP_SHAPE(__VA_ARGS__))
#define SAME .padding = TSTOP_PADDING_SAME

CASE(conv_same, tstop_convolve(g, a, KERNEL(3, 2, 2, 3), SAME))
CASE(conv_strided, tstop_convolve(g, a, KERNEL(2, 3, 2, 1), .strides = TSTOP_SIZES(3, 2),
                                  .dilation = TSTOP_SIZES(2, 1), .pads = TSTOP_SIZES(1, 0, 0, 2)))
CASE(conv_grouped, tstop_convolve(g, a, KERNEL(2, 2, 1, 4), .groups = 2))
CASE(conv_depthwise, tstop_convolve(g, a, KERNEL(2, 2, 1, 2), .groups = 2, SAME))
CASE(conv_sequence, tstop_convolve(g, a, KERNEL(2, 4, 3), .pads = TSTOP_SIZES(1, 0)))
CASE(transposed_same, tstop_convolve_transposed(g, a, KERNEL(3, 3, 1, 2), .strides = TSTOP_SIZES(2), SAME))
CASE(transposed_sequence,
     tstop_convolve_transposed(g, a, KERNEL(2, 3, 4), .strides = TSTOP_SIZES(3), .groups = 2,
                               .pads = TSTOP_SIZES(1), .output_padding = TSTOP_SIZES(2)))
CASE(max_apart, tstop_max_pool(g, a, .kernel = TSTOP_SIZES(2)))
CASE(max_overlapping, tstop_max_pool(g, a, .kernel = TSTOP_SIZES(3, 2), .strides = TSTOP_SIZES(1), SAME))
CASE(average_overhanging,
     tstop_average_pool(g, a, .kernel = TSTOP_SIZES(3), .strides = TSTOP_SIZES(2), .pads = TSTOP_SIZES(1),
                        .ceil_mode = true, .count_include_pad = true))
CASE(nearest, tstop_upsample(g, a, .scale = TSTOP_SIZES(1, 2)))
CASE(bilinear, tstop_upsample(g, a, .size = TSTOP_SIZES(7, 3), .method = TSTOP_BILINEAR))

#define OF_IMAGES(function) {.build = (function), .a = {4, {2, 4, 5, 2}}, .low = -2}

static const gradient_case cases[] = {
    OF_IMAGES(conv_same),
    OF_IMAGES(conv_strided),
    OF_IMAGES(conv_grouped),
    OF_IMAGES(conv_depthwise),
    OF_STACK(conv_sequence),
    OF_IMAGES(transposed_same),
    OF_STACK(transposed_sequence),
    OF_IMAGES(max_apart),
    OF_IMAGES(max_overlapping),
    OF_IMAGES(average_overhanging),
    OF_IMAGES(nearest),
    OF_IMAGES(bilinear),
    UNARY(tstop_global_max_pool_at, -2),
    UNARY(tstop_global_average_pool_at, -2),
};
GRADIENT_FAMILY(image, cases);
