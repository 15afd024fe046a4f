#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "debug/probe/link/state.h"

/* A server that asks this much without reading the answers is hung up on. */
enum { MAX_UNREAD_ANSWERS = 1024 };

void tstop_conversation_send(tstop_link *link, Tstop__ProbeMessage message) {
    tstop_error err;
    if (tstop_outbox_add(&link->outbox, &message, &err) != TSTOP_OK)
        tstop_warn("a message to the server was dropped: %s", err.message);
}

void tstop_conversation_send_stop(tstop_link *link) {
    if (!link->held.stop || link->state != TSTOP_LINK_ATTACHED) return;
    if (link->sent_graph != link->held.graph->id)
        tstop_conversation_send(link, TSTOP_PROBE_MESSAGE(GRAPH, graph, link->held.graph));
    link->sent_graph = link->held.graph->id;
    for (size_t i = 0; i < link->held.part_count; i++)
        tstop_conversation_send(link, TSTOP_PROBE_MESSAGE(SUMMARIES, summaries, link->held.parts[i]));
    Tstop__Stop stop = *link->held.stop;
    /* 0 would mean no deadline. */
    stop.timeout = isinf(link->deadline) ? 0 : fmax(link->deadline - tstop_clock_now(), 1e-3);
    tstop_conversation_send(link, TSTOP_PROBE_MESSAGE(STOP, stop, &stop));
}

void tstop_conversation_answer(tstop_link *link, tstop_request request, Tstop__ProbeMessage answer) {
    answer.command_id = request.message->command_id;
    if (request.connection == link->connection) tstop_conversation_send(link, answer);
    tstop_wire_free(request.message);
}

void tstop_conversation_conclude(tstop_link *link, tstop_request request, const tstop_error *failure) {
    if (!failure) {
        Tstop__Done done = TSTOP__DONE__INIT;
        tstop_conversation_answer(link, request, TSTOP_PROBE_MESSAGE(DONE, done, &done));
        return;
    }
    tstop_error copy = *failure;
    Tstop__Failure body = TSTOP__FAILURE__INIT;
    body.status = copy.status;
    body.message = copy.message;
    tstop_conversation_answer(link, request, TSTOP_PROBE_MESSAGE(FAILURE, failure, &body));
}

/* Grants at once what needs nothing of the job's thread, which may be deep in a long step. */
static bool grant_wish(tstop_link *link, const Tstop__ServerMessage *message) {
    if (message->body_case == TSTOP__SERVER_MESSAGE__BODY_PAUSE) {
        /* A held job takes it in turn, since a Resume may be ahead of it. */
        if (link->held.stop) return false;
        if (link->wish == TSTOP_WISH_NONE) link->wish = TSTOP_WISH_PAUSE;
        return true;
    }
    if (message->body_case != TSTOP__SERVER_MESSAGE__BODY_RESUME ||
        message->resume->mode != TSTOP__RESUME__MODE__END || message->resume->stop_id != 0)
        return false;
    link->wish = TSTOP_WISH_END;
    return true;
}

static tstop_status check_request(const tstop_link *link, const Tstop__ServerMessage *message,
                                  tstop_error *err) {
    if (message->body_case == TSTOP__SERVER_MESSAGE__BODY__NOT_SET)
        return tstop_fail(err, TSTOP_UNSUPPORTED,
                          "this job's probe (release %s) does not know that request. Update it",
                          link->hello.probe_version);
    TSTOP_TRY(tstop_wire_check(&message->base, err));
    if (link->inbox_count + link->outbox.answers >= TSTOP_MAX_REQUESTS)
        return tstop_fail(err, TSTOP_LIMIT, "the job has %d requests to answer already. Try again",
                          TSTOP_MAX_REQUESTS);
    return TSTOP_OK;
}

static bool waits_for_run(const Tstop__ServerMessage *message) {
    return message->body_case == TSTOP__SERVER_MESSAGE__BODY_LIST_HYPERPARAMETERS ||
           (message->body_case == TSTOP__SERVER_MESSAGE__BODY_APPLY && message->apply->stop_id == 0);
}

void tstop_conversation_route(tstop_link *link, tstop_request request) {
    tstop_error err;
    if (check_request(link, request.message, &err) != TSTOP_OK) {
        tstop_conversation_conclude(link, request, &err);
    } else if (tstop_conversation_serve_instruments(link, request) ||
               tstop_conversation_serve_rules(link, request) ||
               tstop_conversation_serve_policies(link, request)) {
        return;
    } else if (grant_wish(link, request.message)) {
        tstop_conversation_conclude(link, request, NULL);
    } else if (link->held.stop) {
        link->inbox[link->inbox_count++] = request;
    } else if (waits_for_run(request.message) && link->is_closing) {
        tstop_error_set(&err, TSTOP_STATE, "the job has ended, so nothing was changed");
        tstop_conversation_conclude(link, request, &err);
    } else if (waits_for_run(request.message)) {
        link->inbox[link->inbox_count++] = request;
        link->has_waiting = true;
    } else {
        tstop_error_set(&err, TSTOP_STATE, "the job is running, so that stop is over. Pause it first");
        tstop_conversation_conclude(link, request, &err);
    }
}

static void note_refusal(tstop_link *link, const char *reason, const char *way_out) {
    link->state = TSTOP_LINK_REFUSED;
    if (!link->has_warned_refused)
        tstop_warn("cannot attach to %s: %s. Training goes on unwatched%s", link->address.authority, reason,
                   way_out);
    link->has_warned_refused = true;
}

