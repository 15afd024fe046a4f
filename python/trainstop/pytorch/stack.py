"""Finds the script's own objects among the variables of the calls that are in progress."""

from __future__ import annotations

import inspect
import sys
from types import FrameType
from typing import Any, Callable, Iterator


def _variables(frame: FrameType, is_wanted: Callable[[type], bool]) -> list[tuple[str, Any]]:
    is_function = bool(frame.f_code.co_flags & inspect.CO_OPTIMIZED)
    variables = frame.f_locals
    # By type, since isinstance would wake a lazy proxy.
    found = [(name, value) for name, value in list(variables.items()) if is_wanted(type(value))]
    # Before Python 3.13 that left a copy on the frame, which would keep this step's tensors alive.
    is_ours = sys.gettrace() is None and not {"locals", "vars", "exec", "eval"} & set(frame.f_code.co_names)
    if is_function and isinstance(variables, dict) and is_ours:
        variables.clear()
    return found


def on_the_stack(is_wanted: Callable[[type], bool]) -> Iterator[tuple[str, Any]]:
    """The names and values of the callers' variables that have such a type, from the outermost caller."""
    frames = []
    frame = inspect.currentframe()
    while frame is not None:
        if not str(frame.f_globals.get("__name__")).startswith(("trainstop.", "torch.")):
            frames.append(frame)
        frame = frame.f_back
    for frame in reversed(frames):
        yield from _variables(frame, is_wanted)
