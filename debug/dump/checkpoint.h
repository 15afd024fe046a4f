/* Shows a checkpoint as a dump would: one stop, whose graph has only the variables and the optimiser's slots.
 * All of it comes from the header. Its run has the number 0. */
#ifndef DEBUG_DUMP_CHECKPOINT_H
#define DEBUG_DUMP_CHECKPOINT_H

#include "debug/dump/dump.h"
#include "engine/checkpoint/checkpoint.h"

/* Whether the path is named as a checkpoint is. */
bool tstop_dump_is_checkpoint(const char *path);

/* The caller releases what these give, even after a failure. */
TSTOP_MUST_USE tstop_status tstop_checkpoint_label(const tstop_checkpoint *checkpoint,
                                                   tstop_dump_label *label, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_checkpoint_lists(const tstop_checkpoint *checkpoint,
                                                   Tstop__ProbeMessage **graph,
                                                   Tstop__ProbeMessage **summaries, tstop_error *err);

#endif
