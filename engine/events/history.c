#include "engine/events/history.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <trainstop/tfrecord.h>

#include "base/checked.h"
#include "base/text.h"
#include "engine/events/writer.h"

typedef struct {
    int64_t step;
    double value;
} scalar;

typedef struct {
    const char *tag;
    scalar *items;
    size_t count, capacity;
} history;

static tstop_status take_event(history *past, const Tstop__Board__Event *event, tstop_error *err) {
    if (event->what_case == TSTOP__BOARD__EVENT__WHAT_SESSION_LOG &&
        event->session_log->status == TSTOP__BOARD__SESSION_LOG__STATUS__START)
        while (past->count > 0 && past->items[past->count - 1].step >= event->step) past->count--;
    size_t count = event->what_case == TSTOP__BOARD__EVENT__WHAT_SUMMARY ? event->summary->n_value : 0;
    for (size_t i = 0; i < count; i++) {
        const Tstop__Board__Value *value = event->summary->value[i];
        if (value->kind_case != TSTOP__BOARD__VALUE__KIND_SIMPLE_VALUE || strcmp(value->tag, past->tag) != 0)
            continue;
        TSTOP_TRY(tstop_reserve(past->items, past->capacity, past->count + 1, err));
        past->items[past->count++] = (scalar){event->step, value->simple_value};
    }
    return TSTOP_OK;
}

static tstop_status take_record(history *past, tstop_bytes record, tstop_error *err) {
    Tstop__Board__Event *event = tstop__board__event__unpack(NULL, record.length, record.data);
    if (!event) return TSTOP_OK;
    tstop_status status = take_event(past, event, err);
    tstop__board__event__free_unpacked(event, NULL);
    return status;
}

static tstop_status take_file(history *past, const char *folder, const char *name, tstop_error *err) {
    tstop_text path = {0};
    tstop_text_format(&path, "%s/%s", folder, name);
    tstop_tfrecord_reader *reader = NULL;
    tstop_status status = tstop_text_status(&path, err);
    if (status == TSTOP_OK) status = tstop_tfrecord_open(path.bytes, &reader, err);
    while (status == TSTOP_OK) {
        tstop_bytes record;
        status = tstop_tfrecord_read(reader, &record, err);
        if (status != TSTOP_OK || !record.data) break;
        status = take_record(past, record, err);
    }
    tstop_tfrecord_reader_free(reader);
    tstop_text_release(&path);
    return status == TSTOP_IO || status == TSTOP_NO_MEMORY ? status : TSTOP_OK;
}

static int is_event_file(const struct dirent *entry) {
    return strncmp(entry->d_name, TSTOP_EVENT_FILE_PREFIX, strlen(TSTOP_EVENT_FILE_PREFIX)) == 0;
}

tstop_status tstop_events_visit_scalars(const char *folder, const char *tag, tstop_scalar_visitor *visit,
                                        void *state, tstop_error *err) {
    struct dirent **entries;
    int count = scandir(folder, &entries, is_event_file, alphasort);
    if (count < 0) return errno == ENOENT ? TSTOP_OK : tstop_fail_errno(err, errno, "cannot read %s", folder);
    tstop_status status = TSTOP_OK;
    history past = {.tag = tag};
    for (int i = 0; i < count; i++) {
        if (status == TSTOP_OK) status = take_file(&past, folder, entries[i]->d_name, err);
        free(entries[i]);
    }
    free((void *)entries);
    for (size_t i = 0; status == TSTOP_OK && i < past.count; i++)
        visit(state, past.items[i].step, past.items[i].value);
    free(past.items);
    return status;
}
