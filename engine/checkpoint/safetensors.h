/* The safetensors format: a u64 length, a JSON header of that length, then each tensor's bytes with no gaps.
 * A file is not trusted, and is never mapped, so one that shrinks gives an error. Any number of threads may
 * read an open one. Errors leave naming the file to the caller. */
#ifndef ENGINE_CHECKPOINT_SAFETENSORS_H
#define ENGINE_CHECKPOINT_SAFETENSORS_H

#include <jansson.h>
#include <trainstop/tensor.h>

#include "base/names.h"

#define TSTOP_SAFETENSORS_SUFFIX ".safetensors"
#define TSTOP_SAFETENSORS_METADATA "__metadata__"
enum { TSTOP_SAFETENSORS_MAX_HEADER = 64 << 20 };

typedef struct {
    const char *name;
    const char *format; /* such as "F32" */
    /* What reading gives. bfloat16 is widened to float32. It is zeroed for a format that we lack. */
    tstop_type type;
    bool is_bfloat16;
    uint64_t offset, bytes; /* in the file */
} tstop_stored_tensor;

typedef struct {
    int fd;
    uint64_t size;
    char *header;
    size_t header_length;
    json_t *root;                 /* owns the names */
    const json_t *metadata;       /* NULL if there is none */
    tstop_stored_tensor *tensors; /* in the header's order */
    size_t count;
    tstop_names by_name;
} tstop_safetensors;

/* Reads the header's bytes. Close the file even after a failure. */
TSTOP_MUST_USE tstop_status tstop_safetensors_open(const char *path, tstop_safetensors *file,
                                                   tstop_error *err);
/* Lists the tensors, and checks that they fill the file exactly. */
TSTOP_MUST_USE tstop_status tstop_safetensors_parse(tstop_safetensors *file, tstop_error *err);
void tstop_safetensors_close(tstop_safetensors *file);

/* NULL if there is none. */
const tstop_stored_tensor *tstop_safetensors_find(const tstop_safetensors *file, const char *name);
/* Appends the nearest of its names to the message, and returns the error's status. */
tstop_status tstop_safetensors_suggest(const tstop_safetensors *file, const char *name, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_safetensors_read_bytes(const tstop_safetensors *file, uint64_t offset,
                                                         size_t length, void *out, tstop_error *err);
/* The elements [first, first + count) of a tensor that has a type. */
TSTOP_MUST_USE tstop_status tstop_safetensors_read(const tstop_safetensors *file,
                                                   const tstop_stored_tensor *tensor, size_t first,
                                                   size_t count, void *out, tstop_error *err);

/* A tensor's entry in a header, with its place counted from the header's end. NULL when memory runs out. */
json_t *tstop_safetensors_entry(const tstop_type *type, size_t begin, size_t end);

#endif
