#include "engine/ops/fold.h"

#include <string.h>

#include "engine/ops/elementwise.h"
#include "engine/strided.h"
#include "engine/vector/convert.h"

enum {
    COLUMNS = 256, /* outputs that are totalled side by side */
    LANES = 16,    /* partial totals of one long row */
    BAND = 16,     /* rows for which totals stay in registers */
};

typedef union {
    double real;
    int64_t integer;
} total;

/* Folds each of `rows` rows of `length` elements into `totals`. */
typedef void row_folder(total *totals, const void *data, size_t length, size_t rows, size_t stride);

#define DEFINE_FOLDER(Total, name, T, formula)                                                            \
    TSTOP_INLINE void name##_band(total *totals, const T *x, size_t width, size_t rows, size_t stride) {  \
        Total held[LANES];                                                                                \
        memcpy(held, totals, width * sizeof *held);                                                       \
        for (size_t row = 0; row < rows; row++) TSTOP_EACH(i, width) {                                    \
                const Total a = held[i], b = x[row * stride + i];                                         \
                held[i] = (Total)(formula);                                                               \
            }                                                                                             \
        memcpy(totals, held, width * sizeof *held);                                                       \
    }                                                                                                     \
    TSTOP_VECTORIZED(name, (total * totals, const void *data, size_t length, size_t rows, size_t stride), \
                     (totals, data, length, rows, stride)) {                                              \
        for (size_t row = 0; row < rows; row += BAND) {                                                   \
            const T *x = (const T *)data + row * stride;                                                  \
            size_t band = tstop_size_min(BAND, rows - row), i = 0;                                        \
            for (; i + LANES <= length; i += LANES) name##_band(totals + i, x + i, LANES, band, stride);  \
            for (; i < length; i++) name##_band(totals + i, x + i, 1, band, stride);                      \
        }                                                                                                 \
    }
#define FLOAT_FOLDER(name, T, formula) DEFINE_FOLDER(double, name, T, formula)
#define INTEGER_FOLDER(name, T, formula) DEFINE_FOLDER(int64_t, name, T, formula)

TSTOP_FOR_FLOATS(FLOAT_FOLDER, sum, a + b)
TSTOP_FOR_INTEGERS(INTEGER_FOLDER, sum, (uint64_t)a + (uint64_t)b)
TSTOP_FOR_FLOATS(FLOAT_FOLDER, max, a > b || isnan(a) ? a : b)
TSTOP_FOR_INTEGERS(INTEGER_FOLDER, max, a > b ? a : b)
TSTOP_FOR_FLOATS(FLOAT_FOLDER, min, a < b || isnan(a) ? a : b)
TSTOP_FOR_INTEGERS(INTEGER_FOLDER, min, a < b ? a : b)

static row_folder *const folders[][TSTOP_DTYPE_LIMIT] = {
    [TSTOP_FOLD_SUM] = {TSTOP_NUMBER_MAPS(sum)},
    [TSTOP_FOLD_MEAN] = {TSTOP_NUMBER_MAPS(sum)},
    [TSTOP_FOLD_MAX] = {TSTOP_ALL_MAPS(max)},
    [TSTOP_FOLD_MIN] = {TSTOP_ALL_MAPS(min)},
};

typedef struct {
    const tstop_tensor *x;
    tstop_dtype total_dtype;
    total start;
    row_folder *fold_elements, *fold_totals;
    /* The elements of one output: at each place of `groups`, `rows` of them, `stride` apart. */
    tstop_strided groups;
    size_t rows;
    ptrdiff_t stride;
} folding;

/* What a fold of no elements gives. */
static total start_of(tstop_fold_kind kind, tstop_dtype dtype) {
    double start = kind == TSTOP_FOLD_MAX ? -INFINITY : kind == TSTOP_FOLD_MIN ? INFINITY : 0;
    if (tstop_dtype_is_float(dtype)) return (total){.real = start};
    if (dtype == TSTOP_BOOL) return (total){.integer = start > 0};
    total saturated, widened;
    tstop_convert(dtype, &saturated, TSTOP_F64, &start, 1);
    tstop_convert(TSTOP_I64, &widened, dtype, &saturated, 1);
    return widened;
}

