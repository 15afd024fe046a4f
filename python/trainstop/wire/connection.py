"""One websocket to the server, which one thread uses."""

from __future__ import annotations

import base64
import contextlib
import encodings.idna  # noqa: F401  Else the link's thread imports it, and a fork then may inherit its lock.
import os
import select
import socket
import ssl
import time
from urllib.parse import unquote, urlsplit

import websocket

from trainstop.wire.address import Address

SUBPROTOCOL = "trainstop.probe"
DIAL_SECONDS = 10.0
PING_SECONDS = 15.0
SILENCE_SECONDS = 45.0

FAILURES = (OSError, ValueError, websocket.WebSocketException)


class Refused(Exception):
    """The server is there, and will not have this job."""

    def __init__(self, reason: str, way_out: str = "") -> None:
        super().__init__(reason)
        self.way_out = way_out


class Connection:
    """Its methods raise Refused, or one of FAILURES."""

    def __init__(self) -> None:
        # Ours from before it connects, so that a forked child can close its copy at any moment.
        self._socket: socket.socket | None = None
        self._websocket = websocket.WebSocket(skip_utf8_validation=True)
        self._heard = self._pinged = 0.0

    def dial(self, address: Address) -> None:
        proxy = address.proxy
        stream = self._tunnel(proxy, address) if proxy else self._connect(address.host, address.port)
        if address.is_secure:
            self._socket = secure = ssl.create_default_context().wrap_socket(
                stream, server_hostname=address.host, do_handshake_on_connect=False
            )
            secure.do_handshake()
            stream = secure
        try:
            self._websocket.connect(  # type: ignore[no-untyped-call]
                f"ws://{address.authority}{address.prefix}/probe",
                socket=stream,
                host=address.authority,
                header=[f"Authorization: Bearer {address.token}"],
                subprotocols=[SUBPROTOCOL],
                suppress_origin=True,
                redirect_limit=0,
            )
            status = self._websocket.getstatus()
        except websocket.WebSocketBadStatusException as error:
            status = error.status_code
        except (IndexError, TypeError, ValueError):
            raise ConnectionError("what answered does not speak HTTP") from None
        if status == 401:
            raise Refused(
                "it refused the token", "Set TRAINSTOP_TOKEN to the token that trainstop link shows"
            )
        if status != 101:
            raise ConnectionError(f"it answered with HTTP status {status}")
        stream.settimeout(SILENCE_SECONDS)
        self._heard = time.monotonic()

    def send(self, data: bytes) -> None:
        self._websocket.send_binary(data)

    def receive(self, timeout: float, bell: int) -> bytes | None:
        """The next message, or None at the timeout or once the descriptor `bell` is readable."""
        assert self._socket
        if not (isinstance(self._socket, ssl.SSLSocket) and self._socket.pending()):
            descriptor = self._socket.fileno()
            if descriptor not in readable([descriptor, bell], timeout):
                self._mind_silence()
                return None
        kind, data = self._websocket.recv_data(control_frame=True)
        self._heard = time.monotonic()
        if kind == websocket.ABNF.OPCODE_CLOSE:
            raise ConnectionError("it closed the connection")
        return bytes(data) if kind in (websocket.ABNF.OPCODE_BINARY, websocket.ABNF.OPCODE_TEXT) else None

    def close(self) -> None:
        """Sends nothing, so a forked child may call it."""
        if self._socket:
            with contextlib.suppress(OSError):
                self._socket.close()

    def _mind_silence(self) -> None:
        now = time.monotonic()
        if self._pinged > self._heard:
            if now - self._pinged > SILENCE_SECONDS - PING_SECONDS:
                raise ConnectionError("it has gone silent")
        elif now - self._heard > PING_SECONDS:
            self._pinged = now
            self._websocket.ping()

    def _connect(self, host: str, port: int) -> socket.socket:
        failure = OSError(f"{host} has no address")
        for family, kind, protocol, _, place in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM):
            try:
                self._socket = stream = socket.socket(family, kind, protocol)
                stream.settimeout(DIAL_SECONDS)
                stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                stream.connect(place)
                return stream
            except OSError as error:
                failure = error
                self.close()
        raise failure

    def _tunnel(self, proxy: str, address: Address) -> socket.socket:
        parts = urlsplit(f"//{proxy}")
        try:
            stream = self._connect(parts.hostname or "", parts.port or 80)
        except OSError as error:
            raise ConnectionError(f"its proxy {parts.hostname} did not answer ({describe(error)})") from None
        lines = [f"CONNECT {address.authority} HTTP/1.1", f"Host: {address.authority}"]
        if parts.username:
            secret = base64.b64encode(unquote(f"{parts.username}:{parts.password or ''}").encode())
            lines.append(f"Proxy-Authorization: Basic {secret.decode()}")
        stream.sendall("\r\n".join([*lines, "", ""]).encode())
        head = b""
        while not head.endswith(b"\r\n\r\n") and len(head) < 1 << 14 and (byte := stream.recv(1)):
            head += byte
        if head.split()[1:2] != [b"200"]:
            answer = head.decode(errors="replace").partition("\r")[0][:100]
            raise ConnectionError(f'its proxy {parts.hostname} answered "{answer}"')
        return stream


class Bell:
    """Wakes a thread that waits on `descriptor`."""

    def __init__(self) -> None:
        self.descriptor, self._writer = os.pipe()
        os.set_blocking(self.descriptor, False)
        os.set_blocking(self._writer, False)

    def ring(self) -> None:
        with contextlib.suppress(OSError):  # It is full, or closed.
            os.write(self._writer, b"\0")

    def clear(self) -> None:
        with contextlib.suppress(BlockingIOError):
            os.read(self.descriptor, 1 << 16)

    def close(self) -> None:
        writer, self._writer = self._writer, -1  # The number may soon be a file of the job's.
        os.close(writer)
        os.close(self.descriptor)


def readable(descriptors: list[int], timeout: float) -> list[int]:
    """By poll, since a job with many workers has descriptors past the reach of select."""
    poll = select.poll()
    for descriptor in descriptors:
        poll.register(descriptor, select.POLLIN)
    return [descriptor for descriptor, _ in poll.poll(max(timeout, 0) * 1000)]


def describe(error: BaseException) -> str:
    """As a clause."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message}; SSL_CERT_FILE may name another)"
    text = (getattr(error, "strerror", None) or str(error) or type(error).__name__).splitlines()[0][:200]
    return (text[0].lower() + text[1:]).rstrip(".")
