#include "engine/ops/elementwise.h"
#include "engine/ops/fold.h"
#include "engine/strided.h"

static tstop_status read_axis(const tstop_call *call, int *axis, tstop_error *err) {
    return tstop_resolve_axis(tstop_node_int(call->node, "axis", 0), call->inputs[0].type.shape.rank, axis,
                              err);
}

static tstop_status argmax_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    const tstop_shape *x = &call->inputs[0].type.shape;
    tstop_shape shape = {0};
    int axis;
    TSTOP_TRY(read_axis(call, &axis, err));
    if (x->dims[axis] == 0)
        return tstop_fail(err, TSTOP_INVALID, "has nothing to choose from: axis %d of %s is empty", axis,
                          tstop_shape_format(x).text);
    for (int i = 0; i < x->rank; i++)
        if (i != axis || tstop_node_int(call->node, "keepdims", 1))
            shape.dims[shape.rank++] = i == axis ? 1 : x->dims[i];
    outputs[0] = (tstop_type){TSTOP_I64, shape};
    return TSTOP_OK;
}

typedef size_t finder(const void *data, size_t count, size_t stride);

#define DEFINE_FINDER(name, T, is_nan)                                  \
    static size_t name(const void *data, size_t count, size_t stride) { \
        const T *elements = data;                                       \
        T largest = elements[0];                                        \
        size_t best = 0;                                                \
        for (size_t i = 0; i < count; i++) {                            \
            const T x = elements[i * stride];                           \
            if (is_nan) return i;                                       \
            best = x > largest ? i : best;                              \
            largest = x > largest ? x : largest;                        \
        }                                                               \
        return best;                                                    \
    }

TSTOP_FOR_FLOATS(DEFINE_FINDER, find, isnan(x))
TSTOP_FOR_INTEGERS(DEFINE_FINDER, find, false)

static tstop_status argmax_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    static finder *const finders[TSTOP_DTYPE_LIMIT] = {TSTOP_ALL_MAPS(find)};
    const tstop_tensor *x = &call->inputs[0];
    int64_t *y = call->outputs[0].data;
    int axis;
    TSTOP_TRY(read_axis(call, &axis, err));
    size_t count = (size_t)x->type.shape.dims[axis],
           stride = (size_t)tstop_shape_stride(&x->type.shape, axis);
    for (size_t i = tile.first; i < tile.first + tile.length; i++)
        y[i] = (int64_t)finders[x->type.dtype](tstop_element(x, i / stride * count * stride + i % stride),
                                               count, stride);
    return TSTOP_OK;
}

const tstop_op tstop_op_argmax = {TSTOP_SIGNATURE("ArgMax", 1), .shape = argmax_shape,
                                  .kernel = argmax_kernel, TSTOP_STRETCHES(tstop_fold_stretch)};

tstop_value tstop_argmax_at(tstop_graph *g, tstop_source source, tstop_value x, int64_t axis, bool keepdims) {
    return tstop_add_op(g, source, &tstop_op_argmax, TSTOP_INPUTS(x),
                        TSTOP_ATTRS(tstop_int_attr("axis", axis), tstop_int_attr("keepdims", keepdims)));
}
