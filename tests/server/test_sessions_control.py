"""Commands that move a job, waits, and events. The fake probe decides when each answer comes."""

import signal
import time

import pytest
from conftest import RpcError, wait_until
from fake_probe import FakeProbe
from session_helpers import create, events, reach


@pytest.fixture
def server(start_server):
    """It keeps no stops, so that a probe gets only the requests that a test causes."""
    return start_server("serve", "--port", 0, "--dump-quota", 0)


@pytest.fixture
def probe(server):
    held = FakeProbe(server, stop_id=1)
    held.hold({"a": [1.0]}, timeout=100, extension=1000)
    assert server.call("session.wait", id=held.session_id)["state"] == "paused"
    return held


def test_a_session_runs_as_soon_as_its_resume_is_accepted(server, probe):
    result = server.client().send("session.command", id=probe.session_id, line="run", wait=False)
    probe.answer(probe.expect("resume"))
    result()
    session = server.call("session.wait", id=probe.session_id, timeout=0)
    assert (session["state"], session["stop"]) == ("running", None)


def test_of_two_resumes_at_once_only_one_reaches_the_job(server, probe):
    first = server.client().send("session.command", id=probe.session_id, line="run")
    request = probe.expect("resume")
    with pytest.raises(RpcError, match="another command"):
        server.call("session.command", id=probe.session_id, line="continue")
    probe.answer(request)
    probe.hold({"a": [2.0]}, id=2)
    assert first()["data"]["session"]["stop"]["id"] == 2


def test_a_resume_that_the_job_refuses_leaves_it_paused(server, probe):
    client = server.client()
    result = client.send("session.command", id=probe.session_id, line="run")
    probe.send(command_id=probe.expect("resume").command_id, failure={"status": 4, "message": "not now"})
    with pytest.raises(RpcError, match="not now"):
        result()
    probe.serve()
    assert client.call("session.command", id=probe.session_id, line="run", wait=False, if_stop=1)


def test_a_retry_is_applied_once_whenever_it_comes(server, probe):
    command = {"id": probe.session_id, "line": "run", "request_id": "r1", "if_stop": 1}
    first = server.client().send("session.command", **command)
    probe.answer(probe.expect("resume"))
    during = server.client().send("session.command", **command)
    probe.hold({"a": [2.0]}, id=2)
    assert first() == during() == server.call("session.command", **command)
    assert server.call("session.get", id=probe.session_id)["stop"]["id"] == 2
    assert len(events(server, "command")) == 1
    with pytest.raises(RpcError, match='was used for "run"'):
        server.call("session.command", **{**command, "line": "lt"})


def test_a_retry_after_a_crash_is_not_applied_again(server):
    session_id = create(server, paused=True, pause_timeout=120)["id"]
    run = {"id": session_id, "line": "run", "request_id": "r1"}
    bad = {"id": session_id, "line": "break no_such_node", "request_id": "r2"}
    look = {"id": session_id, "line": "lt", "request_id": "r3"}
    stop = server.call("session.command", **run)["data"]["session"]["stop"]["id"]
    with pytest.raises(RpcError, match="no_such_node"):
        server.call("session.command", **bad)
    server.call("session.command", **look)
    server.restart(signal.SIGKILL)
    reach(server, session_id, "paused")

    with pytest.raises(RpcError, match='was used for "run"'):
        server.call("session.command", **{**run, "line": "continue"})
    again = server.call("session.command", **run)
    assert (again["data"]["repeated"], again["data"]["session"]["stop"]["id"]) == (True, stop)
    assert "not run again" in again["text"]
    with pytest.raises(RpcError, match="no_such_node"):
        server.call("session.command", **bad)
    assert "repeated" not in server.call("session.command", **look)["data"]
    fresh = server.call("session.command", **{**run, "request_id": "r4"})
    assert fresh["data"]["session"]["stop"]["id"] == stop + 1


def test_a_request_id_is_on_the_disk_before_the_job_is_told(server, probe):
    command = {"id": probe.session_id, "line": "run", "request_id": 7}
    server.client().send("session.command", **command)
    probe.expect("resume")
    server.restart(signal.SIGKILL)
    data = server.call("session.command", **command)["data"]
    assert (data["repeated"], data["session"]["state"]) == (True, "lost")


def send_to_starting_job(server, probe, line):
    """Returns once the server has taken the command up. One that needs no job is answered meanwhile."""
    result = server.client().send("session.command", id=probe.session_id, line=line)
    wait_until(lambda: events(server, "command"), "the command")
    assert "list_tensors" in server.call("session.command", id=probe.session_id, line="help")["text"]
    return result


