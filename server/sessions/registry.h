/* All the sessions of one server, and what serves them: the store, the probes' endpoint, the hosted jobs and
 * the events. Any thread may use it. session.h has the locking rules.
 *
 * A server opens it once its workers run, and ends in this order: tstop_registry_shut_down while the event
 * loop still runs, then the event loop, then the workers, then tstop_registry_free. */
#ifndef SERVER_SESSIONS_REGISTRY_H
#define SERVER_SESSIONS_REGISTRY_H

#include "server/sessions/session.h"

typedef struct tstop_registry tstop_registry;
struct tstop_workers;

/* The registry copies the strings. */
typedef struct {
    const char *data_dir;
    const char *url, *token;         /* what hosted jobs are told */
    const char *const *allowed_dirs; /* besides the working directory and the system's data sets */
    size_t allowed_dir_count;
    struct tstop_workers *workers;
    uint64_t dump_quota; /* in bytes; 0 keeps no stops */
    struct tstop_exports *exports;
    void (*on_events)(void *state); /* called on the store's thread when it has new ones; may be NULL */
    void *on_events_state;
} tstop_registry_options;

/* Loads the sessions of earlier runs. Those that had not ended are lost until their jobs connect again. */
TSTOP_MUST_USE tstop_status tstop_registry_open(const tstop_registry_options *options, tstop_registry **out,
                                                tstop_error *err);
/* Refuses new work, stops the hosted jobs and answers every waiter. It blocks for a few seconds at most, and
 * not on the event loop, which must carry the jobs' goodbyes. */
void tstop_registry_shut_down(tstop_registry *registry);
void tstop_registry_free(tstop_registry *registry); /* Accepts NULL. */

/* The caller releases `*out`. The error offers the nearest id. */
TSTOP_MUST_USE tstop_status tstop_registry_find(tstop_registry *registry, const char *id, tstop_session **out,
                                                tstop_error *err);
/* The same, or NULL if there is none. */
tstop_session *tstop_registry_get(tstop_registry *registry, const char *id);
/* An array of the API's Sessions, oldest first, or NULL when memory runs out. */
json_t *tstop_registry_list(tstop_registry *registry);
struct tstop_store *tstop_registry_store(tstop_registry *registry);
struct tstop_broadcast *tstop_registry_broadcast(tstop_registry *registry);

#endif
