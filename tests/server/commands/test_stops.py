"""The server's store of stops, and dumps that a job wrote by itself."""

import json
import os
import resource
import signal

import numpy as np
import pytest
from conftest import RpcError, wait_until
from console_driver import Console, links, names, start_job
from fake_probe import FakeProbe
from session_helpers import children, reach, tiny_spec

WEIGHTS = "output/weights/Variable:0"
BAD_LOSS = "mean(log(output * 0))"


def stops(console):
    return {stop["id"]: stop["values"] for stop in console("stops")["data"]["stops"]}


def values(console, line):
    return console(line)["data"]["values"]


def await_copy(console):
    wait_until(lambda: "copying" not in stops(console).values(), "the copy")


def write_spec(folder, **settings):
    path = folder / "tiny.json"
    path.write_text(json.dumps(tiny_spec(**settings)))
    return path


def open_dumps(server, path):
    return Console(server, server.call("session.open", path=str(path))["id"], state="finished")


def test_earlier_stops_outlast_the_job_and_the_server(server):
    console = start_job(server, tiny_spec())
    seen = {}
    for stop in (2, 3, 4):
        listed = names(console("run"))
        seen[stop] = values(console, f"pt {WEIGHTS}")
    assert seen[2] != seen[3]
    assert values(console, f"pt {WEIGHTS} --stop -1") == seen[3]
    assert "lt --stop 2" in links(console("stops"))
    assert "stops" in console.refusal("lt --stop 9", "not_found")
    assert "as far back" in console.refusal("lt --stop -4", "not_found")

    await_copy(console)
    os.kill(children(server)[0], signal.SIGKILL)
    reach(server, console.session, "failed")
    server.restart(signal.SIGKILL)
    assert stops(console) == dict.fromkeys([1, 2, 3, 4], "complete")
    assert names(console("lt")) == listed
    assert "dump of stop 4" in console("lt")["text"]
    assert values(console, f"pt {WEIGHTS}") == seen[4]
    assert values(console, f"pt {WEIGHTS}[::-2, 1] --stop 2") == np.array(seen[2])[::-2, 1].tolist()
    change = values(console, f"eval `{WEIGHTS}`-`{WEIGHTS}@-1`")
    np.testing.assert_array_equal(np.float32(change), np.float32(seen[4]) - np.float32(seen[3]))
    assert "MatMul" in console(f"ni {WEIGHTS} --stop 2")["text"]


def test_a_running_job_shows_its_latest_stop_and_a_shutdown_keeps_the_held_one(server):
    console = start_job(server, tiny_spec(max_steps=10**12))
    before = values(console, f"pt {WEIGHTS}")
    console("continue", wait=False)
    assert values(console, f"pt {WEIGHTS}") == before
    console("pause")
    server.restart()
    assert stops(console) == {1: "complete", 2: "complete"}


def test_the_quota_removes_old_stops_and_spares_the_incident(start_server):
    server = start_server("serve", "--port", 0, "--dump-quota", "1M")
    probe = FakeProbe(server, stop_id=1).serve()
    probe.hold({"a": np.zeros(70_000, np.float32)}, incident={"summary": "bad"})
    console = Console(server, probe.session_id)
    for stop in range(2, 7):
        await_copy(console)
        probe.hold({"a": np.full(70_000, stop, np.float32), "huge": np.zeros(300_000, np.float32)}, id=stop)
        wait_until(lambda stop=stop: stop in stops(console))
    await_copy(console)
    assert stops(console) == {1: "complete", 5: "partial", 6: "partial"}
    assert sum(path.stat().st_size for path in server.data_dir.rglob("*.tsdump")) <= 2**20
    assert values(console, "pt a[0] --stop 5") == 5
    assert "--dump-quota" in console.refusal("pt huge[0] --stop 5", "unavailable")
    assert "--dump-quota" in console.refusal("lt --stop 2", "not_found")


def test_a_resume_waits_for_the_copy_and_a_job_that_leaves_first_is_partial(server):
    probe = FakeProbe(server, stop_id=1)
    probe.hold({"a": [1.0], "b": [2.0, 3.0]})
    console = Console(server, probe.session_id)
    first_read = probe.expect("read")
    resumed = server.client().send("session.command", id=probe.session_id, line="continue", wait=False)
    assert stops(console) == {1: "copying"}
    probe.answer(first_read)
    probe.answer(probe.expect("read"))
    probe.answer(probe.expect("resume"))
    resumed()

    probe.hold({"a": [4.0], "b": [5.0, 6.0]}, id=2)
    probe.answer(probe.expect("read"))
    probe.expect("read")
    probe.vanish()
    reach(server, probe.session_id, "lost")
    assert stops(console) == {1: "complete", 2: "partial"}
    assert values(console, "pt a") == [4]
    assert "moved on" in console.refusal("pt b", "unavailable")

    again = FakeProbe(server, probe.job_id, stop_id=2).serve()
    again.hold({"a": [4.0], "b": [5.0, 6.0]}, id=2)
    wait_until(lambda: stops(console) == {1: "complete", 2: "complete"}, "the second copy")
    assert FakeProbe(server, probe.job_id, pid=99).session_id != probe.session_id


