/* LayerNormalization(x, gamma, beta) gives y, and each row's mean and 1 / deviation.
 * LayerNormalizationGrad(x, dy, mean, scale, gamma) gives dx, and each tile's part of dgamma and dbeta. */
#include <string.h>

#include "engine/ops/sample_norm.h"
#include "engine/ops/scratch.h"

enum {
    LANES = 16,        /* partial sums: a fixed number, so that every instruction set gives the same bits */
    MIN_TILE_ROWS = 8, /* keeps the parts of dgamma and dbeta much smaller than dx */
};

static int first_axis(const tstop_call *call) {
    return tstop_node_axis(call->node, -1, call->inputs[X].type.shape.rank);
}

static size_t row_length(const tstop_call *call) {
    const tstop_shape *shape = &call->inputs[X].type.shape;
    size_t length = 1;
    for (int axis = first_axis(call); axis < shape->rank; axis++) length *= (size_t)shape->dims[axis];
    return length;
}

static size_t tile_rows(const tstop_call *call) {
    return tstop_size_max(MIN_TILE_ROWS, tstop_items_per_tile(row_length(call)));
}

static size_t stretch(const tstop_call *call) {
    return tile_rows(call) * row_length(call);
}

/* Finds the types of one row, and of one number for each row. */
static tstop_status split_type(const tstop_call *call, tstop_type *row, tstop_type *statistic,
                               tstop_error *err) {
    const tstop_type *x = &call->inputs[X].type;
    int first;
    TSTOP_TRY(tstop_require_float(x->dtype, err));
    TSTOP_TRY(tstop_resolve_axis(tstop_node_int(call->node, "axis", -1), x->shape.rank, &first, err));
    *row = (tstop_type){.dtype = x->dtype};
    *statistic = *x;
    for (int axis = first; axis < x->shape.rank; axis++) {
        if (x->shape.dims[axis] == 0)
            return tstop_fail(err, TSTOP_INVALID, "cannot normalise the empty axis %d of %s", axis,
                              tstop_shape_format(&x->shape).text);
        row->shape.dims[row->shape.rank++] = x->shape.dims[axis];
        statistic->shape.dims[axis] = 1;
    }
    return TSTOP_OK;
}

static tstop_status shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    tstop_type row;
    TSTOP_TRY(split_type(call, &row, &outputs[MEAN], err));
    outputs[Y] = call->inputs[X].type;
    outputs[SCALE] = outputs[MEAN];
    return tstop_norm_require(call, GAMMA, BETA + 1, &row, err);
}

TSTOP_INLINE double total(double *lanes) {
    TSTOP_EACH(i, LANES / 2) lanes[i] += lanes[i + LANES / 2];
    TSTOP_EACH(i, LANES / 4) lanes[i] += lanes[i + LANES / 4];
    return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
}

/* Does `statement` for each `i` below `length`, with its `lane`. */
#define FOR_LANES(length, statement)                                 \
    do {                                                             \
        size_t done = 0;                                             \
        for (; done + LANES <= (length); done += LANES) {            \
            TSTOP_EACH(lane, LANES) {                                \
                const size_t i = done + lane;                        \
                statement;                                           \
            }                                                        \
        }                                                            \
        for (size_t lane = 0, i = done; i < (length); lane++, i++) { \
            statement;                                               \
        }                                                            \
    } while (0)

TSTOP_INLINE void normalize_rows(bool is_f32, const tstop_call *call, tstop_tile tile) {
    const size_t length = row_length(call);
    const double epsilon = tstop_norm_epsilon(call->node), share = 1 / (double)length;
    const void *gamma = call->inputs[GAMMA].data, *beta = call->inputs[BETA].data;
    for (size_t row = tile.first / length; row * length < tile.first + tile.length; row++) {
        const void *x = tstop_element(&call->inputs[X], row * length);
        void *y = tstop_element(&call->outputs[Y], row * length);
        double sums[LANES] = {0}, squares[LANES] = {0};
        FOR_LANES(length, sums[lane] += tstop_real_load(is_f32, x, i));
        const double mean = total(sums) / (double)length;
        FOR_LANES(length, double centred = tstop_real_load(is_f32, x, i) - mean;
                  squares[lane] += centred * centred);
        const double scale = tstop_norm_scale(total(squares) * share, epsilon);
        TSTOP_EACH(i, length) {
            double normal = (tstop_real_load(is_f32, x, i) - mean) * scale;
            tstop_real_store(is_f32, y, i,
                             normal * tstop_real_load(is_f32, gamma, i) + tstop_real_load(is_f32, beta, i));
        }
        tstop_real_store(is_f32, call->outputs[MEAN].data, row, mean);
        tstop_real_store(is_f32, call->outputs[SCALE].data, row, scale);
    }
}

