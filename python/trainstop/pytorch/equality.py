"""Compares tensors whose values may not be finite."""

from __future__ import annotations

import torch


def are_equal(one: torch.Tensor, other: torch.Tensor) -> bool:
    """In shape, dtype and values. NaN equals NaN."""
    if one.shape != other.shape or one.dtype != other.dtype:
        return False
    return bool(((one == other) | ((one != one) & (other != other))).all())
