/* What charts read: any range of a run's steps at any resolution, at a cost that follows the size of the
 * answer and not the length of the run. It is of rank 0. The store's rules for threads apply. */
#ifndef SERVER_STORE_CHART_H
#define SERVER_STORE_CHART_H

#include "server/store/store.h"

enum { TSTOP_MAX_CHARTED_SERIES = 1024, TSTOP_MAX_MARKS = 500 };
/* Steps below 0 or above this, which JSON's readers cannot tell apart, are not charted. */
#define TSTOP_LAST_CHARTED_STEP ((INT64_C(1) << 53) - 1)

typedef struct {
    const char *session;
    int64_t from, to; /* both are included */
    int64_t head;     /* the job stands here, so a rewind has given up any later step */
    size_t columns;   /* at least 2 */
    const char *const *names;
    size_t name_count;
} tstop_chart_query;

/* Yields the API's Chart, of the series in `names`. */
TSTOP_MUST_USE tstop_status tstop_store_chart(tstop_store *store, const tstop_chart_query *query,
                                              json_t **out, tstop_error *err);
/* Yields the API's LayerChart. It takes no `names`. */
TSTOP_MUST_USE tstop_status tstop_store_layers(tstop_store *store, const tstop_chart_query *query,
                                               json_t **out, tstop_error *err);
/* Yields an array of {"step", "summary"} of the session's last `limit` incidents, oldest first. */
TSTOP_MUST_USE tstop_status tstop_store_incidents(tstop_store *store, const char *session, int limit,
                                                  json_t **out, tstop_error *err);

#endif
