"""What the guard knows of the step that is about to commit."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field
from typing import Sequence

import torch

from trainstop.probe.ranks import Ranks, Topic


class Check(enum.Enum):
    """The guard's checks, in the order in which the search for the origin should start from them."""

    LOSS = "loss"
    GRADIENT = "gradient"  # as `step` sees it, so after any clipping
    BUFFER = "buffer"
    PARAMETER = "parameter"  # it was bad before the update
    UPDATE = "update"  # all else was finite, and the optimiser's arithmetic is at fault
    RANK = "rank"  # all is finite here, but not on another rank


@dataclass(frozen=True)
class Fault:
    """One tensor that is not finite, or that the update would make so."""

    check: Check
    name: str  # "loss", or the module path of the parameter or buffer
    values: torch.Tensor  # the bad values. For BUFFER and UPDATE, a copy: the owner has been put back
    owner: torch.Tensor | None = None  # the parameter or buffer itself
    slot: str = ""  # for UPDATE: the key in `optimizer.state[owner]`, or "" for the weight
    micro_batch: int = 0  # for LOSS: its position among the step's losses


def agreed(ranks: Ranks | None, topic: Topic, faults: Sequence[Fault]) -> Sequence[Fault]:
    """A step that is bad on one rank is bad on all."""
    if ranks is None or not ranks.agree(topic, bool(faults)) or faults:
        return faults
    return [Fault(Check.RANK, f"a value on rank {ranks.bad_rank}", torch.empty(0))]


@dataclass(frozen=True)
class Damage:
    """Why a step must not commit."""

    faults: Sequence[Fault]  # never empty; in the order of `Check`, and losses from the earliest
    collapsed_scale: float | None = (
        None  # a GradScaler's scale, if gradients overflow although it is that low
    )
    overflows: int = 0  # the steps in a row that the scaler skipped before this one

    @property
    def first(self) -> Fault:
        return self.faults[0]

    @property
    def is_own(self) -> bool:
        return self.first.check is not Check.RANK


@dataclass
class HeldStep:
    """A step between its backward pass and its update."""

    step: int
    optimizer: torch.optim.Optimizer
    parameters: Sequence[torch.Tensor]  # the optimiser's that have a gradient
    losses: Sequence[torch.Tensor]  # what `backward` was called on, from the earliest
    damage: Damage | None = None
    recomputed_norm: torch.Tensor | None = None  # what clipping measured, if the step was computed again
    loss_scale: float = 1.0  # a GradScaler's, by which `losses` are multiplied
    gradient_scale: float = 1.0  # by which the gradients are still multiplied
    file: str = ""  # where the user's code calls `step`; known only while the job is held
    line: int = 0
    options: dict[int, dict[str, object]] = field(
        default_factory=dict
    )  # for UPDATE: each fault's group, by id(owner)
