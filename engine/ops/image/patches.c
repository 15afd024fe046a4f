#include "engine/ops/image/patches.h"

#include <string.h>

#include "engine/ops/scratch.h"
#include "engine/vector/gathered.h"

enum {
    BAND_ELEMENTS = 32768, /* of x or y, so that a band and what follows it stay in the second cache */
    LEAST_PIXELS = 128,    /* that are worth packing the kernel for */
    LONGEST_ROW = 1024,    /* up to which a band holds whole rows */
};

/* One axis, as a walk over x with `lead` zeros before it and `padded` pixels in all. The patch of y's pixel i
 * starts at (i + origin) / period * step, and spans `reach` more. With a period, which a transposed
 * convolution's stride gives it, neighbours in y use different taps: those of their phase. */
typedef struct {
    size_t in, out, lead, padded, origin, period, step, reach, taps, dilation;
    bool is_reversed;
} sweep;

static sweep sweep_of(const tstop_slide *slide, bool is_transposed) {
    size_t size = (size_t)slide->size, places = (size_t)slide->places, stride = (size_t)slide->stride;
    size_t before = (size_t)slide->before, reach = (size_t)tstop_slide_extent(slide) - 1;
    sweep s = {.in = size,
               .out = places,
               .lead = before,
               .padded = before + size + (size_t)slide->after,
               .period = 1,
               .step = stride,
               .reach = reach,
               .taps = (size_t)slide->taps,
               .dilation = (size_t)slide->dilation,
               .is_reversed = is_transposed};
    if (!is_transposed) return s;
    s.in = places;
    s.out = size;
    s.origin = before;
    s.period = stride;
    s.step = 1;
    s.lead = s.reach = reach / stride;
    s.padded = s.lead + tstop_size_max(places, tstop_divide_up(size + before, stride));
    return s;
}

static size_t patch_start(const sweep *s, size_t pixel) {
    return (pixel + s->origin) / s->period * s->step;
}

static bool uses_tap(const sweep *s, size_t pixel, size_t tap) {
    return s->period == 1 || tap * s->dilation % s->period == (pixel + s->origin) % s->period;
}

static size_t tap_offset(const sweep *s, size_t tap) {
    return s->is_reversed ? s->reach - tap * s->dilation / s->period : tap * s->dilation;
}

/* Consecutive pixels of y, which may run over several images, and the part of the padded x that they read.
 * Pixels of both are numbered through the whole batch. */
typedef struct {
    sweep down, across;
    const tstop_tensor *x;
    size_t channels;
    size_t first, end;               /* in y */
    size_t padded_first, padded_end; /* in the padded x */
} band;

static band band_over(const tstop_patches *how, const tstop_tensor *x) {
    return (band){.down = sweep_of(&how->window.axes[TSTOP_DOWN], how->is_transposed),
                  .across = sweep_of(&how->window.axes[TSTOP_ACROSS], how->is_transposed),
                  .x = x,
                  .channels = (size_t)tstop_image_of(&x->type.shape).channels};
}

static size_t row_start(const band *b, size_t row) {
    return (row / b->down.out * b->down.padded + patch_start(&b->down, row % b->down.out)) * b->across.padded;
}

static void move_band(band *b, size_t first, size_t end) {
    size_t width = b->across.out, last = end - 1;
    bool rows_share = b->down.period > 1 && first / width != last / width;
    b->first = first;
    b->end = end;
    b->padded_first = row_start(b, first / width) + patch_start(&b->across, rows_share ? 0 : first % width);
    b->padded_end = row_start(b, last / width) +
                    patch_start(&b->across, rows_share ? width - 1 : last % width) +
                    b->down.reach * b->across.padded + b->across.reach + 1;
}

static void copy_band(const band *b, char *to) {
    const sweep *down = &b->down, *across = &b->across;
    size_t pixel = b->channels * tstop_dtype_size(b->x->type.dtype), done = b->padded_first;
    for (size_t row = done / across->padded; row * across->padded < b->padded_end; row++) {
        size_t y = row % down->padded, start = row * across->padded + across->lead;
        size_t first = tstop_size_max(start, done), end = tstop_size_min(start + across->in, b->padded_end);
        if (y < down->lead || y >= down->lead + down->in || first >= end) continue;
        size_t from = (row / down->padded * down->in + y - down->lead) * across->in + first - start;
        memset(to + (done - b->padded_first) * pixel, 0, (first - done) * pixel);
        memcpy(to + (first - b->padded_first) * pixel, (const char *)b->x->data + from * pixel,
               (end - first) * pixel);
        done = end;
    }
    memset(to + (done - b->padded_first) * pixel, 0, (b->padded_end - done) * pixel);
}

