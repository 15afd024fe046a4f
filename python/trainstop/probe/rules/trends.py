"""The rules that read the course of the loss and of the gradient norm."""

from __future__ import annotations

from typing import TYPE_CHECKING, Callable, Mapping

from trainstop.probe.rules import detectors

if TYPE_CHECKING:
    from trainstop.probe.rules.book import Rule
    from trainstop.probe.rules.record import Record

# Each with its detector, the steps between two tests, and its message.
_OF_THE_LOSS: tuple[tuple[str, detectors.Detector, int, str], ...] = (
    (
        "loss_spike",
        detectors.spike,
        1,
        "The loss jumped to {value:.4g}, from about {usual:.4g} in the steps before (the limit was "
        "{limit:.4g}). Look at this batch. If the loss stays up, rewind and skip it.",
    ),
    (
        "divergence",
        detectors.divergence,
        5,
        "The loss has been at least {value:.4g} for {window} steps, after a best of {usual:.4g}. "
        "Rewind, and lower the learning rate.",
    ),
    (
        "plateau",
        detectors.plateau,
        50,
        "The loss has stopped falling: its mean was {value:.4g} over the last {window} steps, and "
        "{usual:.4g} over those before. Unless it has converged, check the labels and the learning "
        "rate.",
    ),
)
_OF_THE_GRADIENT: tuple[tuple[str, detectors.Detector, str], ...] = (
    (
        "gradient_spike",
        detectors.spike,
        "The gradient norm jumped to {value:.4g}, from about {usual:.4g} in the steps before (the "
        "limit was {limit:.4g}){where}. Look at this batch, or clip the gradients.",
    ),
    (
        "exploding_gradient",
        detectors.explosion,
        "The gradient norm has grown from {usual:.4g} to at least {value:.4g} for {window} "
        "steps{where}. Lower the learning rate, or clip the gradients.",
    ),
)


def judge_loss(record: Record, rules: Mapping[str, Rule]) -> None:
    trail = record.loss.trail
    for name, detect, period, message in _OF_THE_LOSS:
        rule = rules[name]
        if len(trail.values) % period or rule.is_off:
            continue
        verdict = detect(trail, rule.threshold, rule.window)
        if record.is_news(rule, verdict is not None) and verdict:
            text = message.format(window=rule.window, **verdict._asdict())
            record.fire(rule, "", verdict.value, verdict.limit, text)


def judge_gradient(record: Record, rules: Mapping[str, Rule], steepest: Callable[[Record], str]) -> None:
    """`steepest` names the variable with the largest share of the norm, if it can."""
    for name, detect, message in _OF_THE_GRADIENT:
        rule = rules[name]
        verdict = None if rule.is_off else detect(record.gradient_norm.trail, rule.threshold, rule.window)
        if record.is_news(rule, verdict is not None) and verdict:
            subject = steepest(record)
            where = subject and f", most of all in {subject:.200}"
            text = message.format(window=rule.window, where=where, **verdict._asdict())
            record.fire(rule, subject, verdict.value, verdict.limit, text)
