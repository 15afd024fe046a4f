"""JSON-RPC 2.0, and the validation that comes from the methods' specs."""

import json

import jsonschema
import pytest
from conftest import METHODS, RpcError


def request(method="session.list", **members):
    return {"jsonrpc": "2.0", "method": method, **members}


@pytest.fixture(params=["post", "websocket"])
def exchange(request, server):
    """Sends a message one way or the other, and returns the reply."""
    if request.param == "post":
        return lambda message: json.loads(server.post(message).body)
    connection = server.websocket()

    def over_websocket(message):
        connection.send(message if isinstance(message, bytes) else json.dumps(message))
        return json.loads(connection.recv())

    return over_websocket


def test_ids_come_back_as_they_were_sent(exchange):
    for sent in [0, -1, 2**63 - 1, 0.1, None, "", 'é\n"\\\x01']:
        assert exchange(request(id=sent)) == {"jsonrpc": "2.0", "id": sent, "result": {"sessions": []}}


def test_malformed_json_is_placed_by_line_and_column(exchange):
    for sent, words in [
        (b'{"jsonrpc": "2.0",\n  "id": 1,]', "line 2, column 11"),
        (b"", "line 1, column 0"),
        (b'{"id": "\xff"}', "0xff"),
        (b'{"id": 1, "id": 2}', "duplicate"),
        (b'{"id": NaN}', "write it as a string"),
        (b'{"id": "\\u0000"}', "a string holds \\u0000"),
        (b"[" * 100000, "depth"),
    ]:
        reply = exchange(sent)
        assert (reply["id"], reply["error"]["code"]) == (None, -32700)
        assert words in reply["error"]["message"]


def test_a_byte_order_mark_and_crlf_change_nothing(exchange):
    saved = b"\xef\xbb\xbf" + json.dumps(request(id=1), indent=1).replace("\n", "\r\n").encode()
    assert exchange(saved)["result"] == {"sessions": []}


def test_what_is_not_a_request_says_what_is_wrong(exchange):
    for sent, answered_id, words in [
        (7, None, "an object"),
        ([], None, "1 to 1000"),
        ([request(id=1)] * 1001, None, "1 to 1000"),
        ({"id": 3, "method": "session.list"}, 3, '"jsonrpc"'),
        (request(method=5, id=3), 3, '"method"'),
        (request(id=[1]), None, '"id"'),
        (request(id=3, params="all"), 3, '"params"'),
    ]:
        reply = exchange(sent)
        assert (reply["id"], reply["error"]["code"]) == (answered_id, -32600)
        assert words in reply["error"]["message"]


def test_a_batch_is_answered_whole_without_its_notifications(exchange):
    batch = [request("events.wait", id=1, params={"timeout": 0.05}), request(), 1, request("no", id=2)]
    replies = {reply["id"]: reply for reply in exchange([*batch, request("no"), request(id=3, params=[])])}
    assert replies.keys() == {1, None, 2, 3}
    assert replies[1]["result"]["events"] == []
    assert replies[2]["error"]["code"] == -32601
    assert replies[3]["result"] == {"sessions": []}


def test_notifications_get_no_reply_even_when_they_fail(server):
    connection = server.websocket()
    for sent in [request(), request("no"), request("session.get"), [request(), request()]]:
        response = server.post(sent)
        assert (response.status, response.body) == (204, b"")
        connection.send(json.dumps(sent))
    connection.send(json.dumps(request("events.wait", id="last", params={"timeout": 0.1})))
    assert json.loads(connection.recv())["id"] == "last"


def test_bad_names_and_values_get_the_nearest_name_or_the_rule(server):
    for method, params, code, message in [
        ("session.lst", {}, -32601, 'there is no method "session.lst". Did you mean "session.list"?'),
        ("session.wait", {"id": "a", "timout": 1}, -32602, 'no parameter "timout". Did you mean "timeout"?'),
        ("session.wait", {"colour": 1}, -32602, "It takes id, timeout"),
        ("session.get", {}, -32602, 'session.get: "id" is missing'),
        ("session.get", {"id": None}, -32602, '"id" is missing'),
        ("session.get", {"id": 4}, -32602, '"id" must be a string, not 4'),
        ("events.wait", {"timeout": -1}, -32602, "must be a number, at least 0, not -1"),
        ("events.wait", {"after": 1.5}, -32602, 'must be an integer, at least 0, or "now", not 1.5'),
        ("session.create", {"spec": []}, -32602, "must be a string or an object, not []"),
        ("session.create", {"spec": "a", "paused": "yes"}, -32602, 'must be a boolean, not "yes"'),
        ("session.create", {"spec": "a", "on_nan": "x"}, -32602, 'must be "pause" or "skip" or "stop"'),
        ("session.create", {"spec": "a", "pause_timeout": 0}, -32602, 'a number, above 0, or "never", not 0'),
        ("session.create", {"spec": "a", "name": "é" * 201}, -32602, "of length at most 200"),
        ("session.get", {"id": "absent"}, -32002, "absent"),
        ("events.subscribe", {}, -32005, "need the websocket"),
    ]:
        with pytest.raises(RpcError) as raised:
            server.call(method, **params)
        assert raised.value.code == code
        assert message in raised.value.message


def test_parameters_by_position_are_refused(exchange):
    assert exchange(request("session.get", id=1, params=["a"]))["error"]["code"] == -32602


def test_numbers_count_however_they_are_spelt_and_null_means_absent(server):
    assert server.call("events.wait", after=0.0, timeout=0) == server.call(
        "events.wait", after=None, timeout=0.0
    )


def test_waits_hold_up_nothing_and_are_limited_in_number(server):
    client = server.client()
    for _ in range(999):
        client.send("events.wait", timeout=1e6)
    assert client.call("session.list") == {"sessions": []}
    for _ in range(2):
        client.send("events.wait", timeout=1e6)
    while not client.replies:
        client.receive()
    (refused,) = client.replies.values()
    assert refused["error"]["data"] == {"status": "limit"}
    assert server.call("session.list") == {"sessions": []}


def test_discover_gives_an_openrpc_document_of_every_method(server, trainstop):
    document = server.call("rpc.discover")
    assert document["openrpc"].startswith("1.")
    assert document["info"]["version"] in trainstop("--version").stdout
    assert [method["name"] for method in document["methods"]] == sorted(METHODS)
    for method in document["methods"]:
        required = [param.get("required", False) for param in method["params"]]
        assert required == sorted(required, reverse=True)
        for described in [*method["params"], method["result"]]:
            assert described["name"]
            jsonschema.Draft7Validator.check_schema(described["schema"])
    listing = next(method for method in document["methods"] if method["name"] == "session.list")
    schema = {**listing["result"]["schema"], "components": document["components"]}
    with pytest.raises(jsonschema.ValidationError, match="is a required property"):
        jsonschema.validate({"sessions": [{}]}, schema)


def test_rows_in_place_of_an_input_are_refused_with_the_fix(server):
    with pytest.raises(RpcError, match=r"not \[\[1,2\]\]\. .*save rows to a file and pass its path"):
        server.call("session.create", spec="examples/fashion_mlp.json", mode="predict", input=[[1, 2]])
