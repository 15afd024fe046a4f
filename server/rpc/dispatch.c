/* From a message's bytes to its handlers. The calls of a batch start in order, and the messages of a
 * websocket run side by side, so that a call which waits for one job holds up no call about another. */
#include <stdlib.h>
#include <string.h>

#include <trainstop/version.h>

#include "base/nearest.h"
#include "server/methods.h"
#include "server/rpc/exchange.h"
#include "server/rpc/json.h"
#include "server/rpc/reply.h"
#include "server/rpc/validate.h"

enum { WORKERS_PER_CLIENT = 16 };

struct tstop_rpc {
    json_t *document;
    const json_t *methods; /* in the order of tstop_rpc_handlers */
};

tstop_status tstop_rpc_create(tstop_rpc **out, tstop_error *err) {
    tstop_rpc *rpc = *out = calloc(1, sizeof *rpc);
    if (!rpc) return tstop_fail_no_memory(err);
    rpc->document = json_loads((const char *)tstop_openrpc_text, 0, NULL);
    rpc->methods = json_object_get(rpc->document, "methods");
    json_t *info = json_object_get(rpc->document, "info");
    if (json_object_set_new(info, "version", json_string(tstop_version())) == 0) return TSTOP_OK;
    tstop_rpc_free(rpc);
    *out = NULL;
    return tstop_fail_no_memory(err);
}

void tstop_rpc_free(tstop_rpc *rpc) {
    if (rpc) json_decref(rpc->document);
    free(rpc);
}

const json_t *tstop_rpc_document(const tstop_rpc *rpc) {
    return rpc->document;
}

static tstop_status find_method(const tstop_rpc *rpc, const char *name, size_t *index, tstop_error *err) {
    size_t count = json_array_size(rpc->methods);
    for (*index = 0; *index < count; ++*index)
        if (strcmp(tstop_json_get_text(json_array_get(rpc->methods, *index), "name"), name) == 0)
            return TSTOP_OK;
    tstop_nearest nearest = {.typed = name};
    for (size_t i = 0; i < count; i++)
        tstop_nearest_offer(&nearest, tstop_json_get_text(json_array_get(rpc->methods, i), "name"));
    tstop_error_set(err, TSTOP_NOT_FOUND, "there is no method \"%.100s\"", name);
    if (!nearest.best) tstop_error_append(err, ". rpc.discover lists them");
    return tstop_nearest_suggest(&nearest, err);
}

static bool needs_websocket(const tstop_rpc *rpc, size_t index) {
    return json_is_true(json_object_get(json_array_get(rpc->methods, index), "x-websocket"));
}

static bool is_id(const json_t *id) {
    return json_is_string(id) || json_is_number(id) || json_is_null(id);
}

/* Returns NULL if it is a well-formed request. */
static const char *fault_of(const json_t *request) {
    if (!json_is_object(request))
        return "a request is an object, such as {\"jsonrpc\": \"2.0\", \"id\": 1, \"method\": "
               "\"session.list\"}";
    const json_t *id = json_object_get(request, "id"), *params = json_object_get(request, "params");
    const char *version = tstop_json_get_text(request, "jsonrpc");
    if (!version || strcmp(version, "2.0") != 0) return "a request needs \"jsonrpc\": \"2.0\"";
    if (!tstop_json_get_text(request, "method")) return "a request needs \"method\", a string";
    if (id && !is_id(id)) return "\"id\" must be a string, a number or null";
    if (params && !json_is_object(params) && !json_is_array(params) && !json_is_null(params))
        return "\"params\" must be an object";
    return NULL;
}

/* The call gets the only reference to its parameters, because it may end on any thread. */
static tstop_status create_call(tstop_exchange *exchange, size_t index, json_t *request,
                                tstop_rpc_call **call, tstop_error *err) {
    const tstop_rpc *rpc = exchange->client->server->rpc;
    if (needs_websocket(rpc, index) && !tstop_peer_is_websocket(exchange->client->peer))
        return tstop_fail(
            err, TSTOP_UNSUPPORTED,
            "subscriptions need the websocket at /api. With POST, use events.wait or session.metrics");
    json_t *given = json_object_get(request, "params");
    if (json_array_size(given))
        return tstop_fail(err, TSTOP_INVALID, "give \"params\" by name, as an object, and not as an array");
    json_t *params = json_is_object(given) ? json_incref(given) : json_object();
    if (!params) return tstop_fail_no_memory(err);
    (void)json_object_del(request, "params");
    tstop_status status = tstop_validate_params(json_array_get(rpc->methods, index), params, err);
    if (status == TSTOP_OK)
        status = tstop_call_create(exchange, json_object_get(request, "id"), params, call, err);
    if (status != TSTOP_OK) json_decref(params);
    return status;
}

