#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>

#include "base/checked.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/nearest.h"
#include "server/rpc/json.h"
#include "server/sessions/internal.h"

static const double shutdown_seconds = 8; /* past the SIGKILL, for a process that is stuck in the kernel */

tstop_status tstop_random_id(char *out, size_t size, tstop_error *err) {
    if (getrandom(out, size, 0) != (ssize_t)size)
        return tstop_fail_errno(err, errno, "cannot make a random id");
    for (size_t i = 0; i < size - 1; i++) out[i] = "0123456789abcdef"[out[i] & 15];
    out[size - 1] = '\0';
    return TSTOP_OK;
}

tstop_status tstop_registry_name(tstop_registry *registry, tstop_session *session, tstop_error *err) {
    do {
        TSTOP_TRY(tstop_random_id(session->id, sizeof session->id, err));
    } while (tstop_names_get(&registry->by_id, session->id, NULL));
    return TSTOP_OK;
}

tstop_status tstop_registry_add(tstop_registry *registry, tstop_session *session, tstop_error *err) {
    if (tstop_names_get(&registry->by_id, session->id, NULL))
        return tstop_fail(err, TSTOP_UNAVAILABLE, "two new sessions drew the id %s. Try again", session->id);
    TSTOP_TRY(tstop_reserve(registry->sessions, registry->capacity, registry->count + 1, err));
    size_t position = registry->count;
    TSTOP_TRY(tstop_names_put(&registry->by_id, session->id, position, err));
    registry->sessions[registry->count++] = tstop_session_retain(session);
    return tstop_names_put(&registry->by_job_id, session->job_id, position, err);
}

tstop_status tstop_registry_remove(tstop_registry *registry, tstop_session *session, tstop_error *err) {
    tstop_names by_id = {0}, by_job_id = {0};
    tstop_status status = TSTOP_OK;
    size_t count = 0;
    for (size_t i = 0; i < registry->count && status == TSTOP_OK; i++) {
        const tstop_session *other = registry->sessions[i];
        if (other == session) continue;
        status = tstop_names_put(&by_id, other->id, count, err);
        if (status == TSTOP_OK) status = tstop_names_put(&by_job_id, other->job_id, count++, err);
    }
    tstop_names_release(status == TSTOP_OK ? &registry->by_id : &by_id);
    tstop_names_release(status == TSTOP_OK ? &registry->by_job_id : &by_job_id);
    if (status != TSTOP_OK) return status;
    registry->by_id = by_id;
    registry->by_job_id = by_job_id;
    for (size_t i = 0, kept = 0; i < registry->count; i++)
        if (registry->sessions[i] != session) registry->sessions[kept++] = registry->sessions[i];
    registry->count = count;
    tstop_session_release(session);
    return TSTOP_OK;
}

tstop_session *tstop_registry_get(tstop_registry *registry, const char *id) {
    size_t position;
    tstop_lock(&registry->lock);
    tstop_session *session = tstop_names_get(&registry->by_id, id, &position)
                                 ? tstop_session_retain(registry->sessions[position])
                                 : NULL;
    tstop_unlock(&registry->lock);
    return session;
}

tstop_session *tstop_registry_find_job(tstop_registry *registry, const char *job_id) {
    size_t position;
    if (!tstop_names_get(&registry->by_job_id, job_id, &position)) return NULL;
    return tstop_session_retain(registry->sessions[position]);
}

tstop_session *tstop_registry_at(tstop_registry *registry, size_t position) {
    tstop_lock(&registry->lock);
    tstop_session *session = position < registry->count ? registry->sessions[position] : NULL;
    tstop_unlock(&registry->lock);
    return session;
}

tstop_status tstop_registry_find(tstop_registry *registry, const char *id, tstop_session **out,
                                 tstop_error *err) {
    if ((*out = tstop_registry_get(registry, id))) return TSTOP_OK;
    tstop_nearest nearest = {.typed = id};
    tstop_lock(&registry->lock); /* until the nearest id has been copied, since its session may be deleted */
    for (size_t i = 0; i < registry->count; i++) tstop_nearest_offer(&nearest, registry->sessions[i]->id);
    tstop_error_set(err, TSTOP_NOT_FOUND, "there is no session \"%s\"", id);
    if (!nearest.best) tstop_error_append(err, ". session.list names them all");
    tstop_status status = tstop_nearest_suggest(&nearest, err);
    tstop_unlock(&registry->lock);
    return status;
}

json_t *tstop_registry_list(tstop_registry *registry) {
    tstop_lock(&registry->lock);
    tstop_session **sessions = calloc(registry->count + 1, sizeof(tstop_session *));
    for (size_t i = 0; sessions && i < registry->count; i++)
        sessions[i] = tstop_session_retain(registry->sessions[i]);
    tstop_unlock(&registry->lock);
    if (!sessions) return NULL;
    json_t *list = json_array();
    for (size_t i = 0; sessions[i]; i++) {
        tstop_json_push(&list, tstop_session_json(sessions[i]));
        tstop_session_release(sessions[i]);
    }
    free(sessions);
    return list;
}

tstop_broadcast *tstop_registry_broadcast(tstop_registry *registry) {
    return registry->broadcast;
}

