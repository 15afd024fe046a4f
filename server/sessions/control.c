/* Resuming, pausing and ending a job. */
#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "server/sessions/internal.h"

static const double polite_seconds = 2; /* that a hosted job gets to end by itself before a signal */

static tstop_status fail_not_paused(const tstop_session *session, tstop_error *err) {
    const char *advice = "";
    if (session->state == TSTOP_SESSION_STARTING) advice = ". Wait until it has connected";
    if (session->state == TSTOP_SESSION_RUNNING) advice = ". Type pause first";
    if (session->state == TSTOP_SESSION_LOST) advice = ". It comes back if its job connects again";
    return tstop_fail(err, TSTOP_STATE, "session %s is not paused: its state is %s%s", session->id,
                      tstop_session_state_name(session->state), advice);
}

static tstop_status retain_channel(const tstop_session *session, tstop_channel **out, tstop_error *err) {
    if (!session->ranks[0].channel)
        return tstop_fail(err, TSTOP_UNAVAILABLE, "the job of session %s is not connected", session->id);
    *out = tstop_channel_retain(session->ranks[0].channel);
    return TSTOP_OK;
}

tstop_status tstop_session_capture(tstop_session *session, tstop_capture **out, tstop_error *err) {
    tstop_lock(&session->lock);
    tstop_capture *capture = session->ranks[0].capture;
    *out = capture ? tstop_capture_retain(capture) : NULL;
    tstop_status status = capture ? TSTOP_OK : fail_not_paused(session, err);
    tstop_unlock(&session->lock);
    return status;
}

static bool is_at(const tstop_session *session, uint64_t stop_id) {
    return session->ranks[0].capture && tstop_capture_stop(session->ranks[0].capture)->id == stop_id;
}

static tstop_status claim_stop(tstop_session *session, uint64_t stop_id, tstop_channel **channel,
                               tstop_error *err) {
    if (!is_at(session, stop_id) || session->resuming == stop_id)
        return tstop_fail(err, TSTOP_STATE,
                          "session %s has left stop %" PRIu64 ": another command or its deadline came first",
                          session->id, stop_id);
    TSTOP_TRY(retain_channel(session, channel, err));
    session->resuming = stop_id;
    return TSTOP_OK;
}

static Tstop__ServerMessage resume_request(Tstop__Resume *resume) {
    Tstop__ServerMessage request = TSTOP__SERVER_MESSAGE__INIT;
    request.body_case = TSTOP__SERVER_MESSAGE__BODY_RESUME;
    request.resume = resume;
    return request;
}

tstop_status tstop_session_resume(tstop_session *session, const Tstop__Resume *resume, tstop_error *err) {
    Tstop__Resume body = *resume;
    tstop_channel *channel = NULL;
    tstop_lock(&session->lock);
    tstop_status status = claim_stop(session, body.stop_id, &channel, err);
    tstop_ending before = session->ending;
    bool ends = status == TSTOP_OK && body.mode == TSTOP__RESUME__MODE__END && before == TSTOP_ENDING_NO;
    if (ends) session->ending = TSTOP_ENDING_ASKED; /* now, since the Goodbye may be handled before we wake */
    tstop_unlock(&session->lock);
    if (status != TSTOP_OK) return status;

    tstop_keeping_hurry(session, tstop_clock_now());
    status = tstop_channel_ask(channel, resume_request(&body), TSTOP__PROBE_MESSAGE__BODY_DONE, NULL, err);
    tstop_channel_release(channel);

    tstop_lock(&session->lock);
    if (session->resuming == body.stop_id) session->resuming = 0;
    if (status != TSTOP_OK && ends && session->ending == TSTOP_ENDING_ASKED) session->ending = before;
    /* The job may be at its next stop already. */
    if (status == TSTOP_OK && is_at(session, body.stop_id))
        tstop_session_enter_locked(session, TSTOP_SESSION_RUNNING, NULL);
    tstop_unlock(&session->lock);
    return status;
}

void tstop_session_keep_stop(tstop_session *session) {
    tstop_keeping_hurry(session, tstop_clock_now());
}

void tstop_session_leave_stop(tstop_session *session, uint64_t stop_id) {
    tstop_lock(&session->lock);
    if (is_at(session, stop_id)) tstop_session_enter_locked(session, TSTOP_SESSION_RUNNING, NULL);
    tstop_unlock(&session->lock);
}

