"""SIGTERM, as a scheduler sends it: the job saves its state, and then ends as it would have anyway."""

from __future__ import annotations

import os
import signal
import sys
import threading
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Callable, Iterator, NoReturn

if TYPE_CHECKING:
    from types import FrameType

GRACE_SECONDS = 5.0
MOST_GRACES = 12
EXIT_STATUS = 128 + signal.SIGTERM


class Termination:
    """The handler only takes note, and run control acts between steps.

    A script that had a handler first keeps it, except while it is held and so could not act.
    """

    def __init__(self, on_overdue: Callable[[], None]) -> None:
        """`on_overdue` is for a job that comes to no step within the grace, as in a long evaluation.

        It runs in the signal's handler. If it returns, the job gets more time."""
        self.is_asked = False
        self.is_fatal = (
            True  # False if the signal came through a later handler, which ends the job in its own way
        )
        self._on_overdue = on_overdue
        self._graces = 0
        self._is_overdue = self._is_saving = self._is_dying = False

    def install(self) -> None:
        if _is_main_thread() and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
            signal.signal(signal.SIGTERM, self._on_signal)
            os.register_at_fork(after_in_child=self.uninstall)

    def uninstall(self) -> None:
        if _is_main_thread() and self._is_installed():
            signal.signal(signal.SIGTERM, signal.SIG_DFL)

    @contextmanager
    def while_held(self) -> Iterator[None]:
        earlier = signal.getsignal(signal.SIGTERM)
        if not _is_main_thread() or earlier in (None, signal.SIG_IGN):
            yield
            return
        signal.signal(signal.SIGTERM, self._on_signal_while_held)
        try:
            yield
        finally:
            signal.signal(signal.SIGTERM, earlier)

    @contextmanager
    def saving(self) -> Iterator[None]:
        """The grace does not run out meanwhile."""
        self._is_saving = True
        try:
            yield
        finally:
            self._is_saving = False

    def die(self) -> NoReturn:
        self._is_dying = True
        for stream in (sys.stdout, sys.stderr):
            with suppress(Exception):
                stream.flush()
        if _is_main_thread():
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.kill(os.getpid(), signal.SIGTERM)
        raise SystemExit(EXIT_STATUS)  # A container's first process outlives that.

    def _is_installed(self) -> bool:
        return signal.getsignal(signal.SIGTERM) == self._on_signal

    def _on_signal_while_held(self, number: int, frame: FrameType | None) -> None:
        self.is_asked = True
        _overlook_children()

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        if self._is_dying:
            self.die()
        if not self._is_installed():
            self.is_asked, self.is_fatal = True, False
        elif not self.is_asked:
            self.is_asked = self.is_fatal = True
            _overlook_children()
            self._begin_grace()
        elif self._is_overdue and not self._is_saving:
            self._on_overdue()
            if self._graces == MOST_GRACES:
                self.die()
            self._begin_grace()

    def _begin_grace(self) -> None:
        self._graces += 1
        self._is_overdue = False
        timer = threading.Timer(GRACE_SECONDS, self._end_grace)
        timer.daemon = True
        timer.start()

    def _end_grace(self) -> None:
        self._is_overdue = True
        main = threading.main_thread().ident
        if main is not None and not self._is_saving and not self._is_dying:
            signal.pthread_kill(main, signal.SIGTERM)


def _overlook_children() -> None:
    """A scheduler signals the loader's workers too, and their handler would raise in the middle of a save."""
    if callable(signal.getsignal(signal.SIGCHLD)):
        signal.signal(signal.SIGCHLD, lambda number, frame: None)


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
