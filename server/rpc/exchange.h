/* What dispatch.c and call.c share. A client sends messages. Each is an exchange of one call or a batch, and
 * gets one reply when all its calls are answered. A call holds its exchange, and an exchange its client. */
#ifndef SERVER_RPC_EXCHANGE_H
#define SERVER_RPC_EXCHANGE_H

#include <stdatomic.h>
#include <sys/queue.h>

#include "base/thread.h"
#include "server/rpc/rpc.h"

typedef struct {
    tstop_server *server;
    tstop_peer *peer;
    atomic_size_t references;
    atomic_size_t running; /* exchanges that have a worker of their own */
    tstop_monitor monitor; /* guards the rest, and the fields of exchanges and calls that say so */
    LIST_HEAD(, tstop_rpc_call) pending;
    size_t pending_count;
    bool has_gone;
} tstop_client;

typedef struct {
    tstop_client *client;
    json_t *message;
    bool is_batch;
    tstop_task task;
    atomic_size_t unanswered; /* its calls, and one for whoever is still starting them */
    tstop_text replies;       /* guarded by the client */
} tstop_exchange;

struct tstop_rpc_call {
    tstop_exchange *exchange; /* until it is answered */
    tstop_client *client;
    const json_t *id; /* borrowed from the exchange; NULL for a notification, which gets no reply */
    json_t *params;
    atomic_size_t references;         /* the handler's and the answer's */
    LIST_ENTRY(tstop_rpc_call) links; /* guarded by the client, as is the next */
    tstop_task *when_abandoned;
};

/* Each returns NULL when memory runs out. */
tstop_client *tstop_client_create(tstop_server *server, tstop_peer *peer);
/* Abandons its calls, and gives up the first reference. */
void tstop_client_leave(tstop_client *client);

/* Takes the reference to `message`, which may be NULL. */
tstop_exchange *tstop_exchange_create(tstop_client *client, json_t *message);
/* Adds a reply for what never became a call. */
void tstop_exchange_refuse(tstop_exchange *exchange, const json_t *id, int code, const tstop_error *err);
/* Says that every call has been started. The exchange may be gone when this returns. */
void tstop_exchange_finish(tstop_exchange *exchange);

/* Takes `params` if it succeeds. The caller releases the call once the handler has returned. */
TSTOP_MUST_USE tstop_status tstop_call_create(tstop_exchange *exchange, const json_t *id, json_t *params,
                                              tstop_rpc_call **out, tstop_error *err);
void tstop_call_release(tstop_rpc_call *call);

#endif
