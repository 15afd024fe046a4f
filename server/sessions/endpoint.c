/* Sorts what a probe sends, and refuses what makes no sense. None of it is trusted. */
#include "server/sessions/endpoint.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "server/sessions/connection.h"

enum { HELLO_SECONDS = 10, MAX_HELLO_BYTES = 64 << 10 };

static void refuse(tstop_channel *channel, tstop_error *cause) {
    Tstop__Failure failure = TSTOP__FAILURE__INIT;
    failure.status = cause->status;
    failure.message = cause->message;
    Tstop__ServerMessage message = TSTOP__SERVER_MESSAGE__INIT;
    message.body_case = TSTOP__SERVER_MESSAGE__BODY_REFUSAL;
    message.refusal = &failure;
    tstop_channel_send(channel, &message);
    tstop_channel_close(channel);
    if (cause->status != TSTOP_UNAVAILABLE) tstop_warn("refused a probe: %s", cause->message);
}

static void refuse_silence(void *channel) {
    tstop_error err;
    tstop_error_set(&err, TSTOP_TIMEOUT, "no Hello came within %d seconds", HELLO_SECONDS);
    refuse(channel, &err);
}

static void *opened(void *context, tstop_peer *peer) {
    tstop_registry *registry = context;
    tstop_connection *connection = calloc(1, sizeof *connection);
    if (!connection || !(connection->channel = tstop_channel_new(peer))) {
        free(connection);
        return NULL;
    }
    connection->registry = registry;
    connection->hello_timer = (tstop_task){.run = refuse_silence, .context = connection->channel};
    tstop_workers_post_at(registry->workers, &connection->hello_timer,
                          tstop_clock_now() + (double)HELLO_SECONDS);
    return connection;
}

static tstop_status check_envelope(const tstop_connection *connection, const Tstop__ProbeMessage *message,
                                   size_t length, tstop_error *err) {
    bool is_hello = message->body_case == TSTOP__PROBE_MESSAGE__BODY_HELLO;
    if (!connection->session) {
        if (!is_hello) return tstop_fail(err, TSTOP_CORRUPT, "the first message must be a Hello");
        if (length <= MAX_HELLO_BYTES) return TSTOP_OK;
        return tstop_fail(err, TSTOP_LIMIT, "the Hello has %zu bytes, and the limit is %d", length,
                          MAX_HELLO_BYTES);
    }
    if (is_hello) return tstop_fail(err, TSTOP_CORRUPT, "a connection may send only one Hello");
    if (strcmp(message->job_id, connection->session->job_id) != 0 || message->rank != connection->rank)
        return tstop_fail(err, TSTOP_CORRUPT, "a message's job_id and rank must be those of the Hello");
    if (message->sequence > INT64_MAX)
        return tstop_fail(err, TSTOP_CORRUPT, "a sequence number must be below 2^63");
    return TSTOP_OK;
}

/* Takes over `message`. */
static tstop_status handle(tstop_connection *connection, Tstop__ProbeMessage *message, tstop_error *err) {
    if (connection->session && connection->rank == 0)
        tstop_session_keep_log(connection->session, message->log);
    tstop_status status = TSTOP_OK;
    switch (message->body_case) {
    case TSTOP__PROBE_MESSAGE__BODY_GRAPH: return tstop_capture_add_graph(&connection->parts, message, err);
    case TSTOP__PROBE_MESSAGE__BODY_SUMMARIES:
        return tstop_capture_add_summaries(&connection->parts, message, err);
    case TSTOP__PROBE_MESSAGE__BODY_STOP: return tstop_connection_hold(connection, message, err);
    case TSTOP__PROBE_MESSAGE__BODY_INSTRUMENTS:
        return tstop_connection_take_instruments(connection, message, err);
    case TSTOP__PROBE_MESSAGE__BODY_POLICIES:
    case TSTOP__PROBE_MESSAGE__BODY_MATCHES:
    case TSTOP__PROBE_MESSAGE__BODY_RULES:
    case TSTOP__PROBE_MESSAGE__BODY_APPLIED:
    case TSTOP__PROBE_MESSAGE__BODY_HYPERPARAMETERS:
    case TSTOP__PROBE_MESSAGE__BODY_DONE:
    case TSTOP__PROBE_MESSAGE__BODY_FAILURE:
    case TSTOP__PROBE_MESSAGE__BODY_CHUNK:
    case TSTOP__PROBE_MESSAGE__BODY_SCANNED:
    case TSTOP__PROBE_MESSAGE__BODY_EXPLAINED:
    case TSTOP__PROBE_MESSAGE__BODY_SUMMARY:
        tstop_channel_deliver(connection->channel, message);
        return TSTOP_OK;
    case TSTOP__PROBE_MESSAGE__BODY_HELLO:
        tstop_workers_cancel(connection->registry->workers, &connection->hello_timer);
        status = tstop_connection_greet(connection, message, err);
        break;
    default: status = tstop_connection_report(connection, message, err);
    }
    tstop_wire_free(message);
    return status;
}

static void received(void *state, const unsigned char *bytes, size_t length) {
    tstop_connection *connection = state;
    if (connection->is_over) return;
    tstop_error *err = &connection->refusal;
    Tstop__ProbeMessage *message = NULL;
    tstop_status status = tstop_wire_unpack_probe(bytes, length, &message, err);
    if (status == TSTOP_OK) status = check_envelope(connection, message, length, err);
    if (status == TSTOP_OK)
        status = handle(connection, message, err);
    else
        tstop_wire_free(message);
    if (status == TSTOP_OK) return;
    connection->is_over = true;
    refuse(connection->channel, err);
}

static void closed(void *state) {
    tstop_connection *connection = state;
    tstop_workers_retire(connection->registry->workers, &connection->hello_timer);
    tstop_channel_close(connection->channel);
    if (connection->session) tstop_connection_leave(connection);
    tstop_capture_parts_release(&connection->parts);
    tstop_session_release(connection->session);
    tstop_channel_release(connection->channel);
    free(connection);
}

const tstop_peer_handlers tstop_probe_endpoint = {.opened = opened, .message = received, .closed = closed};
