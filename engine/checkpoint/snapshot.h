/* A copy of a runner's state, laid out as its checkpoint will be. A zeroed one is empty and ready. It borrows
 * nothing, so another thread can write it while training goes on. */
#ifndef ENGINE_CHECKPOINT_SNAPSHOT_H
#define ENGINE_CHECKPOINT_SNAPSHOT_H

#include "base/arena.h"
#include "engine/checkpoint/header.h"

typedef struct {
    tstop_checkpoint_header header;
    size_t bytes;        /* of all tensors */
    tstop_tensor buffer; /* kept from one copy to the next, since fresh memory is several times slower */
    tstop_arena arena;
} tstop_snapshot;

/* Gets the memory for a later copy of `bytes`, and touches it. */
TSTOP_MUST_USE tstop_status tstop_snapshot_prepare(tstop_snapshot *snapshot, size_t bytes, tstop_error *err);
/* Only copies. */
TSTOP_MUST_USE tstop_status tstop_snapshot_take(tstop_snapshot *snapshot, const tstop_runner *runner,
                                                const char *cursor, tstop_error *err);
/* Fills in each tensor's checksum and summary. */
void tstop_snapshot_measure(tstop_snapshot *snapshot);
/* Writes a measured snapshot to `draft`, flushes it, and renames it to `path`. A failure leaves neither. */
TSTOP_MUST_USE tstop_status tstop_snapshot_write(const tstop_snapshot *snapshot, const char *draft,
                                                 const char *path, tstop_error *err);
void tstop_snapshot_release(tstop_snapshot *snapshot);

#endif
