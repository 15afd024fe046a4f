"""The running statistics that a step's forward pass has written."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Sequence

import torch

from trainstop.pytorch.guard.measure import can_be_bad, elements, worsened

if TYPE_CHECKING:
    from trainstop.pytorch.tape import BufferCopy


def is_damaged(before: torch.Tensor | None, after: torch.Tensor) -> torch.Tensor:
    """As a tensor on its device. -Inf among 0s and 1s is a mask, which a model may build at any time."""
    values = elements(after.detach())
    masked = values == -math.inf
    is_mask = masked.any() & ~masked.all() & (masked | (values == 0) | (values == 1)).all()
    return worsened(before, after) & ~is_mask


def _write(copy: BufferCopy, values: torch.Tensor) -> None:
    current = copy.current
    if current.shape == values.shape and not current.is_inference():
        current.data.copy_(values)  # through `.data`, so that a graph which the script holds stays valid
    else:
        setattr(copy.module, copy.name, values.clone())


class StepBuffers:
    """While a bad step is held the modules have their earlier values, and the step's own are kept here."""

    def __init__(self, copies: Sequence[BufferCopy]) -> None:
        self._copies = copies
        self._set_aside: list[tuple[BufferCopy, torch.Tensor]] | None = None

    def _written(self) -> list[tuple[BufferCopy, torch.Tensor]]:
        if self._set_aside is not None:
            return self._set_aside
        return [(copy, copy.current) for copy in self._copies]

    def judged(self) -> list[tuple[BufferCopy, torch.Tensor]]:
        """Each buffer that can be bad, with the values that the step gave it."""
        return [entry for entry in self._written() if can_be_bad(entry[1])] if self._copies else []

    def put_back(self) -> None:
        """Only the first call does anything, so a later skip undoes no rewind or assignment."""
        if self._set_aside is None:
            self._set_aside = [(copy, values.detach().clone()) for copy, values in self._written()]
            for copy in self._copies:
                copy.restore()

    def retake(self) -> None:
        """The step has been computed again, and the modules have its values."""
        self._set_aside = None

    def earlier_copies(self, buffer: torch.Tensor) -> list[torch.Tensor]:
        return [copy.before for copy in self._copies if copy.current is buffer]

    def commit(self) -> None:
        for copy, values in self._set_aside or ():
            _write(copy, values)
        self._set_aside = None
