#include "engine/ops/support.h"

#include <inttypes.h>
#include <string.h>

tstop_value tstop_scalar_like(tstop_graph *g, tstop_value like, double number) {
    return tstop_scalar(g, tstop_value_type(like)->dtype, number);
}

tstop_attr tstop_int_attr(const char *name, int64_t value) {
    return (tstop_attr){.name = name, .kind = TSTOP_ATTR_INT, .integer = value};
}

tstop_attr tstop_real_attr(const char *name, double value) {
    return (tstop_attr){.name = name, .kind = TSTOP_ATTR_FLOAT, .real = value};
}

tstop_attr tstop_dtype_attr(const char *name, tstop_dtype value) {
    return (tstop_attr){.name = name, .kind = TSTOP_ATTR_DTYPE, .integer = value};
}

/* A list whose count overruns its array is left without a kind that tstop_node_axes accepts. */
static tstop_attr list_attr(const char *name, const int64_t *items, size_t count) {
    if (count > TSTOP_MAX_RANK) return tstop_int_attr(name, 0);
    return (tstop_attr){.name = name, .kind = TSTOP_ATTR_INTS, .integers = items, .count = count};
}

tstop_attr tstop_axes_attr(const char *name, const tstop_axes *value) {
    return list_attr(name, value->items, value->count);
}

tstop_attr tstop_shape_attr(const char *name, const tstop_shape *value) {
    return list_attr(name, value->dims, (size_t)value->rank);
}

int64_t tstop_node_int(const tstop_node *node, const char *name, int64_t fallback) {
    const tstop_attr *attr = tstop_node_attr(node, name);
    return attr ? attr->integer : fallback;
}

double tstop_node_real(const tstop_node *node, const char *name, double fallback) {
    const tstop_attr *attr = tstop_node_attr(node, name);
    return attr ? attr->real : fallback;
}

tstop_status tstop_node_axes(const tstop_node *node, const char *name, tstop_axes *out, tstop_error *err) {
    const tstop_attr *attr = tstop_node_attr(node, name);
    *out = (tstop_axes){0};
    if (!attr) return TSTOP_OK;
    if (attr->kind != TSTOP_ATTR_INTS || attr->count > TSTOP_MAX_RANK)
        return tstop_fail(err, TSTOP_INVALID, "needs a list of at most %d integers as its %s", TSTOP_MAX_RANK,
                          name);
    for (; out->count < attr->count; out->count++) out->items[out->count] = attr->integers[out->count];
    return TSTOP_OK;
}

tstop_status tstop_node_shape(const tstop_node *node, const char *name, tstop_shape *out, tstop_error *err) {
    tstop_axes list;
    TSTOP_TRY(tstop_node_axes(node, name, &list, err));
    out->rank = (int)list.count;
    memcpy(out->dims, list.items, sizeof out->dims);
    return TSTOP_OK;
}

tstop_status tstop_node_dtype(const tstop_node *node, const char *name, tstop_dtype *out, tstop_error *err) {
    int64_t number = tstop_node_int(node, name, TSTOP_NO_DTYPE);
    if (number < 0 || number >= TSTOP_DTYPE_LIMIT || tstop_dtype_size((tstop_dtype)number) == 0)
        return tstop_fail(err, TSTOP_INVALID, "needs a dtype, such as TSTOP_F32, and %" PRId64 " is none",
                          number);
    *out = (tstop_dtype)number;
    return TSTOP_OK;
}

tstop_status tstop_require_float(tstop_dtype dtype, tstop_error *err) {
    if (tstop_dtype_is_float(dtype)) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID, "takes float32 or float64, not %s. Cast it first",
                      tstop_dtype_name(dtype));
}

tstop_status tstop_require_number(tstop_dtype dtype, tstop_error *err) {
    return dtype == TSTOP_BOOL ? tstop_fail(err, TSTOP_INVALID, "takes numbers, not bool. Cast it first")
                               : TSTOP_OK;
}

tstop_status tstop_require_same_dtype(tstop_dtype a, tstop_dtype b, tstop_error *err) {
    if (a == b) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID, "cannot mix %s with %s. Cast one of them", tstop_dtype_name(a),
                      tstop_dtype_name(b));
}

tstop_status tstop_require_same_shape(const tstop_shape *a, const tstop_shape *b, tstop_error *err) {
    bool agree = a->rank == b->rank;
    for (int i = 0; agree && i < a->rank; i++) agree = tstop_dimensions_agree(a->dims[i], b->dims[i]);
    if (agree) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID, "needs equal shapes, and was given %s and %s",
                      tstop_shape_format(a).text, tstop_shape_format(b).text);
}

