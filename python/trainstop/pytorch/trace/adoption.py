"""Makes the result of a changed replay the held step's own."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch

from trainstop.probe.refusal import Refusal, Status
from trainstop.pytorch.trace.values import shown
from trainstop.wire import pb

if TYPE_CHECKING:
    from trainstop.pytorch.guard.held import HeldStep
    from trainstop.pytorch.trace.model import Trace, Value

_TOLERANCE = 1e-2  # of a gradient's norm. Compiled code and a GPU's atomic sums round otherwise than a replay


def _refuse(reason: str) -> Refusal:
    return Refusal(Status.UNSUPPORTED, f"this step cannot be computed again: {reason}. Type skip to drop it")


def _elements(value: Value) -> torch.Tensor:
    if value.tensor is None:
        raise _refuse(f"{value.name} does not fit in memory beside the job")
    return value.tensor


def _gradients(trace: Trace, held: HeldStep) -> list[tuple[torch.Tensor, str, torch.Tensor]]:
    """Each parameter, its name, and its gradient as the optimiser would now see it."""
    if trace.failure:
        raise _refuse(trace.failure)
    is_unscaled = any("unscale" in op.type for op in trace.ops)
    factor = 1.0 if is_unscaled else held.gradient_scale / held.loss_scale
    stepped = {id(parameter) for parameter in held.parameters}
    return [
        (end.owner, end.name, _elements(end.value) * factor)
        for end in trace.gradients
        if id(end.owner) in stepped
    ]


def _is_close(replayed: torch.Tensor, actual: torch.Tensor) -> bool:
    replayed, actual = (shown(each.coalesce() if each.is_sparse else each) for each in (replayed, actual))
    finite = actual.isfinite()
    if replayed.shape != actual.shape or not torch.equal(replayed.isfinite(), finite):
        return False
    replayed, actual = replayed[finite].float(), actual[finite].float()
    largest = float(actual.abs().max()) if len(actual) else 0.0
    unit = largest or 1.0
    return bool(((replayed - actual) / unit).norm() <= _TOLERANCE * (actual / unit).norm() + 1e-12)


def require_faithful(trace: Trace, held: HeldStep) -> None:
    """Refuses unless this replay, with nothing changed, gives the gradients that the step has."""
    replayed = {id(owner): (name, gradient) for owner, name, gradient in _gradients(trace, held)}
    for parameter in held.parameters:
        if parameter.grad is None:
            continue
        if id(parameter) not in replayed:
            if shown(parameter.grad).any():
                raise _refuse("a replay leaves one of its parameters with no gradient")
            continue
        name, gradient = replayed[id(parameter)]
        if not _is_close(gradient, parameter.grad):
            raise _refuse(
                f"a replay gives {name} another gradient, as it does when gradients are averaged over ranks, "
                "edited by hand or left from an earlier step"
            )


def adopt(trace: Trace, held: HeldStep) -> None:
    """Changes nothing if it refuses."""
    gradients = _gradients(trace, held)
    buffers = [(end.owner, _elements(end.value)) for end in trace.buffers]
    losses = [_elements(loss) for loss in trace.losses]
    for parameter, _, gradient in gradients:
        if parameter.grad is None or gradient.is_sparse:
            parameter.grad = gradient
        else:
            parameter.grad.data.copy_(gradient)
    for buffer, content in buffers:
        buffer.data.copy_(content)
    if len(losses) == len(held.losses):
        held.losses = losses
    held.recomputed_norm = _unclipped_norm(trace)


def _unclipped_norm(trace: Trace) -> torch.Tensor | None:
    """`clip_grad_norm_` takes the norm of the stacked norms of the gradients."""
    for op in trace.ops:
        is_total = op.type == "linalg_vector_norm" and op.inputs[0].op.type == "stack"
        if op.phase == pb.PHASE_UPDATE and is_total and op.args[1:2] in ((), (2,)):
            return op.outputs[0].tensor
    return None
