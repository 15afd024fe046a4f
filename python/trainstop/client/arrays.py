"""Values from the server, as NumPy arrays."""

from __future__ import annotations

import tempfile
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from .transport import Json, Transport

    Array = np.ndarray[Any, np.dtype[Any]]


def from_reply(data: Json) -> Array:
    """Of a reply that has `values`. NumPy reads the strings that stand for NaN, Inf and a large uint64."""
    dtype = "float32" if data["dtype"] == "bfloat16" else data["dtype"]
    return np.array(data["values"], dtype=object).astype(dtype).reshape(data["shape"])


def from_export(transport: Transport, data: Json) -> Array:
    with tempfile.TemporaryFile() as file:  # so that the values are in memory only once
        transport.download(data["url"], file)
        file.seek(0)
        array: Array = np.load(file, allow_pickle=False)
    return array


def from_metrics(data: Json) -> dict[str, Array]:
    columns = {"step": np.array(data["steps"], np.int64), "time": np.array(data["times"], np.float64)}
    for name, values in data["series"].items():
        columns.setdefault(name, np.array([np.nan if x is None else float(x) for x in values]))
    return columns
