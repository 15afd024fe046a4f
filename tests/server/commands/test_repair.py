"""Changing a live job. Each change is held against a job that was written that way from the start."""

import json
import subprocess

import numpy as np
import pytest
from conftest import PATIENCE, PROGRAM, SANITIZER_MARKS, RpcError, wait_until
from console_driver import Console, links, start_job
from fake_probe import FakeProbe

WEIGHTS = "output/weights/Variable"
POISONED = 5


def spec_of(optimizer="adam", temperature=2, **params):
    return {
        "version": 1,
        "params": {"max_steps": 6, "batch_size": 8, "learning_rate": 0.125, **params},
        "input": {
            "format": "synthetic",
            "records": 64,
            "eval_records": 8,
            "x": {"shape": [4]},
            "label": {"classes": 3},
        },
        "model": {
            "temperature": f"hyperparameter({temperature})",
            "output": "dense(x, 3) / temperature",
            "loss": "mean(softmax_cross_entropy(output, label))",
        },
        "train": {"minimize": "loss", "optimizer": optimizer},
        "metrics": {"heat": "mean(temperature)"},
    }


def table_spec(*paths):
    """The loss is NaN on a row whose x is negative."""
    return {
        "version": 1,
        "params": {"epochs": 3, "batch_size": 4, "learning_rate": 0.01, "shuffle": False},
        "input": {"format": "csv", "train": [str(path) for path in paths], "x": {}},
        "model": {"w": "variable((), 1)", "loss": "mean((sqrt(x) * w - 1) ** 2)"},
        "train": {"minimize": "loss", "optimizer": "sgd"},
    }


def write_table(path, rows=8, poisoned=None):
    path.write_text("x\n" + "".join(f"{-1.5 if row == poisoned else row + 1.5}\n" for row in range(rows)))
    return path


def values(console, name):
    return np.array(console(f"pt -a {name}")["data"]["values"], dtype=np.float64)


def actions(console):
    return [entry["action"] for entry in console("journal")["data"]["entries"]]


def stop_of(reply):
    return reply["data"]["session"]["stop"]


@pytest.fixture
def train(server, trainstop, tmp_path):
    """train(spec, *lines) types the lines at a paused job, and returns the digest of its last weights."""

    def run(spec, *lines):
        path = tmp_path / "spec.json"
        path.write_text(json.dumps(spec))
        if not lines:
            return json.loads(trainstop("train", path, "--json").stdout.splitlines()[-1])["weights_sha256"]
        known = {session["id"] for session in server.call("session.list")["sessions"]}
        command = [PROGRAM, "train", path, "--json", "--paused"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=server.job_environment(), **pipes) as job:
            try:
                new = wait_until(
                    lambda: {each["id"] for each in server.call("session.list")["sessions"]} - known
                )
                console = Console(server, new.pop())
                for line in lines:
                    console(line)
                assert console("continue")["data"]["session"]["state"] == "finished"
                output, log = job.communicate(timeout=PATIENCE)
            finally:
                job.kill()
        assert job.returncode == 0, log
        assert not any(mark in log for mark in SANITIZER_MARKS), log
        return json.loads(output.splitlines()[-1])["weights_sha256"]

    return run


@pytest.fixture
def poisoned(server, tmp_path):
    """A job that is held at step 1, whose batch has the poisoned record."""
    console = start_job(server, table_spec(write_table(tmp_path / "rows.csv", poisoned=POISONED)))
    assert console("continue")["data"]["session"]["incident"]["step"] == 1
    return console


def test_a_change_at_the_first_step_gives_the_bits_of_a_spec_that_was_written_so(train):
    written = train(spec_of("adam(beta1=0.5, clip_norm=0.05)", temperature=4, learning_rate=0.03125))
    lines = ["set temperature 4", "run", "scale_lr 0.5", "scale_lr 0.5", "set beta1 0.5", "clip 0.05"]
    assert train(spec_of(), *lines) == written
    assert train(spec_of(), *lines, "clip off") != written


