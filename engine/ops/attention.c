/* The two products of attention, each of which is the other's gradient. They read a head's features where
 * they lie, so nothing is transposed.
 *
 *     AttentionScores   (batch, queries, features), (batch, keys, features) -> (batch, heads, queries, keys)
 *     AttentionMix      (batch, heads, queries, keys), (batch, keys, features) -> (batch, queries, features)
 *
 * Both multiply their result by `scale`. With transA, AttentionMix reads queries and keys swapped. */
#include <inttypes.h>

#include "engine/blas.h"
#include "engine/ops/elementwise.h"

static tstop_status check_sequence(const tstop_type *x, int64_t heads, tstop_error *err) {
    TSTOP_TRY(tstop_require_float(x->dtype, err));
    if (x->shape.rank != 3)
        return tstop_fail(err, TSTOP_INVALID,
                          "takes sequences of (batch, length, features), not %s. Reshape them first",
                          tstop_shape_format(&x->shape).text);
    int64_t features = x->shape.dims[2];
    if (heads < 1 || features == 0 || (features != TSTOP_ANY && features % heads != 0))
        return tstop_fail(err, TSTOP_INVALID,
                          "cannot share %" PRId64 " features among %" PRId64
                          " heads. Choose a number of heads that divides them",
                          features, heads);
    if (x->shape.dims[1] > TSTOP_BLAS_MAX_DIMENSION || features > TSTOP_BLAS_MAX_DIMENSION)
        return tstop_fail(err, TSTOP_LIMIT, "takes at most %d positions and features",
                          TSTOP_BLAS_MAX_DIMENSION);
    return TSTOP_OK;
}

static int64_t known_of(int64_t a, int64_t b) {
    return a == TSTOP_ANY ? b : a;
}

static tstop_status scores_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    const tstop_type *query = &call->inputs[0].type, *key = &call->inputs[1].type;
    const int64_t *q = query->shape.dims, *k = key->shape.dims,
                  heads = tstop_node_int(call->node, "heads", 1);
    TSTOP_TRY(tstop_require_same_dtype(query->dtype, key->dtype, err));
    TSTOP_TRY(check_sequence(query, heads, err));
    TSTOP_TRY(check_sequence(key, heads, err));
    if (!tstop_dimensions_agree(q[0], k[0]) || !tstop_dimensions_agree(q[2], k[2]))
        return tstop_fail(err, TSTOP_INVALID,
                          "cannot match queries %s with keys %s: only their lengths may differ",
                          tstop_shape_format(&query->shape).text, tstop_shape_format(&key->shape).text);
    outputs[0] = (tstop_type){query->dtype, TSTOP_SHAPE(known_of(q[0], k[0]), heads, q[1], k[1])};
    return TSTOP_OK;
}

static bool is_transposed(const tstop_node *node) {
    return tstop_node_int(node, "transA", 0) != 0;
}

static tstop_status mix_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    const tstop_type *weights = &call->inputs[0].type, *value = &call->inputs[1].type;
    const int64_t *w = weights->shape.dims, *v = value->shape.dims;
    bool swapped = is_transposed(call->node);
    TSTOP_TRY(tstop_require_same_dtype(weights->dtype, value->dtype, err));
    TSTOP_TRY(check_sequence(value, weights->shape.rank == 4 ? w[1] : 1, err));
    if (weights->shape.rank != 4 || !tstop_dimensions_agree(w[0], v[0]) ||
        !tstop_dimensions_agree(w[swapped ? 2 : 3], v[1]))
        return tstop_fail(err, TSTOP_INVALID, "cannot weigh values %s by %s. Give one value for each key",
                          tstop_shape_format(&value->shape).text, tstop_shape_format(&weights->shape).text);
    outputs[0] = (tstop_type){value->dtype, TSTOP_SHAPE(known_of(w[0], v[0]), w[swapped ? 3 : 2], v[2])};
    return TSTOP_OK;
}

static size_t size_of(const tstop_tensor *tensor, int axis) {
    return (size_t)tensor->type.shape.dims[axis];
}

/* Either output is a stack of matrices. A tile holds whole ones, unless they are tall. */
static size_t product_stretch(const tstop_call *call) {
    enum { MOST_ROWS = 256 };
    const tstop_tensor *y = &call->outputs[0];
    size_t rows = size_of(y, y->type.shape.rank - 2), columns = size_of(y, y->type.shape.rank - 1);
    return (rows > MOST_ROWS ? MOST_ROWS : tstop_items_per_tile(rows * columns) * rows) * columns;
}

#define DEFINE_SCALE(name, T, unused)                                                  \
    TSTOP_VECTORIZED(name, (void *data, size_t count, double by), (data, count, by)) { \
        TSTOP_EACH(i, count)((T *)data)[i] *= (T)by;                                   \
    }
TSTOP_FOR_FLOATS(DEFINE_SCALE, scale, )

static double scale_of(const tstop_node *node) {
    return tstop_node_real(node, "scale", 1);
}

/* Writes `count` rows of one of the output's matrices. */
typedef void row_writer(const tstop_call *call, size_t matrix, size_t row, size_t count);

