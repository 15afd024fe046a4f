/* The differences that people do not mean when they type a name. */
#ifndef ENGINE_INPUT_SPELLING_H
#define ENGINE_INPUT_SPELLING_H

#include "base/arena.h"

/* The bytes of the space or control character at the start of `text`, or 0. No-break spaces count. */
size_t tstop_space_length(const char *text);
/* `name` in lower case, without its spaces, underscores and hyphens. NULL when memory runs out. */
TSTOP_MUST_USE const char *tstop_fold_name(tstop_arena *arena, const char *name);

#endif
