/* Where the server is, and the proxy that leads there. */
#ifndef DEBUG_PROBE_LINK_ADDRESS_H
#define DEBUG_PROBE_LINK_ADDRESS_H

#include <stdbool.h>

#include "base/arena.h"

typedef struct {
    bool is_secure;
    const char *host; /* an IPv6 address has no brackets here */
    int port;
    const char *authority; /* "HOST:PORT" */
    const char *path;      /* of the websocket */
    const char *proxy;     /* "[USER:PASSWORD@]HOST[:PORT]", or "" to go direct */
} tstop_address;

/* Takes http, https, ws and wss URLs, with a path if the server lies behind one. Reads http_proxy,
 * https_proxy and no_proxy as curl does, but never sends loopback through a proxy. The strings live in
 * `arena`. An error never quotes the URL, which may hold a token. */
TSTOP_MUST_USE tstop_status tstop_address_parse(const char *url, tstop_arena *arena, tstop_address *out,
                                                tstop_error *err);

/* Drops the white space that a token picks up from a file or a shell, and refuses what no header can hold. */
TSTOP_MUST_USE tstop_status tstop_token_parse(const char *token, tstop_arena *arena, const char **out,
                                              tstop_error *err);

#endif
