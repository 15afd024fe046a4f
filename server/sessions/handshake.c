/* How a connection joins a session, and leaves it. */
#include <string.h>

#include "server/rpc/json.h"
#include "server/sessions/connection.h"
#include "server/sessions/describe.h"

enum { MAX_JOB_ID_BYTES = 128 };

static size_t count_ranks(const Tstop__Hello *hello) {
    return hello->ranks ? hello->ranks : 1;
}

static tstop_status check_hello(const Tstop__ProbeMessage *message, tstop_error *err) {
    const Tstop__Hello *hello = message->hello;
    if (hello->protocol_version != TSTOP_WIRE_VERSION)
        return tstop_fail(err, TSTOP_VERSION,
                          "the probe speaks protocol version %u, and this server version %d. Upgrade the %s",
                          hello->protocol_version, TSTOP_WIRE_VERSION,
                          hello->protocol_version > TSTOP_WIRE_VERSION ? "server" : "probe");
    if (!message->job_id[0] || strlen(message->job_id) > MAX_JOB_ID_BYTES)
        return tstop_fail(err, TSTOP_CORRUPT, "a job_id must have from 1 to %d bytes", MAX_JOB_ID_BYTES);
    if (hello->ranks > TSTOP_MAX_RANKS)
        return tstop_fail(err, TSTOP_LIMIT, "the job has %u ranks, and the limit is %d", hello->ranks,
                          TSTOP_MAX_RANKS);
    if (message->rank >= count_ranks(hello))
        return tstop_fail(err, TSTOP_CORRUPT, "there is no rank %u in a job of %zu", message->rank,
                          count_ranks(hello));
    return TSTOP_OK;
}

/* A job that has ended may connect once more, if its Goodbye was not acknowledged. Another process under the
 * same job id is the job started again. So is one that takes over from a job that had stops, whose ids it
 * would repeat. */
static bool is_started_again(tstop_session *session, const Tstop__ProbeMessage *message) {
    tstop_lock(&session->lock);
    bool again = (tstop_session_has_ended_locked(session) || session->keeping.last_stop > 0) &&
                 !session->hosted && message->rank == 0 &&
                 message->hello->pid != json_integer_value(json_object_get(session->probe, "pid"));
    tstop_unlock(&session->lock);
    return again;
}

static void show_hello(tstop_session *session, const Tstop__Hello *hello) {
    if (!session->hosted && hello->name[0])
        tstop_session_show_locked(session, "name", tstop_json_text(hello->name));
    if (!session->hosted && hello->mode[0])
        tstop_session_show_locked(session, "mode", tstop_json_text(hello->mode));
    tstop_session_show_locked(session, "framework", tstop_json_text(hello->framework));
    tstop_session_show_locked(session, "host", tstop_json_text(hello->host[0] ? hello->host : NULL));
    tstop_session_show_locked(session, "labels", tstop_describe_pairs(hello->labels, hello->n_labels));
    json_decref(session->probe);
    session->probe = json_pack("{sI}", "pid", (json_int_t)hello->pid);
    tstop_json_put(&session->probe, "capabilities",
                   tstop_json_texts((const char *const *)hello->capabilities, hello->n_capabilities));
    tstop_json_put(&session->probe, "filters",
                   tstop_json_texts((const char *const *)hello->filters, hello->n_filters));
}

static tstop_status add_session(tstop_registry *registry, const Tstop__ProbeMessage *message,
                                tstop_session **out, tstop_error *err) {
    TSTOP_TRY(tstop_session_new(registry, message->job_id, message->job_id, out, err));
    tstop_session *session = *out;
    show_hello(session, message->hello);
    TSTOP_TRY(tstop_session_grow_locked(session, count_ranks(message->hello), err));
    TSTOP_TRY(tstop_registry_name(registry, session, err));
    TSTOP_TRY(tstop_registry_add(registry, session, err));
    tstop_session_save_locked(session, "session.created", NULL); /* nobody else can reach it yet */
    return TSTOP_OK;
}

/* The caller releases `*out`, after a failure too. */
static tstop_status find_or_add(tstop_registry *registry, const Tstop__ProbeMessage *message,
                                tstop_session **out, tstop_error *err) {
    tstop_status status = TSTOP_OK;
    tstop_lock(&registry->lock);
    *out = tstop_registry_find_job(registry, message->job_id);
    if (registry->closing && !(*out && (*out)->hosted)) {
        status = tstop_fail(err, TSTOP_UNAVAILABLE, "the server is shutting down");
    } else if (!*out || is_started_again(*out, message)) {
        tstop_session_release(*out);
        status = add_session(registry, message, out, err);
    }
    tstop_unlock(&registry->lock);
    return status;
}

