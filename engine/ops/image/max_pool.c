/* MaxPool, and MaxPoolGrad(dy, x), which finds each window's winner again rather than keep a tensor of them.
 */
#include "engine/ops/elementwise.h"
#include "engine/ops/image/pooling.h"

enum { LANES = 16 }; /* channels that are pooled side by side */

/* One row of windows. Offsets count elements from the start of their image. */
typedef struct {
    const void *x;
    void *y; /* at the row: the result, or for the gradient its dy */
    void *dx;
    size_t dx_first, dx_end; /* the offsets that this tile of dx holds */
    size_t ahead;            /* from an element of x to one that the next row of windows reads */
    tstop_span rows;
    const tstop_slide *across;
    size_t channels;
} window_row;

/* The elements of one window, for a few channels. */
typedef struct {
    size_t first, rows, row_step, columns, column_step;
} patch;

TSTOP_INLINE patch patch_at(const window_row *w, size_t place) {
    tstop_span columns = tstop_slide_span(w->across, place);
    size_t row = (size_t)w->across->size * w->channels;
    return (patch){w->rows.first * row + columns.first * w->channels, w->rows.count, w->rows.step * row,
                   columns.count, columns.step * w->channels};
}

#define FOR_EACH_PATCH(w, visit)                                                                        \
    for (size_t place = 0; place < (size_t)(w)->across->places; place++) {                              \
        patch at = patch_at(w, place);                                                                  \
        size_t out = place * (w)->channels, left = (w)->channels;                                       \
        for (; left >= LANES; left -= LANES, at.first += LANES, out += LANES) visit(w, at, out, LANES); \
        if (left) visit(w, at, out, left);                                                              \
    }

#define DEFINE_KERNELS(suffix, T)                                                                       \
    TSTOP_INLINE void find_##suffix(const window_row *w, patch at, T best[LANES], size_t count) {       \
        TSTOP_EACH(c, LANES) best[c] = -INFINITY;                                                       \
        for (size_t i = 0; i < at.rows; i++)                                                            \
            for (size_t j = 0; j < at.columns; j++) {                                                   \
                const T *x = (const T *)w->x + at.first + i * at.row_step + j * at.column_step;         \
                __builtin_prefetch(x + w->ahead);                                                       \
                TSTOP_EACH(c, count) best[c] = x[c] > best[c] || isnan(x[c]) ? x[c] : best[c];          \
            }                                                                                           \
    }                                                                                                   \
    TSTOP_INLINE void take_##suffix(const window_row *w, patch at, size_t out, size_t count) {          \
        T best[LANES], *y = (T *)w->y + out;                                                            \
        find_##suffix(w, at, best, count);                                                              \
        TSTOP_EACH(c, count) y[c] = best[c];                                                            \
    }                                                                                                   \
    TSTOP_VECTORIZED(pool_##suffix, (window_row w), (w)){FOR_EACH_PATCH(                                \
        &w, take_##suffix)} TSTOP_INLINE void add_##suffix(T to[], const T *from, size_t count) {       \
        TSTOP_EACH(c, count) to[c] += from[c];                                                          \
    }                                                                                                   \
    /* The first element that is the best takes all of dy, and leaves 0 for the rest. */                \
    TSTOP_INLINE void give_##suffix(const window_row *w, patch at, size_t out, size_t count) {          \
        T best[LANES], dy[LANES], given[LANES];                                                         \
        find_##suffix(w, at, best, count);                                                              \
        TSTOP_EACH(c, count) dy[c] = ((const T *)w->y)[out + c];                                        \
        for (size_t i = 0, row = at.first; i < at.rows; i++, row += at.row_step)                        \
            for (size_t j = 0; j < at.columns; j++) {                                                   \
                size_t to = row + j * at.column_step;                                                   \
                const T *x = (const T *)w->x + to;                                                      \
                TSTOP_EACH(c, count) {                                                                  \
                    bool wins = (x[c] == best[c]) | (isnan(x[c]) != 0);                                 \
                    T left = dy[c];                                                                     \
                    given[c] = wins ? left : 0;                                                         \
                    dy[c] = wins ? 0 : left;                                                            \
                }                                                                                       \
                if (row >= w->dx_first && row < w->dx_end) add_##suffix((T *)w->dx + to, given, count); \
            }                                                                                           \
    }                                                                                                   \
    TSTOP_VECTORIZED(unpool_##suffix, (window_row w), (w)) {                                            \
        FOR_EACH_PATCH(&w, give_##suffix)                                                               \
    }

DEFINE_KERNELS(f32, float)
DEFINE_KERNELS(f64, double)

/* The processor's own prefetching loses track of a window's interleaved rows. 0 near the end of x. */
static size_t next_windows(const tstop_tensor *x, const tstop_slide *down, size_t image, size_t row) {
    size_t ahead = (size_t)down->stride * row;
    return (image + 1) * (size_t)down->size * row + ahead <= tstop_shape_count(&x->type.shape) ? ahead : 0;
}

static tstop_status max_pool_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    const tstop_tensor *x = &call->inputs[0];
    tstop_window window;
    TSTOP_TRY(tstop_pooling_window(call->node, &x->type, &window, err));
    const tstop_slide *down = &window.axes[TSTOP_DOWN], *across = &window.axes[TSTOP_ACROSS];
    window_row w = {.across = across, .channels = (size_t)tstop_image_of(&x->type.shape).channels};
    size_t image = (size_t)(down->size * across->size) * w.channels,
           length = (size_t)across->places * w.channels;
    for (size_t row = tile.first / length; row * length < tile.first + tile.length; row++) {
        w.x = image ? tstop_element(x, row / (size_t)down->places * image) : NULL;
        w.y = tstop_element(&call->outputs[0], row * length);
        w.ahead = next_windows(x, down, row / (size_t)down->places, (size_t)across->size * w.channels);
        w.rows = tstop_slide_span(down, row % (size_t)down->places);
        (x->type.dtype == TSTOP_F32 ? pool_f32 : pool_f64)(w);
    }
    return TSTOP_OK;
}

