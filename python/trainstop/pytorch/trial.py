"""`try`: what the held step would come to with a change, which is then taken back."""

from __future__ import annotations

import contextlib
import copy
import math
from typing import TYPE_CHECKING, Any, Iterator

import torch

from trainstop.probe.refusal import Refusal, Status
from trainstop.pytorch.equality import are_equal
from trainstop.pytorch.guard.assign import assign, find_variable
from trainstop.pytorch.guard.scaling import fused_flags
from trainstop.pytorch.trace.values import shown
from trainstop.wire import pb

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from trainstop.pytorch.guard.step import Step
    from trainstop.pytorch.job import TorchJob
    from trainstop.pytorch.trace.model import Trace, Value

_LISTED_DIFFERENCES = 1000


def _outcome(job: TorchJob, step: Step) -> pb.Outcome:
    vitals, damage = job.guard.recheck(step)
    rehearsal = None if damage or step.has_overflowed else job.guard.updater.rehearse(step)
    return pb.Outcome(
        loss=math.nan if vitals.loss is None else vitals.loss,
        gradient_norm=math.nan if vitals.gradient_norm is None else vitals.gradient_norm,
        update_norm=math.nan if rehearsal is None else rehearsal[1],
        damage=damage or "",
    )


def _is_same(first: Value, second: Value) -> bool:
    if first.tensor is None or second.tensor is None:
        return first.summary.SerializeToString() == second.summary.SerializeToString()
    return are_equal(shown(first.tensor), shown(second.tensor))


def _compare(before: Trace, after: Trace, assigned: torch.Tensor, trial: pb.Trial) -> None:
    """Call it once the variable is back. Both traces share its storage, so its views are no evidence."""
    earlier = {value.name: value for op in before.ops for value in op.outputs}
    for op in after.ops:
        for value in () if op.is_uninitialised else op.outputs:
            trial.compared += 1
            if (
                value.name not in earlier
                or _is_view(value, assigned)
                or not _is_same(earlier[value.name], value)
            ):
                trial.different += 1
                if len(trial.differences) < _LISTED_DIFFERENCES:
                    trial.differences.append(value.name)


def _is_view(value: Value, base: torch.Tensor) -> bool:
    if value.tensor is None:
        return False
    return shown(value.tensor).untyped_storage().data_ptr() == shown(base).untyped_storage().data_ptr()


@contextlib.contextmanager
def _undone(job: TorchJob, step: Step, variable: torch.Tensor | None) -> Iterator[None]:
    """Puts back the step, the settings, and all that assigning `variable` changes."""
    updater = job.guard.updater
    step.buffers.put_back()  # They are written again if the step commits.
    records = [(each, dict(vars(each))) for each in (step, step.held)]
    gradients = [(each, each.grad) for each in step.held.parameters]
    changed = []
    if variable is not None:
        dense = [gradient for _, gradient in gradients if gradient is not None and not gradient.is_sparse]
        buffers = [buffer for _, buffer in job.registry.named_buffers()]
        flags = [flag for flag in fused_flags(step.held.optimizer) if flag is not None]
        changed = [variable, *step.buffers.earlier_copies(variable), *dense, *buffers, *flags]
    contents = [(each, each.detach().to("cpu", copy=True)) for each in changed]
    settings, updater.settings = updater.settings, updater.settings.copy()
    step.buffers = copy.copy(step.buffers)
    try:
        with job.inspector.unchanged():
            yield
    finally:
        updater.settings = settings
        for tensor, content in contents:
            tensor.data.copy_(content)
        for parameter, gradient in gradients:
            parameter.grad = gradient
        for record, fields in records:
            vars(record).update(fields)


def try_change(job: TorchJob, step: Step, change: pb.Change, value: NDArray[Any] | None) -> pb.Trial:
    if change.kind == pb.Change.SKIP_RECORDS:
        raise Refusal(Status.UNSUPPORTED, "a PyTorch step cannot be computed again without some of its rows")
    if step.is_driven:
        name = type(step.held.optimizer).__name__
        raise Refusal(
            Status.UNSUPPORTED, f"{name} calls the closure itself, so a change cannot be tried. Make it"
        )
    trial = pb.Trial()
    with _undone(job, step, None):
        trial.without.CopyFrom(_outcome(job, step))
    variable = None if value is None else find_variable(job.registry, change.name)
    before = after = None
    if variable is not None:
        before = job.inspector.replayed()
    with _undone(job, step, variable):
        if value is None:
            job.set_hyperparameter(change.name, change.after)
        else:
            assign(job, change.name, value)
            after = job.inspector.replayed()
        getattr(trial, "with").CopyFrom(_outcome(job, step))
    if before is not None and after is not None and variable is not None:
        _compare(before, after, variable, trial)
    return trial