static void fold_columns(const folding *f, size_t offset, size_t count, total *totals) {
    for (size_t group = 0, groups = tstop_strided_count(&f->groups); group < groups; group++)
        f->fold_elements(totals, tstop_element(f->x, offset + tstop_strided_offset(&f->groups, group)), count,
                         f->rows, (size_t)f->stride);
}

/* For one output whose elements lie next to each other. */
static void fold_runs(const folding *f, size_t offset, total *out) {
    total lanes[LANES];
    size_t whole = f->rows / LANES * LANES;
    for (size_t i = 0; i < LANES; i++) lanes[i] = f->start;
    for (size_t group = 0, groups = tstop_strided_count(&f->groups); group < groups; group++) {
        size_t first = offset + tstop_strided_offset(&f->groups, group);
        f->fold_elements(lanes, tstop_element(f->x, first), LANES, f->rows / LANES, LANES);
        if (whole < f->rows)
            f->fold_elements(lanes, tstop_element(f->x, first + whole), f->rows - whole, 1, 0);
    }
    f->fold_totals(out, lanes, 1, tstop_size_min(f->rows, LANES), 1);
}

static void divide(const folding *f, total *totals, size_t count, size_t divisor) {
    for (size_t i = 0; i < count; i++) {
        if (f->total_dtype == TSTOP_F64)
            totals[i].real /= (double)divisor;
        else if (divisor)
            totals[i].integer /= (int64_t)divisor;
    }
}

void tstop_fold(tstop_fold_kind kind, const tstop_tensor *x, const bool *folded, const tstop_tensor *y,
                tstop_tile tile) {
    const tstop_shape *shape = &x->type.shape;
    tstop_dtype dtype = x->type.dtype, total_dtype = tstop_dtype_is_float(dtype) ? TSTOP_F64 : TSTOP_I64;
    folding f = {.x = x,
                 .total_dtype = total_dtype,
                 .start = start_of(kind, dtype),
                 .fold_elements = folders[kind][dtype],
                 .fold_totals = folders[kind][total_dtype]};
    tstop_strided kept = {0};
    for (int i = 0; i < shape->rank; i++)
        tstop_strided_add_axis(folded[i] ? &f.groups : &kept, shape->dims[i], tstop_shape_stride(shape, i));
    size_t elements = tstop_strided_count(&f.groups);
    tstop_strided_pop_axis(&f.groups, &f.rows, &f.stride);
    size_t width = kept.rank > 0 ? kept.counts[kept.rank - 1] : 1;
    size_t apart = kept.rank > 0 ? (size_t)kept.strides[kept.rank - 1] : 0;

    for (size_t position = tile.first, end = tile.first + tile.length; position < end;) {
        total totals[COLUMNS];
        size_t count = tstop_size_min(COLUMNS, tstop_size_min(width - position % width, end - position));
        for (size_t i = 0; i < count; i++) totals[i] = f.start;
        size_t offset = tstop_strided_offset(&kept, position);
        if (elements && apart == 1) fold_columns(&f, offset, count, totals);
        for (size_t i = 0; elements && apart != 1 && i < count; i++)
            fold_runs(&f, offset + i * apart, &totals[i]);
        if (kind == TSTOP_FOLD_MEAN) divide(&f, totals, count, elements);
        tstop_convert(dtype, tstop_element(y, position), total_dtype, totals, count);
        position += count;
    }
}

size_t tstop_fold_stretch(const tstop_call *call) {
    size_t outputs = tstop_size_max(tstop_shape_count(&call->outputs[0].type.shape), 1);
    size_t length = tstop_items_per_tile(tstop_shape_count(&call->inputs[0].type.shape) / outputs);
    return tstop_divide_up(length, COLUMNS) * COLUMNS;
}
