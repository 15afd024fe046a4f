#include "engine/vector/measure.h"

#include <math.h>

#include "base/checked.h"
#include "engine/exec/operation.h"
#include "engine/vector/isa.h"

/* Elements are read in lines, as the cache fetches them. */
enum { LINE = 16, LINES = TSTOP_MEASURED_ELEMENTS / LINE, ROWS_AHEAD = 32 };

/* The sample has one line from each of LINES equal parts. Its place there varies, or it might fall on the
 * same columns of every row. */
TSTOP_INLINE size_t line_start(size_t line, size_t count) {
    if (count <= TSTOP_MEASURED_ELEMENTS) return line * LINE;
    size_t lines = count / LINE, first = line * lines / LINES, length = (line + 1) * lines / LINES - first;
    uint64_t fraction = (uint32_t)(line * 2654435769U);
    return (first + (size_t)(fraction * length >> 32)) * LINE;
}

/* Each lane has a sum of its own, so every instruction set gives the same bits. */
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define DEFINE_SQUARES(name, T)                                                                       \
    TSTOP_VECTORIZED(name, (double *out, const T *x, size_t count, bool samples),                     \
                     (out, x, count, samples)) {                                                      \
        double lanes[LINE] = {0}, sum = 0;                                                            \
        size_t lines = samples ? LINES : count / LINE;                                                \
        for (size_t line = 0; line < lines; line++) {                                                 \
            const T *at = x + (samples ? line_start(line, count) : line * LINE);                      \
            TSTOP_EACH(i, LINE) lanes[i] += (double)at[i] * (double)at[i];                            \
        }                                                                                             \
        for (size_t i = lines * LINE; !samples && i < count; i++) sum += (double)x[i] * (double)x[i]; \
        for (size_t i = 0; i < LINE; i++) sum += lanes[i];                                            \
        *out = sum;                                                                                   \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_SQUARES(squares_f32, float)
DEFINE_SQUARES(squares_f64, double)

static double squares(const tstop_tensor *tensor, size_t first, size_t count, bool samples) {
    double sum;
    if (tensor->type.dtype == TSTOP_F32)
        squares_f32(&sum, (const float *)tensor->data + first, count, samples);
    else
        squares_f64(&sum, (const double *)tensor->data + first, count, samples);
    return sum;
}

static double element(const tstop_tensor *tensor, size_t i) {
    return tensor->type.dtype == TSTOP_F32 ? ((const float *)tensor->data)[i]
                                           : ((const double *)tensor->data)[i];
}

double tstop_measure_squares(const tstop_tensor *tensor) {
    size_t count = tstop_tensor_count(tensor);
    if (count <= TSTOP_MEASURED_ELEMENTS) return count ? squares(tensor, 0, count, false) : 0;
    return squares(tensor, 0, count, true) * (double)count / (double)TSTOP_MEASURED_ELEMENTS;
}

double tstop_measure_sparse_squares(const tstop_tensor *tensor) {
    size_t count = tstop_tensor_count(tensor);
    if (count <= TSTOP_MEASURED_ELEMENTS) return tstop_measure_squares(tensor);
    /* Dropout leaves a zero here and there, so one element would not tell. */
    size_t width = count / (size_t)tensor->type.shape.dims[0], head = tstop_size_min(width, 4);
    size_t element_size = tstop_dtype_size(tensor->type.dtype);
    double sum = 0;
    for (size_t row = 0; row < count; row += width) {
        /* The CPU does not foresee so wide a stride. */
        if (row + ROWS_AHEAD * width < count)
            __builtin_prefetch((const char *)tensor->data + (row + ROWS_AHEAD * width) * element_size);
        bool is_used = false;
        for (size_t i = 0; i < head; i++) is_used |= element(tensor, row + i) != 0;
        if (is_used) sum += squares(tensor, row, width, false);
    }
    return sum;
}

size_t tstop_measured_count(const tstop_tensor *tensor) {
    return tstop_size_min(tstop_tensor_count(tensor), TSTOP_MEASURED_ELEMENTS);
}

void tstop_measure_copy(const tstop_tensor *tensor, double *out) {
    size_t count = tstop_tensor_count(tensor), measured = tstop_measured_count(tensor);
    for (size_t i = 0; i < measured;)
        for (size_t at = line_start(i / LINE, count), end = tstop_size_min(i + LINE, measured); i < end;)
            out[i++] = element(tensor, at++);
}

double tstop_measure_change(const tstop_tensor *tensor, const double *copy) {
    size_t count = tstop_tensor_count(tensor), measured = tstop_measured_count(tensor);
    double before = 0, change = 0;
    for (size_t i = 0; i < measured;)
        for (size_t at = line_start(i / LINE, count), end = tstop_size_min(i + LINE, measured); i < end;
             i++) {
            double difference = element(tensor, at++) - copy[i];
            before += copy[i] * copy[i];
            change += difference * difference;
        }
    return change == 0 ? 0 : sqrt(change / before);
}
