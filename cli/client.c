#include "client.h"

#include <errno.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "server/rpc/json.h"

enum { PATIENCE_SECONDS = 60, READ_SIZE = 4096 };

static tstop_status format_request(const tstop_identity *server, const char *method, const json_t *params,
                                   tstop_text *request, tstop_error *err) {
    tstop_text body = {0};
    tstop_text_format(&body, "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"%s\",\"params\":", method);
    tstop_json_write(&body, params);
    tstop_text_append(&body, "}");
    tstop_text_format(request,
                      "POST /api HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer %s\r\n"
                      "Content-Length: %zu\r\n\r\n%s",
                      server->token, body.length, tstop_text_string(&body));
    request->failed |= body.failed || !params;
    tstop_text_release(&body);
    return tstop_text_status(request, err);
}

/* The server closes the connection after its response. */
static tstop_status converse(int fd, const tstop_identity *server, const tstop_text *request,
                             tstop_text *response, tstop_error *err) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)server->port),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    if (setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) != 0 ||
        connect(fd, (struct sockaddr *)&address, sizeof address) != 0)
        return tstop_fail_errno(err, errno, "cannot reach the server on port %d", server->port);
    TSTOP_TRY(tstop_file_write_all(fd, request->bytes, request->length, "the request", err));
    char bytes[READ_SIZE];
    for (ssize_t count; (count = read(fd, bytes, sizeof bytes)) != 0;) {
        if (count > 0)
            tstop_text_append_bytes(response, bytes, (size_t)count);
        else if (errno != EINTR)
            return tstop_fail_errno(err, errno, "the server on port %d did not answer", server->port);
    }
    return tstop_text_status(response, err);
}

static tstop_status read_result(const tstop_text *response, json_t **result, tstop_error *err) {
    const char *body = strstr(tstop_text_string(response), "\r\n\r\n");
    json_t *reply = body ? json_loads(body, 0, NULL) : NULL;
    const char *message = json_string_value(json_object_get(json_object_get(reply, "error"), "message"));
    *result = json_incref(json_object_get(reply, "result"));
    tstop_status status =
        *result ? TSTOP_OK
                : tstop_fail(err, TSTOP_INVALID, "%s", message ? message : "the server gave no reply");
    json_decref(reply);
    return status;
}

tstop_status cli_call(const tstop_identity *server, const char *method, json_t *params, json_t **result,
                      tstop_error *err) {
    *result = NULL;
    tstop_text request = {0}, response = {0};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    tstop_status status = fd < 0 ? tstop_fail_errno(err, errno, "cannot open a socket")
                                 : format_request(server, method, params, &request, err);
    if (status == TSTOP_OK) status = converse(fd, server, &request, &response, err);
    if (status == TSTOP_OK) status = read_result(&response, result, err);
    if (fd >= 0) (void)close(fd);
    tstop_text_release(&request);
    tstop_text_release(&response);
    json_decref(params);
    return status;
}
