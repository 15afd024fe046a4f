/* A session's state, and how it is shown. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "server/rpc/json.h"
#include "server/sessions/describe.h"
#include "server/sessions/internal.h"
#include "server/sessions/thinning.h"

enum { EXIT_INCIDENT = 3 };

const char *tstop_session_state_name(tstop_session_state state) {
    static const char *const names[] = {
        [TSTOP_SESSION_STARTING] = "starting", [TSTOP_SESSION_RUNNING] = "running",
        [TSTOP_SESSION_PAUSED] = "paused",     [TSTOP_SESSION_FINISHED] = "finished",
        [TSTOP_SESSION_FAILED] = "failed",     [TSTOP_SESSION_LOST] = "lost",
    };
    return names[state];
}

tstop_status tstop_session_new(tstop_registry *registry, const char *job_id, const char *name,
                               tstop_session **out, tstop_error *err) {
    *out = NULL;
    tstop_session *session = calloc(1, sizeof *session);
    if (!session) return tstop_fail_no_memory(err);
    session->references = 1;
    session->registry = registry;
    session->exit_status = TSTOP_NO_EXIT_STATUS;
    session->job_id = strdup(job_id);
    session->shown = json_pack("{so ss sn s{} sf sn sn sn sn ss sn}", "name", tstop_json_text(name),
                               "framework", "engine", "host", "labels", "created", tstop_clock_wall(), "loss",
                               "message", "output", "incident", "mode", "train", "evaluation");
    tstop_json_put(&session->shown, "warnings", json_array());
    tstop_status status = tstop_monitor_init(&session->lock, err);
    if (status == TSTOP_OK) status = tstop_session_grow_locked(session, 1, err);
    if (status == TSTOP_OK && !(session->job_id && session->shown)) status = tstop_fail_no_memory(err);
    if (status == TSTOP_OK)
        *out = session;
    else
        tstop_session_release(session);
    return status;
}

tstop_status tstop_session_grow_locked(tstop_session *session, size_t ranks, tstop_error *err) {
    if (ranks <= session->rank_count) return TSTOP_OK;
    tstop_rank *grown = reallocarray(session->ranks, ranks, sizeof *grown);
    if (!grown) return tstop_fail_no_memory(err);
    session->ranks = grown;
    while (session->rank_count < ranks) grown[session->rank_count++] = (tstop_rank){0};
    return TSTOP_OK;
}

tstop_session *tstop_session_retain(tstop_session *session) {
    session->references++;
    return session;
}

void tstop_session_release(tstop_session *session) {
    if (!session || --session->references > 0) return;
    for (size_t rank = 0; rank < session->rank_count; rank++) {
        tstop_capture_release(session->ranks[rank].capture);
        tstop_channel_release(session->ranks[rank].channel);
    }
    tstop_retries_free(session->retries);
    json_decref(session->shown);
    json_decref(session->probe);
    json_decref(session->log);
    tstop_monitor_destroy(&session->lock);
    free(session->ranks);
    free(session->job_id);
    free(session->opened_path);
    free(session);
}

tstop_status tstop_session_find_other(const tstop_session *session, const char *id, tstop_session **out,
                                      tstop_error *err) {
    return tstop_registry_find(session->registry, id, out, err);
}

const char *tstop_session_id(const tstop_session *session) {
    return session->id;
}

const char *tstop_session_data_dir(const tstop_session *session) {
    return session->registry->data_dir;
}

bool tstop_session_is_opened(const tstop_session *session) {
    return session->opened_path != NULL;
}

tstop_session_state tstop_session_get_state(tstop_session *session) {
    tstop_lock(&session->lock);
    tstop_session_state state = session->state;
    tstop_unlock(&session->lock);
    return state;
}

bool tstop_session_has_ended_locked(const tstop_session *session) {
    return session->state == TSTOP_SESSION_FINISHED || session->state == TSTOP_SESSION_FAILED;
}

bool tstop_session_can(tstop_session *session, const char *capability) {
    bool found = false;
    tstop_lock(&session->lock);
    const json_t *announced = json_object_get(session->probe, "capabilities");
    for (size_t i = 0; i < json_array_size(announced) && !found; i++) {
        const char *name = json_string_value(json_array_get(announced, i)); /* NULL in a damaged record */
        found = name && strcmp(name, capability) == 0;
    }
    tstop_unlock(&session->lock);
    return found;
}

bool tstop_session_predicts(tstop_session *session) {
    tstop_lock(&session->lock);
    const char *mode = tstop_json_get_text(session->shown, "mode");
    bool predicts = mode && strcmp(mode, "predict") == 0;
    tstop_unlock(&session->lock);
    return predicts;
}

json_t *tstop_session_filters(tstop_session *session) {
    tstop_lock(&session->lock);
    json_t *filters =
        session->probe ? json_deep_copy(json_object_get(session->probe, "filters")) : json_array();
    tstop_unlock(&session->lock);
    return filters;
}

void tstop_session_show_locked(tstop_session *session, const char *field, json_t *value) {
    (void)json_object_set_new(session->shown, field, value);
}

