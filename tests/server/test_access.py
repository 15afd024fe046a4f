"""Who gets in: the address that is bound, the token, Host and Origin."""

import json
import socket
import struct
from pathlib import Path

import pytest
import websocket

LIST = {"jsonrpc": "2.0", "id": 1, "method": "session.list"}
LISTENING = "0A"


def refusal(server, path="/api", **options):
    with pytest.raises(websocket.WebSocketBadStatusException) as raised:
        server.websocket(path, **options)
    return raised.value.status_code


def answers(connection):
    connection.send(json.dumps(LIST))
    return json.loads(connection.recv())["result"] == {"sessions": []}


def test_the_only_address_that_is_bound_is_loopback(server):
    ours = {link.readlink().name for link in Path(f"/proc/{server.process.pid}/fd").iterdir()}
    tables = [table for table in (Path("/proc/net/tcp"), Path("/proc/net/tcp6")) if table.exists()]
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    bound = [row[1] for row in rows if row[3] == LISTENING and f"socket:[{row[9]}]" in ours]
    (loopback,) = struct.unpack("=I", socket.inet_aton("127.0.0.1"))
    assert bound == [f"{loopback:08X}:{server.port:04X}"]


def test_a_post_needs_exactly_the_token(server):
    token = server.token
    for wrong in ["", "Bearer", f"Bearer {token[:-1]}", f"Bearer {token}0", f"Basic {token}", "x" * 2000]:
        response = server.post(LIST, Authorization=wrong)
        assert response.status == 401
        assert response.getheader("WWW-Authenticate") == "Bearer"
        assert json.loads(response.body)["error"]["data"] == {"status": "denied"}
    assert server.request("POST", f"/api?token={token}", json.dumps(LIST)).status == 401
    assert server.post(LIST, Authorization=f"bearer  {token}").status == 200


def test_a_refusal_arrives_even_while_the_body_is_still_being_sent(server):
    assert server.post(b" " * (16 << 20), Authorization="Bearer wrong").status == 401


def test_a_websocket_takes_the_token_as_header_subprotocol_or_query(server):
    assert answers(server.websocket())
    assert answers(server.websocket(f"/api?other=1&token={server.token}", header={}))
    browser = server.websocket(header={}, subprotocols=["trainstop.api", f"bearer.{server.token}"])
    assert browser.getsubprotocol() == "trainstop.api"
    assert answers(browser)


@pytest.mark.parametrize("path", ["/api", "/probe"])
def test_a_websocket_without_the_token_is_refused(server, path):
    assert refusal(server, path, header={}) == 401
    assert refusal(server, path, header={"Authorization": "Bearer wrong"}) == 401
    assert refusal(server, path, header={}, subprotocols=["trainstop.api", "bearer."]) == 401
    assert refusal(server, f"{path}?token=", header={}) == 401


def test_the_link_works_through_any_forwarded_port(server):
    for host in ["localhost:9999", "LOCALHOST", "127.0.0.1:1", "127.0.0.2:8080", "[::1]:7007", "[::1]"]:
        assert server.request("GET", "/", headers={"Host": host}).status == 200
        assert server.post(LIST, Host=host, Origin=f"http://{host}").status == 200
        assert answers(server.websocket(host=host, origin=f"http://{host}"))


def test_a_host_that_is_not_loopback_is_refused_even_with_the_token(server):
    for host in ["rebound.test", "localhost.test:80", "127.0.0.1.test", "localhost:80@a.test", "0.0.0.0"]:
        assert server.request("GET", "/", headers={"Host": host}).status == 403
        assert server.post(LIST, Host=host).status == 403
        assert refusal(server, host=host, origin=f"http://{host}") == 403


def test_a_page_of_another_origin_is_refused_even_with_the_token(server):
    for origin in [
        "http://a.test",
        "null",
        f"http://127.0.0.1:{server.port + 1}",
        f"{server.url}0",
        "x" * 900,
    ]:
        assert server.post(LIST, Origin=origin).status == 403
        assert refusal(server, origin=origin) == 403
        assert refusal(server, "/probe", origin=origin) == 403


def test_the_token_is_never_logged(server):
    refusal(server, f"/nowhere?token={server.token}")
    server.post(b"{", Origin="null")
    server.stop()
    assert server.token not in server.stderr.read_text()
