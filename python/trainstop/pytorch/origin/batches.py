"""The batches that DataLoaders have given.

A batch is known by its tensors, and is forgotten with them: one that is fetched ahead or kept for later
is still found, and none is kept alive.
"""

from __future__ import annotations

import functools
import weakref
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Callable, Iterator, Sequence

import torch
from torch.utils.data import IterableDataset, default_collate

_MOST_DEPTH, _MOST_ITEMS = 4, 64  # of the containers in a batch that are searched for tensors


@dataclass(eq=False)
class Batch:
    dataset: Any
    indices: Sequence[Any] | None  # the keys of its samples, or their positions in a stream. None if unknown
    collate: Callable[[Any], Any] | None  # None where the data set makes whole batches itself
    _references: list[weakref.ref[torch.Tensor]] = field(default_factory=list)

    @property
    def is_stacked(self) -> bool:
        """Whether row i along the first axis is sure to be sample i."""
        return self.collate is default_collate

    @property
    def is_stream(self) -> bool:
        return isinstance(self.dataset, IterableDataset)

    def tensors(self) -> list[torch.Tensor]:
        """Those that are still alive."""
        return [tensor for tensor in (reference() for reference in self._references) if tensor is not None]

    def claim(self, data: object) -> None:
        for tensor in tensors_in(data):
            self._references.append(weakref.ref(tensor, functools.partial(_batches.pop, id(tensor))))
            _batches[id(tensor)] = self


_batches: dict[int, Batch] = {}  # by the id of a live tensor


def batch_of(tensor: torch.Tensor | None) -> Batch | None:
    return _batches.get(id(tensor))


def live_batches() -> set[Batch]:
    return set(_batches.copy().values())


def tensors_in(item: object, depth: int = _MOST_DEPTH) -> Iterator[torch.Tensor]:
    if isinstance(item, torch.Tensor):
        yield item
    elif depth and not isinstance(item, (str, bytes, int, float)):
        if isinstance(item, (list, tuple)):
            parts = item
        else:
            parts = list((item if isinstance(item, Mapping) else getattr(item, "__dict__", {})).values())
        for part in parts[:_MOST_ITEMS]:
            yield from tensors_in(part, depth - 1)
