#include "protocol/wire.h"

#include <stdlib.h>
#include <string.h>

#include "protocol/layer_norms.h"

/* Two bytes can stand for a whole empty message, so unpacking has a budget. Real messages use under half. */
enum { BUDGET_PER_BYTE = 32, BUDGET_BASE = 1 << 20, MAX_BUDGET = 512 << 20 };

typedef struct {
    ProtobufCBuffer base;
    tstop_text *text;
} text_buffer;

static void append_to_text(ProtobufCBuffer *buffer, size_t length, const uint8_t *bytes) {
    if (length) tstop_text_append_bytes(((text_buffer *)buffer)->text, bytes, length);
}

tstop_status tstop_wire_pack(const ProtobufCMessage *message, size_t limit, tstop_text *out,
                             tstop_error *err) {
    size_t size = protobuf_c_message_get_packed_size(message);
    if (size > limit)
        return tstop_fail(err, TSTOP_LIMIT, "a message of %zu bytes is over the protocol's limit of %zu",
                          size, limit);
    text_buffer buffer = {{append_to_text}, out};
    protobuf_c_message_pack_to_buffer(message, &buffer.base);
    return tstop_text_status(out, err);
}

typedef struct {
    size_t left;
    bool spent;
} budget;

static void *allocate_within(void *state, size_t size) {
    budget *memory = state;
    if (size > memory->left) {
        memory->spent = true;
        return NULL;
    }
    memory->left -= size;
    return malloc(size ? size : 1);
}

static void release(void *state, void *pointer) {
    (void)state;
    free(pointer);
}

static tstop_status unpack(const ProtobufCMessageDescriptor *descriptor, const void *bytes, size_t length,
                           size_t limit, ProtobufCMessage **out, tstop_error *err) {
    *out = NULL;
    if (length > limit)
        return tstop_fail(err, TSTOP_LIMIT, "a message of %zu bytes is over the protocol's limit of %zu",
                          length, limit);
    size_t allowed = BUDGET_BASE + length * BUDGET_PER_BYTE;
    budget memory = {.left = allowed < MAX_BUDGET ? allowed : MAX_BUDGET};
    ProtobufCAllocator allocator = {allocate_within, release, &memory};
    *out = protobuf_c_message_unpack(descriptor, &allocator, length, bytes);
    if (*out) return TSTOP_OK;
    if (memory.spent)
        return tstop_fail(err, TSTOP_LIMIT, "a message of %zu bytes unpacks to too much memory", length);
    return tstop_fail(err, TSTOP_CORRUPT, "a frame of %zu bytes is not a %s of probe.proto", length,
                      descriptor->short_name);
}

static tstop_status check_string(const char *string, tstop_error *err) {
    size_t ascii = 0;
    while (string[ascii] && (unsigned char)string[ascii] < 0x80) ascii++;
    if (!string[ascii]) return TSTOP_OK;
    tstop_text repaired = {0};
    tstop_text_append_utf8(&repaired, string, strlen(string));
    tstop_status status = tstop_text_status(&repaired, err);
    if (status == TSTOP_OK && strcmp(tstop_text_string(&repaired), string) != 0)
        status = tstop_fail(err, TSTOP_CORRUPT, "the text is not UTF-8");
    tstop_text_release(&repaired);
    return status;
}

static tstop_status check_values(const ProtobufCFieldDescriptor *field, const void *values, size_t count,
                                 tstop_error *err) {
    for (size_t i = 0; i < count; i++) {
        if (field->type == PROTOBUF_C_TYPE_STRING) {
            const char *string = ((const char *const *)values)[i];
            if (string) TSTOP_TRY(check_string(string, err));
        } else if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
            const ProtobufCMessage *part = ((const ProtobufCMessage *const *)values)[i];
            if (part) TSTOP_TRY(tstop_wire_check(part, err));
        } else if (field->type == PROTOBUF_C_TYPE_ENUM) {
            int number = ((const int *)values)[i];
            if (!protobuf_c_enum_descriptor_get_value(field->descriptor, number))
                return tstop_fail(err, TSTOP_CORRUPT, "%d is not one of its values", number);
        } else {
            break;
        }
    }
    return TSTOP_OK;
}

