"""The session's log: trainstop's own lines, and the script's where they go to a file, as in a batch job.

The file is read back, so the script's streams stay as they are. A terminal or a pipe cannot be read back.
"""

from __future__ import annotations

import os
import re
import stat
import sys

from trainstop import output

TAIL_BYTES = 4096
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class Log:
    """One for each connection."""

    def __init__(self) -> None:
        self._text = self._sent = ""
        self._marks: tuple[int, int | None, int | None] | None = None

    def refresh(self) -> None:
        """It may wait for a disk, so hold no lock."""
        mark, own = output.recent()
        marks = mark, _size(1), _size(2)
        if marks == self._marks:
            return
        self._marks = marks
        errors = _read_back(2) if sys.stderr is sys.__stderr__ else ""  # Else our lines are not in it.
        errors = errors or own
        out = "" if errors is not own and _is_one_file() else _read_back(1)
        out = _last_lines(out, max(TAIL_BYTES // 4, TAIL_BYTES - len(errors.encode())))
        self._text = out + _last_lines(errors, TAIL_BYTES - len(out.encode()))

    def take(self) -> str:
        """All of it, or "" if it is as it was last time."""
        is_new, self._sent = self._text != self._sent, self._text
        return self._text if is_new else ""


def _size(descriptor: int) -> int | None:
    """None unless it is a plain file."""
    try:
        status = os.fstat(descriptor)
    except OSError:
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) else None


def _is_one_file() -> bool:
    try:
        return os.path.sameopenfile(1, 2)
    except OSError:
        return False


def _read_back(descriptor: int) -> str:
    """The end of the stream's file, or "" if it has none that can be read."""
    size = _size(descriptor)
    if not size:
        return ""
    try:
        with open(f"/proc/self/fd/{descriptor}", "rb") as file:  # with a position of its own
            start = file.seek(max(0, size - 4 * TAIL_BYTES))
            lines = file.read(4 * TAIL_BYTES).decode(errors="replace").split("\n")
    except OSError:
        return ""
    # Of a progress bar, only its latest state.
    shown = (line.rstrip("\r").rpartition("\r")[2] for line in lines[start > 0 and len(lines) > 1 :])
    text = output.printable(_COLOUR.sub("", "\n".join(shown)))
    return text if text.endswith("\n") or not text else text + "\n"


def _last_lines(text: str, limit: int) -> str:
    data = text.encode()
    if len(data) > limit:
        data = data[-limit:]
        data = data[data.find(b"\n", 0, -1) + 1 :]
    return data.decode(errors="ignore")
