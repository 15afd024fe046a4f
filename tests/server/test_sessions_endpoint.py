"""What the server does with a probe that behaves, and with one that does not."""

import math
import random
import signal

import numpy as np
import pytest
from conftest import RpcError, wait_until
from fake_probe import FakeProbe
from session_helpers import events, reach

LIMIT, CORRUPT, VERSION = 6, 9, 10
INCIDENT = {"step": 4, "chain": [{"op": "Log", "tensor": "a:0"}], "summary": "log of 0", "samples": [2]}
NODE = {"name": "a", "op": "Fake", "outputs": 1}
GRAPH = {"graph": {"id": 1, "nodes": [NODE]}}
STOP = {"id": 1, "graph_id": 1, "run": {"number": 1}}


@pytest.fixture
def server(start_server):
    """It keeps no stops, so that a probe gets only the requests that a test causes."""
    return start_server("serve", "--port", 0, "--dump-quota", 0)


def stop_listing(**tensor):
    return [GRAPH, {"summaries": {"stop_id": 1, "tensors": [{"dtype": 1, **tensor}]}}, {"stop": STOP}]


def assert_refused(probe, status, words):
    refusal = probe.expect("refusal").refusal
    assert (refusal.status, words in refusal.message) == (status, True), refusal
    assert probe.receive() is None


def test_a_hello_makes_a_running_session(server):
    probe = FakeProbe(server, name="réseau", host="node7", labels=[{"key": "job", "value": "12"}], ranks=2)
    session = server.call("session.get", id=probe.session_id)
    shown = [session[key] for key in ("name", "host", "labels", "ranks", "state", "hosted")]
    assert shown == ["réseau", "node7", {"job": "12"}, 2, "running", False]
    assert server.call("session.list")["sessions"] == [session]


def test_an_unknown_session_offers_the_nearest_id(server):
    known = FakeProbe(server).session_id
    with pytest.raises(RpcError, match=f'Did you mean "{known}"'):
        server.call("session.get", id=known[:-1] + "z")


def test_a_bad_hello_is_refused_and_makes_no_session(server):
    for fields, status, words in [
        ({"protocol_version": 99}, VERSION, "version 99"),
        ({"protocol_version": 0}, VERSION, "Upgrade the probe"),
        ({"job_id": ""}, CORRUPT, "job_id"),
        ({"job_id": "x" * 129}, CORRUPT, "job_id"),
        ({"rank": 2, "ranks": 2}, CORRUPT, "no rank 2"),
        ({"ranks": 2**32 - 1}, LIMIT, "4096"),
        ({"name": "x" * 70_000}, LIMIT, "Hello"),
    ]:
        probe = FakeProbe(server, greet=False, **fields)
        probe.send(hello=probe.hello)
        assert_refused(probe, status, words)
    assert server.call("session.list")["sessions"] == []


def test_garbage_is_refused_and_other_sessions_go_on(server):
    bystander = FakeProbe(server)
    packer = FakeProbe(server, greet=False)
    not_utf8 = packer.pack(hello={**packer.hello, "name": "????"}).replace(b"????", b"\xff\xfe\xc0\x80")
    for frame, words in [(b"\xff" * 40, "40 bytes"), (not_utf8, "UTF-8"), (packer.pack(done={}), "Hello")]:
        probe = FakeProbe(server, greet=False)
        probe.socket.send_binary(frame)
        assert_refused(probe, CORRUPT, words)
    bystander.report(1, [0], loss=[1.5])
    assert [s["loss"] for s in server.call("session.list")["sessions"]] == [1.5]


def test_messages_that_make_no_sense_are_refused_by_name(server):
    for messages, status, words in [
        ([{"hello": {"protocol_version": 1}}], CORRUPT, "one Hello"),
        ([{"job_id": "another", "resumed": {}}], CORRUPT, "job_id"),
        ([{"graph": {"nodes": [{**NODE, "inputs": [{"node": 7}]}]}}], CORRUPT, "graph 0"),
        ([{"stop": STOP}], CORRUPT, "graph 1"),
        ([GRAPH, {"stop": {"id": 1, "graph_id": 1}}], CORRUPT, "which run"),
        ([GRAPH, {"stop": {**STOP, "id": 0}}], CORRUPT, "id of a stop"),
        ([GRAPH, {"stop": {**STOP, "timeout": math.nan}}], CORRUPT, "timeout"),
        (stop_listing(node=5), CORRUPT, "node 5"),
        (stop_listing(dtype=99), CORRUPT, "dtype"),
        (stop_listing(shape=[1] * 13), LIMIT, "dimensions"),
        ([{"metrics": {"steps": [1, 2], "times": [1]}}], CORRUPT, "2 steps"),
        ([{"metrics": {"series": [{"name": str(i)} for i in range(65)]}}], LIMIT, "65 series"),
        ([{"goodbye": {"exit_status": -1}}], CORRUPT, "exit status"),
    ]:
        probe = FakeProbe(server)
        for message in messages:
            probe.send(**message)
        assert_refused(probe, status, words)
        assert words in reach(server, probe.session_id, "lost")["message"]


