/* <trainstop/arrays.h>: making and rearranging tensors, beyond what <trainstop/ops.h> has.
 *
 *     tstop_value framed = tstop_pad_axis(g, image, .axis = 1, .before = 2, .after = 2);
 *     tstop_value times = tstop_integers_like(g, image, TSTOP_SHAPE(TSTOP_ANY), 0, 1000); */
#ifndef TRAINSTOP_ARRAYS_H
#define TRAINSTOP_ARRAYS_H

#include <trainstop/ops.h>

typedef enum {
    TSTOP_PAD_CONSTANT, /* v v | a b c | v v */
    TSTOP_PAD_REFLECT,  /* c b | a b c | b a */
    TSTOP_PAD_EDGE,     /* a a | a b c | c c */
    TSTOP_PAD_WRAP,     /* b c | a b c | a b */
} tstop_pad_mode;

typedef struct {
    int64_t axis, before, after;
    tstop_pad_mode mode;
    double value;
} tstop_pad_options;

#define tstop_pad_axis(g, x, ...) tstop_pad_axis_at((g), TSTOP_HERE, (x), &(tstop_pad_options){__VA_ARGS__})
tstop_value tstop_pad_axis_at(tstop_graph *g, tstop_source source, tstop_value x,
                              const tstop_pad_options *options);

/* So many copies of `x`, end to end. */
#define tstop_tile_axis(g, x, axis, repeats) tstop_tile_axis_at((g), TSTOP_HERE, (x), (axis), (repeats))
tstop_value tstop_tile_axis_at(tstop_graph *g, tstop_source source, tstop_value x, int64_t axis,
                               int64_t repeats);

/* tstop_stack(g, 1, a, b) joins tensors of one shape along a new axis 1. */
#define tstop_stack(g, axis, ...)                                 \
    tstop_stack_at((g), TSTOP_HERE, (tstop_value[]){__VA_ARGS__}, \
                   sizeof((tstop_value[]){__VA_ARGS__}) / sizeof(tstop_value), (axis))
tstop_value tstop_stack_at(tstop_graph *g, tstop_source source, const tstop_value *parts, size_t count,
                           int64_t axis);

/* Cuts an axis of known size into `count` equal parts, which go to `out`. */
#define tstop_split(g, x, axis, count, out) tstop_split_at((g), TSTOP_HERE, (x), (axis), (count), (out))
void tstop_split_at(tstop_graph *g, tstop_source source, tstop_value x, int64_t axis, size_t count,
                    tstop_value *out);

/* Running sums and products. */
#define tstop_cumsum(g, x, axis) tstop_cumsum_at((g), TSTOP_HERE, (x), (axis))
tstop_value tstop_cumsum_at(tstop_graph *g, tstop_source source, tstop_value x, int64_t axis);
#define tstop_cumprod(g, x, axis) tstop_cumprod_at((g), TSTOP_HERE, (x), (axis))
tstop_value tstop_cumprod_at(tstop_graph *g, tstop_source source, tstop_value x, int64_t axis);

/* Constant vectors, as in NumPy: the first leaves `stop` out, and the second ends on it. */
enum { TSTOP_MAX_SEQUENCE = 1 << 24 };
#define tstop_arange(g, dtype, start, stop, step) \
    tstop_arange_at((g), TSTOP_HERE, (dtype), (start), (stop), (step))
tstop_value tstop_arange_at(tstop_graph *g, tstop_source source, tstop_dtype dtype, double start, double stop,
                            double step);
#define tstop_linspace(g, dtype, start, stop, count) \
    tstop_linspace_at((g), TSTOP_HERE, (dtype), (start), (stop), (count))
tstop_value tstop_linspace_at(tstop_graph *g, tstop_source source, tstop_dtype dtype, double start,
                              double stop, int64_t count);

/* tstop_one_hot for labels: one of `classes` or more fails the run, where that would give zeros. */
#define tstop_one_hot_labels(g, labels, classes, dtype) \
    tstop_one_hot_labels_at((g), TSTOP_HERE, (labels), (classes), (dtype))
tstop_value tstop_one_hot_labels_at(tstop_graph *g, tstop_source source, tstop_value labels, int64_t classes,
                                    tstop_dtype dtype);

/* In these, a TSTOP_ANY in `shape` stands for the batch size: the open dimension of `like`, or else its
 * first, as each run finds it. For a shape that has none, `like` may be no value. */
#define tstop_broadcast_to(g, x, like, shape) tstop_broadcast_to_at((g), TSTOP_HERE, (x), (like), (shape))
tstop_value tstop_broadcast_to_at(tstop_graph *g, tstop_source source, tstop_value x, tstop_value like,
                                  tstop_shape shape);
#define tstop_uniform_like(g, like, dtype, shape, low, high) \
    tstop_uniform_like_at((g), TSTOP_HERE, (like), (dtype), (shape), (low), (high))
tstop_value tstop_uniform_like_at(tstop_graph *g, tstop_source source, tstop_value like, tstop_dtype dtype,
                                  tstop_shape shape, double low, double high);
#define tstop_normal_like(g, like, dtype, shape, mean, deviation) \
    tstop_normal_like_at((g), TSTOP_HERE, (like), (dtype), (shape), (mean), (deviation))
tstop_value tstop_normal_like_at(tstop_graph *g, tstop_source source, tstop_value like, tstop_dtype dtype,
                                 tstop_shape shape, double mean, double deviation);
/* int64, from `low` up to but not including `high`. */
#define tstop_integers_like(g, like, shape, low, high) \
    tstop_integers_like_at((g), TSTOP_HERE, (like), (shape), (low), (high))
tstop_value tstop_integers_like_at(tstop_graph *g, tstop_source source, tstop_value like, tstop_shape shape,
                                   int64_t low, int64_t high);

#endif