/* Where pixels start in the band and in y, and where taps lie in a patch and in the kernel. */
typedef struct {
    const char *x; /* at the band's start */
    size_t *x_pixels, *y_pixels, *x_taps, *kernel_taps;
} tables;

static tstop_status load_band(const band *b, size_t taps, tables *out, tstop_error *err) {
    bool is_padded = b->down.padded != b->down.in || b->across.padded != b->across.in;
    size_t pixels = b->end - b->first, table_bytes = 2 * (pixels + taps) * sizeof(size_t);
    size_t elements = is_padded ? (b->padded_end - b->padded_first) * b->channels : 0;
    size_t band_bytes = tstop_divide_up(elements * tstop_dtype_size(b->x->type.dtype), 64) * 64;
    void *memory;
    TSTOP_TRY(tstop_context(err, tstop_kernel_scratch(band_bytes + table_bytes, &memory, err),
                            "cannot pad its input"));
    if (is_padded) copy_band(b, memory);
    out->x = is_padded ? memory : tstop_element(b->x, b->padded_first * b->channels);
    out->x_pixels = (size_t *)memory + band_bytes / sizeof(size_t);
    out->y_pixels = out->x_pixels + pixels;
    out->x_taps = out->y_pixels + pixels;
    out->kernel_taps = out->x_taps + taps;
    return TSTOP_OK;
}

/* The first pixels of y that have it, down and across. */
typedef struct {
    size_t down, across;
} phase;

static size_t list_pixels(const band *b, phase of, size_t y_channels, const tables *t) {
    size_t count = 0, width = b->across.out, period = b->across.period;
    for (size_t row = b->first / width; row * width < b->end; row++) {
        if (row % b->down.out % b->down.period != of.down) continue;
        size_t first = tstop_size_max(b->first, row * width) - row * width;
        size_t column = first + (of.across + period - first % period) % period;
        size_t start = row_start(b, row) + patch_start(&b->across, column) - b->padded_first;
        for (size_t end = tstop_size_min(width, b->end - row * width); column < end; column += period) {
            t->x_pixels[count] = start * b->channels;
            t->y_pixels[count++] = (row * width + column) * y_channels;
            start += b->across.step;
        }
    }
    return count;
}

/* A kernel as a matrix for each tap. */
typedef struct {
    size_t groups, in, out; /* the channels are those of one group */
    size_t row, tap, group; /* strides */
} kernel_layout;

static kernel_layout layout_of(const tstop_patches *how, size_t in, size_t out) {
    kernel_layout k = {.groups = how->groups, .in = in / how->groups, .out = out / how->groups};
    k.row = how->is_transposed ? k.out : out;
    k.tap = k.in * out;
    k.group = how->is_transposed ? k.in * k.out : k.out;
    return k;
}

static size_t list_taps(const band *b, phase of, const kernel_layout *k, const tables *t) {
    size_t count = 0;
    for (size_t i = 0; i < b->down.taps; i++)
        for (size_t j = 0; j < b->across.taps && uses_tap(&b->down, of.down, i); j++) {
            if (!uses_tap(&b->across, of.across, j)) continue;
            size_t in_x =
                (tap_offset(&b->down, i) * b->across.padded + tap_offset(&b->across, j)) * b->channels;
            size_t in_kernel = (i * b->across.taps + j) * k->tap;
            for (size_t channel = 0; channel < k->in; channel++) {
                t->x_taps[count] = in_x + channel;
                t->kernel_taps[count++] = in_kernel + channel * k->row;
            }
        }
    return count;
}

/* `b_group` and `out_group` are the strides from one group to the next. */
static void multiply_groups(tstop_gathered product, const kernel_layout *k, size_t b_group,
                            size_t out_group) {
    size_t size = tstop_dtype_size(product.dtype);
    if (k->in == 1 && k->out == 1) {
        product.columns = k->groups;
        tstop_gathered_multiply_columnwise(&product);
        return;
    }
    product.columns = k->out;
    for (size_t group = 0; group < k->groups; group++) {
        tstop_gathered_multiply(&product);
        product.a = (const char *)product.a + k->in * size;
        product.b = (const char *)product.b + b_group * size;
        product.out = (char *)product.out + out_group * size;
    }
}

