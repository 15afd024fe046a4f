/* What the files that make events share. */
#ifndef ENGINE_EVENTS_WRITER_H
#define ENGINE_EVENTS_WRITER_H

#include <trainstop/events.h>

#include "base/arena.h"
#include "engine/events/event.pb-c.h"

#define TSTOP_EVENT_FILE_PREFIX "events.out.tfevents."

/* False for NULL, and after a failure. */
bool tstop_events_are_kept(const tstop_events *events);
/* Stamps the event with the time. */
void tstop_events_write(tstop_events *events, Tstop__Board__Event *event);
/* Writes a summary of this one value, under the tag. */
void tstop_events_write_value(tstop_events *events, int64_t step, const char *tag, Tstop__Board__Value value);
/* Warns, and drops all later events. */
void tstop_events_give_up(tstop_events *events, const tstop_error *cause);

/* A copy in valid UTF-8, without which TensorBoard cannot parse the event. NULL when memory runs out. */
char *tstop_events_string(tstop_arena *arena, const char *text);

#endif
