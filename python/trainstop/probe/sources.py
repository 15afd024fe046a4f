"""The text of the source files that a graph names. The server never opens a path of the job's."""

from __future__ import annotations

import importlib.util
import linecache
import os
import stat
import time

from trainstop.wire import pb

_MOST_BYTES_EACH = 1 << 20
_MOST_BYTES_IN_ALL = 4 << 20
_STARTED = time.time()


def _read(path: str, limit: int) -> tuple[str, str]:
    """The text, and why it is missing or may mislead."""
    too_long = "its text is left out: a job sends at most 1 MiB of a file, and 4 MiB in all"
    try:
        status = os.stat(path)
    except OSError:
        text = "".join(linecache.getlines(path))  # A notebook's cell is only there.
        if not text:
            return "", "the file is not on the job's machine, so only its line numbers are known"
        return (text, "") if len(text) <= limit else ("", too_long)
    if not stat.S_ISREG(status.st_mode):
        return "", "it is not a plain file, so the job cannot read it again"
    if status.st_size > limit:
        return "", too_long
    try:
        with open(path, "rb") as file:
            text = importlib.util.decode_source(file.read(limit))
    except (OSError, SyntaxError, UnicodeError):
        return "", "the job could not read the file"
    has_changed = status.st_mtime > _STARTED
    return (
        text,
        "the file has changed since the job started, so its lines may have moved" if has_changed else "",
    )


def attach_sources(graph: pb.Graph) -> None:
    room = _MOST_BYTES_IN_ALL
    for path in dict.fromkeys(node.file for node in graph.nodes if node.file):
        text, problem = _read(path, min(room, _MOST_BYTES_EACH))
        room -= len(text)
        graph.sources.add(path=path, text=text, problem=problem)
