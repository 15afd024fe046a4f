"""Sees each optimiser step through: judge it, ask run control, then commit it or drop it."""

from __future__ import annotations

import contextlib
import weakref
from typing import TYPE_CHECKING, Any

import torch

from trainstop.output import warn
from trainstop.pytorch.guard.buffers import StepBuffers
from trainstop.pytorch.guard.driven import Drive
from trainstop.pytorch.guard.examiner import Examiner, Host, check_of
from trainstop.pytorch.guard.held import HeldStep
from trainstop.pytorch.guard.judge import Judge
from trainstop.pytorch.guard.registry import parameters_of
from trainstop.pytorch.guard.screen import is_plain
from trainstop.pytorch.guard.settings import Settings
from trainstop.pytorch.guard.step import Closure, Step, Update
from trainstop.pytorch.guard.update import Updater
from trainstop.shield import report_fault

if TYPE_CHECKING:
    from trainstop.probe.job import Check
    from trainstop.pytorch.guard.registry import Registry
    from trainstop.pytorch.guard.scaling import Scaling

GIVING_UP = "The probe is off, and the job goes on UNGUARDED"


class Guard:
    def __init__(self, host: Host, registry: Registry) -> None:
        self.current: Step | None = None
        self.judge = Judge(registry)
        self.updater = Updater(registry, self.judge, Settings(registry.optimizers))
        self._host = host
        self._examiner = Examiner(host, self.judge, self.updater)
        self._leader: weakref.ref[torch.optim.Optimizer] | None = None
        # The optimisers that have dropped their part of the latest backward pass. The others follow them.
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
        scaling: Scaling | None,
    ) -> Any:
        """Stands in for `optimizer.step(closure)`."""
        step = Step(HeldStep(0, optimizer, (), ()), update, closure, StepBuffers(()), scaling)
        step.has_overflowed = scaling is not None and not scaling.has_stepped
        if closure is not None and is_plain(optimizer):  # which would begin by doing just this
            with torch.enable_grad():
                step.result = loss = closure()
            step.closure = lambda: loss
        else:
            step.is_driven = closure is not None
        self.current, was = step, self._host.tape.suspend()
        try:
            self._see_through(step)
        except Exception as error:
            if error is step.script_error:
                raise
            self._give_up(step, error)
        finally:
            self.current = step.script_error = None
            self._examiner.forget(step)
            self._host.tape.resume(was)
        return step.result

    def recheck(self, step: Step) -> Check:
        if step.is_driven and not step.is_in_update:
            Drive(self._examiner, step, is_rehearsal=True).run()
        else:
            self._examiner.examine_again(step)
        return check_of(step)

    def _see_through(self, step: Step) -> None:
        self._host.step_begun(step.held.optimizer)
        step.ranks = self._host.ranks
        probe, examiner = self._host.probe, self._examiner
        self._leader = weakref.ref(step.held.optimizer)
        step.held.step = probe.step
        if step.is_driven:
            is_committed = self._drive(step)
        elif self._dropped and id(step.held.optimizer) not in self._dropped:
            examiner.collect(step)
            probe.count_dropped()
            is_committed = False
        else:
            examiner.collect(step)
            examiner.examine(step)
            if step.is_routine_overflow:
                self._pass_overflow(step)
                return
            is_committed = self._commit(step)
        if is_committed:
            examiner.overflows = 0
            probe.after_commit()
        else:
            self._drop(step)

    def _commit(self, step: Step) -> bool:
        while self._examiner.may_commit(step):
            if step.is_routine_overflow:  # now that it has been computed again
                self._pass_overflow(step)
                return True
            faults = self.updater.commit(step)
            if not faults:
                return True
            self._examiner.set_damage(step, faults)
        return False

    def _drive(self, step: Step) -> bool:
        while True:
            drive = Drive(self._examiner, step)
            drive.run()
            if drive.is_dropped or step.held.damage is None:
                return not drive.is_dropped
            if not self._examiner.may_commit(step):
                return False
            step.buffers.put_back()  # the closure is about to write them again

    def _pass_overflow(self, step: Step) -> None:
        """The scaler skips it, and tries again with a lower scale. It is no optimiser step."""
        self._examiner.overflows += 1
        if step.scaling and step.scaling.has_stepped:  # a fused optimiser, which skips by itself
            self.updater.run(step, step.closure)

    def _drop(self, step: Step) -> None:
        """`step` is not called at all: with zeroed gradients, momentum and decay still move the weights."""
        step.put_back()
        for each in parameters_of(step.held.optimizer):
            each.grad = None
        if step.scaling:
            step.scaling.keep_scale()
        if step.held.losses or self._dropped:
            self._dropped.add(id(step.held.optimizer))

    def _give_up(self, step: Step, error: Exception) -> None:
        report_fault("guarding a step", GIVING_UP, error)
        with contextlib.suppress(Exception):
            self._host.turn_off()
            if step.held.damage is not None:
                self._drop(step)
            elif not step.is_driven:
                step.buffers.commit()
        if step.held.damage is not None:
            warn(f"step {step.held.step} was dropped, since {check_of(step).damage} is not finite")
        elif not step.has_updated and not step.has_overflowed:
            step.result = step.update(step.closure)
