#include "engine/metrics/roc.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"

typedef struct tstop_roc_point {
    uint64_t key;
    double positive, negative;
} point;

/* Keys sort as their scores do. */
static uint64_t key_of(double score) {
    const uint64_t sign = UINT64_C(1) << 63;
    uint64_t bits = 0; /* also of -0 */
    if (score != 0) memcpy(&bits, &score, sizeof bits);
    return bits & sign ? ~bits : bits | sign;
}

static int compare_points(const void *a, const void *b) {
    uint64_t x = ((const point *)a)->key, y = ((const point *)b)->key;
    return (x > y) - (x < y);
}

static void merge_equal_neighbours(tstop_roc *roc) {
    size_t kept = 0;
    for (size_t i = 0; i < roc->count; i++) {
        const point next = roc->points[i];
        if (kept > 0 && roc->points[kept - 1].key == next.key) {
            roc->points[kept - 1].positive += next.positive;
            roc->points[kept - 1].negative += next.negative;
        } else {
            roc->points[kept++] = next;
        }
    }
    roc->count = kept;
}

static void sort_points(tstop_roc *roc) {
    if (roc->count > 0) qsort(roc->points, roc->count, sizeof *roc->points, compare_points);
    merge_equal_neighbours(roc);
}

static void make_room(tstop_roc *roc) {
    sort_points(roc);
    while (roc->count > roc->limit / 2) {
        roc->dropped_bits++;
        for (size_t i = 0; i < roc->count; i++) roc->points[i].key >>= 1;
        merge_equal_neighbours(roc);
    }
}

tstop_status tstop_roc_add(tstop_roc *roc, double score, bool is_positive, double weight, tstop_error *err) {
    if (roc->count == roc->limit) make_room(roc);
    TSTOP_TRY(tstop_reserve(roc->points, roc->capacity, roc->count + 1, err));
    roc->points[roc->count++] =
        (point){key_of(score) >> roc->dropped_bits, is_positive ? weight : 0, is_positive ? 0 : weight};
    return TSTOP_OK;
}

double tstop_roc_area(tstop_roc *roc) {
    sort_points(roc);
    double area = 0, positive = 0, negative = 0;
    for (size_t i = 0; i < roc->count; i++) {
        area += roc->points[i].positive * (negative + roc->points[i].negative / 2);
        positive += roc->points[i].positive;
        negative += roc->points[i].negative;
    }
    return positive > 0 && negative > 0 ? area / (positive * negative) : NAN;
}

void tstop_roc_release(tstop_roc *roc) {
    free(roc->points);
    *roc = (tstop_roc){0};
}
