/* The lives of clients, exchanges and calls, and the way of an answer back to its peer. */
#include <stdlib.h>

#include "server/rpc/exchange.h"
#include "server/rpc/reply.h"

tstop_client *tstop_client_create(tstop_server *server, tstop_peer *peer) {
    tstop_client *client = calloc(1, sizeof *client);
    tstop_error err;
    if (!client || tstop_monitor_init(&client->monitor, &err) != TSTOP_OK) {
        free(client);
        return NULL;
    }
    client->server = server;
    client->peer = tstop_peer_retain(peer);
    atomic_init(&client->references, 1);
    return client;
}

static tstop_client *retain_client(tstop_client *client) {
    atomic_fetch_add(&client->references, 1);
    return client;
}

static void release_client(tstop_client *client) {
    if (atomic_fetch_sub(&client->references, 1) != 1) return;
    tstop_peer_release(client->peer);
    tstop_monitor_destroy(&client->monitor);
    free(client);
}

void tstop_client_leave(tstop_client *client) {
    tstop_lock(&client->monitor);
    client->has_gone = true;
    for (tstop_rpc_call *call = LIST_FIRST(&client->pending); call; call = LIST_NEXT(call, links))
        if (call->when_abandoned) tstop_workers_post(client->server->workers, call->when_abandoned);
    tstop_unlock(&client->monitor);
    release_client(client);
}

tstop_exchange *tstop_exchange_create(tstop_client *client, json_t *message) {
    tstop_exchange *exchange = malloc(sizeof *exchange);
    if (exchange)
        *exchange = (tstop_exchange){.client = retain_client(client), .message = message, .unanswered = 1};
    else
        json_decref(message);
    return exchange;
}

/* Takes the bytes of `reply`. */
static void add_reply(tstop_exchange *exchange, tstop_text *reply) {
    tstop_text *replies = &exchange->replies;
    tstop_lock(&exchange->client->monitor);
    if (exchange->is_batch) {
        tstop_text_append(replies, replies->length ? "," : "[");
        tstop_text_append_bytes(replies, tstop_text_string(reply), reply->length);
        replies->failed |= reply->failed;
        tstop_text_release(reply);
    } else {
        *replies = *reply;
    }
    tstop_unlock(&exchange->client->monitor);
}

void tstop_exchange_refuse(tstop_exchange *exchange, const json_t *id, int code, const tstop_error *err) {
    tstop_text reply = {0};
    tstop_reply_error(&reply, id, code, err);
    add_reply(exchange, &reply);
}

/* Returns false if the peer did not get it, and closes the connection then, lest it wait for ever. */
static bool send_text(tstop_peer *peer, const tstop_text *text) {
    tstop_error err;
    if (!text->failed && tstop_peer_send(peer, text->bytes, text->length, &err) == TSTOP_OK) return true;
    tstop_peer_close(peer);
    return false;
}

void tstop_exchange_finish(tstop_exchange *exchange) {
    if (atomic_fetch_sub(&exchange->unanswered, 1) != 1) return;
    tstop_peer *peer = exchange->client->peer;
    tstop_text *replies = &exchange->replies;
    bool is_post = !tstop_peer_is_websocket(peer);
    if (replies->length || replies->failed) {
        if (exchange->is_batch) tstop_text_append(replies, "]");
        if (is_post) tstop_text_append(replies, "\n"); /* for whoever reads it in a terminal */
        (void)send_text(peer, replies);
    }
    if (is_post) tstop_peer_close(peer);
    tstop_text_release(replies);
    json_decref(exchange->message);
    release_client(exchange->client);
    free(exchange);
}

tstop_status tstop_call_create(tstop_exchange *exchange, const json_t *id, json_t *params,
                               tstop_rpc_call **out, tstop_error *err) {
    tstop_client *client = exchange->client;
    tstop_rpc_call *call = malloc(sizeof *call);
    if (!call) return tstop_fail_no_memory(err);
    tstop_lock(&client->monitor);
    bool has_room = client->pending_count < TSTOP_RPC_PENDING_LIMIT;
    if (has_room) {
        *call = (tstop_rpc_call){.exchange = exchange,
                                 .client = retain_client(client),
                                 .id = id,
                                 .params = params,
                                 .references = 2};
        atomic_fetch_add(&exchange->unanswered, 1);
        LIST_INSERT_HEAD(&client->pending, call, links);
        client->pending_count++;
        *out = call;
    }
    tstop_unlock(&client->monitor);
    if (has_room) return TSTOP_OK;
    free(call);
    return tstop_fail(err, TSTOP_LIMIT, "this connection has %d unanswered calls. Wait for some answers",
                      TSTOP_RPC_PENDING_LIMIT);
}

