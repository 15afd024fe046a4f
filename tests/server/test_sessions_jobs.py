"""Real jobs: hosted by the server, or started by hand."""

import json
import os
import signal
import struct
import subprocess
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT, RpcError, wait_until
from fake_probe import FakeProbe
from session_helpers import FOR_EVER, children, create, events, is_alive, reach, tiny_spec

BAD_LOSS = "mean(log(output * 0))"


def idx_spec(path):
    spec = tiny_spec(loss="mean(output * output)")
    spec["input"] = {"format": "idx", "x": str(path)}
    spec["model"]["output"] = "dense(x / 255, 3)"
    return spec


def write_idx(path, records=200, missing=0):
    path.write_bytes(struct.pack(">III", 0x802, records, 4) + bytes(records * 4 - missing))
    return path


@pytest.fixture
def by_hand(server, tmp_path):
    """by_hand(spec, *flags) starts `trainstop train`, and returns the process and its session's id."""
    started = []

    def start(spec, *flags):
        path = tmp_path / "by_hand.json"
        path.write_text(json.dumps(spec))
        started.append(subprocess.Popen([PROGRAM, "train", path, *flags], env=server.job_environment()))
        return started[-1], wait_until(lambda: server.call("session.list")["sessions"])[0]["id"]

    yield start
    for process in started:
        process.kill()
        process.wait()


def test_a_hosted_job_trains_and_is_still_listed_after_a_restart(server):
    session = create(server, name="--tiny", set={"max_steps": 30})
    shown = [session[key] for key in ("name", "state", "step", "exit_status", "hosted", "message")]
    assert shown == ["--tiny", "finished", 30, 0, True, None]
    assert "30 steps" in session["output"]
    assert children(server) == []
    server.restart()
    assert server.call("session.list")["sessions"] == [session]
    assert server.call("session.log", id=session["id"])["text"] == session["output"]
    metrics = server.call("session.metrics", id=session["id"])
    assert (metrics["steps"], metrics["series"]["loss"][-1]) == (list(range(30)), session["loss"])


def test_several_hosted_jobs_run_at_once(server):
    ids = [server.call("session.create", spec=tiny_spec(), max_steps=n)["id"] for n in (10, 20, 30, 40)]
    ended = [server.call("session.wait", id=each, timeout=60) for each in ids]
    assert [(s["state"], s["step"]) for s in ended] == [("finished", n) for n in (10, 20, 30, 40)]


def test_an_incident_that_ends_a_job_names_the_line_of_its_formula(server):
    session = create(server, tiny_spec(BAD_LOSS), on_nan="stop")
    incident = session["incident"]
    assert (session["state"], session["exit_status"], incident["op"]) == ("failed", 3, "Log")
    assert (
        Path(incident["file"]).read_text().splitlines()[incident["line"] - 1].strip()
        == f'"loss": "{BAD_LOSS}"'
    )
    assert len(events(server, "incident")) == 1


def test_a_pause_timeout_reaches_the_job(server):
    assert create(server, paused=True, pause_timeout="never")["stop"]["deadline"] is None
    created = server.call("session.create", spec=tiny_spec(), paused=True, pause_timeout=0.05)
    assert reach(server, created["id"], "finished", "failed")["exit_status"] == 0


def test_a_command_may_follow_session_create_at_once(server):
    created = server.call("session.create", spec=tiny_spec(), paused=True)
    assert server.call("session.command", id=created["id"], line="run")["data"]["tensors"]


def test_a_bad_spec_is_refused_at_once_and_leaves_nothing(server):
    for params, words in [
        ({"spec": tiny_spec(loss="meen(output)")}, "mean"),
        ({"spec": tiny_spec(loss="mean(output + x)")}, '^the spec, at "loss": loss/Add cannot broadcast'),
        ({"spec": {**tiny_spec(), "trian": 1}}, '^the spec, at "trian": .*"train"'),
        ({"spec": "examples/debug_mnst.json"}, 'Did you mean "debug_mnist.json"'),
        ({"spec": tiny_spec(), "set": {"max_step": 1}}, "^the spec: cannot set .*max_steps"),
        ({"spec": tiny_spec(), "set": {"--paused": 1}}, "--paused"),
        ({"spec": tiny_spec(), "set": {"max_steps=1": 1}}, "must not hold"),
        ({"spec": "--help"}, "--help"),
        ({"spec": "examples"}, "is a folder"),
    ]:
        with pytest.raises(RpcError, match=words):
            server.call("session.create", **params)
    assert server.call("session.list")["sessions"] == []
    assert list((server.data_dir / "sessions").iterdir()) == []


