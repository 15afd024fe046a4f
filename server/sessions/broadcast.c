#include "server/sessions/broadcast.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "server/rpc/json.h"
#include "server/sessions/describe.h"
#include "server/sessions/progress.h"

enum { ANSWER_EVENTS = 1000, PUSH_EVENTS = 100, BEHIND_BYTES = 1 << 20 };
static const double catch_up_seconds = 0.05;

/* A call that waits, or a subscription. Only its own task frees it. */
typedef struct listener {
    struct listener *next, **place; /* `place` is the pointer that points here */
    tstop_broadcast *broadcast;
    tstop_task task;
    tstop_topic topic;
    int64_t cursor;
    tstop_rpc_call *call;
    double deadline;
    tstop_peer *peer;
    bool is_over;
} listener;

struct tstop_broadcast {
    tstop_workers *workers;
    tstop_store *const *store;
    tstop_monitor lock; /* guards the rest, and each listener's links and `is_over` */
    listener *listeners;
    bool closed;
};

tstop_status tstop_broadcast_new(tstop_workers *workers, tstop_store *const *store, tstop_broadcast **out,
                                 tstop_error *err) {
    *out = calloc(1, sizeof **out);
    if (!*out) return tstop_fail_no_memory(err);
    (*out)->workers = workers;
    (*out)->store = store;
    return tstop_monitor_init(&(*out)->lock, err);
}

void tstop_broadcast_free(tstop_broadcast *broadcast) {
    if (!broadcast) return;
    tstop_monitor_destroy(&broadcast->lock);
    free(broadcast);
}

static void end_locked(listener *client) {
    client->is_over = true;
    tstop_workers_post(client->broadcast->workers, &client->task);
}

void tstop_broadcast_close(tstop_broadcast *broadcast) {
    tstop_lock(&broadcast->lock);
    broadcast->closed = true;
    for (listener *client = broadcast->listeners; client; client = client->next) end_locked(client);
    tstop_unlock(&broadcast->lock);
}

void tstop_broadcast_wake(void *state) {
    tstop_broadcast *broadcast = state;
    tstop_lock(&broadcast->lock);
    for (listener *client = broadcast->listeners; client; client = client->next)
        if (client->topic == TSTOP_TOPIC_EVENTS) tstop_workers_post(broadcast->workers, &client->task);
    tstop_unlock(&broadcast->lock);
}

static bool is_over(listener *client) {
    tstop_lock(&client->broadcast->lock);
    bool over = client->is_over;
    tstop_unlock(&client->broadcast->lock);
    return over;
}

static void retire(listener *client) {
    tstop_broadcast *broadcast = client->broadcast;
    tstop_lock(&broadcast->lock);
    *client->place = client->next;
    if (client->next) client->next->place = client->place;
    tstop_unlock(&broadcast->lock);
    tstop_workers_cancel(broadcast->workers, &client->task);
    tstop_peer_release(client->peer);
    free(client);
}

/* Reads the next events, and moves the cursor past them. */
static tstop_status advance(listener *client, int limit, json_t **events, tstop_error *err) {
    TSTOP_TRY(tstop_store_events(*client->broadcast->store, client->cursor, limit, events, err));
    const json_t *last = json_array_get(*events, json_array_size(*events) - 1);
    if (last) client->cursor = json_integer_value(json_object_get(last, "cursor"));
    return TSTOP_OK;
}

static void serve_call(void *context) {
    listener *client = context;
    bool over =
        is_over(client) || tstop_clock_now() >= client->deadline || tstop_rpc_is_abandoned(client->call);
    tstop_error err;
    json_t *events;
    if (advance(client, ANSWER_EVENTS, &events, &err) != TSTOP_OK) {
        tstop_rpc_fail(client->call, &err);
    } else if (over || json_array_size(events) > 0) {
        tstop_rpc_answer(client->call,
                         json_pack("{so sI}", "events", events, "cursor", (json_int_t)client->cursor));
    } else {
        json_decref(events);
        tstop_workers_post_at(client->broadcast->workers, &client->task, client->deadline);
        return;
    }
    retire(client);
}

static void notify_locked(listener *client, const char *method, const json_t *params) {
    if (!client->is_over && !tstop_rpc_notify(client->peer, method, params)) end_locked(client);
}

