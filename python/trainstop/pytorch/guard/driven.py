"""Guards an optimiser that moves the weights between calls of its closure, as L-BFGS and SAM do."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Sequence

from trainstop.probe.ranks import Topic
from trainstop.pytorch.guard.examiner import may_mend
from trainstop.pytorch.guard.held import agreed
from trainstop.pytorch.guard.update import back_up, is_routinely_copied

if TYPE_CHECKING:
    from trainstop.pytorch.guard.examiner import Examiner
    from trainstop.pytorch.guard.held import Fault
    from trainstop.pytorch.guard.step import Step


class _Unwind(BaseException):
    """Leaves the optimiser's `step` from inside its closure, past any `except Exception` on the way."""


class Drive:
    """One run of the optimiser. A healthy step is put to run control at the closure's first call.

    A bad one is undone, and left with its damage set. So is any rehearsal."""

    def __init__(self, examiner: Examiner, step: Step, *, is_rehearsal: bool = False) -> None:
        self.is_dropped = False
        self._examiner = examiner
        self._step = step
        self._is_rehearsal = is_rehearsal
        self._calls = 0
        self._faults: Sequence[Fault] = ()  # of the first call that had any
        self._own_error: Exception | None = None

    def run(self) -> None:
        step, optimizer = self._step, self._step.held.optimizer
        step.backup = back_up(optimizer) if self._is_rehearsal or is_routinely_copied(optimizer) else None
        try:
            self._run_optimizer()
        except SystemExit:  # from a hold
            self._undo()
            raise
        if self._own_error is not None:
            self._undo()
            raise self._own_error
        self._examiner.set_damage(step, self._faults)
        if self._faults or self.is_dropped or self._is_rehearsal:
            self._undo()
        step.backup = None

    def _run_optimizer(self) -> None:
        step, updater = self._step, self._examiner.updater
        try:
            updater.run(step, self._evaluate)
        except _Unwind:
            return
        except Exception:
            if self._faults:  # it has choked on what is about to be reported
                return
            if self._is_rehearsal:
                self._undo()
            raise
        spoilt = agreed(step.ranks, Topic.UPDATE, updater.faults(step.backup) if step.backup else ())
        self._faults = (self._faults or spoilt) if spoilt else ()

    def _undo(self) -> None:
        self._step.put_back()
        self._step.has_updated, self._step.script_error = False, None

    def _evaluate(self) -> Any:
        step = self._step
        assert step.closure is not None
        if step.judgement is not None and not self._faults:
            self._examiner.forget(
                step
            )  # the weights have moved, so an earlier call can no longer be replayed
        with self._examiner.host.tape.recording():
            step.result = step.closure()
        self._calls += 1
        if not self._faults:
            try:
                with self._examiner.updater.settings_taken_out(step):
                    goes_on = self._judge_call()
                self._examiner.updater.clip(step)
            except Exception as error:
                self._own_error, goes_on = error, False
            if not goes_on:
                raise _Unwind
        return step.result

    def _judge_call(self) -> bool:
        """Whether the optimiser may go on."""
        step, examiner, is_first = self._step, self._examiner, self._calls == 1
        examiner.collect(step, with_buffers=is_first)
        self._faults = examiner.faults(step)
        examiner.set_damage(step, self._faults)
        if self._faults:
            examiner.host.keep_evidence()
            # A line search may meet a NaN and back away from it, which is no incident.
            is_searching = not is_first and step.held.optimizer.param_groups[0].get("line_search_fn")
            return step.backup is not None and bool(is_searching or may_mend(step, self._faults))
        if self._is_rehearsal:
            return step.backup is not None
        if is_first:
            self.is_dropped = not examiner.may_commit(step)
        return not self.is_dropped
