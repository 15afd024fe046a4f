"""What a list of sessions needs: rates, outlines of the loss, specs to start, and deleting."""

import contextlib
import json
import math
import signal
import sqlite3
import time

import conftest
import numpy as np
import pytest
from conftest import RpcError, wait_until
from fake_probe import FakeProbe
from session_helpers import create, reach, tiny_spec


def outline(server, session_id):
    return server.call("session.outlines", ids=[session_id])["outlines"][session_id]


def test_an_outline_keeps_every_extreme_and_fault_and_outlasts_a_restart(server):
    losses = np.random.default_rng(0).random(5000)
    losses[[1234, 4321]] = 1e9, math.nan
    probe = FakeProbe(server)
    for number, part in enumerate(np.array_split(np.arange(5000), 7)):
        probe.report(number + 1, (part + 100).tolist(), loss=losses[part].tolist())

    spans = [losses[start : start + 128] for start in range(0, 5000, 128)]
    expected = {
        "first_step": 100,
        "span": 128,
        "low": [np.nanmin(span) for span in spans],
        "high": [np.nanmax(span) for span in spans],
        "faults": [4321 // 128],
    }
    assert outline(server, probe.session_id) == expected
    server.restart(signal.SIGKILL)
    assert outline(server, probe.session_id) == expected
    assert server.call("session.get", id=probe.session_id)["rate"] == 1


def test_a_rewind_cuts_an_outline_and_a_gap_stays_empty(server):
    probe = FakeProbe(server)
    probe.report(1, [0, 1, 2, 3], loss=[4, 3, 9, math.inf])
    probe.report(2, [2], loss=[2])
    probe.report(3, [4], loss=[1])
    found = outline(server, probe.session_id)
    assert (found["high"], found["faults"]) == ([4, 3, 2, "NaN", 1], [])
    probe.report(4, [2**63 - 1], loss=[7])
    found = outline(server, probe.session_id)
    assert (found["high"][0], found["high"][-1]) == (4, 7)


def test_outlines_pass_over_unknown_sessions_and_have_a_limit(server):
    assert server.call("session.outlines", ids=["nobody"]) == {"outlines": {}}
    with pytest.raises(RpcError, match="500"):
        server.call("session.outlines", ids=["a"] * 501)


def test_the_rate_follows_recent_steps_and_leaves_out_pauses(server):
    probe = FakeProbe(server)
    client = server.client()
    client.call("metrics.subscribe")
    assert client.call("session.get", id=probe.session_id)["rate"] is None

    def rate_after(steps, times):
        probe.send(metrics={"steps": steps, "times": times})
        return client.notification()["params"]["rate"]

    assert rate_after([0, 1, 2], [0, 0.25, 0.5]) == 4
    probe.hold({})
    reach(server, probe.session_id, "paused")
    probe.send(resumed={"stop_id": 1})
    assert rate_after([3, 4], [600, 600.25]) == 4
    assert rate_after(range(5, 105), range(601, 701)) == pytest.approx(1, rel=0.01)


def test_a_real_pause_does_not_lower_the_rate(server):
    session_id = create(server, paused=True)["id"]
    server.call("session.command", id=session_id, line="run")
    resumed = time.time()
    server.call("session.command", id=session_id, line="continue")
    times = [each for each in server.call("session.metrics", id=session_id)["times"] if each >= resumed]
    rate = server.call("session.get", id=session_id)["rate"]
    assert rate == pytest.approx((len(times) - 1) / (times[-1] - times[0]))


def rows_of(server, session_id):
    """By table. The server must have stopped."""
    with contextlib.closing(sqlite3.connect(server.data_dir / "trainstop.db")) as database:
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        counts = {t: sum(session_id in row for row in database.execute(f"SELECT * FROM {t}")) for t in tables}
    return {table: count for table, count in counts.items() if count}


def test_deleting_frees_all_that_the_server_kept_and_nothing_else(server, tmp_path):
    model_dir = tmp_path / "model"
    before = create(server)["id"]
    doomed = create(server, paused=True, model_dir=str(model_dir))["id"]
    after = create(server)["id"]
    server.call("session.command", id=doomed, line="run", request_id="first")
    with pytest.raises(RpcError, match=r"is paused\. Stop it first"):
        server.call("session.delete", id=doomed)
    server.call("session.command", id=doomed, line="continue")
    folder = server.data_dir / "sessions" / doomed
    assert list(folder.glob("stops/*"))
    (folder / "link").symlink_to(model_dir)

    cursor = server.call("events.wait", timeout=0)["cursor"]
    server.call("session.delete", id=doomed)
    news = server.call("events.wait", after=cursor, timeout=0)["events"]
    assert [(event["type"], event["session"]) for event in news] == [("session.deleted", doomed)]
    assert not folder.exists()
    assert list(model_dir.glob("*.safetensors"))
    assert server.call("session.get", id=after)["id"] == after
    with pytest.raises(RpcError, match="there is no session"):
        server.call("session.delete", id=doomed)

    server.stop()
    assert rows_of(server, doomed) == {"events": 1}
    assert {"sessions", "metrics"} <= rows_of(server, before).keys()
    server.start()
    assert [session["id"] for session in server.call("session.list")["sessions"]] == [before, after]


def test_a_deleted_session_gives_its_share_of_the_quota_back(start_server):
    server = start_server("serve", "--port", 0, "--dump-quota", "1M")

    def keep_a_stop():
        probe = FakeProbe(server).serve()
        probe.hold({"x": np.random.default_rng(0).integers(0, 256, 400_000, dtype=np.uint8)})
        wait_until(lambda: values_kept(probe.session_id) == ["complete"], "the copy")
        probe.vanish()
        return reach(server, probe.session_id, "lost")["id"]

    def values_kept(session_id):
        stops = server.call("session.command", id=session_id, line="stops")["data"]["stops"]
        return [stop["values"] for stop in stops]

    oldest = keep_a_stop()
    server.call("session.delete", id=keep_a_stop())
    keep_a_stop()
    assert values_kept(oldest) == ["complete"]


def test_a_lost_job_that_returns_after_its_deletion_gets_a_new_session(server):
    probe = FakeProbe(server)
    probe.hold({"x": np.zeros(1000)})  # The copy of this stop is never answered.
    reach(server, probe.session_id, "paused")
    probe.vanish()
    reach(server, probe.session_id, "lost")
    server.call("session.delete", id=probe.session_id)
    again = FakeProbe(server, job_id=probe.job_id)
    assert again.session_id != probe.session_id
    assert [session["id"] for session in server.call("session.list")["sessions"]] == [again.session_id]


def lose_sessions(server, count):
    ids = []
    for _ in range(count):
        probe = FakeProbe(server)
        probe.vanish()
        ids.append(probe.session_id)
    wait_until(lambda: all(each["state"] == "lost" for each in server.call("session.list")["sessions"]))
    return ids


def test_commands_that_race_with_a_deletion_leave_no_rows(server):
    ids, client, calls = lose_sessions(server, 10), server.client(), []
    for each in ids:
        calls += [client.send("session.command", id=each, line="continue", request_id=n) for n in range(5)]
        calls.append(client.send("session.delete", id=each))
    for answer in calls:
        with contextlib.suppress(RpcError):
            answer()
    server.stop()
    assert [rows_of(server, each) for each in ids] == [{"events": 1}] * len(ids)


def test_deletions_race_with_each_other_and_with_lists(server):
    ids = lose_sessions(server, 20)
    client = server.client()
    calls = [(client.send("session.delete", id=each), client.send("session.list")) for each in ids * 2]
    deleted = 0
    for deletion, listing in calls:
        listing()
        with contextlib.suppress(RpcError):
            deletion()
            deleted += 1
    assert deleted == len(ids)
    assert server.call("session.list") == {"sessions": []}


def test_the_examples_are_offered(server):
    specs = {spec["path"]: spec for spec in server.call("spec.list")["specs"]}
    assert specs["examples/debug_mnist.json"]["params"]["learning_rate"] == 0.025
    assert specs["examples/faults/divergence.json"]["description"].startswith("Fails on purpose")
    assert "examples/blocks/bert.json" not in specs


def test_only_specs_that_the_server_may_read_are_offered(start_server, tmp_path, monkeypatch):
    work, text = tmp_path / "work", json.dumps(tiny_spec(), indent=1)
    (work / "folder.json").mkdir(parents=True)
    (work / "mine.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    (work / "broken.json").write_text(text[:-1])
    (work / "package.json").write_text("{}")
    (tmp_path / "outside.json").write_text(text)
    (work / "link.json").symlink_to(tmp_path / "outside.json")
    monkeypatch.setattr(conftest, "ROOT", work)
    specs = start_server("serve", "--port", 0).call("spec.list")["specs"]
    assert specs == [{"path": "mine.json", "description": None, "params": {"max_steps": 50}}]
