/* The insides of the registry and of a session, for the files of this folder. session.h has the locking
 * rules. A function whose name ends in _locked is called with the session's lock held, or before any other
 * thread can reach the session. */
#ifndef SERVER_SESSIONS_INTERNAL_H
#define SERVER_SESSIONS_INTERNAL_H

#include <stdatomic.h>

#include "base/thread.h"
#include "server/rpc/workers.h"
#include "server/sessions/allowed.h"
#include "server/sessions/broadcast.h"
#include "server/sessions/capture.h"
#include "server/sessions/keeping.h"
#include "server/sessions/process.h"
#include "server/sessions/progress.h"
#include "server/sessions/recent_dumps.h"
#include "server/sessions/registry.h"
#include "server/store/store.h"

enum { TSTOP_SESSION_ID_LENGTH = 6, TSTOP_MAX_RANKS = 4096, TSTOP_NO_EXIT_STATUS = -1 };

struct tstop_registry {
    /* These never change while it is open. */
    tstop_arena arena;
    const char *data_dir, *url, *token;
    tstop_allowed allowed;
    tstop_workers *workers;
    struct tstop_exports *exports;
    tstop_store *store;
    tstop_broadcast *broadcast;
    tstop_store_listener *on_events;
    void *on_events_state;
    tstop_recent_dumps *recent_dumps;
    tstop_dump_store dumps;

    atomic_bool closing;
    tstop_monitor launch_lock; /* held throughout a launch or a removal, and before any other */

    tstop_monitor lock;       /* guards the rest */
    tstop_session **sessions; /* oldest first, with a reference to each */
    size_t count, capacity;
    tstop_names by_id, by_job_id;
};

typedef struct {
    tstop_channel *channel; /* NULL while it is not connected */
    tstop_capture *capture; /* NULL unless it is held */
    uint64_t sequence;      /* the last that has been given to the store */
} tstop_rank;

/* Why the server is ending a job. */
typedef enum { TSTOP_ENDING_NO, TSTOP_ENDING_ASKED, TSTOP_ENDING_SHUTDOWN } tstop_ending;

/* The process of a hosted job. */
typedef struct {
    tstop_process *process; /* NULL once it has been reaped, or if it could not be adopted */
    tstop_process_identity identity;
    tstop_task check;
    double terminate_at, kill_at, grace_until; /* tstop_clock_now times, or 0 */
} tstop_hosting;

struct tstop_session {
    atomic_uint references;
    /* These never change once it is in the registry. */
    tstop_registry *registry;
    char id[TSTOP_SESSION_ID_LENGTH + 1];
    char *job_id;
    bool hosted;
    char *opened_path; /* of the dumps that it was made from, or NULL if it has a job */

    tstop_monitor lock; /* guards the rest */
    tstop_session_state state;
    /* The fields of the API's Session that the server only keeps and shows, such as "name" and "incident". It
     * is copied before it leaves the lock. */
    json_t *shown;
    json_t *probe;   /* {"capabilities", "filters", "pid"}, from rank 0's Hello, and later "instruments" */
    json_t *log;     /* the latest lines that a job which is not hosted has sent, as a string, or NULL */
    bool is_deleted; /* nothing about it is stored afterwards */
    int64_t step;
    tstop_progress progress;
    int exit_status; /* from the Goodbye or the process */
    tstop_rank *ranks;
    size_t rank_count; /* at least 1 */
    double deadline;   /* of the pause, in seconds since 1970 */
    uint64_t resuming; /* the stop for which a Resume is on its way, or 0 */
    tstop_ending ending;
    tstop_hosting hosting;
    tstop_keeping keeping;
    struct tstop_waiter *waiters;
    struct tstop_retry *retries;
};

/* --- registry.c */

/* The session of a job id, or NULL. The caller releases it. Call these four with the registry's lock held.
 */
tstop_session *tstop_registry_find_job(tstop_registry *registry, const char *job_id);
/* Gives a new session an id that no other has. */
TSTOP_MUST_USE tstop_status tstop_registry_name(tstop_registry *registry, tstop_session *session,
                                                tstop_error *err);
