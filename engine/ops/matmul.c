/* MatMul. With transA or transB, an operand's last two axes are read swapped, which spares gradients a copy.
 */
#include <float.h>
#include <inttypes.h>

#include "engine/blas.h"
#include "engine/ops/elementwise.h"
#include "engine/strided.h"

typedef struct {
    tstop_shape batch;
    int64_t outer, depth; /* outer is the rows of the left operand, or the columns of the right */
    bool transposed, is_vector;
} operand;

static bool is_transposed(const tstop_node *node, size_t side) {
    return tstop_node_int(node, side ? "transB" : "transA", 0) != 0;
}

static operand operand_of(const tstop_call *call, size_t side) {
    const tstop_shape *shape = &call->inputs[side].type.shape;
    if (shape->rank == 1) return (operand){.outer = 1, .depth = shape->dims[0], .is_vector = true};
    operand out = {.batch = *shape, .transposed = is_transposed(call->node, side)};
    bool depth_is_last = out.transposed == (side == 1);
    out.batch.rank -= 2;
    out.outer = shape->dims[shape->rank - (depth_is_last ? 2 : 1)];
    out.depth = shape->dims[shape->rank - (depth_is_last ? 1 : 2)];
    return out;
}

static tstop_status refuse_shapes(const tstop_call *call, tstop_error *err) {
    tstop_error_prefix(err, "cannot multiply %s by %s", tstop_shape_format(&call->inputs[0].type.shape).text,
                       tstop_shape_format(&call->inputs[1].type.shape).text);
    return tstop_error_status(err);
}

static tstop_status product_shape(const tstop_call *call, tstop_shape *shape, tstop_error *err) {
    if (call->inputs[0].type.shape.rank == 0 || call->inputs[1].type.shape.rank == 0)
        return tstop_fail(err, TSTOP_INVALID, "a scalar is no matrix. Multiply element by element");
    operand a = operand_of(call, 0), b = operand_of(call, 1);
    if (!tstop_dimensions_agree(a.depth, b.depth))
        return tstop_fail(err, TSTOP_INVALID, "%" PRId64 " and %" PRId64 " must be equal", a.depth, b.depth);
    if (a.outer > TSTOP_BLAS_MAX_DIMENSION || a.depth > TSTOP_BLAS_MAX_DIMENSION ||
        b.outer > TSTOP_BLAS_MAX_DIMENSION)
        return tstop_fail(err, TSTOP_LIMIT, "a matrix has at most %d rows and columns",
                          TSTOP_BLAS_MAX_DIMENSION);
    TSTOP_TRY(tstop_broadcast_shapes(&a.batch, &b.batch, shape, err));
    if (!a.is_vector) shape->dims[shape->rank++] = a.outer;
    if (!b.is_vector) shape->dims[shape->rank++] = b.outer;
    return TSTOP_OK;
}

static tstop_status matmul_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    outputs[0].dtype = call->inputs[0].type.dtype;
    TSTOP_TRY(tstop_require_same_dtype(outputs[0].dtype, call->inputs[1].type.dtype, err));
    TSTOP_TRY(tstop_require_number(outputs[0].dtype, err));
    return product_shape(call, &outputs[0].shape, err) == TSTOP_OK ? TSTOP_OK : refuse_shapes(call, err);
}

/* The output as a stack of matrices. */
typedef struct {
    operand a, b;
    tstop_shape batch;
    size_t matrices, rows, columns, depth;
} layout;

static layout layout_of(const tstop_call *call) {
    layout l = {.a = operand_of(call, 0), .b = operand_of(call, 1), .batch = call->outputs[0].type.shape};
    l.batch.rank -= !l.a.is_vector + !l.b.is_vector;
    l.matrices = tstop_shape_count(&l.batch);
    l.rows = (size_t)l.a.outer;
    l.columns = (size_t)l.b.outer;
    l.depth = (size_t)l.a.depth;
    /* A stack that meets a single matrix is one tall matrix. */
    if (l.b.batch.rank == 0 && !l.a.transposed && l.matrices * l.rows <= TSTOP_BLAS_MAX_DIMENSION) {
        l.rows *= l.matrices;
        l.matrices = 1;
        l.batch.rank = l.a.batch.rank = 0;
    }
    return l;
}

enum {
    LEAST_WORK = 1 << 17, /* multiplications, below which a tile is not worth a thread */
    ALIGNMENT = 16, /* of a cut, so that tiles share no cache line and fill the BLAS kernel's registers */
};

/* The shortest side that a cut may leave. Each tile packs its part of both operands anew, which costs in
 * proportion to 1/rows + 1/columns, so tiles must be larger the more there are already. */
