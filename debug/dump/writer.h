/* Writes a view as a dump, in memory that does not grow with its tensors. A job and the server both use it.
 *
 * Small tensors go first, then the incident's chain, then the variables, then the rest from the smallest up,
 * so that a dump that is cut short has what matters most. It never takes the last of a disk. */
#ifndef DEBUG_DUMP_WRITER_H
#define DEBUG_DUMP_WRITER_H

#include "debug/dump/quota.h"
#include "debug/trace/view.h"

typedef struct {
    const char *folder;           /* it is made if it is missing, and must not hold this stop yet */
    const char *name, *framework; /* of the job */
    tstop_quota *quota;
    const bool *is_wanted; /* for each tensor of the view, or NULL for all */
    /* Called before each read of the view, with the bytes that remain. It may wait, and returns the bytes to
     * read: a power of two from 1 KiB to TSTOP_WIRE_MAX_CHUNK. It may be NULL. */
    size_t (*pace)(void *state, uint64_t remaining);
    void *state;
} tstop_dump_options;

/* A tensor that is not wanted, is over the quota or can no longer be read keeps its summary, and the dump
 * records why. That is no failure. If the disk is full it fails with TSTOP_IO, and leaves what it did write.
 * If not even the summaries are within the quota it fails with TSTOP_LIMIT. */
TSTOP_MUST_USE tstop_status tstop_dump_write(const tstop_view *view, const tstop_dump_options *options,
                                             tstop_error *err);

#endif
