"""Filters, breakpoints and watches on real jobs."""

import json
import signal
import subprocess

import pytest
from conftest import PATIENCE, PROGRAM, wait_until
from console_driver import Console, names, start_job

FOR_EVER = 10**15
WEIGHTS = "output/weights/Variable:0"


def spec_with(max_steps=FOR_EVER, **model):
    return {
        "version": 1,
        "params": {"max_steps": max_steps, "batch_size": 8},
        "input": {"format": "synthetic", "x": {"shape": [4]}, "label": {"classes": 3}},
        "model": {"output": "dense(x, 3)", "loss": "mean(softmax_cross_entropy(output, label))", **model},
        "train": {"minimize": "loss", "optimizer": "adam"},
    }


def stop_of(reply):
    return reply["data"]["session"]["stop"]


def place(reply):
    return stop_of(reply)["reason"], stop_of(reply)["run"]["step"]


def filter_names(console):
    return [each["name"] for each in console("filter list")["data"]["filters"]]


def test_a_filter_stops_the_job_and_lists_what_it_matched(server):
    console = start_job(server, spec_with())
    console("filter add late \"datum.step >= 5 and 'Softmax' in datum.tensor_name\"")
    held = console("run -f late")
    assert place(held) == ("filter", 5)
    everything = console("lt")["data"]["tensors"]
    assert names(held) == [each["name"] for each in everything if "Softmax" in each["name"]] != []
    assert 'passing filter "late"' in held["text"]

    console('filter add big "np.abs(tensor).max() > 0.9"')
    big = [each["name"] for each in everything if max(each["summary"]["max"], -each["summary"]["min"]) > 0.9]
    assert 0 < len(big) < len(everything)
    assert names(console("lt -f big")) == big
    assert console("ri")["data"]["filters"] == ["has_inf_or_nan", "late", "big"]
    late = console("filter list")["data"]["filters"][1]
    assert (late["runs"], late["hits"]) == (6, 1)

    console(
        "filter add late \"datum.watch_key == 'input/x:0:DebugIdentity' and datum.dump_size_bytes == 128\""
    )
    assert names(console("run -f late")) == ["input/x:0"]
    assert names(console(f"lt -f big --stop {stop_of(held)['id']}")) == big
    console("filter remove late")
    assert filter_names(console) == ["has_inf_or_nan", "big"]


def test_mistakes_are_refused_at_once_while_the_job_runs(server):
    console = start_job(server, spec_with())
    console("continue", wait=False)
    for line, status, part in [
        ('filter add f "tensor >"', "invalid", "  tensor >\n          ^"),
        ('filter add f "False and datum.tensor_nam"', "not_found", "tensor_name"),
        ('filter add f "np.abz(tensor)"', "not_found", "^"),
        ('filter add f "`x:0`.any()"', "invalid", "break if"),
        ("filter add f tensor.max() > 3", "invalid", "in quotes"),
        ('filter add "a b" True', "invalid", "cannot name a filter"),
        ("filter add has_inf_or_nan True", "invalid", "Choose another name"),
        (f"filter add f {'1+' * 1000}1", "limit", "at most 2000"),
        ("filter remove has_inf_or_nan", "invalid", "cannot be removed"),
        ("filter remove has_inf_or_na", "not_found", 'Did you mean "has_inf_or_nan"'),
        ("filter remove", "invalid", "--all"),
        ("break output/MatMu", "not_found", "output/MatMul"),
        ('break if "los > 1"', "not_found", "loss"),
        ('break if "`output/MatMu:0`.any()"', "not_found", "output/MatMul"),
        ('break if "`x:0@-1`.any()"', "invalid", "leave the @ off"),
        ("break if loss > 1", "invalid", "in quotes"),
        ("break remove 9", "not_found", "break list"),
        ("watch output/weights/Variabl:0", "not_found", "output/weights/Variable"),
        ("watch train/Adam", "invalid", "makes no tensor"),
    ]:
        assert part in console.refusal(line, status), line
    assert filter_names(console) == ["has_inf_or_nan"]
    assert console("break list")["data"]["breakpoints"] == []
    console("filter add longest " + "[" + "1," * 998 + "1]")


def test_a_filter_that_raises_says_so_once_and_then_carries_on(server):
    console = start_job(server, spec_with())
    console('filter add corner "tensor[0, 0] > -1e9 and datum.step == 4"')
    told = console("run -f corner")
    assert (place(told), names(told)) == (("filter", 0), [])
    untested = stop_of(told)["untested"]
    flat = [each for each in console("lt")["data"]["tensors"] if len(each["shape"]) < 2]
    assert untested["count"] == len(flat)
    assert untested["failure"].startswith(flat[0]["name"])
    assert untested["failure"] in told["text"]
    assert console("lt -f corner")["data"]["untested"] == untested
    assert place(console("run -f corner")) == ("filter", 4)
    assert untested["failure"] in console("filter list")["text"]

    console('filter add hopeless "tensor[0, 0, 0, 0, 0] > 0"')
    assert [place(console("run -f hopeless")) for _ in range(2)] == [("filter", 5), ("filter", 6)]


def test_a_match_in_nodes_that_are_left_out_does_not_stop_the_job(server):
    masked = {"mask": "log(x * 0)", "output": "dense(x + exp(mask), 3)"}
    console = start_job(server, spec_with(**masked))
    assert names(console("run -f has_inf_or_nan")) == ["mask/Log:0"]
    assert names(console("run -f has_inf_or_nan --op_type_filter Log")) == ["mask/Log:0"]
    assert "no node" in console.refusal("run -f has_inf_or_nan -fenn .*", "invalid")
    console("filter add log \"datum.op_type == 'Log'\"")
    step = 1
    for flags in ["-fenn mask/", "--node_name_filter output/", "--tensor_dtype_filter int"]:
        for name in ["has_inf_or_nan", "log"]:
            step += 5
            console(f"break step {step}")
            assert place(console(f"run -f {name} {flags}")) == ("breakpoint", step)


