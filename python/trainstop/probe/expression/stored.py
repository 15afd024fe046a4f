"""A tensor of the job, which stays on its device for as long as the expression allows."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from trainstop.probe import dtypes
from trainstop.probe.refusal import Refusal, Status

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from trainstop.probe.capture import CapturedTensor
    from trainstop.probe.expression.budget import Budget

_DTYPES = {**dtypes.NAMES, dtypes.BFLOAT16: "float32"}  # as they are read
_DEFERRED = {"abs": "abs", "absolute": "abs", "isnan": "isnan", "isinf": "isinf", "isfinite": "isfinite"}


@dataclass(frozen=True)
class Stored:
    tensor: CapturedTensor
    pending: str = ""  # an element-wise function of NumPy's that is yet to be applied

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(bool if self.pending.startswith("is") else _DTYPES[self.tensor.dtype])

    def outline(self) -> NDArray[Any]:
        """Has the shape and the dtype, and takes no memory."""
        return np.broadcast_to(np.zeros((), self.dtype), self.tensor.shape)

    def read(self, budget: Budget, index: tuple[slice, ...] = ()) -> NDArray[Any]:
        if self.tensor.values is None:
            raise Refusal(
                Status.NO_MEMORY,
                f"the values of {self.tensor.name} did not fit in memory, only their summary",
            )
        budget.check(self.outline()[index].nbytes)
        array = np.asarray(self.tensor.values.to_numpy(index)).view()
        array.flags.writeable = False  # it may be the job's own memory
        return np.asarray(getattr(np, self.pending)(array)) if self.pending else array

    def subscript(self, indexes: tuple[Any, ...], budget: Budget) -> object | None:
        """Reads only what integers and forward slices select. None for any other index."""
        if not all(type(each) is int or (type(each) is slice and (each.step or 1) > 0) for each in indexes):
            return None
        self.outline()[indexes]  # raises NumPy's own errors
        parts = []
        for each, size in zip(indexes, self.tensor.shape):
            start, stop, step = (
                each.indices(size) if isinstance(each, slice) else (each % size, each % size + 1, 1)
            )
            parts.append(slice(start, max(start, stop), step))
        rest: tuple[Any, ...] = tuple(slice(None) if isinstance(each, slice) else 0 for each in indexes)
        selected: object = self.read(budget, tuple(parts))[rest]
        return selected

    def shortcut(self, function: str) -> object | None:
        """`function(self)`, where the summary tells it exactly. Else None."""
        summary = self.tensor.summary
        if np.dtype(_DTYPES[self.tensor.dtype]).kind != "f" or summary.count == 0:
            return None
        if not self.pending and function in _DEFERRED:
            return Stored(self.tensor, _DEFERRED[function])
        infinite = summary.positive_inf + summary.negative_inf
        if self.pending.startswith("is"):
            counts = {
                "isnan": summary.nan,
                "isinf": infinite,
                "isfinite": summary.count - summary.nan - infinite,
            }
            count = counts[self.pending]
            answers = {
                "any": np.bool_(count),
                "all": np.bool_(count == summary.count),
                "sum": np.int64(count),
            }
            return answers.get(function)
        if function != "max" and (function != "min" or self.pending):
            return None
        ends = [summary.min, summary.max] if summary.count > summary.nan + infinite else []
        ends += [math.inf] * (summary.positive_inf > 0) + [-math.inf] * (summary.negative_inf > 0)
        pick = max if function == "max" else min
        extreme: object = self.dtype.type(
            math.nan if summary.nan else pick(map(abs, ends) if self.pending else ends)
        )
        return extreme
