/* The other end of a websocket or of a POST: a probe, a page or a script. Any thread may use a peer. It is
 * reference-counted, and stays safe to use after its connection has gone. */
#ifndef SERVER_HTTP_PEER_H
#define SERVER_HTTP_PEER_H

#include <stdbool.h>
#include <stddef.h>

#include <trainstop/error.h>

typedef struct tstop_peer tstop_peer;

/* What listens at a path. For one peer the calls come on workers, in order, and never two at once. While
 * they lag, the server stops reading from that peer. */
typedef struct {
    /* Returns the `state` of the other two, or NULL to close the connection without them. `peer` is borrowed
     * until `closed` returns: retain it to keep it longer. */
    void *(*opened)(void *context, tstop_peer *peer);
    /* One whole message. `bytes` is borrowed for the call, and a NUL follows it. */
    void (*message)(void *state, const unsigned char *bytes, size_t length);
    /* Comes once, after the last message, whoever ended the connection. */
    void (*closed)(void *state);
} tstop_peer_handlers;

tstop_peer *tstop_peer_retain(tstop_peer *peer);
void tstop_peer_release(tstop_peer *peer); /* Accepts NULL. */

/* Queues a copy of one message, and never blocks. Fails with TSTOP_UNAVAILABLE if the peer has gone. If it
 * has left too much unread, it is dropped, and this fails with TSTOP_LIMIT. */
TSTOP_MUST_USE tstop_status tstop_peer_send(tstop_peer *peer, const void *bytes, size_t length,
                                            tstop_error *err);
/* Sends what is queued, then closes. Messages that have not been handled yet are dropped. */
void tstop_peer_close(tstop_peer *peer);

bool tstop_peer_is_open(tstop_peer *peer);
bool tstop_peer_is_websocket(const tstop_peer *peer);
/* The bytes that wait to be sent. Whoever has much to send can pace itself by it. */
size_t tstop_peer_backlog(tstop_peer *peer);

#endif
