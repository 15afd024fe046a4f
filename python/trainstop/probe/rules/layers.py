"""The rules that read single variables and layers. Each names the first at fault, and counts the others."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import TYPE_CHECKING, Dict, List, Mapping, Sequence, Tuple

import numpy as np

from trainstop.probe.sentences import sentence

if TYPE_CHECKING:
    from trainstop.probe.rules.book import Rule
    from trainstop.probe.rules.record import Record
    from trainstop.probe.rules.sampler import UnitSample, VariableSample

_Culprits = Dict[str, List[Tuple[str, float]]]  # by rule: each with what was measured
_OF_VARIABLES = ("vanishing_gradient", "unchanged_parameter", "update_ratio", "small_update")
_OF_UNITS = ("dead_units", "saturated_units")


def _report(record: Record, rules: Mapping[str, Rule], names: Sequence[str], found: _Culprits) -> None:
    for name in names:
        rule, culprits = rules[name], found[name]
        if not record.is_news(rule, bool(culprits)):
            continue
        subject, value = culprits[0]
        text = sentence(
            "cut_off_parameter" if name == "unchanged_parameter" and value == 0 else name,
            label=f"{subject:.200}" + (f" (and {len(culprits) - 1} more)" if len(culprits) > 1 else ""),
            value=value,
            threshold=rule.threshold,
            window=rule.window,
            percent=100 * value,
        )
        record.fire(rule, subject, value, rule.threshold or math.nan, text)


def _is_unchanged(record: Record, sample: VariableSample) -> bool:
    """The measured elements may be rows of an embedding that no batch uses, so only all its bits can tell."""
    before = record.checksums.pop(sample.name, None)
    if sample.update_ratio == 0:
        record.checksums[sample.name] = sample.checksum
    is_unchanged = sample.update_ratio == 0 and before in (None, sample.checksum)
    if not is_unchanged:
        record.moved.add(sample.name)
    return is_unchanged


def judge_variables(record: Record, rules: Mapping[str, Rule], samples: Sequence[VariableSample]) -> None:
    """A bias may rightly have no gradient, or start from 0, so three rules read only matrices."""
    pulse = record.at_checkup
    found: _Culprits = defaultdict(list)
    # A job that has learnt all there is has no gradient, and one whose rate is 0 is not meant to move.
    has_more_to_learn = abs(pulse.loss) > 0.01 * abs(record.loss.trail.first_level)
    should_move = has_more_to_learn and pulse.learning_rate != 0
    least_gradient, largest, smallest = (
        rules[name].threshold for name in ("vanishing_gradient", "update_ratio", "small_update")
    )

    def note(rule: str, name: str, is_bad: bool, value: float) -> None:
        if record.streaks.lasts(rule, name, is_bad, pulse.step, rules[rule].window):
            found[rule].append((name, value))

    for sample in samples:
        name, ratio = sample.name, sample.update_ratio
        gradient = sample.gradient_rms
        # One that has moved and still has a gradient has only come to rest at its best value.
        is_stuck = _is_unchanged(record, sample) and (gradient == 0 or name not in record.moved)
        note("unchanged_parameter", name, should_move and is_stuck, gradient)
        if len(sample.shape) >= 2:
            is_faint = sample.gradient_norm is not None and gradient < least_gradient
            note("vanishing_gradient", name, has_more_to_learn and is_faint, gradient)
            note("update_ratio", name, ratio > largest, ratio)
            note("small_update", name, should_move and 0 < ratio < smallest, ratio)
    _report(record, rules, _OF_VARIABLES, found)


def judge_units(record: Record, rules: Mapping[str, Rule], samples: Sequence[UnitSample]) -> None:
    step, death, saturation = record.pulse.step, rules["dead_units"], rules["saturated_units"]
    found: _Culprits = defaultdict(list)
    for name, active, saturated_share in samples:
        if active is None:
            is_bad = saturated_share > saturation.threshold
            if record.streaks.lasts(saturation.name, name, is_bad, step, saturation.window):
                found[saturation.name].append((name, saturated_share))
            continue
        last_active = record.last_active.get(name)
        if last_active is None or last_active.shape != active.shape:
            last_active = record.last_active[name] = np.full(active.shape, step, np.int64)
        last_active[active] = step
        dead_share = int(np.count_nonzero(last_active <= step - death.window)) / active.size
        if dead_share > death.threshold:
            found[death.name].append((name, dead_share))
    _report(record, rules, _OF_UNITS, found)