def test_a_server_with_no_quota_or_no_disk_still_debugs(start_server):
    server = start_server("serve", "--port", 0, "--dump-quota", 0)
    console = start_job(server, tiny_spec())
    console("run")
    assert stops(console) == {2: "none"}
    assert "--dump-quota is 0" in console.refusal("lt --stop 1", "not_found")

    server = start_server()
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (2**20, 2**20))
    probe = FakeProbe(server, stop_id=1).serve()
    probe.hold({"a": np.ones(300_000, np.float32)})
    console = Console(server, probe.session_id)
    wait_until(lambda: "too little room" in server.stderr.read_text(), "the warning")
    assert values(console, "pt a[5]") == 1


def test_an_incident_that_ends_the_job_can_be_examined(server, trainstop, tmp_path):
    spec = write_spec(tmp_path, loss=BAD_LOSS)
    job = trainstop("train", spec, "--on-nan", "stop", TRAINSTOP_URL=server.url, TRAINSTOP_TOKEN=server.token)
    assert job.returncode == 3
    (session,) = server.call("session.list")["sessions"]
    console = Console(server, session["id"], state="failed")
    assert console(f"pt {session['incident']['tensor']}")["data"]["summary"]["negative_inf"] > 0
    server.restart()
    assert session["incident"]["tensor"] in names(console("lt -f has_inf_or_nan"))
    states = [event["data"].get("state") for event in server.call("events.wait", timeout=0)["events"]]
    assert "failed" in states
    assert "paused" not in states


def test_a_job_dumps_alone_with_the_same_weights(server, trainstop, tmp_path):
    spec, folder = write_spec(tmp_path, max_steps=7), tmp_path / "dumps"
    flags = ["--dump", folder, "--dump-every", 3, "--dump-nodes", "output/", "--dump-ops", "Variable"]
    digests = [
        json.loads(trainstop("train", spec, "--json", *more).stdout)["weights_sha256"] for more in ([], flags)
    ]
    assert digests[0] == digests[1]

    live = start_job(server, str(spec))
    live("run -t 6")
    console = open_dumps(server, folder)
    assert [stop["run"]["number"] for stop in console("stops")["data"]["stops"]] == [3, 6]
    assert values(console, f"pt {WEIGHTS}") == values(live, f"pt {WEIGHTS}")
    assert "filters left them out" in console.refusal("pt output/MatMul", "unavailable")

    server.restart()
    assert server.call("session.get", id=console.session)["state"] == "finished"
    assert list(stops(open_dumps(server, folder / "stop-000002.tsdump"))) == [2]
    assert "start at stop 3" in trainstop("train", spec, *flags).stderr
    os.truncate(folder / "stop-000001.tsdump", 20)
    assert stops(console) == {1: "unreadable", 2: "partial", 3: "partial", 4: "partial"}
    assert "cut off at byte 20" in console.refusal("lt --stop 1", "corrupt")


def test_a_job_stays_under_its_limit(trainstop, tmp_path):
    folder = tmp_path / "dumps"
    assert trainstop("train", write_spec(tmp_path), "--dump", folder, "--dump-limit", "200K").returncode == 0
    assert 100 << 10 < sum(path.stat().st_size for path in folder.iterdir()) <= 200 << 10
    assert (folder / "stop-000050.tsdump").exists()


def test_open_serves_the_incident_of_a_job_that_had_no_server(start_server, trainstop, tmp_path):
    folder = tmp_path / "dumps"
    job = trainstop("train", write_spec(tmp_path, loss=BAD_LOSS), "--dump", folder, "--dump-every", 1000)
    assert job.returncode == 3
    server = start_server("open", folder, "--port", 0)
    (session,) = server.call("session.list")["sessions"]
    assert server.stdout.read_text().strip().endswith(f"&session={session['id']}")
    assert session["incident"]["op"] == "Log"
    joined = trainstop("open", folder / "stop-000001.tsdump", "--data-dir", server.data_dir)
    assert joined.stdout.startswith(server.url)
    server.arguments = ["serve", "--data-dir", str(server.data_dir), "--allow-dir", str(folder)]
    server.restart()
    assert server.call("session.get", id=session["id"])["incident"] == session["incident"]


def test_what_cannot_be_dumped_or_opened_says_why(server, trainstop, tmp_path):
    spec = write_spec(tmp_path)
    for flags, status, words in [
        (["--dump-every", 2], 2, "without --dump FOLDER"),
        (["--dump", spec], 1, "cannot make the folder"),
        (["--dump", tmp_path / "d", "--dump-nodes", "("], 1, "parenthesis"),
    ]:
        job = trainstop("train", spec, *flags)
        assert (job.returncode, words in job.stderr) == (status, True), job.stderr
    for path, words in [
        (tmp_path.parent, "--allow-dir"),
        (tmp_path / "tiny.jsn", "tiny.json"),
        (tmp_path, "holds no files like"),
        (spec, "does not start as a trainstop dump"),
    ]:
        with pytest.raises(RpcError, match=words):
            server.call("session.open", path=str(path))
    assert server.call("session.list")["sessions"] == []
