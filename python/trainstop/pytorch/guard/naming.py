"""Finds the models that a script trains, and what it calls them."""

from __future__ import annotations

import inspect
import re
import sys
from types import FrameType
from typing import Iterator

import torch

from trainstop.pytorch import private

_WRAPPERS = (torch.nn.DataParallel, torch.nn.parallel.DistributedDataParallel)


def unwrapped(module: torch.nn.Module) -> torch.nn.Module:
    """Without what DDP and `torch.compile` put around it."""
    while True:
        inner = module.module if isinstance(module, _WRAPPERS) else private.uncompiled(module)
        if inner is module:
            return module
        module = inner


def path(prefix: str, dotted: str) -> str:
    parts = [prefix, *dotted.split(".")]
    return "/".join(part for part in parts if part and part != private.COMPILED_CHILD)


def unique(name: str, taken: set[str]) -> str:
    """Adds the result to `taken`."""
    name = result = re.sub(r"\W", "_", name)
    number = 1
    while result in taken:
        number += 1
        result = f"{name}_{number}"
    taken.add(result)
    return result


def _modules_of(frame: FrameType) -> list[tuple[str, torch.nn.Module]]:
    is_function = bool(frame.f_code.co_flags & inspect.CO_OPTIMIZED)
    variables = frame.f_locals
    found = [
        (name, value) for name, value in list(variables.items()) if issubclass(type(value), torch.nn.Module)
    ]
    # Before Python 3.13 that left a copy on the frame, which would keep this step's tensors alive.
    is_ours = sys.gettrace() is None and not {"locals", "vars", "exec", "eval"} & set(frame.f_code.co_names)
    if is_function and isinstance(variables, dict) and is_ours:
        variables.clear()
    return found


def modules_on_the_stack() -> Iterator[tuple[str, torch.nn.Module]]:
    """The modules that the callers hold in variables, from the outermost caller."""
    frames = []
    frame = inspect.currentframe()
    while frame is not None:
        if not str(frame.f_globals.get("__name__")).startswith(("trainstop.", "torch.")):
            frames.append(frame)
        frame = frame.f_back
    for frame in reversed(frames):
        yield from _modules_of(frame)
