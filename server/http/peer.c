#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/thread.h"
#include "server/http/mailbox.h"

typedef struct letter {
    struct letter *next;
    tstop_text text;
} letter;

typedef struct {
    letter *first, *last;
    size_t weight; /* its bytes and their wrapping, so that empty messages fill it too */
} queue;

struct tstop_peer {
    atomic_size_t references;
    const tstop_http_endpoint *endpoint;
    bool is_websocket;

    tstop_task handling; /* runs the endpoint's handlers, and owns the next two */
    bool was_opened;
    void *state;

    tstop_monitor monitor; /* guards the rest */
    void (*wake)(void *loop);
    void *loop; /* NULL once the connection has gone */
    queue inbox, outbox;
    size_t sent; /* of the outbox's first letter */
    bool changed, is_closing, is_dropped, is_full;
};

static void push(queue *letters, letter *added) {
    *(letters->first ? &letters->last->next : &letters->first) = added;
    letters->last = added;
    letters->weight += sizeof *added + added->text.length;
}

static letter *pop(queue *letters) {
    letter *first = letters->first;
    if (!first) return NULL;
    letters->first = first->next;
    letters->weight -= sizeof *first + first->text.length;
    return first;
}

static void free_letter(letter *finished) {
    if (finished) tstop_text_release(&finished->text);
    free(finished);
}

static void clear(queue *letters) {
    while (letters->first) free_letter(pop(letters));
}

static void wake_loop(tstop_peer *peer) {
    if (peer->loop && !peer->changed) peer->wake(peer->loop);
    peer->changed = true;
}

static bool is_open(const tstop_peer *peer) {
    return peer->loop && !peer->is_closing;
}

tstop_peer *tstop_peer_retain(tstop_peer *peer) {
    atomic_fetch_add(&peer->references, 1);
    return peer;
}

void tstop_peer_release(tstop_peer *peer) {
    if (!peer || atomic_fetch_sub(&peer->references, 1) != 1) return;
    clear(&peer->inbox);
    clear(&peer->outbox);
    tstop_monitor_destroy(&peer->monitor);
    free(peer);
}

static tstop_status enqueue(tstop_peer *peer, letter *added, tstop_error *err) {
    if (!is_open(peer)) return tstop_fail(err, TSTOP_UNAVAILABLE, "the connection is closed");
    wake_loop(peer);
    if (peer->outbox.weight > TSTOP_OUTBOX_LIMIT) {
        peer->is_dropped = peer->is_closing = true;
        return tstop_fail(err, TSTOP_LIMIT, "the connection was dropped with over %d MiB unread",
                          TSTOP_OUTBOX_LIMIT >> 20);
    }
    push(&peer->outbox, added);
    return TSTOP_OK;
}

tstop_status tstop_peer_send(tstop_peer *peer, const void *bytes, size_t length, tstop_error *err) {
    letter *added = calloc(1, sizeof *added);
    if (!added) return tstop_fail_no_memory(err);
    tstop_text_append_bytes(&added->text, bytes, length);
    tstop_status status = tstop_text_status(&added->text, err);
    if (status == TSTOP_OK) {
        tstop_lock(&peer->monitor);
        status = enqueue(peer, added, err);
        tstop_unlock(&peer->monitor);
    }
    if (status != TSTOP_OK) free_letter(added);
    return status;
}

void tstop_peer_close(tstop_peer *peer) {
    tstop_lock(&peer->monitor);
    peer->is_closing = true;
    peer->is_full = false;
    clear(&peer->inbox);
    wake_loop(peer);
    tstop_unlock(&peer->monitor);
}

bool tstop_peer_is_open(tstop_peer *peer) {
    tstop_lock(&peer->monitor);
    bool open = is_open(peer);
    tstop_unlock(&peer->monitor);
    return open;
}

bool tstop_peer_is_websocket(const tstop_peer *peer) {
    return peer->is_websocket;
}

size_t tstop_peer_backlog(tstop_peer *peer) {
    tstop_lock(&peer->monitor);
    size_t backlog = peer->outbox.weight;
    tstop_unlock(&peer->monitor);
    return backlog;
}

