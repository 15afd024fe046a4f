#include "client/client.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "debug/probe/link/address.h"
#include "server/libcurl.h"
#include "server/rpc/json.h"

enum { HTTP_OK = 200, HTTP_BAD_GATEWAY = 502, HTTP_GATEWAY_TIMEOUT = 504 };
enum { CONNECT_SECONDS = 10, CALL_SECONDS = 60, LONGEST_POLL_SECONDS = 60, LARGEST_ANSWER = 1 << 30 };

struct cli_client {
    tstop_arena arena;
    const char *url; /* no slash at its end */
    const char *proxy;
    struct curl_slist *headers;
    CURLM *transfers;
};

struct cli_request {
    cli_client *client;
    CURL *transfer;
    int file; /* of a download, else -1 */
    const char *file_name;
    tstop_text answer;
    bool is_done;
    CURLcode code;
    tstop_error refusal; /* why we would take no more bytes */
};

static bool add_header(cli_client *client, const char *header) {
    struct curl_slist *longer = header ? tstop_curl.slist_append(client->headers, header) : NULL;
    if (longer) client->headers = longer;
    return longer != NULL;
}

/* The probe's rules for URLs and proxies, so that whatever reaches a server from a job does so from here. */
static tstop_status set_address(cli_client *client, const char *url, tstop_error *err) {
    tstop_address address;
    TSTOP_TRY(tstop_context(err, tstop_address_parse(url, &client->arena, &address, err),
                            "the server's URL should look like http://127.0.0.1:7007"));
    int folder_length = (int)(strrchr(address.path, '/') - address.path);
    client->url = tstop_arena_format(&client->arena, "%s://%s%.*s", address.is_secure ? "https" : "http",
                                     address.authority, folder_length, address.path);
    client->proxy = address.proxy;
    return client->url ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status set_headers(cli_client *client, const char *token, tstop_error *err) {
    const char *word;
    TSTOP_TRY(tstop_token_parse(token, &client->arena, &word, err));
    if (!add_header(client, tstop_arena_format(&client->arena, "Authorization: Bearer %s", word)) ||
        !add_header(client, "Content-Type: application/json") || !add_header(client, "Expect:"))
        return tstop_fail_no_memory(err);
    return TSTOP_OK;
}

tstop_status cli_client_open(const char *url, const char *token, cli_client **out, tstop_error *err) {
    *out = NULL;
    TSTOP_TRY(tstop_curl_load(err));
    cli_client *client = calloc(1, sizeof *client);
    if (!client) return tstop_fail_no_memory(err);
    client->transfers = tstop_curl.multi_init();
    tstop_status status = client->transfers ? set_address(client, url, err) : tstop_fail_no_memory(err);
    if (status == TSTOP_OK) status = set_headers(client, token, err);
    if (status == TSTOP_OK)
        *out = client;
    else
        cli_client_close(client);
    return status;
}

void cli_client_close(cli_client *client) {
    if (!client) return;
    (void)tstop_curl.multi_cleanup(client->transfers);
    tstop_curl.slist_free_all(client->headers);
    tstop_arena_release(&client->arena);
    free(client);
}

void cli_client_poll(cli_client *client, const int *files, size_t count, double seconds) {
    struct curl_waitfd watched[CLI_POLL_MOST_FILES];
    unsigned watched_count = 0;
    for (size_t i = 0; i < count && i < CLI_POLL_MOST_FILES; i++)
        if (files[i] >= 0) watched[watched_count++] = (struct curl_waitfd){files[i], CURL_WAIT_POLLIN, 0};
    int milliseconds = (int)ceil(fmax(0, fmin(seconds, LONGEST_POLL_SECONDS)) * 1000), left;
    /* What goes wrong with a transfer shows in its own code, below. */
    (void)tstop_curl.multi_poll(client->transfers, watched, watched_count, milliseconds, NULL);
    (void)tstop_curl.multi_perform(client->transfers, &left);
    for (const CURLMsg *message; (message = tstop_curl.multi_info_read(client->transfers, &left));) {
        void *owner;
        if (tstop_curl.easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &owner) != CURLE_OK) continue;
        cli_request *request = owner;
        request->is_done = true;
        request->code = message->data.result;
    }
}

static long http_status(const cli_request *request) {
    long status;
    return tstop_curl.easy_getinfo(request->transfer, CURLINFO_RESPONSE_CODE, &status) == CURLE_OK ? status
                                                                                                   : 0;
}

static tstop_status take_bytes(cli_request *request, const char *bytes, size_t length, tstop_error *err) {
    if (request->file >= 0 && http_status(request) == HTTP_OK)
        return tstop_file_write_all(request->file, bytes, length, request->file_name, err);
    if (length > LARGEST_ANSWER - request->answer.length)
        return tstop_fail(err, TSTOP_LIMIT, "the answer is larger than 1 GiB. Export with -w instead");
    tstop_text_append_bytes(&request->answer, bytes, length);
    return tstop_text_status(&request->answer, err);
}

static size_t receive(char *bytes, size_t size, size_t count, void *state) {
    cli_request *request = state;
    return take_bytes(request, bytes, size * count, &request->refusal) == TSTOP_OK ? size * count : 0;
}

static bool configure(cli_request *request, const char *url, const char *body) {
    const cli_client *client = request->client;
#define SET(option, value) (tstop_curl.easy_setopt(request->transfer, CURLOPT_##option, (value)) == CURLE_OK)
    return SET(URL, url) && SET(PROXY, client->proxy) && SET(HTTPHEADER, client->headers) &&
           SET(PRIVATE, request) && SET(WRITEFUNCTION, receive) && SET(WRITEDATA, request) &&
           SET(NOSIGNAL, 1L) && SET(TCP_KEEPALIVE, 1L) && SET(CONNECTTIMEOUT, (long)CONNECT_SECONDS) &&
           (!body || SET(COPYPOSTFIELDS, body));
#undef SET
}

