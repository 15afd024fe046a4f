/* The gradient norms of layers that wait to be sent, under the same rules for threads as metrics.h. A row
 * holds the largest of several steps. A zeroed one has no layers. */
#ifndef DEBUG_PROBE_LINK_LAYERS_H
#define DEBUG_PROBE_LINK_LAYERS_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/arena.h"
#include "protocol/probe.pb-c.h"

enum { TSTOP_LAYER_ROWS = 1024 };

typedef struct {
    atomic_size_t recorded, taken; /* they only rise. The row at `recorded` is the job's thread's, to fill */
    bool is_open;                  /* that row holds a step */
    int64_t first_steps[TSTOP_LAYER_ROWS], last_steps[TSTOP_LAYER_ROWS];
    float *norms; /* in `arena`, which the ring's owner releases, as are the names */
    char **names;
    size_t count;
    tstop_arena arena;
} tstop_layer_ring;

/* For the job's thread, while nobody takes. It drops what waits. If memory runs out there are no layers. */
void tstop_layer_ring_name(tstop_layer_ring *ring, const char *const *names, size_t count);
/* Adds a step's norms, one for each name, to the open row, or to a new one if `is_notable`. A row ends once
 * it is long enough, or not finite. While the ring is full it grows instead, so no step is lost. */
void tstop_layer_ring_record(tstop_layer_ring *ring, int64_t step, const float *norms, bool is_notable);
/* For the job's thread: ends the open row, if there is one and the ring has room. */
void tstop_layer_ring_end_row(tstop_layer_ring *ring);
/* Points `out` at rows that wait. Add their number, `n_last_steps`, to `taken` once they are packed. */
void tstop_layer_ring_peek(tstop_layer_ring *ring, Tstop__LayerNorms *out);

#endif
