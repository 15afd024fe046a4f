"""The stepper and the journal, on real jobs."""

import json
import signal
import subprocess
import time

import numpy as np
import pytest
from conftest import PATIENCE, PROGRAM, SANITIZER_MARKS, wait_until
from console_driver import Console, links, names, start_job
from fake_probe import FakeProbe

STABLE = "mean(softmax_cross_entropy(output, label))"
FAULTY = "mean(log(output))"
RATE = 0.5
WEIGHTS, BIASES = "output/weights/Variable", "output/biases/Variable"


def spec_of(loss=STABLE, optimizer="sgd", width=4):
    return {
        "version": 1,
        "params": {"max_steps": 4, "batch_size": 8, "learning_rate": RATE},
        "input": {"format": "synthetic", "records": 8, "x": {"shape": [width]}, "label": {"classes": 3}},
        "model": {"output": "dense(x, 3)", "loss": loss},
        "train": {"minimize": "loss", "optimizer": optimizer},
    }


def stop_of(reply):
    return reply["data"]["session"]["stop"]


def position(reply):
    return stop_of(reply)["stepper"]["position"]


def values(console, name):
    return np.array(console(f"pt -a {name}")["data"]["values"], dtype=np.float64)


def nodes(console, op):
    return [node["name"] for node in console("lsn")["data"]["nodes"] if node["op"] == op]


def statuses(console):
    return {node["name"]: node["status"] for node in console("lsn")["data"]["nodes"]}


def actions(console):
    return [(entry["action"], entry["tensor"]) for entry in console("journal")["data"]["entries"]]


@pytest.fixture
def stepper(server):
    def start(**changes):
        console = start_job(server, spec_of(**changes))
        console("invoke_stepper")
        return console

    return start


@pytest.fixture
def train(server, trainstop, tmp_path):
    """train(drive, *flags) lets `drive` at a paused job, and returns its digest, that of a job left alone,
    and its log."""
    path = tmp_path / "spec.json"
    path.write_text(json.dumps(spec_of(optimizer="adam")))

    def run(drive, *flags):
        command = [PROGRAM, "train", path, "--json", "--paused", *flags]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=server.job_environment(), **pipes) as job:
            try:
                sessions = wait_until(lambda: server.call("session.list")["sessions"])
                drive(Console(server, sessions[0]["id"]))
                output, log = job.communicate(timeout=PATIENCE)
            finally:
                job.kill()
        assert job.returncode == 0, log
        assert not any(mark in log for mark in SANITIZER_MARKS), log
        outputs = [output, trainstop("train", path, "--json").stdout]
        return *(json.loads(text.splitlines()[-1])["weights_sha256"] for text in outputs), log

    return run


def test_a_run_that_was_stepped_and_inspected_all_the_way_ends_with_the_same_weights(train):
    def drive(console):
        count = stop_of(console("s"))["stepper"]["count"]
        for done in range(1, count + 1):
            made = console("s")["data"]["value"]
            assert position(console("back")) == done - 1
            assert console("st")["data"]["value"] == made
            console(f'eval "np.abs(`{made["name"]}`).max()"')
        console("exit")
        for way_out in ["run", "continue"]:
            console("invoke_stepper")
            console("s -t 5")
            console("back -t 2")
            console(way_out)

    stepped, alone, _ = train(drive)
    assert stepped == alone


def test_at_the_deadline_an_unfinished_experiment_is_withdrawn(train):
    def drive(console):
        console("invoke_stepper")
        console("inject_value input/x 0")
        wait_until(lambda: len(console("journal", passive=True)["data"]["entries"]) == 2)
        assert actions(console) == [("inject", "input/x:0"), ("withdraw", "input/x:0")]

    abandoned, alone, log = train(drive, "--pause-timeout", "2s")
    assert abandoned == alone
    assert "Journal #1, step 0: inject input/x:0 = 0" in log


def test_it_goes_through_the_computed_nodes_in_the_order_of_execution(server):
    console = start_job(server, spec_of())
    given = ("Placeholder", "Const", "Variable")
    expected = [t["name"] for t in console("run")["data"]["tensors"] if t["op"] not in given]
    opened = console("s")
    assert opened["text"].startswith("--- Node Stepper: run #1: ")
    assert (stop_of(opened)["reason"], names(opened), names(console("lt"))) == ("stepper", [], [])
    assert values(console, "input/x").shape == (8, 4)
    assert "Type cont" in console.refusal(f"pt {expected[0]}", "not_found")
    assert "at the start" in console.refusal("back", "state")

    first = console("step")
    assert names(first) == names(console("lt")) == [first["data"]["value"]["name"]] == expected[:1]
    assert f"cont {stop_of(first)['stepper']['next']}" in links(first)
    last = console("step -t 1000")
    assert names(last) == expected
    assert stop_of(last)["stepper"]["next"] is None
    assert "Type exit" in console.refusal("s", "state")
    held = console("exit")
    assert held["text"].startswith("--- run-end: run #1: ")
    assert "stepper" not in stop_of(held)
    assert "Type invoke_stepper" in console.refusal("step", "state")


