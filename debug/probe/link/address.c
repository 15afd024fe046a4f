#include "debug/probe/link/address.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/checked.h"
#include "protocol/wire.h"

enum { MAX_URL = 1024, MAX_TOKEN = 1024, MAX_PORT = 65535 };

static const struct {
    const char *prefix;
    bool is_secure;
} schemes[] = {{"http://", false}, {"https://", true}, {"ws://", false}, {"wss://", true}};

static bool is_loopback(const char *host) {
    struct in_addr four;
    struct in6_addr six;
    if (inet_pton(AF_INET, host, &four) == 1) return ntohl(four.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    if (inet_pton(AF_INET6, host, &six) == 1) return IN6_IS_ADDR_LOOPBACK(&six);
    return strcasecmp(host, "localhost") == 0;
}

/* Whether the host lies in a network such as "10.0.0.0/8". */
static bool is_in_network(const char *host, const char *entry, size_t length) {
    char text[INET_ADDRSTRLEN] = {0};
    size_t slash = strcspn(entry, "/");
    if (slash >= length || slash >= sizeof text) return false;
    memcpy(text, entry, slash);
    unsigned long bits = strtoul(entry + slash + 1, NULL, 10);
    struct in_addr address, network;
    if (bits > 32 || inet_pton(AF_INET, host, &address) != 1 || inet_pton(AF_INET, text, &network) != 1)
        return false;
    return (uint64_t)ntohl(address.s_addr ^ network.s_addr) >> (32 - bits) == 0;
}

static bool entry_covers(const char *entry, size_t length, const char *host) {
    if (length == 1 && *entry == '*') return true;
    for (; length && (*entry == '*' || *entry == '.'); length--) entry++;
    size_t host_length = strlen(host);
    if (length && length <= host_length) {
        const char *tail = host + host_length - length;
        if (strncasecmp(tail, entry, length) == 0 && (tail == host || tail[-1] == '.')) return true;
    }
    return is_in_network(host, entry, length);
}

static const char *either_variable(const char *lower, const char *upper) {
    const char *value = getenv(lower);
    if (!value && upper) value = getenv(upper);
    return value ? value : "";
}

static const char *choose_proxy(const tstop_address *address, tstop_arena *arena) {
    if (is_loopback(address->host)) return "";
    for (const char *entry = either_variable("no_proxy", "NO_PROXY"); *entry;) {
        entry += strspn(entry, ", ");
        size_t length = strcspn(entry, ", ");
        if (entry_covers(entry, length, address->host)) return "";
        entry += length;
    }
    /* HTTP_PROXY is left out, since a CGI request's header can set it. */
    const char *proxy = address->is_secure ? either_variable("https_proxy", "HTTPS_PROXY")
                                           : either_variable("http_proxy", NULL);
    const char *scheme_end = strstr(proxy, "://");
    if (scheme_end) proxy = scheme_end + strlen("://");
    return tstop_arena_strndup(arena, proxy, strcspn(proxy, "/"));
}

/* Reads "HOST[:PORT]" or "[IPV6][:PORT]", and moves `*rest` past it. */
static tstop_status parse_authority(const char **rest, tstop_arena *arena, tstop_address *out,
                                    tstop_error *err) {
    bool is_bracketed = **rest == '[';
    const char *host = *rest + is_bracketed;
    size_t length = strcspn(host, is_bracketed ? "]/?#@" : ":/?#@");
    const char *after = host + length;
    if (length == 0 || (is_bracketed && *after++ != ']'))
        return tstop_fail(err, TSTOP_INVALID, "it names no host");
    long port = out->is_secure ? 443 : 80;
    if (*after == ':') {
        port = strtol(after + 1, NULL, 10);
        after += 1 + strspn(after + 1, "0123456789");
    }
    if (port < 1 || port > MAX_PORT || (*after && !strchr("/?#", *after)))
        return tstop_fail(err, TSTOP_INVALID, "only a port from 1 to %d may follow its host", MAX_PORT);
    out->port = (int)port;
    out->host = tstop_arena_strndup(arena, host, length);
    if (!out->host) return tstop_fail_no_memory(err);
    out->authority = is_bracketed ? tstop_arena_format(arena, "[%s]:%ld", out->host, port)
                                  : tstop_arena_format(arena, "%s:%ld", out->host, port);
    *rest = after;
    return TSTOP_OK;
}

tstop_status tstop_address_parse(const char *url, tstop_arena *arena, tstop_address *out, tstop_error *err) {
    *out = (tstop_address){0};
    if (strlen(url) > MAX_URL) return tstop_fail(err, TSTOP_LIMIT, "it is longer than %d bytes", MAX_URL);
    for (const char *c = url; *c; c++)
        if (*c <= ' ' || *c > '~')
            return tstop_fail(err, TSTOP_INVALID, "it holds a space, or a character that is not plain ASCII");
    const char *rest = NULL;
    for (size_t i = 0; i < TSTOP_COUNT(schemes); i++) {
        if (strncasecmp(url, schemes[i].prefix, strlen(schemes[i].prefix)) != 0) continue;
        rest = url + strlen(schemes[i].prefix);
        out->is_secure = schemes[i].is_secure;
    }
    if (!rest) return tstop_fail(err, TSTOP_INVALID, "it does not start with http:// or https://");
    TSTOP_TRY(parse_authority(&rest, arena, out, err));
    size_t length = strcspn(rest, "?#");
    while (length && rest[length - 1] == '/') length--;
    out->path = tstop_arena_format(arena, "%.*s" TSTOP_WIRE_PATH, (int)length, rest);
    out->proxy = choose_proxy(out, arena);
    return out->authority && out->path && out->proxy ? TSTOP_OK : tstop_fail_no_memory(err);
}

tstop_status tstop_token_parse(const char *token, tstop_arena *arena, const char **out, tstop_error *err) {
    static const char space[] = " \t\r\n";
    token = token ? token + strspn(token, space) : "";
    size_t length = 0;
    while (token[length] > ' ' && token[length] <= '~') length++;
    if (!*token)
        return tstop_fail(err, TSTOP_INVALID, "TRAINSTOP_TOKEN is not set. trainstop link shows the token");
    if (length > MAX_TOKEN || token[length + strspn(token + length, space)])
        return tstop_fail(err, TSTOP_INVALID,
                          "TRAINSTOP_TOKEN is not one word of ASCII. trainstop link shows the token");
    *out = tstop_arena_strndup(arena, token, length);
    return *out ? TSTOP_OK : tstop_fail_no_memory(err);
}