static void write_tile(const tstop_call *call, tstop_tile tile, row_writer *write) {
    const tstop_tensor *y = &call->outputs[0];
    size_t rows = size_of(y, y->type.shape.rank - 2), columns = size_of(y, y->type.shape.rank - 1);
    size_t end = (tile.first + tile.length) / columns;
    for (size_t line = tile.first / columns, count; line < end; line += count) {
        count = tstop_size_min(rows - line % rows, end - line);
        write(call, line / rows, line % rows, count);
    }
    double scale = scale_of(call->node);
    if (scale != 1)
        (y->type.dtype == TSTOP_F32 ? scale_f32 : scale_f64)(tstop_element(y, tile.first), tile.length,
                                                             scale);
}

static void write_scores(const tstop_call *call, size_t matrix, size_t row, size_t count) {
    const tstop_tensor *query = &call->inputs[0], *key = &call->inputs[1], *y = &call->outputs[0];
    size_t heads = size_of(y, 1), queries = size_of(y, 2), keys = size_of(y, 3), features = size_of(query, 2);
    size_t batch = matrix / heads, depth = features / heads, head_start = matrix % heads * depth;
    tstop_product product = {
        .rows = count,
        .columns = keys,
        .depth = depth,
        .a = {tstop_element(query, (batch * queries + row) * features + head_start), features, false},
        .b = {tstop_element(key, batch * keys * features + head_start), features, true},
        .out = tstop_element(y, (matrix * queries + row) * keys),
        .out_stride = keys,
    };
    tstop_blas_multiply(y->type.dtype, &product);
}

static void write_mix(const tstop_call *call, size_t batch, size_t row, size_t count) {
    const tstop_tensor *weights = &call->inputs[0], *value = &call->inputs[1], *y = &call->outputs[0];
    size_t heads = size_of(weights, 1), rows = size_of(y, 1), features = size_of(y, 2);
    bool swapped = is_transposed(call->node);
    tstop_product product = {.rows = count,
                             .columns = features / heads,
                             .depth = size_of(value, 1),
                             .a = {.stride = size_of(weights, 3), .transposed = swapped},
                             .b = {.stride = features},
                             .out_stride = features};
    for (size_t head = 0; head < heads; head++) {
        size_t matrix_start = (batch * heads + head) * rows * product.depth,
               head_start = head * product.columns;
        if (product.depth > 0) {
            product.a.data = tstop_element(weights, matrix_start + row * (swapped ? 1 : product.depth));
            product.b.data = tstop_element(value, batch * product.depth * features + head_start);
        }
        product.out = tstop_element(y, (batch * rows + row) * features + head_start);
        tstop_blas_multiply(y->type.dtype, &product);
    }
}

static tstop_status scores_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)err;
    write_tile(call, tile, write_scores);
    return TSTOP_OK;
}

static tstop_status mix_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)err;
    write_tile(call, tile, write_mix);
    return TSTOP_OK;
}

static tstop_value mix(tstop_graph *g, const tstop_node *node, tstop_value weights, bool swapped,
                       tstop_value value) {
    return tstop_add_op(
        g, node->source, &tstop_op_attention_mix, TSTOP_INPUTS(weights, value),
        TSTOP_ATTRS(tstop_int_attr("transA", swapped), tstop_real_attr("scale", scale_of(node))));
}

static void scores_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                            tstop_value *dx) {
    if (wanted[0]) dx[0] = mix(g, node, dy[0], false, node->inputs[1]);
    if (wanted[1]) dx[1] = mix(g, node, dy[0], true, node->inputs[0]);
}

static void mix_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                         tstop_value *dx) {
    tstop_value weights = node->inputs[0], value = node->inputs[1];
    bool swapped = is_transposed(node);
    if (wanted[0])
        dx[0] = tstop_add_op(g, node->source, &tstop_op_attention_scores,
                             TSTOP_INPUTS(swapped ? value : dy[0], swapped ? dy[0] : value),
                             TSTOP_ATTRS(tstop_int_attr("heads", tstop_value_type(weights)->shape.dims[1]),
                                         tstop_real_attr("scale", scale_of(node))));
    if (wanted[1]) dx[1] = mix(g, node, weights, !swapped, dy[0]);
}

static tstop_reason scores_reason(const double *inputs) {
    (void)inputs;
    return (tstop_reason){"overflowed in the product of a query and a key",
                          "Normalise what they are made from, or lower the learning rate"};
}

const tstop_op tstop_op_attention_scores = {
    TSTOP_SIGNATURE("AttentionScores", 2), .shape = scores_shape,       .kernel = scores_kernel,
    TSTOP_STRETCHES(product_stretch),      .gradient = scores_gradient, .reason = scores_reason};

const tstop_op tstop_op_attention_mix = {
    TSTOP_SIGNATURE("AttentionMix", 2), .shape = mix_shape,       .kernel = mix_kernel,
    TSTOP_STRETCHES(product_stretch),   .gradient = mix_gradient, .reason = tstop_overflow_reason};