def test_a_command_waits_for_a_job_that_is_starting(server):
    probe = FakeProbe(server, stop_id=1)
    listing = send_to_starting_job(server, probe, "lt")
    probe.hold({"a": [1.0]})
    assert len(listing()["data"]["tensors"]) == 1


def test_a_command_fails_once_the_starting_job_is_lost(server):
    probe = FakeProbe(server, stop_id=1)
    listing = send_to_starting_job(server, probe, "lt")
    probe.vanish()
    with pytest.raises(RpcError, match="out of reach"):
        listing()


def test_if_stop_refuses_a_stale_command(server, probe):
    with pytest.raises(RpcError) as refusal:
        server.call("session.command", id=probe.session_id, line="run", if_stop=7)
    assert refusal.value.status == "state"


def test_a_command_extends_the_pause_and_a_poll_does_not(server, probe):
    def deadline():
        return server.call("session.get", id=probe.session_id)["stop"]["deadline"]

    before = deadline()
    assert time.time() < before <= time.time() + 100
    server.call("session.wait", id=probe.session_id)
    server.call("session.command", id=probe.session_id, line="lt", passive=True)
    assert deadline() == before
    server.call("session.command", id=probe.session_id, line="lt")
    assert deadline() > before + 899
    assert probe.expect("extend").extend.stop_id == 1


def test_a_pause_that_runs_out_shows_as_running(server, probe):
    probe.send(resumed={"stop_id": 1})
    assert reach(server, probe.session_id, "running")["stop"] is None


def test_waits_hold_no_worker(server):
    probe = FakeProbe(server)
    clients = [server.client() for _ in range(10)]
    waits = [c.send("session.wait", id=probe.session_id, timeout=600) for c in clients for _ in range(30)]
    for client in clients:
        assert client.call("session.wait", id=probe.session_id, timeout=0.01)["state"] == "running"
    probe.hold({"a": [1.0]})
    assert {wait()["state"] for wait in waits} == {"paused"}


def test_a_shutdown_answers_those_who_wait(server):
    probe = FakeProbe(server)
    client = server.client()
    wait = client.send("session.wait", id=probe.session_id, timeout=600)
    client.call("session.wait", id=probe.session_id, timeout=0.05)
    server.stop()
    assert wait()["state"] == "lost"


def test_a_job_that_is_not_connected_cannot_be_stopped(server, probe):
    probe.vanish()
    reach(server, probe.session_id, "lost")
    with pytest.raises(RpcError, match="not connected"):
        server.call("session.stop", id=probe.session_id)


def test_a_cursor_outlasts_a_crash(server, probe):
    before = server.call("events.wait", timeout=0)
    assert [(e["type"], e["data"]["state"]) for e in before["events"]] == [
        ("session.created", "starting"),
        ("session.state", "starting"),
        ("session.state", "paused"),
    ]
    assert server.call("events.wait", after=before["cursor"], timeout=0.01) == {**before, "events": []}
    server.restart(signal.SIGKILL)
    [event] = server.call("events.wait", after=before["cursor"])["events"]
    assert (event["cursor"], event["data"]["state"]) == (before["cursor"] + 1, "lost")
    with pytest.raises(RpcError, match="past the last event"):
        server.call("events.wait", after=1000)


def test_events_wait_answers_when_something_happens(server):
    wait = server.client().send("events.wait", timeout=600)
    session_id = FakeProbe(server).session_id
    assert wait()["events"][0]["session"] == session_id


def test_a_subscriber_catches_up_without_a_gap_and_can_leave(server, probe):
    client = server.client()
    for _ in range(120):
        client.call("session.command", id=probe.session_id, line="run_info")
    assert client.call("events.subscribe", after=1) == {"cursor": 1}
    client.call("session.command", id=probe.session_id, line="lt")
    cursors = [client.notification()["params"]["cursor"] for _ in range(123)]
    assert cursors == list(range(2, 125))

    client.call("events.unsubscribe")
    client.call("session.command", id=probe.session_id, line="lt")
    client.call("events.wait", after=124)
    assert client.notifications == []


def test_metrics_reach_a_subscriber_until_it_leaves(server):
    probe, client = FakeProbe(server), server.client()
    client.call("metrics.subscribe")
    client.call("metrics.subscribe")
    probe.report(1, [0, 1], loss=[1.0, float("inf")])
    update = client.notification()["params"]
    assert (update["session"], update["series"]) == (probe.session_id, {"loss": [1.0, "Infinity"]})
    client.call("metrics.unsubscribe")
    probe.report(2, [2], loss=[1.0])
    client.call("session.list")
    assert client.notifications == []
