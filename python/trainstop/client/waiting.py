"""A long wait is made of short calls, since proxies and tunnels drop a connection that stays silent."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator

LONGEST_CALL = 25.0


def slices(timeout: float | None) -> Iterator[float]:
    """The seconds that each call may wait, until the timeout has passed. There is always a first."""
    deadline = math.inf if timeout is None else time.monotonic() + timeout
    while True:
        yield min(max(deadline - time.monotonic(), 0), LONGEST_CALL)
        if time.monotonic() >= deadline:
            return
