#include "engine/input/example_parser.h"

#include <string.h>

#include "base/checked.h"
#include "engine/vector/isa.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "floats are copied as they are stored");

enum { SHORT_VARINT = 3, BLOCK = 1024 }; /* in bytes */

typedef struct {
    uint64_t number;
    unsigned type;
    tstop_example_span body; /* of a varint too */
} field;

static size_t length_of(tstop_example_span span) {
    return (size_t)(span.end - span.at);
}

static inline bool take_varint(tstop_example_span *span, uint64_t *out) {
    *out = 0;
    for (unsigned shift = 0; shift < 7 * TSTOP_LONGEST_VARINT && span->at < span->end; shift += 7) {
        uint8_t byte = *span->at++;
        *out |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80) return true;
    }
    return false;
}

static inline bool take_field(tstop_example_span *span, field *out) {
    uint64_t tag, length;
    if (!take_varint(span, &tag) || tag >> 3 == 0) return false;
    *out = (field){tag >> 3, tag & 7, *span};
    switch (out->type) {
    case TSTOP_TAG_SIZED:
        if (!take_varint(span, &length)) return false;
        out->body.at = span->at;
        break;
    case TSTOP_TAG_VARINT:
        if (!take_varint(span, &length)) return false;
        length = 0;
        break;
    case TSTOP_TAG_FIXED32: length = 4; break;
    case TSTOP_TAG_FIXED64: length = 8; break;
    default: return false;
    }
    if (length > length_of(*span)) return false;
    out->body.end = span->at += length;
    return true;
}

static bool read_entry(tstop_example_span entry, tstop_example_entry *out) {
    *out = (tstop_example_entry){.name = {"", 0}, .feature = {entry.at, entry.at}};
    for (field f; entry.at < entry.end;) {
        if (!take_field(&entry, &f)) return false;
        if (f.number > TSTOP_FIELD_FEATURE) continue;
        if (f.type != TSTOP_TAG_SIZED) return false;
        if (f.number == TSTOP_FIELD_NAME)
            out->name = (tstop_byte_string){(const char *)f.body.at, length_of(f.body)};
        else
            out->feature = f.body;
    }
    return true;
}

/* A known field of the wrong type is refused, which is what tells an Example from other messages. */
bool tstop_example_walk_next(tstop_example_walk *walk, tstop_example_entry *out) {
    for (field f;;) {
        if (walk->features.at < walk->features.end) {
            if (!take_field(&walk->features, &f)) return false;
            if (f.number == TSTOP_FIELD_ENTRY) return f.type == TSTOP_TAG_SIZED && read_entry(f.body, out);
        } else if (walk->example.at < walk->example.end) {
            if (!take_field(&walk->example, &f)) return false;
            if (f.number != TSTOP_FIELD_FEATURES) continue;
            if (f.type != TSTOP_TAG_SIZED) return false;
            walk->features = f.body;
        } else {
            *out = (tstop_example_entry){.is_end = true};
            return true;
        }
    }
}

TSTOP_VECTORIZED(count_varints, (const uint8_t *bytes, size_t length, size_t *out), (bytes, length, out)) {
    uint32_t count = 0; /* a record is shorter than that */
    TSTOP_EACH_REDUCING(i, length, reduction(+ : count)) count += bytes[i] < 0x80;
    *out = count;
}

/* The number of values in one field of a list. */
static bool count_values(tstop_list_kind kind, const field *f, size_t *count) {
    size_t length = length_of(f->body);
    *count = 1;
    if (f->type != TSTOP_TAG_SIZED)
        return kind != TSTOP_BYTES_LIST &&
               f->type == (kind == TSTOP_FLOAT_LIST ? TSTOP_TAG_FIXED32 : TSTOP_TAG_VARINT);
    if (kind == TSTOP_BYTES_LIST) return true;
    if (kind == TSTOP_FLOAT_LIST) {
        *count = length / sizeof(float);
        return length % sizeof(float) == 0;
    }
    count_varints(f->body.at, length, count);
    return length == 0 || f->body.end[-1] < 0x80;
}

bool tstop_example_list_measure(tstop_example_span feature, tstop_example_list *out) {
    *out = (tstop_example_list){TSTOP_NO_LIST, 0, feature};
    for (field piece, f; feature.at < feature.end;) {
        tstop_example_span from_here = feature;
        if (!take_field(&feature, &piece)) return false;
        if (piece.number > TSTOP_INT64_LIST) continue;
        if (piece.type != TSTOP_TAG_SIZED) return false;
        /* The kinds are a oneof: another kind replaces the list, and the same kind adds to it. */
        if (piece.number != out->kind)
            *out = (tstop_example_list){(tstop_list_kind)piece.number, 0, from_here};
        for (size_t count; piece.body.at < piece.body.end;) {
            if (!take_field(&piece.body, &f)) return false;
            if (f.number != TSTOP_FIELD_VALUE) continue;
            if (!count_values(out->kind, &f, &count)) return false;
            out->count += count;
        }
    }
    return true;
}