def test_damaged_messages_never_harm_the_server(server):
    chance = random.Random(1)
    for _ in range(100):
        probe = FakeProbe(server, job_id="fuzzed")
        messages = [
            *stop_listing(shape=[2, 3]),
            {"skipped": INCIDENT},
            {"metrics": {"steps": [1], "times": [1]}},
        ]
        frames = [bytearray(probe.pack(**message)) for message in messages]
        damaged = chance.choice(frames)
        damaged[chance.randrange(len("fuzzed") + 2, len(damaged))] = chance.randrange(256)
        probe.socket.sock.sendall(
            b"".join(b"\x82" + bytes([0x80 | len(f)]) + bytes(4) + f for f in [*frames, b"\xff"])
        )
        probe.expect("refusal")
        assert server.call("session.get", id=probe.session_id)["name"] == "fake"


def test_a_message_of_a_later_release_is_acknowledged(server):
    probe = FakeProbe(server)
    probe.socket.send_binary(probe.pack(sequence=1) + b"\x9a\x06\x00")  # an empty field 99
    assert probe.expect("ack").ack.sequence == 1


def test_what_was_acknowledged_outlasts_a_crash_and_is_not_applied_twice(server):
    probe = FakeProbe(server)
    probe.report(1, [0, 1], loss=[2.0, math.nan])
    server.restart(signal.SIGKILL)
    session = server.call("session.get", id=probe.session_id)
    assert (session["state"], session["step"], session["loss"]) == ("lost", 2, "NaN")

    again = FakeProbe(server, probe.job_id)
    assert (again.session_id, again.welcome.sequence) == (probe.session_id, 1)
    again.report(1, [0, 1], loss=[2.0, math.nan])
    again.report(2, [2], loss=[-math.inf])
    metrics = server.call("session.metrics", id=probe.session_id)
    assert (metrics["steps"], metrics["series"]) == ([0, 1, 2], {"loss": [2.0, "NaN", "-Infinity"]})


def test_a_lost_job_comes_back_at_its_stop_with_one_incident(server):
    probe = FakeProbe(server)
    probe.hold({"a": [1.0]}, reason="INCIDENT", incident=INCIDENT)
    incident = reach(server, probe.session_id, "paused")["incident"]
    assert [incident[key] for key in ("op", "file", "line", "samples")] == ["Log", None, None, [2]]
    probe.vanish()
    assert reach(server, probe.session_id, "lost")["stop"] is None
    server.restart()

    again = FakeProbe(server, probe.job_id, stop_id=1)
    again.hold({"a": [1.0]}, reason="INCIDENT", incident=INCIDENT)
    session = server.call("session.wait", id=probe.session_id)
    assert (session["state"], session["message"], session["incident"]) == ("paused", None, incident)
    assert [event["data"] for event in events(server, "incident")] == [incident]


def test_a_second_connection_replaces_the_first(server):
    first = FakeProbe(server)
    second = FakeProbe(server, first.job_id)
    assert first.receive() is None
    second.report(1, [0], loss=[1.0])
    assert [s["state"] for s in server.call("session.list")["sessions"]] == ["running"]


def test_ranks_share_a_session_that_follows_rank_0(server):
    other = FakeProbe(server, rank=1, ranks=2)
    first = FakeProbe(server, other.job_id, ranks=2)
    assert first.session_id == other.session_id
    first.report(1, [0], loss=[1.0])
    other.hold({"a": [1.0]}, incident={**INCIDENT, "rank": 1})
    other.report(1, [0], loss=[9.0])
    session = server.call("session.get", id=first.session_id)
    assert (session["state"], session["loss"], session["incident"]["rank"]) == ("running", 1.0, 1)