static void welcome(tstop_channel *channel, tstop_session *session, uint64_t sequence) {
    Tstop__Welcome body = TSTOP__WELCOME__INIT;
    body.protocol_version = TSTOP_WIRE_VERSION;
    body.session_id = session->id;
    body.sequence = sequence;
    Tstop__ServerMessage message = TSTOP__SERVER_MESSAGE__INIT;
    message.body_case = TSTOP__SERVER_MESSAGE__BODY_WELCOME;
    message.welcome = &body;
    tstop_channel_send(channel, &message);
}

static void join_locked(const tstop_connection *connection, const Tstop__Hello *hello, uint64_t stored) {
    tstop_session *session = connection->session;
    tstop_rank *rank = &session->ranks[connection->rank];
    if (rank->channel) tstop_channel_close(rank->channel); /* the probe noticed its death before we did */
    tstop_channel_release(rank->channel);
    rank->channel = tstop_channel_retain(connection->channel);
    welcome(rank->channel, session, stored);
    bool has_left = tstop_session_has_ended_locked(session) || session->exit_status != TSTOP_NO_EXIT_STATUS;
    if (connection->rank != 0 || has_left) return;

    show_hello(session, hello);
    tstop_session_show_locked(session, "message", json_null());
    tstop_session_show_locked(session, "output", json_null());
    session->hosting.grace_until = 0;
    /* A job that is held is starting until its Stop has come. */
    tstop_session_enter_locked(session, hello->stop_id ? TSTOP_SESSION_STARTING : TSTOP_SESSION_RUNNING,
                               NULL);
    tstop_session_urge_end_locked(session);
}

tstop_status tstop_connection_greet(tstop_connection *connection, const Tstop__ProbeMessage *message,
                                    tstop_error *err) {
    TSTOP_TRY(check_hello(message, err));
    TSTOP_TRY(find_or_add(connection->registry, message, &connection->session, err));
    tstop_session *session = connection->session;
    tstop_lock(&session->lock);
    tstop_status status = tstop_session_grow_locked(session, count_ranks(message->hello), err);
    if (status == TSTOP_OK) connection->rank = message->rank;
    uint64_t stored = session->ranks[connection->rank].sequence;
    tstop_unlock(&session->lock);
    if (status != TSTOP_OK) return status;

    /* A Welcome acknowledges. With a disk that refuses, the job can still be debugged, and keeps its
     * messages. */
    if (stored > 0 && tstop_store_flush(connection->registry->store, err) != TSTOP_OK) stored = 0;
    tstop_lock(&session->lock);
    if (session->is_deleted)
        status = tstop_fail(err, TSTOP_UNAVAILABLE, "session %s has just been deleted. Connect again",
                            session->id);
    else
        join_locked(connection, message->hello, stored);
    tstop_unlock(&session->lock);
    return status;
}

static bool has_channel_locked(const tstop_session *session) {
    for (size_t rank = 0; rank < session->rank_count; rank++)
        if (session->ranks[rank].channel) return true;
    return false;
}

static void leave_locked(const tstop_connection *connection) {
    tstop_session *session = connection->session;
    tstop_rank *rank = &session->ranks[connection->rank];
    if (rank->channel != connection->channel) return;
    tstop_channel_release(rank->channel);
    rank->channel = NULL;
    if (connection->rank != 0) {
        tstop_capture_release(rank->capture);
        rank->capture = NULL;
        if (has_channel_locked(session)) return; /* else rank 0 has gone, or never came */
    }
    if (session->hosting.process) {
        tstop_hosting_disconnected_locked(session);
    } else if (connection->is_over) {
        tstop_error why = connection->refusal;
        tstop_error_prefix(&why, "the server refused its probe");
        tstop_session_lose_locked(session, why.message);
    } else {
        tstop_session_lose_locked(session,
                                  "the connection closed without a goodbye. The job may have been killed");
    }
}

void tstop_connection_leave(tstop_connection *connection) {
    tstop_lock(&connection->session->lock);
    leave_locked(connection);
    tstop_unlock(&connection->session->lock);
}
