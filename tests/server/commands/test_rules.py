"""Rules on real jobs: each is tripped by a job that has its trouble."""

import json
import re

import pytest
from conftest import wait_until
from console_driver import start_job

CROSS_ENTROPY = "mean(softmax_cross_entropy(output, label))"
JUMP = "where(global_step() == 100, 50.0, 1.0)"
SLOW = "np.sort(np.sin(np.arange(2000000.0)))[0] > 1"


def spec_with(steps=300, optimizer="adam", rate=0.01, **model):
    return {
        "version": 1,
        "params": {"max_steps": steps, "batch_size": 32, "learning_rate": rate},
        "input": {"format": "synthetic", "records": 64, "x": {"shape": [8]}, "label": {"classes": 3}},
        "model": {
            "hidden": "dense(x, 16, 'relu')",
            "output": "dense(hidden, 3)",
            "loss": CROSS_ENTROPY,
            **model,
        },
        "train": {"minimize": "loss", "optimizer": optimizer},
    }


def warnings_in(log):
    return re.findall(r"warning: (\w+) at step (\d+): (.*)", log)


@pytest.fixture
def train(trainstop, tmp_path):
    def run(spec, **environment):
        (tmp_path / "spec.json").write_text(json.dumps(spec))
        done = trainstop("train", tmp_path / "spec.json", "--json", "--threads", 1, **environment)
        assert done.returncode == 0, done.stderr
        return done

    return run


SQUARES = "mean(square(output - 1))"
TROUBLES = {
    "loss_spike": (spec_with(loss=f"{CROSS_ENTROPY} + {JUMP}"), [100], "The loss jumped to 5"),
    "gradient_spike": (spec_with(loss=f"{CROSS_ENTROPY} * {JUMP}"), [100], "most of all in "),
    "divergence": (
        spec_with(40, "sgd", 1.5, hidden="x", loss="2 * " + SQUARES),
        range(15, 40),
        "lower the learning",
    ),
    "plateau": (spec_with(1000, "sgd", 1e-6), [999], "stopped falling"),
    "exploding_gradient": (
        spec_with(12, "sgd", 3, hidden="x", loss="2 * " + SQUARES),
        range(4, 12),
        "has grown from",
    ),
    "vanishing_gradient": (
        spec_with(hidden="1e-9 * dense(x, 16)"),
        [100],
        "hidden/weights/Variable (and 1 more)",
    ),
    "dead_units": (
        spec_with(hidden="dense(x, 16, 'relu', biases=-50)"),
        [200],
        "100% of the units of hidden/Relu:0",
    ),
    "saturated_units": (
        spec_with(hidden="dense(1000 * x, 16, 'tanh')", rate=1e-4),
        [100],
        "outputs of hidden/Tanh:0",
    ),
    "unchanged_parameter": (
        spec_with(gate="variable((3,), -1)", output="dense(hidden, 3) + relu(gate)"),
        [200],
        "gate/Variable is trained, but has not changed",
    ),
    "update_ratio": (spec_with(150, "sgd", 20, hidden="x"), range(100, 150), "output/weights/Variable"),
    "small_update": (
        spec_with(300, "sgd", 2e-8, hidden="dense(x, 512)"),
        range(200, 300),
        "Raise the learning rate",
    ),
}


@pytest.mark.parametrize("rule", TROUBLES)
def test_a_job_with_no_server_logs_its_trouble_once_and_goes_on(train, rule):
    spec, steps, evidence = TROUBLES[rule]
    log = train(spec).stderr
    [(step, text)] = [(int(step), text) for name, step, text in warnings_in(log) if name == rule]
    assert step in steps, log
    assert evidence in text


def test_a_saturated_sigmoid_is_found_too(train):
    log = train(spec_with(hidden="dense(1000 * x, 16, 'sigmoid')", rate=1e-4)).stderr
    assert "outputs of hidden/Sigmoid:0" in log


@pytest.mark.arithmetic
def test_a_healthy_job_hears_nothing_and_keeps_its_bits(train):
    spec = spec_with(1500, squashed="tanh(dense(hidden, 8))", output="dense(squashed, 3)")
    watched, alone = train(spec), train(spec, TRAINSTOP="off")
    assert warnings_in(watched.stderr) == []
    assert json.loads(watched.stdout)["weights_sha256"] == json.loads(alone.stdout)["weights_sha256"]


@pytest.mark.arithmetic
def test_an_embedding_that_trains_few_of_its_rows_is_not_unchanged(train):
    spec = spec_with(optimizer="sgd", hidden="embedding(id + 1234, 20000, 4)")
    spec["input"]["id"] = {"classes": 2}
    assert warnings_in(train(spec).stderr) == []


def rules_of(console):
    return {rule["name"]: rule for rule in console("rule list")["data"]["rules"]}


def warning_events(server):
    return [
        each["data"] for each in server.call("events.wait", timeout=0)["events"] if each["type"] == "warning"
    ]