def test_a_job_whose_rank_0_never_comes_is_lost_with_its_last_rank(server):
    probe = FakeProbe(server, rank=1, ranks=2)
    assert server.call("session.get", id=probe.session_id)["state"] == "starting"
    probe.vanish()
    assert server.call("session.wait", id=probe.session_id)["state"] == "lost"


def test_a_job_id_used_again_after_a_goodbye_is_a_new_session(server):
    probe = FakeProbe(server, pid=10)
    probe.send(sequence=1, goodbye={"exit_status": 1, "message": "no disk", "step": 7})
    probe.expect("ack")
    assert FakeProbe(server, probe.job_id, pid=10).session_id == probe.session_id
    assert FakeProbe(server, probe.job_id, pid=11).session_id != probe.session_id
    ended = server.call("session.get", id=probe.session_id)
    assert [ended[key] for key in ("state", "exit_status", "message", "step")] == ["failed", 1, "no disk", 7]


def test_a_large_tensor_is_read_in_chunks_of_at_most_1_mib(server):
    values = np.arange(150_000, dtype=np.float64)
    probe = FakeProbe(server, stop_id=1).serve()
    probe.hold({"a": values})
    server.call("session.wait", id=probe.session_id)
    answer = server.call("session.command", id=probe.session_id, line="pt -a a:0")
    assert answer["data"]["values"] == values.tolist()
    assert max(request.read.count for request in probe.requests) * values.itemsize <= 2**20


def test_a_bad_answer_fails_only_its_command(server):
    probe = FakeProbe(server, stop_id=1)
    probe.hold({"a": np.zeros(4, np.float32)})
    server.call("session.wait", id=probe.session_id)
    client = server.client()
    for answer, words in [
        ({"chunk": {"data": b"123"}}, "3 bytes where 16"),
        ({"done": {}}, "wrong kind"),
        ({"failure": {"status": 12345, "message": "no luck"}}, "no luck"),
        (None, "closed before it answered"),
    ]:
        result = client.send("session.command", id=probe.session_id, line="pt a:0")
        request = probe.expect("read")
        probe.send(command_id=request.command_id, **answer) if answer else probe.vanish()
        with pytest.raises(RpcError, match=words):
            result()


def test_thinning_keeps_the_ends_spikes_and_non_finite_points(server):
    probe = FakeProbe(server)
    loss = np.linspace(2, 1, 30_000)
    loss[[777, 12_345, 20_000]] = [50, math.nan, -3]
    for batch in range(300):
        steps = range(batch * 100, batch * 100 + 100)
        series = [{"name": "loss", "values": loss[steps]}]
        probe.send(
            sequence=batch + 1, metrics={"steps": steps, "times": steps, "series": series, "dropped": 3}
        )
    wait_until(lambda: server.call("session.get", id=probe.session_id)["step"] == len(loss))
    thinned = server.call("session.metrics", id=probe.session_id, max_points=50)
    assert len(thinned["steps"]) <= 50
    assert thinned["steps"] == sorted(set(thinned["steps"]))
    kept = dict(zip(thinned["steps"], thinned["series"]["loss"]))
    assert [kept[step] for step in (0, 777, 12_345, 20_000, 29_999)] == [2, 50, "NaN", -3, 1]
    assert thinned["dropped"] == 3


@pytest.mark.parametrize("max_points", [20, 5000])
def test_steps_that_a_rewind_gave_up_are_set_apart(server, max_points):
    probe = FakeProbe(server)
    branches = [range(1000), range(600, 900), range(899, 950), range(300, 700)]
    for number, steps in enumerate(branches):
        probe.report(number + 1, list(steps), loss=[float(number)] * len(steps))
    metrics = server.call("session.metrics", id=probe.session_id, max_points=max_points)
    assert metrics["steps"] == sorted(set(metrics["steps"]))
    assert metrics["series"]["loss"] == [0 if step < 300 else 3 for step in metrics["steps"]]
    assert {0, 300, 699} <= set(metrics["steps"])
    assert [branch["steps"][-1] for branch in metrics["abandoned"]] == [999, 949]
    assert set(metrics["abandoned"][0]["series"]["loss"]) == {0}


def test_a_series_that_comes_and_goes_has_nulls(server):
    probe = FakeProbe(server)
    probe.report(1, [0], loss=[1.0])
    probe.report(2, [1], rate=[0.5])
    series = server.call("session.metrics", id=probe.session_id)["series"]
    assert series == {"loss": [1.0, None], "rate": [None, 0.5]}
