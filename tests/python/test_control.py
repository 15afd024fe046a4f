"""Run control, through the real server."""

import json
import signal

import numpy as np
import pytest
from conftest import RpcError, wait_until
from numpy_job import FIRST_WEIGHTS, batch, table, train_alone
from numpy_runs import printed
from numpy_runs import start_job as start_job
from session_helpers import FOR_EVER, events, reach


def place(session):
    stop = session["stop"]
    return stop["reason"], stop["run"]["step"], stop["computed"]


def test_a_healthy_job_is_charted_and_left_alone(server, start_job):
    job = start_job(server=server)
    assert job.finish() == {"step": 6, "w": train_alone(range(6))}
    session = job.settle()
    assert (session["state"], session["exit_status"], session["step"]) == ("finished", 0, 6)
    chart = server.call("session.metrics", id=job.id)
    assert chart["steps"] == list(range(6))
    assert chart["series"]["learning_rate"] == [0.5] * 6
    assert min(chart["series"]["loss"] + chart["series"]["gradient_norm"]) > 0
    assert job.log == ""


def test_each_way_to_go_on_stops_where_it_should_and_changes_no_bit(server, start_job):
    job = start_job("--steps", 12, server=server, paused=True)
    assert place(job.settle()) == ("start", 0, False)
    assert job.values("w") == FIRST_WEIGHTS.tolist()
    with pytest.raises(RpcError, match="no held step to skip"):
        job.command("skip")
    assert "log:0" in [tensor["name"] for tensor in job.command("run")["data"]["tensors"]]
    assert place(job.settle()) == ("run", 0, True)
    job.command("run -t 3")
    assert place(job.settle()) == ("run", 3, True)
    assert job.values("x") == batch(3).tolist()
    job.command("run -n")
    assert place(job.settle()) == ("run", 5, False)
    narrowed = job.command("run --node_name_filter lo")["data"]["tensors"]
    assert [tensor["name"] for tensor in narrowed] == ["log:0", "loss:0"]
    assert job.values("w") == train_alone(range(5))
    job.command("break step 8")
    job.command("continue")
    assert place(job.settle()) == ("breakpoint", 8, True)
    job.command("continue")
    assert job.finish()["w"] == train_alone(range(12))


def test_a_running_job_takes_a_change_a_pause_and_a_stop(server, start_job):
    job = start_job("--steps", FOR_EVER, server=server)
    reach(server, job.id, "running")
    job.command("set learning_rate 0.125")
    assert "0.125" in job.command("set")["text"]
    job.command("pause")
    assert job.settle()["stop"]["reason"] == "pause"
    job.command("continue", wait=False)
    job.command("stop")
    job.finish()
    assert [action for action, _ in job.journal()] == ["set", "stop"]


def test_an_incident_cannot_commit_and_a_skip_leaves_the_weights(server, start_job, tmp_path):
    job = start_job("--bad", 2, server=server, report=str(tmp_path / "new/report.json"))
    session = job.settle()
    assert place(session) == ("incident", 2, True)
    assert session["incident"]["samples"] == [2]
    assert json.loads((tmp_path / "new/report.json").read_text()) == session["incident"]
    assert "Left alone for 30 minutes, the job ends, without committing the bad step." in job.log
    for line in ("run", "continue", "run -n"):
        with pytest.raises(RpcError, match="skip"):
            job.command(line)
    job.command("skip")
    assert place(job.settle()) == ("run", 3, False)
    job.command("continue")
    assert job.finish() == {"step": 6, "w": train_alone([0, 1, 3, 4, 5])}
    assert job.journal() == [("skip", 2)]


def test_stop_at_an_incident_is_status_3(server, start_job):
    job = start_job("--bad", 1, server=server)
    job.settle()
    job.command("stop")
    assert job.finish(3) == {"step": 1, "w": train_alone([0])}
    session = reach(server, job.id, "failed")
    assert (session["exit_status"], session["incident"]["step"]) == (3, 1)


def test_slices_are_read_as_numpy_cuts_them(server, start_job):
    job = start_job(server=server, paused=True)
    job.settle()
    whole = table()
    assert job.values("table[::-1, 390:3:-97, 5::120]") == whole[::-1, 390:3:-97, 5::120].tolist()
    assert job.values("table[0, 0, 0]") == whole[0, 0, 0]
    assert job.values("coarse") == [1.5, -(2.0**100)]
    summary = job.command("pt -s table[1:]")["data"]["summary"]
    assert (summary["nan"], summary["negative_inf"]) == (1, 1)
    assert printed(job.command("eval np.nanmax(`table:0`)")) == np.nanmax(whole)