def test_trying_evaluating_and_listing_leave_no_trace_in_the_weights(train):
    trials = [
        "set temperature 1",
        "scale_lr 3",
        "clip 0.01",
        f"assign {WEIGHTS} 7",
        "skip records 0 1 2 3 20",
    ]
    lines = ["run -t 2", *(f"try {trial}" for trial in trials), "evaluate", "set"]
    assert train(spec_of(), *lines) == train(spec_of())


def test_a_range_of_steps_is_skipped_as_each_would_be_by_hand(train):
    by_hand = train(spec_of(), "run -t 3", "skip", "run", "skip")
    assert by_hand != train(spec_of())
    assert train(spec_of(), "skip steps 2-3") == by_hand
    assert train(spec_of(), "run -t 3", "skip steps 2-3") == by_hand


def test_a_trial_foretells_the_change_and_leaves_the_stop_and_the_journal_alone(server):
    console = start_job(server, spec_of("sgd"))
    stop = stop_of(console("run"))["id"]
    loss, weights = values(console, "loss/Mean"), values(console, WEIGHTS)

    clipped = console("try clip 0.01")["data"]
    assert clipped["with"]["loss"] == clipped["without"]["loss"] == pytest.approx(loss)
    assert clipped["with"]["update_norm"] == pytest.approx(0.125 * 0.01, rel=1e-3)
    assert clipped["without"]["update_norm"] == pytest.approx(
        0.125 * clipped["without"]["gradient_norm"], rel=1e-3
    )
    assert all("/update_" in name for name in clipped["differences"])
    assert clipped["different"] == 2

    line = f"assign {WEIGHTS} `{WEIGHTS}:0` * 2"
    trial = console(f"try {line}", if_stop=stop)
    assert links(trial) == [line]
    assert trial["data"]["differences"][0] == f"{WEIGHTS}:0"
    assert values(console, "loss/Mean") == loss
    assert actions(console) == []

    assert stop_of(console(line, if_stop=stop))["id"] == stop + 1
    assert values(console, "loss/Mean") == pytest.approx(trial["data"]["with"]["loss"]) != loss
    assert values(console, WEIGHTS) == pytest.approx(2 * weights)
    assert actions(console) == ["assign"]


def test_a_poisoned_record_is_left_out_of_every_later_epoch(poisoned):
    trial = poisoned("try skip records")["data"]
    assert (trial["without"]["finite"], trial["with"]["finite"]) == (False, True)
    reply = poisoned("skip records")
    [record] = reply["data"]["change"]["records"]
    assert record["file"].endswith("rows.csv")
    assert record["record"] == POISONED
    assert values(poisoned, "input/x").ravel().tolist() == [5.5, 7.5, 8.5]
    assert values(poisoned, "loss/Mean") == pytest.approx(trial["with"]["loss"])
    ended = poisoned("continue")["data"]["session"]
    assert (ended["state"], ended["step"]) == ("finished", 6)


def test_records_are_named_by_file_or_by_number(server, tmp_path):
    console = start_job(
        server, table_spec(write_table(tmp_path / "a.csv", 4), write_table(tmp_path / "b.csv", 4))
    )
    console("run")
    assert "number among those of all the files" in console.refusal("skip records b.csv:1", "state")
    assert "a.csv" in console.refusal("skip records a.cs:1", "not_found")
    assert "Name one" in console.refusal("skip records a.csv", "invalid")
    console("skip samples a.csv:1 6")
    assert values(console, "input/x").ravel().tolist() == [1.5, 3.5, 4.5]
    console("run")
    assert console("skip records b.csv:0")["data"]["change"]["records"][0]["number"] == 4
    assert values(console, "input/x").ravel().tolist() == [2.5, 4.5]


@pytest.mark.parametrize("line", ["run", "continue"])
def test_the_refusal_to_commit_an_incident_lists_the_ways_out_as_commands(poisoned, line):
    with pytest.raises(RpcError) as caught:
        poisoned(line)
    offered = caught.value.commands
    assert {"why", "skip", "skip records", "rewind 100", "scale_lr 0.1", "set", "stop"} <= set(offered)
    assert all(f"\n  {command}  " in caught.value.message for command in offered)
    still_bad = poisoned("scale_lr 0.1")
    assert stop_of(still_bad)
    assert set(offered) <= set(links(still_bad))


