"""A copy of all that an update may change, to test the update against and to undo it."""

from __future__ import annotations

from typing import Any, Callable, Iterator

import torch

from trainstop.pytorch.guard.held import Check, Fault
from trainstop.pytorch.guard.measure import Reading, can_be_bad, elements, is_finite, worsened


def _family(optimizer: torch.optim.Optimizer) -> list[torch.optim.Optimizer]:
    """With those that it wraps, as Lookahead and SAM do."""
    return [
        optimizer,
        *(each for each in vars(optimizer).values() if isinstance(each, torch.optim.Optimizer)),
    ]


def _trained(optimizer: torch.optim.Optimizer) -> list[torch.Tensor]:
    return [
        each
        for group in optimizer.param_groups
        for each in group["params"]
        if (each.requires_grad or each.grad is not None) and can_be_bad(each)
    ]


def _slots(state: object, name: str = "") -> Iterator[tuple[str, torch.Tensor]]:
    if isinstance(state, torch.Tensor):
        if can_be_bad(state):
            yield name, state
    elif isinstance(state, (dict, list, tuple)):
        for key, value in state.items() if isinstance(state, dict) else enumerate(state):
            yield from _slots(value, f"{name}/{key}" if name else str(key))


def state_of(optimizer: torch.optim.Optimizer) -> list[tuple[torch.Tensor, str, torch.Tensor]]:
    """Each trained weight and each of its slots: the weight, the slot's name or "", and the tensor."""
    found = []
    for weight in _trained(optimizer):
        found.append((weight, "", weight))
        for member in _family(optimizer):
            found.extend((weight, name, slot) for name, slot in _slots(member.state.get(weight)))
    return found


def backup_size(optimizer: torch.optim.Optimizer) -> int:
    return sum(tensor.numel() * tensor.element_size() for _, _, tensor in state_of(optimizer))


def _copy(tensor: torch.Tensor) -> torch.Tensor:
    """In the host's memory: an accelerator seldom has room for a second model."""
    return tensor.detach().to("cpu", copy=True)


class Backup:
    """Puts everything back in place, so that whoever holds a weight or a slot still holds the live one."""

    def __init__(self, optimizer: torch.optim.Optimizer) -> None:
        self._optimizer = optimizer
        self._tensors: dict[int, tuple[torch.Tensor, torch.Tensor]] = {}
        self._containers: dict[int, tuple[Any, Any]] = {}
        # L-BFGS keeps up to 200 copies of the model in lists, and never writes into them.
        self._copies_lists = not isinstance(optimizer, torch.optim.LBFGS)
        for weight in _trained(optimizer):
            self._keep(weight)
        self._counters = []
        for member in _family(optimizer):
            self._keep(member.state)
            self._counters.append(
                (member, {k: v for k, v in vars(member).items() if isinstance(v, (int, float))})
            )
            for group in member.param_groups:
                self._containers[id(group)] = (group, dict(group))
                for key, value in group.items():
                    if key != "params":
                        self._keep(value)
        self._before = {
            (id(weight), name): self.copy_of(tensor) for weight, name, tensor in state_of(optimizer)
        }

    def _keep(self, value: object) -> None:
        if id(value) in self._tensors or id(value) in self._containers:
            return
        if isinstance(value, torch.Tensor):
            self._tensors[id(value)] = (value, _copy(value))
        elif isinstance(value, dict):
            self._containers[id(value)] = (value, dict(value))
            for each in value.values():
                self._keep(each)
        elif isinstance(value, (list, tuple)):
            if isinstance(value, list):
                self._containers[id(value)] = (value, list(value))
            for each in value if self._copies_lists else ():
                self._keep(each)

    def keep_gradients(self) -> None:
        """For an update that may write into them."""
        for weight in _trained(self._optimizer):
            self._keep(weight.grad)

    def retake(self, tensor: torch.Tensor) -> None:
        """It has been given a value that is to outlast the undoing."""
        self.copy_of(tensor).data.copy_(tensor.data)

    def copy_of(self, tensor: torch.Tensor) -> torch.Tensor:
        return self._tensors.get(id(tensor), (tensor, tensor))[1]

    def faults(self, name_of: Callable[[torch.Tensor], str]) -> list[Fault]:
        """What the update has made worse. A weight's slots come before it, since it is computed from them."""
        state = state_of(self._optimizer)
        reading = Reading()
        reading.norms(tensor for _, _, tensor in state)
        found = [
            Fault(Check.UPDATE, name_of(weight), tensor.detach().clone(), weight, slot)
            for (weight, slot, tensor), norm in zip(state, reading.take())
            if norm - norm != 0
            and not is_finite(tensor)
            and worsened(self._before.get((id(weight), slot)), tensor)
        ]
        return sorted(found, key=lambda fault: not fault.slot)

    def distance(self) -> float:
        """The norm of the change in the trained weights."""
        moves = (
            elements(each.detach()).cpu().double() - elements(self.copy_of(each))
            for each in _trained(self._optimizer)
        )
        return float(sum(float(move.square().sum()) for move in moves) ** 0.5)

    def restore(self) -> None:
        for tensor, copy in self._tensors.values():
            if tensor.shape == copy.shape and tensor.layout is torch.strided:
                tensor.data.copy_(copy)
            else:
                tensor.data = copy.to(tensor.device, copy=True)
        for container, content in self._containers.values():
            container.clear()
            (container.update if isinstance(container, dict) else container.extend)(content)
        for member, counters in self._counters:
            vars(member).update(counters)
