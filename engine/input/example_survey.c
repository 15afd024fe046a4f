#include "engine/input/example_survey.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/checked.h"
#include "base/names.h"
#include "engine/input/example_parser.h"
#include "engine/input/tfrecord_frame.h"

enum { SAMPLE_RECORDS = 1000, SAMPLE_BYTES = 8 << 20, MOST_FEATURES = 1 << 20 };

typedef struct {
    const char *name;
    tstop_list_kind kind;
    int64_t length;  /* TSTOP_ANY once it has varied */
    int64_t records; /* that have it */
    int64_t latest;  /* of those */
} sighting;

typedef struct {
    tstop_arena *arena;
    sighting *seen;
    size_t count, capacity;
    tstop_names index;
    tstop_text name;
    int64_t records;
} survey;

static const char *const kind_words[] = {
    [TSTOP_BYTES_LIST] = "bytes", [TSTOP_FLOAT_LIST] = "float32", [TSTOP_INT64_LIST] = "int64"};

static tstop_status add_sighting(survey *s, const tstop_example_list *list, tstop_error *err) {
    if (s->count == MOST_FEATURES)
        return tstop_fail(err, TSTOP_LIMIT,
                          "the file has more than the limit of %d feature names. Store such names as values",
                          MOST_FEATURES);
    TSTOP_TRY(tstop_reserve(s->seen, s->capacity, s->count + 1, err));
    const char *name = tstop_arena_strdup(s->arena, tstop_text_string(&s->name));
    if (!name) return tstop_fail_no_memory(err);
    s->seen[s->count] = (sighting){name, list->kind, (int64_t)list->count, 1, s->records};
    return tstop_names_put(&s->index, name, s->count++, err);
}

static tstop_status note(survey *s, tstop_byte_string name, const tstop_example_list *list,
                         tstop_error *err) {
    tstop_text_truncate(&s->name, 0);
    tstop_text_append_utf8(&s->name, name.bytes, name.length);
    TSTOP_TRY(tstop_text_status(&s->name, err));
    size_t index;
    if (!tstop_names_get(&s->index, tstop_text_string(&s->name), &index)) return add_sighting(s, list, err);
    sighting *seen = &s->seen[index];
    if (seen->kind != list->kind)
        return tstop_fail(err, TSTOP_INVALID,
                          "\"%s\" is %s here, and %s in record %" PRId64
                          ". Write a feature with one type throughout",
                          seen->name, kind_words[list->kind], kind_words[seen->kind], seen->latest);
    if (seen->length != (int64_t)list->count) seen->length = TSTOP_ANY;
    seen->records += seen->latest != s->records;
    seen->latest = s->records;
    return TSTOP_OK;
}

static tstop_status note_record(survey *s, tstop_bytes record, tstop_error *err) {
    tstop_example_walk walk = tstop_example_walk_start(record.data, record.length);
    for (;;) {
        tstop_example_entry entry;
        tstop_example_list list;
        if (!tstop_example_walk_next(&walk, &entry)) return tstop_example_fail(err);
        if (entry.is_end) return TSTOP_OK;
        if (!tstop_example_list_measure(entry.feature, &list)) return tstop_example_fail(err);
        if (list.kind != TSTOP_NO_LIST) TSTOP_TRY(note(s, entry.name, &list, err));
    }
}

static tstop_status note_records(survey *s, tstop_stream *stream, bool is_thorough, tstop_error *err) {
    for (;; s->records++) {
        uint64_t offset = tstop_stream_offset(stream);
        if (!is_thorough && (s->records == SAMPLE_RECORDS || offset >= SAMPLE_BYTES)) return TSTOP_OK;
        tstop_bytes record;
        tstop_status status = tstop_frame_read(stream, &record, err);
        if (status == TSTOP_OK && !record.data) return TSTOP_OK;
        if (status == TSTOP_OK) status = note_record(s, record, err);
        if (status == TSTOP_OK) continue;
        if (is_thorough && s->records == 0 && record.data && status == TSTOP_CORRUPT) {
            s->count = 0;
            return TSTOP_OK;
        }
        if (!is_thorough && s->records > 0 && status != TSTOP_NO_MEMORY) return TSTOP_OK;
        return tstop_context(err, status, "record %" PRId64 " at byte %" PRIu64, s->records, offset);
    }
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const tstop_stored_feature *)a)->name, ((const tstop_stored_feature *)b)->name);
}

static tstop_status conclude(const survey *s, bool is_thorough, tstop_source_layout *layout,
                             tstop_error *err) {
    tstop_stored_feature *features = tstop_arena_new(s->arena, tstop_stored_feature, s->count);
    if (!features) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < s->count; i++) {
        const sighting *seen = &s->seen[i];
        /* People are shown that some records lack it. A dataset needs its length, to fill in a default. */
        bool varies = is_thorough && seen->records < s->records;
        features[i] = (tstop_stored_feature){
            .name = seen->name,
            .type = {tstop_example_dtype(seen->kind), TSTOP_SHAPE(varies ? TSTOP_ANY : seen->length)},
            .is_text = seen->kind == TSTOP_BYTES_LIST,
        };
    }
    qsort(features, s->count, sizeof *features, by_name);
    layout->features = features;
    layout->feature_count = s->count;
    return TSTOP_OK;
}

tstop_status tstop_example_survey(tstop_stream *stream, bool is_thorough, tstop_arena *arena,
                                  tstop_source_layout *layout, tstop_error *err) {
    survey s = {.arena = arena};
    tstop_status status = note_records(&s, stream, is_thorough, err);
    if (status == TSTOP_OK) status = conclude(&s, is_thorough, layout, err);
    free(s.seen);
    tstop_names_release(&s.index);
    tstop_text_release(&s.name);
    return status;
}
