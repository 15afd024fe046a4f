"""What a job does when nobody comes: deadlines, policies, signals, and the bundles that it leaves."""

import json
import shutil
import signal
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import RpcError, wait_until
from numpy_job import ArrayJob, batch, table, train_alone
from numpy_runs import printed
from numpy_runs import start_job as start_job

from trainstop.probe.bundle.shelf import shelve
from trainstop.probe.job import PastStep
from trainstop.probe.refusal import Refusal
from trainstop.probe.view import View
from trainstop.wire import pb


def policy(**rules):
    return json.dumps(rules)


def open_bundle(server, path):
    session = server.call("session.open", path=str(path))
    return session, lambda line: server.call("session.command", id=session["id"], line=line)


def test_with_no_server_a_bad_step_is_explained_and_bundled(server, start_job):
    job = start_job("--bad", 3)
    assert job.finish(3) == {"step": 3, "w": train_alone(range(3))}
    assert job.log.count("log took 0.") == 1
    assert not (job.folder / "saved.json").exists()
    (bundle,) = job.bundles()
    assert f"trainstop open {bundle}" in job.log

    session, command = open_bundle(server, bundle)
    assert (session["framework"], session["incident"]["step"]) == ("numpy", 3)
    assert printed(command("pt x")) == batch(3, is_bad=True).tolist()
    assert command("pt log[2, 1]")["data"]["values"] == "-Infinity"
    assert server.call("session.metrics", id=session["id"])["series"]["loss"][3] == "Infinity"
    with pytest.raises(RpcError, match="--weights"):
        command("pt w")


def test_a_bundle_may_hold_the_weights_and_has_the_journal(server, start_job):
    job = start_job("--bad", 1, 3, policy=policy(nan="bundle weights, skip"))
    job.finish()
    _, command = open_bundle(server, job.bundles()[1])
    assert printed(command("pt table[2, 399]")) == table()[2, 399].tolist()
    assert printed(command("pt coarse")) == [1.5, -(2.0**100)]
    assert "skip" in command("journal")["text"]


def test_a_folder_keeps_the_first_bundle_and_the_latest_nine(start_job):
    job = start_job("--steps", 12, "--bad", *range(12), policy=policy(nan="bundle, skip"))
    job.finish()
    assert [path.name for path in job.bundles()] == [f"bundle-{n:06}.tsbundle" for n in (1, *range(4, 13))]


def test_at_the_deadline_a_healthy_job_trains_on(start_job):
    job = start_job(paused=True, pause_timeout=0.05)
    assert job.finish()["w"] == train_alone(range(6))
    assert "There is no server to resume it" in job.log


def test_at_the_deadline_a_bad_step_saves_and_ends(start_job):
    job = start_job("--bad", 2, on_nan="pause", pause_timeout=0.05)
    assert job.finish(3) == job.saved() == {"step": 2, "w": train_alone(range(2))}
    assert "To resume, read it." in job.log
    assert len(job.bundles()) == 1


def test_skipping_is_told_ever_more_rarely(start_job):
    job = start_job("--steps", 8, "--bad", *range(1, 7), on_nan="skip")
    assert job.finish() == {"step": 8, "w": train_alone([0, 7])}
    assert job.log.count("log took 0.") == 3
    assert "Skipped 6 bad steps in all." in job.log


def test_a_policy_rewinds_last_and_then_runs_out(start_job):
    rule = {"do": ["rewind 2", "scale_lr 0.5"], "retries": 1, "then": "stop"}
    job = start_job("--steps", 9, "--bad", 4, 7, policy=policy(NaN=rule))
    at_rewind = train_alone(range(2))
    expected = train_alone([5, 6], rate=0.25, w=np.array(at_rewind, np.float32))
    assert job.finish(3) == job.saved() == {"step": 4, "w": expected}
    assert job.log.index("scale_lr learning_rate 0.5 -> 0.25") < job.log.index("rewind to step 2")
    assert "has used up its retries. So: stop." in job.log


def test_a_change_that_does_not_mend_the_step_spends_every_retry(start_job):
    job = start_job("--bad", 1, policy=policy(nan="scale_lr 0.5"))
    assert job.finish(3)["w"] == train_alone([0])
    assert "try 3 of 3" in job.log
    assert job.log.count("log took 0.") == 1


def test_stop_waits_for_the_changes_before_it(start_job):
    job = start_job("--bad", 4, policy=policy(nan="rewind 2, stop"))
    assert job.finish(3) == job.saved() == {"step": 2, "w": train_alone(range(2))}
    assert len(job.bundles()) == 1


def test_an_action_that_fails_costs_a_warning(start_job):
    job = start_job("--bad", 2, "--broken", "rewind", "save", policy=policy(nan="checkpoint, rewind 1, skip"))
    assert job.finish()["w"] == train_alone([0, 1, 3, 4, 5])
    assert job.log.count("leaves an action out") == 2


