#include "server/sessions/link.h"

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

struct tstop_link {
    atomic_uint references;
    atomic_uint_least64_t last_command_id;
    tstop_peer *peer;
    tstop_monitor lock; /* guards the rest */
    question *questions;
    bool closed;
};

tstop_link *tstop_link_new(tstop_peer *peer) {
    tstop_error err;
    tstop_link *link = calloc(1, sizeof *link);
    if (!link || tstop_monitor_init(&link->lock, &err) != TSTOP_OK) {
        free(link);
        return NULL;
    }
    link->peer = tstop_peer_retain(peer);
    return tstop_link_retain(link);
}

tstop_link *tstop_link_retain(tstop_link *link) {
    link->references++;
    return link;
}

void tstop_link_release(tstop_link *link) {
    if (!link || --link->references > 0) return;
    tstop_peer_release(link->peer);
    tstop_monitor_destroy(&link->lock);
    free(link);
}

static tstop_status send_message(tstop_link *link, const Tstop__ServerMessage *message, tstop_error *err) {
    tstop_text bytes = {0};
    tstop_status status = tstop_wire_pack(&message->base, TSTOP_WIRE_MAX_SERVER_MESSAGE, &bytes, err);
    if (status == TSTOP_OK) status = tstop_peer_send(link->peer, bytes.bytes, bytes.length, err);
    tstop_text_release(&bytes);
    return tstop_context(err, status, "cannot send to the job");
}

void tstop_link_send(tstop_link *link, const Tstop__ServerMessage *message) {
    tstop_error err;
    if (send_message(link, message, &err) != TSTOP_OK) tstop_link_close(link);
}

void tstop_link_tell(tstop_link *link, Tstop__ServerMessage request) {
    request.command_id = ++link->last_command_id;
    tstop_link_send(link, &request);
}

void tstop_link_close(tstop_link *link) {
    tstop_peer_close(link->peer);
    tstop_lock(&link->lock);
    link->closed = true;
    tstop_notify(&link->lock);
    tstop_unlock(&link->lock);
}

void tstop_link_deliver(tstop_link *link, Tstop__ProbeMessage *answer) {
    tstop_lock(&link->lock);
    question *asked = link->questions;
    while (asked && (asked->command_id != answer->command_id || asked->answer)) asked = asked->next;
    if (asked) {
        asked->answer = answer;
        tstop_notify(&link->lock);
    }
    tstop_unlock(&link->lock);
    if (!asked) tstop_wire_free(answer);
}

static tstop_status exchange(tstop_link *link, const Tstop__ServerMessage *request, question *asked,
                             tstop_error *err) {
    tstop_lock(&link->lock);
    asked->next = link->questions;
    link->questions = asked;
    tstop_unlock(&link->lock);

    tstop_status status = send_message(link, request, err);
    double deadline = tstop_clock_now() + TSTOP_REQUEST_SECONDS;
    tstop_lock(&link->lock);
    while (status == TSTOP_OK && !asked->answer && !link->closed && tstop_wait(&link->lock, deadline)) {
    }
    question **place = &link->questions;
    while (*place != asked) place = &(*place)->next;
    *place = asked->next;
    bool closed = link->closed;
    tstop_unlock(&link->lock);

    if (status != TSTOP_OK || asked->answer) return status;
    if (closed)
        return tstop_fail(err, TSTOP_UNAVAILABLE, "the connection to the job closed before it answered");
    return tstop_fail(err, TSTOP_TIMEOUT,
                      "the job has not answered in %d seconds. It may be suspended, or short of memory",
                      TSTOP_REQUEST_SECONDS);
}

tstop_status tstop_link_ask(tstop_link *link, Tstop__ServerMessage request,
                            Tstop__ProbeMessage__BodyCase expected, Tstop__ProbeMessage **answer,
                            tstop_error *err) {
    request.command_id = ++link->last_command_id;
    question asked = {.command_id = request.command_id};
    tstop_status status = exchange(link, &request, &asked, err);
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
