#include "engine/vector/gathered.h"

#include <string.h>

#include "base/checked.h"
#include "engine/vector/isa.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

enum {
    MAX_DEPTH = 128, /* of a panel of b, which then stays in the first cache while all rows of a pass it */
    WIDTHS = 3,      /* of panels, for each instruction set */
};

/* The columns and depths of b that are at hand. */
typedef struct {
    size_t column, columns, first_depth, depth;
} panel;

typedef struct {
    size_t bytes; /* of a panel's row */
    void (*multiply)(const tstop_gathered *p, panel part);
} panel_kernel;

/* Copies the panel to rows of `bytes` each, which zeros fill up. */
TSTOP_INLINE void pack(void *packed, size_t bytes, const tstop_gathered *p, panel part, size_t size) {
    bool is_full = part.columns * size == bytes;
    if (!is_full) memset(packed, 0, part.depth * bytes);
    for (size_t k = 0; k < part.depth; k++) {
        const char *row = (const char *)p->b + (p->b_depths[part.first_depth + k] + part.column) * size;
        if (is_full)
            memcpy((char *)packed + k * bytes, row, bytes);
        else
            memcpy((char *)packed + k * bytes, row, part.columns * size);
    }
}

#define UNROLLED(index, count) _Pragma("GCC unroll 8") for (size_t index = 0; (index) < (count); (index)++)

/* ROWS x VECTORS sums stay in registers through the panel's whole depth. Past the last row, it repeats that
 * row and drops the result. Meanwhile the next panel is fetched from memory. */
#define DEFINE_PANEL(name, TARGET, T, BYTES, multiply_add, ROWS, VECTORS)                              \
    TARGET static void name(const tstop_gathered *p, panel part) {                                     \
        typedef T scalar;                                                                              \
        typedef T vector __attribute__((vector_size(BYTES)));                                          \
        typedef T unaligned __attribute__((vector_size(BYTES), aligned(sizeof(T)), may_alias));        \
        vector b[MAX_DEPTH][VECTORS];                                                                  \
        pack(b, sizeof b[0], p, part, sizeof(T));                                                      \
        const size_t *depths = p->a_depths + part.first_depth;                                         \
        const size_t *next =                                                                           \
            p->b_depths + tstop_size_min(part.first_depth + part.depth, p->depth - part.depth);        \
        bool adds = p->accumulates || part.first_depth > 0;                                            \
        bool is_full = part.columns * sizeof(T) == sizeof b[0];                                        \
        for (size_t row = 0, rows = p->rows; row < rows; row += (ROWS)) {                              \
            const T *a[ROWS];                                                                          \
            vector sums[ROWS][VECTORS];                                                                \
            UNROLLED(r, ROWS) {                                                                        \
                a[r] = (const T *)p->a + p->a_rows[tstop_size_min(row + r, rows - 1)];                 \
                UNROLLED(v, VECTORS) sums[r][v] = (vector){0};                                         \
            }                                                                                          \
            const T *ahead =                                                                           \
                (const T *)p->b + part.column + row / (ROWS) % (VECTORS) * ((BYTES) / sizeof(T));      \
            for (size_t k = 0; k < part.depth; k++) {                                                  \
                __builtin_prefetch(ahead + next[k], 0, 2);                                             \
                UNROLLED(r, ROWS) {                                                                    \
                    vector spread = a[r][depths[k]] - (vector){0};                                     \
                    UNROLLED(v, VECTORS) sums[r][v] = multiply_add(spread, b[k][v], sums[r][v]);       \
                }                                                                                      \
            }                                                                                          \
            UNROLLED(r, ROWS) if (row + r < rows) {                                                    \
                scalar *out = (T *)p->out + p->out_rows[row + r] + part.column;                        \
                T spare[(BYTES) / sizeof(T) * (VECTORS)];                                              \
                unaligned *to = (unaligned *)(is_full ? out : spare);                                  \
                if (adds && is_full) UNROLLED(v, VECTORS) sums[r][v] += (vector)((unaligned *)out)[v]; \
                UNROLLED(v, VECTORS) to[v] = (unaligned)sums[r][v];                                    \
                for (size_t c = 0; !is_full && c < part.columns; c++)                                  \
                    out[c] = adds ? out[c] + spare[c] : spare[c];                                      \
            }                                                                                          \
        }                                                                                              \
    }