size_t tstop_example_value_size(tstop_list_kind kind) {
    if (kind == TSTOP_BYTES_LIST) return sizeof(tstop_byte_string);
    return kind == TSTOP_FLOAT_LIST ? sizeof(float) : sizeof(int64_t);
}

/* Neither way of copying varints branches on the bytes, because the lengths of pixels and token ids cannot be
 * predicted. The last byte ends a varint, so nothing is stored past the last value. Each returns the end of
 * the values, or NULL if one is too long for it. */
static uint64_t *copy_varints(tstop_example_span bytes, uint64_t *out) {
    uint64_t value = 0, shift = 0, all_shifts = 0;
    for (; bytes.at < bytes.end; bytes.at++) {
        uint64_t byte = *bytes.at, goes_on = 0 - (byte >> 7);
        value |= (byte & 0x7F) << (shift & 63);
        *out = value;
        out += 1 + goes_on;
        value &= goes_on;
        shift = (shift + 7) & goes_on;
        all_shifts |= shift;
    }
    return all_shifts < 64 ? out : NULL;
}

/* What a varint would be if it ended at each byte. `bytes` starts SHORT_VARINT before the first of those. */
TSTOP_VECTORIZED(value_endings, (const uint8_t *bytes, size_t count, uint32_t *values, bool *has_long),
                 (bytes, count, values, has_long)) {
    TSTOP_EACH(i, count) {
        uint32_t second = bytes[i + 1], first = bytes[i + 2], last = bytes[i + 3];
        uint32_t two = last << 7 | (first & 0x7F), three = two << 7 | (second & 0x7F);
        uint32_t has_two = 0 - (first >> 7), has_three = has_two & (0 - (second >> 7));
        values[i] = last ^ ((last ^ two) & has_two) ^ ((two ^ three) & has_three);
    }
    /* Apart, because with a reduction in it GCC gives the loop above only narrow vectors. */
    uint8_t too_long = 0;
    TSTOP_EACH_REDUCING(i, count, reduction(| : too_long))
    too_long |= (uint8_t)(bytes[i] & bytes[i + 1] & bytes[i + 2]);
    *has_long = too_long >= 0x80;
}

static uint64_t *copy_short_varints(tstop_example_span span, uint64_t *out) {
    uint8_t bytes[SHORT_VARINT + BLOCK];
    uint32_t values[BLOCK];
    memset(bytes, 0, SHORT_VARINT);
    for (size_t count; span.at < span.end; span.at += count) {
        bool has_long = false;
        count = tstop_size_min(length_of(span), BLOCK);
        memcpy(bytes + SHORT_VARINT, span.at, count);
        value_endings(bytes, count, values, &has_long);
        if (has_long) return NULL;
        size_t stored = 0;
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            out[stored] = values[i];
            stored += span.at[i] < 0x80;
        }
        out += stored;
        memmove(bytes, bytes + count, SHORT_VARINT);
    }
    return out;
}

TSTOP_VECTORIZED(widen, (const uint8_t *bytes, size_t count, uint64_t *out), (bytes, count, out)) {
    TSTOP_EACH(i, count) out[i] = bytes[i];
}

static void *copy_values(const tstop_example_list *list, tstop_example_span body, void *out) {
    size_t length = length_of(body);
    if (list->kind == TSTOP_BYTES_LIST) {
        tstop_byte_string *string = out;
        *string = (tstop_byte_string){(const char *)body.at, length};
        return string + 1;
    }
    if (list->kind == TSTOP_FLOAT_LIST) return mempcpy(out, body.at, length);
    size_t count = 0;
    if (length == list->count) count_varints(body.at, length, &count);
    if (count == length) {
        widen(body.at, length, out); /* masks and flags take a byte each */
        return (uint64_t *)out + length;
    }
    uint64_t *end = copy_short_varints(body, out);
    return end ? end : copy_varints(body, out);
}

bool tstop_example_list_copy(const tstop_example_list *list, void *out) {
    tstop_example_span pieces = list->pieces;
    for (field piece, f; pieces.at < pieces.end;) {
        if (!take_field(&pieces, &piece)) return false;
        while (piece.number == list->kind && piece.body.at < piece.body.end) {
            if (!take_field(&piece.body, &f)) return false;
            if (f.number == TSTOP_FIELD_VALUE && !(out = copy_values(list, f.body, out))) return false;
        }
    }
    return true;
}

tstop_status tstop_example_fail(tstop_error *err) {
    return tstop_fail(err, TSTOP_CORRUPT,
                      "the record is not a tf.Example, though its checksum is right. Write each record as "
                      "tf.train.Example(...).SerializeToString()");
}
