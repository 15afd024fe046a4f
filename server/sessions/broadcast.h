/* Carries events and metrics to the clients that wait for them or have subscribed. Any thread may use it.
 * Events come from the store, so a client sees only those that outlast a crash, and each has its own pace. */
#ifndef SERVER_SESSIONS_BROADCAST_H
#define SERVER_SESSIONS_BROADCAST_H

#include "server/rpc/call.h"
#include "server/store/store.h"

typedef struct tstop_broadcast tstop_broadcast;

typedef enum { TSTOP_TOPIC_EVENTS, TSTOP_TOPIC_METRICS } tstop_topic;

/* `*store` is read at each use, so the store may be opened afterwards, with the broadcast as its listener. */
TSTOP_MUST_USE tstop_status tstop_broadcast_new(tstop_workers *workers, tstop_store *const *store,
                                                tstop_broadcast **out, tstop_error *err);
/* Answers the calls that wait and ends the subscriptions. Free the broadcast once the workers have drained.
 */
void tstop_broadcast_close(tstop_broadcast *broadcast);
void tstop_broadcast_free(tstop_broadcast *broadcast); /* Accepts NULL. */

/* Its state is the broadcast. */
tstop_store_listener tstop_broadcast_wake;
/* A subscriber that is far behind misses the batch. */
void tstop_broadcast_metrics(tstop_broadcast *broadcast, const char *session, const Tstop__Metrics *metrics,
                             double rate);

/* If these succeed they see to the answer. `after` is a cursor, or -1 for the latest. */
TSTOP_MUST_USE tstop_status tstop_broadcast_wait(tstop_broadcast *broadcast, tstop_rpc_call *call,
                                                 int64_t after, double timeout, tstop_error *err);
/* It replaces the caller's earlier subscription to the topic. */
TSTOP_MUST_USE tstop_status tstop_broadcast_subscribe(tstop_broadcast *broadcast, tstop_rpc_call *call,
                                                      tstop_topic topic, int64_t after, tstop_error *err);
/* No notification of the topic is sent to the peer after this returns. */
void tstop_broadcast_unsubscribe(tstop_broadcast *broadcast, const tstop_peer *peer, tstop_topic topic);

#endif
