"""The commands on real jobs."""

import numpy as np
import pytest
from console_driver import SPECS, links, names, start_job

STABLE = "mean(softmax_cross_entropy(output, label))"
FAULTY = "mean(log(output))"


@pytest.fixture
def job(server):
    def start(loss=STABLE, max_steps=50):
        spec = {
            "version": 1,
            "params": {"max_steps": max_steps, "batch_size": 8},
            "input": {"format": "synthetic", "x": {"shape": [4]}, "label": {"classes": 3}},
            "model": {"output": "dense(x, 3)", "loss": loss},
            "train": {"minimize": "loss", "optimizer": "adam"},
        }
        return start_job(server, spec)

    return start


def stop_of(reply):
    stop = reply["data"]["session"]["stop"]
    return stop["run"]["number"], stop["computed"]


def test_run_stops_where_its_flags_say(job):
    console = job()
    assert stop_of(console("run")) == (1, True)
    assert stop_of(console("run -t 3")) == (4, True)
    unwatched = console("run -n")
    assert stop_of(unwatched) == (6, False)
    assert unwatched["text"].startswith("--- run-start: run #6: ")
    assert names(unwatched) == []


@pytest.mark.parametrize("line", ["continue", "run -t 100", "run -f has_inf_or_nan"])
def test_a_job_that_ends_first_is_reported(job, line):
    console = job()
    reply = console(line)
    assert reply["data"]["session"]["state"] == "finished"
    assert "The job ended at step 50, with exit status 0." in reply["text"]
    assert "has finished" in console.refusal("run", "state")
    assert console("help")["data"]["commands"]


def test_a_running_job_must_be_paused_before_it_is_read(job):
    console = job(max_steps=10**9)
    assert console("continue", wait=False)["data"]["session"]["state"] == "running"
    assert "is running. Type pause first" in console.refusal("run", "state")
    stop = console("pause")["data"]["session"]["stop"]
    assert stop["reason"] == "pause"
    assert console("pause")["data"]["session"]["stop"]["id"] == stop["id"]
    assert console("stop")["data"]["session"]["state"] == "finished"


def test_skip_leaves_an_incident_with_the_weights_unchanged(job):
    console = job(FAULTY)
    weights = console("pt output/weights/Variable")["data"]["values"]
    assert "no held step" in console.refusal("skip", "state")
    held = console("continue")
    assert held["data"]["session"]["incident"]["summary"] in held["text"]
    assert links(held)[-6:] == ["skip", "skip records", "scale_lr 0.1", "set", "invoke_stepper", "stop"]
    assert stop_of(console("skip")) == (2, False)
    assert console("pt output/weights/Variable")["data"]["values"] == weights


def test_a_stale_or_passive_call_cannot_move_the_job(job):
    console = job()
    stale = console.first_stop
    console("run", if_stop=stale)
    assert f"not at stop {stale}" in console.refusal("run", "state", if_stop=stale)
    console.refusal("run", "denied", passive=True)
    console.refusal("set learning_rate 1", "denied", passive=True)
    assert "learning_rate" in console("set", passive=True)["data"]["hyperparameters"]
    assert console("ri", passive=True)["data"]["run"]["number"] == 1


def test_list_tensors_filters_and_sorts(job):
    console = job(FAULTY)
    everything = console("run")["data"]["tensors"]

    def expected(test):
        chosen = [tensor["name"] for tensor in everything if test(tensor)]
        assert 0 < len(chosen) < len(everything)
        return chosen

    def is_bad(tensor):
        return any(tensor["summary"][key] for key in ["nan", "positive_inf", "negative_inf"])

    assert names(console("lt -n output/")) == expected(lambda tensor: tensor["name"].startswith("output/"))
    assert names(console("lt -t 'MatMul|Log'")) == expected(lambda tensor: tensor["op"] in ["MatMul", "Log"])
    assert names(console("lt -f has_inf_or_nan")) == expected(is_bad)
    assert names(console("lt -f has_inf_or_nan -fenn .*Log")) == expected(
        lambda tensor: is_bad(tensor) and "Log" not in tensor["name"]
    )
    assert "Begin it with .*" in console("lt -n MatMul")["text"]
    assert console("lt -r")["data"]["tensors"] == everything[::-1]
    for key, field in [("dump_size", "bytes"), ("op_type", "op"), ("tensor_name", "name")]:
        descending = sorted(everything, key=lambda tensor, field=field: tensor[field], reverse=True)
        assert console(f"lt -s {key} -r")["data"]["tensors"] == descending


