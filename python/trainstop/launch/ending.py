"""Learning how the process ends, without changing it."""

from __future__ import annotations

import atexit
import dataclasses
import dis
import functools
import os
import sys
import traceback
from types import FrameType
from typing import Callable, NoReturn

from trainstop import output
from trainstop.shield import shielded


@dataclasses.dataclass(frozen=True)
class Ending:
    status: int  # as a shell would show it
    message: str  # empty for 0


_escaped: list[BaseException | None] = []  # what ended the script, if the launcher ran it
_owed: dict[int, int] = {}  # an exit status, by process
_is_launched = False


def note_launch() -> None:
    """The launcher runs the script in this process, and will call `note_ending`."""
    global _is_launched
    _is_launched = True


def note_ending(error: BaseException | None) -> None:
    _escaped[:] = [error]


def note_stopped_thread(status: int) -> None:
    """Python ignores a thread's SystemExit, so a job that an incident stopped would seem to succeed."""
    _owed[os.getpid()] = status


def exit_if_thread_stopped() -> None:
    """For the launcher, when the script has run to its end."""
    if status := _owed.get(os.getpid()):
        raise SystemExit(status)


def at_exit(callback: Callable[[Ending], None]) -> None:
    """Calls it once, as this process ends, and never in a forked child."""
    owner = os.getpid()
    watch = _ExitWatch()

    @functools.lru_cache(maxsize=None)
    def finish() -> None:
        if os.getpid() == owner:
            with shielded("ending the session", "The server may show the job as lost"):
                callback(ending_of(_escaped[0] if _escaped else watch.cause()))

    atexit.register(finish)
    processes = sys.modules.get("multiprocessing")
    if processes and processes.parent_process():  # It leaves by os._exit, if it was forked.
        from multiprocessing.util import Finalize

        _escaped.clear()
        Finalize(None, finish, exitpriority=0)


def ending_of(error: BaseException | None) -> Ending:
    if error is None:
        return Ending(0, "")
    if isinstance(error, SystemExit):
        if error.code is not None and not isinstance(error.code, int):
            return Ending(1, output.printable(str(error.code))[:1000])
        status = (error.code or 0) & 0xFF
        return Ending(status, f"the script exited with status {status}" if status else "")
    output.remember("".join(traceback.format_exception(type(error), error, error.__traceback__)))
    if isinstance(error, KeyboardInterrupt):
        return Ending(130, "interrupted by Ctrl-C")
    lines = traceback.format_exception_only(type(error), error)
    return Ending(1, output.printable("".join(lines).strip())[:1000])


class _ExitWatch:
    """For a script that the launcher did not run. Python tells exit handlers nothing of a SystemExit."""

    def __init__(self) -> None:
        self._asked: SystemExit | None = None
        self._root: FrameType | None = None
        if _is_launched:
            return
        import threading

        self._root = sys._current_frames().get(threading.main_thread().ident or 0)
        while self._root and self._root.f_back:
            self._root = self._root.f_back
        leave = sys.exit

        @functools.wraps(leave)
        def noting_exit(status: str | int | None = None, /) -> NoReturn:
            self._asked = SystemExit(status)
            leave(status)

        sys.exit = noting_exit

    def cause(self) -> BaseException | None:
        in_flight = sys.exc_info()[1] or _exit_of_worker()
        if in_flight:
            return in_flight
        root = self._root
        if hasattr(sys, "ps1") or (
            root and dis.opname[root.f_code.co_code[root.f_lasti]].startswith("RETURN")
        ):
            return None  # Whatever was raised on the way was caught.
        unhandled: BaseException | None = getattr(sys, "last_value", None)
        return unhandled or self._asked


def _exit_of_worker() -> SystemExit | None:
    """An older multiprocessing ends a worker with its error in flight. A newer one has only the status."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_name != "_bootstrap":
        if frame.f_globals.get("__name__") in ("multiprocessing.popen_fork", "multiprocessing.forkserver"):
            return SystemExit(frame.f_locals.get("code"))
        frame = frame.f_back
    return None
