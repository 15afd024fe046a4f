"""Notices training that the guard does not see: backward passes with no optimiser step after them."""

from __future__ import annotations

import functools
from typing import Any, Callable

import torch

from trainstop.output import warn_once
from trainstop.pytorch import private

PASSES_WITHOUT_OPTIMIZER = 3
PASSES_WITHOUT_STEP = 256  # more than this is seldom accumulation


class Unguarded:
    def __init__(self) -> None:
        self.has_optimizer = False
        self._passes = 0
        self._has_stepped = False

    def note_backward(self) -> None:
        self._passes += 1
        if self._passes > (PASSES_WITHOUT_STEP if self.has_optimizer else PASSES_WITHOUT_OPTIMIZER - 1):
            self._warn()

    def note_step(self) -> None:
        self._passes = 0
        self._has_stepped = True

    def after_fork(self) -> None:
        self._passes, self._has_stepped = 0, False

    def at_exit(self) -> None:
        if self._passes > 1 and not self._has_stepped:
            self._warn()

    def _warn(self) -> None:
        warn_once(
            f"{self._passes} backward passes have run with no optimiser step that trainstop can see. "
            "Weights that are updated by hand are UNGUARDED: put the update in a subclass of "
            "torch.optim.Optimizer. An optimiser that is older than the probe needs trainstop.attach",
            key="unguarded",
        )


class BackwardWatch:
    """Sees backward passes while no tape does: before there is an optimiser, or if the tape has failed."""

    def __init__(self, on_backward: Callable[[], None]) -> None:
        self.loss: torch.Tensor | None = None  # of the latest pass
        self._original = original = torch.autograd.backward
        self._is_on = False

        def backward(*args: Any, **kwargs: Any) -> None:
            if private.is_compiling() or not self._is_on or private.is_in_backward():
                return original(*args, **kwargs)
            self._is_on = False  # a function mode comes through here a second time
            try:
                original(*args, **kwargs)
            finally:
                self._is_on = True
            loss = args[0] if args else None
            self.loss = loss.detach() if isinstance(loss, torch.Tensor) and loss.numel() == 1 else None
            return on_backward()

        private.never_compile(backward.__code__, nor_its_callees=True)
        self._ours = functools.update_wrapper(backward, original)

    def turn(self, *, on: bool) -> None:
        self._is_on, self.loss = on, None
        if torch.autograd.backward in (self._original, self._ours):
            torch.autograd.backward = self._ours if on else self._original