static size_t shortest_side(size_t tiles) {
    return tiles < 2 ? 32 : tiles < 32 ? 256 : tiles < 256 ? 512 : 1024;
}

typedef struct {
    size_t rows, columns; /* of a tile; more rows than a matrix has stand for several whole ones */
    size_t down, across;  /* tiles in one matrix */
} tiling;

static size_t half(size_t side) {
    return tstop_divide_up(side, (size_t)2 * ALIGNMENT) * ALIGNMENT;
}

/* Halves the longer side for as long as that pays. The output must not be empty. */
static tiling tiling_of(const layout *l) {
    tiling t = {l->rows, l->columns, 1, 1};
    size_t least_area = tstop_divide_up(LEAST_WORK, tstop_size_max(l->depth, 1));
    for (size_t tiles = l->matrices; t.rows * t.columns >= 2 * least_area; tiles *= 2) {
        size_t *longer = t.rows >= t.columns ? &t.rows : &t.columns;
        if (*longer < 2 * shortest_side(tiles)) break;
        *longer = half(*longer);
    }
    t.down = tstop_divide_up(l->rows, t.rows);
    t.across = tstop_divide_up(l->columns, t.columns);
    if (t.down * t.across == 1) t.rows *= tstop_divide_up(least_area, t.rows * t.columns);
    return t;
}

static size_t matmul_tile_count(const tstop_call *call) {
    if (tstop_shape_count(&call->outputs[0].type.shape) == 0) return 0;
    layout l = layout_of(call);
    tiling t = tiling_of(&l);
    return t.rows > l.rows ? tstop_divide_up(l.matrices * l.rows, t.rows) : l.matrices * t.down * t.across;
}

static tstop_tile matmul_tile(const tstop_call *call, size_t index) {
    layout l = layout_of(call);
    tiling t = tiling_of(&l);
    size_t across = tstop_size_max(t.across, 1), band = index / across, column = index % across * t.columns;
    size_t row = band * t.rows, end = l.matrices * l.rows;
    if (t.down > 1) {
        row = band / t.down * l.rows + band % t.down * t.rows;
        end = (band / t.down + 1) * l.rows;
    }
    return (tstop_tile){.first = row * l.columns + column,
                        .length = tstop_size_min(t.columns, l.columns - column),
                        .rows = tstop_size_min(t.rows, end - row),
                        .stride = l.columns};
}

static size_t position_in(const tstop_matrix *matrix, size_t row, size_t column) {
    return matrix->transposed ? column * matrix->stride + row : row * matrix->stride + column;
}

/* BLAS has no integers. */
#define DEFINE_MULTIPLY(name, T, Total)                                                                      \
    static void name(const tstop_product *p) {                                                               \
        const T *a = p->a.data, *b = p->b.data;                                                              \
        for (size_t row = 0; row < p->rows; row++)                                                           \
            for (size_t column = 0; column < p->columns; column++) {                                         \
                Total total = 0;                                                                             \
                for (size_t k = 0; k < p->depth; k++)                                                        \
                    total += (Total)a[position_in(&p->a, row, k)] * (Total)b[position_in(&p->b, k, column)]; \
                ((T *)p->out)[row * p->out_stride + column] = (T)total;                                      \
            }                                                                                                \
    }

TSTOP_FOR_INTEGERS(DEFINE_MULTIPLY, multiply, uint64_t)

static void multiply(tstop_dtype dtype, const tstop_product *product) {
    static void (*const plain[TSTOP_DTYPE_LIMIT])(const tstop_product *) = {
        [TSTOP_I32] = multiply_i32, [TSTOP_I64] = multiply_i64, [TSTOP_U8] = multiply_u8};
    if (tstop_dtype_is_float(dtype))
        tstop_blas_multiply(dtype, product);
    else
        plain[dtype](product);
}

