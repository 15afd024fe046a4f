#include "server/sessions/keeping.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/log.h"
#include "debug/dump/dump.h"
#include "debug/dump/writer.h"
#include "server/rpc/json.h"
#include "server/sessions/internal.h"

enum {
    HOPELESS_BYTES = 1 << 30,
    POLITE_CHUNK_BYTES = 256 << 10, /* A command's first read waits behind one chunk at most. */
};
static const double patient_seconds = 3, brief_seconds = 0.5;
/* The copy stands aside for so long after each of a command's reads, since more of them usually follow. */
static const double yield_seconds = 0.1;

const char *tstop_keeping_folder(const tstop_session *session, tstop_arena *arena) {
    return tstop_arena_format(arena, "%s/sessions/%s/stops", session->registry->data_dir, session->id);
}

static tstop_status adopt_stops(tstop_quota *quota, const tstop_session *session, tstop_error *err) {
    tstop_arena arena = {0};
    tstop_series shelf = {0};
    const char *folder = tstop_keeping_folder(session, &arena);
    tstop_status status = folder ? tstop_shelf_read(folder, &shelf, err) : tstop_fail_no_memory(err);
    if (status == TSTOP_OK) status = tstop_quota_adopt(quota, &shelf, err);
    tstop_series_release(&shelf);
    tstop_arena_release(&arena);
    return status;
}

tstop_status tstop_dump_store_open(tstop_registry *registry, uint64_t quota, tstop_error *err) {
    tstop_dump_store *store = &registry->dumps;
    if (quota == 0) return TSTOP_OK;
    TSTOP_TRY(tstop_quota_new(quota, &store->quota, err));
    for (size_t i = 0; i < registry->count; i++)
        if (adopt_stops(store->quota, registry->sessions[i], err) != TSTOP_OK) tstop_warn("%s", err->message);
    tstop_quota_enforce(store->quota);
    return tstop_workers_start(&store->copiers, err);
}

void tstop_dump_store_close(tstop_dump_store *store) {
    tstop_workers_free(store->copiers);
    tstop_quota_free(store->quota);
}

static size_t pace(void *state, uint64_t remaining) {
    tstop_session *session = state;
    tstop_keeping *keeping = &session->keeping;
    tstop_lock(&session->lock);
    keeping->remaining = remaining;
    for (double until;
         !keeping->hurried && keeping->copying == session->ranks[0].capture &&
         (until = tstop_capture_last_read(keeping->copying) + yield_seconds) > tstop_clock_now();)
        tstop_wait(&session->lock, until);
    size_t chunk = keeping->hurried ? TSTOP_WIRE_MAX_CHUNK : POLITE_CHUNK_BYTES;
    tstop_unlock(&session->lock);
    return chunk;
}

static bool holds_all_of(const char *path, const Tstop__Stop *stop) {
    tstop_dump_label label;
    tstop_error err;
    bool holds = tstop_dump_peek(path, &label, &err) == TSTOP_OK && label.is_complete &&
                 label.stop->stop->run->number == stop->run->number &&
                 label.stop->stop->computed == stop->computed;
    tstop_dump_label_release(&label);
    return holds;
}

/* A job that connects again repeats its stop. Anything else from that id on is of a job that has started its
 * count again unnoticed, and goes, so that an id never has two meanings. */
static tstop_status clear_way(const tstop_dump_options *options, const Tstop__Stop *stop, bool *is_kept,
                              tstop_error *err) {
    tstop_series shelf;
    tstop_status status = tstop_shelf_read(options->folder, &shelf, err);
    size_t first = status == TSTOP_OK ? tstop_series_count_before(&shelf, stop->id) : shelf.count;
    *is_kept = first + 1 == shelf.count && shelf.files[first].number == stop->id &&
               holds_all_of(shelf.files[first].path, stop);
    for (size_t i = first; i < shelf.count && !*is_kept; i++)
        tstop_quota_remove(options->quota, shelf.files[i].path);
    tstop_series_release(&shelf);
    return status;
}

static const char *copy_shown(tstop_session *session, const char *field, tstop_arena *arena) {
    tstop_lock(&session->lock);
    const char *text = tstop_json_get_text(session->shown, field);
    text = tstop_arena_strdup(arena, text ? text : "");
    tstop_unlock(&session->lock);
    return text;
}

