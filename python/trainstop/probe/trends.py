"""What was growing before an incident. docs/why.md has the rule; debug/trace/trend.c is its twin."""

from __future__ import annotations

import math
from typing import Iterable, List, NamedTuple, Sequence, Tuple

from trainstop.probe import sentences
from trainstop.probe.job import PastStep
from trainstop.probe.rules import History
from trainstop.probe.sentences import sentence
from trainstop.wire import pb

Series = List[Tuple[int, float]]  # steps and values, oldest first

_MOST_TRENDS, _MOST_BASE_POINTS = 3, 32
_DIVERGENT_GROWTH = 1000
_LEAST_USUAL_WEIGHT = 0.1  # biases start at 0, and grow in any healthy job


class Trends(NamedTuple):
    notable: list[pb.Trend]
    has_diverged: bool  # as the first of them shows


class _Rise(NamedTuple):
    growth: float
    trend: pb.Trend


def find_trends(step: int, history: Sequence[PastStep], checkups: History) -> Trends:
    """The bad step's own loss and gradients are left out: one bad batch can make them any size."""
    weights: dict[str, Series] = {}
    gradients: dict[str, Series] = {}
    for checkup in checkups:
        for each in checkup.variables:
            weights.setdefault(each.name, []).append((checkup.step, each.weight_rms))
            gradients.setdefault(each.name, []).append((checkup.step, each.gradient_rms))
    earlier = [past for past in history if past.step < step]
    loss = _rise(sentence("loss"), ((past.step, past.vitals.loss) for past in earlier))
    norm = _rise(sentence("gradient_norm"), ((past.step, past.vitals.gradient_norm) for past in earlier))
    rate = _rise(sentence("learning_rate"), ((past.step, past.vitals.learning_rate) for past in history))
    weight = _steepest(
        _rise(sentence("weights_of", variable=name), series, _LEAST_USUAL_WEIGHT)
        for name, series in weights.items()
    )
    gradient = _steepest(
        _rise(sentence("gradient_of", variable=name), (point for point in series if point[0] < step))
        for name, series in gradients.items()
    )
    witness = [rise for rise in (loss, norm, weight) if rise.growth >= _DIVERGENT_GROWTH][:1]
    limits = ((loss, 10), (norm, 10), (weight, 10), (gradient, 100), (rate, 10))
    others = [rise for rise, limit in limits if rise.growth >= limit and rise not in witness]
    return Trends([rise.trend for rise in witness + others][:_MOST_TRENDS], bool(witness))


def blame_trend(explanation: pb.Explanation) -> None:
    """The op was only the first that the numbers outgrew, and how they came to it tells nothing more."""
    trend = explanation.trends[0]
    explanation.kind = "divergence"
    explanation.last_op = explanation.cause
    explanation.cause = sentence("diverged", trend=sentences.trend(trend))
    explanation.fix = sentence("diverged_fix", step=trend.first_step)
    del explanation.leads[:]


def _steepest(rises: Iterable[_Rise]) -> _Rise:
    return max(rises, key=lambda rise: rise.growth, default=_Rise(0, pb.Trend()))


def _rise(name: str, series: Iterable[tuple[int, float | None]], floor: float = 0) -> _Rise:
    """From the last point of usual size to the last of all."""
    points = [(step, value) for step, value in series if value is not None and math.isfinite(value)]
    sizes = [abs(value) for _, value in points]
    # The median of the first quarter. Measured from the lowest point, noise would pass for growth.
    base = sorted(sizes[: min(_MOST_BASE_POINTS, (len(sizes) + 2) // 4)])
    usual = max(floor, base[(len(base) - 1) // 2]) if base else 0
    if usual == 0:
        return _Rise(0, pb.Trend())
    first = len(sizes) - 2
    while first > 0 and sizes[first] > 2 * usual:
        first -= 1
    # If it rose from the start, the usual size was itself taken on the way up.
    if all(sizes[i + 1] > 1.2 * sizes[i] for i in range(first)):
        first = 0
    (first_step, start), (last_step, end) = points[first], points[-1]
    trend = pb.Trend(name=name, first_step=first_step, first=start, last_step=last_step, last=end)
    return _Rise(sizes[-1] / usual, trend)
