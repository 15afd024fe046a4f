/* Which records a dataset serves, by their numbers: the holdout and the shard. */
#ifndef ENGINE_INPUT_SELECTION_H
#define ENGINE_INPUT_SELECTION_H

#include <trainstop/dataset.h>

bool tstop_record_is_served(const tstop_batching *batching, int64_t number);
/* How many of the first `total` are. */
int64_t tstop_records_served(const tstop_batching *batching, int64_t total);

#endif
