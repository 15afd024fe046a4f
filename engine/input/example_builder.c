#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include <trainstop/tfrecord.h>

#include "base/arena.h"
#include "base/checked.h"
#include "base/names.h"
#include "engine/input/example_wire.h"

/* Room before the entries for the tag and length of Features, which are known last. */
enum { HEAD = 1 + TSTOP_LONGEST_VARINT };

struct tstop_example {
    uint8_t *bytes;
    size_t length, capacity; /* both count HEAD */
    tstop_names names;       /* it borrows them from the arena */
    tstop_arena arena;
    tstop_error failure;
};

static size_t varint_size(uint64_t value) {
    return (size_t)(63 - __builtin_clzll(value | 1)) / 7 + 1;
}

static size_t field_size(size_t length) {
    return 1 + varint_size(length) + length;
}

static uint8_t *put_varint(uint8_t *at, uint64_t value) {
    for (; value >= 0x80; value >>= 7) *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

static uint8_t *open_field(uint8_t *at, unsigned field, size_t length) {
    *at++ = (uint8_t)(field << 3 | TSTOP_TAG_SIZED);
    return put_varint(at, length);
}

static uint8_t *put_field(uint8_t *at, unsigned field, const void *bytes, size_t length) {
    at = open_field(at, field, length);
    if (length > 0) memcpy(at, bytes, length);
    return at + length;
}

static tstop_status claim_name(tstop_example *example, const char *name, tstop_error *err) {
    if (!name) return tstop_fail(err, TSTOP_INVALID, "a feature of the example has no name");
    if (tstop_names_get(&example->names, name, NULL))
        return tstop_fail(
            err, TSTOP_INVALID,
            "the example has the feature \"%s\" twice. Call tstop_example_clear between records", name);
    const char *copy = tstop_arena_strdup(&example->arena, name);
    return copy ? tstop_names_put(&example->names, copy, 0, err) : tstop_fail_no_memory(err);
}

/* Adds an entry, and returns where the `list_size` bytes of its list go, or NULL after a failure. */
static uint8_t *add_entry(tstop_example *example, const char *name, tstop_list_kind kind, size_t list_size) {
    tstop_error *err = &example->failure;
    if (err->status != TSTOP_OK || claim_name(example, name, err) != TSTOP_OK) return NULL;
    size_t entry_size = field_size(strlen(name)) + field_size(field_size(list_size));
    size_t length = example->length + field_size(entry_size);
    if (length > TSTOP_MAX_RECORD_BYTES) {
        tstop_error_set(
            err, TSTOP_LIMIT,
            "the feature \"%s\" takes the example past the limit of %d bytes. Write smaller records", name,
            TSTOP_MAX_RECORD_BYTES);
        return NULL;
    }
    if (tstop_reserve(example->bytes, example->capacity, length, err) != TSTOP_OK) return NULL;
    uint8_t *at = open_field(example->bytes + example->length, TSTOP_FIELD_ENTRY, entry_size);
    example->length = length;
    at = put_field(at, TSTOP_FIELD_NAME, name, strlen(name));
    at = open_field(at, TSTOP_FIELD_FEATURE, field_size(list_size));
    return open_field(at, kind, list_size);
}

/* Numbers are packed into one field, which an empty list leaves out. */
static uint8_t *add_packed(tstop_example *example, const char *name, tstop_list_kind kind, size_t size) {
    uint8_t *at = add_entry(example, name, kind, size > 0 ? field_size(size) : 0);
    return at && size > 0 ? open_field(at, TSTOP_FIELD_VALUE, size) : NULL;
}

/* Cuts a size down to one that is still refused, so that sums of sizes cannot overflow. */
static size_t capped(size_t size) {
    return tstop_size_min(size, TSTOP_MAX_RECORD_BYTES);
}

void tstop_example_add_ints(tstop_example *example, const char *name, const int64_t *values, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < capped(count); i++) size += varint_size((uint64_t)values[i]);
    uint8_t *at = add_packed(example, name, TSTOP_INT64_LIST, size);
    for (size_t i = 0; at && i < count; i++) at = put_varint(at, (uint64_t)values[i]);
}

void tstop_example_add_floats(tstop_example *example, const char *name, const float *values, size_t count) {
    uint8_t *at = add_packed(example, name, TSTOP_FLOAT_LIST, capped(count) * sizeof *values);
    for (size_t i = 0; at && i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        bits = htole32(bits);
        memcpy(at + i * sizeof bits, &bits, sizeof bits);
    }
}

void tstop_example_add_bytes(tstop_example *example, const char *name, const tstop_bytes *values,
                             size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < capped(count); i++) size += field_size(capped(values[i].length));
    uint8_t *at = add_entry(example, name, TSTOP_BYTES_LIST, size);
    for (size_t i = 0; at && i < count; i++)
        at = put_field(at, TSTOP_FIELD_VALUE, values[i].data, values[i].length);
}

void tstop_example_add_text(tstop_example *example, const char *name, const char *text) {
    tstop_example_add_bytes(example, name, &(tstop_bytes){text, strlen(text)}, 1);
}

tstop_status tstop_example_encode(tstop_example *example, tstop_bytes *out, tstop_error *err) {
    *out = (tstop_bytes){0};
    if (example->failure.status != TSTOP_OK) {
        *err = example->failure;
        return tstop_error_status(err);
    }
    size_t entries = example->length - HEAD;
    uint8_t *start = example->bytes + example->length - field_size(entries);
    open_field(start, TSTOP_FIELD_FEATURES, entries);
    *out = (tstop_bytes){start, field_size(entries)};
    return TSTOP_OK;
}

tstop_status tstop_example_new(tstop_example **out, tstop_error *err) {
    *out = NULL;
    tstop_example *example = calloc(1, sizeof *example);
    if (!example) return tstop_fail_no_memory(err);
    example->length = HEAD;
    tstop_status status = tstop_reserve(example->bytes, example->capacity, HEAD, err);
    if (status == TSTOP_OK)
        *out = example;
    else
        tstop_example_free(example);
    return status;
}

void tstop_example_clear(tstop_example *example) {
    tstop_names_release(&example->names);
    tstop_arena_release(&example->arena);
    example->length = HEAD;
    example->failure.status = TSTOP_OK;
}

void tstop_example_free(tstop_example *example) {
    if (!example) return;
    tstop_example_clear(example);
    free(example->bytes);
    free(example);
}
