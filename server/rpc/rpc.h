/* The JSON-RPC 2.0 endpoint: it turns messages into calls of the methods' handlers. Any thread may use it. */
#ifndef SERVER_RPC_RPC_H
#define SERVER_RPC_RPC_H

#include "server/rpc/call.h"
#include "server/server.h"

enum {
    TSTOP_RPC_MESSAGE_LIMIT = 4 << 20, /* in bytes */
    TSTOP_RPC_BATCH_LIMIT = 1000,
    TSTOP_RPC_PENDING_LIMIT = 1000,          /* unanswered calls of one connection */
    TSTOP_RPC_BATCH_REPLY_LIMIT = 256 << 20, /* in bytes; results past it become errors */
};

typedef struct tstop_rpc tstop_rpc;

/* Their context is the tstop_server. */
extern const tstop_peer_handlers tstop_rpc_endpoint;

TSTOP_MUST_USE tstop_status tstop_rpc_create(tstop_rpc **out, tstop_error *err);
void tstop_rpc_free(tstop_rpc *rpc); /* Accepts NULL. */
/* The OpenRPC document. Borrowed: copy it, since all threads share it. */
const json_t *tstop_rpc_document(const tstop_rpc *rpc);

#endif
