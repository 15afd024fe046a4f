"""One call of `optimizer.step()`, from the guard's first look until it commits or is dropped."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Callable, Optional

import torch

if TYPE_CHECKING:
    from trainstop.probe.ranks import Ranks
    from trainstop.pytorch.guard.backup import Backup
    from trainstop.pytorch.guard.buffers import StepBuffers
    from trainstop.pytorch.guard.held import HeldStep
    from trainstop.pytorch.guard.judge import Judgement
    from trainstop.pytorch.guard.scaling import Scaling

Closure = Callable[[], Any]
Update = Callable[
    [Optional[Closure]], Any
]  # the optimiser's own `step`, with this closure in place of the script's


@dataclass
class Step:
    held: HeldStep
    update: Update
    closure: Closure | None
    buffers: StepBuffers
    scaling: Scaling | None
    has_overflowed: bool = False  # under a GradScaler
    unclipped_norm: torch.Tensor | None = None  # what the script's `clip_grad_norm_` returned
    judgement: Judgement | None = None
    is_driven: bool = (
        False  # the optimiser computes the gradients itself, through the closure, as often as it likes
    )
    is_in_update: bool = False  # the optimiser's own code is on the stack
    judged_losses: object = None  # whoever computes the step again replaces `held.losses`
    backup: Backup | None = None  # while a driven step runs
    ranks: Ranks | None = None
    has_updated: bool = False
    result: Any = None  # of `step`
    script_error: BaseException | None = (
        None  # from the optimiser or the closure, and so no fault of the probe's
    )

    @property
    def is_routine_overflow(self) -> bool:
        """A GradScaler skips it, and nothing else is wrong."""
        return self.held.damage is None and self.judgement is not None and self.judgement.has_overflowed

    def put_back(self) -> None:
        """Returns the buffers, and weights that a driven step has moved, to how they were before it."""
        self.buffers.put_back()
        if self.backup is not None:
            self.backup.restore()
            self.backup = None
