/* One job as the server knows it: its state, the stop that it is held at, and requests to its probe.
 *
 * Locking. Any thread may call anything here, except that a call which "blocks" waits for the job, and
 * belongs on a worker. Answers from jobs arrive on workers of their own, so blocked workers cannot starve
 * them. Locks are taken in this order: the registry, one session, then any one of a channel, the broadcast
 * and the store's queue. None is held across the disk, the network or a callback. Sessions and captures are
 * counted, and a capture never changes, so reading one needs no lock.
 *
 * A job has N ranks. Commands see rank 0. */
#ifndef SERVER_SESSIONS_SESSION_H
#define SERVER_SESSIONS_SESSION_H

#include <jansson.h>

#include "base/text.h"
#include "debug/trace/view.h"

struct tstop_rpc_call;

typedef struct tstop_session tstop_session;
/* What one stop captured. It can outlive the stop: its lists stay readable, and reading values then fails. */
typedef struct tstop_capture tstop_capture;

typedef enum {
    TSTOP_SESSION_STARTING,
    TSTOP_SESSION_RUNNING,
    TSTOP_SESSION_PAUSED,
    TSTOP_SESSION_FINISHED,
    TSTOP_SESSION_FAILED,
    TSTOP_SESSION_LOST,
} tstop_session_state;

/* As the API spells it: "paused". */
const char *tstop_session_state_name(tstop_session_state state);

tstop_session *tstop_session_retain(tstop_session *session);
void tstop_session_release(tstop_session *session); /* Accepts NULL. */

const char *tstop_session_id(const tstop_session *session);
struct tstop_exports *tstop_session_exports(const tstop_session *session); /* the server's, borrowed */
const char *tstop_session_data_dir(const tstop_session *session);          /* the server's */
/* Whether it was made from a file, and so never had a job. */
bool tstop_session_is_opened(const tstop_session *session);
tstop_session_state tstop_session_get_state(tstop_session *session);
/* Another session of the same server, which the caller releases. The error offers the nearest id. */
TSTOP_MUST_USE tstop_status tstop_session_find_other(const tstop_session *session, const char *id,
                                                     tstop_session **out, tstop_error *err);
/* Whether the probe announced the capability, such as "filter". */
bool tstop_session_can(tstop_session *session, const char *capability);
bool tstop_session_predicts(tstop_session *session);
/* Each returns a new reference, or NULL when memory runs out. */
json_t *tstop_session_json(tstop_session *session);    /* the API's Session */
json_t *tstop_session_outline(tstop_session *session); /* the API's Outline */
json_t *tstop_session_filters(tstop_session *session); /* the names that a Resume may give, as an array */

/* The stop that the job is held at, which the caller releases. Fails with TSTOP_STATE unless it is paused. */
TSTOP_MUST_USE tstop_status tstop_session_capture(tstop_session *session, tstop_capture **out,
                                                  tstop_error *err);
/* Any stop of the session, whatever its state: the one that it is held at, or one that was kept. A positive
 * `which` is a stop's id. 0 is the current stop, which is the held one, or else the latest that was kept, and
 * -1 is the one before that. It blocks, and the caller releases `*out`. Fails with TSTOP_NOT_FOUND, or with
 * TSTOP_STATE if there is no current stop. */
TSTOP_MUST_USE tstop_status tstop_session_find_stop(tstop_session *session, int64_t which,
                                                    tstop_capture **out, tstop_error *err);
/* Yields an array of the API's KeptStops, oldest first. It reads the disk. */
TSTOP_MUST_USE tstop_status tstop_session_list_stops(tstop_session *session, json_t **out, tstop_error *err);
/* Borrowed from the capture. Reading values through it blocks. */
const tstop_view *tstop_capture_view(const tstop_capture *capture);
tstop_capture *tstop_capture_retain(tstop_capture *capture);
void tstop_capture_release(tstop_capture *capture); /* Accepts NULL. */

/* Blocks, first for a few seconds at most while the stop is still being copied. Of several calls for one stop
 * at most one succeeds, and the others fail with TSTOP_STATE. After a success the session is no longer at
 * that stop. */
TSTOP_MUST_USE tstop_status tstop_session_resume(tstop_session *session, const Tstop__Resume *resume,
                                                 tstop_error *err);
