/* Spreads data that is too large to keep over windows, each of which is a fair sample of all of it.
 *
 * The records are cut into lanes of equal length, and a window takes a short run from every lane. So it mixes
 * the shards, and the classes of a sorted file. Each epoch starts the lanes at other places. */
#ifndef ENGINE_INPUT_LANES_H
#define ENGINE_INPUT_LANES_H

#include <stdatomic.h>

#include "engine/input/row_reader.h"

typedef struct tstop_lanes tstop_lanes;

/* The mean sizes of the first records, as rows and as stored. */
typedef struct {
    double row_bytes, raw_bytes;
} tstop_record_sizes;

/* Unless the format states a count, it reads through the files once to count the records and mark some. It
 * borrows its arguments. The caller frees `*out`. */
TSTOP_MUST_USE tstop_status tstop_lanes_new(const tstop_input_schema *schema, const tstop_batching *batching,
                                            tstop_record_sizes sizes, tstop_lanes **out, tstop_error *err);
void tstop_lanes_free(tstop_lanes *lanes); /* Accepts NULL. */

/* Of all the files, whether served or not. */
int64_t tstop_lanes_record_count(const tstop_lanes *lanes);
uint64_t tstop_lanes_window_count(const tstop_lanes *lanes);
/* Differs between two ways of cutting the records. */
uint64_t tstop_lanes_identity(const tstop_lanes *lanes);

/* Adds the records of a window to `rows`. It gives up, with TSTOP_CANCELLED, once `cancelled` is set. */
TSTOP_MUST_USE tstop_status tstop_lanes_read(tstop_lanes *lanes, uint64_t epoch, uint64_t window,
                                             tstop_rows *rows, const atomic_bool *cancelled,
                                             tstop_error *err);

#endif
