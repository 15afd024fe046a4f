/* The time that each node of a captured run took. */
#ifndef DEBUG_INSPECT_PROFILE_H
#define DEBUG_INSPECT_PROFILE_H

#include "debug/inspect/node_choice.h"

/* Op time is the node's own, and exec time lasts until the next node starts. */
typedef enum {
    TSTOP_PROFILE_NODE,
    TSTOP_PROFILE_OP_TYPE,
    TSTOP_PROFILE_START_TIME,
    TSTOP_PROFILE_OP_TIME,
    TSTOP_PROFILE_EXEC_TIME,
    TSTOP_PROFILE_LINE,
    TSTOP_PROFILE_KEY_COUNT,
} tstop_profile_key;

typedef struct {
    const Tstop__Node *node;
    size_t position;                       /* in the graph */
    double start_time, op_time, exec_time; /* in microseconds */
} tstop_profile_entry;

typedef struct {
    tstop_profile_entry *entries;
    size_t count;
} tstop_profile;

/* The matching nodes in the order of execution, in `arena`. Fails with TSTOP_STATE before a run. */
TSTOP_MUST_USE tstop_status tstop_profile_make(const tstop_view *view, const tstop_node_patterns *patterns,
                                               tstop_arena *arena, tstop_profile *out, tstop_error *err);
/* Sorts by device, and then by `key`. */
void tstop_profile_sort(tstop_profile *profile, tstop_profile_key key, bool is_reversed);

typedef struct {
    const char *name;
    double microseconds;
    int decimals; /* that show a tenth of a microsecond */
} tstop_time_unit;

extern const tstop_time_unit tstop_time_units[3]; /* us, ms, s */

#endif
