"""When to take a snapshot, and which to keep."""

from __future__ import annotations

import math
import time
from typing import Callable

from trainstop.output import say
from trainstop.probe.memory import headroom
from trainstop.probe.refusal import Refusal, Status
from trainstop.pytorch.state.parts import Parts
from trainstop.pytorch.state.snapshot import Snapshot, bytes_needed, is_ready

MOST_KEPT = 16
DEFAULT_BUDGET = 1 << 30
# A copy also slows the step after it, whose data it has pushed out of the cache, so this aims well under 1%.
SHARE_OF_TIME = 0.004
# A job's own peak lies ahead of what it uses between steps, so most of the free memory is left to it.
SHARE_OF_HEADROOM = 0.25


def least_missed(steps: list[int], now: int) -> int:
    """The position of the snapshot that leaves the smallest gap for its age. So they thin out with age."""

    def loss(i: int) -> float:
        before = steps[i - 1] if i > 0 else 0
        after = steps[i + 1] if i + 1 < len(steps) else now
        return (after - before) / (now - steps[i])

    return min(range(1 if len(steps) >= 3 else 0, len(steps)), key=loss)


def _mib(size: float) -> str:
    return f"{size / 2**20:,.1f} MiB"


class Snapshots:
    def __init__(self, parts: Callable[[], Parts], budget: int | None) -> None:
        budget = DEFAULT_BUDGET if budget is None else budget
        self._parts = parts
        self._budget = budget
        self._kept: list[Snapshot] = []
        self._due = 0.0 if budget else math.inf
        self._why_off = "" if budget else "the job was started with --snapshot-memory off"

    def offer(self, step: int, *, is_idle: bool = False) -> None:
        """Before the step's first forward op. An idle job has time to spare."""
        if not (is_idle or time.monotonic() >= self._due) or self._why_off:
            return
        parts = self._parts()
        if (self._kept and self._kept[-1].step >= step) or not is_ready(parts):
            return
        start = time.monotonic()
        if self._make_room(bytes_needed(parts), step):
            try:
                self._kept.append(Snapshot(parts, step))
            except (MemoryError, RuntimeError) as error:
                self._turn_off(f"a snapshot could not be made ({str(error).partition(chr(10))[0]})")
            self._due = start + (time.monotonic() - start) / SHARE_OF_TIME

    def rewind(self, step: int) -> int:
        """Restores the latest snapshot from no later than that step, or else the oldest. Returns its step."""
        if not self._kept:
            reason = self._why_off or "no snapshot has been taken yet"
            raise Refusal(Status.STATE, f"cannot rewind: {reason}")
        while len(self._kept) > 1 and self._kept[-1].step > step:
            self._kept.pop()
        self._kept[-1].restore()
        return self._kept[-1].step

    def _make_room(self, size: int, step: int) -> bool:
        free = headroom()
        room = math.inf if free is None else (free + size * len(self._kept)) * SHARE_OF_HEADROOM
        capacity = min(MOST_KEPT, int(min(self._budget, room)) // max(size, 1))
        if capacity == 0:
            limit = (
                f"--snapshot-memory allows {_mib(self._budget)}"
                if self._budget <= room
                else f"the job's memory limit leaves room for {_mib(room)}"
            )
            self._turn_off(f"a snapshot takes {_mib(size)}, and {limit}")
            return False
        while len(self._kept) >= capacity:
            del self._kept[least_missed([each.step for each in self._kept], step)]
        return True

    def _turn_off(self, reason: str) -> None:
        self._kept.clear()
        self._due, self._why_off = math.inf, reason
        say(f"rewind is off: {reason}.")
