#include "engine/events/history.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <trainstop/tfrecord.h>

#include "base/text.h"
#include "engine/events/writer.h"

static void visit_event(tstop_bytes record, const char *tag, tstop_scalar_visitor *visit, void *state) {
    Tstop__Board__Event *event = tstop__board__event__unpack(NULL, record.length, record.data);
    if (!event) return;
    size_t count = event->what_case == TSTOP__BOARD__EVENT__WHAT_SUMMARY ? event->summary->n_value : 0;
    for (size_t i = 0; i < count; i++) {
        const Tstop__Board__Value *value = event->summary->value[i];
        if (value->kind_case == TSTOP__BOARD__VALUE__KIND_SIMPLE_VALUE && strcmp(value->tag, tag) == 0)
            visit(state, event->step, value->simple_value);
    }
    tstop__board__event__free_unpacked(event, NULL);
}

static tstop_status visit_file(const char *folder, const char *name, const char *tag,
                               tstop_scalar_visitor *visit, void *state, tstop_error *err) {
    tstop_text path = {0};
    tstop_text_format(&path, "%s/%s", folder, name);
    tstop_tfrecord_reader *reader = NULL;
    tstop_status status = tstop_text_status(&path, err);
    if (status == TSTOP_OK) status = tstop_tfrecord_open(path.bytes, &reader, err);
    while (status == TSTOP_OK) {
        tstop_bytes record;
        status = tstop_tfrecord_read(reader, &record, err);
        if (status != TSTOP_OK || !record.data) break;
        visit_event(record, tag, visit, state);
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
    for (int i = 0; i < count; i++) {
        if (status == TSTOP_OK) status = visit_file(folder, entries[i]->d_name, tag, visit, state, err);
        free(entries[i]);
    }
    free((void *)entries);
    return status;
}