static void serve_subscription(void *context) {
    listener *client = context;
    tstop_broadcast *broadcast = client->broadcast;
    if (is_over(client) || !tstop_peer_is_open(client->peer)) {
        retire(client);
        return;
    }
    if (client->topic != TSTOP_TOPIC_EVENTS) return;
    if (tstop_peer_backlog(client->peer) > BEHIND_BYTES) {
        tstop_workers_post_at(broadcast->workers, &client->task, tstop_clock_now() + catch_up_seconds);
        return;
    }
    tstop_error err;
    json_t *events;
    if (advance(client, PUSH_EVENTS, &events, &err) != TSTOP_OK) {
        tstop_warn("%s", err.message); /* the next event tries again */
        return;
    }
    tstop_lock(&broadcast->lock);
    for (size_t i = 0; i < json_array_size(events); i++)
        notify_locked(client, "event", json_array_get(events, i));
    tstop_unlock(&broadcast->lock);
    if (json_array_size(events) == PUSH_EVENTS) tstop_workers_post(broadcast->workers, &client->task);
    json_decref(events);
}

void tstop_broadcast_metrics(tstop_broadcast *broadcast, const char *session, const Tstop__Metrics *metrics,
                             double rate) {
    json_t *update = NULL;
    tstop_lock(&broadcast->lock);
    for (listener *client = broadcast->listeners; client; client = client->next) {
        if (client->topic != TSTOP_TOPIC_METRICS || tstop_peer_backlog(client->peer) > BEHIND_BYTES) continue;
        if (!update) {
            update = tstop_describe_metrics(session, metrics);
            tstop_json_put(&update, "rate", tstop_rate_json(rate));
        }
        if (update) notify_locked(client, "metrics", update);
    }
    tstop_unlock(&broadcast->lock);
    json_decref(update);
}

static tstop_status new_listener(tstop_broadcast *broadcast, void (*serve)(void *), int64_t after,
                                 listener **out, tstop_error *err) {
    /* So that all that the caller has seen happen is behind the latest cursor. If the disk refuses, the store
     * has said so, and the events that it holds can still be read. */
    if (tstop_store_flush(*broadcast->store, err) == TSTOP_NO_MEMORY) return TSTOP_NO_MEMORY;
    int64_t latest = tstop_store_cursor(*broadcast->store);
    if (after > latest)
        return tstop_fail(err, TSTOP_RANGE,
                          "the cursor %" PRId64 " is past the last event, %" PRId64
                          ". It may come from another data folder: start again from 0",
                          after, latest);
    *out = malloc(sizeof **out);
    if (!*out) return tstop_fail_no_memory(err);
    **out = (listener){.broadcast = broadcast,
                       .task = {.run = serve, .context = *out},
                       .cursor = after < 0 ? latest : after};
    return TSTOP_OK;
}

static void add_locked(tstop_broadcast *broadcast, listener *client) {
    client->next = broadcast->listeners;
    client->place = &broadcast->listeners;
    if (client->next) client->next->place = &client->next;
    broadcast->listeners = client;
    client->is_over = broadcast->closed;
    tstop_workers_post(broadcast->workers, &client->task);
}

tstop_status tstop_broadcast_wait(tstop_broadcast *broadcast, tstop_rpc_call *call, int64_t after,
                                  double timeout, tstop_error *err) {
    listener *client;
    TSTOP_TRY(new_listener(broadcast, serve_call, after, &client, err));
    client->call = call;
    client->deadline = tstop_clock_now() + timeout;
    tstop_lock(&broadcast->lock);
    tstop_rpc_when_abandoned(call, &client->task);
    add_locked(broadcast, client);
    tstop_unlock(&broadcast->lock);
    return TSTOP_OK;
}

/* It also ends those of peers that have gone, which a quiet server would otherwise never notice. */
static void unsubscribe_locked(tstop_broadcast *broadcast, const tstop_peer *peer, tstop_topic topic) {
    for (listener *client = broadcast->listeners; client; client = client->next)
        if (client->peer &&
            ((client->peer == peer && client->topic == topic) || !tstop_peer_is_open(client->peer)))
            end_locked(client);
}

tstop_status tstop_broadcast_subscribe(tstop_broadcast *broadcast, tstop_rpc_call *call, tstop_topic topic,
                                       int64_t after, tstop_error *err) {
    listener *client;
    TSTOP_TRY(new_listener(broadcast, serve_subscription, after, &client, err));
    client->topic = topic;
    client->peer = tstop_peer_retain(tstop_rpc_peer(call));
    tstop_lock(&broadcast->lock);
    unsubscribe_locked(broadcast, client->peer, topic);
    /* Under the lock, so that the answer comes before the first notification and nothing falls between. */
    tstop_rpc_answer(call, topic == TSTOP_TOPIC_EVENTS
                               ? json_pack("{sI}", "cursor", (json_int_t)client->cursor)
                               : json_object());
    add_locked(broadcast, client);
    tstop_unlock(&broadcast->lock);
    return TSTOP_OK;
}

void tstop_broadcast_unsubscribe(tstop_broadcast *broadcast, const tstop_peer *peer, tstop_topic topic) {
    tstop_lock(&broadcast->lock);
    unsubscribe_locked(broadcast, peer, topic);
    tstop_unlock(&broadcast->lock);
}
