/* Reads a dump: one stop in one file, whose values stay on the disk until a slice is asked for. The file is
 * not trusted, and is never mapped, so one that is damaged or shrinks gives errors that name the place. Any
 * number of threads may read an open dump, even after its file has been removed. A checkpoint
 * and a bundle are read as dumps too. */
#ifndef DEBUG_DUMP_DUMP_H
#define DEBUG_DUMP_DUMP_H

#include "debug/trace/view.h"

/* What the start of a file tells, at a cost that does not grow with the graph. */
typedef struct {
    Tstop__ProbeMessage *hello, *stop; /* each has that body, and the Stop has a run */
    uint64_t bytes;
    bool is_bundle;
    bool is_complete; /* it holds the values of every tensor */
} tstop_dump_label;

/* Both fail with TSTOP_NOT_FOUND, TSTOP_IO, TSTOP_CORRUPT, TSTOP_LIMIT, or TSTOP_VERSION if a later release
 * wrote the file. Neither follows a link to a dump. Release the label even after a failure. */
TSTOP_MUST_USE tstop_status tstop_dump_peek(const char *path, tstop_dump_label *label, tstop_error *err);
void tstop_dump_label_release(tstop_dump_label *label);

typedef struct tstop_dump tstop_dump;

/* The caller frees `*out`, which is NULL after a failure. */
TSTOP_MUST_USE tstop_status tstop_dump_open(const char *path, tstop_dump **out, tstop_error *err);
/* Borrowed from the dump. Reading values that were not kept fails with TSTOP_UNAVAILABLE, and says why. */
const tstop_view *tstop_dump_view(const tstop_dump *dump);
void tstop_dump_free(tstop_dump *dump); /* Accepts NULL. */

#endif