def test_cont_computes_up_to_a_node_and_lsn_shows_how_far(stepper):
    console = stepper()
    [product], [update] = nodes(console, "MatMul")[:1], nodes(console, "ApplyGradientDescent")[:1]
    reached = console(f"c -i -r {product}:0")
    assert reached["data"]["ran"][-1] == product
    assert stop_of(console(f"ct {product}"))["id"] == stop_of(reached)["id"]
    assert (statuses(console)["input/x"], statuses(console)[product], statuses(console)[update]) == (
        "P",
        "HI",
        "",
    )
    every = console("lsn")
    [arrow] = [node for node in every["data"]["nodes"] if node["next"]]
    assert arrow["name"] == stop_of(reached)["stepper"]["next"]
    assert f"  -->({arrow['position'] + 1} / {every['data']['count']})" in every["text"]
    assert [node["position"] for node in console("lsn -l 2 -u 4")["data"]["nodes"]] == [2, 3]
    console.refusal("lsn -l 1000", "range")
    assert f'Did you mean "{product}"' in console.refusal(f"cont {product}x", "not_found")

    train_op = every["data"]["nodes"][-1]
    assert train_op["status"] == "U"
    assert stop_of(console(f"cont {train_op['name']}"))["stepper"]["next"] is None
    assert [name for name, status in statuses(console).items() if "D" in status] == [WEIGHTS, BIASES]


def test_an_injection_recomputes_only_what_depends_on_it_and_reaches_the_commit(stepper):
    console = stepper()
    gradient, update = nodes(console, "MatMul")[-1], nodes(console, "ApplyGradientDescent")[0]
    before = values(console, WEIGHTS)
    console("s -t 1000")
    began = time.time()
    injected = console(f'inject {gradient} "`{gradient}:0` * 0 + [1, 2, 4]"', client="ada@test")
    assert injected["data"]["ran"] == [update]
    assert f"Computed again: {update}." in injected["text"]
    assert "O" in statuses(console)[gradient]
    console("exit")
    console("run")
    np.testing.assert_allclose(values(console, WEIGHTS), before - RATE * np.array([1, 2, 4]), rtol=1e-6)
    assert values(console, gradient).max() < 1, "the injection has leaked into the next run"
    assert values(console, BIASES).any()

    entry, commit = console("journal")["data"]["entries"]
    assert (commit["action"], commit["injections"]) == ("commit", [1])
    assert (entry["who"], entry["step"], entry["tensor"]) == ("ada@test", 0, f"{gradient}:0")
    assert entry["expression"] == f"`{gradient}:0` * 0 + [1, 2, 4]"
    assert entry["before"]["max"] < 1
    assert (entry["after"]["min"], entry["after"]["max"]) == (1, 4)
    assert began <= entry["time"] <= time.time()


def test_a_large_feed_is_sent_in_chunks_and_the_data_set_stays_as_it_was(stepper):
    console = stepper(width=2100)
    original = values(console, "input/x")
    console('override_value input/x "-`input/x:0`"')
    np.testing.assert_array_equal(values(console, "input/x"), -original)
    console("run")
    np.testing.assert_array_equal(np.sort(values(console, "input/x"), axis=0), np.sort(original, axis=0))


def test_a_value_that_does_not_fit_is_refused_and_changes_nothing(stepper):
    console = stepper()
    for line, status, part in [
        ("inject input/x [1, 2]", "invalid", "(8, 4), and a value of shape (2,)"),
        ("inject input/x 1e300", "range", "float32, which cannot hold 1e+300"),
        ("inject input/label 0.5", "range", "cannot hold 0.5"),
        ("inject input/label np.nan", "range", "cannot hold nan"),
        ("inject input/xx 0", "not_found", 'Did you mean "input/x"'),
        (f"inject {console('lsn')['data']['nodes'][-1]['name']} 0", "invalid", "no value"),
    ]:
        assert part in console.refusal(line, status)
    assert actions(console) == []


def test_a_node_that_fails_on_an_injected_value_leaves_the_stepper_open(stepper):
    console = stepper()
    console("inject input/label 99")
    stuck = console("continue")
    assert "99" in stuck["data"]["problem"]
    assert stop_of(stuck)["stepper"]["next"] in stuck["data"]["problem"]
    assert stop_of(console("skip"))["run"]["step"] == 1