def test_a_job_that_dies_before_its_hello_fails_with_its_message(server, tmp_path):
    for spec, words in [
        (idx_spec(tmp_path / "absent.idx"), "absent.idx"),
        (idx_spec(write_idx(tmp_path / "short.idx", missing=9)), "short.idx"),
        (idx_spec(tmp_path / "shrot.idx"), 'Did you mean "short.idx"?'),
    ]:
        session = create(server, spec)
        assert (session["state"], session["exit_status"]) == ("failed", 1)
        assert words in session["message"]
        assert words in session["output"]


def test_relative_data_paths_of_an_object_count_from_the_working_directory(server, tmp_path):
    relative = os.path.relpath(write_idx(tmp_path / "x.idx"), ROOT)
    assert create(server, idx_spec(relative))["state"] == "finished"


def test_specs_and_data_outside_the_allowed_folders_are_refused(start_server, tmp_path):
    inside, outside = tmp_path / "in", tmp_path / "inn"
    inside.mkdir()
    outside.mkdir()
    server = start_server("serve", "--port", 0, "--allow-dir", inside)
    (outside / "spec.json").write_text(json.dumps(tiny_spec()))
    (inside / "link").symlink_to(outside)
    (inside / "spec.json").write_text(json.dumps(idx_spec("link/x.idx")))
    data = write_idx(outside / "x.idx")
    paths = [
        outside / "spec.json",
        outside / "absent.json",
        inside / "../inn/spec.json",
        inside / "link/spec.json",
    ]
    for spec in [*map(str, paths), str(inside / "spec.json"), idx_spec(data)]:
        with pytest.raises(RpcError, match="--allow-dir") as refusal:
            server.call("session.create", spec=spec)
        assert refusal.value.status == "denied"
    os.mkfifo(inside / "pipe.json")
    with pytest.raises(RpcError, match="not a regular file"):
        server.call("session.create", spec=str(inside / "pipe.json"))


def test_a_hosted_job_stands_apart_from_the_server(server):
    create(server, paused=True)
    [pid] = children(server)
    process = Path(f"/proc/{pid}")
    assert server.token not in (process / "cmdline").read_text()
    assert os.getpgid(pid) == pid
    status = dict(line.split(":\t", 1) for line in (process / "status").read_text().splitlines())
    assert int(status["SigBlk"], 16) == 0
    opened = {os.readlink(path) for path in (process / "fd").iterdir()}
    assert [Path(path).name for path in opened if path.startswith(str(server.data_dir))] == ["output.log"]


def test_a_hosted_job_that_is_killed_fails_with_its_signal_and_last_output(server):
    session = create(server, paused=True)
    [pid] = children(server)
    Path(f"/proc/{pid}/fd/2").write_bytes(b"early\n" + b"x" * 5000 + b"\na clue \x1b[0m\xff\n")
    os.kill(pid, signal.SIGKILL)
    ended = reach(server, session["id"], "failed", "lost")
    assert (ended["state"], ended["exit_status"], ended["stop"]) == ("failed", 137, None)
    assert "SIGKILL" in ended["message"]
    assert ended["output"] == "a clue \ufffd[0m\ufffd\n"


def test_a_hosted_job_outlives_a_crash_and_a_shutdown_still_ends_it(server):
    session = create(server, paused=True, pause_timeout=120)
    [pid] = children(server)
    server.restart(signal.SIGKILL)
    assert reach(server, session["id"], "paused")["stop"]["id"] == session["stop"]["id"]
    assert server.call("session.command", id=session["id"], line="run")["data"]["tensors"]
    server.restart()
    assert not is_alive(pid)
    assert "shut down" in server.call("session.get", id=session["id"])["message"]