/* The recursion is shallow, since no message of probe.proto holds one of its own kind. */
tstop_status tstop_wire_check(const ProtobufCMessage *message, tstop_error *err) {
    const char *base = (const char *)message;
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        const void *values = base + field->offset, *quantifier = base + field->quantifier_offset;
        size_t count = 1;
        if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            count = *(const size_t *)quantifier;
            values = *(const void *const *)values;
        } else if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) {
            count = *(const uint32_t *)quantifier == field->id;
        }
        TSTOP_TRY(tstop_context(err, check_values(field, values, count, err), "%s", field->name));
    }
    return TSTOP_OK;
}

static tstop_status check_layers(const Tstop__LayerNorms *layers, tstop_error *err) {
    if (layers->n_names > TSTOP_MAX_LAYERS)
        return tstop_fail(err, TSTOP_LIMIT, "the metrics have %zu layers, and the limit is %d",
                          layers->n_names, TSTOP_MAX_LAYERS);
    size_t rows = layers->n_last_steps;
    bool is_even = layers->n_first_steps == rows && layers->n_norms == rows * layers->n_names;
    for (size_t i = 0; i < rows; i++) is_even = is_even && layers->first_steps[i] <= layers->last_steps[i];
    if (is_even) return TSTOP_OK;
    return tstop_fail(
        err, TSTOP_CORRUPT,
        "metrics: each row of layers must have a first step, a last one that is no earlier, and %zu norms",
        layers->n_names);
}

static tstop_status check_metrics(const Tstop__Metrics *metrics, tstop_error *err) {
    if (metrics->layers) TSTOP_TRY(check_layers(metrics->layers, err));
    bool is_even = metrics->n_times == metrics->n_steps;
    for (size_t i = 0; i < metrics->n_series; i++)
        is_even = is_even && metrics->series[i]->n_values == metrics->n_steps;
    if (is_even) return TSTOP_OK;
    return tstop_fail(err, TSTOP_CORRUPT, "metrics: each column must have a value for each of the %zu steps",
                      metrics->n_steps);
}

tstop_status tstop_wire_unpack_probe(const void *bytes, size_t length, Tstop__ProbeMessage **out,
                                     tstop_error *err) {
    *out = NULL;
    ProtobufCMessage *unpacked;
    TSTOP_TRY(unpack(&tstop__probe_message__descriptor, bytes, length, TSTOP_WIRE_MAX_PROBE_MESSAGE,
                     &unpacked, err));
    Tstop__ProbeMessage *message = (Tstop__ProbeMessage *)unpacked;
    tstop_status status = tstop_wire_check(unpacked, err);
    if (status == TSTOP_OK && message->body_case == TSTOP__PROBE_MESSAGE__BODY_METRICS)
        status = check_metrics(message->metrics, err);
    if (status == TSTOP_OK)
        *out = message;
    else
        tstop_wire_free(message);
    return status;
}

tstop_status tstop_wire_unpack_server(const void *bytes, size_t length, Tstop__ServerMessage **out,
                                      tstop_error *err) {
    ProtobufCMessage *unpacked;
    tstop_status status = unpack(&tstop__server_message__descriptor, bytes, length,
                                 TSTOP_WIRE_MAX_SERVER_MESSAGE, &unpacked, err);
    *out = (Tstop__ServerMessage *)unpacked;
    return status;
}

void tstop_wire_free(void *message) {
    if (message) protobuf_c_message_free_unpacked(message, NULL);
}

tstop_status tstop_wire_failure(const Tstop__Failure *failure, tstop_error *err) {
    bool is_known = failure->status > TSTOP_OK && failure->status <= TSTOP_CANCELLED;
    return tstop_fail(err, is_known ? (tstop_status)failure->status : TSTOP_INVALID, "%s", failure->message);
}