static tstop_status copy(tstop_session *session, tstop_capture *capture, tstop_arena *arena,
                         tstop_error *err) {
    tstop_dump_options options = {.folder = tstop_keeping_folder(session, arena),
                                  .name = copy_shown(session, "name", arena),
                                  .framework = copy_shown(session, "framework", arena),
                                  .quota = session->registry->dumps.quota,
                                  .pace = pace,
                                  .state = session};
    if (!options.folder || !options.name || !options.framework) return tstop_fail_no_memory(err);
    tstop_view view = tstop_capture_background_view(capture);
    bool is_kept;
    TSTOP_TRY(clear_way(&options, view.stop, &is_kept, err));
    return is_kept ? TSTOP_OK : tstop_dump_write(&view, &options, err);
}

static void let_go_locked(const tstop_session *session, const Tstop__Stop *stop) {
    if (stop->parting) tstop_session_tell_end_locked(session, stop->id);
}

/* The session lives until the copiers have ended, or until tstop_keeping_discard has returned. */
static void copy_next(void *context) {
    tstop_session *session = context;
    tstop_keeping *keeping = &session->keeping;
    tstop_lock(&session->lock);
    tstop_capture *capture = keeping->copying = keeping->next;
    keeping->next = NULL;
    keeping->remaining = 0;
    tstop_unlock(&session->lock);

    tstop_arena arena = {0};
    tstop_error err;
    bool has_failed = copy(session, capture, &arena, &err) != TSTOP_OK;
    tstop_arena_release(&arena);

    tstop_lock(&session->lock);
    bool warns = has_failed && !keeping->has_warned;
    keeping->has_warned = has_failed;
    keeping->copying = NULL;
    let_go_locked(session, tstop_capture_stop(capture));
    tstop_notify(&session->lock);
    tstop_unlock(&session->lock);
    if (warns)
        tstop_warn("cannot keep all of stop %" PRIu64 " of session %s: %s. The job is not affected",
                   tstop_capture_stop(capture)->id, session->id, err.message);
    tstop_capture_release(capture);
}

void tstop_keeping_offer_locked(tstop_session *session, tstop_capture *capture) {
    tstop_keeping *keeping = &session->keeping;
    const Tstop__Stop *stop = tstop_capture_stop(capture);
    keeping->last_stop = stop->id;
    if (!session->registry->dumps.quota || stop->stepper) {
        let_go_locked(session, stop);
        return;
    }
    /* If the disk is a whole stop behind, the one in between is lost. */
    bool is_posted = keeping->next != NULL;
    tstop_capture_release(keeping->next);
    keeping->next = tstop_capture_retain(capture);
    if (!keeping->task.run) keeping->task = (tstop_task){.run = copy_next, .context = session};
    if (!is_posted) tstop_workers_post(session->registry->dumps.copiers, &keeping->task);
}

void tstop_keeping_hurry(tstop_session *session, double since) {
    tstop_keeping *keeping = &session->keeping;
    tstop_lock(&session->lock);
    keeping->hurried++;
    tstop_notify(&session->lock);
    while ((keeping->copying || keeping->next) && tstop_wait(&session->lock, since + brief_seconds)) {
    }
    while ((keeping->copying || keeping->next) && keeping->remaining <= HOPELESS_BYTES &&
           tstop_wait(&session->lock, since + patient_seconds)) {
    }
    keeping->hurried--;
    tstop_unlock(&session->lock);
}

static bool is_behind_locked(const tstop_session *session) {
    const tstop_capture *held = session->ranks[0].capture;
    const tstop_keeping *keeping = &session->keeping;
    return (keeping->copying && keeping->copying != held) || (keeping->next && keeping->next != held);
}

void tstop_keeping_settle(tstop_session *session) {
    double deadline = tstop_clock_now() + patient_seconds;
    tstop_lock(&session->lock);
    while (is_behind_locked(session) && tstop_wait(&session->lock, deadline)) {
    }
    tstop_unlock(&session->lock);
}

void tstop_keeping_discard(tstop_session *session) {
    const tstop_dump_store *store = &session->registry->dumps;
    tstop_keeping *keeping = &session->keeping;
    if (!store->quota) return;
    tstop_lock(&session->lock);
    while (keeping->copying || keeping->next) tstop_wait(&session->lock, INFINITY);
    tstop_unlock(&session->lock);
    tstop_workers_retire(store->copiers, &keeping->task);

    /* If they cannot be listed, the quota counts them until their turn comes to make way. */
    tstop_arena arena = {0};
    tstop_series shelf = {0};
    tstop_error err;
    const char *folder = tstop_keeping_folder(session, &arena);
    if (folder && tstop_shelf_read(folder, &shelf, &err) == TSTOP_OK)
        for (size_t i = 0; i < shelf.count; i++) tstop_quota_remove(store->quota, shelf.files[i].path);
    tstop_series_release(&shelf);
    tstop_arena_release(&arena);
}
