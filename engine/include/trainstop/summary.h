/* <trainstop/summary.h>: what one pass over a tensor tells of it. */
#ifndef TRAINSTOP_SUMMARY_H
#define TRAINSTOP_SUMMARY_H

#include <trainstop/tensor.h>

typedef struct {
    uint64_t count, nan, positive_inf, negative_inf;
    uint64_t negative, zero;         /* among the finite elements; the rest of those are positive */
    double min, max, mean, variance; /* of the finite elements, or NaN if there are none; divided by n */
} tstop_summary;

tstop_summary tstop_summarize(const tstop_tensor *tensor);
/* The summary of the elements of both. A zeroed summary stands for no elements. */
tstop_summary tstop_summary_merge(const tstop_summary *a, const tstop_summary *b);

static inline bool tstop_summary_is_finite(const tstop_summary *summary) {
    return summary->nan == 0 && summary->positive_inf == 0 && summary->negative_inf == 0;
}

#endif
