/* One JSON-RPC call, as the handler of its method sees it.
 *
 * protocol/methods/session.get.json describes a method, and server/methods/session_get.c handles it:
 *
 *     #include "server/methods.h"      generated: declares every handler
 *
 *     tstop_status tstop_method_session_get(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
 *         TSTOP_TRY(find(server->registry, tstop_rpc_string(call, "id"), &session, err));
 *         tstop_rpc_answer(call, describe(session));
 *         return TSTOP_OK;
 *     }
 *
 * A handler runs on a worker. If it fails, `err` is the answer. If it returns TSTOP_OK, it has answered or
 * sees to it that some thread will, exactly once. The call lives until it is answered and the handler has
 * returned. */
#ifndef SERVER_RPC_CALL_H
#define SERVER_RPC_CALL_H

#include <stdint.h>

#include "server/http/peer.h"
#include "server/rpc/json.h"
#include "server/rpc/workers.h"

typedef struct tstop_rpc_call tstop_rpc_call;

/* Parameters have been checked against the spec, and defaults filled in. One that is absent, or was given as
 * null, reads as NULL, 0 or false. All are borrowed from the call. */
json_t *tstop_rpc_param(const tstop_rpc_call *call, const char *name);
const char *tstop_rpc_string(const tstop_rpc_call *call, const char *name);
int64_t tstop_rpc_integer(const tstop_rpc_call *call, const char *name);
double tstop_rpc_number(const tstop_rpc_call *call, const char *name);
bool tstop_rpc_boolean(const tstop_rpc_call *call, const char *name);

/* Takes the reference to `result`. NULL answers "out of memory", so a json_pack needs no check. */
void tstop_rpc_answer(tstop_rpc_call *call, json_t *result);
void tstop_rpc_fail(tstop_rpc_call *call, const tstop_error *err);

/* True once nobody waits for the answer. The call must still be answered, which frees it. */
bool tstop_rpc_is_abandoned(tstop_rpc_call *call);
/* Posts `task` when that becomes true, or now if it is. It is not posted once the call has been answered, so:
 * answer, cancel the task, free it. */
void tstop_rpc_when_abandoned(tstop_rpc_call *call, tstop_task *task);

/* Who called. Borrowed from the call: a subscription retains it. */
tstop_peer *tstop_rpc_peer(const tstop_rpc_call *call);
/* Sends a notification to a websocket, and borrows `params`. Returns false if the peer has gone, or has just
 * been dropped for not reading: end its subscription then. */
TSTOP_MUST_USE bool tstop_rpc_notify(tstop_peer *peer, const char *method, const json_t *params);

#endif