static size_t band_pixels(const tstop_patches *how, const tstop_shape *x, const tstop_shape *y) {
    const tstop_slide *axes = how->window.axes;
    tstop_image from = tstop_image_of(x), to = tstop_image_of(y);
    size_t phases = how->is_transposed ? (size_t)(axes[TSTOP_DOWN].stride * axes[TSTOP_ACROSS].stride) : 1;
    size_t channels = tstop_size_max((size_t)from.channels, (size_t)to.channels);
    size_t pixels = tstop_size_max(LEAST_PIXELS * phases, tstop_divide_up(BAND_ELEMENTS, channels));
    size_t width = (size_t)to.sides[TSTOP_ACROSS];
    if (width <= LONGEST_ROW) pixels = tstop_divide_up(pixels, width) * width;
    return tstop_size_min(pixels, (size_t)(to.batch * to.sides[TSTOP_DOWN]) * width);
}

size_t tstop_patches_stretch(const tstop_patches *how, const tstop_shape *x, const tstop_shape *y) {
    return band_pixels(how, x, y) * (size_t)tstop_image_of(y).channels;
}

tstop_status tstop_patches_multiply(const tstop_patches *how, const tstop_tensor *x,
                                    const tstop_tensor *kernel, const tstop_tensor *y, tstop_tile tile,
                                    tstop_error *err) {
    if (tstop_shape_count(&x->type.shape) == 0) {
        tstop_clear_stretch(y, tile);
        return TSTOP_OK;
    }
    band b = band_over(how, x);
    size_t out = (size_t)tstop_image_of(&y->type.shape).channels;
    kernel_layout k = layout_of(how, b.channels, out);
    tables t;
    move_band(&b, tile.first / out, (tile.first + tile.length) / out);
    TSTOP_TRY(load_band(&b, b.down.taps * b.across.taps * k.in, &t, err));
    tstop_gathered product = {.dtype = x->type.dtype,
                              .a = t.x,
                              .a_rows = t.x_pixels,
                              .a_depths = t.x_taps,
                              .b = kernel->data,
                              .b_depths = t.kernel_taps,
                              .out = y->data,
                              .out_rows = t.y_pixels};
    for (phase of = {0}; of.down < tstop_size_min(b.down.period, b.down.out); of.down++)
        for (of.across = 0; of.across < tstop_size_min(b.across.period, b.across.out); of.across++) {
            product.rows = list_pixels(&b, of, out, &t);
            product.depth = list_taps(&b, of, &k, &t);
            multiply_groups(product, &k, k.group, k.out);
        }
    return TSTOP_OK;
}

tstop_status tstop_patches_correlate(const tstop_patches *how, const tstop_tensor *x, const tstop_tensor *dy,
                                     const tstop_tensor *shares, tstop_tile tile, tstop_error *err) {
    tstop_clear_stretch(shares, tile);
    if (tstop_shape_count(&x->type.shape) == 0 || tstop_shape_count(&dy->type.shape) == 0) return TSTOP_OK;
    band b = band_over(how, x);
    size_t out = (size_t)tstop_image_of(&dy->type.shape).channels;
    kernel_layout k = layout_of(how, b.channels, out);
    size_t taps = b.down.taps * b.across.taps * k.in, share = tile.first / out / taps;
    size_t first_tap = tile.first / out % taps, pixels = tstop_shape_count(&dy->type.shape) / out;
    size_t each = tstop_divide_up(pixels, (size_t)shares->type.shape.dims[0]);
    size_t end = tstop_size_min((share + 1) * each, pixels);
    size_t stride = band_pixels(how, &x->type.shape, &dy->type.shape);
    for (size_t first = share * each; first < end; first += stride) {
        tables t;
        move_band(&b, first, tstop_size_min(first + stride, end));
        TSTOP_TRY(load_band(&b, taps, &t, err));
        (void)list_taps(&b, (phase){0}, &k, &t);
        tstop_gathered product = {.dtype = x->type.dtype,
                                  .rows = tile.length / out,
                                  .depth = list_pixels(&b, (phase){0}, out, &t),
                                  .a = t.x,
                                  .a_rows = t.x_taps + first_tap,
                                  .a_depths = t.x_pixels,
                                  .b = dy->data,
                                  .b_depths = t.y_pixels,
                                  .out = tstop_element(shares, share * taps * out),
                                  .out_rows = t.kernel_taps + first_tap,
                                  .accumulates = true};
        multiply_groups(product, &k, k.out, k.group);
    }
    return TSTOP_OK;
}
