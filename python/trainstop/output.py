"""What trainstop prints inside a job. The latest of it is kept for the server."""

from __future__ import annotations

import collections
import contextlib
import itertools
import re
import sys

# Controls that a terminal would obey, and the surrogates that stand for bytes which are not UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")

# No lock: these are used from signal handlers and after forks, and each operation on them is atomic.
_numbers = itertools.count(1)
_recent: collections.deque[tuple[int, str]] = collections.deque(maxlen=256)
_warned: set[str] = set()


def printable(text: str) -> str:
    """Safe for a terminal, and for a message's string field."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def say(text: str, *, secret: bool = False) -> None:
    """Prints "trainstop: TEXT" on stderr, and never raises. A `secret` stays out of the session's log."""
    line = f"trainstop: {printable(text)}\n"
    if not secret:
        remember(line)
    with contextlib.suppress(Exception):  # The script may have closed or replaced the stream.
        sys.stderr.write(line)
        sys.stderr.flush()


def warn(text: str) -> None:
    say(f"warning: {text}")


def warn_once(text: str, *, key: str | None = None) -> None:
    """Once for each `key`, which is the text itself unless given."""
    if (key or text) not in _warned:
        _warned.add(key or text)
        warn(text)


def remember(lines: str) -> None:
    """Adds to the session's log what was printed by other means."""
    _recent.append((next(_numbers), printable(lines)))


def recent() -> tuple[int, str]:
    """A mark that changes with each new line, and the latest lines."""
    latest = _recent.copy()
    return latest[-1][0] if latest else 0, "".join(lines for _, lines in latest)
