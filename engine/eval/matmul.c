/* a @ b, over any batch axes, in tiles small enough that the clock is read between them. */
#include <math.h>
#include <string.h>

#include "base/checked.h"
#include "engine/blas.h"
#include "engine/eval/interpreter.h"

enum { TILE_WORK = 1 << 28, LONGEST_TILE_SIDE = 1024 };

/* An operand as a stack of matrices. A vector is one row on the left, and one column on the right. */
typedef struct {
    tstop_tensor array;
    tstop_shape batch;
    int64_t outer, depth;
    bool is_vector;
} stack;

static stack stack_of(const tstop_shape *shape, bool is_left) {
    if (shape->rank == 1) return (stack){.outer = 1, .depth = shape->dims[0], .is_vector = true};
    int64_t rows = shape->dims[shape->rank - 2], columns = shape->dims[shape->rank - 1];
    stack out = {.batch = *shape, .outer = is_left ? rows : columns, .depth = is_left ? columns : rows};
    out.batch.rank -= 2;
    return out;
}

static tstop_status multiply_integers(tstop_eval *eval, const tstop_product *product) {
    const uint64_t *a = product->a.data, *b = product->b.data;
    size_t columns = product->columns;
    for (size_t row = 0; row < product->rows; row++) {
        uint64_t *out = (uint64_t *)product->out + row * columns;
        memset(out, 0, columns * sizeof *out);
        for (size_t k = 0; k < product->depth; k++) {
            uint64_t factor = a[row * product->depth + k];
            TSTOP_EACH(column, columns) out[column] += factor * b[k * columns + column];
            TSTOP_TRY(tstop_eval_tick(eval, columns));
        }
    }
    return TSTOP_OK;
}

static tstop_status multiply_floats(tstop_eval *eval, tstop_dtype dtype, const tstop_product *whole) {
    if (tstop_size_max(whole->depth, whole->columns) > TSTOP_BLAS_MAX_DIMENSION)
        return tstop_eval_fail(eval, TSTOP_LIMIT, "a matrix may have %d columns at most",
                               TSTOP_BLAS_MAX_DIMENSION);
    size_t size = tstop_dtype_size(dtype);
    size_t side =
        tstop_size_min(1 + (size_t)sqrt((double)TILE_WORK / ((double)whole->depth + 1)), LONGEST_TILE_SIDE);
    for (size_t row = 0; row < whole->rows; row += side) {
        for (size_t column = 0; column < whole->columns; column += side) {
            tstop_product tile = *whole;
            tile.rows = tstop_size_min(side, whole->rows - row);
            tile.columns = tstop_size_min(side, whole->columns - column);
            tile.a.data = (const char *)whole->a.data + row * whole->depth * size;
            tile.b.data = (const char *)whole->b.data + column * size;
            tile.out = (char *)whole->out + (row * whole->columns + column) * size;
            tstop_blas_multiply(dtype, &tile);
            TSTOP_TRY(tstop_eval_tick(eval, tile.rows * tile.columns * (tile.depth + 1)));
        }
    }
    return TSTOP_OK;
}

static tstop_status multiply_stacks(tstop_eval *eval, const stack *a, const stack *b,
                                    const tstop_shape *batch, const tstop_tensor *out) {
    tstop_dtype dtype = out->type.dtype;
    size_t rows = (size_t)a->outer, columns = (size_t)b->outer, depth = (size_t)a->depth;
    size_t size = tstop_dtype_size(dtype), count = rows && columns ? tstop_shape_count(batch) : 0;
    tstop_strided a_walk = tstop_strided_broadcast(&a->batch, batch);
    tstop_strided b_walk = tstop_strided_broadcast(&b->batch, batch);
    for (size_t i = 0; i < count; i++) {
        const char *left =
            (const char *)a->array.data + tstop_strided_offset(&a_walk, i) * rows * depth * size;
        const char *right =
            (const char *)b->array.data + tstop_strided_offset(&b_walk, i) * depth * columns * size;
        tstop_product product = {
            .rows = rows,
            .columns = columns,
            .depth = depth,
            .a = {.data = left, .stride = depth},
            .b = {.data = right, .stride = columns},
            .out = (char *)out->data + i * rows * columns * size,
            .out_stride = columns,
        };
        TSTOP_TRY(tstop_dtype_is_float(dtype) ? multiply_floats(eval, dtype, &product)
                                              : multiply_integers(eval, &product));
        TSTOP_TRY(tstop_eval_tick(eval, TSTOP_MAX_RANK));
    }
    return TSTOP_OK;
}

tstop_status tstop_eval_matmul(tstop_eval *eval, const tstop_eval_value *operands, tstop_eval_value *out) {
    tstop_type left, right;
    TSTOP_TRY(tstop_eval_type_of(eval, &operands[0], &left));
    TSTOP_TRY(tstop_eval_type_of(eval, &operands[1], &right));
    if (left.shape.rank == 0 || right.shape.rank == 0)
        return tstop_eval_fail(eval, TSTOP_INVALID, "a matrix product does not take a single number. Use *");
    stack a = stack_of(&left.shape, true), b = stack_of(&right.shape, false);
    if (a.depth != b.depth)
        return tstop_eval_fail(eval, TSTOP_INVALID, "cannot multiply %s by %s: %zu and %zu must be equal",
                               tstop_shape_format(&left.shape).text, tstop_shape_format(&right.shape).text,
                               (size_t)a.depth, (size_t)b.depth);
    tstop_shape batch = a.batch;
    TSTOP_TRY(tstop_eval_broadcast(eval, &batch, &b.batch));
    tstop_shape shape = batch;
    if (!a.is_vector) TSTOP_TRY(tstop_eval_add_axis(eval, &shape, a.outer));
    if (!b.is_vector) TSTOP_TRY(tstop_eval_add_axis(eval, &shape, b.outer));

    tstop_dtype dtype = tstop_eval_promote(left.dtype, right.dtype);
    tstop_dtype wide = tstop_dtype_is_float(dtype) && dtype != TSTOP_F64 ? TSTOP_F32 : tstop_eval_wide(dtype);
    tstop_tensor product;
    TSTOP_TRY(tstop_eval_new(eval, wide, &shape, &product));
    TSTOP_TRY(tstop_eval_as_array_of(eval, &operands[0], wide, &a.array));
    TSTOP_TRY(tstop_eval_as_array_of(eval, &operands[1], wide, &b.array));
    TSTOP_TRY(multiply_stacks(eval, &a, &b, &batch, &product));
    TSTOP_TRY(tstop_eval_cast(eval, &product, dtype, &product));
    *out = tstop_eval_of_array(product);
    return TSTOP_OK;
}
