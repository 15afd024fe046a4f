"""The rules' arithmetic. It agrees with debug/probe/rules/detectors.c on protocol/vectors/rules.json."""

from __future__ import annotations

import math
from typing import Callable, NamedTuple, Optional, Sequence

MAX_WINDOW = 4096
OPENING_STEPS = 10
_STEPS_PER_OUTLIER = 32  # a spike's window leaves out at most one earlier spike for so many steps
_DIVERGENCE_LOOKBACK = 200  # windows
_LEAST_DEVIATION = 0.05  # of the mean. A classifier that still guesses has next to none


class Trail:
    """One measure over the finite steps. The last value is the one that is judged."""

    def __init__(self, is_from_start: bool = True) -> None:
        self.is_from_start = is_from_start  # the opening is that of training, not of a resumed job
        self.values: list[float] = []
        self.opening: list[float] = []  # the first ever seen, which `values` may have dropped
        self.first_level = 0.0
        self.floor = math.inf  # no value is lower

    def add(self, value: float) -> None:
        self.values.append(value)
        if value < self.floor:  # This runs at every step, and min() is slower.
            self.floor = value
        if len(self.opening) < OPENING_STEPS:
            self.opening.append(value)
            self.first_level = _lower_median(self.opening)


class Verdict(NamedTuple):
    value: float  # what was measured
    usual: float  # what it was held against
    limit: float  # the bound that it passed


Detector = Callable[[Trail, float, int], Optional[Verdict]]


def _lower_median(values: Sequence[float]) -> float:
    return sorted(values)[(len(values) - 1) // 2]


def _moments(values: Sequence[float]) -> tuple[float, float]:
    mean = sum(values) / len(values)
    return mean, math.hypot(*[value - mean for value in values]) / math.sqrt(len(values))


def _stands_out(value: float, ordered: Sequence[float], sigmas: float, noise: float) -> Verdict | None:
    """Tails are long, so a spike must stand out among the logarithms too, or be ten times the rest."""
    mean, deviation = _moments(ordered)
    limit = mean + max(sigmas * max(deviation, _LEAST_DEVIATION * abs(mean)), noise)
    if value > limit and ordered[0] >= 0:
        far_above = 10 * ordered[-1]
        if ordered[0] > 0:
            log_mean, log_deviation = _moments([math.log(each) for each in ordered])
            far_above = min(far_above, math.exp(min(log_mean + sigmas * log_deviation, 709)))
        limit = max(limit, far_above)
    return Verdict(value, mean, limit) if value > limit else None


def spike(trail: Trail, threshold: float, window: int) -> Verdict | None:
    values = trail.values
    last = len(values) - 1
    count = window if window < last else last
    if count < 2 or 2 * count < window:
        return None
    value, spare = values[last], count // _STEPS_PER_OUTLIER
    no_lower = 0
    for i in range(last - count, last):  # Nearly every step leaves here, after a few rounds.
        if values[i] >= value:
            no_lower += 1
            if no_lower > spare:
                return None
    ordered, noise = sorted(values[last - count : last]), 1e-3 * abs(trail.first_level)
    if value - ordered[0] <= noise:
        return None
    usual = count - spare
    while usual < count and not _stands_out(ordered[usual], ordered[:usual], threshold, noise):
        usual += 1
    return _stands_out(value, ordered[:usual], threshold, noise)


def divergence(trail: Trail, threshold: float, window: int) -> Verdict | None:
    values, first = trail.values, trail.first_level
    if len(values) < window + OPENING_STEPS:
        return None
    least = min(values[-window:])
    if least <= trail.floor + threshold * abs(first):
        return None
    backs = range(2, min(len(values) // window, _DIVERGENCE_LOOKBACK) + 1)
    best = min([first, *(sum(values[-back * window : (1 - back) * window]) / window for back in backs)])
    limit = best + threshold * max(abs(first), abs(best))
    return Verdict(least, best, limit) if least > limit else None


def plateau(trail: Trail, threshold: float, window: int) -> Verdict | None:
    """Noise can hide a slow descent. So it takes a flatness beyond the noise, or a loss that never fell."""
    if len(trail.values) < 2 * window:
        return None
    earlier, later = trail.values[-2 * window : -window], trail.values[-window:]
    before, now = sum(earlier) / window, sum(later) / window
    change, least_change = abs(now - before), threshold * abs(before)
    if change >= least_change:
        return None
    doubt = 2 * math.hypot(_moments(earlier)[1], _moments(later)[1]) / math.sqrt(window)
    never_fell = trail.is_from_start and now > trail.first_level - 0.1 * abs(trail.first_level)
    return (
        Verdict(now, before, before - least_change) if never_fell or change + doubt < least_change else None
    )


def explosion(trail: Trail, threshold: float, window: int) -> Verdict | None:
    before = len(trail.values) - window
    if before <= 0:
        return None
    # An explosion may begin within the opening.
    first = trail.first_level if before >= OPENING_STEPS else _lower_median(trail.opening[:before])
    limit = threshold * first
    if first <= 0 or trail.values[-1] <= limit:
        return None
    least = min(trail.values[before:])
    return Verdict(least, first, limit) if least > limit else None


class Streaks:
    """For measures that are taken only now and then."""

    def __init__(self) -> None:
        self._since: dict[tuple[str, str], int] = {}

    def lasts(self, rule: str, subject: str, is_bad: bool, step: int, window: int) -> bool:
        """Takes a sample. Returns whether all those of the last `window` steps were bad."""
        if not is_bad:
            self._since.pop((rule, subject), None)
            return False
        return step - self._since.setdefault((rule, subject), step) >= window
