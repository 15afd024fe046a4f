/* One connection to a probe, as those who send to it see it. It is counted, any thread may use it, and it
 * stays safe to use after the connection has gone. */
#ifndef SERVER_SESSIONS_CHANNEL_H
#define SERVER_SESSIONS_CHANNEL_H

#include "protocol/wire.h"
#include "server/http/peer.h"

enum { TSTOP_REQUEST_SECONDS = 30 };

typedef struct tstop_channel tstop_channel;

tstop_channel *tstop_channel_new(tstop_peer *peer); /* NULL when memory runs out. */
tstop_channel *tstop_channel_retain(tstop_channel *channel);
void tstop_channel_release(tstop_channel *channel); /* Accepts NULL. */

/* None of these three blocks, or tells of a failure: a connection that cannot send closes, and that is told.
 */
void tstop_channel_send(tstop_channel *channel, const Tstop__ServerMessage *message);
/* Sends a request whose answer does not matter. */
void tstop_channel_tell(tstop_channel *channel, Tstop__ServerMessage request);
/* Ends the connection, and fails the requests that wait. */
void tstop_channel_close(tstop_channel *channel);

/* Blocks until the probe answers, which it must do with `expected` or a Failure. The caller frees `*answer`
 * with tstop_wire_free. `answer` may be NULL. */
TSTOP_MUST_USE tstop_status tstop_channel_ask(tstop_channel *channel, Tstop__ServerMessage request,
                                              Tstop__ProbeMessage__BodyCase expected,
                                              Tstop__ProbeMessage **answer, tstop_error *err);
/* Hands an answer to whoever waits for it, or frees it. */
void tstop_channel_deliver(tstop_channel *channel, Tstop__ProbeMessage *answer);

#endif
