/* A real socket floods an endpoint whose handler is held up. */
#include <netinet/in.h>
#include <poll.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

#include "server/http/mailbox.h"
#include "support/test.h"

enum { PAYLOAD = 60000, HEAD = 8, FLOOD = 256 << 20, BLOCKED_MILLISECONDS = 300 };

typedef struct {
    sem_t may_go_on, has_closed;
    size_t received, out_of_order;
} sink;

static void *open_sink(void *context, tstop_peer *peer) {
    (void)peer;
    sem_wait(&((sink *)context)->may_go_on);
    return context;
}

static void take_message(void *state, const unsigned char *bytes, size_t length) {
    sink *self = state;
    self->out_of_order += length != PAYLOAD || memcmp(bytes, &self->received, sizeof self->received) != 0;
    self->received++;
}

static void close_sink(void *state) {
    sem_post(&((sink *)state)->has_closed);
}

static int open_websocket(int port) {
    static const char upgrade[] =
        "GET /sink?token=secret HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\n"
        "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    test_require(fd >= 0, "no socket");
    assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(write(fd, upgrade, strlen(upgrade)), strlen(upgrade));
    char response[1024] = "";
    assert_true(read(fd, response, sizeof response - 1) > 0);
    assert_contains(response, " 101 ");
    return fd;
}

/* Returns how many messages it began. The last one's end waits for the handler, which it lets go on. */
static size_t flood(int fd, sink *handler) {
    static unsigned char frame[HEAD + PAYLOAD] = {0x82, 0xFE, PAYLOAD >> 8, PAYLOAD & 0xFF}; /* mask: zeros */
    bool was_blocked = false;
    size_t count = 0;
    for (; !was_blocked && count < FLOOD / PAYLOAD; count++) {
        memcpy(frame + HEAD, &count, sizeof count);
        for (size_t sent = 0; sent < sizeof frame;) {
            struct pollfd writable = {.fd = fd, .events = POLLOUT};
            if (poll(&writable, 1, BLOCKED_MILLISECONDS) == 0 && count * PAYLOAD > TSTOP_INBOX_LIMIT) {
                was_blocked = true;
                sem_post(&handler->may_go_on);
            }
            ssize_t length = send(fd, frame + sent, sizeof frame - sent, MSG_DONTWAIT);
            if (length > 0) sent += (size_t)length;
        }
    }
    assert_true(was_blocked);
    return count;
}

static void a_flood_is_held_back_and_then_arrives_whole_and_in_order(void **state) {
    (void)state;
    static sink handler;
    assert_int_equal(sem_init(&handler.may_go_on, 0, 0) | sem_init(&handler.has_closed, 0, 0), 0);
    tstop_error err;
    tstop_http_endpoint endpoint = {.path = "/sink",
                                    .subprotocol = "sink",
                                    .message_limit = PAYLOAD,
                                    .handlers = &(tstop_peer_handlers){open_sink, take_message, close_sink},
                                    .context = &handler};
    int port = 0, listener;
    tstop_http *http;
    assert_ok(tstop_workers_start(&endpoint.workers, &err));
    assert_ok(tstop_http_listen(&port, &listener, &err));
    assert_ok(tstop_http_start(listener, "secret", &endpoint, 1, NULL, &http, &err));

    int fd = open_websocket(port);
    size_t sent = flood(fd, &handler);
    assert_int_equal(shutdown(fd, SHUT_WR), 0);
    sem_wait(&handler.has_closed);
    assert_int_equal(handler.received, sent);
    assert_int_equal(handler.out_of_order, 0);

    tstop_http_stop(http);
    tstop_workers_free(endpoint.workers);
    assert_int_equal(close(fd) | close(listener), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flood_is_held_back_and_then_arrives_whole_and_in_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