tstop_status tstop_resolve_axis(int64_t axis, int rank, int *out, tstop_error *err) {
    if (rank == 0)
        return tstop_fail(err, TSTOP_INVALID, "cannot use axis %" PRId64 " of a scalar, which has no axes",
                          axis);
    if (axis < -rank || axis >= rank)
        return tstop_fail(err, TSTOP_INVALID, "cannot use axis %" PRId64 ": the axes here run from %d to %d",
                          axis, -rank, rank - 1);
    *out = (int)(axis < 0 ? axis + rank : axis);
    return TSTOP_OK;
}

int tstop_node_axis(const tstop_node *node, int64_t fallback, int rank) {
    int axis = (int)tstop_node_int(node, "axis", fallback);
    return axis < 0 ? axis + rank : axis;
}

tstop_status tstop_resolve_axes(const tstop_axes *axes, int rank, bool *chosen, tstop_error *err) {
    for (int i = 0; i < TSTOP_MAX_RANK; i++) chosen[i] = axes->count == 0;
    for (size_t i = 0; i < axes->count; i++) {
        int axis;
        TSTOP_TRY(tstop_resolve_axis(axes->items[i], rank, &axis, err));
        if (chosen[axis]) return tstop_fail(err, TSTOP_INVALID, "was given axis %d twice", axis);
        chosen[axis] = true;
    }
    return TSTOP_OK;
}

/* Broadcasting lines shapes up at their last axes, and pads them with ones. */
static int64_t from_last(const tstop_shape *shape, int distance) {
    return distance < shape->rank ? shape->dims[shape->rank - 1 - distance] : 1;
}

tstop_status tstop_broadcast_shapes(const tstop_shape *a, const tstop_shape *b, tstop_shape *out,
                                    tstop_error *err) {
    tstop_shape both = {.rank = a->rank > b->rank ? a->rank : b->rank};
    for (int i = 0; i < both.rank; i++) {
        int64_t left = from_last(a, i), right = from_last(b, i);
        if (left != 1 && right != 1 && !tstop_dimensions_agree(left, right))
            return tstop_fail(err, TSTOP_INVALID,
                              "cannot broadcast %s with %s: %" PRId64 " and %" PRId64
                              " must be equal, or one of them 1",
                              tstop_shape_format(a).text, tstop_shape_format(b).text, left, right);
        both.dims[both.rank - 1 - i] = left == 1 || (left == TSTOP_ANY && right != 1) ? right : left;
    }
    *out = both;
    return TSTOP_OK;
}

tstop_status tstop_require_broadcast(const tstop_shape *from, const tstop_shape *to, tstop_error *err) {
    bool fits = from->rank <= to->rank;
    for (int i = 0; fits && i < from->rank; i++)
        fits = from_last(from, i) == 1 || tstop_dimensions_agree(from_last(from, i), from_last(to, i));
    if (fits) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID,
                      "needs %s to broadcast to %s: from the last, each dimension must be equal or 1",
                      tstop_shape_format(from).text, tstop_shape_format(to).text);
}

tstop_status tstop_append_dimension(tstop_shape *shape, int64_t size, tstop_error *err) {
    if (shape->rank == TSTOP_MAX_RANK)
        return tstop_fail(err, TSTOP_LIMIT, "would have more than %d dimensions. Reshape its input first",
                          TSTOP_MAX_RANK);
    shape->dims[shape->rank++] = size;
    return TSTOP_OK;
}

bool tstop_shape_is_known(const tstop_shape *shape) {
    for (int i = 0; i < shape->rank; i++)
        if (shape->dims[i] == TSTOP_ANY) return false;
    return true;
}

void tstop_clear_stretch(const tstop_tensor *tensor, tstop_tile tile) {
    memset(tstop_element(tensor, tile.first), 0, tile.length * tstop_dtype_size(tensor->type.dtype));
}

size_t tstop_stretch_count(const tstop_call *call) {
    size_t count = tstop_shape_count(&call->outputs[0].type.shape);
    return count ? tstop_divide_up(count, call->node->op->stretch(call)) : 0;
}

tstop_tile tstop_stretch_tile(const tstop_call *call, size_t index) {
    size_t full = call->node->op->stretch(call), first = index * full;
    size_t length = tstop_size_min(full, tstop_shape_count(&call->outputs[0].type.shape) - first);
    return (tstop_tile){.first = first, .length = length, .rows = 1, .stride = length};
}

size_t tstop_default_stretch(const tstop_call *call) {
    (void)call;
    return TSTOP_TILE_WORK;
}

size_t tstop_items_per_tile(size_t work) {
    return tstop_divide_up(TSTOP_TILE_WORK, tstop_size_max(work, 1));
}
