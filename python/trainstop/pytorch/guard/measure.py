"""Sizes of tensors, computed on their own devices and fetched together."""

from __future__ import annotations

import math
from typing import Iterable, Sequence

import torch

from trainstop.pytorch import private

_PLAIN = (torch.Tensor, torch.nn.Parameter)
_WIDE = (torch.float32, torch.float64)
_NARROW = (torch.float16, torch.bfloat16)
_DOT_FROM = 4096  # elements. From here on a CPU's dot product beats its norm, call and all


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


class Reading:
    """Collects questions about tensors, and answers them all with one synchronisation."""

    def __init__(self) -> None:
        self._count = 0
        self._scalars: dict[tuple[torch.device, torch.dtype], list[tuple[int, torch.Tensor]]] = {}
        self._unmeasured: dict[tuple[torch.device, torch.dtype], list[tuple[int, torch.Tensor]]] = {}
        self._squared: list[int] = []

    def values(self, scalars: Iterable[torch.Tensor]) -> slice:
        """Of tensors with one element. Returns where the answers will be."""
        first = self._count
        for scalar in scalars:
            scalar = elements(scalar)
            self._note(self._count, scalar.reshape(()) if scalar.dim() else scalar)
            self._count += 1
        return slice(first, self._count)

    def norms(self, tensors: Iterable[torch.Tensor]) -> slice:
        """A norm is finite only if all the elements are, but it may also overflow by itself."""
        first = self._count
        for tensor in tensors:
            dense = elements(tensor)
            if dense.numel() >= _DOT_FROM and dense.is_cpu and dense.dtype in _WIDE and dense.is_contiguous():
                flat = dense.view(-1)
                self._note(self._count, flat.dot(flat))
                self._squared.append(self._count)
            else:
                self._unmeasured.setdefault((dense.device, dense.dtype), []).append((self._count, dense))
            self._count += 1
        return slice(first, self._count)

    def take(self) -> list[float]:
        for (_, dtype), group in self._unmeasured.items():
            norms = private.norms(
                [tensor for _, tensor in group], torch.float32 if dtype in _NARROW else None
            )
            noted = self._scalars.setdefault((norms[0].device, norms[0].dtype), [])
            noted.extend(zip([place for place, _ in group], norms))
        answers = [0.0] * self._count
        if answers:
            groups = self._scalars.values()
            fetched = fetch([torch.stack([scalar for _, scalar in group]) for group in groups])
            for place, answer in zip([place for group in groups for place, _ in group], fetched):
                answers[place] = answer
        for place in self._squared:
            answers[place] = math.sqrt(answers[place])
        return answers

    def _note(self, place: int, scalar: torch.Tensor) -> None:
        self._scalars.setdefault((scalar.device, scalar.dtype), []).append((place, scalar))


def exact_norm(tensor: torch.Tensor) -> float:
    """For a tensor whose quick norm was not finite. This one is finite if all the elements are."""
    dense = elements(tensor)
    largest = float(dense.abs().max())
    return largest * float((dense / largest).float().norm()) if 0 < largest < math.inf else largest


def joint_norm(norms: Sequence[float]) -> float:
    return math.nan if any(map(math.isnan, norms)) else math.hypot(*norms)
