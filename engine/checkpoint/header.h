/* What makes a safetensors file a checkpoint: the metadata in its header. docs/checkpoints.md has the format.
 */
#ifndef ENGINE_CHECKPOINT_HEADER_H
#define ENGINE_CHECKPOINT_HEADER_H

#include <trainstop/checkpoint.h>
#include <trainstop/summary.h>

#include "base/text.h"
#include "engine/checkpoint/safetensors.h"
#include "engine/exec/notes.h"

enum { TSTOP_CHECKPOINT_VERSION = 1 };

typedef struct {
    const char *name;
    tstop_type type;
    size_t begin, end; /* its bytes, counted from the end of the header */
    bool is_slot;
    uint32_t checksum;
    tstop_summary summary; /* lets a session list the tensors without reading them */
} tstop_saved_tensor;

typedef struct {
    tstop_checkpoint_info info;
    tstop_notes notes;
    tstop_saved_tensor *tensors;
    size_t count;
} tstop_checkpoint_header;

/* Appends all that comes before the tensors' bytes. */
TSTOP_MUST_USE tstop_status tstop_checkpoint_header_encode(const tstop_checkpoint_header *header,
                                                           tstop_text *out, tstop_error *err);
/* Whether an open file starts as every version of a checkpoint does. */
bool tstop_checkpoint_header_is_ours(const tstop_safetensors *file);
/* Verifies the header and parses the file. The tensors are in the file's order, and the text is borrowed from
 * it. The caller frees `header->tensors`, even after a failure. */
TSTOP_MUST_USE tstop_status tstop_checkpoint_header_decode(tstop_safetensors *file,
                                                           tstop_checkpoint_header *header, tstop_error *err);

#endif
