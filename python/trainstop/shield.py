"""Keeps a fault in the probe from becoming a fault in the job."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from trainstop.output import say, warn_once

if TYPE_CHECKING:
    from types import TracebackType


class shielded:
    """Turns an Exception into one warning for each `part`. Ctrl-C and SystemExit pass.

        with shielded("recording the step", "Faults will have no origin") as shield:
            ...
        if shield.failed:
            ...  # turn the part off

    Keep the script's own code outside it: its errors must reach the script.
    """

    __slots__ = ("consequence", "failed", "part")

    def __init__(self, part: str, consequence: str = "Training goes on without that") -> None:
        self.part = part
        self.consequence = consequence
        self.failed = False

    def __enter__(self) -> shielded:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> bool:
        if not isinstance(error, Exception):
            return False
        self.failed = True
        report_fault(self.part, self.consequence, error)
        return True


def report_fault(part: str, consequence: str, error: BaseException) -> None:
    """What `shielded` does, for a path so hot that it uses try and except itself."""
    import traceback

    cause = "".join(traceback.format_exception_only(type(error), error)).strip().splitlines()[0][:300]
    text = f"a fault in the probe, while {part}: {cause}. {consequence}"
    if os.environ.get("TRAINSTOP_TRACEBACKS"):
        say("".join(traceback.format_exception(type(error), error, error.__traceback__)).rstrip())
    else:
        text += ". TRAINSTOP_TRACEBACKS=1 shows where"
    warn_once(text, key=part)