def test_a_head_keeps_the_filters_and_turns_its_order_round(job):
    console = job()
    console("run")
    listed = console("lt -n 'output/(Mat|weights)'")
    assert names(console(links(listed)[0])) == names(listed)[::-1]


def test_node_info_names_the_tensors_that_really_feed_a_node(job):
    console = job()
    console("run")
    node = console("ni output/MatMul:0")["data"]
    left, right = (np.array(console(f"pt {name}")["data"]["values"]) for name in node["inputs"])
    assert console("pt output/MatMul")["data"]["values"] == pytest.approx(left @ right, abs=1e-5)
    assert node["recipients"]
    for recipient in node["recipients"]:
        assert "output/MatMul:0" in console(f"ni {recipient}")["data"]["inputs"]
    assert f"{node['file']}:{node['line']}" in console("ni -t output/MatMul")["text"]


def test_a_feed_can_be_printed_before_its_run(job):
    console = job()
    feed = console("ri")["data"]["run"]["feeds"][0]
    before = console(f"pf {feed}")["data"]
    console("run")
    assert console(f"pt {feed}")["data"] == before


def test_a_mistake_gets_the_nearest_name_and_the_job_stays_put(job):
    console = job()
    console("run")
    for line, status, message in [
        ("pt output/MatMull:0", "not_found", 'Did you mean "output/MatMul:0"?'),
        ("ni output/matmul", "not_found", 'Did you mean "output/MatMul"?'),
        ("pf output/MatMul", "not_found", "is not fed to this run. Print it with pt"),
        ("run -f has_nan_or_inf", "not_found", "no filter"),
        ("lt -f has_inf_or_na", "not_found", 'Did you mean "has_inf_or_nan"?'),
        ("lt -n (", "invalid", "is not a regular expression"),
        ("help rnu", "not_found", 'Did you mean "run"?'),
        ("prnt_tensor x", "not_found", 'Did you mean "print_tensor"?'),
        ("pt " + "x" * 20000, "limit", "too long"),
    ]:
        assert message in console.refusal(line, status)
    assert console("ri")["data"]["run"]["number"] == 1


def test_every_link_that_looks_is_a_command_that_works(job):
    console = job(FAULTY)
    seen = {"skip", "skip records", "scale_lr 0.1", "invoke_stepper", "stop"}  # these would move the job
    pending = {"help", "ri", *links(console("run"))} - seen
    while pending:
        seen.add(line := pending.pop())
        pending |= set(links(console(line))) - seen
    assert {line.split()[0] for line in seen} >= {"help", "ri", "lt", "pt", "pf", "ni"}


def test_every_link_that_moves_is_a_command_that_works(job):
    offered = [line for line in links(job()("pause")) if line.split()[0] not in ["pt", "pf", "ni"]]
    assert offered == ["run", "run -f has_inf_or_nan", "continue"]
    for line in offered:
        job()(line)


@pytest.mark.arithmetic
def test_the_examples_that_look_work_on_the_example_model(server):
    console = start_job(server, "examples/debug_mnist.json")
    console("watch hidden/weights/Variable:0")
    console("run -f has_inf_or_nan")
    for spec in SPECS.values():
        for example in [] if spec.get("changes_job") or spec.get("stepper_only") else spec["examples"]:
            assert console(example["line"])["data"].get("tensors") != [], example


def test_help_shows_all_of_each_spec(job):
    console = job()
    assert [command["name"] for command in console("help")["data"]["commands"]] == [
        spec["name"] for spec in SPECS.values()
    ]
    for spec in SPECS.values():
        text = console(f"help {spec['name']}")["text"]
        parts = [f"--{flag['name']}" for flag in spec.get("flags", [])]
        assert all(part in text for part in [spec["summary"], *parts, spec["examples"][0]["line"]])