static tstop_status restore_sessions(tstop_registry *registry, tstop_error *err) {
    json_t *rows;
    TSTOP_TRY(tstop_store_sessions(registry->store, &rows, err));
    tstop_status status = TSTOP_OK;
    for (size_t i = 0; i < json_array_size(rows) && status == TSTOP_OK; i++) {
        tstop_session *session;
        status = tstop_session_restore(registry, json_array_get(rows, i), &session, err);
        if (status == TSTOP_OK) status = tstop_registry_add(registry, session, err);
        tstop_session_release(session);
    }
    json_decref(rows);
    return status;
}

/* Nothing here can fail, so a registry that does not open has started nothing. */
static void await_jobs(tstop_registry *registry) {
    for (size_t i = 0; i < registry->count; i++) {
        tstop_session *session = registry->sessions[i];
        if (tstop_session_has_ended_locked(session)) continue;
        /* A hosted job that had said goodbye keeps what it said. */
        if (session->exit_status == TSTOP_NO_EXIT_STATUS)
            tstop_session_lose_locked(session, "the server restarted, and the job has not connected again");
        if (session->hosted) tstop_hosting_adopt(session);
    }
}

tstop_store *tstop_registry_store(tstop_registry *registry) {
    return registry->store;
}

static void announce_events(void *state) {
    const tstop_registry *registry = state;
    tstop_broadcast_wake(registry->broadcast);
    if (registry->on_events) registry->on_events(registry->on_events_state);
}

static tstop_status set_up(tstop_registry *registry, const tstop_registry_options *options,
                           tstop_error *err) {
    TSTOP_TRY(tstop_monitor_init(&registry->lock, err));
    TSTOP_TRY(tstop_monitor_init(&registry->launch_lock, err));
    registry->workers = options->workers;
    registry->exports = options->exports;
    registry->on_events = options->on_events;
    registry->on_events_state = options->on_events_state;
    registry->data_dir = tstop_arena_strdup(&registry->arena, options->data_dir);
    registry->url = tstop_arena_strdup(&registry->arena, options->url);
    registry->token = tstop_arena_strdup(&registry->arena, options->token);
    if (!registry->data_dir || !registry->url || !registry->token) return tstop_fail_no_memory(err);
    TSTOP_TRY(tstop_allowed_init(&registry->allowed, options->allowed_dirs, options->allowed_dir_count,
                                 &registry->arena, err));
    TSTOP_TRY(tstop_broadcast_new(options->workers, &registry->store, &registry->broadcast, err));
    TSTOP_TRY(tstop_store_open(options->data_dir, announce_events, registry, &registry->store, err));
    TSTOP_TRY(tstop_recent_dumps_new(options->workers, &registry->recent_dumps, err));
    TSTOP_TRY(restore_sessions(registry, err));
    return tstop_dump_store_open(registry, options->dump_quota, err);
}

tstop_status tstop_registry_open(const tstop_registry_options *options, tstop_registry **out,
                                 tstop_error *err) {
    *out = NULL;
    tstop_registry *registry = calloc(1, sizeof *registry);
    if (!registry) return tstop_fail_no_memory(err);
    tstop_status status = set_up(registry, options, err);
    if (status != TSTOP_OK) {
        tstop_registry_free(registry);
        return status;
    }
    await_jobs(registry);
    *out = registry;
    return TSTOP_OK;
}

static void end_hosted_jobs(tstop_registry *registry) {
    tstop_session *session;
    for (size_t i = 0; (session = tstop_registry_at(registry, i)); i++) {
        tstop_lock(&session->lock);
        if (session->hosting.process) {
            /* A job that has said goodbye is about to exit with its own status. */
            bool is_leaving = session->exit_status != TSTOP_NO_EXIT_STATUS;
            if (!is_leaving && session->ending == TSTOP_ENDING_NO) session->ending = TSTOP_ENDING_SHUTDOWN;
            tstop_hosting_end_locked(session, is_leaving ? 2 : 0);
        }
        tstop_unlock(&session->lock);
    }
    double deadline = tstop_clock_now() + shutdown_seconds;
    for (size_t i = 0; (session = tstop_registry_at(registry, i)); i++)
        tstop_hosting_finish(session, deadline);
}

void tstop_registry_shut_down(tstop_registry *registry) {
    tstop_lock(&registry->launch_lock);
    registry->closing = true;
    tstop_unlock(&registry->launch_lock);
    tstop_session *session;
    double since = tstop_clock_now();
    for (size_t i = 0; (session = tstop_registry_at(registry, i)); i++) tstop_keeping_hurry(session, since);
    end_hosted_jobs(registry);

    for (size_t i = 0; (session = tstop_registry_at(registry, i)); i++) {
        tstop_lock(&session->lock);
        tstop_session_lose_locked(session, "the server shut down, and the job has not connected again");
        tstop_session_wake_locked(session);
        tstop_unlock(&session->lock);
    }
    tstop_error err;
    if (tstop_store_flush(registry->store, &err) != TSTOP_OK) tstop_warn("%s", err.message);
    tstop_broadcast_close(registry->broadcast);
}

void tstop_registry_free(tstop_registry *registry) {
    if (!registry) return;
    tstop_dump_store_close(&registry->dumps);
    tstop_recent_dumps_free(registry->recent_dumps);
    tstop_store_close(registry->store);
    tstop_broadcast_free(registry->broadcast);
    for (size_t i = 0; i < registry->count; i++) tstop_session_release(registry->sessions[i]);
    free(registry->sessions);
    tstop_names_release(&registry->by_id);
    tstop_names_release(&registry->by_job_id);
    tstop_monitor_destroy(&registry->launch_lock);
    tstop_monitor_destroy(&registry->lock);
    tstop_arena_release(&registry->arena);
    free(registry);
}
