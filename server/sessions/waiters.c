/* Waits for a session that hold no thread: each is a task, due at its timeout and posted early by a change.
 */
#include <stdlib.h>

#include "base/clock.h"
#include "server/rpc/call.h"
#include "server/sessions/internal.h"

typedef struct tstop_waiter {
    struct tstop_waiter *next, **place; /* `place` is the pointer that points here */
    tstop_task task;
    tstop_session *session;
    uint64_t after_stop;
    bool awaits_start;      /* so a job that merely runs ends the wait too */
    tstop_capture *reached; /* kept from the moment of the stop, which another client may end at once */
    tstop_session_waiter *callback;
    void *state;
} tstop_waiter;

static void wake(tstop_waiter *waiter) {
    tstop_session *session = waiter->session;
    tstop_capture *capture = session->ranks[0].capture;
    if (capture && !waiter->reached && tstop_capture_stop(capture)->id > waiter->after_stop)
        waiter->reached = tstop_capture_retain(capture);
    bool has_started = waiter->awaits_start && session->state != TSTOP_SESSION_STARTING;
    if (waiter->reached || has_started || session->state == TSTOP_SESSION_LOST ||
        tstop_session_has_ended_locked(session) || session->registry->closing)
        tstop_workers_post(session->registry->workers, &waiter->task);
}

void tstop_session_wake_locked(tstop_session *session) {
    for (tstop_waiter *waiter = session->waiters; waiter; waiter = waiter->next) wake(waiter);
}

static void finish(void *context) {
    tstop_waiter *waiter = context;
    tstop_session *session = waiter->session;
    tstop_lock(&session->lock);
    *waiter->place = waiter->next;
    if (waiter->next) waiter->next->place = waiter->place;
    tstop_unlock(&session->lock);
    waiter->callback(waiter->state, session, waiter->reached);
    tstop_workers_cancel(session->registry->workers, &waiter->task);
    tstop_capture_release(waiter->reached);
    tstop_session_release(session);
    free(waiter);
}

static tstop_status add(tstop_waiter fields, double timeout, tstop_rpc_call *call, tstop_error *err) {
    tstop_waiter *waiter = malloc(sizeof *waiter);
    if (!waiter) return tstop_fail_no_memory(err);
    *waiter = fields;
    waiter->task = (tstop_task){.run = finish, .context = waiter};
    tstop_session *session = tstop_session_retain(waiter->session);
    tstop_lock(&session->lock);
    waiter->next = session->waiters;
    waiter->place = &session->waiters;
    if (waiter->next) waiter->next->place = &waiter->next;
    session->waiters = waiter;
    tstop_workers_post_at(session->registry->workers, &waiter->task, tstop_clock_now() + timeout);
    if (call) tstop_rpc_when_abandoned(call, &waiter->task);
    wake(waiter);
    tstop_unlock(&session->lock);
    return TSTOP_OK;
}

tstop_status tstop_session_wait(tstop_session *session, uint64_t after_stop, double timeout,
                                tstop_session_waiter *waiter, void *state, tstop_error *err) {
    tstop_waiter fields = {.session = session, .after_stop = after_stop, .callback = waiter, .state = state};
    return add(fields, timeout, NULL, err);
}

tstop_status tstop_session_await_start(tstop_session *session, double timeout, tstop_session_waiter *waiter,
                                       void *state, tstop_error *err) {
    tstop_waiter fields = {.session = session, .awaits_start = true, .callback = waiter, .state = state};
    return add(fields, timeout, NULL, err);
}

static void answer(void *call, tstop_session *session, tstop_capture *capture) {
    (void)capture;
    tstop_rpc_answer(call, tstop_session_json(session));
}

tstop_status tstop_session_answer_after(tstop_session *session, uint64_t after_stop, double timeout,
                                        tstop_rpc_call *call, tstop_error *err) {
    tstop_waiter fields = {.session = session, .after_stop = after_stop, .callback = answer, .state = call};
    return add(fields, timeout, call, err);
}
