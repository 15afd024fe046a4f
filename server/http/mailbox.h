/* A peer as the event loop sees it: two bounded queues between a socket and the workers. */
#ifndef SERVER_HTTP_MAILBOX_H
#define SERVER_HTTP_MAILBOX_H

#include "base/text.h"
#include "server/http/http.h"

enum {
    TSTOP_INBOX_LIMIT = 4 << 20,   /* with this much unhandled, reading stops */
    TSTOP_OUTBOX_LIMIT = 64 << 20, /* with this much unsent, one more message drops the peer */
};

typedef struct {
    bool changed; /* by another thread, since the last look */
    bool has_output, is_closing, is_dropped;
    bool is_full; /* read no more for now */
} tstop_mailbox_state;

/* Part of the first message in the outbox. */
typedef struct {
    size_t offset, length, total;
} tstop_piece;

/* `wake` is called, from any thread, when the state changes. Returns NULL when memory runs out. */
tstop_peer *tstop_mailbox_open(const tstop_http_endpoint *endpoint, bool is_websocket,
                               void (*wake)(void *loop), void *loop);
/* The connection has gone. What it delivered is still handled. The peer is no longer the loop's. */
void tstop_mailbox_disconnect(tstop_peer *peer);

/* Takes the bytes of `message`, and leaves it empty. Returns false when memory runs out. */
TSTOP_MUST_USE bool tstop_mailbox_deliver(tstop_peer *peer, tstop_text *message);
/* Moves the next bytes to send into `buffer`. Returns false if there are none. */
TSTOP_MUST_USE bool tstop_mailbox_take(tstop_peer *peer, unsigned char *buffer, size_t size,
                                       tstop_piece *piece);
tstop_mailbox_state tstop_mailbox_peek(tstop_peer *peer);
/* The same, and clears `changed`. */
tstop_mailbox_state tstop_mailbox_poll(tstop_peer *peer);

#endif
