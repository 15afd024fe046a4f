"""Data that this package shares with the C code. The files here are copies, which protocol.generate makes."""

from __future__ import annotations

import functools
import json
import pkgutil
from typing import Any


@functools.lru_cache(maxsize=None)
def load(name: str) -> Any:
    """The content of a file such as "sentences.json". Every caller gets the same object."""
    return json.loads(pkgutil.get_data(__name__, name) or b"")
