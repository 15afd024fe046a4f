/* A websocket to the server, kept open by a thread of its own, which dials again whenever it is lost. It
 * knows nothing of what the messages mean. */
#ifndef DEBUG_PROBE_LINK_SOCKET_H
#define DEBUG_PROBE_LINK_SOCKET_H

#include "base/text.h"
#include "debug/probe/link/address.h"

typedef struct tstop_socket tstop_socket;

/* The socket's thread calls these, with no lock held. */
typedef struct {
    void *state;
    void (*opened)(void *state);
    /* A whole message. False hangs up. */
    bool (*received)(void *state, const void *bytes, size_t length);
    /* Appends the next message to `out`, or returns false if none is waiting. */
    bool (*next)(void *state, tstop_text *out);
    /* `failure` says why a connection could not be made, with TSTOP_DENIED for a refused token. It is NULL
     * when one that was open has ended. */
    void (*closed)(void *state, const tstop_error *failure);
    /* A few times a second. */
    void (*tick)(void *state);
    /* Once, after all the others. It may be called by tstop_socket_close. */
    void (*release)(void *state);
} tstop_socket_handlers;

/* Borrows `address` and `token` until `release`, which is not called after a failure. */
TSTOP_MUST_USE tstop_status tstop_socket_open(const tstop_address *address, const char *token,
                                              tstop_socket_handlers handlers, tstop_socket **out,
                                              tstop_error *err);
/* From any thread: there may be something to send. */
void tstop_socket_wake(tstop_socket *socket);
/* From any thread: dials at once if it is not connected, and from now on without backing off. */
void tstop_socket_hurry(tstop_socket *socket);
/* Returns by `deadline`. A thread that is stuck then, in a name lookup, is left to free itself. */
void tstop_socket_close(tstop_socket *socket, double deadline);

#endif
