/* Posts the events that a person should hear of to the operator's webhook, in order, from a thread of its
 * own. It follows the store, and keeps its place in the data folder, so a crash of the server loses none. */
#ifndef SERVER_NOTIFY_NOTIFIER_H
#define SERVER_NOTIFY_NOTIFIER_H

#include "server/server.h"

typedef struct tstop_notifier tstop_notifier;

/* Checks the options, and borrows their strings. `*out` is NULL if they name no webhook. For the main thread.
 */
TSTOP_MUST_USE tstop_status tstop_notifier_new(const tstop_webhook_options *options,
                                               const tstop_server *server, tstop_notifier **out,
                                               tstop_error *err);
/* The rest accept NULL. */

/* Once the server's registry is open, and before jobs can connect. */
TSTOP_MUST_USE tstop_status tstop_notifier_start(tstop_notifier *notifier, tstop_error *err);
/* From any thread, when there are new events. `state` is the notifier. */
void tstop_notifier_wake(void *state);
/* Before the registry is freed. What has not been sent by then is sent by the next server. */
void tstop_notifier_stop(tstop_notifier *notifier);
void tstop_notifier_free(tstop_notifier *notifier); /* After the registry is freed. */

#endif
