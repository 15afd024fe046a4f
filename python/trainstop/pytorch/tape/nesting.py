"""Finds the tensors in arguments and results, however they are packed, and packs others in their place."""

from __future__ import annotations

import collections
from types import ModuleType
from typing import Any, Callable

import torch

from trainstop.pytorch.tape.entry import Input

_DEEPEST = 8
_DEEPEST_OBJECT = 4  # a batch may be an object, but the objects that it refers to are rarely data
_LONG = 64
_ATOMS = frozenset(
    {int, float, bool, str, bytes, type(None), type(...), torch.dtype, torch.device, torch.Size}
)


class _Packed:
    """A container of a class of its own, such as a named tuple, a dataclass or a batch of Hugging Face's."""

    def __init__(self, value: object, items: Any, attributes: dict[str, Any]) -> None:
        self.kind: Any = type(value)
        self.items = items
        self.attributes = attributes
        self.default_factory = value.default_factory if isinstance(value, collections.defaultdict) else None

    def rebuilt(self, items: Any, attributes: dict[str, Any]) -> Any:
        """Goes round the class's constructor, whose arguments are unknown."""
        kind = self.kind
        if issubclass(kind, tuple):
            return kind(items) if hasattr(kind, "n_fields") else tuple.__new__(kind, items)
        if issubclass(kind, dict):
            base: Any = collections.OrderedDict if issubclass(kind, collections.OrderedDict) else dict
            value = base.__new__(kind)
            for key, item in items.items():
                base.__setitem__(value, key, item)
            if self.default_factory is not None:
                value.default_factory = self.default_factory
        elif issubclass(kind, list):
            value = list.__new__(kind)
            list.extend(value, items)
        else:
            value = object.__new__(kind)
        if attributes:
            vars(value).update(attributes)
        return value


class Unpacker:
    """Copies containers, with an Input in place of each tensor. It lists both, in step."""

    __slots__ = ("inputs", "opens_objects", "tensors")

    def __init__(self, opens_objects: bool) -> None:
        self.tensors: list[torch.Tensor] = []
        self.inputs: list[Input] = []
        self.opens_objects = opens_objects

    def unpack_call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        """As `unpack` on each, but quicker over the many arguments that are plain."""
        positional = []
        for value in args:
            if type(value) is torch.Tensor:
                positional.append(stand_in := Input())
                self.tensors.append(value)
                self.inputs.append(stand_in)
            else:
                positional.append(value if type(value) in _ATOMS else self.unpack(value, 1))
        if not kwargs or _ATOMS.issuperset(map(type, kwargs.values())):
            return positional, kwargs.copy()
        return positional, {name: self.unpack(value, 1) for name, value in kwargs.items()}

    def unpack(self, value: Any, depth: int = 0) -> Any:
        kind = type(value)
        if kind in _ATOMS:
            return value
        if issubclass(kind, torch.Tensor):
            stand_in = Input()
            self.tensors.append(value)
            self.inputs.append(stand_in)
            return stand_in
        if depth >= _DEEPEST:
            return value
        depth += 1
        if kind is tuple or kind is list:
            if len(value) > _LONG and type(value[0]) in _ATOMS and value[0] is not None:
                return value[:]
            return kind([self.unpack(item, depth) for item in value])
        if kind is dict:
            return {key: self.unpack(item, depth) for key, item in value.items()}
        return self._unpack_other(value, depth)

    def _unpack_other(self, value: Any, depth: int) -> Any:
        kind = type(value)
        items: Any = None
        if issubclass(kind, (tuple, list)):
            items = list(value)
        elif issubclass(kind, collections.OrderedDict):
            items = dict(collections.OrderedDict.items(value))
        elif issubclass(kind, dict):
            items = dict(dict.items(value))
        elif depth > _DEEPEST_OBJECT or not self.opens_objects or not _is_record(value):
            return value
        before = len(self.tensors)
        items = self.unpack(items, depth - 1)
        attributes = self.unpack(vars(value), depth - 1) if kind.__dictoffset__ else {}
        return _Packed(value, items, attributes) if len(self.tensors) > before else value


def _is_record(value: object) -> bool:
    kind = type(value)
    if kind.__new__ is not object.__new__ or not kind.__dictoffset__ or hasattr(kind, "__del__"):
        return False
    return not issubclass(kind, (torch.nn.Module, torch.optim.Optimizer, ModuleType))


def tensors_in(value: Any, opens_objects: bool) -> list[torch.Tensor]:
    if type(value) is torch.Tensor:
        return [value]
    unpacker = Unpacker(opens_objects)
    unpacker.unpack(value)
    return unpacker.tensors


def pack(value: Any, tensor_for: Callable[[Input], torch.Tensor], depth: int = 0) -> Any:
    """The inverse of `Unpacker.unpack`."""
    kind = type(value)
    if kind is Input:
        return tensor_for(value)
    if depth >= _DEEPEST:
        return value
    if kind is tuple or kind is list:
        return kind([pack(item, tensor_for, depth + 1) for item in value])
    if kind is dict:
        return {key: pack(item, tensor_for, depth + 1) for key, item in value.items()}
    if kind is _Packed:
        return value.rebuilt(pack(value.items, tensor_for, depth), pack(value.attributes, tensor_for, depth))
    return value
