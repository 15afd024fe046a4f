/* Memory is read once, a block at a time, on the bet that the block is finite. One that is not is read again
 * from the cache. Blocks are merged by Chan's formula. */
#include <trainstop/summary.h>

#include <math.h>

#include "base/checked.h"
#include "engine/vector/convert.h"
#include "engine/vector/isa.h"

enum { BLOCK = 4096 };

/* The sums are of distances from one of the elements, in double, so that the variance does not cancel away.
 */
typedef struct {
    double min, max, sum, squares;
    uint64_t negative, zero;
} moments;

#define DEFINE_MEASURE(name, T, Count)                                                  \
    TSTOP_VECTORIZED(name, (const T *x, size_t count, moments *out), (x, count, out)) { \
        T min = x[0], max = x[0];                                                       \
        Count negative = 0, zero = 0;                                                   \
        double pivot = x[0], sum = 0, squares = 0;                                      \
        TSTOP_EACH_REDUCING(i, count,                                                   \
                            reduction(min : min) reduction(max : max)                   \
                                reduction(+ : negative, zero, sum, squares)) {          \
            double distance = x[i] - pivot;                                             \
            min = x[i] < min ? x[i] : min;                                              \
            max = x[i] > max ? x[i] : max;                                              \
            negative += x[i] < 0;                                                       \
            zero += x[i] == 0;                                                          \
            sum += distance;                                                            \
            squares += distance * distance;                                             \
        }                                                                               \
        *out = (moments){min, max, sum, squares, (uint64_t)negative, (uint64_t)zero};   \
    }

DEFINE_MEASURE(measure_f32, float, int32_t)
DEFINE_MEASURE(measure_f64, double, int64_t)

/* Counts the elements that are not finite, and puts `pivot` in their place. */
TSTOP_VECTORIZED(patch, (double *x, size_t count, double pivot, tstop_summary *out), (x, count, pivot, out)) {
    uint64_t nan = 0, positive_inf = 0, negative_inf = 0;
    TSTOP_EACH_REDUCING(i, count, reduction(+ : nan, positive_inf, negative_inf)) {
        nan += isnan(x[i]) != 0;
        positive_inf += x[i] == INFINITY;
        negative_inf += x[i] == -INFINITY;
        x[i] = fabs(x[i]) < INFINITY ? x[i] : pivot;
    }
    *out = (tstop_summary){
        .count = count, .nan = nan, .positive_inf = positive_inf, .negative_inf = negative_inf};
}

static uint64_t finite_count(const tstop_summary *summary) {
    return summary->count - summary->nan - summary->positive_inf - summary->negative_inf;
}

static void set_mean_and_variance(tstop_summary *summary, const moments *found, double pivot) {
    double count = (double)finite_count(summary), shift = found->sum / count;
    summary->mean = pivot + shift;
    summary->variance = fmax(found->squares / count - shift * shift, 0);
}

static void set_moments(tstop_summary *summary, const moments *found, double pivot) {
    uint64_t patched = summary->count - finite_count(summary);
    summary->negative = found->negative - (pivot < 0 ? patched : 0);
    summary->zero = found->zero - (pivot == 0 ? patched : 0);
    summary->min = found->min;
    summary->max = found->max;
    set_mean_and_variance(summary, found, pivot);
}

/* For doubles whose squares overflow. Scaling by a power of two is exact. */
static void measure_scaled(tstop_summary *summary, double *x) {
    const double scale = 0x1p-520;
    moments found;
    for (size_t i = 0; i < summary->count; i++) x[i] *= scale;
    measure_f64(x, summary->count, &found);
    set_mean_and_variance(summary, &found, x[0]);
    summary->mean /= scale;
    summary->variance = summary->variance / scale / scale;
}

static tstop_summary summarize_any_block(tstop_dtype dtype, const void *data, size_t count) {
    double x[BLOCK], pivot = NAN;
    tstop_convert(TSTOP_F64, x, dtype, data, count);
    for (size_t i = 0; i < count && !isfinite(pivot); i++) pivot = x[i];

    tstop_summary summary;
    patch(x, count, pivot, &summary);
    if (!isfinite(pivot)) return summary;

    moments found;
    measure_f64(x, count, &found);
    set_moments(&summary, &found, pivot);
    if (!isfinite(found.squares)) measure_scaled(&summary, x);
    return summary;
}

static tstop_summary summarize_block(tstop_dtype dtype, const void *data, size_t count) {
    moments found = {.squares = NAN};
    if (dtype == TSTOP_F32) measure_f32(data, count, &found);
    if (dtype == TSTOP_F64) measure_f64(data, count, &found);
    if (!isfinite(found.squares)) return summarize_any_block(dtype, data, count);

    tstop_summary summary = {.count = count};
    set_moments(&summary, &found, dtype == TSTOP_F32 ? *(const float *)data : *(const double *)data);
    return summary;
}

tstop_summary tstop_summarize(const tstop_tensor *tensor) {
    tstop_dtype dtype = tensor->type.dtype;
    size_t count = tstop_shape_count(&tensor->type.shape), size = tstop_dtype_size(dtype);
    tstop_summary total = {.min = NAN, .max = NAN, .mean = NAN, .variance = NAN};
    for (size_t done = 0; done < count; done += BLOCK) {
        tstop_summary block = summarize_block(dtype, (const char *)tensor->data + done * size,
                                              tstop_size_min(BLOCK, count - done));
        total = tstop_summary_merge(&total, &block);
    }
    return total;
}

static void merge_moments(tstop_summary *out, const tstop_summary *a, const tstop_summary *b) {
    double count = (double)finite_count(out), gap = b->mean - a->mean;
    double a_share = (double)finite_count(a) / count, b_share = (double)finite_count(b) / count;
    out->min = fmin(a->min, b->min);
    out->max = fmax(a->max, b->max);
    out->mean = isfinite(gap) ? a->mean + gap * b_share : a->mean * a_share + b->mean * b_share;
    out->variance = a->variance * a_share + b->variance * b_share + (gap * a_share) * (gap * b_share);
}

tstop_summary tstop_summary_merge(const tstop_summary *a, const tstop_summary *b) {
    tstop_summary out = finite_count(a) ? *a : *b;
    out.count = a->count + b->count;
    out.nan = a->nan + b->nan;
    out.positive_inf = a->positive_inf + b->positive_inf;
    out.negative_inf = a->negative_inf + b->negative_inf;
    out.negative = a->negative + b->negative;
    out.zero = a->zero + b->zero;
    if (finite_count(a) && finite_count(b)) merge_moments(&out, a, b);
    if (!finite_count(&out)) out.min = out.max = out.mean = out.variance = NAN;
    return out;
}
