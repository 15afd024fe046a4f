/* Responses. Each is the last on its connection: libwebsockets spins on requests that follow a POST. */
#include <string.h>

#include "base/checked.h"
#include "server/http/connection.h"
#include "server/rpc/reply.h"

static const char SAFETY_HEADERS[] =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Referrer-Policy: no-referrer\r\n"
    "Cross-Origin-Opener-Policy: same-origin\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n";

static const char *phrase_of(int code) {
    switch (code) {
    case HTTP_STATUS_OK: return "OK";
    case HTTP_STATUS_NO_CONTENT: return "No Content";
    case HTTP_STATUS_UNAUTHORIZED: return "Unauthorized";
    case HTTP_STATUS_FORBIDDEN: return "Forbidden";
    case HTTP_STATUS_NOT_FOUND: return "Not Found";
    case HTTP_STATUS_METHOD_NOT_ALLOWED: return "Method Not Allowed";
    case HTTP_STATUS_LENGTH_REQUIRED: return "Length Required";
    case HTTP_STATUS_REQ_ENTITY_TOO_LARGE: return "Content Too Large";
    case HTTP_STATUS_SERVICE_UNAVAILABLE: return "Service Unavailable";
    default: return "Bad Request";
    }
}

/* What the socket does not take at once, libwebsockets keeps and sends before it closes. */
int tstop_respond_bytes(struct lws *socket, const void *bytes, size_t length) {
    unsigned char *piece = tstop_http_of(socket)->scratch + LWS_PRE;
    for (size_t offset = 0; offset < length; offset += TSTOP_HTTP_PIECE) {
        size_t size = tstop_size_min(TSTOP_HTTP_PIECE, length - offset);
        memcpy(piece, (const char *)bytes + offset, size);
        if (lws_write(socket, piece, size, LWS_WRITE_HTTP) < 0) return -1;
    }
    return 0;
}

static int respond_and_release(struct lws *socket, tstop_text *response) {
    int result = response->failed ? -1 : tstop_respond_bytes(socket, response->bytes, response->length);
    tstop_text_release(response);
    return result;
}

void tstop_response_head(tstop_text *out, int code, const char *content_type, size_t length,
                         const char *headers) {
    tstop_text_format(out, "HTTP/1.1 %d %s\r\n", code, phrase_of(code));
    if (content_type)
        tstop_text_format(out, "Content-Type: %s\r\nContent-Length: %zu\r\n", content_type, length);
    tstop_text_format(out, "%s%sConnection: close\r\n\r\n", SAFETY_HEADERS, headers);
}

int tstop_respond_head(struct lws *socket, int code, const char *content_type, size_t length,
                       const char *headers) {
    tstop_text head = {0};
    tstop_response_head(&head, code, content_type, length, headers);
    return respond_and_release(socket, &head);
}

static const char *headers_of_refusal(struct lws *socket, int code) {
    if (code == HTTP_STATUS_UNAUTHORIZED) return "WWW-Authenticate: Bearer\r\n";
    if (code != HTTP_STATUS_METHOD_NOT_ALLOWED) return "";
    char *path = NULL;
    int length;
    bool is_endpoint = lws_http_get_uri_and_method(socket, &path, &length) >= 0 &&
                       tstop_http_find_endpoint(tstop_http_of(socket), path);
    return is_endpoint ? "Allow: POST\r\n" : "Allow: GET, HEAD\r\n";
}

/* The body is a JSON-RPC error, so that a script has one kind of failure to read. */
void tstop_response_refusal(tstop_text *out, tstop_refusal refusal, const char *headers) {
    tstop_error err;
    tstop_error_set(&err, refusal.status, "%s", refusal.message);
    tstop_text body = {0};
    tstop_reply_error(&body, NULL, tstop_reply_code(refusal.status), &err);
    tstop_text_append(&body, "\n");
    tstop_response_head(out, refusal.code, "application/json", body.length, headers);
    tstop_text_append(out, tstop_text_string(&body));
    out->failed |= body.failed;
    tstop_text_release(&body);
}

int tstop_respond_refusal(struct lws *socket, tstop_refusal refusal) {
    tstop_text response = {0};
    tstop_response_refusal(&response, refusal, headers_of_refusal(socket, refusal.code));
    return respond_and_release(socket, &response);
}
