"""The transport: files, curl, limits, slow peers, and the traps of libwebsockets."""

import contextlib
import gzip
import json
import os
import re
import resource
import socket
import struct
import subprocess
import time
from pathlib import Path

import pytest
import websocket
from conftest import PATIENCE, needs_pipelining, wait_until
from websocket import ABNF

MESSAGE_LIMIT = 4 << 20


def request(method="session.list", number=1, **params):
    return json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params})


def post_bytes(server, body):
    head = f"POST /api HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {server.token}\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode()


def connect(server, sent=b""):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=PATIENCE)
    connection.sendall(sent)
    return connection


def read_to_the_end(connection):
    received = b""
    with connection, contextlib.suppress(ConnectionResetError):
        while piece := connection.recv(1 << 16):
            received += piece
    return received


def curl(server, *arguments):
    command = ["curl", "-sS", "--noproxy", "*", "-H", f"Authorization: Bearer {server.token}", *arguments]
    finished = subprocess.run(
        [*command, f"{server.url}/api"], capture_output=True, check=True, timeout=PATIENCE
    )
    return json.loads(finished.stdout)


def cpu_seconds(server):
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def open_files(server):
    return len(os.listdir(f"/proc/{server.process.pid}/fd"))


def close_code(connection):
    opcode, data = connection.recv_data()
    assert opcode == ABNF.OPCODE_CLOSE
    return struct.unpack("!H", data[:2])[0]


def test_the_page_and_its_files_come_with_safety_and_caching_headers(server):
    page = server.request("GET", "/?token=anything")
    assert page.getheader("Content-Type").startswith("text/html")
    assert page.getheader("Cache-Control") == "no-cache"
    assert "default-src 'none'" in page.getheader("Content-Security-Policy")
    assert "frame-ancestors 'none'" in page.getheader("Content-Security-Policy")
    path = "/" + re.search(r'assets/[^"]+\.js', page.body.decode())[0]
    script, head = server.request("GET", path), server.request("HEAD", path)
    assert "immutable" in script.getheader("Cache-Control")
    assert script.getheader("X-Content-Type-Options") == "nosniff"
    assert int(head.getheader("Content-Length")) == len(script.body) > 0


@pytest.mark.parametrize(
    ("accepted", "is_gzipped"),
    [
        ("gzip, deflate, br", True),
        ("br;q=1.0, GZIP ;q=0.5", True),
        ("gzip;q=0.0, br;q=1", False),
        ("gzipped, identity", False),
        ("br," * 200, False),
    ],
    ids=["usual", "weighted", "refused", "other", "long"],
)
def test_files_are_compressed_for_those_who_accept_it(server, accepted, is_gzipped):
    path = "/" + re.search(r'assets/[^"]+\.js', server.request("GET", "/").body.decode())[0]
    plain = server.request("GET", path).body
    answer = server.request("GET", path, headers={"Accept-Encoding": accepted})
    assert answer.getheader("Vary") == "Accept-Encoding"
    assert answer.getheader("Content-Encoding") == ("gzip" if is_gzipped else None)
    assert (gzip.decompress(answer.body) if is_gzipped else answer.body) == plain


def test_wrong_paths_and_verbs_are_told_apart(server):
    for path in ["/nothing", "/assets/", "/assets/../server.json", "/api/"]:
        assert server.request("GET", path).status == 404
    assert server.request("GET", "/api").getheader("Allow") == "POST"
    assert server.request("POST", "/", "{}").getheader("Allow") == "GET, HEAD"
    assert server.request("GET", "/probe").status == 400


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["-H", "Content-Type: application/json"],
        ["-H", "Content-Type: multipart/form-data; boundary=x"],
        ["-H", "Expect: 100-continue", "--expect100-timeout", "1000"],
        ["-H", "Cookie: other=" + "x" * 16000],
        ["--http1.0"],
        ["--http2"],
    ],
    ids=["form", "json", "multipart", "expect", "cookies", "http1.0", "h2c"],
)
def test_curl_works_however_it_is_dressed(server, flags):
    assert curl(server, *flags, "-d", request())["result"] == {"sessions": []}


def test_a_body_without_a_length_is_refused(server):
    error = curl(server, "-H", "Transfer-Encoding: chunked", "-d", request())["error"]
    assert "Content-Length" in error["message"]
    for length in [b"Content-Length: -2", b"Content-Length: " + b"9" * 40, b"Other: 2"]:
        sent = post_bytes(server, "{}").replace(b"Content-Length: 2", length)
        assert read_to_the_end(connect(server, sent)).startswith(b"HTTP/1.1 411 ")


