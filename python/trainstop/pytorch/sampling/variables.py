"""One checkup: each trained weight's size, its gradient's, and how much the step changed it."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Callable, Collection, Sequence

import numpy as np
import torch

from trainstop.probe.rules.sampler import VariableSample
from trainstop.pytorch import private
from trainstop.pytorch.guard.measure import elements, in_memory_order, is_at_hand, sum_of_squares
from trainstop.pytorch.sampling.parcel import Parcel

if TYPE_CHECKING:
    from numpy.typing import NDArray

SAMPLED_ELEMENTS = 2048
_BITS = {2: torch.int16, 4: torch.int32, 8: torch.int64}


def _sample(weights: torch.Tensor) -> torch.Tensor:
    """A view of the same elements each time."""
    flat = in_memory_order(elements(weights))
    count = flat.numel()
    if count <= SAMPLED_ELEMENTS:
        return flat
    stride = -(-count // SAMPLED_ELEMENTS)
    while math.gcd(stride, count) != 1:  # or it would meet only some of the columns
        stride += 1
    return flat[::stride]


def _checksum(weights: torch.Tensor) -> torch.Tensor:
    dense = elements(weights)
    bits = _BITS[dense.element_size()]
    return dense.view(bits).sum(dtype=bits)  # It wraps around. A wider sum would copy the tensor.


def _gradient(parameter: torch.Tensor) -> torch.Tensor:
    gradient = parameter.grad
    assert gradient is not None
    return elements(gradient.coalesce() if gradient.is_sparse else gradient)


def _norms(tensors: list[torch.Tensor]) -> torch.Tensor:
    if all(map(is_at_hand, tensors)):
        return torch.stack([sum_of_squares(each) for each in tensors]).sqrt()
    is_narrow = tensors[0].dtype in (torch.float16, torch.bfloat16)
    return torch.stack(list(private.norms(tensors, torch.float32 if is_narrow else None)))


class _Batched:
    """One result for each of several tensors, computed together for each device and dtype."""

    def __init__(
        self, tensors: dict[int, torch.Tensor], compute: Callable[[list[torch.Tensor]], torch.Tensor]
    ) -> None:
        groups: dict[tuple[torch.device, torch.dtype], list[int]] = {}
        for place, tensor in tensors.items():
            groups.setdefault((tensor.device, tensor.dtype), []).append(place)
        self.parts = [
            (places, Parcel(compute([tensors[each] for each in places]))) for places in groups.values()
        ]

    def numbers(self) -> dict[int, float]:
        return {
            place: each
            for places, parcel in self.parts
            for place, each in zip(places, parcel.open().tolist())
        }


class Checkup:
    """Takes only weights of which this process holds an element."""

    def __init__(self, named: Sequence[tuple[str, torch.Tensor]]) -> None:
        self._parameters = [parameter for _, parameter in named]  # until the commit
        self._described = [(name, tuple(each.shape)) for name, each in named]
        with private.unobserved(), torch.no_grad():
            samples = dict(enumerate(map(_sample, self._parameters)))
            self._counts = [each.numel() for each in samples.values()]
            self._before = _Batched(samples, torch.cat)
            gradients = {
                i: _gradient(each) for i, each in enumerate(self._parameters) if each.grad is not None
            }
            self._gradient_norms = _Batched(gradients, _norms)
        self._after: _Batched | None = None
        self._checksums = _Batched({}, torch.stack)

    def finish(self, checksummed: Collection[str]) -> None:
        parameters, self._parameters = self._parameters, []
        with private.unobserved(), torch.no_grad():
            self._after = _Batched(dict(enumerate(map(_sample, parameters))), torch.cat)
            sums = {
                i: _checksum(each)
                for i, each in enumerate(parameters)
                if self._described[i][0] in checksummed
            }
            self._checksums = _Batched(sums, torch.stack)

    def read(self) -> Sequence[VariableSample]:
        weights: dict[int, float] = {}
        changes: dict[int, float] = {}
        with private.unobserved(), np.errstate(all="ignore"):
            gradients, checksums = self._gradient_norms.numbers(), self._checksums.numbers()
            for part, (places, parcel) in enumerate(self._before.parts):
                before = parcel.open().astype(np.float64)
                weights.update(self._part_norms(before, places))
                if self._after is not None and self._after.parts:
                    changes.update(self._part_norms(self._after.parts[part][1].open() - before, places))
        return [
            VariableSample(
                name,
                shape,
                weight_rms=weights[i] / math.sqrt(self._counts[i]),
                gradient_norm=gradients.get(i),
                update_ratio=_ratio(changes.get(i, math.nan), weights[i]),
                checksum=checksums.get(i),
            )
            for i, (name, shape) in enumerate(self._described)
        ]

    def _part_norms(self, joined: NDArray[np.float64], places: list[int]) -> dict[int, float]:
        starts = np.cumsum([0, *(self._counts[each] for each in places[:-1])])
        return dict(zip(places, np.sqrt(np.add.reduceat(joined * joined, starts)).tolist()))


def _ratio(change: float, size: float) -> float:
    if size == 0:
        return math.inf if change > 0 else change
    return change / size
