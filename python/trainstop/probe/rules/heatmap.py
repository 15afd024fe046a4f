"""Gathers the checkups' gradient norms into rows for the page."""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING

from trainstop.wire import pb

if TYPE_CHECKING:
    from trainstop.probe.rules.record import Checkup

_MAX_LAYERS = 4096
_MAX_WAITING = 64
_NOT_MEASURED = -1.0
_LARGEST = 3.4e38  # of float32


class Heatmap:
    def __init__(self) -> None:
        self._names: dict[str, None] = {}  # over all optimisers, since other names would start it anew
        self._rows: deque[tuple[int, dict[str, float]]] = deque(maxlen=_MAX_WAITING)
        self._last_step = -1

    def forget(self, step: int) -> None:
        while self._rows and self._rows[-1][0] >= step:
            self._rows.pop()
        self._last_step = min(self._last_step, step - 1)

    def add(self, checkup: Checkup) -> None:
        if checkup.step <= self._last_step:  # It would replace another optimiser's later row.
            return
        self._last_step = checkup.step
        norms = {each.name: min(each.gradient_norm or 0.0, _LARGEST) for each in checkup.variables}
        self._names.update(dict.fromkeys(norms))
        self._rows.append((checkup.step, norms))

    def take(self) -> pb.LayerNorms | None:
        if not self._rows:
            return None
        names = list(self._names)[:_MAX_LAYERS]
        rows = [self._rows.popleft() for _ in range(len(self._rows))]
        steps = [step for step, _ in rows]
        norms = [row.get(name, _NOT_MEASURED) for _, row in rows for name in names]
        return pb.LayerNorms(names=names, first_steps=steps, last_steps=steps, norms=norms)
