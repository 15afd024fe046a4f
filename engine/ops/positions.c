/* Positions: 0, 1, 2, ... along the last axis of some tokens, up to a limit. The limit is checked by the
 * kernel and not by the shape rule, since only the tokens tell which sequence is to blame. */
#include "engine/ops/bad_value.h"
#include "engine/ops/support.h"

static tstop_status positions_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    const tstop_type *tokens = &call->inputs[0].type;
    if (tokens->shape.rank != 2)
        return tstop_fail(err, TSTOP_INVALID,
                          "takes tokens of (batch, length), such as ids or their mask, not %s",
                          tstop_shape_format(&tokens->shape).text);
    outputs[0] = (tstop_type){TSTOP_I64, TSTOP_SHAPE(tokens->shape.dims[1])};
    return TSTOP_OK;
}

static size_t length_without_padding(const tstop_tensor *tokens, size_t row, size_t length) {
    size_t first = row * length;
    while (length > 0 && tstop_tensor_get(tokens, first + length - 1) == 0) length--;
    return length;
}

static tstop_status refuse_length(const tstop_call *call, size_t length, size_t limit, tstop_error *err) {
    const tstop_tensor *tokens = &call->inputs[0];
    size_t longest = 0, longest_row = 0;
    for (size_t row = 0; row < (size_t)tokens->type.shape.dims[0]; row++) {
        size_t used = length_without_padding(tokens, row, length);
        if (used <= longest) continue;
        longest = used;
        longest_row = row;
    }
    size_t position = longest_row * length + limit;
    if (longest > limit)
        return tstop_fail_bad_value(call, 0, position, "token", err,
                                    "the model has %zu positions, and this sequence has %zu tokens. Truncate "
                                    "it, or give the model more positions",
                                    limit, longest);
    return tstop_fail_bad_value(call, 0, position, "padding", err,
                                "the model has %zu positions, and the sequences are padded to %zu. Pad them "
                                "less, or give the model more positions",
                                limit, length);
}

static tstop_status positions_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    size_t limit = (size_t)tstop_node_int(call->node, "limit", INT64_MAX);
    if (tile.length > limit && tstop_shape_count(&call->inputs[0].type.shape) > 0)
        return refuse_length(call, tile.length, limit, err);
    for (size_t i = 0; i < tile.length; i++) ((int64_t *)call->outputs[0].data)[i] = (int64_t)i;
    return TSTOP_OK;
}

const tstop_op tstop_op_positions = {TSTOP_SIGNATURE("Positions", 1), .shape = positions_shape,
                                     .kernel = positions_kernel};