tstop_status tstop_session_ask(tstop_session *session, Tstop__ServerMessage request,
                               Tstop__ProbeMessage__BodyCase expected, Tstop__ProbeMessage **answer,
                               tstop_error *err) {
    tstop_channel *channel = NULL;
    tstop_lock(&session->lock);
    tstop_status status = retain_channel(session, &channel, err);
    tstop_unlock(&session->lock);
    if (status == TSTOP_OK) status = tstop_channel_ask(channel, request, expected, answer, err);
    tstop_channel_release(channel);
    return status;
}

tstop_status tstop_session_pause(tstop_session *session, tstop_error *err) {
    Tstop__Pause pause = TSTOP__PAUSE__INIT;
    Tstop__ServerMessage request = TSTOP__SERVER_MESSAGE__INIT;
    request.body_case = TSTOP__SERVER_MESSAGE__BODY_PAUSE;
    request.pause = &pause;
    return tstop_session_ask(session, request, TSTOP__PROBE_MESSAGE__BODY_DONE, NULL, err);
}

void tstop_session_extend(tstop_session *session) {
    tstop_lock(&session->lock);
    const tstop_rank *rank = &session->ranks[0];
    if (rank->capture && rank->channel && isfinite(session->deadline)) {
        const Tstop__Stop *stop = tstop_capture_stop(rank->capture);
        Tstop__Extend extend = TSTOP__EXTEND__INIT;
        extend.stop_id = stop->id;
        Tstop__ServerMessage request = TSTOP__SERVER_MESSAGE__INIT;
        request.body_case = TSTOP__SERVER_MESSAGE__BODY_EXTEND;
        request.extend = &extend;
        tstop_channel_tell(rank->channel, request);
        session->deadline = tstop_clock_wall() + fmax(stop->extension, stop->timeout);
    }
    tstop_unlock(&session->lock);
}

void tstop_session_tell_end_locked(const tstop_session *session, uint64_t stop_id) {
    Tstop__Resume resume = TSTOP__RESUME__INIT;
    resume.mode = TSTOP__RESUME__MODE__END;
    resume.stop_id = stop_id;
    if (session->ranks[0].channel) tstop_channel_tell(session->ranks[0].channel, resume_request(&resume));
}

void tstop_session_urge_end_locked(tstop_session *session) {
    const tstop_capture *capture = session->ranks[0].capture;
    if (session->ending == TSTOP_ENDING_ASKED)
        tstop_session_tell_end_locked(session, capture ? tstop_capture_stop(capture)->id : 0);
}

static tstop_status stop_locked(tstop_session *session, bool can_pause, tstop_error *err) {
    if (tstop_session_has_ended_locked(session)) return TSTOP_OK;
    bool is_connected = session->ranks[0].channel != NULL;
    if (session->hosting.process)
        tstop_hosting_end_locked(session, is_connected ? polite_seconds : 0);
    else if (!is_connected)
        return tstop_fail(
            err, TSTOP_STATE,
            "the job of session %s is not connected. If it still runs, end it on its own machine",
            session->id);
    else if (!can_pause)
        return tstop_fail(err, TSTOP_UNSUPPORTED,
                          "the probe of session %s cannot pause its job, so end it on its own machine",
                          session->id);
    session->ending = TSTOP_ENDING_ASKED;
    tstop_session_urge_end_locked(session);
    return TSTOP_OK;
}

tstop_status tstop_session_stop(tstop_session *session, tstop_error *err) {
    tstop_keeping_hurry(session, tstop_clock_now());
    bool can_pause = tstop_session_can(session, "pause");
    tstop_lock(&session->lock);
    tstop_status status = stop_locked(session, can_pause, err);
    tstop_unlock(&session->lock);
    return status;
}

void tstop_session_report(tstop_session *session, const char *type, json_t *data) {
    tstop_changes changes = {0};
    tstop_lock(&session->lock);
    if (session->is_deleted)
        json_decref(data);
    else
        tstop_changes_add_event(&changes, session->id, type, data);
    tstop_store_submit(session->registry->store, &changes);
    tstop_unlock(&session->lock);
}
