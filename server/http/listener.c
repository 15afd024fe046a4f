/* The listening socket. It is ours because libwebsockets can bind every interface when asked for loopback,
 * and does not say why a bind failed. */
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "server/http/connection.h"

enum { RETRY_MICROSECONDS = 100000 };

tstop_status tstop_http_listen(int *port, int *listener, tstop_error *err) {
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons((uint16_t)*port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int on = 1, fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    /* Accepted sockets inherit TCP_NODELAY. */
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
        bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, (struct sockaddr *)&address, &size) == 0) {
        *port = ntohs(address.sin_port);
        *listener = fd;
        return TSTOP_OK;
    }
    int number = errno;
    if (fd >= 0) (void)close(fd);
    if (number == EADDRINUSE)
        return tstop_fail(err, TSTOP_UNAVAILABLE, "port %d is in use. Give another --port, or 0 for any",
                          *port);
    return tstop_fail_errno(err, number, "cannot listen on port %d", *port);
}

static int accept_connection(struct lws *listener) {
    int fd = accept4(lws_get_socket_fd(listener), NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd >= 0) {
        (void)lws_adopt_socket_vhost(lws_get_vhost(listener), fd); /* which closes it if there is no room */
    } else if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
        /* The socket stays readable, so asking again at once would spin. */
        lws_set_timer_usecs(listener, RETRY_MICROSECONDS);
        return lws_rx_flow_control(listener, 0);
    }
    return 0;
}

int tstop_listener_callback(struct lws *listener, enum lws_callback_reasons reason, void *user, void *in,
                            size_t length) {
    (void)user, (void)in, (void)length;
    if (reason == LWS_CALLBACK_RAW_RX_FILE) return accept_connection(listener);
    if (reason == LWS_CALLBACK_TIMER) return lws_rx_flow_control(listener, 1);
    /* It is a protocol like the others, so a websocket could ask for it by name. */
    return reason == LWS_CALLBACK_FILTER_PROTOCOL_CONNECTION ? -1 : 0;
}
