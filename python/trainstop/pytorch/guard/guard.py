"""Sees each optimiser step through: judge it, ask run control, then commit it or drop it."""

from __future__ import annotations

import contextlib
import dataclasses
import weakref
from typing import TYPE_CHECKING, Any, Protocol, Sequence

import torch

from trainstop.probe import job
from trainstop.probe.control import Verdict
from trainstop.pytorch.guard.buffers import StepBuffers
from trainstop.pytorch.guard.held import Check, Damage, Fault, HeldStep
from trainstop.pytorch.guard.judge import Judge
from trainstop.pytorch.guard.measure import is_finite
from trainstop.pytorch.guard.registry import parameters_of
from trainstop.pytorch.guard.scaling import fused_flags
from trainstop.pytorch.guard.screen import is_plain
from trainstop.pytorch.guard.settings import Settings
from trainstop.pytorch.guard.step import Closure, Step, Update
from trainstop.pytorch.guard.update import Updater, back_up, is_routinely_copied
from trainstop.shield import report_fault, shielded

if TYPE_CHECKING:
    from trainstop.probe.control import Probe
    from trainstop.pytorch.guard.registry import Registry
    from trainstop.pytorch.guard.scaling import Scaling
    from trainstop.pytorch.tape import Tape


class Host(Protocol):
    """The job, as its guard sees it."""

    @property
    def probe(self) -> Probe: ...

    def step_begun(self) -> None: ...

    def losses(self) -> Sequence[torch.Tensor]: ...

    def step_computed(self) -> None:
        """Its backward passes are over."""

    def keep_evidence(self) -> None:
        """The weights are about to leave the place where the step went bad."""

    def step_over(self) -> None: ...

    def turn_off(self) -> None: ...


class _Unwind(BaseException):
    """Leaves an optimiser's `step` from inside its closure."""


class _ProbeFault(BaseException):
    """Likewise, with a fault of ours as its cause."""