TSTOP_VECTORIZED(normalize, (const tstop_call *call, tstop_tile tile), (call, tile)) {
    TSTOP_FOR_DTYPE_OF(&call->inputs[X], normalize_rows, call, tile);
}

static tstop_status kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)err;
    normalize(call, tile);
    return TSTOP_OK;
}

const tstop_op tstop_op_layer_norm = {TSTOP_SAMPLE_NORM("LayerNormalization"), .shape = shape,
                                      .kernel = kernel, TSTOP_STRETCHES(stretch)};

static tstop_status grad_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    const tstop_type *x = &call->inputs[X].type;
    tstop_type row, statistic;
    TSTOP_TRY(split_type(call, &row, &statistic, err));
    TSTOP_TRY(tstop_norm_require(call, GRAD_DY, GRAD_MEAN, x, err));
    TSTOP_TRY(tstop_norm_require(call, GRAD_MEAN, GRAD_GAMMA, &statistic, err));
    TSTOP_TRY(tstop_norm_require(call, GRAD_GAMMA, GRAD_INPUT_COUNT, &row, err));
    int64_t parts = tstop_norm_part_count(&x->shape, first_axis(call), tile_rows(call));
    outputs[DX] = *x;
    outputs[DGAMMA] = (tstop_type){x->dtype, TSTOP_SHAPE(parts)};
    for (int axis = 0; axis < row.shape.rank; axis++)
        TSTOP_TRY(tstop_append_dimension(&outputs[DGAMMA].shape, row.shape.dims[axis], err));
    outputs[DBETA] = outputs[DGAMMA];
    return TSTOP_OK;
}

/* `dgamma` has room for two rows, and starts at zero. */
TSTOP_INLINE void differentiate_rows(bool is_f32, const tstop_call *call, tstop_tile tile, double *dgamma) {
    const size_t length = row_length(call);
    const double share = 1 / (double)length;
    const void *gamma = call->inputs[GRAD_GAMMA].data;
    double *dbeta = dgamma + length;
    for (size_t row = tile.first / length; row * length < tile.first + tile.length; row++) {
        const void *x = tstop_element(&call->inputs[X], row * length);
        const void *dy = tstop_element(&call->inputs[GRAD_DY], row * length);
        void *dx = tstop_element(&call->outputs[DX], row * length);
        const double mean = tstop_real_load(is_f32, call->inputs[GRAD_MEAN].data, row);
        const double scale = tstop_real_load(is_f32, call->inputs[GRAD_SCALE].data, row);
        double sums[LANES] = {0}, products[LANES] = {0};
        FOR_LANES(length, double slope = tstop_real_load(is_f32, dy, i) * tstop_real_load(is_f32, gamma, i);
                  sums[lane] += slope; products[lane] += slope * (tstop_real_load(is_f32, x, i) - mean));
        const double shift = total(sums) * share, tilt = total(products) * scale * share;
        TSTOP_EACH(i, length) {
            double normal = (tstop_real_load(is_f32, x, i) - mean) * scale;
            double given = tstop_real_load(is_f32, dy, i), slope = given * tstop_real_load(is_f32, gamma, i);
            tstop_real_store(is_f32, dx, i, (slope - shift - normal * tilt) * scale);
            dgamma[i] += given * normal;
            dbeta[i] += given;
        }
    }
    const size_t part = tile.first / stretch(call) * length;
    TSTOP_EACH(i, length) {
        tstop_real_store(is_f32, call->outputs[DGAMMA].data, part + i, dgamma[i]);
        tstop_real_store(is_f32, call->outputs[DBETA].data, part + i, dbeta[i]);
    }
}

TSTOP_VECTORIZED(differentiate, (const tstop_call *call, tstop_tile tile, double *sums), (call, tile, sums)) {
    TSTOP_FOR_DTYPE_OF(&call->inputs[X], differentiate_rows, call, tile, sums);
}

static tstop_status grad_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    size_t bytes = 2 * row_length(call) * sizeof(double);
    void *sums;
    TSTOP_TRY(tstop_kernel_scratch(bytes, &sums, err));
    differentiate(call, tile, memset(sums, 0, bytes));
    return TSTOP_OK;
}

const tstop_op tstop_op_layer_norm_grad = {TSTOP_SAMPLE_NORM_GRAD("LayerNormalizationGrad"),
                                           .shape = grad_shape, .kernel = grad_kernel,
                                           TSTOP_STRETCHES(stretch)};
