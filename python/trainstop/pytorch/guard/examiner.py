"""Finds whether a step is damaged, and puts that to run control."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Protocol, Sequence

from trainstop.probe import job
from trainstop.probe.control import Verdict
from trainstop.probe.ranks import Topic
from trainstop.pytorch.guard.buffers import StepBuffers
from trainstop.pytorch.guard.held import Check, Damage, Fault, agreed
from trainstop.pytorch.guard.measure import is_finite
from trainstop.pytorch.guard.registry import parameters_of
from trainstop.pytorch.guard.scaling import fused_flags
from trainstop.pytorch.guard.screen import is_plain
from trainstop.shield import shielded

if TYPE_CHECKING:
    import torch

    from trainstop.probe.control import Probe
    from trainstop.probe.ranks import Ranks
    from trainstop.pytorch.guard.judge import Judge
    from trainstop.pytorch.guard.step import Step
    from trainstop.pytorch.guard.update import Updater
    from trainstop.pytorch.tape import Tape


class Host(Protocol):
    """The job, as its guard sees it."""

    tape: Tape

    @property
    def ranks(self) -> Ranks | None: ...

    @property
    def probe(self) -> Probe: ...

    def step_begun(self, optimizer: torch.optim.Optimizer) -> None: ...

    def step_computed(self) -> None:
        """Its backward passes are over."""

    def losses(self) -> Sequence[torch.Tensor]: ...

    def keep_evidence(self) -> None:
        """The weights are about to leave the place where the step went bad."""

    def step_over(self) -> None: ...

    def turn_off(self) -> None: ...


def may_mend(step: Step, faults: Sequence[Fault]) -> bool:
    """An optimiser of the user's own, or a hook on one, may clean the gradients or pass over them."""
    if step.ranks is not None:  # Its step may communicate, and the others have found other faults.
        return False
    only_gradients = all(fault.check in (Check.GRADIENT, Check.PARAMETER) for fault in faults)
    return only_gradients and step.scaling is None and not is_plain(step.held.optimizer)


class Examiner:
    def __init__(self, host: Host, judge: Judge, updater: Updater) -> None:
        self.host = host
        self.updater = updater
        self.overflows = 0  # the steps in a row that a GradScaler has skipped
        self._judge = judge

    def collect(self, step: Step, *, with_buffers: bool = True) -> None:
        """Takes what the forward and backward passes have left."""
        self.host.step_computed()
        step.held.parameters = [each for each in parameters_of(step.held.optimizer) if each.grad is not None]
        step.held.losses = self.host.losses()
        step.unclipped_norm = self.host.tape.unclipped_norm
        if with_buffers:
            step.buffers = StepBuffers(self.host.tape.buffers)

    def forget(self, step: Step) -> None:
        with shielded("ending a step", "The guard is still on"):
            self.host.tape.forget(parameters_of(step.held.optimizer))
            self.host.step_over()

    def faults(self, step: Step) -> Sequence[Fault]:
        """Those that show before the update."""
        step.judgement = self._judge.examine(step, self.updater.settings.rate(step.held.optimizer))
        return agreed(step.ranks, Topic.STEP, step.judgement.faults)

    def examine(self, step: Step) -> None:
        faults = self.faults(step)
        if faults and not step.is_in_update and may_mend(step, faults):
            with contextlib.suppress(Exception):  # one that raises an error has not mended them
                rehearsal = self.updater.rehearse(step)
                if rehearsal is not None and not rehearsal[0]:
                    faults = ()
        self.set_damage(step, faults)

    def examine_again(self, step: Step) -> None:
        """After a change, and with the update if that is in doubt."""
        if step.held.losses is not step.judged_losses:
            take_recomputed(step)
        self.examine(step)
        is_open = step.held.damage is None and not step.is_in_update and not step.is_routine_overflow
        if is_open and self.updater.is_in_doubt(step):
            rehearsal = self.updater.rehearse(step)
            self.set_damage(step, rehearsal[0] if rehearsal else ())
        if step.held.damage is not None:
            step.put_back()

    def set_damage(self, step: Step, faults: Sequence[Fault]) -> None:
        held = step.held
        if not faults:
            held.damage = None
            return
        has_collapsed = faults[0].check is Check.GRADIENT and step.judgement and step.judgement.has_overflowed
        held.damage = Damage(faults, held.loss_scale if has_collapsed else None, self.overflows)
        held.options = (
            self.updater.settings.options_of(held.optimizer) if faults[0].check is Check.UPDATE else {}
        )

    def may_commit(self, step: Step) -> bool:
        """The job is held in here, if it is to be."""
        if step.held.damage is not None:
            step.put_back()
            if step.scaling:
                step.scaling.keep_scale()
        if self.host.probe.decide(*check_of(step)) is Verdict.SKIP:
            return False
        step.buffers.commit()
        return True


def check_of(step: Step) -> job.Check:
    vitals = step.judgement.vitals if step.judgement else job.Vitals(None)
    if step.held.damage is None:
        return job.Check(vitals, None)
    fault = step.held.damage.first
    return job.Check(vitals, f"{fault.name}/{fault.slot}" if fault.slot else fault.name)


def take_recomputed(step: Step) -> None:
    """The step has been computed again: its gradients, buffers and losses are new."""
    step.judged_losses = step.held.losses
    step.buffers.retake()
    step.buffers.put_back()
    step.unclipped_norm = step.held.recomputed_norm
    if step.scaling:
        step.has_overflowed = not all(
            each.grad is None or is_finite(each.grad) for each in step.held.parameters
        )
        flag, _ = fused_flags(step.held.optimizer)
        if flag is not None:
            flag.fill_(step.has_overflowed)
