"""What may stand between a job and its server: a proxy, the end of a TLS connection, a network that fails."""

import contextlib
import re
import select
import socket
import socketserver
import threading


def read_head(stream):
    head = b""
    while not head.endswith(b"\r\n\r\n") and (byte := stream.recv(1)):
        head += byte
    return head


class Relay(socketserver.ThreadingTCPServer):
    """Whatever host it is asked for, it only ever dials the test's own server."""

    daemon_threads = True

    def __init__(self, server, tls=None, answer=None):
        super().__init__(("127.0.0.1", 0), None)
        self.target, self.tls, self.answer = server.port, tls, answer
        self.port = self.server_address[1]
        self.heads, self.streams = [], []
        self.is_frozen = False  # It then swallows all that it gets.
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def cut(self):
        while self.streams:
            with contextlib.suppress(OSError):
                self.streams.pop().shutdown(socket.SHUT_RDWR)

    def close(self):
        self.shutdown()
        self.cut()
        self.server_close()

    def finish_request(self, near, _):
        with contextlib.suppress(OSError):
            if self.answer:
                self.heads.append(read_head(near))
                near.sendall(self.answer)
                return
            if near.recv(1, socket.MSG_PEEK) == b"C":
                self.heads.append(read_head(near))
                near.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
            with self.tls.wrap_socket(near, server_side=True) if self.tls else near as stream:
                self.streams.append(stream)
                self.pump(stream)

    def pump(self, near):
        self.heads.append(head := read_head(near))
        with socket.create_connection(("127.0.0.1", self.target)) as far:
            head = re.sub(rb"GET \S*/probe", b"GET /probe", head)
            far.sendall(re.sub(rb"Host: \S+", b"Host: localhost", head))
            while True:
                source = select.select([near, far], [], [])[0][0]
                if not (data := source.recv(1 << 16)):
                    return
                if not self.is_frozen:
                    (far if source is near else near).sendall(data)
