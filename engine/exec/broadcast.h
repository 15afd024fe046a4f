/* Runs an element-wise op's kernel over inputs that are broadcast to its output's shape. */
#ifndef ENGINE_EXEC_BROADCAST_H
#define ENGINE_EXEC_BROADCAST_H

#include "engine/op.h"

/* How one input is read. Neighbouring axes of the output that it treats alike are merged, and the innermost
 * comes first. A stride is in elements, and is 0 where the input repeats. */
typedef struct {
    int rank;
    size_t element_size;
    size_t period; /* after so many elements a scalar or a short row comes again; 0 for any other input */
    size_t lengths[TSTOP_MAX_RANK], strides[TSTOP_MAX_RANK];
} tstop_broadcast;

/* `input` must be broadcastable to `output`. */
tstop_broadcast tstop_broadcast_to(const tstop_type *input, const tstop_shape *output);

/* Writes one tile of the call's output. There is a broadcast for each input that holds data. Any thread may
 * call it. */
void tstop_broadcast_map(const tstop_call *call, tstop_map_kernel *kernel, const tstop_broadcast *broadcasts,
                         tstop_tile tile);

#endif
