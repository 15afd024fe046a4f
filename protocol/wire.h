/* How the messages of probe.proto travel: one to a binary websocket message. Both ends use these constants
 * and functions, from any thread. */
#ifndef PROTOCOL_WIRE_H
#define PROTOCOL_WIRE_H

#include "base/text.h"
#include "protocol/probe.pb-c.h"

#define TSTOP_WIRE_PATH "/probe"
#define TSTOP_WIRE_SUBPROTOCOL "trainstop.probe"

enum {
    TSTOP_WIRE_VERSION = 1,
    TSTOP_WIRE_MAX_PROBE_MESSAGE = 32 << 20, /* in bytes, as are the next two */
    TSTOP_WIRE_MAX_SERVER_MESSAGE = 64 << 10,
    TSTOP_WIRE_MAX_CHUNK = 1 << 20,
    TSTOP_WIRE_MAX_TENSORS = 1 << 20, /* of one stop, and nodes of one graph */
};

/* A message with that body: TSTOP_PROBE_MESSAGE(STOP, stop, &stop). */
#define TSTOP_PROBE_MESSAGE(CASE, field, body)                                                 \
    ((Tstop__ProbeMessage){.base = PROTOBUF_C_MESSAGE_INIT(&tstop__probe_message__descriptor), \
                           .body_case = TSTOP__PROBE_MESSAGE__BODY_##CASE,                     \
                           .field = (body)})

/* Appends the message's bytes to `out`. Fails with TSTOP_LIMIT if there are more than `limit`. */
TSTOP_MUST_USE tstop_status tstop_wire_pack(const ProtobufCMessage *message, size_t limit, tstop_text *out,
                                            tstop_error *err);

/* Each fails with TSTOP_CORRUPT or TSTOP_LIMIT, and takes memory in proportion to `length`. The caller frees
 * `*out` with tstop_wire_free. A body that a later release added shows as BODY__NOT_SET, and a sub-message
 * outside the body's `oneof` is NULL if it was left out.
 *
 * A probe's message has passed tstop_wire_check, and its metrics have a value for each step. A server's has
 * not, so that the probe can answer a bad request under its command id. */
TSTOP_MUST_USE tstop_status tstop_wire_unpack_probe(const void *bytes, size_t length,
                                                    Tstop__ProbeMessage **out, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_wire_unpack_server(const void *bytes, size_t length,
                                                     Tstop__ServerMessage **out, tstop_error *err);
void tstop_wire_free(void *message); /* Accepts NULL. */

/* Checks what protobuf-c does not: that every string is UTF-8, and every enum has a known value. */
TSTOP_MUST_USE tstop_status tstop_wire_check(const ProtobufCMessage *message, tstop_error *err);

/* Fills `err` from a Failure, whatever number it holds, and returns the status, which is never TSTOP_OK. */
tstop_status tstop_wire_failure(const Tstop__Failure *failure, tstop_error *err);

#endif