static tstop_status start(cli_request wanted, const char *path, const char *body, cli_request **out,
                          tstop_error *err) {
    cli_request *request = malloc(sizeof *request);
    if (!request) return tstop_fail_no_memory(err);
    *request = wanted;
    request->transfer = tstop_curl.easy_init();
    tstop_text url = {0};
    tstop_text_format(&url, "%s%s", wanted.client->url, path);
    bool has_started = request->transfer && !url.failed && configure(request, url.bytes, body) &&
                       tstop_curl.multi_add_handle(wanted.client->transfers, request->transfer) == CURLM_OK;
    tstop_text_release(&url);
    if (!has_started) {
        cli_request_free(request);
        return tstop_fail_no_memory(err);
    }
    *out = request;
    return TSTOP_OK;
}

tstop_status cli_request_call(cli_client *client, const char *method, json_t *params, cli_request **out,
                              tstop_error *err) {
    *out = NULL;
    if (!params) return tstop_fail_no_memory(err);
    tstop_text body = {0};
    tstop_text_format(&body, "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"%s\",\"params\":", method);
    tstop_json_write(&body, params);
    tstop_text_append(&body, "}");
    json_decref(params);
    tstop_status status = tstop_text_status(&body, err);
    if (status == TSTOP_OK)
        status = start((cli_request){.client = client, .file = -1}, "/api", body.bytes, out, err);
    tstop_text_release(&body);
    return status;
}

tstop_status cli_request_download(cli_client *client, const char *path, int file, const char *name,
                                  cli_request **out, tstop_error *err) {
    *out = NULL;
    /* Anything else could lead, with the token, to another host. */
    if (path[0] != '/')
        return tstop_fail(err, TSTOP_CORRUPT, "the server offered the file at \"%.100s\", which is not on it",
                          path);
    return start((cli_request){.client = client, .file = file, .file_name = name}, path, NULL, out, err);
}

bool cli_request_is_done(const cli_request *request) {
    return request->is_done;
}

bool cli_request_was_cut(const cli_request *request) {
    if (!request->is_done || request->refusal.status != TSTOP_OK) return false;
    long status = http_status(request);
    return request->code != CURLE_OK || (status >= HTTP_BAD_GATEWAY && status <= HTTP_GATEWAY_TIMEOUT);
}

static tstop_status status_named(const char *name) {
    for (tstop_status status = TSTOP_INVALID; status <= TSTOP_CANCELLED; status++)
        if (strcmp(tstop_status_name(status), name) == 0) return status;
    return TSTOP_INVALID;
}

static tstop_status explain(const cli_request *request, const json_t *error, tstop_error *err) {
    enum { HTTP_UNAUTHORIZED = 401 };
    const char *url = request->client->url;
    if (http_status(request) == HTTP_UNAUTHORIZED)
        return tstop_fail(err, TSTOP_DENIED,
                          "%s refuses the token. `trainstop link`, on its machine, prints a link that has it",
                          url);
    if (!*cli_field(error, "message"))
        return tstop_fail(err, TSTOP_CORRUPT, "%s does not answer as a trainstop server does (HTTP %ld)", url,
                          http_status(request));
    return tstop_fail(err, status_named(cli_field(json_object_get(error, "data"), "status")), "%s",
                      cli_field(error, "message"));
}

tstop_status cli_request_outcome(const cli_request *request, json_t **result, tstop_error *err) {
    *result = NULL;
    if (request->refusal.status != TSTOP_OK) {
        *err = request->refusal;
        return tstop_error_status(err);
    }
    if (request->code != CURLE_OK)
        return tstop_fail(err, TSTOP_UNAVAILABLE, "cannot reach %s%s: %s", request->client->url,
                          *request->client->proxy ? " through the proxy" : "",
                          tstop_curl.easy_strerror(request->code));
    if (request->file >= 0 && http_status(request) == HTTP_OK) return TSTOP_OK;
    json_t *reply = json_loadb(tstop_text_string(&request->answer), request->answer.length, 0, NULL);
    if (request->file < 0) *result = json_incref(json_object_get(reply, "result"));
    tstop_status status = *result ? TSTOP_OK : explain(request, json_object_get(reply, "error"), err);
    json_decref(reply);
    return status;
}

void cli_request_free(cli_request *request) {
    if (!request) return;
    if (request->transfer)
        (void)tstop_curl.multi_remove_handle(request->client->transfers, request->transfer);
    tstop_curl.easy_cleanup(request->transfer);
    tstop_text_release(&request->answer);
    free(request);
}

tstop_status cli_call(cli_client *client, const char *method, json_t *params, json_t **result,
                      tstop_error *err) {
    *result = NULL;
    cli_request *request;
    TSTOP_TRY(cli_request_call(client, method, params, &request, err));
    double deadline = tstop_clock_now() + (double)CALL_SECONDS;
    while (!request->is_done && tstop_clock_now() < deadline) cli_client_poll(client, NULL, 0, 1);
    tstop_status status = request->is_done ? cli_request_outcome(request, result, err)
                                           : tstop_fail(err, TSTOP_TIMEOUT, "%s did not answer within %d s",
                                                        client->url, CALL_SECONDS);
    cli_request_free(request);
    return status;
}

const char *cli_field(const json_t *object, const char *name) {
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}

bool cli_field_is(const json_t *object, const char *name, const char *value) {
    return strcmp(cli_field(object, name), value) == 0;
}
