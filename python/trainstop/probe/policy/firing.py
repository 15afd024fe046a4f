"""One firing of a rule, and the lists of actions that answer it."""

from __future__ import annotations

from enum import Enum, auto
from typing import TYPE_CHECKING, NoReturn, Sequence

from trainstop.output import say, warn
from trainstop.probe import repair, rescue
from trainstop.probe.hold import hold, part
from trainstop.probe.look import explain, view_of_run
from trainstop.probe.policy.model import UNLIMITED, includes, spell
from trainstop.probe.policy.outlook import outlook
from trainstop.probe.ranks import Topic
from trainstop.probe.refusal import Refusal, Status, reason_of
from trainstop.probe.state import EXIT_INCIDENT, Postponed
from trainstop.wire import pb

if TYPE_CHECKING:
    from trainstop.probe.policy.model import Action, Policy
    from trainstop.probe.state import State
    from trainstop.probe.view import View

# These are about the state that the changes before them leave, which the next step is the first to see.
_AWAIT_CHANGES = (pb.Action.PAUSE, pb.Action.CHECKPOINT, pb.Action.STOP)


class Outcome(Enum):
    OPEN = auto()  # the run is as it was
    MENDED = auto()  # it is dropped, or is to be judged again
    TAKEN_OVER = auto()  # somebody ended a pause, and `State.orders` says how