static bool welcomed(tstop_link *link, const Tstop__Welcome *welcome) {
    if (link->state == TSTOP_LINK_ATTACHED) return false;
    if (welcome->protocol_version != TSTOP_WIRE_VERSION) {
        note_refusal(link, "it speaks another version of the protocol", ". Use the same release for both");
        return false;
    }
    if (link->has_warned_away)
        tstop_inform("attached to %s as session %.64s", link->address.authority, welcome->session_id);
    link->state = TSTOP_LINK_ATTACHED;
    link->has_attached = true;
    link->sent_graph = 0;
    link->has_warned_away = false;
    tstop_outbox_resume(&link->outbox, welcome->sequence);
    tstop_conversation_send_instruments(link);
    tstop_conversation_send_stop(link);
    return true;
}

/* Frees the message, or passes it on. Returns false to hang up. */
static bool handle(tstop_link *link, Tstop__ServerMessage *message) {
    bool goes_on = link->state == TSTOP_LINK_ATTACHED && link->outbox.answers < MAX_UNREAD_ANSWERS;
    if (message->body_case == TSTOP__SERVER_MESSAGE__BODY_WELCOME) {
        goes_on = welcomed(link, message->welcome);
    } else if (message->body_case == TSTOP__SERVER_MESSAGE__BODY_REFUSAL) {
        note_refusal(link, message->refusal->message, "");
        goes_on = false;
    } else if (message->body_case == TSTOP__SERVER_MESSAGE__BODY_ACK) {
        if (goes_on) tstop_outbox_acknowledge(&link->outbox, message->ack->sequence);
    } else if (goes_on && message->command_id) {
        tstop_conversation_route(link, (tstop_request){message, link->connection});
        return true;
    }
    tstop_wire_free(message);
    return goes_on;
}

static bool on_received(void *state, const void *bytes, size_t length) {
    tstop_link *link = state;
    Tstop__ServerMessage *message;
    tstop_error err;
    bool is_readable = tstop_wire_unpack_server(bytes, length, &message, &err) == TSTOP_OK;
    tstop_lock(&link->monitor);
    if (!is_readable) note_refusal(link, err.message, ". Check that TRAINSTOP_URL names a trainstop server");
    bool goes_on = is_readable && handle(link, message);
    tstop_notify(&link->monitor);
    tstop_unlock(&link->monitor);
    return goes_on;
}

static void on_opened(void *state) {
    tstop_link *link = state;
    tstop_lock(&link->monitor);
    link->owes_hello = true;
    tstop_unlock(&link->monitor);
}

/* New lines ride on whatever is sent next. Packed after a message, they read as a field of it. */
static void append_log(tstop_link *link, tstop_text *out) {
    char lines[TSTOP_LOG_TAIL_BYTES + 1];
    if (!tstop_log_tail(&link->sent_lines, lines)) return;
    Tstop__ProbeMessage rider = TSTOP__PROBE_MESSAGE__INIT;
    rider.log = lines;
    tstop_error err;
    if (tstop_wire_pack(&rider.base, TSTOP_WIRE_MAX_PROBE_MESSAGE, out, &err) != TSTOP_OK) out->failed = true;
}

static bool on_next(void *state, tstop_text *out) {
    tstop_link *link = state;
    tstop_lock(&link->monitor);
    bool has_next = link->owes_hello;
    if (link->owes_hello) {
        Tstop__ProbeMessage message = TSTOP_PROBE_MESSAGE(HELLO, hello, &link->hello);
        message.job_id = link->job_id;
        tstop_error err;
        if (tstop_wire_pack(&message.base, TSTOP_WIRE_MAX_PROBE_MESSAGE, out, &err) != TSTOP_OK)
            out->failed = true;
        link->owes_hello = false;
    } else if (link->state == TSTOP_LINK_ATTACHED) {
        has_next = tstop_outbox_take(&link->outbox, link->job_id, out);
        if (has_next) append_log(link, out);
    }
    tstop_unlock(&link->monitor);
    return has_next;
}

static void note_absence(tstop_link *link, const char *reason) {
    link->state = TSTOP_LINK_AWAY;
    if (!link->has_warned_away)
        tstop_warn("cannot reach %s%s: %s. Training goes on unwatched, and attaches when the server answers. "
                   "Check TRAINSTOP_URL, and that trainstop serve is running",
                   link->address.authority, *link->address.proxy ? " through the proxy" : "", reason);
    link->has_warned_away = true;
}

static void on_closed(void *state, const tstop_error *failure) {
    tstop_link *link = state;
    tstop_lock(&link->monitor);
    if (link->state == TSTOP_LINK_ATTACHED)
        link->state = TSTOP_LINK_AWAY;
    else
        link->failed_dials++;
    link->connection++;
    link->sent_lines = 0;
    tstop_outbox_disconnect(&link->outbox);
    if (failure && failure->status == TSTOP_DENIED)
        note_refusal(link, failure->message, ". Set TRAINSTOP_TOKEN to the token that trainstop link shows");
    else if (failure)
        note_absence(link, failure->message);
    tstop_notify(&link->monitor);
    tstop_unlock(&link->monitor);
}

static void on_tick(void *state) {
    tstop_link *link = state;
    tstop_lock(&link->monitor);
    tstop_metrics_flush(&link->metrics, &link->outbox, false);
    tstop_unlock(&link->monitor);
}

void tstop_conversation_free(tstop_link *link) {
    tstop_outbox_release(&link->outbox);
    tstop_arena_release(&link->metrics.arena);
    tstop_arena_release(&link->metrics.layers.arena);
    tstop_arena_release(&link->arena);
    tstop_monitor_destroy(&link->monitor);
    free(link);
}

static void on_release(void *state) {
    tstop_conversation_free(state);
}

tstop_socket_handlers tstop_conversation_handlers(tstop_link *link) {
    return (tstop_socket_handlers){link, on_opened, on_received, on_next, on_closed, on_tick, on_release};
}
