/* Working memory for a kernel. Each thread has one block, which grows to the most that a tile has asked for
 * and lasts as long as the thread, so after the first step nothing is allocated. */
#ifndef ENGINE_OPS_SCRATCH_H
#define ENGINE_OPS_SCRATCH_H

#include <stddef.h>

#include <trainstop/error.h>

/* `*out` is aligned to 64 bytes, is not cleared, and is valid until this thread asks again. */
TSTOP_MUST_USE tstop_status tstop_kernel_scratch(size_t bytes, void **out, tstop_error *err);

#endif