void tstop_call_release(tstop_rpc_call *call) {
    if (atomic_fetch_sub(&call->references, 1) != 1) return;
    json_decref(call->params);
    release_client(call->client);
    free(call);
}

static void conclude(tstop_rpc_call *call) {
    tstop_lock(&call->client->monitor);
    LIST_REMOVE(call, links);
    call->client->pending_count--;
    tstop_unlock(&call->client->monitor);
    tstop_exchange *exchange = call->exchange;
    tstop_call_release(call);
    tstop_exchange_finish(exchange);
}

void tstop_rpc_fail(tstop_rpc_call *call, const tstop_error *err) {
    if (call->id)
        tstop_exchange_refuse(call->exchange, call->id, tstop_reply_code(tstop_error_status(err)), err);
    conclude(call);
}

static tstop_status reply_with(tstop_rpc_call *call, const json_t *result, tstop_error *err) {
    if (!result) return tstop_fail_no_memory(err);
    if (!call->id) return TSTOP_OK;
    tstop_lock(&call->client->monitor);
    bool is_full = call->exchange->replies.length > TSTOP_RPC_BATCH_REPLY_LIMIT;
    tstop_unlock(&call->client->monitor);
    if (is_full)
        return tstop_fail(err, TSTOP_LIMIT,
                          "the call was made, but its batch has over %d MiB of results already",
                          TSTOP_RPC_BATCH_REPLY_LIMIT >> 20);
    tstop_text reply = {0};
    tstop_reply_result(&reply, call->id, result);
    tstop_status status = tstop_text_status(&reply, err);
    if (status == TSTOP_OK)
        add_reply(call->exchange, &reply);
    else
        tstop_text_release(&reply);
    return status;
}

void tstop_rpc_answer(tstop_rpc_call *call, json_t *result) {
    tstop_error err;
    tstop_status status = reply_with(call, result, &err);
    json_decref(result);
    if (status == TSTOP_OK)
        conclude(call);
    else
        tstop_rpc_fail(call, &err);
}

bool tstop_rpc_is_abandoned(tstop_rpc_call *call) {
    return !tstop_peer_is_open(call->client->peer);
}

void tstop_rpc_when_abandoned(tstop_rpc_call *call, tstop_task *task) {
    tstop_client *client = retain_client(call->client); /* the task may answer before we unlock */
    tstop_lock(&client->monitor);
    call->when_abandoned = task;
    if (client->has_gone) tstop_workers_post(client->server->workers, task);
    tstop_unlock(&client->monitor);
    release_client(client);
}

tstop_peer *tstop_rpc_peer(const tstop_rpc_call *call) {
    return call->client->peer;
}

bool tstop_rpc_notify(tstop_peer *peer, const char *method, const json_t *params) {
    tstop_text message = {0};
    tstop_text_format(&message, "{\"jsonrpc\":\"2.0\",\"method\":\"%s\",\"params\":", method);
    tstop_json_write(&message, params);
    tstop_text_append(&message, "}");
    bool was_sent = send_text(peer, &message);
    tstop_text_release(&message);
    return was_sent;
}

json_t *tstop_rpc_param(const tstop_rpc_call *call, const char *name) {
    return json_object_get(call->params, name);
}

const char *tstop_rpc_string(const tstop_rpc_call *call, const char *name) {
    return json_string_value(tstop_rpc_param(call, name));
}

int64_t tstop_rpc_integer(const tstop_rpc_call *call, const char *name) {
    return json_integer_value(tstop_rpc_param(call, name));
}

double tstop_rpc_number(const tstop_rpc_call *call, const char *name) {
    return json_number_value(tstop_rpc_param(call, name));
}

bool tstop_rpc_boolean(const tstop_rpc_call *call, const char *name) {
    return json_is_true(tstop_rpc_param(call, name));
}