def test_an_adopted_job_ends_with_the_status_of_its_goodbye(server):
    session = create(server, paused=True, pause_timeout=120)
    server.restart(signal.SIGKILL)
    reach(server, session["id"], "paused")
    ended = server.call("session.command", id=session["id"], line="continue")["data"]["session"]
    assert (ended["state"], ended["exit_status"], ended["step"]) == ("finished", 0, 50)


def test_a_hosted_job_that_died_with_the_server_is_lost(server):
    session = create(server, paused=True)
    [pid] = children(server)
    server.stop(signal.SIGKILL)
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not is_alive(pid))
    server.start()
    lost = server.call("session.get", id=session["id"])
    assert (lost["state"], lost["message"]) == ("lost", "the job ended while the server was away")


def test_ctrl_c_ends_hosted_jobs_even_one_that_is_suspended(server):
    create(server, paused=True)
    os.kill(children(server)[0], signal.SIGSTOP)
    reach(server, server.call("session.create", spec=tiny_spec(max_steps=FOR_EVER))["id"], "running")
    pids = children(server)
    server.restart()
    assert [is_alive(pid) for pid in pids] == [False, False]
    assert [s["state"] for s in server.call("session.list")["sessions"]] == ["failed", "failed"]


@pytest.mark.parametrize("paused", [False, True])
def test_session_stop_ends_a_hosted_job(server, paused):
    created = server.call("session.create", spec=tiny_spec(max_steps=FOR_EVER), paused=paused)
    reach(server, created["id"], "running", "paused")
    ended = server.call("session.stop", id=created["id"])
    assert (ended["state"], ended["exit_status"], ended["message"]) == ("finished", 0, "stopped on request")
    assert server.call("session.stop", id=created["id"]) == ended


def test_a_job_started_by_hand_outlasts_a_shutdown_and_can_be_stopped(server, by_hand):
    process, session_id = by_hand(tiny_spec(), "--paused")
    reach(server, session_id, "paused")
    server.restart()
    reach(server, session_id, "paused")
    assert "Paused before run #1" in server.call("session.log", id=session_id)["text"]
    assert server.call("session.stop", id=session_id)["state"] == "finished"
    assert process.wait(60) == 0


def test_a_job_started_by_hand_that_is_killed_is_lost_with_its_last_output(server, by_hand):
    process, session_id = by_hand(tiny_spec(max_steps=FOR_EVER))
    wait_until(lambda: server.call("session.get", id=session_id)["step"])
    assert server.call("session.command", id=session_id, line="pause")["data"]["session"]["output"] is None
    process.kill()
    output = reach(server, session_id, "lost")["output"]
    assert output.splitlines()[-1].startswith("trainstop: Paused ")
    server.restart(signal.SIGKILL)
    assert server.call("session.log", id=session_id)["text"] == output


def test_the_log_of_a_hosted_job_is_followed_by_its_cursor(server):
    session_id = server.call("session.create", spec=tiny_spec(), paused=True)["id"]
    reach(server, session_id, "paused")
    wait_until(lambda: "Paused" in server.call("session.log", id=session_id)["text"])
    first = server.call("session.log", id=session_id)
    server.call("session.command", id=session_id, line="continue")
    reach(server, session_id, "finished")
    whole = server.call("session.log", id=session_id)
    rest = server.call("session.log", id=session_id, after=first["cursor"])
    assert rest["text"]
    assert rest["continues"]
    assert not whole["continues"]
    assert first["text"][: first["text"].rindex("\n") + 1] + rest["text"] == whole["text"]
    assert server.call("session.log", id=session_id, after=rest["cursor"]) == {**rest, "text": ""}
    assert server.call("session.log", id=session_id, after=rest["cursor"] + 1) == whole


def test_only_the_end_of_what_a_probe_logs_is_kept_and_as_printable_text(server):
    probe = FakeProbe(server)
    with pytest.raises(RpcError, match="has sent no output"):
        server.call("session.log", id=probe.session_id)
    probe.send(log="early\n" + "é" * 5000 + "\na clue \x1b[0m\n", goodbye={"exit_status": 1})
    assert reach(server, probe.session_id, "failed")["output"] == "a clue \ufffd[0m\n"
