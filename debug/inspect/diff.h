/* Compares two captured runs, tensor by tensor, in memory that does not grow with the tensors. */
#ifndef DEBUG_INSPECT_DIFF_H
#define DEBUG_INSPECT_DIFF_H

#include "debug/inspect/page.h"
#include "debug/trace/view.h"
#include "engine/pattern.h"

typedef struct {
    double relative,
        absolute; /* Elements agree within absolute + relative * |second|. NaN agrees with NaN. */
    tstop_pattern *node_names; /* NULL for all */
    size_t most_listed;        /* Differences past so many are only counted, which may need no values. */
} tstop_diff_options;

typedef enum {
    TSTOP_DIFFERS_IN_TYPE,
    TSTOP_DIFFERS_IN_VALUES,
    TSTOP_DIFFERS_IN_SUMMARY
} tstop_difference_kind;

typedef struct {
    const tstop_view_tensor *tensors[2];
    tstop_difference_kind kind;
    /* The rest is of a difference in values. */
    size_t count, position; /* of the elements that differ, and of the first of them */
    double values[2];       /* there */
    double largest;         /* between two finite elements */
} tstop_difference;

/* It borrows from both views. */
typedef struct {
    size_t compared, differing;
    size_t by_summary;   /* of those compared: one side lacks the values */
    size_t unmatched[2]; /* how many tensors only that side has */
    const char *first_unmatched[2];
    tstop_difference *listed; /* in the first run's order of execution */
    size_t listed_count;
} tstop_diff;

/* Pairs the tensors by name. The list lives in `arena`. */
TSTOP_MUST_USE tstop_status tstop_diff_views(const tstop_view *first, const tstop_view *second,
                                             const tstop_diff_options *options, tstop_arena *arena,
                                             tstop_diff *out, tstop_error *err);
/* Sets an index for each axis, of the first element that differs. */
void tstop_difference_index(const tstop_difference *difference, int64_t index[static TSTOP_MAX_RANK]);

/* Writes whole lines. `link` is the command that a tensor's name runs, or NULL. */
void tstop_diff_print(tstop_page *page, const tstop_diff *diff, const char *link);

#endif
