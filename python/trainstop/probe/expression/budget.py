"""Limits on one evaluation. NumPy cannot be interrupted, so what could be large is refused beforehand."""

from __future__ import annotations

import time
from typing import Iterable, Sequence

import numpy as np

from trainstop.probe.refusal import Refusal, Status

MAX_SECONDS = 20  # for one expression, or for a filter over a whole run
MAX_BYTES = 2**30
OBJECT_BYTES = 32  # of a number in a list
_SLOWEST_PRODUCTS_PER_SECOND = 2e9


def size_of(value: object) -> int:
    """In bytes. What a list holds many times counts each time, as it would in an array made of the list."""
    if isinstance(value, np.ndarray):
        return value.nbytes
    if isinstance(value, (list, tuple)):
        return sum(map(size_of, value)) + OBJECT_BYTES * len(value)
    return len(value) if isinstance(value, str) else 0


def broadcast_count(shapes: Iterable[Sequence[int]]) -> int:
    """The elements of a broadcast, or 0 if NumPy is going to refuse it."""
    sizes: dict[int, int] = {}
    for shape in shapes:
        for axis, size in enumerate(reversed(shape)):
            if sizes.get(axis, 1) == 1:
                sizes[axis] = size
            elif size not in (1, sizes[axis]):
                return 0
    count = 1
    for size in sizes.values():
        count *= size
    return count


class Budget:
    def __init__(self, deadline: float) -> None:
        self.held = 0  # bytes, of the results that wait to be used
        self._deadline = deadline

    def check(self, more_bytes: float = 0, products: float = 0) -> None:
        needed = self.held + more_bytes
        if needed > MAX_BYTES:
            raise Refusal(
                Status.LIMIT,
                f"the expression needs {needed / 2**20:.1f} MiB of memory, and its limit is "
                f"{MAX_BYTES / 2**20:.1f} MiB. Try it on a slice",
            )
        if time.monotonic() + products / _SLOWEST_PRODUCTS_PER_SECOND > self._deadline:
            raise Refusal(
                Status.TIMEOUT,
                f"the expression needs more than its limit of {MAX_SECONDS} s. Try it on a slice",
            )

    def check_broadcast(self, operands: Iterable[object]) -> None:
        arrays = [np.asarray(each) for each in operands if isinstance(each, (np.ndarray, list, tuple))]
        if arrays:
            count = broadcast_count(each.shape for each in arrays)
            self.check(count * max(each.itemsize for each in arrays))
