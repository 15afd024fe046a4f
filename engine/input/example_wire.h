/* tf.Example as protobuf encodes it:
 *
 *     Example {1: Features {1, repeated: entry {1: name, 2: Feature {1, 2 or 3: list {1, repeated: value}}}}}
 *
 * It is read and written by hand because protobuf-c allocates for every message, and a step reads thousands.
 */
#ifndef ENGINE_INPUT_EXAMPLE_WIRE_H
#define ENGINE_INPUT_EXAMPLE_WIRE_H

/* The fields of Feature. */
typedef enum { TSTOP_NO_LIST, TSTOP_BYTES_LIST, TSTOP_FLOAT_LIST, TSTOP_INT64_LIST } tstop_list_kind;

/* The other fields. */
enum {
    TSTOP_FIELD_FEATURES = 1,
    TSTOP_FIELD_ENTRY = 1,
    TSTOP_FIELD_NAME = 1,
    TSTOP_FIELD_FEATURE = 2,
    TSTOP_FIELD_VALUE = 1,
};

/* The low three bits of a tag. */
enum { TSTOP_TAG_VARINT = 0, TSTOP_TAG_FIXED64 = 1, TSTOP_TAG_SIZED = 2, TSTOP_TAG_FIXED32 = 5 };

enum { TSTOP_LONGEST_VARINT = 10 };

#endif
