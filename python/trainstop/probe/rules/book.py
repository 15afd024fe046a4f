"""The rules that a job holds. The link's thread changes them, and the job's reads them with no lock."""

from __future__ import annotations

import math
import re
import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from trainstop import data
from trainstop.output import printable
from trainstop.probe.expression import Program
from trainstop.probe.refusal import Refusal, Status, suggestion
from trainstop.probe.rules.detectors import MAX_WINDOW
from trainstop.wire import pb

if TYPE_CHECKING:
    from trainstop.probe.names import Finder

BUILT_IN_NAMES: tuple[str, ...] = tuple(each["name"] for each in data.load("rules.json"))
MAX_USER_RULES = 32
_NAMES = ("step", "loss", "gradient_norm", "learning_rate")
_OF_SHARES = ("dead_units", "saturated_units")


class Finding(NamedTuple):
    """A rule has fired. The guard deals with "nan", which never comes as a finding."""

    rule: str
    step: int
    subject: str  # the variable or tensor at fault, or ""
    value: float  # what was measured, or NaN
    limit: float  # what it passed, or NaN
    message: str  # whole sentences: the evidence, then the usual fix


@dataclass(eq=False)
class Rule:
    name: str
    threshold: float = 0.0
    window: int = 0
    meaning: str = ""  # of a built-in one. A setting that it does not name in braces cannot be set
    program: Program | None = None  # of the user's
    is_off: bool = False
    revision: int = 0  # rises with each change
    firings: int = 0
    last_step: int = 0
    has_warned: bool = False
    failure: str = ""

    def describe(self) -> pb.Rule:
        spelt = self.meaning.format(threshold=f"{self.threshold:g}", window=self.window)
        return pb.Rule(
            name=self.name,
            off=self.is_off,
            threshold=self.threshold,
            window=self.window,
            built_in=self.program is None,
            meaning=self.program.text if self.program else spelt,
            firings=self.firings,
            last_step=self.last_step,
            failure=printable(self.failure),
        )


def _check_settings(rule: Rule, change: pb.Rule) -> None:
    name = rule.name
    if name == "nan":
        raise Refusal(
            Status.INVALID,
            "the rule nan is always on, and has no settings. --on-nan or a policy says what it does",
        )
    if change.remove and name in BUILT_IN_NAMES:
        raise Refusal(Status.INVALID, f"{name} is a built-in rule. Type rule off {name}")
    for setting, value in (("threshold", change.threshold), ("window", change.window)):
        if value != 0 and f"{{{setting}}}" not in rule.meaning:
            raise Refusal(Status.INVALID, f"the rule {name:.100} has no {setting}")
    if not 0 <= change.threshold < math.inf:
        raise Refusal(Status.RANGE, f"a threshold must be above 0, not {change.threshold:g}")
    if name in _OF_SHARES and change.threshold >= 1:
        raise Refusal(Status.RANGE, f"the threshold of {name} is a share, such as 0.5, so it must be below 1")
    if not 0 <= change.window <= MAX_WINDOW:
        raise Refusal(Status.RANGE, f"a window has from 1 to {MAX_WINDOW} steps, not {change.window}")


class Book:
    def __init__(self, finder: Finder) -> None:
        self.built_in = {each["name"]: Rule(**each) for each in data.load("rules.json")}
        self.own: dict[str, Rule] = {}  # the user's. It is replaced, and never changed
        self._finder = finder
        self._lock = threading.Lock()

    def get(self, name: str) -> Rule | None:
        return self.built_in.get(name) or self.own.get(name)

    def named(self, name: str) -> Rule:
        rule = self.get(name)
        if rule is None:
            names = [*self.built_in, *self.own]
            hint = suggestion(name, names) or f". It has {', '.join(names)}"
            raise Refusal(Status.NOT_FOUND, f'the job has no rule "{name:.100}"{hint}')
        return rule

    def describe(self) -> pb.Rules:
        return pb.Rules(rules=[each.describe() for each in (*self.built_in.values(), *self.own.values())])

    def change(self, change: pb.Rule) -> None:
        with self._lock:
            rule = self._defined(change) if change.HasField("expression") else self.named(change.name)
            _check_settings(rule, change)
            rule.threshold = change.threshold or rule.threshold
            rule.window = change.window or rule.window
            rule.is_off, rule.has_warned = change.off, False
            rule.failure = rule.failure if change.off else ""
            rule.revision += 1
            if change.remove:
                self.own = {name: each for name, each in self.own.items() if name != rule.name}
            elif rule.program:
                self.own = {**self.own, rule.name: rule}

    def _defined(self, change: pb.Rule) -> Rule:
        name = change.name
        if not re.fullmatch(r"\w{1,63}", name, re.ASCII):
            raise Refusal(
                Status.INVALID,
                f'"{name:.100}" cannot name a rule. Use up to 63 letters, digits and underscores',
            )
        if name in self.built_in:
            raise Refusal(Status.INVALID, f"{name} is a built-in rule. Choose another name")
        if name not in self.own and len(self.own) >= MAX_USER_RULES:
            raise Refusal(Status.LIMIT, f"a job holds at most {MAX_USER_RULES} rules of your own. Remove one")
        program = Program(change.expression, _NAMES, has_tensors=True)
        program.check_tensors(self._finder.check)
        return Rule(name, program=program)
