/* Picks the steps of a long history that a chart needs, in one pass and in memory that does not grow with it.
 *
 * The steps are cut into equal buckets. Each keeps its first step with a non-finite value, and those where
 * the first series is lowest and highest. The first and last steps are always kept, and so are
 * those around a rewind. The steps that a rewind gave up are set apart. Not for several threads. */
#ifndef SERVER_SESSIONS_THINNING_H
#define SERVER_SESSIONS_THINNING_H

#include "server/store/store.h"

enum { TSTOP_MAX_SERIES = 64 };

typedef struct tstop_thinning tstop_thinning;

/* It keeps at most `max_points` steps, or 5 if that is more, and 5 more for each rewind. Returns NULL when
 * memory runs out. */
tstop_thinning *tstop_thinning_new(size_t max_points);
/* Its state is the tstop_thinning. */
tstop_metrics_visitor tstop_thinning_add;
/* Frees it, and returns the API's Metrics, or NULL if memory ran out. */
json_t *tstop_thinning_finish(tstop_thinning *thinning);

#endif
