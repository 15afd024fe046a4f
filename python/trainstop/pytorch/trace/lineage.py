"""Finds the forward op behind an autograd node. Nodes are numbered in the order in which ops make them."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Any

import torch

from trainstop.pytorch import private

if TYPE_CHECKING:
    from trainstop.pytorch.trace.model import Op


class Lineage:
    def __init__(self) -> None:
        self._makers: dict[int, Op] = {}
        # Each thread has a counter of its own: the next number not yet given to an op, and the last op.
        self._threads: dict[int, tuple[int, Op | None]] = {
            threading.get_ident(): (private.next_autograd_number(), None)
        }

    def note(self, op: Op, is_differentiable: bool) -> None:
        """An op's own node is made before it is dispatched, and a custom Function's before its first op.
        The nodes that mend a view after a write come after their op."""
        now = private.next_autograd_number()
        first, previous = self._threads.get(threading.get_ident(), (max(now - 1, 0), None))
        follows_write = previous is not None and bool(previous.overwritten)
        has_node = is_differentiable or not (follows_write or torch.is_grad_enabled())
        for number in range(first, now):
            maker = (
                op
                if previous is None or (has_node and (number == now - 1 or not follows_write))
                else previous
            )
            self._makers.setdefault(number, maker)
        self._threads[threading.get_ident()] = (now, op)

    def maker(self, node: Any) -> Op | None:
        return self._makers.get(private.autograd_number(node))