class Firing:
    def __init__(self, state: State, rule: str, reason: int, evidence: str = "") -> None:
        """`evidence` is for a rule's firing. A bad step has its incident."""
        self.outcome = Outcome.OPEN
        self.was_held = False  # or somebody has had their chance
        self._state = state
        self._rule = rule
        self._reason = reason
        self._evidence = evidence
        self._is_bad = state.run.damage is not None
        self._view: View | None = None
        self._has_bundle = self._has_saved = False

    def pause(self, foretold: str, seconds: float = 0) -> None:
        if self.was_held:  # Nobody came the first time.
            return
        self.was_held = True
        view = self._look()
        view.stop.outlook = foretold
        if hold(self._state, view, seconds) is not None:
            self.outcome = Outcome.TAKEN_OVER

    def follow(self, policy: Policy) -> None:
        """Takes its actions, or its `then` once the budget is spent or if a bad step is still open."""
        has_retry = self._state.policies.has_retry(policy)
        if has_retry:
            self._spend_retry(policy)
            self.take(policy.actions, policy.then)
            if self.outcome is not Outcome.OPEN or not self._is_bad:
                return
        elif self._is_bad and not policy.then:
            say(f"The policy for {self._rule} has used up its retries.")
        self._announce(" left the step bad. So" if has_retry else " has used up its retries. So", policy.then)
        self.take(policy.then)

    def take(self, actions: Sequence[Action], then: Sequence[Action] = ()) -> None:
        if includes(actions, pb.Action.BUNDLE, pb.Action.BUNDLE_WEIGHTS, pb.Action.STOP):
            self._look()  # before a change outdates the run
        ordered = _with_rewind_last(actions)
        for at, action in enumerate(ordered):
            if self.outcome is Outcome.TAKEN_OVER:
                return
            if self.outcome is Outcome.MENDED and action.kind in _AWAIT_CHANGES:
                self._put_off(action)
            elif action.kind == pb.Action.PAUSE:
                self.pause(outlook(self._state, ordered[at + 1 :], then), action.number)
            else:
                self._act(action)

    def fall_back(self) -> NoReturn:
        """Ends the job, and leaves what is needed to find the cause and to resume."""
        state, run = self._state, self._state.run
        # Such a job was meant to be looked after. Any other leaves no weights in its working directory.
        is_cared_for = self.was_held or state.policies.find(self._rule) or state.job.folder()
        ranks = state.job.ranks
        has_lost_its_pause = ranks is not None and state.options.on_nan != "stop"
        if (is_cared_for or has_lost_its_pause) and not self._has_saved:
            rescue.save_weights(state)  # They go first, in case the disk has room for only one of the two.
        self._keep_evidence()
        if not self.was_held:
            part(state, self._look())
        if ranks is not None:
            ranks.most(Topic.END)  # A launcher ends all ranks when the first has left.
        if self._is_bad:
            state.end(EXIT_INCIDENT, explain(state).summary, explain(state))
        message = f"The policy for {self._rule} stopped the job at step {run.step}. {self._evidence}"
        say(message)
        state.end(EXIT_INCIDENT, message)

    def _look(self) -> View:
        if self._view is None:
            self._view = view_of_run(self._state, self._reason)
            self._view.stop.finding = self._evidence
        return self._view

    def _keep_evidence(self) -> None:
        if self._state.run.check is not None and not self._has_bundle:
            self._bundle(with_weights=False)

    def _bundle(self, with_weights: bool) -> None:
        self._has_bundle = True
        rescue.save_evidence(self._state, self._look(), with_weights)

    def _spend_retry(self, policy: Policy) -> None:
        state = self._state
        if policy.retries == UNLIMITED:
            self._announce("", policy.actions)
            return
        self._announce(f", try {state.policies.spend_retry(policy)} of {policy.retries}", policy.actions)
        state.journal.add(pb.JournalEntry(action="retry", step=state.run.step, who="policy", why=self._rule))

    def _announce(self, occasion: str, actions: Sequence[Action]) -> None:
        if any(action.kind != pb.Action.WARN for action in actions):
            say(f"Step {self._state.run.step}: the policy for {self._rule}{occasion}: {spell(actions)}.")

    def _put_off(self, action: Action) -> None:
        state = self._state
        if action.kind == pb.Action.STOP:
            self._keep_evidence()
        if state.postponed is None:
            state.postponed = Postponed(
                self._rule, explain(state).summary if self._is_bad else self._evidence
            )
        state.postponed.actions.append(action)

    def _act(self, action: Action) -> None:
        kind, step = action.kind, self._state.run.step
        if kind in (pb.Action.BUNDLE, pb.Action.BUNDLE_WEIGHTS):
            self._bundle(with_weights=kind == pb.Action.BUNDLE_WEIGHTS)
        elif kind in (pb.Action.SKIP, pb.Action.SKIP_RECORDS):
            self._skip(whatever_the_fault=kind == pb.Action.SKIP_RECORDS)
        elif kind == pb.Action.REWIND and step > 0:
            self._change(pb.Change(kind=pb.Change.REWIND, first_step=max(step - int(action.number), 0)))
        elif kind == pb.Action.SCALE_RATE:
            self._change(pb.Change(kind=pb.Change.SCALE_RATE, number=action.number))
        elif kind == pb.Action.CHECKPOINT:
            self._change(pb.Change(kind=pb.Change.CHECKPOINT))
        elif kind == pb.Action.STOP:
            self.fall_back()

    def _change(self, wanted: pb.Change, is_optional: bool = False) -> None:
        """One that fails costs a warning, and the list goes on."""
        wanted.who, wanted.why = "policy", self._rule
        try:
            repair.change(self._state, wanted)
            self._has_saved |= wanted.kind == pb.Change.CHECKPOINT
        except Exception as error:
            if not (is_optional and isinstance(error, Refusal) and error.status is Status.UNSUPPORTED):
                warn(f"the policy for {self._rule} leaves an action out: {reason_of(error)}")
        if self._state.run.is_outdated:
            self.outcome = Outcome.MENDED

    def _skip(self, whatever_the_fault: bool) -> None:
        """The script has made its batch, so the step is dropped whole. Records go from later batches."""
        incident = self._state.run.incident
        self._change(pb.Change(kind=pb.Change.SKIP))
        if incident and incident.records and (whatever_the_fault or self._is_due_to_records(incident)):
            records = [pb.RecordName(record=origin.number) for origin in incident.records]
            self._change(pb.Change(kind=pb.Change.SKIP_RECORDS, records=records), not whatever_the_fault)

    def _is_due_to_records(self, incident: pb.Incident) -> bool:
        """One with finite values may only have met bad weights, so it must be the one cause of two steps."""
        if incident.phase == pb.PHASE_INPUT:
            return True
        if len(incident.records) != 1:
            return False
        suspects, number = self._state.suspects, incident.records[0].number
        suspects.append(number)
        return suspects.count(number) > 1


def _with_rewind_last(actions: Sequence[Action]) -> list[Action]:
    """Among the changes, so that the others hold from the step that it returns to."""
    for at, action in enumerate(actions):
        if action.kind == pb.Action.REWIND:
            changes = [later for later in actions[at + 1 :] if later.kind not in _AWAIT_CHANGES]
            waiting = [later for later in actions[at + 1 :] if later.kind in _AWAIT_CHANGES]
            return [*actions[:at], *changes, action, *waiting]
    return list(actions)