static json_t *json_locked(const tstop_session *session) {
    const tstop_capture *capture = session->ranks[0].capture;
    bool has_status = tstop_session_has_ended_locked(session) && session->exit_status != TSTOP_NO_EXIT_STATUS;
    json_t *object = json_pack("{ss ss sI sI sb}", "id", session->id, "state",
                               tstop_session_state_name(session->state), "step", (json_int_t)session->step,
                               "ranks", (json_int_t)session->rank_count, "hosted", session->hosted);
    tstop_json_put(&object, "stop",
                   capture ? tstop_describe_stop(tstop_capture_stop(capture), session->deadline)
                           : json_null());
    tstop_json_put(&object, "rate", tstop_rate_json(tstop_progress_rate(&session->progress)));
    tstop_json_put(&object, "job_id", tstop_json_text(session->job_id));
    tstop_json_put(&object, "exit_status", has_status ? json_integer(session->exit_status) : json_null());
    const json_t *capabilities = json_object_get(session->probe, "capabilities");
    tstop_json_put(&object, "capabilities", capabilities ? json_deep_copy(capabilities) : json_array());
    const char *field;
    json_t *value;
    json_object_foreach(session->shown, field, value) tstop_json_put(&object, field, json_deep_copy(value));
    return object;
}

json_t *tstop_session_json(tstop_session *session) {
    tstop_lock(&session->lock);
    json_t *object = json_locked(session);
    tstop_unlock(&session->lock);
    return object;
}

json_t *tstop_session_outline(tstop_session *session) {
    tstop_lock(&session->lock);
    json_t *outline = tstop_progress_outline(&session->progress);
    tstop_unlock(&session->lock);
    return outline;
}

void tstop_session_save_locked(tstop_session *session, const char *event, tstop_changes *changes) {
    if (session->is_deleted) return; /* Only a connection brings `changes`, and it has none. */
    tstop_changes none = {0};
    if (!changes) changes = &none;
    tstop_changes_put_session(changes, session->id, tstop_session_record_locked(session));
    if (event) tstop_changes_add_event(changes, session->id, event, json_locked(session));
    tstop_store_submit(session->registry->store, changes);
}

void tstop_session_enter_locked(tstop_session *session, tstop_session_state state, tstop_changes *changes) {
    session->state = state;
    tstop_progress_interrupt(&session->progress);
    if (state != TSTOP_SESSION_PAUSED) {
        tstop_capture_release(session->ranks[0].capture);
        session->ranks[0].capture = NULL;
    }
    if (session->log && (state == TSTOP_SESSION_LOST || tstop_session_has_ended_locked(session)))
        tstop_session_show_locked(session, "output", json_copy(session->log));
    tstop_session_save_locked(session, "session.state", changes);
    tstop_session_wake_locked(session);
}

void tstop_session_end_locked(tstop_session *session, tstop_changes *changes) {
    bool finished = session->exit_status == 0;
    if (session->ending != TSTOP_ENDING_NO && session->exit_status != EXIT_INCIDENT) {
        finished = session->ending == TSTOP_ENDING_ASKED;
        tstop_session_show_locked(
            session, "message",
            json_string(finished ? "stopped on request" : "stopped when the server shut down"));
    }
    tstop_session_enter_locked(session, finished ? TSTOP_SESSION_FINISHED : TSTOP_SESSION_FAILED, changes);
}

void tstop_session_lose_locked(tstop_session *session, const char *message) {
    if (tstop_session_has_ended_locked(session) || session->state == TSTOP_SESSION_LOST) return;
    tstop_session_show_locked(session, "message", tstop_json_text(message));
    tstop_session_enter_locked(session, TSTOP_SESSION_LOST, NULL);
}

struct tstop_exports *tstop_session_exports(const tstop_session *session) {
    return session->registry->exports;
}

tstop_status tstop_session_history(tstop_session *session, int limit, json_t **out, tstop_error *err) {
    TSTOP_TRY(tstop_store_flush(session->registry->store, err));
    return tstop_store_commands(session->registry->store, session->id, limit, out, err);
}

tstop_status tstop_session_journal(tstop_session *session, int limit, json_t **out, tstop_error *err) {
    TSTOP_TRY(tstop_store_flush(session->registry->store, err));
    return tstop_store_journal(session->registry->store, session->id, limit, out, err);
}

tstop_status tstop_session_metrics(tstop_session *session, size_t max_points, json_t **out,
                                   tstop_error *err) {
    tstop_store *store = session->registry->store;
    TSTOP_TRY(tstop_store_flush(store, err));
    tstop_thinning *thinning = tstop_thinning_new(max_points);
    if (!thinning) return tstop_fail_no_memory(err);
    tstop_status status = tstop_store_metrics(store, session->id, 0, tstop_thinning_add, thinning, err);
    *out = tstop_thinning_finish(thinning);
    if (status == TSTOP_OK) return *out ? TSTOP_OK : tstop_fail_no_memory(err);
    json_decref(*out);
    *out = NULL;
    return status;
}