/* From the widest panel to the narrowest. The widest fills most of the registers with sums. */
#define DEFINE_PANELS(name, TARGET, T, BYTES, multiply_add, ROWS, VECTORS)             \
    DEFINE_PANEL(name##_wide, TARGET, T, BYTES, multiply_add, ROWS, VECTORS)           \
    DEFINE_PANEL(name##_two, TARGET, T, BYTES, multiply_add, (BYTES) == 64 ? 8 : 6, 2) \
    DEFINE_PANEL(name##_one, TARGET, T, BYTES, multiply_add, 8, 1)                     \
    static const panel_kernel name[WIDTHS] = {                                         \
        {(size_t)(BYTES) * (VECTORS), name##_wide}, {(size_t)(BYTES) * 2, name##_two}, {BYTES, name##_one}};

#define MULTIPLY_THEN_ADD(a, b, sum) ((a) * (b) + (sum))
DEFINE_PANELS(plain_f32, , float, 16, MULTIPLY_THEN_ADD, 2, 4)
DEFINE_PANELS(plain_f64, , double, 16, MULTIPLY_THEN_ADD, 2, 4)
#if defined(__x86_64__)
DEFINE_PANELS(avx2_f32, TSTOP_AVX2, float, 32, _mm256_fmadd_ps, 4, 3)
DEFINE_PANELS(avx2_f64, TSTOP_AVX2, double, 32, _mm256_fmadd_pd, 4, 3)
DEFINE_PANELS(avx512_f32, TSTOP_AVX512, float, 64, _mm512_fmadd_ps, 6, 4)
DEFINE_PANELS(avx512_f64, TSTOP_AVX512, double, 64, _mm512_fmadd_pd, 6, 4)
#endif

static const panel_kernel *kernels_for(tstop_dtype dtype) {
#if defined(__x86_64__)
    if (tstop_isa_current() == TSTOP_ISA_AVX512) return dtype == TSTOP_F32 ? avx512_f32 : avx512_f64;
    if (tstop_isa_current() == TSTOP_ISA_AVX2) return dtype == TSTOP_F32 ? avx2_f32 : avx2_f64;
#endif
    return dtype == TSTOP_F32 ? plain_f32 : plain_f64;
}

void tstop_gathered_multiply(const tstop_gathered *product) {
    const panel_kernel *kernel = kernels_for(product->dtype), *narrowest = kernel + WIDTHS - 1;
    size_t size = tstop_dtype_size(product->dtype);
    size_t panels = tstop_size_max((product->depth + MAX_DEPTH - 1) / MAX_DEPTH, 1);
    for (panel part = {0}; part.column < product->columns; part.column += part.columns) {
        size_t left = product->columns - part.column;
        while (kernel < narrowest && kernel->bytes > left * size) kernel++;
        part.columns = tstop_size_min(left, kernel->bytes / size);
        for (size_t i = 0; i < panels; i++) {
            part.first_depth = product->depth * i / panels;
            part.depth = product->depth * (i + 1) / panels - part.first_depth;
            kernel->multiply(product, part);
        }
    }
}

enum { LANES = 32 }; /* columns whose sums stay in registers */

#define DEFINE_COLUMNWISE(name, T)                                                                        \
    TSTOP_INLINE void name##_lanes(const tstop_gathered *p, size_t row, size_t column, size_t count) {    \
        const T *a = (const T *)p->a + p->a_rows[row] + column, *b = (const T *)p->b + column;            \
        T sums[LANES] = {0}, *out = (T *)p->out + p->out_rows[row] + column;                              \
        for (size_t k = 0; k < p->depth; k++) {                                                           \
            const T *left = a + p->a_depths[k], *right = b + p->b_depths[k];                              \
            TSTOP_EACH(c, count) sums[c] += left[c] * right[c];                                           \
        }                                                                                                 \
        if (p->accumulates) TSTOP_EACH(c, count) sums[c] += out[c];                                       \
        TSTOP_EACH(c, count) out[c] = sums[c];                                                            \
    }                                                                                                     \
    TSTOP_VECTORIZED(name, (const tstop_gathered *p), (p)) {                                              \
        size_t whole = p->columns / LANES * LANES;                                                        \
        for (size_t row = 0; row < p->rows; row++) {                                                      \
            for (size_t column = 0; column < whole; column += LANES) name##_lanes(p, row, column, LANES); \
            if (whole < p->columns) name##_lanes(p, row, whole, p->columns - whole);                      \
        }                                                                                                 \
    }

DEFINE_COLUMNWISE(columnwise_f32, float)
DEFINE_COLUMNWISE(columnwise_f64, double)

void tstop_gathered_multiply_columnwise(const tstop_gathered *product) {
    (product->dtype == TSTOP_F32 ? columnwise_f32 : columnwise_f64)(product);
}