static void max_pool_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy,
                              const bool *wanted, tstop_value *dx) {
    if (wanted[0]) dx[0] = tstop_add_image_grad(g, &tstop_op_max_pool_grad, node, dy[0]);
}

static tstop_reason max_pool_reason(const double *x) {
    (void)x;
    return (tstop_reason){"took the largest of a window that holds only padding",
                          "Use less padding or dilation"};
}

const tstop_op tstop_op_max_pool = {TSTOP_SIGNATURE("MaxPool", 1), .shape = tstop_pooling_shape,
                                    .kernel = max_pool_kernel,     TSTOP_STRETCHES(tstop_image_rows_stretch),
                                    .gradient = max_pool_gradient, .reason = max_pool_reason};

tstop_value tstop_max_pool_at(tstop_graph *g, tstop_source source, tstop_value x, const tstop_pooling *how) {
    return tstop_add_pooling(g, source, &tstop_op_max_pool, x, how);
}

static tstop_status max_pool_grad_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    return tstop_image_grad_shape(&tstop_op_max_pool, call, outputs, err);
}

static tstop_status max_pool_grad_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    const tstop_tensor *dy = &call->inputs[0], *x = &call->inputs[1], *dx = &call->outputs[0];
    tstop_window window;
    TSTOP_TRY(tstop_pooling_window(call->node, &x->type, &window, err));
    const tstop_slide *down = &window.axes[TSTOP_DOWN], *across = &window.axes[TSTOP_ACROSS];
    window_row w = {.across = across, .channels = (size_t)tstop_image_of(&x->type.shape).channels};
    size_t row = (size_t)across->size * w.channels, image = (size_t)down->size * row;
    size_t end = tile.first + tile.length, places = (size_t)down->places;
    tstop_clear_stretch(dx, tile);
    for (size_t n = tile.first / image; n * image < end; n++) {
        w.x = tstop_element(x, n * image);
        w.dx = tstop_element(dx, n * image);
        w.dx_first = tstop_size_max(tile.first, n * image) - n * image;
        w.dx_end = end - n * image;
        w.ahead = next_windows(x, down, n, row);
        for (size_t place = 0; place < places; place++) {
            w.rows = tstop_slide_span(down, place);
            if (w.rows.first * row >= w.dx_end ||
                (w.rows.first + w.rows.count * w.rows.step) * row <= w.dx_first)
                continue;
            w.y = tstop_element(dy, (n * places + place) * (size_t)across->places * w.channels);
            (x->type.dtype == TSTOP_F32 ? unpool_f32 : unpool_f64)(w);
        }
    }
    return TSTOP_OK;
}

const tstop_op tstop_op_max_pool_grad = {
    TSTOP_SIGNATURE("MaxPoolGrad", 2), .shape = max_pool_grad_shape, .kernel = max_pool_grad_kernel,
    TSTOP_STRETCHES(tstop_image_rows_stretch), .reason = tstop_overflow_reason};