/* Takes a reference of its own. */
TSTOP_MUST_USE tstop_status tstop_registry_add(tstop_registry *registry, tstop_session *session,
                                               tstop_error *err);
/* Drops that reference, so the caller holds another, and the launch lock. A failure changes nothing. */
TSTOP_MUST_USE tstop_status tstop_registry_remove(tstop_registry *registry, tstop_session *session,
                                                  tstop_error *err);
/* Fills `out` with random hexadecimal digits and a NUL. */
TSTOP_MUST_USE tstop_status tstop_random_id(char *out, size_t size, tstop_error *err);
/* The session at a position, borrowed from the registry, or NULL past the last. Hold the launch lock, unless
 * the registry is closing. */
tstop_session *tstop_registry_at(tstop_registry *registry, size_t position);

/* --- session.c */

/* A session that is starting, and in no registry yet. */
TSTOP_MUST_USE tstop_status tstop_session_new(tstop_registry *registry, const char *job_id, const char *name,
                                              tstop_session **out, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_session_grow_locked(tstop_session *session, size_t ranks, tstop_error *err);
bool tstop_session_has_ended_locked(const tstop_session *session);
/* Takes over `value`. If that is NULL, for want of memory, the field keeps what it showed. */
void tstop_session_show_locked(tstop_session *session, const char *field, json_t *value);
/* Submits `changes` together with the session's record and, unless it is NULL, an event of this type. */
void tstop_session_save_locked(tstop_session *session, const char *event, tstop_changes *changes);
/* Every change of state goes through here. It drops rank 0's capture unless the state is paused, saves the
 * session with `changes`, which may be NULL, and wakes the waiters. */
void tstop_session_enter_locked(tstop_session *session, tstop_session_state state, tstop_changes *changes);
/* Enters finished or failed, by the exit status and by why the job ended. */
void tstop_session_end_locked(tstop_session *session, tstop_changes *changes);
void tstop_session_lose_locked(tstop_session *session, const char *message);

/* --- instruments.c */

/* The list that the job last sent, or else the filters of its Hello. A new reference, or NULL. */
json_t *tstop_session_instruments_locked(const tstop_session *session);
void tstop_session_restore_instruments(tstop_session *session, const json_t *list);

/* --- reports.c */

/* Whether a message of a job's history is within the limits of what the server stores. */
TSTOP_MUST_USE tstop_status tstop_report_check(const Tstop__ProbeMessage *message, tstop_error *err);

/* --- record.c */

json_t *tstop_session_record_locked(const tstop_session *session);
/* `row` is one of tstop_store_sessions. */
TSTOP_MUST_USE tstop_status tstop_session_restore(tstop_registry *registry, json_t *row, tstop_session **out,
                                                  tstop_error *err);

/* --- control.c, waiters.c, retries.c */

/* If the job was asked to end, tells its probe so. Again after each connection and stop, either of which may
 * have crossed the last request. */
void tstop_session_urge_end_locked(tstop_session *session);
/* Tells rank 0, if it is connected, to end at that stop, or wherever it is for 0. */
void tstop_session_tell_end_locked(const tstop_session *session, uint64_t stop_id);
void tstop_session_wake_locked(tstop_session *session);
void tstop_retries_free(struct tstop_retry *retries);

/* --- hosting.c */

TSTOP_MUST_USE tstop_status tstop_hosting_start(tstop_session *session, const char *const *arguments,
                                                tstop_error *err);
/* Watches the process of a restored session again, if it still lives. */
void tstop_hosting_adopt(tstop_session *session);
/* Rank 0's connection has closed. Whether that is a loss or the end, the process will show. */
void tstop_hosting_disconnected_locked(tstop_session *session);
/* Sends SIGTERM after `delay` seconds, and SIGKILL if that is not enough. */
void tstop_hosting_end_locked(tstop_session *session, double delay);
/* Blocks until the process has been reaped, or until the deadline, and stops watching it. */
void tstop_hosting_finish(tstop_session *session, double deadline);
/* Keeps the end of a ProbeMessage.log. It reaches the disk with the next change to the session. */
void tstop_session_keep_log(tstop_session *session, const char *lines);
/* Appends the path of the session's folder. */
void tstop_session_folder(const tstop_session *session, tstop_text *out);

#endif
