"""Which value each live tensor holds. It follows storage, which views share and ops write to."""

from __future__ import annotations

import weakref
from dataclasses import dataclass, field
from typing import Any, Callable, NamedTuple, Sequence

import torch
from torch.multiprocessing.reductions import StorageWeakRef

from trainstop.pytorch.trace.budget import Budget, Need
from trainstop.pytorch.trace.model import Value


class Layout(NamedTuple):
    """Where a tensor's elements lie in its storage."""

    dtype: torch.dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int

    @property
    def end(self) -> int:
        if 0 in self.shape:
            return self.offset
        return (
            self.offset + 1 + sum((length - 1) * stride for length, stride in zip(self.shape, self.strides))
        )

    def may_overlap(self, other: Layout) -> bool:
        return self.dtype != other.dtype or (self.offset < other.end and other.offset < self.end)


def _is_plain(tensor: torch.Tensor) -> bool:
    is_wrapper = type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__
    return tensor.layout == torch.strided and not (is_wrapper or tensor.is_nested)


def _layout(tensor: torch.Tensor) -> Layout:
    if not _is_plain(tensor):
        return Layout(tensor.dtype, (), (), 0)
    return Layout(tensor.dtype, tuple(tensor.shape), tensor.stride(), int(tensor.storage_offset()))


def overlay(target: Layout, layouts: Sequence[Layout]) -> Callable[..., torch.Tensor]:
    """A function that writes its arguments to one storage in turn, and reads `target` from it."""

    def compute(*parts: torch.Tensor) -> torch.Tensor:
        start = min(layout.offset for layout in (target, *layouts))
        places = torch.arange(
            max(layout.end for layout in (target, *layouts)) - start, device=parts[0].device
        )
        storage = parts[0].new_zeros(len(places))
        for part, layout in zip(parts, layouts):
            where = places.as_strided(layout.shape, layout.strides, layout.offset - start)
            storage[where] = part.to(storage.dtype)
        return storage.as_strided(target.shape, target.strides, target.offset - start)

    return compute


class _Content(NamedTuple):
    layout: Layout
    value: Value
    writes: int  # how many the storage had had


@dataclass(eq=False)
class _Storage:
    size: int  # in bytes
    is_leaf: bool  # the job holds it anyway, so keeping it costs nothing
    is_paid: bool = False
    views: dict[Layout, _Content] = field(default_factory=dict)
    writes: list[_Content] = field(default_factory=list)
    sharing: list[Value] = field(default_factory=list)  # those whose elements are not copies


class Stale(NamedTuple):
    """A tensor that has been written to through other views."""

    parts: list[Value]
    compute: Callable[..., torch.Tensor]


class Storages:
    """Values share the job's own storage, and are copied only just before something writes to it."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._storages: dict[Any, _Storage] = {}  # a weak key also keeps its address from being used again
        self._objects: dict[int, tuple[weakref.ref[torch.Tensor], _Storage, _Content]] = {}

    def find(self, tensor: torch.Tensor) -> Value | Stale | None:
        """None if the trace has not seen its elements."""
        storage, content = self._recall(tensor)
        if storage is None:
            return None
        layout = _layout(tensor)
        if content is None or content.layout != layout:
            content = storage.views.get(layout)
        writes = storage.writes[content.writes if content else 0 :]
        parts = [write for write in writes if write.layout.may_overlap(layout)]
        if parts and parts[-1].layout == layout:
            return parts[-1].value
        if content and not parts:
            return content.value
        if content is None:
            if storage.is_leaf and not parts:
                return None
            content = next(iter(storage.views.values()))
        parts.insert(0, content)
        return Stale([part.value for part in parts], overlay(layout, [part.layout for part in parts]))

    def is_leaf(self, tensor: torch.Tensor) -> bool:
        storage, _ = self._recall(tensor)
        return storage is None or storage.is_leaf

    def is_new(self, tensor: torch.Tensor) -> bool:
        return self._recall(tensor)[0] is None

    def bind(
        self, tensor: torch.Tensor, value: Value, *, is_write: bool = False, is_leaf: bool = False
    ) -> None:
        """From now on the tensor holds this value."""
        storage, _ = self._recall(tensor)
        if storage is None:
            size = tensor.untyped_storage().nbytes() if _is_plain(tensor) else _size(tensor)
            storage = _Storage(size, is_leaf)
            if _is_plain(tensor):
                self._storages[StorageWeakRef(tensor.untyped_storage())] = storage
        content = _Content(_layout(tensor), value, len(storage.writes) + is_write)
        if is_write:
            storage.writes.append(content)
        known = storage.views.get(content.layout)
        if known is None or known.writes < content.writes:
            storage.views[content.layout] = content
        self._objects[id(tensor)] = (weakref.ref(tensor), storage, content)

    def bind_twin(self, tensor: torch.Tensor, original: torch.Tensor, value: Value) -> None:
        """`tensor` is another object for the elements of `original`."""
        storage, _ = self._recall(original)
        assert storage is not None
        content = _Content(_layout(tensor), value, len(storage.writes))
        self._objects[id(tensor)] = (weakref.ref(tensor), storage, content)

    def keep(self, tensor: torch.Tensor, value: Value, need: Need) -> bool:
        """Gives the value the elements of the tensor that is bound to it, if the budget has room."""
        storage, _ = self._recall(tensor)
        assert storage is not None
        if not (storage.is_leaf or storage.is_paid):
            storage.is_paid = self._budget.spend(tensor.device, storage.size, need)
            if not storage.is_paid:
                return False
        value.tensor = tensor.data
        storage.sharing.append(value)
        return True

    def detach(self, tensor: torch.Tensor) -> None:
        """Copies the values that share the tensor's storage, so that a write to it leaves them alone."""
        storage, _ = self._recall(tensor)
        if storage is None:
            return
        if storage.is_paid:
            self._budget.refund(tensor.device, storage.size)
            storage.is_paid = False
        copies: dict[Layout, torch.Tensor] = {}
        for value in storage.sharing:
            if value.tensor is None:
                continue
            layout = _layout(value.tensor)
            need = Need.NEAR_A_FAULT if storage.is_leaf else Need.ORDINARY
            size = _size(value.tensor)
            if (
                layout in copies
                or self._budget.spend(tensor.device, size, need)
                or (not value.is_finite and self._budget.spend(tensor.device, size, Need.AT_A_FAULT))
            ):
                if layout not in copies:
                    copies[layout] = value.tensor.clone()
                value.tensor = copies[layout]
            else:
                value.release()
        storage.sharing.clear()

    def forget(self, tensor: torch.Tensor) -> None:
        """Something unrecorded is about to write to it."""
        self.detach(tensor)
        storage, _ = self._recall(tensor)
        if storage is not None:
            storage.views.clear()
            storage.writes.clear()
            storage.is_leaf = True
            self._objects = {key: entry for key, entry in self._objects.items() if entry[1] is not storage}

    def _recall(self, tensor: torch.Tensor) -> tuple[_Storage | None, _Content | None]:
        entry = self._objects.get(id(tensor))
        if entry is not None and entry[0]() is not tensor:
            entry = None
        if not _is_plain(tensor):
            return (entry[1], entry[2]) if entry else (None, None)
        storage = self._storages.get(StorageWeakRef(tensor.untyped_storage()))
        return storage, entry[2] if entry and entry[1] is storage else None


def _size(tensor: torch.Tensor) -> int:
    return (tensor.numel() if tensor.layout == torch.strided else 0) * tensor.element_size()
