"""The dtypes that cross the wire, by ONNX's numbers, and their little-endian bytes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

BOOL = 9
BFLOAT16 = 16
NAMES = {
    1: "float32",
    2: "uint8",
    3: "int8",
    4: "uint16",
    5: "int16",
    6: "int32",
    7: "int64",
    BOOL: "bool",
    10: "float16",
    11: "float64",
    12: "uint32",
    13: "uint64",
    BFLOAT16: "bfloat16",
}
NUMBERS = {name: number for number, name in NAMES.items()}


def _stored(dtype: int) -> np.dtype[Any]:
    return np.dtype("uint16" if dtype == BFLOAT16 else NAMES[dtype]).newbyteorder("<")


def item_size(dtype: int) -> int:
    return _stored(dtype).itemsize


def to_bytes(array: NDArray[Any], dtype: int) -> bytes:
    """NumPy has no bfloat16, so that is given as the float32 of the same value, whose upper half it is."""
    if dtype == BFLOAT16:
        array = np.ascontiguousarray(array, np.float32).view(np.uint32) >> 16
    return array.astype(_stored(dtype), copy=False).tobytes()


def from_bytes(data: bytes | bytearray, dtype: int) -> NDArray[Any]:
    """The inverse of `to_bytes`, as a flat array of its own."""
    if dtype == BFLOAT16:
        return (np.frombuffer(data, _stored(dtype)).astype(np.uint32) << 16).view(np.float32)
    if dtype == BOOL:
        return np.frombuffer(data, np.uint8).astype(np.bool_)
    return np.frombuffer(data, _stored(dtype)).astype(NAMES[dtype])
