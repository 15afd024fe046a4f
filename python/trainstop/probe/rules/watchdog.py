"""The rule "stall". The job's thread is the one that is stuck, so another one watches it and warns."""

from __future__ import annotations

import threading
import time
from typing import TYPE_CHECKING, Callable

from trainstop.probe.rules.book import Finding
from trainstop.probe.sentences import sentence
from trainstop.shield import shielded

if TYPE_CHECKING:
    from trainstop.probe.rules.book import Rule

_LOOKS_PER_THRESHOLD = 8
_SHORTEST_SLEEP, _LONGEST_SLEEP = 0.01, 60.0


class Watchdog:
    def __init__(self, rule: Rule, announce: Callable[[Finding], None]) -> None:
        self.beats = 0  # rises whenever the job shows life
        self.step = 0
        self.rests = False
        self.stall: Finding | None = None  # for a policy, which can act only once the job moves again
        self._rule = rule
        self._announce = announce
        self._wakes = threading.Event()
        self._is_closed = False

    def start(self) -> None:
        threading.Thread(target=self._watch, name="trainstop-watchdog", daemon=True).start()

    def wake(self) -> None:
        """The rule has changed."""
        self._wakes.set()

    def close(self) -> None:
        self._is_closed = True
        self._wakes.set()

    def _watch(self) -> None:
        beats, silence, has_warned = -1, 0.0, False
        with shielded("watching for a stall", "A stall will go unnoticed"):
            while not self._is_closed:
                sleep = min(max(self._rule.threshold / _LOOKS_PER_THRESHOLD, _SHORTEST_SLEEP), _LONGEST_SLEEP)
                looked = time.monotonic()
                if self._wakes.wait(sleep):
                    self._wakes.clear()
                # Time in which the whole process was suspended does not count.
                silence += min(time.monotonic() - looked, 2 * sleep)
                if self.rests or self._rule.is_off or self.beats != beats:
                    beats, silence, has_warned = self.beats, 0.0, False
                elif silence >= self._rule.threshold and not has_warned and not self._is_closed:
                    has_warned = True
                    self._warn(silence)

    def _warn(self, seconds: float) -> None:
        span, unit = (seconds, "s") if seconds < 120 else (seconds / 60, "minutes")
        message = sentence("stall_between_steps", span=span, unit=unit)
        self._rule.has_warned = True  # Each stall is told here, so its finding is not told again.
        self.stall = Finding("stall", self.step, "", seconds, self._rule.threshold, message)
        self._announce(self.stall)
