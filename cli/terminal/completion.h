/* What Tab does with the candidates that session.complete gave. */
#ifndef CLI_TERMINAL_COMPLETION_H
#define CLI_TERMINAL_COMPLETION_H

#include <jansson.h>

#include "base/text.h"

/* At most one of the two holds anything, and neither holds a control character. The caller releases both. */
typedef struct {
    tstop_text word; /* to stand in place of the line from `start` to the cursor */
    size_t start;
    tstop_text list; /* the candidates in columns, when they share no more than was typed */
} cli_completion;

/* `answer` may be NULL. */
cli_completion cli_completion_choose(const json_t *answer, const char *line, size_t cursor, size_t width);

#endif