/* Returns 0 if the handler was called, and else the code of the error. */
static int start_call(tstop_exchange *exchange, json_t *request, tstop_error *err) {
    tstop_server *server = exchange->client->server;
    size_t index;
    if (find_method(server->rpc, tstop_json_get_text(request, "method"), &index, err) != TSTOP_OK)
        return TSTOP_RPC_METHOD_NOT_FOUND;
    tstop_rpc_call *call = NULL;
    tstop_status status = create_call(exchange, index, request, &call, err);
    if (status != TSTOP_OK)
        return status == TSTOP_INVALID ? TSTOP_RPC_INVALID_PARAMS : tstop_reply_code(status);
    if (tstop_rpc_handlers[index](server, call, err) != TSTOP_OK) tstop_rpc_fail(call, err);
    tstop_call_release(call);
    return 0;
}

static void start_request(tstop_exchange *exchange, json_t *request) {
    const json_t *id = json_object_get(request, "id");
    const char *fault = fault_of(request);
    tstop_error err;
    if (fault) {
        tstop_error_set(&err, TSTOP_INVALID, "%s", fault);
        tstop_exchange_refuse(exchange, is_id(id) ? id : NULL, TSTOP_RPC_INVALID_REQUEST, &err);
        return;
    }
    int code = start_call(exchange, request, &err);
    if (code && id) tstop_exchange_refuse(exchange, id, code, &err);
}

static void start_requests(tstop_exchange *exchange) {
    json_t *message = exchange->message;
    size_t count = json_array_size(message);
    if (!json_is_array(message)) {
        start_request(exchange, message);
    } else if (count == 0 || count > TSTOP_RPC_BATCH_LIMIT) {
        tstop_error err;
        tstop_error_set(&err, count ? TSTOP_LIMIT : TSTOP_INVALID, "a batch holds 1 to %d requests, not %zu",
                        TSTOP_RPC_BATCH_LIMIT, count);
        tstop_exchange_refuse(exchange, NULL, TSTOP_RPC_INVALID_REQUEST, &err);
    } else {
        exchange->is_batch = true;
        for (size_t i = 0; i < count; i++) start_request(exchange, json_array_get(message, i));
    }
}

static void run_apart(void *context) {
    tstop_exchange *exchange = context;
    start_requests(exchange);
    atomic_fetch_sub(&exchange->client->running, 1);
    tstop_exchange_finish(exchange);
}

/* The others run where their messages arrive, in order: a POST, which is alone anyway; a subscription, which
 * must not be overtaken by its own end; and the calls of a client that floods us, which slows it down. */
static bool may_run_apart(const tstop_exchange *exchange) {
    tstop_client *client = exchange->client;
    if (!tstop_peer_is_websocket(client->peer) || atomic_load(&client->running) >= WORKERS_PER_CLIENT)
        return false;
    const char *name = tstop_json_get_text(exchange->message, "method");
    size_t index;
    tstop_error err;
    return !name || (find_method(client->server->rpc, name, &index, &err) == TSTOP_OK &&
                     !needs_websocket(client->server->rpc, index));
}

static json_t *parse(const char *text, size_t length, tstop_error *err) {
    static const char mark[] = "\xEF\xBB\xBF";
    size_t skipped = strncmp(text, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
    json_error_t fault;
    json_t *message =
        json_loadb(text + skipped, length - skipped, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &fault);
    if (message) return message;
    tstop_error_set(err, TSTOP_INVALID, "malformed JSON at line %d, column %d: %s", fault.line, fault.column,
                    json_error_code(&fault) == json_error_null_character ? "a string holds \\u0000"
                                                                         : fault.text);
    if (strstr(fault.text, "'NaN'") || strstr(fault.text, "'Infinity'"))
        tstop_error_append(err, ". JSON has no such number: write it as a string");
    return NULL;
}

static void receive(void *state, const unsigned char *bytes, size_t length) {
    tstop_client *client = state;
    tstop_error err;
    tstop_exchange *exchange = tstop_exchange_create(client, parse((const char *)bytes, length, &err));
    if (!exchange) {
        tstop_peer_close(client->peer);
        return;
    }
    if (!exchange->message) {
        tstop_exchange_refuse(exchange, NULL, TSTOP_RPC_PARSE_ERROR, &err);
    } else if (may_run_apart(exchange)) {
        atomic_fetch_add(&client->running, 1);
        exchange->task = (tstop_task){.run = run_apart, .context = exchange};
        tstop_workers_post(client->server->workers, &exchange->task);
        return;
    } else {
        start_requests(exchange);
    }
    tstop_exchange_finish(exchange);
}

static void *greet(void *server, tstop_peer *peer) {
    return tstop_client_create(server, peer);
}

static void leave(void *client) {
    tstop_client_leave(client);
}

const tstop_peer_handlers tstop_rpc_endpoint = {.opened = greet, .message = receive, .closed = leave};
