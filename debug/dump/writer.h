/* Writes a view as a dump, in memory that does not grow with its tensors. A job and the server both use it.
 *
 * Small tensors go first, then the batch and the incident's chain, then the variables, then the rest from the
 * smallest up, so that a dump that is cut short has what matters most. It never takes the last of a disk. */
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

typedef struct {
    const char *name, *framework;     /* of the job */
    const bool *is_wanted;            /* for each tensor of the view, or NULL for all */
    const Tstop__ProbeMessage *annex; /* JournalEntry and then Metrics messages, oldest first */
    size_t annex_count;
} tstop_bundle_contents;

/* Writes a bundle to an empty file. `path` is for messages. It fails if the view does not give
 * a value that is wanted. If the disk has room for only some of the values,
 * it fails with TSTOP_IO and leaves a bundle that passes tstop_bundle_verify. */
TSTOP_MUST_USE tstop_status tstop_bundle_write(const tstop_view *view, const tstop_bundle_contents *contents,
                                               int fd, const char *path, tstop_error *err);
/* A little more than that would write. */
uint64_t tstop_bundle_size_bound(const tstop_view *view, const tstop_bundle_contents *contents);

#endif
