"""Tells from a few numbers that an update cannot fail, so that it needs no copy and no test."""

from __future__ import annotations

import functools
import inspect
import math
from typing import Any, Iterable, Mapping, NamedTuple

import torch

from trainstop.pytorch import private

# These call a closure once, before all else, and work element by element.
_PLAIN = {
    *("SGD", "ASGD", "Rprop", "RMSprop", "Adagrad", "Adadelta"),
    *("Adam", "AdamW", "Adamax", "NAdam", "RAdam", "SparseAdam"),
}
_MARGIN = 32.0  # for what momentum and bias correction add to a step
_MEMORY = 0.9  # momentum carries a large gradient into later steps


class _Limits(NamedTuple):
    smallest: float  # above 0
    root: float  # the largest value whose square is safe
    step: float  # the largest that rounds away next to the dtype's maximum, and so overflows no weight


@functools.lru_cache(maxsize=None)
def _limits(dtype: torch.dtype) -> _Limits:
    info = torch.finfo(dtype)
    # Arithmetic in float32 may flush its own subnormals to 0, but not those of float16.
    smallest = info.tiny * info.eps if dtype is torch.float16 else info.tiny
    return _Limits(smallest, math.sqrt(info.max) / 2, info.max * info.eps / 4)


@functools.lru_cache(maxsize=256)
def _is_plain_step(step: Any) -> bool:
    inner = inspect.unwrap(step)
    owner = getattr(inner, "__qualname__", "").partition(".")[0]
    return owner in _PLAIN and inner.__module__.startswith("torch.optim.")


def is_plain(optimizer: torch.optim.Optimizer) -> bool:
    """Whether we know what its `step` does. A hook that runs before it may do anything."""
    return _is_plain_step(type(optimizer).step) and not private.has_step_pre_hooks(optimizer)


def _number(group: Mapping[str, Any], key: str) -> float | None:
    value = group.get(key)
    if type(value) is float or type(value) is int:
        return value
    if isinstance(value, torch.Tensor):
        return (
            float(value) if value.is_cpu and value.numel() == 1 else None
        )  # elsewhere, reading it would wait
    return value if isinstance(value, (int, float)) else None


def _is_safe(group: Mapping[str, Any], gradient: float, limits: _Limits) -> bool:
    """Every comparison is written so that a NaN fails it."""
    rate, eps = _number(group, "lr"), _number(group, "eps")
    rate = 1.0 if rate is None else abs(rate)
    if not gradient < limits.root or not rate * (_number(group, "weight_decay") or 0.0) <= 1:
        return False
    if eps is None:
        return rate * gradient * _MARGIN < limits.step
    if not eps >= limits.smallest or group.get("centered"):  # a centred variance can round to below 0
        return False
    # A gradient is divided by its own size, unless its square underflows, which leaves only eps.
    underflowing = min(gradient, _MARGIN * math.sqrt(limits.smallest))
    return rate * max(1.0, underflowing / eps) * _MARGIN < limits.step


class Screen:
    """Of one optimiser."""

    def __init__(self) -> None:
        self.is_surveyed = False
        self._state_size = 0.0
        self._peak = 0.0

    def survey(self, size: float) -> None:
        """`size` bounds the weights and slots as they were made or loaded."""
        self.is_surveyed = True
        self._state_size = size

    def passes(
        self, optimizer: torch.optim.Optimizer, gradient: float, dtypes: Iterable[torch.dtype]
    ) -> bool:
        """`gradient` bounds every element of the gradients."""
        if not math.isfinite(gradient):
            return False
        self._peak = max(gradient, self._peak * _MEMORY)
        for dtype in dtypes:
            limits = _limits(dtype)
            if not self._state_size < limits.root * (limits.root if dtype is torch.float16 else 1):
                return False
            for group in optimizer.param_groups:
                if not _is_safe(group, self._peak, limits):
                    return False
        return True