static tstop_status matmul_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)err;
    layout l = layout_of(call);
    tstop_strided a_walk = tstop_strided_broadcast(&l.a.batch, &l.batch),
                  b_walk = tstop_strided_broadcast(&l.b.batch, &l.batch);
    tstop_product p = {.columns = tile.length,
                       .depth = l.depth,
                       .out_stride = l.columns,
                       .a = {.stride = l.a.transposed ? l.rows : l.depth, .transposed = l.a.transposed},
                       .b = {.stride = l.b.transposed ? l.depth : l.columns, .transposed = l.b.transposed}};
    size_t first_row = tile.first / l.columns, column = tile.first % l.columns;
    for (size_t done = 0; done < tile.rows; done += p.rows) {
        size_t matrix = (first_row + done) / l.rows, row = (first_row + done) % l.rows;
        size_t a_first = tstop_strided_offset(&a_walk, matrix) * l.rows * l.depth + position_in(&p.a, row, 0);
        size_t b_first =
            tstop_strided_offset(&b_walk, matrix) * l.depth * l.columns + position_in(&p.b, 0, column);
        p.rows = tstop_size_min(l.rows - row, tile.rows - done);
        p.a.data = l.depth ? tstop_element(&call->inputs[0], a_first) : NULL;
        p.b.data = l.depth ? tstop_element(&call->inputs[1], b_first) : NULL;
        p.out = tstop_element(&call->outputs[0], tile.first + done * l.columns);
        multiply(call->outputs[0].type.dtype, &p);
    }
    return TSTOP_OK;
}

static bool matmul_bound(const tstop_call *call, const double *inputs, double *outputs) {
    const int64_t exact_depth = 1 << 22; /* up to which rounding cannot double a float32 sum */
    int64_t depth = operand_of(call, 0).depth;
    outputs[0] = 2 * (double)depth * inputs[0] * inputs[1];
    return depth <= exact_depth && outputs[0] <= FLT_MAX;
}

static int rank_of(tstop_value value) {
    return tstop_value_type(value)->shape.rank;
}

static tstop_value product(tstop_graph *g, tstop_value a, bool transpose_a, tstop_value b, bool transpose_b) {
    return tstop_add_op(
        g, TSTOP_HERE, &tstop_op_matmul, TSTOP_INPUTS(a, b),
        TSTOP_ATTRS(tstop_int_attr("transA", transpose_a), tstop_int_attr("transB", transpose_b)));
}

/* Undoes broadcasting, and the promotion of a vector to `matrix`. */
static tstop_value fit(tstop_graph *g, tstop_value gradient, tstop_value matrix, tstop_value input) {
    if (rank_of(gradient) > 2) gradient = tstop_sum_like(g, gradient, matrix);
    return rank_of(input) == 1 ? tstop_reshape_like(g, gradient, input) : gradient;
}

static int64_t last_dimension(tstop_value value) {
    return rank_of(value) ? tstop_value_type(value)->shape.dims[rank_of(value) - 1] : 0;
}

static tstop_value as_tall_matrix(tstop_graph *g, tstop_value stack) {
    int64_t columns = last_dimension(stack);
    return tstop_reshape(g, stack, TSTOP_SHAPE(TSTOP_ANY, columns));
}

static void matmul_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                            tstop_value *dx) {
    tstop_value a = node->inputs[0], b = node->inputs[1], dc = dy[0];
    bool a_swapped = rank_of(a) > 1 && is_transposed(node, 0),
         b_swapped = rank_of(b) > 1 && is_transposed(node, 1);
    if (rank_of(b) == 1) {
        b = tstop_unsqueeze(g, b, TSTOP_AXES(-1));
        dc = tstop_unsqueeze(g, dc, TSTOP_AXES(-1));
    }
    if (rank_of(a) == 1) {
        a = tstop_unsqueeze(g, a, TSTOP_AXES(-2));
        dc = tstop_unsqueeze(g, dc, TSTOP_AXES(-2));
    }
    if (wanted[0]) {
        tstop_value da =
            a_swapped ? product(g, b, b_swapped, dc, true) : product(g, dc, false, b, !b_swapped);
        dx[0] = rank_of(b) == 2 && rank_of(node->inputs[0]) > 1 ? da : fit(g, da, a, node->inputs[0]);
    }
    if (!wanted[1]) return;
    /* One product then sums over the stack, where a gradient for each of its matrices would fill memory. */
    if (rank_of(a) > 2 && rank_of(b) == 2 && !a_swapped && last_dimension(a) > 0 && last_dimension(dc) > 0) {
        a = as_tall_matrix(g, a);
        dc = as_tall_matrix(g, dc);
    }
    tstop_value db = b_swapped ? product(g, dc, true, a, a_swapped) : product(g, a, !a_swapped, dc, false);
    dx[1] = fit(g, db, b, node->inputs[1]);
}

const tstop_op tstop_op_matmul = {TSTOP_SIGNATURE("MatMul", 2), .shape = matmul_shape,
                                  .kernel = matmul_kernel,      .tile_count = matmul_tile_count,
                                  .tile = matmul_tile,          .gradient = matmul_gradient,
                                  .bound = matmul_bound,        .reason = tstop_overflow_reason};
TSTOP_BINARY_BUILDER(matmul)
