"""Runs the optimiser's own `step` with the changed settings. Where it may fail, it can be undone."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Iterator, Sequence

import torch

from trainstop.output import warn_once
from trainstop.probe.memory import headroom
from trainstop.probe.ranks import Topic
from trainstop.pytorch.guard.backup import Backup, backup_size
from trainstop.pytorch.guard.held import agreed
from trainstop.pytorch.guard.screen import is_plain
from trainstop.pytorch.guard.settings import Displaced, take_out
from trainstop.pytorch.tape.ambient import RandomState

if TYPE_CHECKING:
    from trainstop.pytorch.guard.held import Fault
    from trainstop.pytorch.guard.judge import Judge
    from trainstop.pytorch.guard.registry import Registry
    from trainstop.pytorch.guard.settings import Settings
    from trainstop.pytorch.guard.step import Closure, Step

# An optimiser that we do not know is copied before every step, if it is on the CPU and no larger than this.
ROUTINE_COPY_BYTES = 256 * 2**20
_SHARE_OF_HEADROOM = 0.5


def is_routinely_copied(optimizer: torch.optim.Optimizer) -> bool:
    if isinstance(optimizer, torch.optim.LBFGS):  # it moves the weights before it knows whether that is safe
        return True
    on_cpu = all(each.is_cpu for group in optimizer.param_groups for each in group["params"])
    return on_cpu and backup_size(optimizer) <= ROUTINE_COPY_BYTES


def back_up(optimizer: torch.optim.Optimizer) -> Backup | None:
    size = backup_size(optimizer)
    if size > ROUTINE_COPY_BYTES:
        doubt = f"{type(optimizer).__name__}'s update may overflow"
        copy = f"the {size / 2**20:,.0f} MiB copy that would undo it"
        free = headroom()
        if free is not None and size > free * _SHARE_OF_HEADROOM:
            outlook = "If it does, the guard holds the next step, with the weights damaged"
            warn_once(f"{doubt}, and there is no memory for {copy}. {outlook}", key="no backup")
            return None
        warn_once(f"{doubt}, so such steps are slowed by {copy}", key="large backup")
    return Backup(optimizer)


class Updater:
    def __init__(self, registry: Registry, judge: Judge, settings: Settings) -> None:
        self.settings = settings
        self._registry = registry
        self._judge = judge
        self._displaced: Displaced = []

    def run(self, step: Step, closure: Closure | None) -> None:
        """Whatever comes of it."""
        self._displaced = self.settings.put_in(step.held.optimizer)
        step.is_in_update = step.has_updated = True
        try:
            step.result = step.update(closure)
        except BaseException as error:
            step.script_error = error
            raise
        finally:
            step.is_in_update = False
            take_out(self._displaced)

    @contextlib.contextmanager
    def settings_taken_out(self, step: Step) -> Iterator[None]:
        """For a hold inside a closure, where they can be read, changed and saved."""
        take_out(self._displaced)
        try:
            yield
        finally:
            self._displaced = self.settings.put_in(step.held.optimizer)

    def clip(self, step: Step) -> None:
        factor = self._clipping_factor(step)
        if factor < 1:
            with torch.no_grad():
                for each in step.held.parameters:
                    if each.grad is not None:
                        each.grad.mul_(factor)

    def _clipping_factor(self, step: Step) -> float:
        limit = self.settings.clip_norm
        if not limit or step.judgement is None:
            return 1.0
        norm = step.judgement.gradient_norm
        return limit / norm if limit < norm < float("inf") else 1.0

    def is_in_doubt(self, step: Step) -> bool:
        optimizer = step.held.optimizer
        if step.judgement is None or not step.held.parameters:
            return False
        largest = step.judgement.largest_norm * self._clipping_factor(step)
        dtypes = {each.dtype for each in step.held.parameters}
        displaced = self.settings.put_in(optimizer)
        try:
            passes = self._judge.screen(optimizer).passes(optimizer, largest, dtypes)
        finally:
            take_out(displaced)
        return not passes or (not is_plain(optimizer) and is_routinely_copied(optimizer))

    def faults(self, backup: Backup) -> list[Fault]:
        names: dict[int, str] = {}

        def name_of(tensor: torch.Tensor) -> str:
            names.update({} if names else self._registry.names())
            return names.get(id(tensor), "a parameter")

        return backup.faults(name_of)

    def _back_up_if_in_doubt(self, step: Step) -> Backup | None:
        """On all ranks or on none, since an update that spoils one shard is undone on all."""

        def on_any_rank(holds: bool) -> bool:
            return holds if step.ranks is None else bool(step.ranks.most(Topic.UPDATE, holds)[0])

        if not on_any_rank(self.is_in_doubt(step)):
            return None
        backup = back_up(step.held.optimizer)
        return None if on_any_rank(backup is None) else backup

    def commit(self, step: Step) -> Sequence[Fault]:
        """If there are faults, the update has been undone."""
        backup = self._back_up_if_in_doubt(step)
        if backup is None:
            self.clip(step)
            self.run(step, step.closure)
            return ()
        if self._clipping_factor(step) < 1 or step.held.gradient_scale != 1:
            backup.keep_gradients()
        self.clip(step)
        self.run(step, step.closure)
        faults = agreed(step.ranks, Topic.UPDATE, self.faults(backup))
        if faults:
            backup.restore()
            step.has_updated = False
        return faults

    def rehearse(self, step: Step) -> tuple[Sequence[Fault], float] | None:
        """What the update would spoil, and how far it would move the weights. None if memory is short."""
        backup = back_up(step.held.optimizer)
        if backup is None:
            return None
        backup.keep_gradients()
        generators = RandomState(of_python=True)
        try:
            self.clip(step)
            self.run(step, step.closure)
            return self.faults(backup), backup.distance()
        finally:
            backup.restore()
            generators.restore()
            step.has_updated, step.script_error = False, None
