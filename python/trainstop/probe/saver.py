"""The function with which a script saves itself."""

from __future__ import annotations

import os
from typing import Callable, TypeVar

from trainstop.probe.job import Saved

Saver = TypeVar("Saver", bound=Callable[[int], object])

_registered: tuple[Callable[[int], object], str] | None = None


def on_checkpoint(save: Saver, resume: str = "") -> Saver:
    """Has `checkpoint`, a pause's deadline and SIGTERM call `save(step)`, which may return its path.

    `step` counts the optimiser steps done. `resume` tells how to go on, with {path} standing for that path.
    It also works as a decorator."""
    global _registered
    if not callable(save):
        raise TypeError(f"on_checkpoint takes a function of the step, not {type(save).__name__}")
    _registered = save, resume
    return save


def save_through_script(step: int) -> Saved | None:
    """None if the script has registered no function."""
    if _registered is None:
        return None
    save, resume = _registered
    result = save(step)
    name = getattr(save, "__name__", "its function")
    path = os.fsdecode(result) if isinstance(result, (str, os.PathLike)) else f"what {name} wrote"
    advice = (
        f"To resume: {resume}" if resume else f"To resume, load {{path}} as the script does after {name}."
    )
    return Saved(path, advice.replace("{path}", path))
