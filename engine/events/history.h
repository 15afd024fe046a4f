/* Reading scalars back from event files. */
#ifndef ENGINE_EVENTS_HISTORY_H
#define ENGINE_EVENTS_HISTORY_H

#include <stdint.h>

#include <trainstop/error.h>

typedef void tstop_scalar_visitor(void *state, int64_t step, double value);

/* Visits the scalars of that tag, in the order in which they were written, without those that a later
 * tstop_events_start disowned. A missing folder has none. A file
 * is read up to its first damage, such as a record that a kill cut short. */
TSTOP_MUST_USE tstop_status tstop_events_visit_scalars(const char *folder, const char *tag,
                                                       tstop_scalar_visitor *visit, void *state,
                                                       tstop_error *err);

#endif
