"""At a bad step, whoever is at hand goes first, then the policy, and then the option `on_nan`."""

from __future__ import annotations

from enum import Enum, auto
from typing import TYPE_CHECKING, NoReturn

from trainstop.output import say
from trainstop.probe import rescue
from trainstop.probe.desk import Presence
from trainstop.probe.explanation import text_of
from trainstop.probe.look import explain
from trainstop.probe.policy.firing import Firing, Outcome
from trainstop.probe.policy.model import NAN_RULE
from trainstop.probe.policy.outlook import ENDS, outlook_of_bad_step
from trainstop.probe.state import EXIT_INCIDENT
from trainstop.wire import pb

if TYPE_CHECKING:
    from trainstop.probe.state import State

ALWAYS_TOLD = 8  # of the bad steps that a policy meets


class Company(Enum):
    UNKNOWN = auto()
    ATTENDED = auto()  # a person has just left the stepper
    DESERTED = auto()  # the stepper reached its deadline


def answer_bad_step(state: State, reason: int, company: Company) -> None:
    """Ends the job, unless the run is dropped, outdated or bound for the stepper, or SIGTERM has come."""
    if state.orders.mode != pb.Resume.END:
        _Answer(state, reason, company).give()
    if state.orders.mode == pb.Resume.END and not state.termination.is_asked:
        _end(state)


def _end(state: State) -> NoReturn:
    incident = explain(state)
    state.journal.add_stop(state.run.step, who="")
    if state.job.folder():
        rescue.save_weights(state)
    state.end(EXIT_INCIDENT, incident.summary, incident)


def _is_power_of_two(count: int) -> bool:
    return count & (count - 1) == 0


class _Answer:
    def __init__(self, state: State, reason: int, company: Company) -> None:
        self._state = state
        self._is_awaited = reason != pb.Stop.INCIDENT or company is Company.ATTENDED
        self._firing = Firing(state, NAN_RULE, reason)
        self._firing.was_held = company is Company.DESERTED

    def give(self) -> None:
        state, firing = self._state, self._firing
        if self._is_awaited:
            self._hold(outlook_of_bad_step(state))
        had_policy = self._is_open() and self._follow_policy()
        if not self._is_open():
            return
        action = self._choose_action()
        if action == "skip":
            self._skip()
            return
        if action == "pause":
            self._hold(ENDS)
            if self._is_open() and not had_policy:  # It may have been given one during the pause.
                self._follow_policy()
        if self._is_open():
            self._tell()
            if action == "stop" and not state.options.on_nan and state.job.ranks is None:
                say("With no server to pause for, the job ends. --on-nan skip would drop the step and go on.")
            firing.fall_back()

    def _is_open(self) -> bool:
        return self._firing.outcome is Outcome.OPEN

    def _choose_action(self) -> str:
        ranks = self._state.job.ranks
        if ranks is not None:
            return "skip" if self._state.options.on_nan == "skip" and ranks.is_in_step else "stop"
        if self._state.options.on_nan:
            return self._state.options.on_nan
        return "pause" if self._state.desk.presence() in (Presence.ATTACHED, Presence.AWAY) else "stop"

    def _tell(self, may_pass: bool = False) -> None:
        """The server hears now of an incident that may pass without a stop."""
        incident = explain(self._state)
        if incident.summary != self._state.run.told:
            self._state.run.told = incident.summary
            say(text_of(incident))
            if may_pass:
                self._state.desk.report(pb.ProbeMessage(skipped=incident))

    def _hold(self, foretold: str) -> None:
        self._tell()
        self._firing.pause(foretold)

    def _follow_policy(self) -> bool:
        """Returns whether there is one."""
        state = self._state
        policy = state.policies.find(NAN_RULE)
        if policy is None:
            return False
        state.policed_bad_steps += 1
        count = state.policed_bad_steps
        explain(state)  # Its records matter to the policy, told or not.
        if count <= ALWAYS_TOLD or _is_power_of_two(count) or not state.policies.has_retry(policy):
            self._tell(may_pass=True)
        self._firing.follow(policy)
        return True

    def _skip(self) -> None:
        """A job may skip for hours, so only the 1st, 2nd, 4th, 8th... bad step is traced and told."""
        state = self._state
        state.skipped_bad_steps += 1
        count = state.skipped_bad_steps
        if _is_power_of_two(count):
            self._tell(may_pass=True)
            say(f"Skipped it ({count} so far; the next report comes at {2 * count}).")
        if not state.skips_bad_steps:
            state.skips_bad_steps = True
            state.journal.add(pb.JournalEntry(action="skip_bad", step=state.run.step, who="the guard"))
        state.run.is_dropped = True
