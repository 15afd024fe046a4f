/* TFRecord files of tf.Example, as a format of the pipeline. */
#include <fnmatch.h>
#include <stdlib.h>

#include "engine/input/example_parser.h"
#include "engine/input/example_survey.h"
#include "engine/input/tfrecord_frame.h"

typedef struct {
    tstop_byte_string name;
    size_t position; /* among the wanted */
} key;

typedef struct {
    tstop_stream *stream;
    tstop_arena arena;
    key *keys; /* sorted */
    /* For each key, in the record being decoded. Only one thread decodes this format. */
    tstop_example_list *lists;
    size_t key_count;
} reader;

/* With a name to go by, a file that is empty or damaged at its start is ours too, and gets a precise error.
 */
static bool recognises(const char *path, const uint8_t *head, size_t length) {
    if (!head) return false;
    if (length >= TSTOP_FRAME_HEADER && tstop_frame_header_is_sound(head)) return true;
    const char *name = basename(path);
    return fnmatch("*.tfrecord*", name, FNM_CASEFOLD) == 0 && (length == 0 || memchr(head, 0, length));
}

static inline int compare_names(tstop_byte_string a, tstop_byte_string b) {
    if (a.length != b.length) return a.length < b.length ? -1 : 1;
    return memcmp(a.bytes, b.bytes, a.length);
}

static int compare_keys(const void *a, const void *b) {
    return compare_names(((const key *)a)->name, ((const key *)b)->name);
}

static tstop_status sort_keys(reader *r, const tstop_source_request *request, tstop_error *err) {
    r->key_count = request->wanted_count;
    r->keys = tstop_arena_new(&r->arena, key, r->key_count);
    r->lists = tstop_arena_new(&r->arena, tstop_example_list, r->key_count);
    if (!r->keys || !r->lists) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < r->key_count; i++)
        r->keys[i] = (key){{request->wanted[i].key, strlen(request->wanted[i].key)}, i};
    qsort(r->keys, r->key_count, sizeof *r->keys, compare_keys);
    return TSTOP_OK;
}

static tstop_status open_reader(const tstop_source_request *request, void **out, tstop_source_layout *layout,
                                tstop_error *err) {
    reader *r = *out = calloc(1, sizeof *r);
    if (!r) return tstop_fail_no_memory(err);
    TSTOP_TRY(tstop_stream_open(request->path, &r->stream, err));
    tstop_stream_use_landmarks(r->stream, request->landmarks);
    layout->is_compressed = tstop_stream_is_compressed(r->stream);
    if (request->wanted_count > 0) return sort_keys(r, request, err);
    TSTOP_TRY(tstop_example_survey(r->stream, request->is_thorough, &r->arena, layout, err));
    return tstop_stream_seek(r->stream, 0, err);
}

static tstop_status read_record(void *state, tstop_raw_record *record, tstop_error *err) {
    reader *r = state;
    tstop_bytes bytes;
    record->origin.offset = (int64_t)tstop_stream_offset(r->stream);
    TSTOP_TRY(tstop_frame_read(r->stream, &bytes, err));
    record->bytes = bytes.data;
    record->length = bytes.length;
    record->is_end = !bytes.data;
    return TSTOP_OK;
}

static tstop_status seek(void *state, const tstop_origin *origin, tstop_error *err) {
    return tstop_stream_seek(((reader *)state)->stream, (uint64_t)origin->offset, err);
}

static size_t first_key_from(const reader *r, tstop_byte_string name) {
    size_t low = 0;
    for (size_t high = r->key_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_names(r->keys[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Features that are not wanted are passed over unread. */
static bool find_lists(const reader *r, const tstop_raw_record *record) {
    memset(r->lists, 0, r->key_count * sizeof *r->lists);
    tstop_example_walk walk = tstop_example_walk_start(record->bytes, record->length);
    for (tstop_example_entry entry; tstop_example_walk_next(&walk, &entry);) {
        if (entry.is_end) return true;
        for (size_t i = first_key_from(r, entry.name);
             i < r->key_count && compare_names(r->keys[i].name, entry.name) == 0; i++)
            if (!tstop_example_list_measure(entry.feature, &r->lists[i])) return false;
    }
    return false;
}

/* Rounded up, so that the next list is aligned. */
static size_t room_for(const tstop_example_list *list) {
    return (list->count * tstop_example_value_size(list->kind) + sizeof(int64_t) - 1) &
           ~(sizeof(int64_t) - 1);
}

static tstop_status decode(const void *state, const tstop_raw_record *record, tstop_stored_value *values,
                           tstop_text *scratch, tstop_error *err) {
    const reader *r = state;
    if (!find_lists(r, record)) return tstop_example_fail(err);
    size_t size = 0;
    for (size_t i = 0; i < r->key_count; i++) size += room_for(&r->lists[i]);
    uint8_t *room = tstop_scratch_room(scratch, size);
    if (!room) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < r->key_count; i++) {
        const tstop_example_list *list = &r->lists[i];
        if (list->kind == TSTOP_NO_LIST) continue;
        if (!tstop_example_list_copy(list, room)) return tstop_example_fail(err);
        values[r->keys[i].position] = (tstop_stored_value){tstop_example_dtype(list->kind),
                                                           list->kind == TSTOP_BYTES_LIST, list->count, room};
        room += room_for(list);
    }
    return TSTOP_OK;
}

static void close_reader(void *state) {
    reader *r = state;
    tstop_stream_close(r->stream);
    tstop_arena_release(&r->arena);
    free(r);
}

const tstop_data_format tstop_format_tfrecord = {
    .name = "tfrecord",
    .is_schemaless = true,
    .recognises = recognises,
    .open = open_reader,
    .read = read_record,
    .seek = seek,
    .decode = decode,
    .close = close_reader,
};
