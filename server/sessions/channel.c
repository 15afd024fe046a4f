#include "server/sessions/channel.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/thread.h"

/* It lives on the stack of the thread that waits. */
typedef struct question {
    struct question *next;
    uint64_t command_id;
    Tstop__ProbeMessage *answer;
} question;

struct tstop_channel {
    atomic_uint references;
    atomic_uint_least64_t last_command_id;
    tstop_peer *peer;
    tstop_monitor lock; /* guards the rest */
    question *questions;
    bool closed;
};

tstop_channel *tstop_channel_new(tstop_peer *peer) {
    tstop_error err;
    tstop_channel *channel = calloc(1, sizeof *channel);
    if (!channel || tstop_monitor_init(&channel->lock, &err) != TSTOP_OK) {
        free(channel);
        return NULL;
    }
    channel->peer = tstop_peer_retain(peer);
    return tstop_channel_retain(channel);
}

tstop_channel *tstop_channel_retain(tstop_channel *channel) {
    channel->references++;
    return channel;
}

void tstop_channel_release(tstop_channel *channel) {
    if (!channel || --channel->references > 0) return;
    tstop_peer_release(channel->peer);
    tstop_monitor_destroy(&channel->lock);
    free(channel);
}

static tstop_status send_message(tstop_channel *channel, const Tstop__ServerMessage *message,
                                 tstop_error *err) {
    tstop_text bytes = {0};
    tstop_status status = tstop_wire_pack(&message->base, TSTOP_WIRE_MAX_SERVER_MESSAGE, &bytes, err);
    if (status == TSTOP_OK) status = tstop_peer_send(channel->peer, bytes.bytes, bytes.length, err);
    tstop_text_release(&bytes);
    return tstop_context(err, status, "cannot send to the job");
}

void tstop_channel_send(tstop_channel *channel, const Tstop__ServerMessage *message) {
    tstop_error err;
    if (send_message(channel, message, &err) != TSTOP_OK) tstop_channel_close(channel);
}

void tstop_channel_tell(tstop_channel *channel, Tstop__ServerMessage request) {
    request.command_id = ++channel->last_command_id;
    tstop_channel_send(channel, &request);
}

void tstop_channel_close(tstop_channel *channel) {
    tstop_peer_close(channel->peer);
    tstop_lock(&channel->lock);
    channel->closed = true;
    tstop_notify(&channel->lock);
    tstop_unlock(&channel->lock);
}

void tstop_channel_deliver(tstop_channel *channel, Tstop__ProbeMessage *answer) {
    tstop_lock(&channel->lock);
    question *asked = channel->questions;
    while (asked && (asked->command_id != answer->command_id || asked->answer)) asked = asked->next;
    if (asked) {
        asked->answer = answer;
        tstop_notify(&channel->lock);
    }
    tstop_unlock(&channel->lock);
    if (!asked) tstop_wire_free(answer);
}

static tstop_status exchange(tstop_channel *channel, const Tstop__ServerMessage *request, question *asked,
                             tstop_error *err) {
    tstop_lock(&channel->lock);
    asked->next = channel->questions;
    channel->questions = asked;
    tstop_unlock(&channel->lock);

    tstop_status status = send_message(channel, request, err);
    double deadline = tstop_clock_now() + (double)TSTOP_REQUEST_SECONDS;
    tstop_lock(&channel->lock);
    while (status == TSTOP_OK && !asked->answer && !channel->closed && tstop_wait(&channel->lock, deadline)) {
    }
    question **place = &channel->questions;
    while (*place != asked) place = &(*place)->next;
    *place = asked->next;
    bool closed = channel->closed;
    tstop_unlock(&channel->lock);

    if (status != TSTOP_OK || asked->answer) return status;
    if (closed)
        return tstop_fail(err, TSTOP_UNAVAILABLE, "the connection to the job closed before it answered");
    return tstop_fail(err, TSTOP_TIMEOUT,
                      "the job has not answered in %d seconds. It may be suspended, or short of memory",
                      TSTOP_REQUEST_SECONDS);
}

tstop_status tstop_channel_ask(tstop_channel *channel, Tstop__ServerMessage request,
                               Tstop__ProbeMessage__BodyCase expected, Tstop__ProbeMessage **answer,
                               tstop_error *err) {
    request.command_id = ++channel->last_command_id;
    question asked = {.command_id = request.command_id};
    tstop_status status = exchange(channel, &request, &asked, err);
    if (status == TSTOP_OK && asked.answer->body_case == TSTOP__PROBE_MESSAGE__BODY_FAILURE)
        status = tstop_wire_failure(asked.answer->failure, err);
    else if (status == TSTOP_OK && asked.answer->body_case != expected)
        status = tstop_fail(err, TSTOP_CORRUPT, "the job's probe answered with the wrong kind of message");
    if (status == TSTOP_OK && answer)
        *answer = asked.answer;
    else
        tstop_wire_free(asked.answer);
    return status;
}
