/* A triangle filter, widened by the factor of shrinking so that every pixel counts. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "engine/input/picture.h"
#include "engine/vector/isa.h"

/* The old rows or columns that make one new one. */
typedef struct {
    size_t first, count;
    float *weights;
} blend;

/* One for each new position, or NULL. */
static blend *plan_blends(size_t from, size_t to, tstop_arena *arena) {
    double scale = (double)from / (double)to, reach = fmax(scale, 1);
    size_t most = 2 * (size_t)ceil(reach) + 1;
    blend *blends = tstop_arena_new(arena, blend, to);
    float *weights = tstop_arena_new(arena, float, to *most);
    if (!blends || !weights) return NULL;
    for (size_t i = 0; i < to; i++) {
        double centre = ((double)i + 0.5) * scale, total = 0;
        size_t first = (size_t)fmax(centre - reach + 0.5, 0),
               end = (size_t)fmin(centre + reach + 0.5, (double)from);
        blend *b = &blends[i];
        *b = (blend){first, end - first, weights + i * most};
        for (size_t k = 0; k < b->count; k++) {
            b->weights[k] = (float)fmax(1 - fabs((double)(first + k) + 0.5 - centre) / reach, 0);
            total += b->weights[k];
        }
        for (size_t k = 0; k < b->count; k++) b->weights[k] /= (float)total;
    }
    return blends;
}

TSTOP_VECTORIZED(add_row, (float *sums, const uint8_t *row, float weight, size_t count),
                 (sums, row, weight, count)) {
    TSTOP_EACH(i, count) sums[i] += weight * (float)row[i];
}

static void blend_columns(const float *sums, const blend *columns, const tstop_picture *to, uint8_t *out) {
    for (const blend *b = columns; b < columns + to->width; b++) {
        for (size_t c = 0; c < to->channels; c++) {
            float sum = 0.5F;
            for (size_t k = 0; k < b->count; k++)
                sum += b->weights[k] * sums[(b->first + k) * to->channels + c];
            *out++ = sum < UINT8_MAX ? (uint8_t)sum : UINT8_MAX;
        }
    }
}

tstop_status tstop_picture_resize(const tstop_picture *from, const tstop_picture *to, tstop_error *err) {
    size_t row_size = from->width * from->channels;
    if (from->height == to->height && from->width == to->width) {
        memcpy(to->pixels, from->pixels, from->height * row_size);
        return TSTOP_OK;
    }
    tstop_arena arena = {0};
    const blend *rows = plan_blends(from->height, to->height, &arena);
    const blend *columns = plan_blends(from->width, to->width, &arena);
    float *sums = tstop_arena_new(&arena, float, row_size);
    bool has_room = rows && columns && sums;
    for (size_t y = 0; has_room && y < to->height; y++) {
        memset(sums, 0, row_size * sizeof *sums);
        for (size_t k = 0; k < rows[y].count; k++)
            add_row(sums, from->pixels + (rows[y].first + k) * row_size, rows[y].weights[k], row_size);
        blend_columns(sums, columns, to, to->pixels + y * to->width * to->channels);
    }
    tstop_arena_release(&arena);
    return has_room ? TSTOP_OK : tstop_fail_no_memory(err);
}
