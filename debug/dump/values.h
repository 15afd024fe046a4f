/* The part of the reader that cuts slices out of the file. */
#ifndef DEBUG_DUMP_VALUES_H
#define DEBUG_DUMP_VALUES_H

#include "debug/trace/view.h"
#include "engine/checkpoint/safetensors.h"

struct tstop_dump;

typedef struct {
    const char *path;
    int fd;
    bool is_bundle;
    uint64_t table;                    /* where it starts */
    const tstop_stored_tensor *stored; /* of a checkpoint, in place of the table */
    const tstop_view *view;
} tstop_dump_file;

/* Reads exactly `length` bytes. The error names the place, and leaves naming the file to the caller. */
TSTOP_MUST_USE tstop_status tstop_dump_read_at(const tstop_dump_file *file, uint64_t offset, size_t length,
                                               void *out, tstop_error *err);
/* Reads the record at `*place`, and moves that past it. `*out` is NULL for the empty record. */
TSTOP_MUST_USE tstop_status tstop_dump_read_record(const tstop_dump_file *file, uint64_t *place,
                                                   Tstop__ProbeMessage **out, tstop_error *err);
/* Borrowed from the dump. */
const tstop_dump_file *tstop_dump_get_file(const struct tstop_dump *dump);
/* For messages. */
static inline const char *tstop_dump_noun(const tstop_dump_file *file) {
    return file->is_bundle ? "bundle" : "dump";
}
/* It borrows `file`. */
tstop_view_source tstop_dump_source(tstop_dump_file *file);

#endif
