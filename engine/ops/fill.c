/* The ops that make a tensor from nothing: Fill, RandomUniform, RandomNormal and TruncatedNormal; and
 * RandomUniformLike, RandomNormalLike and RandomIntegersLike, whose shapes may hold the batch size. */
#include <inttypes.h>
#include <math.h>

#include <trainstop/arrays.h>

#include "engine/ops/batch_shape.h"
#include "engine/random.h"
#include "engine/vector/convert.h"

static tstop_status fill_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    size_t bytes;
    TSTOP_TRY(tstop_node_dtype(call->node, "dtype", &outputs[0].dtype, err));
    if (call->node->input_count > 0) return tstop_batch_shape(call, &outputs[0].shape, err);
    TSTOP_TRY(tstop_node_shape(call->node, "shape", &outputs[0].shape, err));
    return tstop_context(err, tstop_type_bytes(&outputs[0], &bytes, err), "cannot be made");
}

static tstop_status fill_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)err;
    double value = tstop_node_real(call->node, "value", 0);
    for (size_t i = tile.first; i < tile.first + tile.length; i++)
        tstop_tensor_set(&call->outputs[0], i, value);
    return TSTOP_OK;
}

const tstop_op tstop_op_fill = {TSTOP_SIGNATURE("Fill", 0), .shape = fill_shape, .kernel = fill_kernel,
                                TSTOP_STRETCHES(tstop_default_stretch)};

tstop_value tstop_fill_at(tstop_graph *g, tstop_source source, tstop_dtype dtype, tstop_shape shape,
                          double number) {
    return tstop_add_op(g, source, &tstop_op_fill,
                        TSTOP_ATTRS(tstop_dtype_attr("dtype", dtype), tstop_shape_attr("shape", &shape),
                                    tstop_real_attr("value", number)));
}

static tstop_status random_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    TSTOP_TRY(fill_shape(call, outputs, err));
    if (tstop_dtype_is_float(outputs[0].dtype)) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID, "draws float32 or float64, not %s. Cast its result",
                      tstop_dtype_name(outputs[0].dtype));
}

static void draw(const tstop_call *call, tstop_tile tile, tstop_random_block *standard, double shift,
                 double scale) {
    const tstop_tensor *out = &call->outputs[0];
    for (size_t first = tile.first, end = first + tile.length; first < end; first += TSTOP_RANDOM_BLOCK) {
        double block[TSTOP_RANDOM_BLOCK];
        size_t count = tstop_size_min(TSTOP_RANDOM_BLOCK, end - first);
        standard(call->random_key, first, count, block);
        for (size_t i = 0; i < count; i++) block[i] = shift + scale * block[i];
        tstop_convert(out->type.dtype, tstop_element(out, first), TSTOP_F64, block, count);
    }
}

static tstop_status uniform_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    double low = tstop_node_real(call->node, "low", 0), high = tstop_node_real(call->node, "high", 1);
    if (!isfinite(high - low) || low > high)
        return tstop_fail(err, TSTOP_INVALID, "needs finite bounds, the lower one first, not %g and %g", low,
                          high);
    return random_shape(call, outputs, err);
}

static tstop_status uniform_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)err;
    double low = tstop_node_real(call->node, "low", 0), high = tstop_node_real(call->node, "high", 1);
    draw(call, tile, tstop_random_uniforms, low, high - low);
    return TSTOP_OK;
}

const tstop_op tstop_op_uniform = {TSTOP_SIGNATURE("RandomUniform", 0), .is_random = true,
                                   .shape = uniform_shape, .kernel = uniform_kernel,
                                   TSTOP_STRETCHES(tstop_default_stretch)};

tstop_value tstop_uniform_at(tstop_graph *g, tstop_source source, tstop_dtype dtype, tstop_shape shape,
                             double low, double high) {
    return tstop_add_op(g, source, &tstop_op_uniform,
                        TSTOP_ATTRS(tstop_dtype_attr("dtype", dtype), tstop_shape_attr("shape", &shape),
                                    tstop_real_attr("low", low), tstop_real_attr("high", high)));
}

static tstop_status normal_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    double mean = tstop_node_real(call->node, "mean", 0), deviation = tstop_node_real(call->node, "scale", 1);
    if (!isfinite(mean) || !isfinite(deviation) || deviation < 0)
        return tstop_fail(err, TSTOP_INVALID,
                          "needs a finite mean and a finite deviation of 0 or more, not %g and %g", mean,
                          deviation);
    return random_shape(call, outputs, err);
}

static tstop_status normal_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)err;
    draw(call, tile, tstop_random_normals, tstop_node_real(call->node, "mean", 0),
         tstop_node_real(call->node, "scale", 1));
    return TSTOP_OK;
}

const tstop_op tstop_op_normal = {TSTOP_SIGNATURE("RandomNormal", 0), .is_random = true,
                                  .shape = normal_shape, .kernel = normal_kernel,
                                  TSTOP_STRETCHES(tstop_default_stretch)};

