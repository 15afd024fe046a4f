"""One element of a traced value, and the elements that it was made from."""

from __future__ import annotations

import math
from typing import NamedTuple

import torch

from trainstop.pytorch.origin import aten
from trainstop.pytorch.origin.reach import reach
from trainstop.pytorch.origin.walk import Taint
from trainstop.pytorch.trace.model import Value
from trainstop.wire import pb


def first_index(mask: torch.Tensor) -> tuple[int, ...]:
    """Of the first element that is set, or else of the first of all."""
    return unravel(int(mask.reshape(-1).to(torch.uint8).argmax()), tuple(mask.shape))


def unravel(position: int, shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(position // math.prod(shape[axis + 1 :]) % size for axis, size in enumerate(shape))


def first_bad(tensor: torch.Tensor, among: torch.Tensor) -> tuple[tuple[int, ...], float]:
    """The index and the value of the first NaN among those elements, or else of the first of them."""
    nans = among & tensor.isnan()
    index = first_index(nans if nans.any() else among)
    return index, _number(tensor[index])


def _number(scalar: torch.Tensor) -> float:
    return float(scalar.abs() if scalar.is_complex() else scalar)


class Element(NamedTuple):
    value: Value
    at: tuple[int, ...] | None  # None where the value's elements are not at hand
    number: float

    @staticmethod
    def first(taint: Taint) -> Element:
        value, tensor, mask = taint.value, aten.elements(taint.value), taint.mask()
        if tensor is not None and mask is not None:
            return Element(value, *first_bad(tensor, mask))
        return Element(
            value, None, math.nan if taint.has_nan else math.inf if value.summary.positive_inf else -math.inf
        )

    def beside(self, other: Value) -> Element | None:
        """The element of another value that broadcasting pairs with this one."""
        tensor = aten.elements(other)
        if tensor is None or self.at is None or not aten.broadcasts(other.shape, self.value.shape):
            return None
        at = tuple(i % size for i, size in zip(self.at[len(self.at) - len(other.shape) :], other.shape))
        return Element(other, at, _number(tensor[at]))

    def operands(self) -> list[Element]:
        """What a pointwise op computed it from. Empty for another op, or if any of them is not at hand."""
        op = self.value.op
        found = [self.beside(value) for value in op.read] if aten.is_pointwise(op) else []
        return [operand for operand in found if operand] if all(found) else []

    def maker(self) -> Element:
        """The same number where it was computed, before any copies, casts and moves."""
        element = self
        while (earlier := element._copied_from()) is not None:
            element = earlier
        return element

    def _copied_from(self) -> Element | None:
        op, tensor = self.value.op, aten.elements(self.value)
        if self.at is None or tensor is None or not (aten.is_plain_copy(op) or aten.name(op) == "to_copy"):
            return None
        mask = torch.zeros_like(tensor, dtype=torch.bool)
        mask[self.at] = True
        for value, read in reach(op, {self.value: mask}).items():
            source = aten.elements(value)
            if source is not None and read.any():
                at = first_index(read.expand(value.shape))
                return Element(value, at, _number(source[at]))
        return None

    def message(self, remark: str = "") -> pb.Element:
        return pb.Element(tensor=self.value.name, index=self.at or (), value=self.number, remark=remark)
