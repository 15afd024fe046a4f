"""What a forward pass may change in a module: its attributes and its buffers."""

from __future__ import annotations

from typing import Any, Callable, Iterator

import torch
from torch.nn import Module

from trainstop.pytorch import private

# Running statistics are small. Larger buffers are nearly always constant, and too costly to copy each step.
LARGEST_BUFFER = 1 << 16  # elements
_BYTES_PER_MODULE = 1024

_is_users: dict[type, bool] = {}


class BufferCopy:
    """A buffer as it was before a forward pass."""

    __slots__ = ("before", "module", "name", "tensor")

    def __init__(self, module: Module, name: str, tensor: torch.Tensor, before: torch.Tensor) -> None:
        self.module = module
        self.name = name
        self.tensor = tensor  # the buffer at that time: a module may assign a new one
        self.before = before

    @property
    def current(self) -> torch.Tensor:
        found = private.buffers_of(self.module).get(self.name)
        return self.tensor if found is None else found

    def restore(self) -> None:
        private.buffers_of(self.module)[self.name] = self.tensor
        overwrite(self.tensor, self.before)


def overwrite(tensor: torch.Tensor, values: torch.Tensor) -> None:
    """Unknown to autograd, so that graphs which have saved the tensor stay usable."""
    if tensor.shape == values.shape:
        tensor.data.copy_(values)
    else:  # quantisation's observers resize theirs
        tensor.data = values.clone()


def _is_users_class(kind: type) -> bool:
    answer = _is_users[kind] = not kind.__module__.startswith("torch.nn.modules.")
    return answer


class ModuleState:
    """A module and all below it, at one moment. Buffers are copied only where they may change."""

    __slots__ = ("attributes", "buffers", "has_users_code", "root", "size", "tensors")

    def __init__(self, root: Module, largest_buffer: int = LARGEST_BUFFER, is_thorough: bool = False) -> None:
        self.root = root
        self.has_users_code = False
        self.attributes: list[tuple[Module, dict[str, Any]]] = []
        self.buffers: list[BufferCopy] = []
        self.tensors: list[tuple[Module, dict[str, Any]]] = []  # those of `attributes` that hold any
        places: list[tuple[Module, str, torch.Tensor]] = []
        may_learn = is_thorough or torch.is_grad_enabled()
        modules, seen = [root], {id(root)}
        for module in modules:
            attributes = module.__dict__
            copied = module, attributes.copy()
            self.attributes.append(copied)
            is_users = _is_users.get(type(module))
            if is_users is not False and (is_users or _is_users_class(type(module))):
                self.has_users_code = is_users = True
                if torch.Tensor in map(type, attributes.values()):
                    self.tensors.append(copied)
            buffers = attributes[private.BUFFERS]
            if buffers and (is_thorough or module.training or (is_users and may_learn)):
                for name, buffer in buffers.items():
                    if buffer is not None and _is_worth_copying(buffer, largest_buffer):
                        places.append((module, name, buffer))
            children = attributes[private.CHILDREN]
            if children:
                for child in children.values():
                    if child is not None and id(child) not in seen:
                        seen.add(id(child))
                        modules.append(child)
        self.size = _BYTES_PER_MODULE * len(modules)
        if places:
            copies = private.clone_all([place[2] for place in places])
            self.buffers = [BufferCopy(*place, copy) for place, copy in zip(places, copies)]
            self.size += sum([copy.nbytes for copy in copies])

    def parameters(self) -> Iterator[torch.Tensor]:
        for _, attributes in self.attributes:
            for parameter in attributes[private.PARAMETERS].values():
                if parameter is not None:
                    yield parameter

    def restore(self) -> None:
        for module, attributes in self.attributes:
            # A lazy module has become another since, and must stay so.
            if private.LAZY_HOOK not in attributes:
                module.__dict__.clear()
                module.__dict__.update(attributes)
        for copy in self.buffers:
            copy.restore()


def _is_worth_copying(buffer: torch.Tensor, largest: int) -> bool:
    # Subclasses are left alone: a lazy buffer has no size yet, and a distributed one may communicate.
    return type(buffer) is torch.Tensor and buffer.layout is torch.strided and buffer.numel() <= largest


def modules_behind(function: Callable[..., Any], arguments: tuple[Any, ...]) -> list[Module]:
    """The modules that a compiled function names. Its calls of them cannot be seen."""
    candidates: list[Any] = [*arguments, getattr(function, "__self__", None)]
    code = getattr(function, "__code__", None)
    if code is not None:
        candidates.extend(function.__globals__.get(name) for name in code.co_names)
        for cell in function.__closure__ or ():
            try:
                candidates.append(cell.cell_contents)
            except ValueError:  # not assigned yet
                continue
    return list({id(each): each for each in candidates if issubclass(type(each), Module)}.values())
