"""Finds the models that a script trains, and what it calls them."""

from __future__ import annotations

import re
from typing import Iterator

import torch

from trainstop.pytorch import private
from trainstop.pytorch.stack import on_the_stack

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


def modules_on_the_stack() -> Iterator[tuple[str, torch.nn.Module]]:
    """But for those that are still being built, copied or unpickled."""
    found = on_the_stack(lambda kind: issubclass(kind, torch.nn.Module))
    return ((name, module) for name, module in found if private.CHILDREN in vars(module))
