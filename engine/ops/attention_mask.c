/* AttentionMask: adds a penalty to the scores of the keys that a query may not see. Adding lets a NaN score
 * through. The penalty is finite, so that a row of nothing but padding, which fills many a last batch, gives
 * no NaN. */
#include <string.h>

#include "engine/ops/bad_value.h"
#include "engine/ops/elementwise.h"
#include "engine/ops/scratch.h"
#include "engine/strided.h"

static const double PENALTY = -1e30;

/* The mask's shape, with a 1 for each axis of the scores that it leaves out. */
static tstop_shape with_four_axes(const tstop_shape *mask) {
    const int64_t *dims = mask->dims;
    if (mask->rank == 2) return TSTOP_SHAPE(dims[0], 1, 1, dims[1]);
    return mask->rank == 3 ? TSTOP_SHAPE(dims[0], 1, dims[1], dims[2]) : *mask;
}

static bool fits(const tstop_shape *mask, const tstop_shape *scores) {
    tstop_shape full = with_four_axes(mask);
    bool agrees = full.rank == 4;
    for (int i = 0; agrees && i < 4; i++)
        agrees = (full.dims[i] == 1 && i < 3) || tstop_dimensions_agree(full.dims[i], scores->dims[i]);
    return agrees;
}

static tstop_status mask_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    const tstop_shape *scores = &call->inputs[0].type.shape;
    outputs[0] = call->inputs[0].type;
    TSTOP_TRY(tstop_require_float(outputs[0].dtype, err));
    if (scores->rank != 4)
        return tstop_fail(err, TSTOP_INVALID, "takes scores of (batch, heads, queries, keys), not %s",
                          tstop_shape_format(scores).text);
    if (call->node->input_count == 1 || fits(&call->inputs[1].type.shape, scores)) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID,
                      "cannot lay a mask of %s over scores of %s. Give it the shape (batch, keys), (batch, "
                      "queries, keys) or (batch, heads, queries, keys)",
                      tstop_shape_format(&call->inputs[1].type.shape).text, tstop_shape_format(scores).text);
}

static size_t mask_stretch(const tstop_call *call) {
    size_t keys = (size_t)call->outputs[0].type.shape.dims[3];
    return tstop_items_per_tile(keys) * keys;
}

/* Leads from each row of the scores to the start of the mask's row. */
static tstop_strided mask_rows(const tstop_shape *mask, const tstop_shape *scores) {
    tstop_shape full = with_four_axes(mask);
    tstop_strided walk = {0};
    for (int i = 0; i < 3; i++)
        tstop_strided_add_axis(&walk, scores->dims[i], full.dims[i] == 1 ? 0 : tstop_shape_stride(&full, i));
    return walk;
}

static tstop_status read_mask_row(const tstop_call *call, size_t start, size_t keys, uint8_t *hidden,
                                  tstop_error *err) {
    for (size_t key = 0; key < keys; key++) {
        double value = tstop_tensor_get(&call->inputs[1], start + key);
        if (value != 0 && value != 1)
            return tstop_fail_bad_value(
                call, 1, start + key, "value", err,
                "a mask holds 1 for a token that may be seen and 0 for padding. Make it with ids != 0");
        hidden[key] = value == 0;
    }
    return TSTOP_OK;
}

/* The keys from `future` on get a penalty of their own, so that a query whose past is all padding still does
 * not see its real future. */
#define DEFINE_PENALIZE(name, T, unused)                                                                   \
    TSTOP_VECTORIZED(name, (void *out, const void *in, const uint8_t *hidden, size_t future, size_t keys), \
                     (out, in, hidden, future, keys)) {                                                    \
        TSTOP_EACH(i, keys)((T *)out)[i] = ((const T *)in)[i] + (hidden[i] ? (T)PENALTY : 0);              \
        TSTOP_EACH(i, keys - future)((T *)out)[future + i] += (T)(2 * PENALTY);                            \
    }
TSTOP_FOR_FLOATS(DEFINE_PENALIZE, penalize, )

static tstop_status mask_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    const tstop_tensor *x = &call->inputs[0], *y = &call->outputs[0];
    size_t queries = (size_t)x->type.shape.dims[2], keys = (size_t)x->type.shape.dims[3];
    bool has_mask = call->node->input_count > 1, is_causal = tstop_node_int(call->node, "is_causal", 0) != 0;
    tstop_strided walk =
        has_mask ? mask_rows(&call->inputs[1].type.shape, &x->type.shape) : (tstop_strided){0};
    void *hidden;
    TSTOP_TRY(tstop_kernel_scratch(keys, &hidden, err));
    memset(hidden, 0, keys);
    size_t last_start = SIZE_MAX;
    for (size_t row = tile.first / keys; row < (tile.first + tile.length) / keys; row++) {
        size_t start = has_mask ? tstop_strided_offset(&walk, row) : last_start;
        if (start != last_start) TSTOP_TRY(read_mask_row(call, start, keys, hidden, err));
        last_start = start;
        size_t future = is_causal ? tstop_size_min(row % queries + 1, keys) : keys;
        (x->type.dtype == TSTOP_F32 ? penalize_f32 : penalize_f64)(
            tstop_element(y, row * keys), tstop_element(x, row * keys), hidden, future, keys);
    }
    return TSTOP_OK;
}

static void mask_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                          tstop_value *dx) {
    (void)g, (void)node;
    if (wanted[0]) dx[0] = dy[0];
}

const tstop_op tstop_op_attention_mask = {.name = "AttentionMask",
                                          .min_inputs = 1,
                                          .max_inputs = 2,
                                          .outputs = 1,
                                          .shape = mask_shape,
                                          .kernel = mask_kernel,
                                          TSTOP_STRETCHES(mask_stretch),
                                          .gradient = mask_gradient,
                                          .reason = tstop_overflow_reason};
