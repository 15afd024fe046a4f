/* The dump store: copies each stop of rank 0 from its job to the data folder, on workers of its own. It is
 * for the files of this folder. session.h has the locking rules. */
#ifndef SERVER_SESSIONS_KEEPING_H
#define SERVER_SESSIONS_KEEPING_H

#include "debug/dump/quota.h"
#include "server/rpc/workers.h"
#include "server/sessions/registry.h"

/* The registry's part. It never changes while that is open. */
typedef struct {
    tstop_quota *quota; /* NULL if stops are not kept */
    tstop_workers *copiers;
} tstop_dump_store;

/* A session's part, under its lock. One stop is copied at a time. */
typedef struct {
    tstop_task task;
    tstop_capture *copying, *next; /* either may be NULL */
    uint64_t remaining;            /* bytes of `copying` */
    unsigned hurried;              /* how many wait for the copy */
    uint64_t last_stop;            /* the id of the latest stop that the job made, kept or not */
    bool has_warned;               /* since the last stop that was kept without trouble */
} tstop_keeping;

/* Takes stock of what the restored sessions have kept. A `quota` of 0 keeps nothing new, and removes nothing.
 */
TSTOP_MUST_USE tstop_status tstop_dump_store_open(tstop_registry *registry, uint64_t quota, tstop_error *err);
/* Waits for the copies, which end once the connections have closed. */
void tstop_dump_store_close(tstop_dump_store *store);
/* The folder of a session's stops, or NULL when memory runs out. */
TSTOP_MUST_USE const char *tstop_keeping_folder(const tstop_session *session, tstop_arena *arena);

/* Starts to copy a stop, if it is one to keep. A parting job is let go afterwards. */
void tstop_keeping_offer_locked(tstop_session *session, tstop_capture *capture);
/* Blocks, so that what is being copied can be finished before the job moves on: until 3 seconds after
 * `since`, a tstop_clock_now time, or half a second if too much is left for that. */
void tstop_keeping_hurry(tstop_session *session, double since);
/* Blocks for 3 seconds at most, until the stops that the job has left are on the disk. */
void tstop_keeping_settle(tstop_session *session);
/* For a session that gets no more stops: waits for the copy, and removes all that were kept. */
void tstop_keeping_discard(tstop_session *session);

#endif
