"""Holds the job at one stop of the stepper after another, and makes the move that ended each."""

from __future__ import annotations

from typing import TYPE_CHECKING, Container

from trainstop.output import say, warn
from trainstop.probe.hold import hold
from trainstop.probe.look import view_of
from trainstop.probe.policy.outlook import outlook_of_bad_step
from trainstop.probe.refusal import reason_of
from trainstop.probe.run import DROP_RUN, Orders
from trainstop.wire import pb

if TYPE_CHECKING:
    from trainstop.probe.hold import Injection
    from trainstop.probe.job import Stepper
    from trainstop.probe.state import State
    from trainstop.probe.view import View


def step_through(state: State) -> bool:
    """Returns False if it was deserted. The run is then as it was, so that no experiment commits."""
    try:
        stepping = _Stepping(state, state.job.open_stepper())
        say(f"Step {state.run.step} is open in the stepper.")
        return stepping.attend()
    except Exception as error:
        warn(f"cannot step through step {state.run.step}: {reason_of(error)}")
        state.orders = Orders(pb.Resume.FINISH)
        return True


class _Stepping:
    def __init__(self, state: State, stepper: Stepper) -> None:
        self._state = state
        self._stepper = stepper
        self._earlier = state.run.injections or {}
        self._injections = dict(self._earlier)
        self._is_finished = False
        self._news = pb.Stepper()  # what run control knows of the last move
        self._who = ""  # made it
        self._entry: pb.JournalEntry | None = None  # of its injection, until the value can be summarised

    def attend(self) -> bool:
        try:
            while True:
                release = hold(self._state, self._look())
                if release is None:
                    self._withdraw("the deadline", kept=self._earlier)
                    return False
                if release.resume is None or release.resume.mode in DROP_RUN:
                    return True
                if not self._move(release.resume, release.injection):
                    return True
        finally:
            if self._is_finished:
                self._state.run.injections = self._injections
                self._state.run.take(self._state.job.recheck())
            else:
                self._stepper.close()

    def _look(self) -> View:
        state = self._state
        capture, standing = self._stepper.look()
        injected = {tensor.name: tensor for tensor in capture.tensors if tensor.injected}
        if self._entry is not None and self._entry.tensor in injected:
            self._entry.after.CopyFrom(injected[self._entry.tensor].summary)
            self._injections[self._entry.tensor] = state.journal.add(self._entry)
        self._entry = None
        self._news.withdrawn = self._withdraw(self._who, kept=injected)
        view = view_of(state, pb.Stop.STEPPER, capture)
        view.stop.stepper.CopyFrom(standing)
        view.stop.stepper.MergeFrom(self._news)
        if state.run.incident is not None and self._injections == self._earlier:
            view.stop.incident.CopyFrom(state.run.incident)
        if state.run.damage is not None:
            view.stop.outlook = outlook_of_bad_step(state)
        return view

    def _withdraw(self, who: str, kept: Container[str]) -> int:
        """Journals the injections that no longer stand, and counts them."""
        gone = [name for name in self._injections if name not in kept]
        for name in gone:
            del self._injections[name]
            self._state.journal.add(
                pb.JournalEntry(action="withdraw", step=self._state.run.step, who=who, tensor=name)
            )
        return len(gone)

    def _move(self, resume: pb.Resume, injection: Injection | None) -> bool:
        """Returns whether the stepper stays open. A failed move leaves it so, and the stop says why."""
        self._news, self._who = pb.Stepper(), resume.client
        try:
            if injection is not None:
                self._inject(injection, resume.injection.expression)
            elif resume.mode == pb.Resume.STEP:
                self._stepper.go(resume.position)
            else:
                # With nothing changed the step keeps the bits that the script computed.
                if self._injections != self._earlier:
                    self._stepper.finish()
                    self._is_finished = True
                return False
        except Exception as error:
            self._news.problem = reason_of(error)
        return True

    def _inject(self, injection: Injection, expression: str) -> None:
        target = injection.target
        self._entry = pb.JournalEntry(
            action="inject",
            step=self._state.run.step,
            who=self._who,
            tensor=injection.name,
            expression=expression,
            before=target.summary if target.HasField("summary") else None,
        )
        self._stepper.inject(target.node, target.output, injection.value)
        self._news.injected.CopyFrom(pb.Input(node=target.node, output=target.output))
