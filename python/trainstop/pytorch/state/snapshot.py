"""One copy of the trained parameters, the buffers and the optimisers' state, in the host's memory."""

from __future__ import annotations

import copy
from typing import Any, Callable, NamedTuple

import torch
from torch.nn.parameter import is_lazy

from trainstop.pytorch.state.parts import Parts


class _Kept(NamedTuple):
    values: torch.Tensor
    device: torch.device

    @classmethod
    def of(cls, tensor: torch.Tensor) -> _Kept:
        return cls(tensor.detach().to("cpu", copy=True), tensor.device)

    def revive(self) -> torch.Tensor:
        return self.values.to(self.device, copy=True)


def _rebuild(value: Any, kind: type, convert: Callable[[Any], Any]) -> Any:
    """A deep copy in which each `kind` is converted. L-BFGS, for one, keeps lists of tensors."""
    if isinstance(value, kind):
        return convert(value)
    if isinstance(value, dict):
        return {key: _rebuild(each, kind, convert) for key, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_rebuild(each, kind, convert) for each in value)
    return copy.deepcopy(value)


def bytes_needed(parts: Parts) -> int:
    tensors = [*parts.trained(), *(buffer for _, _, buffer in parts.buffer_places())]
    for optimizer in parts.optimizers:
        _rebuild(list(optimizer.state.values()), torch.Tensor, tensors.append)
    return sum(each.numel() * each.element_size() for each in tensors if not is_lazy(each))


def is_ready(parts: Parts) -> bool:
    """False until there is an optimiser, and lazy modules have made their weights."""
    tensors = [*parts.trained(), *(buffer for _, _, buffer in parts.buffer_places())]
    return bool(parts.optimizers) and not any(is_lazy(each) for each in tensors)


class Snapshot:
    def __init__(self, parts: Parts, step: int) -> None:
        self.step = step
        self._parameters = [(each, _Kept.of(each)) for each in parts.trained()]
        self._buffers = [(owner, name, _Kept.of(buffer)) for owner, name, buffer in parts.buffer_places()]
        self._slots = [
            (optimizer, _rebuild(dict(optimizer.state), torch.Tensor, _Kept.of))
            for optimizer in parts.optimizers
        ]
        self._scalers = [(scaler, scaler.state_dict()) for scaler in parts.scalers]

    def restore(self) -> None:
        """The optimisers' settings stay, and so do the generators, from which the script's data may come."""
        # Through `.data`, so that a graph which the script still holds can be differentiated.
        for parameter, kept in self._parameters:
            parameter.data.copy_(kept.values)
            parameter.grad = None
        for owner, name, kept in self._buffers:
            buffer = getattr(owner, name, None)
            if isinstance(buffer, torch.Tensor) and buffer.shape == kept.values.shape:
                buffer.data.copy_(kept.values)
        for optimizer, slots in self._slots:
            optimizer.state.clear()
            optimizer.state.update(_rebuild(slots, _Kept, _Kept.revive))
        for scaler, state in self._scalers:
            scaler.load_state_dict(state)
