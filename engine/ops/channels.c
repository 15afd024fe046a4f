#include "engine/ops/channels.h"

#include <string.h>

#include "engine/ops/scratch.h"

enum { MIN_WIDTH = 256, ARRAY_COUNT = 6 };

tstop_status tstop_channels_begin(const tstop_tensor *x, tstop_channels *out, tstop_error *err) {
    size_t count = tstop_channel_count(x), width = tstop_divide_up(MIN_WIDTH, count) * count;
    void *memory;
    TSTOP_TRY(tstop_kernel_scratch(ARRAY_COUNT * width * sizeof(double), &memory, err));
    *out = (tstop_channels){.count = count, .width = width};
    double **arrays[ARRAY_COUNT] = {&out->mean,  &out->sum,   &out->product,
                                    &out->slope, &out->shift, &out->weight};
    for (size_t i = 0; i < ARRAY_COUNT; i++) *arrays[i] = (double *)memory + i * width;
    return TSTOP_OK;
}

static void repeat(const tstop_channels *c, double *array) {
    for (size_t at = c->count; at < c->width; at += c->count)
        memcpy(array + at, array, c->count * sizeof *array);
}

static void fold(const tstop_channels *c, double *array) {
    for (size_t at = c->count; at < c->width; at += c->count)
        for (size_t i = 0; i < c->count; i++) array[i] += array[at + i];
}

static double *cleared(const tstop_channels *c, double *array) {
    return memset(array, 0, c->width * sizeof *array);
}

/* A loop over the elements: `at + i` is an element's position, and `i` its place in the arrays. */
#define FOR_ELEMENTS(c)                                                      \
    for (size_t at = (c)->first, end = at + (c)->length, width = (c)->width; \
         width = tstop_size_min(width, end - at), at < end; at += width)     \
    TSTOP_EACH(i, width)

TSTOP_INLINE void find_moments(bool is_f32, const tstop_channels *c, const void *x) {
    double *mean = cleared(c, c->mean), *squares = cleared(c, c->product);
    const size_t rows = c->length / c->count;
    FOR_ELEMENTS(c) mean[i] += tstop_real_load(is_f32, x, at + i);
    fold(c, mean);
    for (size_t i = 0; i < c->count; i++) mean[i] /= (double)rows;
    repeat(c, mean);
    FOR_ELEMENTS(c) {
        double centred = tstop_real_load(is_f32, x, at + i) - mean[i];
        squares[i] += centred * centred;
    }
    fold(c, squares);
}

TSTOP_VECTORIZED(moments, (const tstop_channels *c, const tstop_tensor *x), (c, x)) {
    TSTOP_FOR_DTYPE_OF(x, find_moments, c, x->data);
}

void tstop_channels_moments(const tstop_channels *channels, const tstop_tensor *x) {
    moments(channels, x);
}

TSTOP_INLINE void find_sums(bool is_f32, const tstop_channels *c, const void *x, const void *dy) {
    double *sum = cleared(c, c->sum), *product = cleared(c, c->product);
    const double *mean = c->mean;
    FOR_ELEMENTS(c) {
        double given = tstop_real_load(is_f32, dy, at + i);
        sum[i] += given;
        product[i] += given * (tstop_real_load(is_f32, x, at + i) - mean[i]);
    }
}

TSTOP_VECTORIZED(sums, (const tstop_channels *c, const tstop_tensor *x, const void *dy), (c, x, dy)) {
    TSTOP_FOR_DTYPE_OF(x, find_sums, c, x->data, dy);
}

void tstop_channels_sums(const tstop_channels *channels, const tstop_tensor *x, const tstop_tensor *dy) {
    repeat(channels, channels->mean);
    sums(channels, x, dy->data);
    fold(channels, channels->sum);
    fold(channels, channels->product);
}

TSTOP_INLINE void write_out(bool is_f32, const tstop_channels *c, const void *x, const void *dy, void *out) {
    const double *mean = c->mean, *slope = c->slope, *shift = c->shift, *weight = c->weight;
    if (!dy) {
        FOR_ELEMENTS(c) {
            double value = (tstop_real_load(is_f32, x, at + i) - mean[i]) * slope[i] + shift[i];
            tstop_real_store(is_f32, out, at + i, value);
        }
        return;
    }
    FOR_ELEMENTS(c) {
        double value = (tstop_real_load(is_f32, x, at + i) - mean[i]) * slope[i] + shift[i];
        tstop_real_store(is_f32, out, at + i, value + tstop_real_load(is_f32, dy, at + i) * weight[i]);
    }
}

TSTOP_VECTORIZED(apply, (const tstop_channels *c, const tstop_tensor *x, const void *dy, void *out),
                 (c, x, dy, out)) {
    TSTOP_FOR_DTYPE_OF(x, write_out, c, x->data, dy, out);
}

void tstop_channels_apply(const tstop_channels *channels, const tstop_tensor *x, const tstop_tensor *dy,
                          const tstop_tensor *out) {
    repeat(channels, channels->mean);
    repeat(channels, channels->slope);
    repeat(channels, channels->shift);
    if (dy) repeat(channels, channels->weight);
    apply(channels, x, dy ? dy->data : NULL, out->data);
}
