"""Sizes of tensors, computed on their own devices and fetched together."""

from __future__ import annotations

import math
from typing import Dict, Iterable, List, Sequence, Tuple

import torch

from trainstop.pytorch import private

_PLAIN = (torch.Tensor, torch.nn.Parameter)
_WIDE = (torch.float32, torch.float64)
_NARROW = (torch.float16, torch.bfloat16)
_Waiting = Dict[
    Tuple[torch.device, torch.dtype], List[Tuple[int, torch.Tensor]]
]  # each with its answer's place


def elements(tensor: torch.Tensor) -> torch.Tensor:
    """The stored values that this process holds, as a dense real tensor."""
    if type(tensor) not in _PLAIN and hasattr(tensor, "to_local"):
        tensor = tensor.to_local()
    if tensor.layout is not torch.strided:
        tensor = private.sparse_values(tensor) if tensor.is_sparse else tensor.values()
    if tensor.is_complex():
        return torch.view_as_real(tensor.resolve_conj())
    return tensor if tensor.dtype in _WIDE or tensor.dtype in _NARROW else tensor.float()


def can_be_bad(tensor: object) -> bool:
    return (
        isinstance(tensor, torch.Tensor)
        and (tensor.is_floating_point() or tensor.is_complex())
        and not tensor.is_meta
        and not torch.nn.parameter.is_lazy(tensor)
    )


def is_finite(tensor: torch.Tensor) -> bool:
    return bool(elements(tensor).isfinite().all())


def worsened(before: torch.Tensor | None, after: torch.Tensor) -> torch.Tensor:
    """Whether it has a NaN or an Inf that it did not have before, as a tensor on its device."""
    now = elements(after)
    if before is None or not can_be_bad(before):
        return ~now.isfinite().all()
    then = elements(before).to(now.device)
    if then.shape != now.shape:
        return then.isfinite().all() & ~now.isfinite().all()
    return ((then.isfinite() & ~now.isfinite()) | (~then.isnan() & now.isnan())).any()


def fetch(vectors: Sequence[torch.Tensor]) -> list[float]:
    """The one place where a healthy step waits for an accelerator."""
    if len(vectors) == 1:
        return vectors[0].tolist()
    hub = next((each.device for each in vectors if each.device.type != "cpu"), vectors[0].device)
    wide = torch.float32 if hub.type == "mps" else torch.float64  # MPS has no float64
    return torch.cat([each.to(hub, wide, non_blocking=True) for each in vectors]).tolist()


def is_at_hand(tensor: torch.Tensor) -> bool:
    """Whether it is an ordinary tensor in the host's memory, whose reading waits for nothing."""
    return (
        type(tensor) in _PLAIN and tensor.is_cpu and tensor.dtype in _WIDE and tensor.layout is torch.strided
    )


def in_memory_order(dense: torch.Tensor) -> torch.Tensor:
    """As a vector. Only one with gaps is copied, so a channels-last tensor is not."""
    if dense.is_contiguous():
        return dense if dense.dim() == 1 else dense.view(-1)
    strides = dense.stride()
    return dense.permute(sorted(range(len(strides)), key=strides.__getitem__, reverse=True)).reshape(-1)


def sum_of_squares(tensor: torch.Tensor) -> torch.Tensor:
    """Of a tensor at hand. A CPU's dot product is several times quicker than its norm."""
    flat = in_memory_order(tensor)
    return flat.dot(flat)


class Reading:
    """Collects questions about tensors, and answers them all with at most one synchronisation."""

    def __init__(self) -> None:
        self._answers: list[float] = []
        self._scalars: _Waiting = {}
        self._unmeasured: _Waiting = {}

    def values(self, scalars: Iterable[torch.Tensor]) -> slice:
        """Of tensors with one element. Returns where the answers will be."""
        answers, first = self._answers, len(self._answers)
        for scalar in scalars:
            if is_at_hand(scalar):
                answers.append(scalar.item())
            else:
                dense = elements(scalar.detach())
                self._postpone(self._scalars, dense.reshape(()) if dense.dim() else dense)
        return slice(first, len(answers))

    def norms(self, tensors: Iterable[torch.Tensor]) -> slice:
        """A norm is finite only if all the elements are, but it may also overflow by itself."""
        answers, first = self._answers, len(self._answers)
        for each in tensors:
            tensor = each.detach() if each.requires_grad else each
            if is_at_hand(tensor) or is_at_hand(tensor := elements(tensor)):
                answers.append(math.sqrt(sum_of_squares(tensor).item()))
            else:
                self._postpone(self._unmeasured, tensor)
        return slice(first, len(answers))

    def take(self) -> list[float]:
        for (_, dtype), group in self._unmeasured.items():
            norms = private.norms(
                [tensor for _, tensor in group], torch.float32 if dtype in _NARROW else None
            )
            noted = self._scalars.setdefault((norms[0].device, norms[0].dtype), [])
            noted.extend(zip([place for place, _ in group], norms))
        if self._scalars:
            groups = self._scalars.values()
            fetched = fetch([torch.stack([scalar for _, scalar in group]) for group in groups])
            for place, answer in zip([place for group in groups for place, _ in group], fetched):
                self._answers[place] = answer
        return self._answers

    def _postpone(self, waiting: _Waiting, tensor: torch.Tensor) -> None:
        waiting.setdefault((tensor.device, tensor.dtype), []).append((len(self._answers), tensor))
        self._answers.append(math.nan)


def exact_norm(tensor: torch.Tensor) -> float:
    """For a tensor whose quick norm was not finite. This one is finite if all the elements are."""
    dense = elements(tensor.detach())
    largest = float(dense.abs().max())
    return largest * float((dense / largest).float().norm()) if 0 < largest < math.inf else largest


def joint_norm(norms: Sequence[float]) -> float:
    """`hypot` alone lets an Inf hide a NaN."""
    return math.nan if math.isnan(sum(norms)) else math.hypot(*norms)
