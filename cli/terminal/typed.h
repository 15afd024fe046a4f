/* What a console must know of a line without taking the server's word for it. */
#ifndef CLI_TERMINAL_TYPED_H
#define CLI_TERMINAL_TYPED_H

#include <stdbool.h>

#include "base/arena.h"

typedef struct {
    bool resumes;            /* it may set the job going */
    const char *tensor_path; /* of -w, or NULL */
    const char *text_path;   /* of >, or NULL */
} cli_typed;

/* The strings live in `arena`. A line that does not parse gives zeros, and the server says what is wrong. */
cli_typed cli_typed_read(const char *line, bool is_stepping, tstop_arena *arena);

#endif