def test_an_update_that_overflows_is_cured_by_clipping_and_can_then_commit(server):
    spec = spec_of(max_steps=3)
    spec["model"]["loss"] += " * 1e25"
    console = start_job(server, spec)
    assert console("continue")["data"]["session"]["incident"]["phase"] == "update"
    assert console("try clip 1")["data"]["with"]["finite"]
    assert "Step 0 has been computed, and is finite" in console("clip 1")["text"]
    assert console("continue")["data"]["session"]["state"] == "finished"


def test_a_job_that_evaluates_before_each_step_comes_back_to_the_training_run(server):
    console = start_job(server, spec_of(evaluate_every=1, max_steps=3))
    console("break step 1")
    console("continue")
    while not console("ri")["data"]["run"]["is_training"]:
        console("run")
    console("set learning_rate 0.5")
    run = console("ri")["data"]["run"]
    assert (run["step"], run["is_training"]) == (1, True)


def test_a_running_job_takes_changes_and_does_not_stop(server, tmp_path):
    spec = {**spec_of(max_steps=10**9), "config": {"model_dir": str(tmp_path / "model")}}
    console = start_job(server, spec)
    console("continue", wait=False)
    change = console("set temperature 0.1")["data"]["change"]
    assert (change["before"], change["after"]) == (2, 0.1)
    assert console("set")["data"]["hyperparameters"]["temperature"] == 0.1
    assert console("evaluate")["data"]["change"]["metrics"]["heat"] == pytest.approx(0.1)
    saved = console("checkpoint")["data"]
    assert saved["session"]["state"] == "running"
    opened = server.call("session.open", path=saved["change"]["checkpoint"])
    assert opened["step"] == saved["change"]["step"]


def test_a_change_that_makes_no_sense_is_refused_and_changes_nothing(server):
    console = start_job(server, spec_of())
    assert "no held training step" in console.refusal("try clip 1", "state")
    stop = stop_of(console("run"))["id"]
    before = console("set")["data"]
    for line, status, words in [
        ("set learning_rte 1", "not_found", 'Did you mean "learning_rate"'),
        ("set learning_rate", "invalid", "a name and a number"),
        ("set learning_rate fast", "invalid", "not a finite number"),
        ("set learning_rate nan", "invalid", "not a finite number"),
        ("set learning_rate -1", "range", "0 or more"),
        ("set learning_rate 1e39", "range", "float32"),
        ("set beta2 1", "range", "below 1"),
        ("scale_lr 0", "range", "above 0"),
        ("clip -1", "range", "0 or more"),
        (f"assign {WEIGHTS} np.nan", "range", "NaN or Inf"),
        (f"assign {WEIGHTS} np.zeros(5)", "invalid", "(4, 3)"),
        ("assign temperature 1", "invalid", "Change it with set"),
        ("assign loss/Mean 1", "invalid", "no variable"),
        ("skip steps 5-2", "range", "backwards"),
        ("skip steps 1-x", "invalid", "no range"),
        ("skip records", "state", "not held at an incident"),
        ("skip records 64", "range", "has 64"),
        ("try continue", "invalid", "cannot be tried"),
        ("checkpoint", "state", "model_dir"),
    ]:
        assert words in console.refusal(line, status), line
    assert console("set", if_stop=stop)["data"] == before
    assert actions(console) == []


def test_a_step_does_not_lose_its_injections_to_a_change(server):
    console = start_job(server, spec_of())
    console("invoke_stepper")
    assert "exit_stepper" in console.refusal("clip 1", "state")
    console(f"inject_value {WEIGHTS} 0")
    console("exit")
    assert "lose what was injected" in console.refusal("clip 1", "state")
    trial = console("try set temperature 9")["data"]
    assert trial["with"]["loss"] == pytest.approx(np.log(3)) == values(console, "loss/Mean")


def test_a_probe_that_cannot_repair_gets_a_plain_refusal(server):
    probe = FakeProbe(server).serve()
    probe.hold({"a": [1.0]})
    wait_until(lambda: server.call("session.get", id=probe.session_id)["state"] == "paused")
    assert '"repair"' in Console(server, probe.session_id).refusal("set learning_rate 1", "unsupported")