def test_a_rule_of_the_users_pauses_and_then_stops(start_job):
    job = start_job(policy=policy(late={"when": "step >= 3 and loss > 0", "do": ["pause 50ms", "stop"]}))
    assert job.finish(3) == job.saved() == {"step": 3, "w": train_alone(range(3))}
    assert "the job follows its policy: stop." in job.log
    assert "The policy for late stopped the job at step 3." in job.log


def test_the_journal_is_a_file_too_that_says_what_the_server_was_told(server, start_job):
    job = start_job("--bad", 1, 3, server=server, policy=policy(nan="skip, scale_lr 0.5"))
    job.finish()
    (file,) = job.folder.glob("trainstop-rescue/journal-*.jsonl")
    kept = [{**json.loads(line), "rank": 0} for line in file.read_text().splitlines()]
    assert [entry["setting"]["after"] for entry in kept if "setting" in entry] == [0.25, 0.125]
    assert kept == job.command("journal")["data"]["entries"]


def test_output_that_goes_to_a_file_reaches_the_sessions_log(server, start_job):
    job = start_job("--bad", 3, server=server, on_nan="stop")
    job.finish(3)
    job.settle()
    log = server.call("session.log", id=job.id)["text"]
    assert log.count("log took 0.") == 1
    assert log == (job.folder / "stdout").read_text() + job.log


def test_a_bad_policy_ends_the_job_before_it_trains(start_job):
    job = start_job(policy=policy(nan="rewnd 3"))
    assert job.finish(1) is None
    assert 'policy: nan: "rewnd 3" is no action' in job.log


@pytest.mark.parametrize("then", [(), ("--stall",)])
def test_sigterm_saves_and_then_kills(start_job, then):
    job = start_job("--sigterm", 3, *then)
    job.finish(-signal.SIGTERM)
    assert job.saved() == {"step": 3, "w": train_alone(range(3))}


@pytest.mark.parametrize("handler", [(), ("--handler", "earlier")])
def test_sigterm_ends_a_pause(start_job, handler):
    job = start_job("--bad", 2, *handler, on_nan="pause")
    wait_until(lambda: "Paused in step 2" in job.log, "the pause")
    job.process.terminate()
    job.finish(-signal.SIGTERM)
    assert job.saved() == {"step": 2, "w": train_alone(range(2))}
    assert len(job.bundles()) == 1


@pytest.mark.parametrize(("handler", "saves"), [("earlier", False), ("later", True)])
def test_a_script_that_handles_sigterm_ends_in_its_own_way(start_job, handler, saves):
    job = start_job("--sigterm", 3, "--handler", handler)
    assert job.finish(7)["step"] == 4
    assert (job.folder / "saved.json").exists() == saves


def test_a_fault_in_the_probe_costs_one_warning(start_job):
    job = start_job("--broken", "keep_snapshot")
    assert job.finish()["w"] == train_alone(range(6))
    assert job.log.count("\n") == 1


def test_a_fault_in_the_probe_lets_no_bad_step_through(start_job):
    job = start_job("--bad", 2, "--broken", "folder")
    assert job.finish(3)["w"] == train_alone(range(2))


def test_a_held_job_scans_a_tensor_as_the_server_scans_its_bundle(server, start_job):
    job = start_job("--bad", 0, server=server, policy=policy(nan="bundle weights, pause"))
    job.settle()
    bundle, _ = open_bundle(server, job.bundles()[0])
    for method, params in [
        ("tensor.tile", {"block": [2, 70, 110]}),
        ("tensor.histogram", {"bins": 7, "min": -1, "max": 2.5}),
        ("tensor.find", {"what": "non_finite", "backward": True}),
        ("tensor.find", {"what": "largest_magnitude"}),
    ]:
        held, stored = (
            server.call(method, id=each, tensor="table:0", **params) for each in (job.id, bundle["id"])
        )
        assert held == stored


def test_on_a_full_disk_a_bundle_keeps_the_evidence_before_the_weights(server, tmp_path, monkeypatch):
    job = ArrayJob()
    job.x = batch(0, is_bad=True)
    capture = job.capture_step()
    incident = job.explain(0, [PastStep(0, 0, None)])
    view = View(pb.Stop(id=1, computed=True, run=pb.Run(number=1), incident=incident), capture)

    def shelve_with(free):
        monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(total=0, free=free))
        return shelve(tmp_path / "shelf", pb.Hello(protocol_version=1), view, [], with_weights=True)

    with pytest.raises(Refusal, match="too little room"):
        shelve_with(100)
    assert not list((tmp_path / "shelf").iterdir())
    path, is_whole = shelve_with(100_000)
    assert not is_whole
    _, command = open_bundle(server, path)
    assert printed(command("pt x")) == job.x.tolist()
    with pytest.raises(RpcError, match="disk"):
        command("pt table")