tstop_value tstop_normal_at(tstop_graph *g, tstop_source source, tstop_dtype dtype, tstop_shape shape,
                            double mean, double deviation) {
    return tstop_add_op(g, source, &tstop_op_normal,
                        TSTOP_ATTRS(tstop_dtype_attr("dtype", dtype), tstop_shape_attr("shape", &shape),
                                    tstop_real_attr("mean", mean), tstop_real_attr("scale", deviation)));
}

static tstop_status truncated_normal_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)err;
    draw(call, tile, tstop_random_truncated_normals, tstop_node_real(call->node, "mean", 0),
         tstop_node_real(call->node, "scale", 1));
    return TSTOP_OK;
}

const tstop_op tstop_op_truncated_normal = {TSTOP_SIGNATURE("TruncatedNormal", 0), .is_random = true,
                                            .shape = normal_shape, .kernel = truncated_normal_kernel,
                                            TSTOP_STRETCHES(tstop_default_stretch)};

tstop_value tstop_truncated_normal_at(tstop_graph *g, tstop_source source, tstop_dtype dtype,
                                      tstop_shape shape, double mean, double deviation) {
    return tstop_add_op(g, source, &tstop_op_truncated_normal,
                        TSTOP_ATTRS(tstop_dtype_attr("dtype", dtype), tstop_shape_attr("shape", &shape),
                                    tstop_real_attr("mean", mean), tstop_real_attr("scale", deviation)));
}

const tstop_op tstop_op_uniform_like = {TSTOP_SIGNATURE("RandomUniformLike", 1),
                                        .shape_inputs = 1,
                                        .is_random = true,
                                        .shape = uniform_shape,
                                        .kernel = uniform_kernel,
                                        TSTOP_STRETCHES(tstop_default_stretch)};

tstop_value tstop_uniform_like_at(tstop_graph *g, tstop_source source, tstop_value like, tstop_dtype dtype,
                                  tstop_shape shape, double low, double high) {
    return tstop_add_op(g, source, &tstop_op_uniform_like,
                        TSTOP_INPUTS(tstop_batch_or_scalar(g, source, like)),
                        TSTOP_ATTRS(tstop_dtype_attr("dtype", dtype), tstop_shape_attr("shape", &shape),
                                    tstop_real_attr("low", low), tstop_real_attr("high", high)));
}

const tstop_op tstop_op_normal_like = {TSTOP_SIGNATURE("RandomNormalLike", 1),
                                       .shape_inputs = 1,
                                       .is_random = true,
                                       .shape = normal_shape,
                                       .kernel = normal_kernel,
                                       TSTOP_STRETCHES(tstop_default_stretch)};

tstop_value tstop_normal_like_at(tstop_graph *g, tstop_source source, tstop_value like, tstop_dtype dtype,
                                 tstop_shape shape, double mean, double deviation) {
    return tstop_add_op(g, source, &tstop_op_normal_like,
                        TSTOP_INPUTS(tstop_batch_or_scalar(g, source, like)),
                        TSTOP_ATTRS(tstop_dtype_attr("dtype", dtype), tstop_shape_attr("shape", &shape),
                                    tstop_real_attr("mean", mean), tstop_real_attr("scale", deviation)));
}

static tstop_status integers_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    int64_t low = tstop_node_int(call->node, "low", 0), high = tstop_node_int(call->node, "high", 0);
    if (low >= high)
        return tstop_fail(err, TSTOP_INVALID,
                          "has no integer from %" PRId64 " up to %" PRId64
                          ", which is left out. Raise the upper bound",
                          low, high);
    outputs[0].dtype = TSTOP_I64;
    return tstop_batch_shape(call, &outputs[0].shape, err);
}

static tstop_status integers_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)err;
    uint64_t low = (uint64_t)tstop_node_int(call->node, "low", 0),
             span = (uint64_t)tstop_node_int(call->node, "high", 0) - low;
    int64_t *y = call->outputs[0].data;
    for (size_t i = tile.first; i < tile.first + tile.length; i++)
        y[i] = (int64_t)(low + tstop_random_below(call->random_key, i, span));
    return TSTOP_OK;
}

const tstop_op tstop_op_integers_like = {TSTOP_SIGNATURE("RandomIntegersLike", 1),
                                         .shape_inputs = 1,
                                         .is_random = true,
                                         .shape = integers_shape,
                                         .kernel = integers_kernel,
                                         TSTOP_STRETCHES(tstop_default_stretch)};

tstop_value tstop_integers_like_at(tstop_graph *g, tstop_source source, tstop_value like, tstop_shape shape,
                                   int64_t low, int64_t high) {
    return tstop_add_op(g, source, &tstop_op_integers_like,
                        TSTOP_INPUTS(tstop_batch_or_scalar(g, source, like)),
                        TSTOP_ATTRS(tstop_shape_attr("shape", &shape), tstop_int_attr("low", low),
                                    tstop_int_attr("high", high)));
}
