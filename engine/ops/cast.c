#include "engine/ops/elementwise.h"
#include "engine/vector/convert.h"

static tstop_status cast_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    outputs[0].shape = call->inputs[0].type.shape;
    return tstop_node_dtype(call->node, "to", &outputs[0].dtype, err);
}

#define DEFINE_CAST(name, from)                                                                \
    static void name(const tstop_node *node, void *out, const void *const *in, size_t count) { \
        tstop_convert(node->outputs[0].dtype, out, (from), in[0], count);                      \
    }

DEFINE_CAST(cast_f32, TSTOP_F32)
DEFINE_CAST(cast_f64, TSTOP_F64)
DEFINE_CAST(cast_i32, TSTOP_I32)
DEFINE_CAST(cast_i64, TSTOP_I64)
DEFINE_CAST(cast_u8, TSTOP_U8)

static void cast_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                          tstop_value *dx) {
    if (wanted[0]) dx[0] = tstop_cast(g, dy[0], tstop_value_type(node->inputs[0])->dtype);
}

static tstop_reason cast_reason(const double *x) {
    (void)x;
    return (tstop_reason){"was given a number too large for its dtype",
                          "Scale it down, or keep the wider dtype"};
}

const tstop_op tstop_op_cast = {TSTOP_SIGNATURE("Cast", 1), .shape = cast_shape,
                                .map = {TSTOP_ALL_MAPS(cast)}, .gradient = cast_gradient,
                                .reason = cast_reason};

tstop_value tstop_cast_at(tstop_graph *g, tstop_source source, tstop_value x, tstop_dtype dtype) {
    return tstop_add_op(g, source, &tstop_op_cast, TSTOP_INPUTS(x),
                        TSTOP_ATTRS(tstop_dtype_attr("to", dtype)));
}
