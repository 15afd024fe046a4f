/* A comparison of two runs, as the API shows it. */
#ifndef SERVER_CONSOLE_DIFFERENCE_H
#define SERVER_CONSOLE_DIFFERENCE_H

#include <jansson.h>

#include "debug/inspect/diff.h"

/* A Diff without its sides: a new reference, or NULL when memory runs out. */
json_t *tstop_describe_diff(const tstop_diff *diff);

#endif
