#include "examples.h"

#define IMAGE "m.reshape(1, 2, 3, 1)"
#define SEQUENCE "v.reshape(1, 3, 1)"

const test_example test_images_examples[] = {
    {"sum(conv(" IMAGE ", 1, 2, weights=1, biases=100))", 228},
    {"sum(conv(" IMAGE ", 2, [1, 3], strides=2, padding=\\'same\\', weights=1, biases=9, use_bias=False))",
     16},
    {"sum(conv(" SEQUENCE ", 1, 2, pads=[1, 0], dilation=2, weights=-1, biases=3, activation=\\'relu\\'))",
     1},
    {"sum(conv(m.reshape(1, 2, 3), 3, 2, groups=3, weights=1) * [1, 10, 100])", 975},
    {"sum(conv_transpose(" SEQUENCE ", 1, 2, strides=2, output_padding=1, weights=1, biases=100))", 714},
    {"sum(max_pool(" IMAGE ", 2)) + 100 * sum(max_pool(" IMAGE ", 2, ceil_mode=True))", 1105},
    {"sum(average_pool(" SEQUENCE ", 2, padding=\\'same\\'))", 5.5},
    {"sum(average_pool(" SEQUENCE ", 2, padding=\\'same\\', count_include_pad=True))", 3.5},
    {"sum(global_max_pool(" IMAGE ") + global_average_pool(" IMAGE "))", 9.5},
    {"sum(upsample(" IMAGE ", [2, 3]))", 126},
    {"upsample(" SEQUENCE ", 2, \\'bilinear\\')[0, 3, 0]", 2.5},
    {"upsample(" SEQUENCE ", size=5, method=\\'bilinear\\', align_corners=True)[0, 3, 0]", 3},
    {0},
};
