/* What a watch has recorded, on the branch that the job kept. It takes two passes over the metrics, and
 * memory only for each rewind: a sparkline of each statistic, and the latest steps in full. Not for several
 * threads. */
#ifndef DEBUG_INSPECT_HISTORY_H
#define DEBUG_INSPECT_HISTORY_H

#include "debug/inspect/page.h"
#include "debug/trace/statistics.h"
#include "protocol/probe.pb-c.h"

enum { TSTOP_HISTORY_BUCKETS = 60, TSTOP_HISTORY_LATEST = 8 };

typedef struct {
    int64_t step;
    double values[TSTOP_STATISTIC_COUNT];
} tstop_history_row;

/* The lowest and highest finite value of each statistic, over some steps. NaN where there was none. */
typedef struct {
    double lowest[TSTOP_STATISTIC_COUNT], highest[TSTOP_STATISTIC_COUNT];
} tstop_history_bucket;

/* A row of the metrics whose step is no later than that of the row before. */
typedef struct {
    uint64_t position;
    int64_t step;
} tstop_history_cut;

typedef struct {
    tstop_history_cut *cuts; /* rising in both; each undoes the rows before it that have reached its step */
    size_t cut_count, cut_capacity, next_cut;
    uint64_t surveyed, position; /* rows, in the first pass and in the second */
    int64_t surveyed_step;
    bool failed;
    const char *series[TSTOP_STATISTIC_COUNT];
    uint64_t count; /* of steps */
    int64_t first_step;
    uint64_t bucket_width; /* in steps; it doubles whenever the buckets are full */
    tstop_history_bucket buckets[TSTOP_HISTORY_BUCKETS];
    tstop_history_row latest[TSTOP_HISTORY_LATEST]; /* a ring */
} tstop_history;

/* It needs `arena` for as long as it is used. */
TSTOP_MUST_USE tstop_status tstop_history_init(tstop_history *history, const char *tensor, tstop_arena *arena,
                                               tstop_error *err);
/* After the second pass. What was gathered stays. */
void tstop_history_release(tstop_history *history);
/* The first pass, which finds the steps that a rewind gave up, or that were computed again. */
void tstop_history_survey(tstop_history *history, const Tstop__Metrics *batch);
/* Between the passes: the job has yet to compute `step`. Fails if the first pass ran out of memory. */
TSTOP_MUST_USE tstop_status tstop_history_end_survey(tstop_history *history, int64_t step, tstop_error *err);
/* The second pass, over the same batches. */
void tstop_history_add(tstop_history *history, const Tstop__Metrics *batch);
/* The latest rows, from the oldest at position 0. NULL past the last. */
const tstop_history_row *tstop_history_latest(const tstop_history *history, size_t position);
/* It must have a step. */
void tstop_history_print(tstop_page *page, const tstop_history *history);

#endif