class Guard:
    def __init__(self, host: Host, tape: Tape, registry: Registry) -> None:
        self.current: Step | None = None
        self.judge = Judge(registry)
        self.updater = Updater(registry, self.judge, Settings(registry.optimizers))
        self._host = host
        self._tape = tape
        self._overflows = 0
        self._leader: weakref.ref[torch.optim.Optimizer] | None = None
        # The optimisers that have dropped their part of the latest backward pass.
        self._dropped: set[int] = set()

    def leader(self) -> torch.optim.Optimizer | None:
        """The optimiser that is stepping, or that stepped last."""
        return self._leader() if self._leader else None

    def note_backward(self) -> None:
        self._dropped.clear()

    def step(
        self,
        optimizer: torch.optim.Optimizer,
        update: Update,
        closure: Closure | None,
        scaling: Scaling | None = None,
    ) -> Any:
        """Stands in for `optimizer.step(closure)`."""
        is_driven = closure is not None and not is_plain(optimizer)
        loss = None
        if closure is not None and not is_driven:
            with torch.enable_grad():  # type: ignore[no-untyped-call]
                loss = closure()
        step = Step(
            HeldStep(0, optimizer, (), ()),
            update,
            closure if is_driven or closure is None else lambda: loss,
            StepBuffers(()),
            scaling,
            has_overflowed=scaling is not None and not scaling.has_stepped,
            is_driven=is_driven,
            result=loss,
        )
        self.current, was = step, self._tape.suspend()
        try:
            self._see_through(step)
        except (Exception, _ProbeFault) as error:
            if error is step.script_error and not isinstance(error, _ProbeFault):
                raise
            self._give_up(step, error.__cause__ or error if isinstance(error, _ProbeFault) else error)
        finally:
            self.current = step.script_error = None
            self._end(step)
            self._tape.resume(was)
        return step.result

    def _give_up(self, step: Step, error: BaseException) -> None:
        report_fault("guarding a step", "The probe is off, and the job goes on UNGUARDED", error)
        self._host.turn_off()
        with contextlib.suppress(Exception):
            step.buffers.commit()
        if not step.has_updated and not step.has_overflowed:
            step.result = step.update(step.closure)

    def _see_through(self, step: Step) -> None:
        probe = self._host.probe
        self._host.step_begun()
        self._leader = weakref.ref(step.held.optimizer)
        step.held.step = probe.step
        if step.is_driven:
            is_committed = self._see_driven_through(step)
        else:
            self._collect(step)
            if self._dropped and id(step.held.optimizer) not in self._dropped:
                probe.count_dropped()
                is_committed = False
            else:
                self._examine(step)
                if self._is_routine_overflow(step):
                    self._pass_overflow(step)
                    return
                is_committed = self._commit(step)
        if is_committed:
            self._overflows = 0
            probe.after_commit()
        else:
            self._drop(step)

    def _collect(self, step: Step, *, is_first: bool = True) -> None:
        self._host.step_computed()
        step.held.parameters = [each for each in parameters_of(step.held.optimizer) if each.grad is not None]
        step.held.losses = self._host.losses()
        step.unclipped_norm = self._tape.unclipped_norm
        if is_first:
            step.buffers = StepBuffers(list(self._tape.buffers))

    def _judge(self, step: Step) -> Sequence[Fault]:
        with torch.no_grad():
            step.judgement = self.judge.examine(step, self.updater.settings.rate(step.held.optimizer))
        return step.judgement.faults

    def _examine(self, step: Step) -> None:
        faults = self._judge(step)
        if faults and self._may_mend(step, faults):
            with contextlib.suppress(Exception):  # one that raises an error has not mended them
                rehearsal = self.updater.rehearse(step)
                if rehearsal is not None and not rehearsal[0]:
                    faults = ()
        self._set_damage(step, faults)

    def _may_mend(self, step: Step, faults: Sequence[Fault]) -> bool:
        """An optimiser of the user's own, or a hook on one, may clean the gradients or pass over them."""
        only_gradients = all(fault.check in (Check.GRADIENT, Check.PARAMETER) for fault in faults)
        return only_gradients and step.scaling is None and not is_plain(step.held.optimizer)

    def _set_damage(self, step: Step, faults: Sequence[Fault]) -> None:
        held = step.held
        if not faults:
            held.damage = None
            return
        has_collapsed = faults[0].check is Check.GRADIENT and step.judgement and step.judgement.has_overflowed
        held.damage = Damage(faults, held.loss_scale if has_collapsed else None, self._overflows)
        held.options = (
            self.updater.settings.options_of(held.optimizer) if faults[0].check is Check.UPDATE else {}
        )

    def _check(self, step: Step) -> job.Check:
        vitals = step.judgement.vitals if step.judgement else job.Vitals(None)
        damage = step.held.damage
        return job.Check(
            vitals, None if damage is None else "/".join(filter(None, (damage.first.name, damage.first.slot)))
        )

    def _may_commit(self, step: Step) -> bool:
        if step.held.damage is not None:
            step.put_back()
        if self._host.probe.decide(*self._check(step)) is Verdict.SKIP:
            return False
        step.buffers.commit()
        return True

    def _commit(self, step: Step) -> bool:
        while self._may_commit(step):
            if self._is_routine_overflow(step):  # as it was computed again
                return True
            faults = self.updater.commit(step)
            if not faults:
                if step.scaling and step.has_updated and not step.scaling.has_stepped:
                    step.scaling.keep_scale()
                return True
            self._set_damage(step, faults)
        return False

    def _is_routine_overflow(self, step: Step) -> bool:
        return step.held.damage is None and step.judgement is not None and step.judgement.has_overflowed

    def _pass_overflow(self, step: Step) -> None:
        """The scaler skips it, and tries again with a lower scale. It is no optimiser step, and is not counted."""
        self._overflows += 1
        if step.scaling and step.scaling.has_stepped:  # a fused optimiser, which skips by itself
            self.updater.run(step, step.closure)

    def _drop(self, step: Step) -> None:
        """Zeroed gradients would still move the weights, by momentum and decay. So `step` is not called at all."""
        step.put_back()
        for each in parameters_of(step.held.optimizer):
            each.grad = None
        if step.scaling:
            step.scaling.keep_scale()
        if not step.is_driven and step.held.losses or self._dropped:
            self._dropped.add(id(step.held.optimizer))

    def _end(self, step: Step) -> None:
        with shielded("ending a step", "The guard is still on"):
            self._tape.forget(parameters_of(step.held.optimizer))
            self._host.step_over()

    def recheck(self, step: Step) -> job.Check:
        """Judges the held step again, with its update if that is in doubt."""
        if step.is_driven and not step.is_in_update:
            self._drive(step, is_rehearsal=True)
            return self._check(step)
        if step.held.losses is not step.judged_losses:
            self._take_recomputed(step)
        self._examine(step)
        if step.held.damage is None and not step.is_in_update and self.updater.is_in_doubt(step):
            rehearsal = None if self._is_routine_overflow(step) else self.updater.rehearse(step)
            self._set_damage(step, rehearsal[0] if rehearsal else ())
        if step.held.damage is not None:
            step.put_back()
        return self._check(step)

    def _take_recomputed(self, step: Step) -> None:
        step.buffers.retake()
        step.unclipped_norm = None
        if step.scaling:
            gradients = (each.grad for each in step.held.parameters)
            step.has_overflowed = not all(each is None or is_finite(each) for each in gradients)
            flag, _ = fused_flags(step.held.optimizer)
            if flag is not None:
                flag.fill_(step.has_overflowed)

    # --- Optimisers that drive the closure themselves, as L-BFGS and SAM do

    def _see_driven_through(self, step: Step) -> bool:
        while self._drive(step):
            if step.held.damage is None:
                return True
            if not self._may_commit(step):
                break
        return False

    def _drive(self, step: Step, *, is_rehearsal: bool = False) -> bool:
        """Runs the optimiser, and undoes that if it does damage. Returns False if the step is to be dropped."""
        optimizer = step.held.optimizer
        step.backup = back_up(optimizer) if is_rehearsal or is_routinely_copied(optimizer) else None
        calls = _Calls(is_rehearsal)
        try:
            self.updater.run(step, lambda: self._evaluate(step, calls))
        except _Unwind:
            pass
        except Exception:
            if not calls.faults:  # else it has choked on what we are about to report
                raise
        except BaseException:
            step.put_back()
            step.has_updated = False
            raise
        else:
            spoilt = self.updater.faults(step.backup) if step.backup else ()
            # A line search may meet a NaN and back away from it. That is no incident.
            calls.faults = (calls.faults or spoilt) if spoilt else ()
        self._set_damage(step, calls.faults)
        if calls.faults or calls.is_dropped or is_rehearsal:
            step.put_back()
            step.has_updated, step.script_error = False, None
        step.backup = None
        return not calls.is_dropped

    def _evaluate(self, step: Step, calls: _Calls) -> Any:
        assert step.closure is not None
        if calls.count and not calls.faults:
            self._end(step)  # the weights have moved, so the earlier call cannot be replayed
        with self._tape.recording():
            step.result = step.closure()
        calls.count += 1
        try:
            if not calls.faults:
                self._judge_call(step, calls)
        except Exception as error:
            raise _ProbeFault from error
        return step.result

    def _judge_call(self, step: Step, calls: _Calls) -> None:
        is_first = calls.count == 1
        self._collect(step, is_first=is_first)
        with self.updater.settings_taken_out(step):
            calls.faults = self._judge(step)
            if calls.faults:
                self._set_damage(step, calls.faults)
                self._host.keep_evidence()
                if step.backup is None or (is_first and not self._may_mend(step, calls.faults)):
                    raise _Unwind
            elif is_first and not calls.is_rehearsal:
                self._set_damage(step, ())
                calls.is_dropped = not self._may_commit(step)
                if calls.is_dropped:
                    raise _Unwind
            elif is_first and step.backup is None:
                raise _Unwind  # there is no room to rehearse the rest
        self.updater.clip(step)


@dataclasses.dataclass
class _Calls:
    """Of a closure, within one run of the optimiser."""

    is_rehearsal: bool
    count: int = 0
    faults: Sequence[Fault] = ()  # of the first call that had any
    is_dropped: bool = False