def test_back_over_an_injection_withdraws_it(stepper):
    console = stepper()
    made = console("s")["data"]["value"]
    console(f"inject {made['name']} 7")
    console("s")
    console("back")
    assert (values(console, made["name"]) == 7).all()
    assert "Withdrew 1 injected value." in console("back")["text"]
    assert console("s")["data"]["value"] == made

    console("inject input/x 0")
    console("back")
    assert not values(console, "input/x").any()
    console("back")
    assert values(console, "input/x").any()
    assert [action for action, _ in actions(console)] == ["inject", "withdraw"] * 2


@pytest.mark.parametrize(("target", "way_out"), [("output/MatMul", "exit"), (WEIGHTS, "continue")])
def test_an_injected_nan_is_an_incident_that_names_the_injection(stepper, target, way_out):
    console = stepper()
    console(f"inject_value {target} np.nan")
    session = console(way_out)["data"]["session"]
    incident = session["incident"]
    assert (session["stop"]["reason"], incident["step"]) == ("incident", 0)
    assert (incident["tensor"], incident["weights_intact"]) == (f"{target}:0", True)
    assert "An injected value holds NaN" in incident["summary"]
    assert "is an incident" in console.refusal("run", "state")
    console("skip")
    assert console("run")["data"]["session"]["stop"]["reason"] == "run"
    assert np.isfinite(values(console, target)).all()


def test_an_injection_that_repairs_an_incident_lets_the_step_commit(server):
    console = start_job(server, spec_of(FAULTY))
    held = console("continue")
    assert "invoke_stepper" in links(held)
    console("invoke_stepper")
    assert "is an incident" in console.refusal("continue", "state")
    assert stop_of(console("exit"))["reason"] == "incident"

    console("invoke_stepper")
    output = nodes(console, "Add")[0]
    before = values(console, WEIGHTS)
    console(f"cont {output}")
    console(f'inject {output} "np.abs(`{output}:0`) + 1"')
    assert stop_of(console("exit"))["reason"] == "run"
    assert stop_of(console("run"))["run"]["step"] == 1
    assert np.isfinite(values(console, WEIGHTS)).all()
    assert (values(console, WEIGHTS) != before).any()


def test_stop_in_the_stepper_ends_an_incident_as_one(server):
    console = start_job(server, spec_of(FAULTY))
    console("continue")
    console("invoke_stepper")
    assert console("stop")["data"]["session"]["exit_status"] == 3


def test_skip_and_stop_are_journalled_and_the_journal_outlasts_job_and_server(server, stepper):
    console = stepper()
    before = values(console, WEIGHTS)
    console(f"inject {WEIGHTS} 1")
    console("s -t 3")
    server.restart(signal.SIGKILL)
    wait_until(lambda: server.call("session.get", id=console.session)["state"] == "paused")
    assert position(console("s")) == 4
    console("skip", client="bo")
    np.testing.assert_array_equal(values(console, WEIGHTS), before)
    console("invoke_stepper")
    assert console("stop", client="cy")["data"]["session"]["exit_status"] == 0
    server.restart()
    journal = console("journal")
    assert [(e["number"], e["action"], e["who"], e["step"]) for e in journal["data"]["entries"]] == [
        (1, "inject", None, 0),
        (2, "skip", "bo", 0),
        (3, "stop", "cy", 1),
    ]
    assert "after:  12 elements from 1 to 1, mean 1" in journal["text"]
    assert len(console("journal -n 1")["data"]["entries"]) == 1


def test_an_entry_that_is_sent_twice_is_stored_once(server):
    probe = FakeProbe(server)
    for _ in range(2):
        probe.send(sequence=1, journal={"version": 1, "number": 1, "action": "skip"})
        probe.expect("ack")
    server.restart(signal.SIGKILL)
    assert len(server.call("session.command", id=probe.session_id, line="journal")["data"]["entries"]) == 1


def test_a_probe_that_cannot_step_gets_a_plain_message(server):
    probe = FakeProbe(server).serve()
    probe.hold({"a": [1.0]})
    wait_until(lambda: server.call("session.get", id=probe.session_id)["state"] == "paused")
    message = Console(server, probe.session_id).refusal("invoke_stepper", "unsupported")
    assert 'needs the capability "step"' in message


def test_a_stepper_that_names_no_node_of_the_graph_is_refused(server):
    probe = FakeProbe(server)
    probe.hold({"a": [1.0]}, stepper={"nodes": [0], "steps": [5]})
    assert "the stepper names a node" in probe.expect("refusal").refusal.message


def test_the_sessions_loss_follows_an_injection(server):
    console = start_job(server, spec_of(FAULTY))
    assert console("run")["data"]["session"]["loss"] == "NaN"
    console("invoke_stepper")
    console("inject_value output/Identity:0 1")
    assert console("exit")["data"]["session"]["loss"] == 0
    assert console("journal")["data"]["descriptions"] == ["inject output/Identity:0 = 1"]
