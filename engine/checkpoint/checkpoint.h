/* The inside of an open checkpoint. */
#ifndef ENGINE_CHECKPOINT_CHECKPOINT_H
#define ENGINE_CHECKPOINT_CHECKPOINT_H

#include "engine/checkpoint/header.h"

/* The name of an empty note, which a warm start leaves. */
#define TSTOP_WARM_START_NOTE "warm_start"

struct tstop_checkpoint {
    tstop_safetensors file;
    tstop_checkpoint_header header; /* its tensors are in the order of the file's */
    char path[];
};

/* Opens one file, and verifies only its header. The caller frees `*out`. */
TSTOP_MUST_USE tstop_status tstop_checkpoint_peek(const char *path, tstop_checkpoint **out, tstop_error *err);
/* As tstop_checkpoint_open, but it also takes another tool's safetensors file, or a folder with one named
 * model.safetensors. Their `header` is zeroed but for the path. */
TSTOP_MUST_USE tstop_status tstop_checkpoint_open_weights(const char *path, tstop_checkpoint **out,
                                                          tstop_error *err);
/* The latest in the folder that is not damaged. `*out` is NULL if the folder has none at all. */
TSTOP_MUST_USE tstop_status tstop_checkpoint_open_latest(const char *folder, tstop_checkpoint **out,
                                                         tstop_error *err);
/* Reads a whole tensor, and verifies it again. */
TSTOP_MUST_USE tstop_status tstop_checkpoint_load(const tstop_checkpoint *checkpoint,
                                                  const tstop_stored_tensor *tensor, void *out,
                                                  tstop_error *err);

#endif