def test_a_change_is_checked_and_then_judged_again(server, start_job):
    job = start_job("--steps", 2, server=server, paused=True)
    job.settle()
    job.command("run")
    for line, complaint in [
        ("set learning_rte 1", 'Did you mean "learning_rate"'),
        ("set learning_rate -1", "0 or more"),
        ("assign w `w:0` / 0", "NaN or Inf"),
        ("try scale_lr 0.5", "cannot try"),
    ]:
        with pytest.raises(RpcError, match=complaint):
            job.command(line)
    job.command("assign w np.zeros(3)")
    assert job.settle()["stop"]["incident"]
    job.command("assign w np.ones(3)")
    assert not job.settle()["stop"]["incident"]
    job.command("assign coarse np.array([0.25, 3])")
    assert job.values("coarse") == [0.25, 3]
    job.command("scale_lr 0.5")
    assert place(job.settle()) == ("run", 0, True)
    text = job.command("checkpoint")["text"]
    assert "To resume, read it." in text
    assert "learning_rate 0.25" in text
    job.command("continue")
    assert job.finish()["w"] == train_alone(range(2), rate=0.25, w=np.ones(3, np.float32))
    assert [action for action, _ in job.journal()] == ["assign"] * 3 + ["scale_lr", "checkpoint"]


def test_skipped_steps_are_not_judged(server, start_job):
    job = start_job("--bad", 3, server=server, paused=True)
    job.settle()
    job.command("skip steps 2-3")
    job.command("continue")
    assert job.finish() == {"step": 6, "w": train_alone([0, 1, 4, 5])}


@pytest.mark.parametrize(("run", "later"), [("run -t 6", [6, 7]), ("run -n -t 5", [5, 6, 7])])
def test_a_rewind_restores_the_weights_while_the_data_goes_on(server, start_job, run, later):
    job = start_job("--steps", 8, server=server, paused=True)
    job.settle()
    job.command(run)
    text = job.command("rewind 2")["text"]
    assert "The nearest snapshot to step 3 was of step 2" in text
    assert "loop and its data go on" in text
    assert place(job.settle()) == ("run", 2, False)
    job.command("continue")
    assert job.finish() == {"step": 2 + len(later), "w": train_alone([0, 1, *later])}


def test_an_injection_mends_a_step_and_is_journalled(server, start_job):
    job = start_job("--steps", 2, "--bad", 1, server=server)
    job.settle()
    job.command("invoke_stepper")
    job.command("step -t 2")
    job.command("inject product np.ones((4, 3))")
    assert not job.settle()["stop"]["incident"]
    assert job.values("log") == [[0, 0, 0]] * 4
    job.command("back -t 2")
    assert job.settle()["stop"]["incident"]
    job.command("inject log np.zeros((4, 3))")
    job.command("exit_stepper")
    assert place(job.settle()) == ("run", 1, True)
    with pytest.raises(RpcError, match="lose what was injected"):
        job.command("scale_lr 0.5")
    job.command("continue")
    assert job.finish() == {"step": 2, "w": train_alone([0])}
    assert [action for action, _ in job.journal()] == ["inject", "withdraw", "inject", "commit"]


def test_a_deserted_stepper_commits_no_injection(server, start_job):
    job = start_job("--steps", 2, server=server, paused=True, pause_timeout=3)
    job.settle()
    job.command("invoke_stepper")
    job.command("inject log np.zeros((4, 3))")
    assert job.finish()["w"] == train_alone(range(2))
    assert job.journal() == [("inject", 0), ("withdraw", 0)]


def test_a_held_job_can_be_examined_after_the_server_restarts(server, start_job):
    job = start_job("--bad", 1, server=server)
    before = job.settle()["stop"]["id"]
    server.restart()
    assert reach(server, job.id, "paused")["stop"]["id"] == before
    assert job.values("x") == batch(1, is_bad=True).tolist()


def test_a_policy_can_be_given_during_the_pause(server, start_job):
    job = start_job("--bad", 1, 3, server=server, pause_timeout=3)
    job.settle()
    job.command("policy set nan skip, at most 5 times")
    assert job.finish()["w"] == train_alone([0, 2, 4, 5])
    wait_until(lambda: len(events(server, "incident")) == 2, "both incidents")


def test_the_server_keeps_the_stop_of_a_job_that_does_not_wait(server, start_job):
    job = start_job("--bad", 1, server=server, on_nan="stop")
    job.finish(3)
    reach(server, job.id, "failed")
    assert "log took 0" in job.command("why")["text"]


def test_ctrl_c_in_a_pause_is_the_scripts_own(server, start_job):
    job = start_job("--bad", 1, server=server)
    job.settle()
    job.process.send_signal(signal.SIGINT)
    assert job.finish(-signal.SIGINT)["w"] == train_alone([0])
    assert "KeyboardInterrupt" in job.log
    assert reach(server, job.id, "failed")["exit_status"] == 130


def test_a_job_that_cannot_show_its_step_is_held_all_the_same(server, start_job):
    job = start_job("--bad", 1, "--broken", "capture_step", "explain", "open_stepper", server=server)
    assert "could not be traced: RuntimeError: broken on purpose" in job.settle()["incident"]["summary"]
    assert job.values("w") == train_alone([0])
    job.command("invoke_stepper")
    assert "cannot step through step 1" in job.log
    job.command("skip")
    job.command("continue")
    assert job.finish()["w"] == train_alone([0, 2, 3, 4, 5])
