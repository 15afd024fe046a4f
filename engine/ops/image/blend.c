#include "engine/ops/image/blend.h"

#include "engine/ops/scratch.h"
#include "engine/vector/isa.h"

enum { LANES = 16 };

/* A row of x and a row of y, of which one is added to the other. */
typedef struct {
    void *x, *y;
    double weight;
    const tstop_mixture *columns;
    size_t places, channels;
    bool is_backward;
} row_pair;

static inline double weight_of(const tstop_mixture *mixture, size_t index) {
    return index ? mixture->other_weights : mixture->first_weight;
}

#define DEFINE_ADD_ROW(name, T)                                                                    \
    TSTOP_VECTORIZED(name, (row_pair p), (p)) {                                                    \
        typedef T real;                                                                            \
        size_t whole = p.channels / LANES * LANES;                                                 \
        for (size_t place = 0; place < p.places; place++) {                                        \
            const tstop_mixture *column = &p.columns[place];                                       \
            for (size_t i = 0; i < column->span.count; i++) {                                      \
                real *x = (real *)p.x + (column->span.first + i * column->span.step) * p.channels; \
                real *y = (real *)p.y + place * p.channels,                                        \
                     weight = (real)(p.weight * weight_of(column, i));                             \
                real *to = p.is_backward ? x : y;                                                  \
                const real *from = p.is_backward ? y : x;                                          \
                for (size_t done = 0; done < whole; done += LANES)                                 \
                    TSTOP_EACH(c, LANES) to[done + c] += weight * from[done + c];                  \
                TSTOP_EACH(c, p.channels - whole) to[whole + c] += weight * from[whole + c];       \
            }                                                                                      \
        }                                                                                          \
    }

DEFINE_ADD_ROW(add_row_f32, float)
DEFINE_ADD_ROW(add_row_f64, double)

static tstop_status blend_tile(const tstop_tensor *x, const tstop_tensor *y, tstop_blending how,
                               bool is_backward, tstop_tile tile, tstop_error *err) {
    tstop_image from = tstop_image_of(&x->type.shape), to = tstop_image_of(&y->type.shape);
    row_pair pair = {.places = (size_t)to.sides[TSTOP_ACROSS],
                     .channels = (size_t)to.channels,
                     .is_backward = is_backward};
    tstop_clear_stretch(is_backward ? x : y, tile);
    if (tstop_shape_count(&x->type.shape) == 0 || tstop_shape_count(&y->type.shape) == 0) return TSTOP_OK;

    void *memory;
    TSTOP_TRY(tstop_kernel_scratch(pair.places * sizeof(tstop_mixture), &memory, err));
    tstop_mixture *columns = memory;
    for (size_t place = 0; place < pair.places; place++)
        columns[place] = how.mixture(how.state, TSTOP_ACROSS, place);
    pair.columns = columns;

    size_t x_rows = (size_t)from.sides[TSTOP_DOWN], x_row = (size_t)from.sides[TSTOP_ACROSS] * pair.channels;
    size_t y_rows = (size_t)to.sides[TSTOP_DOWN], y_row = pair.places * pair.channels;
    size_t end = tile.first + tile.length;
    /* Any row of y's image may reach a tile of x. */
    size_t first_row = is_backward ? tile.first / (x_rows * x_row) * y_rows : tile.first / y_row;
    size_t end_row = is_backward ? tstop_divide_up(end, x_rows * x_row) * y_rows : end / y_row;
    for (size_t row = first_row; row < end_row; row++) {
        tstop_mixture rows = how.mixture(how.state, TSTOP_DOWN, row % y_rows);
        pair.y = tstop_element(y, row * y_row);
        for (size_t i = 0; i < rows.span.count; i++) {
            size_t position = (row / y_rows * x_rows + rows.span.first + i * rows.span.step) * x_row;
            if (is_backward && (position < tile.first || position >= end)) continue;
            pair.x = tstop_element(x, position);
            pair.weight = weight_of(&rows, i);
            (x->type.dtype == TSTOP_F32 ? add_row_f32 : add_row_f64)(pair);
        }
    }
    return TSTOP_OK;
}

tstop_status tstop_blend(const tstop_call *call, tstop_blending how, tstop_tile tile, tstop_error *err) {
    return blend_tile(&call->inputs[0], &call->outputs[0], how, false, tile, err);
}

tstop_status tstop_blend_back(const tstop_call *call, tstop_blending how, tstop_tile tile, tstop_error *err) {
    return blend_tile(&call->outputs[0], &call->inputs[0], how, true, tile, err);
}
