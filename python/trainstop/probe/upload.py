"""A value that the server sends in parts, for an injection or an assignment."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from trainstop.probe import dtypes
from trainstop.probe.refusal import Refusal, Status

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from trainstop.wire import pb


def not_whole() -> Refusal:
    return Refusal(
        Status.STATE, "the value did not arrive whole: another injection may have come between. Try again"
    )


class Upload:
    def __init__(self, value_id: int, name: str, target: pb.Tensor) -> None:
        self.name = name
        self.target = target
        self._id = value_id
        self._size = math.prod(target.shape) * dtypes.item_size(target.dtype)
        self._data = bytearray()

    def add(self, part: pb.Write) -> None:
        if part.value_id != self._id or part.offset != len(self._data):
            raise not_whole()
        if len(self._data) + len(part.data) > self._size:
            raise Refusal(Status.RANGE, f"{self.name} takes only {self._size} bytes")
        self._data += part.data

    def value(self, value_id: int) -> NDArray[Any]:
        if value_id != self._id or len(self._data) != self._size:
            raise not_whole()
        return dtypes.from_bytes(self._data, self.target.dtype).reshape(tuple(self.target.shape))
