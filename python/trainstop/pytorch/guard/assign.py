"""Gives a weight, a buffer or an optimiser's slot a new value."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import torch

from trainstop.probe.refusal import Refusal, Status
from trainstop.pytorch.guard.examiner import take_recomputed
from trainstop.pytorch.trace.names import path_of
from trainstop.pytorch.trace.values import shown

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from trainstop.pytorch.guard.registry import Registry
    from trainstop.pytorch.job import TorchJob


def find_variable(registry: Registry, name: str) -> torch.Tensor:
    for each, tensor in registry.variables():
        if path_of(each) == name:
            return tensor
    raise Refusal(
        Status.NOT_FOUND, f"{name} is no weight, buffer or slot of an optimiser. Type lt to list them"
    )


def write(name: str, variable: torch.Tensor, value: torch.Tensor) -> None:
    """Unknown to autograd, so that a graph which the script still holds can be differentiated."""
    target = shown(variable.data)
    if variable.is_sparse or target.data_ptr() != shown(variable.data).data_ptr():
        raise Refusal(
            Status.UNSUPPORTED, f"{name} is shown as a copy, since it is {variable.dtype}, {variable.layout}"
        )
    target.copy_(value)


def assign(job: TorchJob, name: str, value: NDArray[Any]) -> None:
    """A held step that may have read the variable is computed again. A refusal changes nothing."""
    variable = find_variable(job.registry, name)
    new = torch.from_numpy(value.copy())
    step = job.guard.current
    for optimizer in job.registry.optimizers():
        job.guard.judge.forget_state(optimizer)
    if step is None or any(slot is variable for _, slot in job.registry.named_slots()):
        write(name, variable, new)
        return
    reruns = step.is_driven and not step.is_in_update  # the guard will call its closure again
    if not reruns:
        job.inspector.before_change(step.held)
    # A buffer's value from before the step is the one that a replay starts from, and that a skip returns to.
    targets = [variable, *step.buffers.earlier_copies(variable)]
    earlier = [shown(each).clone() for each in targets]
    try:
        for each in targets:
            write(name, each, new)
        if not reruns:
            job.inspector.recompute(step.held)
            take_recomputed(step)
    except Refusal:
        for each, values in zip(targets, earlier):
            shown(each.data).copy_(values)
        raise
    if step.backup is not None:
        step.backup.retake(variable)
