/* One row of a run's batch, thinned to a size that can be shown. */
#ifndef DEBUG_INSPECT_SAMPLE_H
#define DEBUG_INSPECT_SAMPLE_H

#include "debug/trace/view.h"

enum { TSTOP_SAMPLE_FEATURES = 16, TSTOP_SAMPLE_ELEMENTS = 16384 };

typedef struct {
    const tstop_view_tensor *feed;
    tstop_shape shape;     /* of the row */
    tstop_summary summary; /* of all of the row */
    tstop_tensor shown;    /* at most TSTOP_SAMPLE_ELEMENTS of it */
    tstop_shape steps;     /* between those, along each axis */
} tstop_sample_feature;

typedef struct {
    int64_t rows; /* in the batch */
    tstop_sample_feature features[TSTOP_SAMPLE_FEATURES];
    size_t feature_count;
} tstop_sample;

/* The values live in `arena`, and the rest is borrowed from `view`. Fails with TSTOP_NOT_FOUND if the stop
 * has no batch, and with TSTOP_RANGE if that has no such row. It blocks. */
TSTOP_MUST_USE tstop_status tstop_sample_read(const tstop_view *view, int64_t row, tstop_arena *arena,
                                              tstop_sample *out, tstop_error *err);

#endif