def test_breakpoints_hold_a_run_before_it_commits_and_say_which(server):
    console = start_job(server, spec_with())
    first = console(f"pt {WEIGHTS}")["data"]["values"]
    node = console("break output/MatMul:0")["data"]
    held = console("continue")
    assert place(held) == ("breakpoint", 0)
    assert f"Hit breakpoint {node['id']}: node output/MatMul" in held["text"]
    assert console(f"pt {WEIGHTS}")["data"]["values"] == first
    assert "computed step 0 already" in console.refusal("break step 0", "range")
    console("break remove output/MatMul")

    console("break step 7")
    console('break if "step % 7 == 0 and loss > 0 and `output/MatMul:0`.shape == (8, 3)"')
    both = console("run -t 100")
    assert place(both) == ("breakpoint", 7)
    assert [each["kind"] for each in stop_of(both)["breakpoints"]] == ["step", "condition"]
    assert place(console("run -t 2")) == ("run", 9)
    assert place(console("run -n -t 100")) == ("breakpoint", 14)
    assert len(console("break remove -a")["data"]["removed"]) == 2

    console('break if "`input/x:0` > 0"')
    assert "raised an error" in console("continue")["text"]
    console("break remove -a")
    assert place(console("run -t 20")) == ("run", 35)


def test_a_job_that_has_never_stopped_takes_them_and_keeps_them_over_a_restart(server):
    session = server.call("session.create", spec=spec_with())["id"]

    def command(line):
        return server.call("session.command", id=session, line=line)

    def state():
        return server.call("session.get", id=session)["state"]

    command('filter add big "tensor.size > 20"')
    command('break if "loss > 0"')
    wait_until(lambda: state() == "paused")
    server.restart(signal.SIGKILL)
    wait_until(lambda: state() == "paused")
    console = Console(server, session)
    assert console("ri")["data"]["filters"] == ["has_inf_or_nan", "big"]
    assert "Hit breakpoint 2: if loss > 0" in console("pause")["text"]

    console("break remove 2")
    console("filter add never False")
    console("run -f never", wait=False)
    console("filter remove never")
    wait_until(lambda: state() == "paused")
    assert "removed while the job ran" in console("pause")["text"]


def test_a_watch_records_each_step(server):
    console = start_job(server, spec_with())
    console("run -t 2")
    assert console("watch output/MatMul")["data"]["name"] == "output/MatMul:0"
    assert console("watch show output/MatMul")["data"]["steps"] == 0
    held = console("run -t 150")
    summary = next(each for each in held["data"]["tensors"] if each["name"] == "output/MatMul:0")["summary"]
    shown = console("watch show output/MatMul:0")
    last = shown["data"]["latest"][-1]
    assert (shown["data"]["steps"], last["step"], last["non_finite"]) == (150, 151, 0)
    assert [last["min"], last["max"], last["mean"]] == [summary["min"], summary["max"], summary["mean"]]
    assert last["std"] == pytest.approx(summary["variance"] ** 0.5)
    assert "from 2 to 151" in shown["text"]
    assert "█" in shown["text"]

    console("watch remove output/MatMul")
    console("run")
    series = server.call("session.metrics", id=console.session)["series"]["output/MatMul:0 max"]
    assert [value is not None for value in series] == [False] * 2 + [True] * 150 + [False]


def test_the_example_model_is_watched_in_whichever_run_makes_the_tensor(server):
    console = start_job(server, "examples/debug_mnist.json")
    console("watch accuracy/accuracy/Mean:0")
    console('break if "`accuracy/accuracy/Mean:0` > 0"')
    held = console("continue")
    assert not stop_of(held)["run"]["is_training"]
    accuracy = console("pt accuracy/accuracy/Mean:0")["data"]["values"]
    console("run")
    [row] = console("watch show accuracy/accuracy/Mean:0")["data"]["latest"]
    assert (row["step"], row["mean"]) == (0, pytest.approx(accuracy))


def test_instruments_change_no_bit_and_filters_outlive_the_job(server, trainstop, tmp_path, request):
    spec = tmp_path / "spec.json"
    spec.write_text(json.dumps(spec_with(max_steps=60)))
    alone = json.loads(trainstop("train", spec, "--json").stdout.splitlines()[-1])["weights_sha256"]
    command = [PROGRAM, "train", spec, "--paused", "--json"]
    job = subprocess.Popen(command, env=server.job_environment(), stdout=subprocess.PIPE, text=True)
    request.addfinalizer(job.kill)
    [session] = wait_until(lambda: server.call("session.list")["sessions"])
    console = Console(server, session["id"])
    tensors = names(console("run"))
    console('filter add tenth "datum.step % 10 == 0 and tensor.size == 12 and tensor.any()"')
    for position, name in enumerate(tensors):
        console(f'break if "np.isnan(`{name}`).any()"')
        if position % 5 == 0:
            console(f"watch {name}")
        if position % 4 == 0:
            console("run -n")
    assert place(console("run -f tenth"))[0] == "filter"
    matches = names(console("run -f tenth"))
    console("continue")
    assert json.loads(job.communicate(timeout=PATIENCE)[0].splitlines()[-1])["weights_sha256"] == alone

    server.restart()
    assert names(console("lt -f tenth")) == matches
    console("filter add feeds \"datum.op_type == 'Placeholder'\"")
    assert sorted(names(console("lt -f feeds"))) == ["input/label:0", "input/x:0"]
    console("filter remove -a")
    assert filter_names(console) == ["has_inf_or_nan"]
