/* An event file, and its simpler events. */
#include "engine/events/writer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <trainstop/tfrecord.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"

struct tstop_events {
    tstop_tfrecord_writer *file; /* NULL after a failure */
};

static tstop_status write_event(tstop_events *events, Tstop__Board__Event *event, tstop_error *err) {
    event->wall_time = tstop_clock_wall();
    uint8_t *bytes = malloc(tstop__board__event__get_packed_size(event));
    if (!bytes) return tstop_fail_no_memory(err);
    tstop_status status =
        tstop_tfrecord_write(events->file, bytes, tstop__board__event__pack(event, bytes), err);
    free(bytes);
    return status == TSTOP_OK ? tstop_tfrecord_flush(events->file, err) : status;
}

/* TensorBoard reads a folder's files in the order of their names, so the time comes first, to the
 * microsecond. */
static tstop_status create_file(tstop_events *events, const char *folder, tstop_error *err) {
    TSTOP_TRY(tstop_make_folders(folder, 0777, err));
    tstop_text path = {0};
    int64_t microseconds = (int64_t)(tstop_clock_wall() * 1e6);
    tstop_text_format(&path, "%s/" TSTOP_EVENT_FILE_PREFIX "%010" PRId64 ".%06" PRId64 ".%d", folder,
                      microseconds / 1000000, microseconds % 1000000, (int)getpid());
    tstop_status status = tstop_text_status(&path, err);
    if (status == TSTOP_OK)
        status = tstop_tfrecord_create(path.bytes, TSTOP_UNCOMPRESSED, &events->file, err);
    tstop_text_release(&path);
    return status;
}

tstop_status tstop_events_open(const char *folder, tstop_events **out, tstop_error *err) {
    *out = NULL;
    tstop_events *events = calloc(1, sizeof *events);
    if (!events) return tstop_fail_no_memory(err);
    tstop_status status = create_file(events, folder, err);
    if (status != TSTOP_OK) {
        free(events);
        return status;
    }
    char version[] = "brain.Event:2";
    Tstop__Board__Event event = TSTOP__BOARD__EVENT__INIT;
    event.what_case = TSTOP__BOARD__EVENT__WHAT_FILE_VERSION;
    event.file_version = version;
    tstop_events_write(events, &event);
    *out = events;
    return TSTOP_OK;
}

void tstop_events_close(tstop_events *events) {
    if (!events) return;
    tstop_error err;
    if (events->file && tstop_tfrecord_finish(events->file, &err) != TSTOP_OK) tstop_warn("%s", err.message);
    tstop_tfrecord_writer_free(events->file);
    free(events);
}

bool tstop_events_are_kept(const tstop_events *events) {
    return events && events->file;
}

void tstop_events_give_up(tstop_events *events, const tstop_error *cause) {
    tstop_warn("%s. No more summaries go into this event file", cause->message);
    tstop_tfrecord_writer_free(events->file);
    events->file = NULL;
}

void tstop_events_write(tstop_events *events, Tstop__Board__Event *event) {
    tstop_error err;
    if (tstop_events_are_kept(events) && write_event(events, event, &err) != TSTOP_OK)
        tstop_events_give_up(events, &err);
}

char *tstop_events_string(tstop_arena *arena, const char *text) {
    tstop_text valid = {0};
    tstop_text_append_utf8(&valid, text, strlen(text));
    char *copy = valid.failed ? NULL : tstop_arena_strdup(arena, tstop_text_string(&valid));
    tstop_text_release(&valid);
    return copy;
}

void tstop_events_write_value(tstop_events *events, int64_t step, const char *tag,
                              Tstop__Board__Value value) {
    if (!tstop_events_are_kept(events)) return;
    Tstop__Board__Summary summary = TSTOP__BOARD__SUMMARY__INIT;
    summary.value = (Tstop__Board__Value *[]){&value};
    summary.n_value = 1;
    Tstop__Board__Event event = TSTOP__BOARD__EVENT__INIT;
    event.step = step;
    event.what_case = TSTOP__BOARD__EVENT__WHAT_SUMMARY;
    event.summary = &summary;
    tstop_arena arena = {0};
    value.tag = tstop_events_string(&arena, tag);
    if (value.tag)
        tstop_events_write(events, &event);
    else
        tstop_events_give_up(events, &(tstop_error){.status = TSTOP_NO_MEMORY, .message = "out of memory"});
    tstop_arena_release(&arena);
}

void tstop_events_start(tstop_events *events, int64_t step) {
    Tstop__Board__SessionLog log = TSTOP__BOARD__SESSION_LOG__INIT;
    log.status = TSTOP__BOARD__SESSION_LOG__STATUS__START;
    Tstop__Board__Event event = TSTOP__BOARD__EVENT__INIT;
    event.step = step;
    event.what_case = TSTOP__BOARD__EVENT__WHAT_SESSION_LOG;
    event.session_log = &log;
    tstop_events_write(events, &event);
}

void tstop_events_scalar(tstop_events *events, int64_t step, const char *tag, double value) {
    Tstop__Board__Value scalar = TSTOP__BOARD__VALUE__INIT;
    scalar.kind_case = TSTOP__BOARD__VALUE__KIND_SIMPLE_VALUE;
    scalar.simple_value = (float)value;
    tstop_events_write_value(events, step, tag, scalar);
}

void tstop_events_evaluation(tstop_events *events, const tstop_evaluation *evaluation) {
    for (size_t i = 0; i < evaluation->count; i++)
        tstop_events_scalar(events, evaluation->step, evaluation->metrics[i].name,
                            evaluation->metrics[i].value);
}