def test_a_message_may_reach_the_limit_but_not_pass_it(server):
    largest = request().ljust(MESSAGE_LIMIT).encode()
    assert "result" in json.loads(server.post(largest).body)
    response = server.post(largest + b" ")
    assert response.status == 413
    assert str(MESSAGE_LIMIT) in json.loads(response.body)["error"]["message"]

    connection = server.websocket()
    connection.send(largest)
    assert "result" in json.loads(connection.recv())
    connection.send(largest + b" ")
    assert close_code(connection) == websocket.STATUS_MESSAGE_TOO_BIG


def test_fragments_are_reassembled_around_a_ping(server):
    connection, text = server.websocket(), request()
    connection.send_frame(ABNF.create_frame(text[:9], ABNF.OPCODE_TEXT, fin=0))
    connection.ping("between")
    connection.send_frame(ABNF.create_frame(text[9:], ABNF.OPCODE_CONT, fin=0))
    connection.send_frame(ABNF.create_frame("", ABNF.OPCODE_CONT, fin=1))
    assert "result" in json.loads(connection.recv())


def test_a_reply_of_many_megabytes_arrives_whole(server):
    count = (10 << 20) // len(server.post(request("rpc.discover").encode()).body) + 1
    padded = [request("rpc.discover", f"{i:<1000}") for i in range(count)]
    batch = f"[{','.join(padded)}]"
    connection = server.websocket()
    connection.send(batch)
    over_websocket = connection.recv().encode()
    assert len(over_websocket) > 10 << 20
    assert len(json.loads(over_websocket)) == len(padded)
    assert server.post(batch.encode()).body == over_websocket + b"\n"


@needs_pipelining
def test_of_pipelined_posts_the_first_is_answered_or_told_why_not(server):
    def first_reply(first):
        sent = post_bytes(server, first) + post_bytes(server, request(number=2))
        return json.loads(read_to_the_end(connect(server, sent)).split(b"\r\n\r\n")[1])

    assert first_reply(request())["id"] == 1
    assert "one POST on a connection" in first_reply(request("events.wait", timeout=1e6))["error"]["message"]


def test_garbage_closes_only_its_own_connection(server):
    bystander = server.client()
    upgrade = b"GET / HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: other\r\n\r\n"
    too_long = b"GET / HTTP/1.1\r\nCookie: " + b"x" * 40000 + b"\r\n\r\n"
    for sent in [bytes(range(256)) * 4, b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", upgrade, too_long]:
        assert b" 200 " not in read_to_the_end(connect(server, sent))
    connection = server.websocket()
    connection.sock.sendall(b"\xff" * 64)
    with contextlib.suppress(ConnectionError, websocket.WebSocketConnectionClosedException):
        assert connection.recv_frame().opcode == ABNF.OPCODE_CLOSE
    assert bystander.call("session.list") == {"sessions": []}


def test_a_client_that_never_reads_is_dropped_and_others_go_on(server):
    idle = open_files(server)
    deaf = server.websocket()
    echoed = request(number="x" * (MESSAGE_LIMIT - 100))
    with pytest.raises(ConnectionError):
        list(map(deaf.send, [echoed] * 64))
    wait_until(lambda: open_files(server) <= idle, "the socket to close")
    assert server.call("session.list") == {"sessions": []}


def test_a_flood_of_calls_is_slowed_down_and_all_are_answered(server):
    client = server.client()
    results = [client.send("session.list") for _ in range(3000)]
    assert all(result() == {"sessions": []} for result in results)
    assert len(os.listdir(f"/proc/{server.process.pid}/task")) < 64


def test_a_wait_whose_client_has_gone_gives_its_socket_back(server):
    idle = open_files(server)
    waiting = [connect(server, post_bytes(server, request("events.wait", timeout=1e6))) for _ in range(20)]
    wait_until(lambda: open_files(server) == idle + len(waiting))
    for connection in waiting:
        connection.close()
    wait_until(lambda: open_files(server) == idle)


def test_it_outlives_running_out_of_file_descriptors(server):
    limit = open_files(server) + 4
    before = resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (limit, before[1]))
    crowd = [connect(server) for _ in range(12)]
    wait_until(lambda: open_files(server) >= limit)
    for connection in crowd:
        connection.close()
    assert server.call("session.list") == {"sessions": []}
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, before)


def test_over_time_waits_survive_websockets_are_pinged_and_silent_sockets_are_closed(server):
    """One test, because each part has to sit through the same ten seconds."""
    silent, unfinished = connect(server), connect(server, post_bytes(server, request())[:-5])
    pinged = server.websocket()
    before, began = cpu_seconds(server), time.monotonic()
    assert server.call("events.wait", timeout=11)["events"] == []
    assert time.monotonic() - began >= 11
    assert cpu_seconds(server) - before < 0.2
    assert pinged.recv_frame().opcode == ABNF.OPCODE_PING
    assert read_to_the_end(silent) == read_to_the_end(unfinished) == b""
