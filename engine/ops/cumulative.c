/* CumSum and CumProd along an axis, and CumProdGrad(dy, x, y). Floats are accumulated as doubles. */
#include <trainstop/arrays.h>

#include "engine/ops/elementwise.h"
#include "engine/strided.h"

enum { WIDTH = 256 };

/* `width` neighbouring columns, each of `length` elements that lie `stride` apart. */
typedef struct {
    size_t first, width, length, stride;
    bool is_reversed;
} columns;

typedef void column_kernel(const tstop_call *call, columns at);

static columns columns_of(const tstop_call *call) {
    const tstop_shape *shape = &call->inputs[0].type.shape;
    int axis = tstop_node_axis(call->node, 0, shape->rank);
    return (columns){.length = (size_t)shape->dims[axis],
                     .stride = (size_t)tstop_shape_stride(shape, axis),
                     .is_reversed = tstop_node_int(call->node, "reverse", 0) != 0};
}

static size_t slab_stretch(const tstop_call *call) {
    columns at = columns_of(call);
    return tstop_items_per_tile(at.length * at.stride) * at.length * at.stride;
}

static tstop_status for_each_column(const tstop_call *call, tstop_tile tile, column_kernel *const *kernels) {
    columns at = columns_of(call);
    for (size_t slab = tile.first; slab < tile.first + tile.length; slab += at.length * at.stride)
        for (at.first = slab; at.first < slab + at.stride; at.first += at.width) {
            at.width = tstop_size_min(WIDTH, slab + at.stride - at.first);
            kernels[call->outputs[0].type.dtype](call, at);
        }
    return TSTOP_OK;
}

#define DEFINE_SCAN(name, T, Total, start, formula)                                        \
    TSTOP_VECTORIZED(name, (const tstop_call *call, columns at), (call, at)) {             \
        Total totals[WIDTH];                                                               \
        TSTOP_EACH(i, at.width) totals[i] = (start);                                       \
        for (size_t k = 0; k < at.length; k++) {                                           \
            size_t line = at.first + (at.is_reversed ? at.length - 1 - k : k) * at.stride; \
            const T *xs = (const T *)call->inputs[0].data + line;                          \
            __typeof__(T) *ys = (T *)call->outputs[0].data + line;                         \
            TSTOP_EACH(i, at.width) {                                                      \
                const Total total = totals[i], x = (Total)xs[i];                           \
                totals[i] = (formula);                                                     \
                ys[i] = (T)totals[i];                                                      \
            }                                                                              \
        }                                                                                  \
    }

