"""The tape, as the guard and the tracer use it."""

from __future__ import annotations

from typing import Iterable, Sequence

import torch

from trainstop.pytorch.tape.entry import Loss
from trainstop.pytorch.tape.listener import Listener
from trainstop.pytorch.tape.modules import BufferCopy
from trainstop.pytorch.tape.replay import Observer, Player, Replay


class Tape(Listener):
    """The calls of the step in progress."""

    @property
    def losses(self) -> Sequence[Loss]:
        self.ledger.drop_emptied_losses()
        return self.ledger.losses or self.ledger.assigned_losses()

    @property
    def buffers(self) -> Sequence[BufferCopy]:
        """The earliest copy of each small buffer that a forward pass may have changed."""
        return list(self.ledger.buffers.values())

    def forget(self, parameters: Iterable[torch.Tensor] | None = None) -> None:
        """Ends the step of these parameters, or of all. What another optimiser still needs stays."""
        was = self.suspend()
        try:
            self.ledger.forget(None if parameters is None else set(map(id, parameters)))
        except Exception as error:
            self._give_up(error)
        finally:
            self._has_begun = False
            self.unclipped_norm = None
            self._steps += 1
            self.resume(was)

    def replay(self, observer: Observer | None = None) -> Replay:
        """Runs the step again, and then puts gradients, buffers, attributes and generators back."""
        with self.suspended():
            player = Player(self.ledger, observer, self.failure)
            outer = self._player, self._watch, self.wants_modules
            self._player, self._watch, self.wants_modules = player, player.set_aside_module, True
            try:
                return player.play()
            finally:
                self._player, self._watch, self.wants_modules = outer
