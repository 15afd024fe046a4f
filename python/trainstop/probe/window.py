"""A slice of a held tensor, of which only the parts that are asked for leave the tensor's device."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Iterator, Sequence

import numpy as np

from trainstop.probe import dtypes
from trainstop.probe.refusal import Refusal, Status

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from trainstop.probe.capture import Index, Values
    from trainstop.wire import pb


@dataclass(frozen=True)
class Window:
    values: Values
    ranges: tuple[range, ...]  # one for each axis

    @staticmethod
    def whole(values: Values) -> Window:
        return Window(values, tuple(range(length) for length in values.shape))

    @staticmethod
    def checked(values: Values, ranges: Sequence[pb.Range]) -> Window:
        if len(ranges) != len(values.shape):
            raise Refusal(
                Status.INVALID, f"the slice has {len(ranges)} axes, and the tensor has {len(values.shape)}"
            )
        return Window(values, tuple(map(_checked_range, ranges, values.shape)))

    @property
    def size(self) -> int:
        return math.prod(map(len, self.ranges))

    def summarize(self) -> pb.Summary:
        return self.values.summarize(self._index())

    def to_numpy(self) -> NDArray[Any]:
        order = tuple(slice(None, None, -1 if along.step < 0 else 1) for along in self.ranges)
        return np.asarray(self.values.to_numpy(self._index())[order])

    def read(self, first: int, count: int) -> NDArray[Any]:
        """The elements [first, first + count), in row-major order."""
        self.check_stretch(first, count)
        boxes = _boxes(self.ranges, first, first + count) if count else ()
        parts = [Window(self.values, box).to_numpy().reshape(-1) for box in boxes]
        return np.concatenate(parts) if parts else np.empty(0)

    def read_bytes(self, first: int, count: int) -> bytes:
        return dtypes.to_bytes(self.read(first, count), self.values.dtype)

    def check_stretch(self, first: int, count: int) -> None:
        if first + count > self.size:
            raise Refusal(
                Status.RANGE, f"cannot take {count} elements from {first} on: the slice has {self.size}"
            )

    def split(self, axis: int, at: int) -> tuple[Window, Window]:
        before, along, after = self.ranges[:axis], self.ranges[axis], self.ranges[axis + 1 :]
        return (
            Window(self.values, (*before, along[:at], *after)),
            Window(self.values, (*before, along[at:], *after)),
        )

    def _index(self) -> Index:
        """The same elements in rising order, since not every framework takes a negative step."""
        rising = (along[::-1] if along.step < 0 else along for along in self.ranges)
        return tuple(slice(r[0], r[-1] + 1, r.step) if r else slice(0, 0, 1) for r in rising)


def _checked_range(wanted: pb.Range, length: int) -> range:
    if wanted.count == 0:
        return range(0)
    step = wanted.step if wanted.count > 1 else 1
    last = wanted.start + (wanted.count - 1) * step
    if wanted.count < 0 or step == 0 or not (0 <= wanted.start < length and 0 <= last < length):
        raise Refusal(
            Status.RANGE,
            f"{wanted.count} elements from {wanted.start} on, in steps of {wanted.step}, "
            f"do not lie within an axis of {length}",
        )
    return range(wanted.start, last + step, step)


def _boxes(ranges: tuple[range, ...], first: int, end: int) -> Iterator[tuple[range, ...]]:
    """The fewest slices that hold just the elements [first, end), in order. There is at least one element."""
    if not ranges:
        yield ()
        return
    rows, rest = ranges[0], ranges[1:]
    width = math.prod(map(len, rest))
    (top, left), (bottom, right) = divmod(first, width), divmod(end, width)

    def part_of(row: int, start: int, stop: int) -> Iterator[tuple[range, ...]]:
        return ((rows[row : row + 1], *box) for box in _boxes(rest, start, stop))

    if top == bottom:
        yield from part_of(top, left, right)
        return
    if left:
        yield from part_of(top, left, width)
        top += 1
    if top < bottom:
        yield (rows[top:bottom], *rest)
    if right:
        yield from part_of(bottom, 0, right)
