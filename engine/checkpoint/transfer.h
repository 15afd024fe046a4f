/* Copies a stored tensor into a variable, converting and transposing it a piece at a time. */
#ifndef ENGINE_CHECKPOINT_TRANSFER_H
#define ENGINE_CHECKPOINT_TRANSFER_H

#include "engine/checkpoint/safetensors.h"

/* Whether it can be done. The message reads on from the variable's name. */
TSTOP_MUST_USE tstop_status tstop_transfer_check(const tstop_stored_tensor *from, bool is_transposed,
                                                 const tstop_type *to, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_transfer(const tstop_safetensors *file, const tstop_stored_tensor *from,
                                           bool is_transposed, const tstop_tensor *to, tstop_error *err);

#endif
