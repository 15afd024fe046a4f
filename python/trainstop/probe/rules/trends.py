"""The rules that read the course of the loss and of the gradient norm."""

from __future__ import annotations

from typing import TYPE_CHECKING, Callable, Mapping

from trainstop.probe.rules import detectors
from trainstop.probe.sentences import sentence

if TYPE_CHECKING:
    from trainstop.probe.rules.book import Rule
    from trainstop.probe.rules.record import Record

# Each with its detector, and the steps between two tests.
_OF_THE_LOSS: tuple[tuple[str, detectors.Detector, int], ...] = (
    ("loss_spike", detectors.spike, 1),
    ("divergence", detectors.divergence, 5),
    ("plateau", detectors.plateau, 50),
)
_OF_THE_GRADIENT: tuple[tuple[str, detectors.Detector], ...] = (
    ("gradient_spike", detectors.spike),
    ("exploding_gradient", detectors.explosion),
)


def judge_loss(record: Record, rules: Mapping[str, Rule]) -> None:
    trail = record.loss.trail
    for name, detect, period in _OF_THE_LOSS:
        rule = rules[name]
        if len(trail.values) % period or rule.is_off:
            continue
        verdict = detect(trail, rule.threshold, rule.window)
        if record.is_news(rule, verdict is not None) and verdict:
            text = sentence(name, window=rule.window, **verdict._asdict())
            record.fire(rule, "", verdict.value, verdict.limit, text)


def judge_gradient(record: Record, rules: Mapping[str, Rule], steepest: Callable[[Record], str]) -> None:
    """`steepest` names the variable with the largest share of the norm, if it can."""
    for name, detect in _OF_THE_GRADIENT:
        rule = rules[name]
        verdict = None if rule.is_off else detect(record.gradient_norm.trail, rule.threshold, rule.window)
        if record.is_news(rule, verdict is not None) and verdict:
            subject = steepest(record)
            where = subject and sentence("steepest", variable=subject)
            text = sentence(name, window=rule.window, where=where, **verdict._asdict())
            record.fire(rule, subject, verdict.value, verdict.limit, text)
