"""The objects that hold a job's state."""

from __future__ import annotations

from typing import Any, NamedTuple, Protocol, Sequence

import torch

from trainstop.pytorch.guard.registry import modules_of


class Stateful(Protocol):
    def state_dict(self) -> dict[str, Any]: ...

    def load_state_dict(self, state: dict[str, Any], /) -> object: ...


class Parts(NamedTuple):
    modules: Sequence[torch.nn.Module]  # none lies inside another
    optimizers: Sequence[torch.optim.Optimizer]
    scalers: Sequence[Stateful] = ()

    def trained(self) -> list[torch.Tensor]:
        """Each once. Frozen ones are left out, so a copy of a LoRA job is as small as its adapters."""
        groups = (group for optimizer in self.optimizers for group in optimizer.param_groups)
        found = {id(each): each for group in groups for each in group["params"] if each.requires_grad}
        return list(found.values())

    def buffer_places(self) -> list[tuple[torch.nn.Module, str, torch.Tensor]]:
        """With the owner and the name, since `self.mean = ...` replaces a buffer."""
        owners = {id(each): each for module in self.modules for each in modules_of(module)}
        return [
            (owner, name, buffer)
            for owner in owners.values()
            for name, buffer in owner.named_buffers(recurse=False)
        ]
