"""What is remembered of one optimiser's recent steps, and which troubles it is known to have."""

from __future__ import annotations

import bisect
import math
from collections import deque
from typing import TYPE_CHECKING, NamedTuple, Sequence

from trainstop.probe.rules.book import Finding
from trainstop.probe.rules.detectors import MAX_WINDOW, OPENING_STEPS, Streaks, Trail

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from trainstop.probe.rules.book import Rule
    from trainstop.probe.rules.sampler import Measurement, VariableSample

STEPS_BETWEEN_CHECKUPS = 25
_EARLY_CHECKUPS = 4
_MAX_CHECKUPS = 64
_MAX_STEPS = 4 * MAX_WINDOW  # a full list drops its older half
_SPIKES = ("loss_spike", "gradient_spike")


class Pulse(NamedTuple):
    """What was not measured is NaN."""

    step: int
    loss: float
    gradient_norm: float
    learning_rate: float


class Checkup(NamedTuple):
    step: int
    variables: Sequence[VariableSample]


History = Sequence[Checkup]
"""Oldest first, and only of the current branch."""


class Course:
    """A trail that knows its steps."""

    def __init__(self) -> None:
        self.trail = Trail()
        self._steps: list[int] = []
        self._opening_steps: list[int] = []

    def add(self, step: int, value: float) -> None:
        if len(self._opening_steps) < OPENING_STEPS:
            self._opening_steps.append(step)
            self.trail.is_from_start = self._opening_steps[0] < OPENING_STEPS
        elif len(self._steps) == _MAX_STEPS:
            del self._steps[: _MAX_STEPS // 2], self.trail.values[: _MAX_STEPS // 2]
        self._steps.append(step)
        self.trail.add(value)

    def forget(self, step: int) -> None:
        kept, opening = bisect.bisect_left(self._steps, step), bisect.bisect_left(self._opening_steps, step)
        del (
            self._steps[kept:],
            self.trail.values[kept:],
            self._opening_steps[opening:],
            self.trail.opening[opening:],
        )


class Record:
    def __init__(self) -> None:
        self.pulse = self.at_checkup = Pulse(-1, math.nan, math.nan, math.nan)  # the latest of each
        self.loss, self.gradient_norm = Course(), Course()
        self.checkups: deque[Checkup] = deque(maxlen=_MAX_CHECKUPS)
        self.measurement: Measurement | None = None  # of `at_checkup`, until it has been read
        self.findings: list[Finding] = []  # that wait to be handed over
        self.moved: set[str] = set()  # the variables that any checkup saw change
        self.checksums: dict[str, float | None] = {}  # of those that seemed not to, at the last
        self.streaks = Streaks()
        self.last_active: dict[str, NDArray[np.int64]] = {}  # the step, for each unit of each ReLU
        self._holding: dict[Rule, int] = {}  # each with its revision at the time
        self._fired: dict[Rule, tuple[int, int]] = {}  # the revision and the step

    def forget(self, step: int) -> None:
        """Drops that step and all later ones. On another branch, trouble has to show itself anew."""
        self.loss.forget(step)
        self.gradient_norm.forget(step)
        while self.checkups and self.checkups[-1].step >= step:
            self.checkups.pop()
        if self.at_checkup.step >= step:
            self.measurement, self.at_checkup = None, self.at_checkup._replace(step=-1)
        self.checksums = {}
        if step < self.pulse.step:
            self.streaks, self.last_active, self._holding, self._fired = Streaks(), {}, {}, {}

    def is_checkup_due(self) -> bool:
        pulse, last = self.pulse, self.at_checkup
        return (
            pulse.step // STEPS_BETWEEN_CHECKUPS != last.step // STEPS_BETWEEN_CHECKUPS
            or 0 < len(self.checkups) < _EARLY_CHECKUPS
            or abs(pulse.loss) > 2 * abs(last.loss)
            or pulse.gradient_norm > 2 * last.gradient_norm
        )

    def is_news(self, rule: Rule, holds: bool) -> bool:
        """Notes whether the trouble is there. A spike is news each time, and the rest when it begins."""
        if not holds or rule.is_off:
            self._holding.pop(rule, None)
            return False
        is_known = self._holding.get(rule) == rule.revision and rule.name not in _SPIKES
        self._holding[rule] = rule.revision
        # A change to a held step has it checked again, and that is no news.
        return not is_known and self._fired.get(rule) != (rule.revision, self.pulse.step)

    def fire(self, rule: Rule, subject: str, value: float, limit: float, message: str) -> None:
        step = self.pulse.step
        self._fired[rule] = (rule.revision, step)
        rule.firings, rule.last_step = rule.firings + 1, step
        self.findings.append(Finding(rule.name, step, subject, value, limit, message))
