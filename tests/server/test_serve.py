"""`trainstop serve`, `link` and `demo`: the data folder, ports, links and shutting down."""

import json
import re
import signal
import socket
import stat

import pytest
from conftest import RpcError
from websocket import ABNF, STATUS_GOING_AWAY

SPEC = {
    "version": 1,
    "params": {"max_steps": 5},
    "input": {"format": "synthetic", "x": {"shape": [4]}, "label": {"classes": 3}},
    "model": {"output": "dense(x, 3)", "loss": "mean(softmax_cross_entropy(output, label))"},
    "train": {"minimize": "loss", "optimizer": "adam"},
}


@pytest.fixture
def spec(tmp_path):
    path = tmp_path / "small model.json"
    path.write_text(json.dumps(SPEC))
    return path


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def linked_session(server, printed):
    return re.fullmatch(re.escape(f"{server.url}/#token={server.token}&session=") + r"(\S+)\n", printed)[1]


def test_it_prints_its_link_and_keeps_its_files_private(server):
    assert server.stdout.read_text() == f"{server.url}/#token={server.token}\n"
    assert mode(server.data_dir) == 0o700
    assert mode(server.data_dir / "server.json") == mode(server.data_dir / "identity.json") == 0o600
    assert json.loads((server.data_dir / "server.json").read_text())["version"] == 1


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_the_token_and_the_port_outlast_a_restart(server, how):
    before = (server.url, server.token)
    server.call("session.list")
    server.restart(how)
    assert (server.url, server.token) == before
    assert server.call("session.list") == {"sessions": []}


def test_without_a_port_each_server_takes_the_next_free_one_and_its_own_token(start_server):
    first, second = start_server("serve"), start_server("serve")
    assert 7007 <= first.port < second.port < 7107
    assert first.token != second.token


def test_it_moves_and_says_so_if_its_last_port_is_taken(server):
    port = server.port
    server.stop()
    with socket.create_server(("127.0.0.1", port)):
        server.start()
    assert server.port != port
    assert f"port {port}, which the last server used, is taken" in server.stderr.read_text()


def test_what_keeps_it_from_starting_is_named_with_the_way_out(server, trainstop, tmp_path, spec):
    for flags, words in [
        (["--port", server.port], f"port {server.port} is in use. Give another --port"),
        (["--port", 0, "--data-dir", server.data_dir], "`trainstop link` prints its link"),
        (["--port", 0, "--data-dir", spec], spec.name),
        (["--port", 0, "--allow-dir", tmp_path / "absent"], "absent: No such file"),
        (["--port", 0, "--allow-dir", spec], "is not a folder"),
    ]:
        finished = trainstop("serve", *flags)
        assert (finished.returncode, finished.stdout) == (1, "")
        assert words in finished.stderr
    assert trainstop("link", "--data-dir", server.data_dir).stdout == server.stdout.read_text()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("{", "Delete it"),
        ('{"version": 1, "token": "", "host": "", "port": 1}', "Delete it"),
        ('{"version": 2}', "later"),
    ],
)
def test_an_identity_that_it_cannot_read_is_left_alone(trainstop, tmp_path, content, words):
    identity = tmp_path / "identity.json"
    identity.write_text(content)
    assert words in trainstop("serve", "--port", 0, "--data-dir", tmp_path).stderr
    assert identity.read_text() == content


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_answers_waits_and_says_goodbye(server, how):
    client = server.client()
    wait = {"jsonrpc": "2.0", "id": "wait", "method": "events.wait", "params": {"timeout": 1e6}}
    client.socket.send(json.dumps(wait))
    client.call("events.wait", timeout=0.05)
    server.stop(how)
    assert json.loads(client.socket.recv())["id"] == "wait"
    goodbye = client.socket.recv_frame()
    assert (goodbye.opcode, int.from_bytes(goodbye.data[:2], "big")) == (ABNF.OPCODE_CLOSE, STATUS_GOING_AWAY)
    assert not (server.data_dir / "server.json").exists()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_link_says_when_no_server_is_running(server, trainstop, how):
    server.stop(how)
    finished = trainstop("link", "--data-dir", server.data_dir)
    assert (finished.returncode, finished.stdout) == (1, "")
    assert "no server is running" in finished.stderr


def test_the_default_folder_follows_xdg(trainstop, tmp_path):
    assert f"{tmp_path}/home/.local/state/trainstop" in trainstop("link").stderr
    assert f"{tmp_path}/state/trainstop" in trainstop("link", XDG_STATE_HOME=tmp_path / "state").stderr


def test_under_ssh_the_tunnel_command_comes_with_the_link(server, trainstop):
    assert "ssh" not in trainstop("link", "--data-dir", server.data_dir).stderr
    hint = trainstop(
        "link", "--data-dir", server.data_dir, SSH_CONNECTION="192.0.2.1 5 192.0.2.2 2222"
    ).stderr
    assert f"ssh -N -L {server.port}:127.0.0.1:{server.port} -p 2222 " in hint
    assert socket.gethostname() in hint


def test_demo_prints_one_link_to_a_session_whose_pause_never_expires(start_server):
    server = start_server("demo", "--port", 0, SSH_CONNECTION="192.0.2.1 5 192.0.2.2 22")
    session = server.call("session.get", id=linked_session(server, server.stdout.read_text()))
    assert session["stop"]["description"] == "run #1: 1 fetch (accuracy/accuracy/Mean:0); 2 feeds"
    assert session["stop"]["deadline"] is None
    assert "http" not in server.stderr.read_text().replace(str(server.data_dir), "")


def test_demo_can_be_run_again_and_beside_a_running_server(start_server, trainstop, spec):
    server = start_server("demo", spec, "--port", 0)
    first = linked_session(server, server.stdout.read_text())
    server.restart()
    second = linked_session(server, server.stdout.read_text())
    third = linked_session(server, trainstop("demo", spec, "--data-dir", server.data_dir).stdout)
    states = {session["id"]: session["state"] for session in server.call("session.list")["sessions"]}
    assert states.pop(first) in ("finished", "failed")
    assert states == {second: "paused", third: "paused"}


def test_demo_of_a_bad_spec_says_why_and_prints_no_link(trainstop, spec):
    spec.write_text(json.dumps(SPEC).replace("dense", "dnese"))
    for path, words in [(spec, "dense"), ("absent.json", "cannot open absent.json")]:
        finished = trainstop("demo", path, "--port", 0)
        assert (finished.returncode, finished.stdout) == (1, "")
        assert words in finished.stderr


def test_only_allowed_folders_hold_specs(start_server, spec):
    with pytest.raises(RpcError) as raised:
        start_server("serve", "--port", 0).call("session.create", spec=str(spec))
    assert raised.value.status == "denied"
    assert start_server().call("session.create", spec=str(spec), paused=True)["hosted"]