def test_a_warning_reaches_the_session_and_outlasts_the_job_and_the_server(server):
    twice = "where((global_step() == 100) | (global_step() == 150), 50.0, 0.0)"
    console = start_job(server, spec_with(loss=f"{CROSS_ENTROPY} + {twice}"))
    console("break step 200")
    assert "Warnings: loss_spike at step 100" in console("continue")["text"]
    spike = rules_of(console)["loss_spike"]
    assert (spike["threshold"], spike["window"], spike["firings"], spike["last_step"]) == (6, 128, 2, 150)
    [warning] = warning_events(server)
    assert (warning["rule"], warning["step"]) == ("loss_spike", 100)
    assert warning["limit"] < 50 < warning["value"]
    assert console("continue")["data"]["session"]["state"] == "finished"
    server.restart()
    listed = console("rule list")
    assert listed["data"] == {"rules": [], "warnings": [warning]}
    assert warning["summary"] in listed["text"]


def test_rules_are_set_turned_off_and_added(server):
    console = start_job(server, spec_with(loss=f"{CROSS_ENTROPY} * {JUMP}"))
    assert console("rule off loss_spike")["data"]["on"] is False
    assert (
        "1000 sigma above the last 32 steps" in console("rule set gradient_spike -t 1e3 --window 32")["text"]
    )
    console('rule add late "step % 50 >= 40 and learning_rate > 0 and `output/Identity:0`.shape[1] == 3"')
    console('rule add broken "`hidden/Relu:0` > 0"')
    console("break step 120")
    console("continue")
    rules = rules_of(console)
    assert [rules[name]["firings"] for name in ["loss_spike", "late", "broken"]] == [0, 2, 0]
    assert "neither true nor false" in rules["broken"]["failure"]
    assert [(each["rule"], each["step"]) for each in warning_events(server)] == [("broken", 0), ("late", 40)]

    console("rule set late")
    console("continue")
    assert [(each["rule"], each["step"]) for each in warning_events(server)][2:] == [("late", 140)]


def test_a_removed_rule_takes_its_policy_and_frees_its_place(server):
    console = start_job(server, spec_with(10**15))
    built_in = list(rules_of(console))
    console("rule add gone True")
    console('rule add kept "step == 2"')
    console("policy set gone stop")
    console("rule remove gone")
    assert console("policy")["data"]["policies"] == []
    assert "no rule" in console.refusal("rule set gone", "not_found")
    console("run -t 4")
    assert [each["rule"] for each in warning_events(server)] == ["kept"]

    for number in range(40):
        console(f"rule add passing{number} True")
        console(f"rule remove passing{number}")
    assert list(rules_of(console)) == [*built_in, "kept"]
    console("rule add gone True")
    console("run -t 2")
    assert rules_of(console)["gone"]["firings"] == 1


def test_mistakes_are_refused_while_the_job_runs(server):
    console = start_job(server, spec_with(10**15))
    console("continue", wait=False)
    before = rules_of(console)
    for line, status, part in [
        ("rule off plato", "not_found", "plateau"),
        ("rule remove plateau", "invalid", "rule off plateau"),
        ("rule remove nan", "invalid", "always on"),
        ("rule off nan", "invalid", "always on"),
        ("rule set stall --window 5", "invalid", "has no window"),
        ("rule set unchanged_parameter -t 1", "invalid", "has no threshold"),
        ("rule set dead_units -t 50", "range", "share"),
        ("rule set plateau -t nan", "invalid", "above 0"),
        ("rule add plateau True", "invalid", "built-in"),
        ('rule add "a b" True', "invalid", "cannot name a rule"),
        ('rule add high "los > 1"', "not_found", "loss"),
        ('rule add high "`nowhere:0`.any()"', "not_found", "^"),
        ("rule add high loss > 1", "invalid", "in quotes"),
    ]:
        assert part in console.refusal(line, status), line
    assert list(rules_of(console)) == list(before)


def test_the_series_hold_the_true_norm_rate_and_update(server):
    console = start_job(
        server, spec_with(3, "sgd", 0.5, w="variable((2, 2), 4)", loss="sum(3 * w) + 0 * mean(x)")
    )
    console("continue")
    series = server.call("session.metrics", id=console.session)["series"]
    assert (series["gradient_norm"], series["learning_rate"]) == ([6] * 3, [0.5] * 3)
    assert series["update_ratio"] == ["NaN", 1.5 / 4, pytest.approx(1.5 / 2.5)]


def test_a_rewind_forgets_the_steps_that_it_undoes(server):
    console = start_job(server, spec_with(loss=f"{CROSS_ENTROPY} + where(global_step() >= 100, 50.0, 0.0)"))
    console("break step 150")
    console("continue")
    first = rules_of(console)
    console("rewind 60")
    console("break step 151")
    console("continue")
    again = rules_of(console)
    for rule in ["loss_spike", "divergence"]:
        assert again[rule]["firings"] == 2 * first[rule]["firings"] > 0
        assert again[rule]["last_step"] == first[rule]["last_step"]


def test_a_job_that_is_stuck_has_stalled_and_a_paused_one_has_not(server):
    console = start_job(server, spec_with(10**15))
    console("rule set stall -t 0.02")
    server.call("events.wait", after=server.call("events.wait", timeout=0)["cursor"], timeout=0.2)
    assert warning_events(server) == []
    console(f'rule add slow "{SLOW}"')
    console("continue", wait=False)
    found = wait_until(lambda: warning_events(server))
    assert found[0]["rule"] == "stall"
    assert found[0]["value"] >= 0.02


def test_a_job_with_no_server_logs_its_own_stall(train):
    policy = {"stall": {"threshold": 0.02}, "slow": {"when": SLOW}}
    log = train(spec_with(2), TRAINSTOP_POLICY=json.dumps(policy)).stderr
    assert "The job made no progress for 0." in log
