"""What the guard needs to know of a GradScaler."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import torch

from trainstop.pytorch import private
from trainstop.pytorch.guard.measure import is_finite

if TYPE_CHECKING:
    from torch.amp.grad_scaler import GradScaler

# Overflow at this scale or below is the model's own, and no smaller scale is a cure.
COLLAPSED_SCALE = 1.0
_MOST_LOSSES = 4096  # of one step


class ScaledLosses:
    """The step's losses before and after scaling. A large scale alone can make one Inf, which is routine."""

    def __init__(self) -> None:
        self._pairs: deque[tuple[torch.Tensor, torch.Tensor]] = deque(maxlen=_MOST_LOSSES)
        self.is_spent = False

    def note(self, loss: object, scaled: object) -> None:
        if self.is_spent:
            self._pairs.clear()
            self.is_spent = False
        if isinstance(loss, torch.Tensor) and isinstance(scaled, torch.Tensor) and loss.numel() == 1:
            self._pairs.append((loss.detach(), scaled.detach()))

    def blame_the_scale(self) -> bool:
        overflowed = [loss for loss, scaled in self._pairs if not is_finite(scaled)]
        return bool(overflowed) and all(map(is_finite, overflowed))


@dataclass
class Scaling:
    """One call of `GradScaler.step`."""

    scaler: GradScaler
    losses: ScaledLosses
    has_stepped: bool = False  # it called the optimiser. It does not after an overflow, unless that is fused

    @property
    def scale(self) -> torch.Tensor:
        return private.loss_scale(self.scaler)

    def keep_scale(self) -> None:
        """An incident says nothing about the scale, so the coming `update` leaves that alone."""
        scaler = self.scaler

        def update(new_scale: Any = None) -> None:
            del vars(scaler)["update"]
            scaler.update(scaler.get_scale() if new_scale is None else new_scale)

        vars(scaler).setdefault("update", update)


def fused_flags(optimizer: torch.optim.Optimizer) -> tuple[torch.Tensor | None, torch.Tensor | None]:
    """What a scaler tells a fused optimiser: whether to skip, and what to divide the gradients by."""
    overflow, divisor = vars(optimizer).get("found_inf"), vars(optimizer).get("grad_scale")
    return (
        overflow if isinstance(overflow, torch.Tensor) else None,
        divisor if isinstance(divisor, torch.Tensor) else None,
    )