#define DEFINE_KERNEL(name, start, formula)                                                        \
    DEFINE_SCAN(name##_f32, float, double, start, formula)                                         \
    DEFINE_SCAN(name##_f64, double, double, start, formula)                                        \
    DEFINE_SCAN(name##_i32, int32_t, uint64_t, start, formula)                                     \
    DEFINE_SCAN(name##_i64, int64_t, uint64_t, start, formula)                                     \
    DEFINE_SCAN(name##_u8, uint8_t, uint64_t, start, formula)                                      \
    static tstop_status name##_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) { \
        (void)err;                                                                                 \
        return for_each_column(call, tile, (column_kernel *[]){TSTOP_NUMBER_MAPS(name)});          \
    }

DEFINE_KERNEL(cumsum, 0, total + x)
DEFINE_KERNEL(cumprod, 1, (total * x))

static tstop_status scan_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    int axis;
    outputs[0] = call->inputs[0].type;
    TSTOP_TRY(tstop_require_number(outputs[0].dtype, err));
    return tstop_resolve_axis(tstop_node_int(call->node, "axis", 0), outputs[0].shape.rank, &axis, err);
}

static void cumsum_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                            tstop_value *dx) {
    if (wanted[0])
        dx[0] = tstop_add_op(g, node->source, &tstop_op_cumsum, TSTOP_INPUTS(dy[0]),
                             TSTOP_ATTRS(tstop_int_attr("axis", tstop_node_int(node, "axis", 0)),
                                         tstop_int_attr("reverse", !tstop_node_int(node, "reverse", 0))));
}

const tstop_op tstop_op_cumsum = {TSTOP_SIGNATURE("CumSum", 1), .shape = scan_shape,
                                  .kernel = cumsum_kernel,      TSTOP_STRETCHES(slab_stretch),
                                  .gradient = cumsum_gradient,  .reason = tstop_overflow_reason};

tstop_value tstop_cumsum_at(tstop_graph *g, tstop_source source, tstop_value x, int64_t axis) {
    return tstop_add_op(g, source, &tstop_op_cumsum, TSTOP_INPUTS(x),
                        TSTOP_ATTRS(tstop_int_attr("axis", axis)));
}

static void cumprod_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy,
                             const bool *wanted, tstop_value *dx) {
    if (wanted[0])
        dx[0] = tstop_add_like(g, node, &tstop_op_cumprod_grad, dy[0], node->inputs[0], tstop_result(node));
}

static tstop_reason product_reason(const double *x) {
    (void)x;
    return (tstop_reason){"overflowed, multiplying many numbers", "Add up their logarithms with cumsum"};
}

const tstop_op tstop_op_cumprod = {TSTOP_SIGNATURE("CumProd", 1), .shape = scan_shape,
                                   .kernel = cumprod_kernel,      TSTOP_STRETCHES(slab_stretch),
                                   .gradient = cumprod_gradient,  .reason = product_reason};

tstop_value tstop_cumprod_at(tstop_graph *g, tstop_source source, tstop_value x, int64_t axis) {
    return tstop_add_op(g, source, &tstop_op_cumprod, TSTOP_INPUTS(x),
                        TSTOP_ATTRS(tstop_int_attr("axis", axis)));
}

/* dx[k] = y[k - 1] (dy[k] + x[k + 1] (dy[k + 1] + ...)), which does not divide, so `x` may hold zeros. */
#define DEFINE_PRODUCT_GRADIENT(name, T)                                                          \
    TSTOP_VECTORIZED(name, (const tstop_call *call, columns at), (call, at)) {                    \
        const T *dy = call->inputs[0].data, *x = call->inputs[1].data, *y = call->inputs[2].data; \
        __typeof__(T) *dx = call->outputs[0].data;                                                \
        double later[WIDTH];                                                                      \
        TSTOP_EACH(i, at.width) later[i] = 0;                                                     \
        for (size_t k = at.length; k-- > 0;) {                                                    \
            size_t line = at.first + k * at.stride;                                               \
            TSTOP_EACH(i, at.width) {                                                             \
                double sum = dy[line + i] + later[i];                                             \
                later[i] = sum * x[line + i];                                                     \
                dx[line + i] = (T)(k > 0 ? sum * y[line - at.stride + i] : sum);                  \
            }                                                                                     \
        }                                                                                         \
    }

DEFINE_PRODUCT_GRADIENT(cumprod_grad_f32, float)
DEFINE_PRODUCT_GRADIENT(cumprod_grad_f64, double)

static tstop_status cumprod_grad_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    TSTOP_TRY(scan_shape(call, outputs, err));
    for (size_t i = 1; i < call->node->input_count; i++) {
        TSTOP_TRY(tstop_require_same_dtype(outputs[0].dtype, call->inputs[i].type.dtype, err));
        TSTOP_TRY(tstop_require_same_shape(&outputs[0].shape, &call->inputs[i].type.shape, err));
    }
    return tstop_require_float(outputs[0].dtype, err);
}

static tstop_status cumprod_grad_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)err;
    return for_each_column(call, tile, (column_kernel *[]){TSTOP_FLOAT_MAPS(cumprod_grad)});
}

const tstop_op tstop_op_cumprod_grad = {TSTOP_SIGNATURE("CumProdGrad", 3), .shape = cumprod_grad_shape,
                                        .kernel = cumprod_grad_kernel, TSTOP_STRETCHES(slab_stretch),
                                        .reason = product_reason};