static letter *next_delivered(tstop_peer *peer, bool *has_gone) {
    tstop_lock(&peer->monitor);
    letter *next = pop(&peer->inbox);
    if (peer->is_full && peer->inbox.weight <= TSTOP_INBOX_LIMIT / 2) {
        peer->is_full = false;
        wake_loop(peer);
    }
    *has_gone = !peer->loop;
    tstop_unlock(&peer->monitor);
    return next;
}

static void handle(void *context) {
    tstop_peer *peer = context;
    const tstop_http_endpoint *endpoint = peer->endpoint;
    if (!peer->was_opened) {
        peer->was_opened = true;
        peer->state = endpoint->handlers->opened(endpoint->context, peer);
        if (!peer->state) tstop_peer_close(peer);
    }
    bool has_gone;
    for (letter *next; (next = next_delivered(peer, &has_gone)); free_letter(next))
        endpoint->handlers->message(peer->state, (const unsigned char *)tstop_text_string(&next->text),
                                    next->text.length);
    if (!has_gone) return;
    if (peer->state) endpoint->handlers->closed(peer->state);
    tstop_workers_cancel(endpoint->workers, &peer->handling);
    tstop_peer_release(peer);
}

tstop_peer *tstop_mailbox_open(const tstop_http_endpoint *endpoint, bool is_websocket,
                               void (*wake)(void *loop), void *loop) {
    tstop_peer *peer = malloc(sizeof *peer);
    if (!peer) return NULL;
    /* The first reference is the task's, which gives it up after the loop has disconnected. */
    *peer = (tstop_peer){.references = 1,
                         .endpoint = endpoint,
                         .is_websocket = is_websocket,
                         .handling = {.run = handle, .context = peer},
                         .wake = wake,
                         .loop = loop};
    tstop_error err;
    if (tstop_monitor_init(&peer->monitor, &err) != TSTOP_OK) {
        free(peer);
        return NULL;
    }
    if (is_websocket) tstop_workers_post(endpoint->workers, &peer->handling);
    return peer;
}

void tstop_mailbox_disconnect(tstop_peer *peer) {
    tstop_lock(&peer->monitor);
    peer->loop = NULL;
    clear(&peer->outbox);
    tstop_workers_post(peer->endpoint->workers, &peer->handling);
    tstop_unlock(&peer->monitor);
}

bool tstop_mailbox_deliver(tstop_peer *peer, tstop_text *message) {
    letter *added = message->failed ? NULL : malloc(sizeof *added);
    if (!added) return false;
    *added = (letter){.text = *message};
    *message = (tstop_text){0};
    tstop_lock(&peer->monitor);
    if (peer->is_closing) {
        free_letter(added);
    } else {
        push(&peer->inbox, added);
        peer->is_full |= peer->inbox.weight > TSTOP_INBOX_LIMIT;
        tstop_workers_post(peer->endpoint->workers, &peer->handling);
    }
    tstop_unlock(&peer->monitor);
    return true;
}

bool tstop_mailbox_take(tstop_peer *peer, unsigned char *buffer, size_t size, tstop_piece *piece) {
    tstop_lock(&peer->monitor);
    const letter *first = peer->outbox.first;
    bool has_output = first != NULL;
    if (has_output) {
        *piece = (tstop_piece){.offset = peer->sent,
                               .length = tstop_size_min(size, first->text.length - peer->sent),
                               .total = first->text.length};
        memcpy(buffer, tstop_text_string(&first->text) + piece->offset, piece->length);
        peer->sent += piece->length;
        if (peer->sent == piece->total) {
            free_letter(pop(&peer->outbox));
            peer->sent = 0;
        }
    }
    tstop_unlock(&peer->monitor);
    return has_output;
}

static tstop_mailbox_state look(tstop_peer *peer, bool acknowledge) {
    tstop_lock(&peer->monitor);
    tstop_mailbox_state state = {.changed = peer->changed,
                                 .has_output = peer->outbox.first != NULL,
                                 .is_closing = peer->is_closing,
                                 .is_dropped = peer->is_dropped,
                                 .is_full = peer->is_full};
    if (acknowledge) peer->changed = false;
    tstop_unlock(&peer->monitor);
    return state;
}

tstop_mailbox_state tstop_mailbox_peek(tstop_peer *peer) {
    return look(peer, false);
}

tstop_mailbox_state tstop_mailbox_poll(tstop_peer *peer) {
    return look(peer, true);
}
