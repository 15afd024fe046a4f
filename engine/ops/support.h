/* What the files of ops share: adding a node, reading attributes, the parts of shape rules, and tiles. */
#ifndef ENGINE_OPS_SUPPORT_H
#define ENGINE_OPS_SUPPORT_H

#include <trainstop/ops.h>

#include "base/checked.h"
#include "engine/op.h"

/* tstop_add_op(g, source, &tstop_op_cast, TSTOP_INPUTS(x), TSTOP_ATTRS(tstop_dtype_attr("to", dtype))) */
#define tstop_add_op(g, source, ...) tstop_graph_add((g), (source), &(tstop_node_args){.op = __VA_ARGS__})
#define TSTOP_INPUTS(...) \
    .inputs = (tstop_value[]){__VA_ARGS__}, .input_count = TSTOP_COUNT(((tstop_value[]){__VA_ARGS__}))
#define TSTOP_ATTRS(...) \
    .attrs = (tstop_attr[]){__VA_ARGS__}, .attr_count = TSTOP_COUNT(((tstop_attr[]){__VA_ARGS__}))

/* Each defines tstop_NAME_at, for an op without attributes. */
#define TSTOP_UNARY_BUILDER(name)                                                       \
    tstop_value tstop_##name##_at(tstop_graph *g, tstop_source source, tstop_value x) { \
        return tstop_add_op(g, source, &tstop_op_##name, TSTOP_INPUTS(x));              \
    }
#define TSTOP_BINARY_BUILDER(name)                                                                     \
    tstop_value tstop_##name##_at(tstop_graph *g, tstop_source source, tstop_value a, tstop_value b) { \
        return tstop_add_op(g, source, &tstop_op_##name, TSTOP_INPUTS(a, b));                          \
    }

static inline tstop_value tstop_result(const tstop_node *node) {
    return (tstop_value){.node = node};
}

/* For a gradient: a scalar constant of the dtype of `like`. */
tstop_value tstop_scalar_like(tstop_graph *g, tstop_value like, double number);
/* The same for a builder, whose nodes are the user's line's. */
static inline tstop_value tstop_scalar_like_at(tstop_graph *g, tstop_source source, tstop_value like,
                                               double number) {
    return tstop_scalar_at(g, source, tstop_value_type(like)->dtype, number);
}

/* The first fields of an op with one output. */
#define TSTOP_SIGNATURE(op_name, input_count) \
    .name = (op_name), .min_inputs = (input_count), .max_inputs = (input_count), .outputs = 1

tstop_attr tstop_int_attr(const char *name, int64_t value);
tstop_attr tstop_real_attr(const char *name, double value);
tstop_attr tstop_dtype_attr(const char *name, tstop_dtype value);
/* These two borrow their values until the node is added. */
tstop_attr tstop_axes_attr(const char *name, const tstop_axes *value);
tstop_attr tstop_shape_attr(const char *name, const tstop_shape *value);

int64_t tstop_node_int(const tstop_node *node, const char *name, int64_t fallback);
double tstop_node_real(const tstop_node *node, const char *name, double fallback);
/* A list that is absent is empty. */
TSTOP_MUST_USE tstop_status tstop_node_axes(const tstop_node *node, const char *name, tstop_axes *out,
                                            tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_node_shape(const tstop_node *node, const char *name, tstop_shape *out,
                                             tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_node_dtype(const tstop_node *node, const char *name, tstop_dtype *out,
                                             tstop_error *err);

/* For a gradient: adds a node that has the source and the attributes of `forward`. The inputs follow. */
#define tstop_add_like(g, forward, op, ...)                                                      \
    tstop_add_op(g, (forward)->source, op, TSTOP_INPUTS(__VA_ARGS__), .attrs = (forward)->attrs, \
                 .attr_count = (forward)->attr_count)

/* The messages of these complete "NODE ...". */
TSTOP_MUST_USE tstop_status tstop_require_float(tstop_dtype dtype, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_require_number(tstop_dtype dtype, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_require_same_dtype(tstop_dtype a, tstop_dtype b, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_require_same_shape(const tstop_shape *a, const tstop_shape *b,
                                                     tstop_error *err);
/* Makes a negative axis count from the last. */
TSTOP_MUST_USE tstop_status tstop_resolve_axis(int64_t axis, int rank, int *out, tstop_error *err);
/* For a kernel: the attribute `axis`, resolved, which the shape rule has checked. */
int tstop_node_axis(const tstop_node *node, int64_t fallback, int rank);
/* Marks each axis that is listed, in `chosen`, which has TSTOP_MAX_RANK flags. An empty list marks all. */
TSTOP_MUST_USE tstop_status tstop_resolve_axes(const tstop_axes *axes, int rank, bool *chosen,
                                               tstop_error *err);
/* `out` may be `a`. */
TSTOP_MUST_USE tstop_status tstop_broadcast_shapes(const tstop_shape *a, const tstop_shape *b,
                                                   tstop_shape *out, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_require_broadcast(const tstop_shape *from, const tstop_shape *to,
                                                    tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_append_dimension(tstop_shape *shape, int64_t size, tstop_error *err);

bool tstop_shape_is_known(const tstop_shape *shape);

static inline bool tstop_dimensions_agree(int64_t a, int64_t b) {
    return a == b || a == TSTOP_ANY || b == TSTOP_ANY;
}

/* The address of the element at a row-major position. */
static inline void *tstop_element(const tstop_tensor *tensor, size_t position) {
    return (char *)tensor->data + position * tstop_dtype_size(tensor->type.dtype);
}

/* Zeroes a tile that is one stretch. */
void tstop_clear_stretch(const tstop_tensor *tensor, tstop_tile tile);

static inline size_t tstop_divide_up(size_t count, size_t part) {
    return part ? count / part + (count % part != 0) : 0;
}

/* About how many elements a tile should touch: enough to outweigh handing it to a thread, and few enough to
 * stay in its cache. */
enum { TSTOP_TILE_WORK = 16384 };

/* The fields of an op whose tiles are single stretches, each of `length(call)` elements but for the last. */
#define TSTOP_STRETCHES(length) \
    .tile_count = tstop_stretch_count, .tile = tstop_stretch_tile, .stretch = (length)
size_t tstop_stretch_count(const tstop_call *call);
tstop_tile tstop_stretch_tile(const tstop_call *call, size_t index);
/* The length for an op that does little for each element. */
size_t tstop_default_stretch(const tstop_call *call);
/* How many items of `work` elements each fill a tile. It is never 0. */
size_t tstop_items_per_tile(size_t work);

#endif
