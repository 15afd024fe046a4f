"""Holds a training job before a bad step reaches its weights, finds the cause, and lets you repair it.

    python -m trainstop train.py         # a script, unchanged
    trainstop.attach(model, optimizer)   # or one line in it
    trainstop.connect()                  # a client for the server

Importing this loads no framework, NumPy or protobuf: each name is imported when it is first used.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

__version__ = "0.1.0"

# The module of each public name.
_HOMES = {
    "attach": ".pytorch.arming",
    "connect": ".client",
    "on_checkpoint": ".probe.saver",
    "add_tensor_filter": ".probe.script",
    "log": ".probe.script",
    "settable": ".probe.script",
}

if TYPE_CHECKING:
    from .client import connect as connect
    from .probe.saver import on_checkpoint as on_checkpoint
    from .probe.script import add_tensor_filter as add_tensor_filter
    from .probe.script import log as log
    from .probe.script import settable as settable
    from .pytorch.arming import attach as attach
else:  # Hidden from the user's type checker, or a misspelt name would pass it.

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        if _HOMES[name].startswith(".pytorch"):
            importlib.import_module(
                "torch"
            )  # First, or the launcher's hook would find our module half loaded.
        globals()[name] = value = getattr(importlib.import_module(_HOMES[name], __name__), name)
        return value


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
