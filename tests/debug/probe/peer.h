/* The server's end of the link: a real websocket on loopback, which the test drives by hand. It works only
 * inside these calls, so between them it is a frozen server. A wait that lasts 30 seconds fails the test. */
#ifndef TESTS_DEBUG_PROBE_PEER_H
#define TESTS_DEBUG_PROBE_PEER_H

#include "protocol/wire.h"

#define TEST_TOKEN "open-sesame"

typedef struct test_peer test_peer;

test_peer *peer_start(void);
void peer_free(test_peer *peer);
/* Drops the connection and the port, and takes the same port again. */
void peer_shut(test_peer *peer);
void peer_reopen(test_peer *peer);
const char *peer_url(const test_peer *peer);

/* The next message, which lives as long as the peer. */
const Tstop__ProbeMessage *peer_receive(test_peer *peer);
/* The same, passing over Metrics, Graph, Summaries and Resumed unless one is wanted. */
#define peer_expect(peer, CASE) peer_expect_case((peer), TSTOP__PROBE_MESSAGE__BODY_##CASE)
const Tstop__ProbeMessage *peer_expect_case(test_peer *peer, Tstop__ProbeMessage__BodyCase wanted);
/* Answers a Hello, saying that it holds the messages up to `sequence`. */
const Tstop__Hello *peer_welcome(test_peer *peer, uint64_t sequence);
/* Waits for the Goodbye, and acknowledges it. */
const Tstop__Goodbye *peer_see_off(test_peer *peer);
void peer_turn_away(test_peer *peer, size_t wrong_tokens);

#define SERVER_MESSAGE(CASE, field, body)                                                        \
    ((Tstop__ServerMessage){.base = PROTOBUF_C_MESSAGE_INIT(&tstop__server_message__descriptor), \
                            .body_case = TSTOP__SERVER_MESSAGE__BODY_##CASE,                     \
                            .field = (body)})

void peer_send(test_peer *peer, Tstop__ServerMessage message);
void peer_send_bytes(test_peer *peer, const void *bytes, size_t length);
/* Sends a request, and returns its answer. */
const Tstop__ProbeMessage *peer_ask(test_peer *peer, Tstop__ServerMessage request);
const Tstop__ProbeMessage *peer_resume(test_peer *peer, uint64_t stop_id, Tstop__Resume__Mode mode,
                                       uint64_t runs);

/* The latest stop's tensor of that name, and its position. NULL if there is none. */
const Tstop__Tensor *peer_tensor(const test_peer *peer, const char *node, uint32_t *position);

#endif
