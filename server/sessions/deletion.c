/* Deleting a session: first from the registry, so that nothing more is added to it, then from the disk. */
#include "base/file.h"
#include "server/sessions/internal.h"

static tstop_status check_is_over_locked(const tstop_session *session, tstop_error *err) {
    if (session->is_deleted)
        return tstop_fail(err, TSTOP_NOT_FOUND, "there is no session \"%s\"", session->id);
    if (session->hosting.process && session->state == TSTOP_SESSION_LOST)
        return tstop_fail(err, TSTOP_STATE, "the job of session %s still runs. Stop it first", session->id);
    if (tstop_session_has_ended_locked(session) || session->state == TSTOP_SESSION_LOST) return TSTOP_OK;
    return tstop_fail(err, TSTOP_STATE, "session %s is %s. Stop it first", session->id,
                      tstop_session_state_name(session->state));
}

/* A rank with no channel can report nothing. */
static void cut_off_locked(tstop_session *session) {
    session->is_deleted = true;
    for (size_t i = 0; i < session->rank_count; i++) {
        tstop_rank *rank = &session->ranks[i];
        if (rank->channel) tstop_channel_close(rank->channel);
        tstop_channel_release(rank->channel);
        rank->channel = NULL;
    }
}

static tstop_status unlist(tstop_session *session, tstop_error *err) {
    tstop_registry *registry = session->registry;
    tstop_lock(&registry->launch_lock);
    tstop_lock(&registry->lock);
    tstop_lock(&session->lock);
    tstop_status status = registry->closing
                              ? tstop_fail(err, TSTOP_UNAVAILABLE, "the server is shutting down")
                              : check_is_over_locked(session, err);
    if (status == TSTOP_OK) status = tstop_registry_remove(registry, session, err);
    if (status == TSTOP_OK) cut_off_locked(session);
    tstop_unlock(&session->lock);
    tstop_unlock(&registry->lock);
    tstop_unlock(&registry->launch_lock);
    return status;
}

static tstop_status remove_files(tstop_session *session, tstop_error *err) {
    tstop_keeping_discard(session);
    tstop_text folder = {0};
    tstop_session_folder(session, &folder);
    tstop_status status = tstop_text_status(&folder, err);
    if (status == TSTOP_OK) status = tstop_remove_tree(folder.bytes, err);
    tstop_text_release(&folder);
    return status;
}

static tstop_status remove_rows(const tstop_session *session, tstop_error *err) {
    tstop_changes changes = {0};
    tstop_changes_delete_session(&changes, session->id);
    tstop_changes_add_event(&changes, session->id, "session.deleted", json_object());
    if (!tstop_store_submit(session->registry->store, &changes)) return tstop_fail_no_memory(err);
    return tstop_store_flush(session->registry->store, err);
}

tstop_status tstop_session_delete(tstop_session *session, tstop_error *err) {
    TSTOP_TRY(unlist(session, err));
    tstop_hosting_finish(session, 0);
    /* Files go first: that frees a full disk, and a crash in between leaves a session to delete again. */
    tstop_error leftover;
    bool is_clean = remove_files(session, &leftover) == TSTOP_OK;
    TSTOP_TRY(remove_rows(session, err));
    if (is_clean) return TSTOP_OK;
    *err = leftover;
    tstop_error_append(err, ". Session %s was deleted all the same, so remove that by hand", session->id);
    return tstop_error_status(err);
}