/* For a request other than a Resume that may end a stop. The first blocks, for a few seconds at most, while
 * the stop is still being copied. The second notes that the job has left it. */
void tstop_session_keep_stop(tstop_session *session);
void tstop_session_leave_stop(tstop_session *session, uint64_t stop_id);
/* Blocks until the probe answers, which it must do with `expected` or a Failure. The caller frees `*answer`
 * with tstop_wire_free. `answer` may be NULL. */
TSTOP_MUST_USE tstop_status tstop_session_ask(tstop_session *session, Tstop__ServerMessage request,
                                              Tstop__ProbeMessage__BodyCase expected,
                                              Tstop__ProbeMessage **answer, tstop_error *err);
/* Blocks until the job has heard, not until it has stopped. */
TSTOP_MUST_USE tstop_status tstop_session_pause(tstop_session *session, tstop_error *err);
/* Starts the deadline of the pause again, if there is one. It does not wait for the job. */
void tstop_session_extend(tstop_session *session);

/* Asks the job to end without committing another step, once the copy of its stop has had its few seconds. A
 * hosted job that does not is sent SIGTERM, then SIGKILL. It does nothing to a job that has ended. */
TSTOP_MUST_USE tstop_status tstop_session_stop(tstop_session *session, tstop_error *err);
/* Removes a session that has ended or is lost from the registry and the data folder. Fails with TSTOP_STATE
 * for any other. It blocks. */
TSTOP_MUST_USE tstop_status tstop_session_delete(tstop_session *session, tstop_error *err);
/* Adds an event about the session, and takes over `data`. */
void tstop_session_report(tstop_session *session, const char *type, json_t *data);
/* Yields an array of its last `limit` "command" events, oldest first. It reads the disk. */
TSTOP_MUST_USE tstop_status tstop_session_history(tstop_session *session, int limit, json_t **out,
                                                  tstop_error *err);
/* As tstop_store_journal. It reads the disk. */
TSTOP_MUST_USE tstop_status tstop_session_journal(tstop_session *session, int limit, json_t **out,
                                                  tstop_error *err);
typedef struct {
    size_t limit; /* in bytes */
    size_t
        cursor; /* going in, where the last reading's whole lines ended, or 0. Coming out, where these do */
    bool continues; /* coming out: the text begins at the cursor that went in */
} tstop_log_reading;
/* Appends the end of a hosted job's output, or the few lines that another job last sent, as printable text.
 * It reads the disk. */
TSTOP_MUST_USE tstop_status tstop_session_log(tstop_session *session, tstop_log_reading *reading,
                                              tstop_text *out, tstop_error *err);
/* Yields the API's Metrics, thinned to about `max_points` steps. It reads the disk. */
TSTOP_MUST_USE tstop_status tstop_session_metrics(tstop_session *session, size_t max_points, json_t **out,
                                                  tstop_error *err);

/* `capture` is the stop that was reached, or NULL if the job ended, was lost, or the wait was given up. Both
 * are borrowed for the call. */
typedef void tstop_session_waiter(void *state, tstop_session *session, tstop_capture *capture);

/* Calls `waiter` once, on a worker: when the job is at a stop whose id is above `after_stop`, or has ended or
 * been lost, or after `timeout` seconds (INFINITY for none), or when the server shuts down. That may be at
 * once. The wait holds no thread. After a failure `waiter` is not called. */
TSTOP_MUST_USE tstop_status tstop_session_wait(tstop_session *session, uint64_t after_stop, double timeout,
                                               tstop_session_waiter *waiter, void *state, tstop_error *err);
/* The same wait, which ends as soon as the session is no longer starting. */
TSTOP_MUST_USE tstop_status tstop_session_await_start(tstop_session *session, double timeout,
                                                      tstop_session_waiter *waiter, void *state,
                                                      tstop_error *err);
/* The wait of tstop_session_wait, which answers `call` with the Session, and is given up if the caller goes
 * away. */
TSTOP_MUST_USE tstop_status tstop_session_answer_after(tstop_session *session, uint64_t after_stop,
                                                       double timeout, struct tstop_rpc_call *call,
                                                       tstop_error *err);

#endif
