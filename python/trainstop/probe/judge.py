"""Between a step's compute and its commit: rules, instruments, the stops that are due, and the guard."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Sequence

from trainstop.probe import script
from trainstop.probe.hold import hold
from trainstop.probe.incident import Company, answer_bad_step
from trainstop.probe.look import capture_step, view_of_run
from trainstop.probe.metrics import Row
from trainstop.probe.policy.firing import Firing
from trainstop.probe.stepping import step_through
from trainstop.shield import report_fault
from trainstop.wire import pb

if TYPE_CHECKING:
    from trainstop.probe.capture import Capture
    from trainstop.probe.job import Vitals
    from trainstop.probe.rules import Finding
    from trainstop.probe.state import State

_CONTINUE = pb.Resume.CONTINUE


def judge(state: State, is_counted: bool) -> None:
    """Returns with the run dropped or fit to commit, or with orders to end the job.

    `is_counted` is False for a second word on a step, which the orders have counted already."""
    run = state.run
    if state.skipped_ranges and any(run.step in steps for steps in state.skipped_ranges):
        run.is_dropped = True
    _judge_as_it_stands(state, is_counted)
    while run.is_outdated and not run.is_dropped and state.orders.mode != pb.Resume.END:
        run.take(state.job.recheck())
        _judge_as_it_stands(state, is_counted=True)


def _judge_as_it_stands(state: State, is_counted: bool) -> None:
    run = state.run
    assert run.check is not None
    vitals = run.check.vitals
    reason = None
    if is_counted and state.orders.mode != _CONTINUE and state.orders.count_run():
        reason = pb.Stop.RUN
    if state.instruments.is_active:
        found = _inspect(state, vitals)
        reason = reason if found is None else found
    findings = () if run.is_dropped else _measure(state, vitals)
    if findings and run.damage is None and _heed(state, findings):
        reason = None
    if reason is not None or run.damage is not None or state.orders.mode == pb.Resume.STEP:
        _settle(state, reason)


def _inspect(state: State, vitals: Vitals) -> int | None:
    run = state.run
    try:
        described = pb.Run(number=run.number, step=run.step, is_training=True)
        return state.instruments.inspect(described, vitals.loss, lambda: capture_step(state))
    except Exception as error:
        report_fault("testing filters and breakpoints", "They may miss a step", error)
        return None


def _measure(state: State, vitals: Vitals) -> Sequence[Finding]:
    def look() -> Capture:
        return capture_step(state)

    past, rules = state.remember(vitals), state.rules
    findings: Sequence[Finding] = ()
    try:
        findings = rules.check(
            past.step, vitals.loss, vitals.gradient_norm, vitals.learning_rate, state.run.damage is None, look
        )
        further = script.take_logged()
        if not math.isnan(rules.update_ratio):
            further["update_ratio"] = rules.update_ratio
        if state.instruments.is_active:
            further.update(state.instruments.series)
        state.desk.rows.append(Row(past, further))
    except Exception as error:
        report_fault("applying the rules", "They may miss trouble, but the guard is on", error)
    return findings


def _heed(state: State, findings: Sequence[Finding]) -> bool:
    """Returns whether a policy has dealt with the run, in place of any stop that was due."""
    run, was_held = state.run, False
    for finding in findings:
        state.rules.warn(finding)
        policy = state.policies.find(finding.rule)
        is_settled = run.rewound_to is not None or (was_held and state.orders.mode != _CONTINUE)
        if policy is not None and not is_settled:
            firing = Firing(state, finding.rule, pb.Stop.RULE, finding.message)
            firing.follow(policy)
            was_held |= firing.was_held
    if run.is_outdated and not run.is_dropped and not was_held:
        run.take(state.job.recheck())  # Only the rate has changed, so the rules have seen this step.
    return was_held or run.rewound_to is not None


def _settle(state: State, reason: int | None) -> None:
    """A stop may send the run into the stepper, which may end in another stop, and so on."""
    run, company = state.run, Company.UNKNOWN
    while True:
        if state.orders.mode == pb.Resume.STEP:
            company = Company.ATTENDED if step_through(state) else Company.DESERTED
            reason = pb.Stop.RUN if state.orders.mode == pb.Resume.FINISH and run.damage is None else None
        if run.damage is not None:
            answer_bad_step(state, pb.Stop.INCIDENT if reason is None else reason, company)
        elif reason is not None:
            hold(state, view_of_run(state, reason))
        if state.orders.mode != pb.Resume.STEP:
            return
