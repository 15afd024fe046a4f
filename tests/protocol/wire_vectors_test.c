/* protocol/vectors/wire.json, which the Python probe is held to as well. */
#include <jansson.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <string.h>

#include "base/log.h"
#include "protocol/wire.h"
#include "support/test.h"

static json_t *vectors;

static size_t width_of(ProtobufCType type) {
    switch (type) {
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_DOUBLE: return sizeof(int64_t);
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_MESSAGE: return sizeof(void *);
    default: return sizeof(int32_t);
    }
}

static double number_of(const json_t *value) {
    return json_is_string(value) ? strtod(json_string_value(value), NULL) : json_number_value(value);
}

static void assert_bytes(const ProtobufCBinaryData *bytes, const char *base64) {
    unsigned char encoded[64];
    assert_true(bytes->len < sizeof encoded / 2);
    assert_true(EVP_EncodeBlock(encoded, bytes->data, (int)bytes->len) > 0);
    assert_string_equal((const char *)encoded, base64);
}

static void assert_fields(const ProtobufCMessage *message, json_t *fields);

static void assert_value(const ProtobufCFieldDescriptor *field, const void *at, json_t *expected) {
    const char *text = json_string_value(expected);
    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE: assert_fields(*(ProtobufCMessage *const *)at, expected); break;
    case PROTOBUF_C_TYPE_STRING: assert_string_equal(*(char *const *)at, text); break;
    case PROTOBUF_C_TYPE_BYTES: assert_bytes(at, text); break;
    case PROTOBUF_C_TYPE_DOUBLE: assert_close(*(const double *)at, number_of(expected), 0); break;
    case PROTOBUF_C_TYPE_FLOAT: assert_close(*(const float *)at, number_of(expected), 0); break;
    case PROTOBUF_C_TYPE_BOOL: assert_int_equal(*(const int *)at, json_is_true(expected)); break;
    case PROTOBUF_C_TYPE_ENUM: {
        const ProtobufCEnumValue *named =
            protobuf_c_enum_descriptor_get_value(field->descriptor, *(const int *)at);
        assert_non_null(named);
        assert_string_equal(named->name, text);
        break;
    }
    default:
        assert_int_equal(width_of(field->type) == sizeof(int64_t) ? *(const int64_t *)at
                                                                  : *(const int32_t *)at,
                         json_integer_value(expected));
    }
}

static void assert_fields(const ProtobufCMessage *message, json_t *fields) {
    assert_non_null(message);
    const char *name, *base = (const char *)message;
    json_t *expected;
    json_object_foreach(fields, name, expected) {
        const ProtobufCFieldDescriptor *field =
            protobuf_c_message_descriptor_get_field_by_name(message->descriptor, name);
        assert_non_null(field);
        const void *at = base + field->offset, *quantifier = base + field->quantifier_offset;
        if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF)
            assert_int_equal(*(const uint32_t *)quantifier, field->id);
        if (field->label != PROTOBUF_C_LABEL_REPEATED) {
            assert_value(field, at, expected);
            continue;
        }
        assert_int_equal(*(const size_t *)quantifier, json_array_size(expected));
        for (size_t i = 0; i < json_array_size(expected); i++)
            assert_value(field, *(char *const *)at + i * width_of(field->type), json_array_get(expected, i));
    }
}

static ProtobufCMessage *unpack(const char *sender, const unsigned char *bytes, size_t length) {
    tstop_error err;
    if (strcmp(sender, "probe") == 0) {
        Tstop__ProbeMessage *message;
        assert_ok(tstop_wire_unpack_probe(bytes, length, &message, &err));
        return &message->base;
    }
    Tstop__ServerMessage *message;
    assert_ok(tstop_wire_unpack_server(bytes, length, &message, &err));
    return &message->base;
}

static void bytes_become_their_fields_and_the_same_bytes_again(void **state) {
    (void)state;
    json_t *messages = json_object_get(vectors, "messages"), *each, *fields;
    assert_true(json_array_size(messages) > 0);
    size_t i;
    json_array_foreach(messages, i, each) {
        const char *sender, *hex;
        assert_int_equal(json_unpack(each, "{ss, ss, so}", "from", &sender, "hex", &hex, "fields", &fields),
                         0);
        unsigned char bytes[1024];
        size_t length;
        assert_true(OPENSSL_hexstr2buf_ex(bytes, sizeof bytes, &length, hex, '\0'));
        ProtobufCMessage *message = unpack(sender, bytes, length);
        assert_fields(message, fields);

        tstop_text packed = {0};
        tstop_error err;
        assert_ok(tstop_wire_pack(message, sizeof bytes, &packed, &err));
        assert_int_equal(packed.length, length);
        assert_memory_equal(packed.bytes, bytes, length);
        tstop_text_release(&packed);
        tstop_wire_free(message);
    }
}

static void the_constants_are_the_shared_ones(void **state) {
    (void)state;
    json_t *ours = json_pack("{si, ss, si, si}", "protocol_version", TSTOP_WIRE_VERSION, "subprotocol",
                             TSTOP_WIRE_SUBPROTOCOL, "max_probe_message", TSTOP_WIRE_MAX_PROBE_MESSAGE,
                             "log_tail_bytes", TSTOP_LOG_TAIL_BYTES);
    assert_true(json_equal(ours, json_object_get(vectors, "constants")));
    json_decref(ours);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bytes_become_their_fields_and_the_same_bytes_again),
        cmocka_unit_test(the_constants_are_the_shared_ones),
    };
    vectors = json_load_file(TEST_SOURCE_DIR "/protocol/vectors/wire.json", 0, NULL);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    json_decref(vectors);
    return failures;
}
