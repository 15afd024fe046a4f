#include "protocol/journal.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/base64.h"

/* An entry's fields from this number on belong to some actions only, and are left out where they are empty.
 */
enum { FIRST_OPTIONAL_FIELD = 100 };

static size_t item_size(const ProtobufCFieldDescriptor *field) {
    if (field->type == PROTOBUF_C_TYPE_STRING || field->type == PROTOBUF_C_TYPE_MESSAGE)
        return sizeof(void *);
    return sizeof(int64_t); /* no other kind is repeated */
}

/* --- Writing */

static json_t *write_message(const ProtobufCMessage *message);

static json_t *write_real(double value) {
    if (isfinite(value)) return json_real(value);
    return json_string(isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
}

static json_t *write_text(const char *string) {
    if (!*string) return json_null();
    tstop_text text = {0};
    tstop_text_append_utf8(&text, string, strlen(string));
    json_t *json = text.failed ? NULL : json_string(text.bytes);
    tstop_text_release(&text);
    return json;
}

static json_t *write_item(const ProtobufCFieldDescriptor *field, const void *item) {
    switch (field->type) {
    case PROTOBUF_C_TYPE_UINT32: return json_integer(*(const uint32_t *)item);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_UINT64: return json_integer(*(const int64_t *)item);
    case PROTOBUF_C_TYPE_DOUBLE: return write_real(*(const double *)item);
    case PROTOBUF_C_TYPE_STRING: return write_text(*(char *const *)item);
    case PROTOBUF_C_TYPE_BYTES: {
        const ProtobufCBinaryData *bytes = item;
        return tstop_base64_json(bytes->data, bytes->len);
    }
    case PROTOBUF_C_TYPE_MESSAGE: return write_message(*(ProtobufCMessage *const *)item);
    default: return json_null(); /* `inherited` */
    }
}

static json_t *write_field(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field) {
    const char *base = (const char *)message;
    if (field->label != PROTOBUF_C_LABEL_REPEATED) return write_item(field, base + field->offset);
    const char *items = *(char *const *)(base + field->offset);
    json_t *list = json_array();
    for (size_t i = 0; i < *(const size_t *)(base + field->quantifier_offset); i++) {
        if (json_array_append_new(list, write_item(field, items + i * item_size(field))) == 0) continue;
        json_decref(list);
        return NULL;
    }
    return list;
}

static json_t *write_message(const ProtobufCMessage *message) {
    if (!message) return json_null();
    json_t *object = json_object();
    for (unsigned i = 0; object && i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        json_t *value = write_field(message, field);
        bool is_empty = json_is_null(value) || (json_is_array(value) && json_array_size(value) == 0);
        if (is_empty && field->id >= FIRST_OPTIONAL_FIELD) {
            json_decref(value);
        } else if (json_object_set_new(object, field->name, value) != 0) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}

json_t *tstop_journal_entry_to_json(const Tstop__JournalEntry *entry, uint32_t rank) {
    json_t *object = write_message(&entry->base);
    /* The API promises a string here, whatever a probe sent. */
    if (json_object_set_new(object, "rank", json_integer(rank)) == 0 &&
        (*entry->action || json_object_set_new(object, "action", json_string("")) == 0))
        return object;
    json_decref(object);
    return NULL;
}

void tstop_journal_write_line(const json_t *object, tstop_text *out) {
    char *line = object ? json_dumps(object, JSON_COMPACT) : NULL;
    if (line) tstop_text_format(out, "%s\n", line);
    out->failed |= !line;
    free(line);
}

/* --- Reading */

static tstop_status read_message(const ProtobufCMessageDescriptor *descriptor, const json_t *object,
                                 tstop_arena *arena, ProtobufCMessage **out, tstop_error *err);

static tstop_status fail_type(const ProtobufCFieldDescriptor *field, const char *wanted, tstop_error *err) {
    return tstop_fail(err, TSTOP_CORRUPT, "\"%s\" must be %s", field->name, wanted);
}

static bool read_real(const json_t *json, double *out) {
    const char *word = json_is_string(json) ? json_string_value(json) : "";
    *out = json_number_value(json);
    if (strcmp(word, "NaN") == 0) *out = NAN;
    if (strcmp(word, "Infinity") == 0) *out = INFINITY;
    if (strcmp(word, "-Infinity") == 0) *out = -INFINITY;
    return json_is_number(json) || !isfinite(*out);
}

static tstop_status read_bytes(const ProtobufCFieldDescriptor *field, const json_t *json, tstop_arena *arena,
                               ProtobufCBinaryData *out, tstop_error *err) {
    const char *text = json_string_value(json);
    size_t length = json_string_length(json);
    if (!text || length % 4 != 0 || length > INT_MAX) return fail_type(field, "base64", err);
    out->data = tstop_arena_alloc(arena, length / 4 + 1, 3);
    if (!out->data) return tstop_fail_no_memory(err);
    if (EVP_DecodeBlock(out->data, (const unsigned char *)text, (int)length) != (int)(length / 4 * 3))
        return fail_type(field, "base64", err);
    out->len = length ? length / 4 * 3 - (text[length - 1] == '=') - (text[length - 2] == '=') : 0;
    return TSTOP_OK;
}

static tstop_status read_item(const ProtobufCFieldDescriptor *field, const json_t *json, tstop_arena *arena,
                              void *item, tstop_error *err) {
    json_int_t integer = json_integer_value(json);
    switch (field->type) {
    case PROTOBUF_C_TYPE_UINT32:
        *(uint32_t *)item = (uint32_t)integer;
        return json_is_integer(json) && integer == (uint32_t)integer ? TSTOP_OK
                                                                     : fail_type(field, "a count", err);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_UINT64:
        *(int64_t *)item = integer;
        return json_is_integer(json) ? TSTOP_OK : fail_type(field, "an integer", err);
    case PROTOBUF_C_TYPE_DOUBLE: return read_real(json, item) ? TSTOP_OK : fail_type(field, "a number", err);
    case PROTOBUF_C_TYPE_STRING:
        if (!json_is_string(json)) return fail_type(field, "a string", err);
        *(char **)item = tstop_arena_strdup(arena, json_string_value(json));
        return *(char **)item ? TSTOP_OK : tstop_fail_no_memory(err);
    case PROTOBUF_C_TYPE_BYTES: return read_bytes(field, json, arena, item, err);
    case PROTOBUF_C_TYPE_MESSAGE:
        if (!json_is_object(json)) return fail_type(field, "an object", err);
        return read_message(field->descriptor, json, arena, item, err);
    default: return TSTOP_OK;
    }
}

static tstop_status read_field(const ProtobufCFieldDescriptor *field, const json_t *json, tstop_arena *arena,
                               char *base, tstop_error *err) {
    if (field->label != PROTOBUF_C_LABEL_REPEATED)
        return read_item(field, json, arena, base + field->offset, err);
    if (!json_is_array(json)) return fail_type(field, "a list", err);
    size_t count = json_array_size(json);
    char *items = tstop_arena_alloc(arena, count, item_size(field));
    if (!items) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < count; i++)
        TSTOP_TRY(read_item(field, json_array_get(json, i), arena, items + i * item_size(field), err));
    *(char **)(base + field->offset) = items;
    *(size_t *)(base + field->quantifier_offset) = count;
    return TSTOP_OK;
}

static tstop_status read_message(const ProtobufCMessageDescriptor *descriptor, const json_t *object,
                                 tstop_arena *arena, ProtobufCMessage **out, tstop_error *err) {
    *out = tstop_arena_alloc(arena, 1, descriptor->sizeof_message);
    if (!*out) return tstop_fail_no_memory(err);
    protobuf_c_message_init(descriptor, *out);
    for (unsigned i = 0; i < descriptor->n_fields; i++) {
        const json_t *json = json_object_get(object, descriptor->fields[i].name);
        if (json && !json_is_null(json))
            TSTOP_TRY(read_field(&descriptor->fields[i], json, arena, (char *)*out, err));
    }
    return TSTOP_OK;
}

tstop_status tstop_journal_entry_from_json(const json_t *object, tstop_arena *arena,
                                           Tstop__JournalEntry **out, tstop_error *err) {
    json_int_t version = json_integer_value(json_object_get(object, "version"));
    if (version > TSTOP_JOURNAL_VERSION)
        return tstop_fail(err, TSTOP_VERSION,
                          "it has version %" JSON_INTEGER_FORMAT
                          ", and this release reads %d. Upgrade trainstop",
                          version, TSTOP_JOURNAL_VERSION);
    if (version < 1 || !json_is_string(json_object_get(object, "action")))
        return tstop_fail(err, TSTOP_CORRUPT, "it is no journal entry, which has a version and an action");
    ProtobufCMessage *message;
    TSTOP_TRY(read_message(&tstop__journal_entry__descriptor, object, arena, &message, err));
    *out = (Tstop__JournalEntry *)message;
    return isfinite((*out)->time) ? TSTOP_OK : tstop_fail(err, TSTOP_CORRUPT, "its time is not finite");
}

/* --- In words */

static void describe_records(const Tstop__JournalEntry *entry, tstop_text *out) {
    enum { MOST_SHOWN = 10 };
    for (size_t i = 0; i < entry->n_records && i < MOST_SHOWN; i++) {
        const Tstop__RecordName *name = entry->records[i];
        tstop_text_format(out, "%s record %" PRId64 "%s%s", i ? "," : "", name->record,
                          *name->file ? " of " : "", name->file);
    }
    if (entry->n_records > MOST_SHOWN) tstop_text_format(out, " and %zu more", entry->n_records - MOST_SHOWN);
}

static void describe_steps(const Tstop__JournalEntry *entry, tstop_text *out) {
    int64_t first = entry->steps->first, last = entry->steps->last;
    if (strcmp(entry->action, "rewind") == 0)
        tstop_text_format(out, " to step %" PRId64, first);
    else if (first != last)
        tstop_text_format(out, " steps %" PRId64 "-%" PRId64, first, last);
    else if (first != entry->step)
        tstop_text_format(out, " step %" PRId64, first);
}

void tstop_journal_entry_describe(const Tstop__JournalEntry *entry, tstop_text *out) {
    tstop_text_append(out, entry->action);
    if (*entry->tensor) tstop_text_format(out, " %s", entry->tensor);
    if (entry->setting) tstop_text_format(out, " %g -> %g", entry->setting->before, entry->setting->after);
    if (*entry->expression) tstop_text_format(out, " = %s", entry->expression);
    if (entry->steps) describe_steps(entry, out);
    describe_records(entry, out);
    for (size_t i = 0; i < entry->n_injections; i++)
        tstop_text_format(out, "%s #%" PRIu64, i ? "," : " with", entry->injections[i]);
    if (*entry->why) tstop_text_format(out, " (%s)", entry->why);
}
