/* The rows that are in memory, and the order in which they are served. There are three ways:
 *
 * - Data that fits is one window, which is kept, and shuffled whole.
 * - More, unshuffled, is read from front to back in small windows.
 * - More, shuffled, is read in lanes (lanes.h), and each window is shuffled.
 *
 * While one window is served, a thread reads the next. It has the readers to itself until it is joined. */
#ifndef ENGINE_INPUT_WINDOWS_H
#define ENGINE_INPUT_WINDOWS_H

#include "engine/input/schema.h"

typedef struct tstop_windows tstop_windows;

typedef struct {
    tstop_rows rows;
    size_t *order; /* of the rows, if they are shuffled */
    size_t order_capacity;
    uint64_t epoch, index;
    bool is_first, is_last; /* of its epoch */
    tstop_error error;      /* what lies after its rows, unless the status is TSTOP_OK */
} tstop_window;

/* It borrows its arguments. The caller frees `*out`. */
TSTOP_MUST_USE tstop_status tstop_windows_new(const tstop_input_schema *schema,
                                              const tstop_batching *batching, tstop_windows **out,
                                              tstop_error *err);
void tstop_windows_free(tstop_windows *windows); /* Accepts NULL. */

/* Of one epoch; -1 if that is not known. */
int64_t tstop_windows_record_count(const tstop_windows *windows);
/* Of the data and its order. It is never 0. */
uint64_t tstop_windows_identity(const tstop_windows *windows);
/* Whether a cursor with this identity lies within the data. */
bool tstop_windows_hold(const tstop_windows *windows, const tstop_cursor *cursor);

/* Each gives a window that is borrowed until the next call of either. The first gives the cursor's, and its
 * row there. The second gives the one after, which after an epoch's last is the next epoch's first. */
const tstop_window *tstop_windows_find(tstop_windows *windows, const tstop_cursor *cursor, size_t *row);
const tstop_window *tstop_windows_advance(tstop_windows *windows);

#endif
