"""The rules, fed with courses of losses. tests/frameworks/pytorch/test_rules.py has real models."""

import json
import math
import random

import pytest
from conftest import ROOT, wait_until

from trainstop.probe.expression import parse
from trainstop.probe.refusal import Refusal
from trainstop.probe.rules import Rules, Sampler, detectors
from trainstop.wire import pb

CASES = json.loads((ROOT / "protocol/vectors/rules.json").read_text())["cases"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_detectors_agree_with_the_shared_vectors(case):
    trail = detectors.Trail(is_from_start=not case.get("resumed"))
    for values, times in case["values"]:
        for value in values * times:
            trail.add(value)
    verdict = getattr(detectors, case["detector"])(trail, case["threshold"], case["window"])
    assert (verdict is not None) == case["holds"]
    if "limit" in case:
        assert verdict.limit == pytest.approx(case["limit"])


class Judged:
    def __init__(self, sampler=None):
        self.warnings = []
        self.rules = Rules(self.warnings.append, sampler, lambda: None)

    def feed(self, losses, first=0):
        fired = []
        for step, loss in enumerate(losses, first):
            self.rules.before_step(step)
            is_finite = loss is None or math.isfinite(loss)
            for finding in self.rules.check(step, loss, 1.0, 0.1, is_finite, lambda: None):
                self.rules.warn(finding)
                fired.append((finding.rule, finding.step))
            self.rules.after_commit()
        return fired

    def define(self, name, text):
        self.rules.change(pb.Rule(name=name, expression=parse(text)))

    def listed(self):
        answer = self.rules.handle(pb.ServerMessage(list_rules={}))
        return {rule.name: rule for rule in answer.rules.rules}


def test_a_noisy_descent_trips_nothing_however_long():
    noise = random.Random(0)
    assert (
        Judged().feed(noise.uniform(0.5, 1.5) * (0.1 + 2 / (1 + step / 50)) for step in range(17_000)) == []
    )


def test_a_spike_fires_each_time_and_warns_once():
    job = Judged()
    assert job.feed([1] * 100 + [50] + [1] * 99 + [50]) == [("loss_spike", 100), ("loss_spike", 200)]
    assert [(each.rule, each.step, each.value) for each in job.warnings] == [("loss_spike", 100, 50)]
    assert (job.listed()["loss_spike"].firings, job.listed()["loss_spike"].last_step) == (2, 200)


def test_a_step_that_is_checked_again_does_not_fire_again_but_a_rewound_one_does():
    job = Judged()
    assert job.feed([1] * 100 + [50]) == [("loss_spike", 100)]
    assert job.feed([50], first=100) == []
    assert job.feed([1] * 10 + [50], first=90) == [("loss_spike", 100)]


def test_lasting_trouble_fires_when_it_begins():
    job = Judged()
    job.define("high", "loss > 2 and learning_rate < 1")
    assert job.feed([1, 3, 3, 1, math.nan, 3]) == [("high", 1), ("high", 5)]


def test_each_optimiser_s_steps_are_judged_apart():
    class Alternating(Sampler):
        steps = 0

        def trainee(self):
            self.steps += 1
            return self.steps % 100 == 0

    losses = ([1] * 99 + [50]) * 3
    assert Judged().feed(losses) != []
    assert Judged(Alternating()).feed(losses) == []


def test_a_job_with_no_loss_is_not_judged_by_it():
    assert Judged().feed([None] * 1100) == []


def test_a_rule_is_changed_and_removed():
    job = Judged()
    job.rules.change(pb.Rule(name="loss_spike", threshold=3, window=8))
    assert job.listed()["loss_spike"].meaning == "the loss is 3 sigma above the last 8 steps"
    job.define("mine", "step == 9")
    job.define("gone", "step == 9")
    job.rules.change(pb.Rule(name="gone", remove=True))
    assert list(job.listed())[-2:] == ["stall", "mine"]
    assert job.feed([1] * 9 + [2]) == [("loss_spike", 9), ("mine", 9)]
    job.rules.change(pb.Rule(name="loss_spike", off=True))
    assert job.feed([1] * 9 + [9], first=10) == []


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"name": "nan", "off": True}, "always on"),
        ({"name": "plateau", "remove": True}, "Type rule off plateau"),
        ({"name": "platau"}, 'Did you mean "plateau"?'),
        ({"name": "absent", "remove": True}, 'no rule "absent"'),
        ({"name": "stall", "window": 3}, "has no window"),
        ({"name": "plateau", "threshold": math.nan}, "must be above 0"),
        ({"name": "plateau", "window": 4097}, "from 1 to 4096"),
        ({"name": "dead_units", "threshold": 90}, "is a share"),
        ({"name": "plateau", "expression": parse("1")}, "Choose another name"),
        ({"name": "a b", "expression": parse("1")}, "cannot name a rule"),
        ({"name": "mine", "expression": parse("los > 1")}, 'Did you mean "loss"?'),
        ({"name": "mine", "expression": parse("1"), "window": 2}, "has no window"),
    ],
)
def test_a_bad_change_is_refused_and_changes_nothing(change, words):
    job = Judged()
    before = job.listed()
    with pytest.raises(Refusal) as refused:
        job.rules.change(pb.Rule(**change))
    assert words in str(refused.value)
    assert job.listed() == before


def test_a_rule_that_fails_is_reported_once_and_a_costly_one_is_turned_off():
    job = Judged()
    job.define("wrong", "1 // (step - step)")
    job.define("costly", "np.zeros(10**12).any()")
    assert job.feed([1, 1, 1]) == []
    assert [each.summary.partition(":")[0] for each in job.warnings] == [
        "The rule cannot be tested",
        "The rule cannot be tested, and is now off",
    ]
    assert [job.listed()[name].off for name in ("wrong", "costly")] == [False, True]


def test_a_stall_is_told_at_once_and_fires_when_the_job_moves_again():
    job = Judged()
    job.rules.start()
    try:
        job.feed([1, 1])
        job.rules.change(pb.Rule(name="stall", threshold=0.05))
        wait_until(lambda: job.warnings, "the warning")
        job.rules.rest(True)
        assert job.feed([1], first=2) == [("stall", 2)]
        assert [(each.rule, each.step) for each in job.warnings] == [("stall", 1)]
    finally:
        job.rules.close()
