/* Who may come in. Loopback is not private: other users share it, and so does every page in a browser. */
#include <arpa/inet.h>
#include <openssl/crypto.h>
#include <string.h>
#include <strings.h>

#include "server/http/connection.h"

enum { HEADER_SIZE = 512 };

/* A header that is absent or too long gives "". */
static char *copy_header(struct lws *socket, enum lws_token_indexes header, char value[HEADER_SIZE]) {
    if (lws_hdr_copy(socket, value, HEADER_SIZE, header) <= 0) value[0] = '\0';
    return value;
}

/* Returns what follows the prefix, in any letter case, or NULL. */
static const char *after(const char *text, const char *prefix) {
    return strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* Any port will do, because a tunnel may bring us to any. */
static bool is_loopback(char *host) {
    char *colon = strrchr(host, ':');
    if (colon && colon[1 + strspn(colon + 1, "0123456789")] == '\0') *colon = '\0';
    struct in_addr address;
    if (inet_pton(AF_INET, host, &address) == 1) return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
    return strcasecmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0;
}

static bool is_same_origin(const char *origin, const char *host) {
    const char *authority = after(origin, "http://");
    if (!authority) authority = after(origin, "https://");
    return authority && strcasecmp(authority, host) == 0;
}

tstop_refusal tstop_check_host_and_origin(struct lws *socket) {
    char host[HEADER_SIZE], origin[HEADER_SIZE];
    if (!is_loopback(copy_header(socket, WSI_TOKEN_HOST, host)))
        return (tstop_refusal){HTTP_STATUS_FORBIDDEN, TSTOP_DENIED,
                               "the Host header does not name this machine's loopback. "
                               "Use localhost or 127.0.0.1, through an SSH tunnel if need be"};
    if (lws_hdr_total_length(socket, WSI_TOKEN_ORIGIN) > 0 &&
        !is_same_origin(copy_header(socket, WSI_TOKEN_ORIGIN, origin),
                        copy_header(socket, WSI_TOKEN_HOST, host)))
        return (tstop_refusal){HTTP_STATUS_FORBIDDEN, TSTOP_DENIED,
                               "the Origin header differs from Host: only the server's own page may call it"};
    return (tstop_refusal){0};
}

/* The time that this takes tells nothing but the token's length, which is no secret. */
static bool is_token(const char *offered, const char *token) {
    return offered && strlen(offered) == strlen(token) && CRYPTO_memcmp(offered, token, strlen(token)) == 0;
}

static bool is_in_authorization(struct lws *socket, const char *token) {
    char value[HEADER_SIZE], *rest;
    const char *scheme = strtok_r(copy_header(socket, WSI_TOKEN_HTTP_AUTHORIZATION, value), " ", &rest);
    return scheme && strcasecmp(scheme, "Bearer") == 0 && is_token(strtok_r(NULL, " ", &rest), token);
}

/* A browser can set no other header on a websocket. */
static bool is_in_subprotocols(struct lws *socket, const char *token) {
    char value[HEADER_SIZE], *rest;
    for (const char *name = strtok_r(copy_header(socket, WSI_TOKEN_PROTOCOL, value), ", ", &rest); name;
         name = strtok_r(NULL, ", ", &rest))
        if (is_token(after(name, "bearer."), token)) return true;
    return false;
}

static bool is_in_query(struct lws *socket, const char *token) {
    char argument[HEADER_SIZE];
    for (int i = 0; lws_hdr_copy_fragment(socket, argument, HEADER_SIZE, WSI_TOKEN_HTTP_URI_ARGS, i) > 0; i++)
        if (is_token(after(argument, "token="), token)) return true;
    return false;
}

tstop_refusal tstop_check_token(struct lws *socket, bool is_websocket) {
    const char *token = tstop_http_of(socket)->token;
    if (is_in_authorization(socket, token) ||
        (is_websocket && (is_in_subprotocols(socket, token) || is_in_query(socket, token))))
        return (tstop_refusal){0};
    return (tstop_refusal){HTTP_STATUS_UNAUTHORIZED, TSTOP_DENIED,
                           "the token is missing or wrong. Send the header `Authorization: Bearer TOKEN`; "
                           "`trainstop link` prints the token"};
}
