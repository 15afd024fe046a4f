/* Reads a tf.Example where it lies, and allocates nothing. It accepts all that protobuf does: fields in any
 * order, unknown fields, and lists that are packed, unpacked or in several pieces. A call that returns false
 * has met bytes that are no such message. */
#ifndef ENGINE_INPUT_EXAMPLE_PARSER_H
#define ENGINE_INPUT_EXAMPLE_PARSER_H

#include "engine/input/example_wire.h"
#include "engine/input/source.h"

typedef struct {
    const uint8_t *at, *end;
} tstop_example_span;

typedef struct {
    tstop_example_span example, features; /* what is left of each */
} tstop_example_walk;

typedef struct {
    tstop_byte_string name;
    tstop_example_span feature;
    bool is_end;
} tstop_example_entry;

static inline tstop_example_walk tstop_example_walk_start(const void *bytes, size_t length) {
    const uint8_t *at = bytes;
    return (tstop_example_walk){{at, at + length}, {at, at}};
}
/* If a name comes twice, the later entry is the one that counts. */
TSTOP_MUST_USE bool tstop_example_walk_next(tstop_example_walk *walk, tstop_example_entry *out);

typedef struct {
    tstop_list_kind kind;
    size_t count;
    tstop_example_span pieces;
} tstop_example_list;

/* Checks and counts the values of a feature. */
TSTOP_MUST_USE bool tstop_example_list_measure(tstop_example_span feature, tstop_example_list *out);
/* Bytes have none. */
static inline tstop_dtype tstop_example_dtype(tstop_list_kind kind) {
    if (kind == TSTOP_FLOAT_LIST) return TSTOP_F32;
    return kind == TSTOP_INT64_LIST ? TSTOP_I64 : TSTOP_NO_DTYPE;
}
/* Of a value as it is copied: an int64_t, a float, or a tstop_byte_string that points into the record. */
size_t tstop_example_value_size(tstop_list_kind kind);
/* `out` is aligned, and has room for the list's count. */
TSTOP_MUST_USE bool tstop_example_list_copy(const tstop_example_list *list, void *out);

/* The error for any false above. */
tstop_status tstop_example_fail(tstop_error *err);

#endif
