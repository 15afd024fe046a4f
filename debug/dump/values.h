/* The part of the reader that cuts slices out of the file. */
#ifndef DEBUG_DUMP_VALUES_H
#define DEBUG_DUMP_VALUES_H

#include "debug/trace/view.h"
#include "engine/checkpoint/safetensors.h"

typedef struct {
    const char *path;
    int fd;
    uint64_t table;                    /* where it starts */
    const tstop_stored_tensor *stored; /* of a checkpoint, in place of the table */
    const tstop_view *view;
} tstop_dump_file;

/* Reads exactly `length` bytes. The error names the place, and leaves naming the file to the caller. */
TSTOP_MUST_USE tstop_status tstop_dump_read_at(const tstop_dump_file *file, uint64_t offset, size_t length,
                                               void *out, tstop_error *err);
/* It borrows `file`. */
tstop_view_source tstop_dump_source(tstop_dump_file *file);

#endif
