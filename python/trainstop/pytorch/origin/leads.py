"""The finite values further back that led to a fault: a softmax that underflowed, a row that is out of
scale."""

from __future__ import annotations

from typing import NamedTuple, Sequence, Tuple

import torch

from trainstop.pytorch.origin import aten
from trainstop.pytorch.origin.elements import Element, unravel
from trainstop.pytorch.origin.rows import Rows, ancestors
from trainstop.pytorch.origin.words import aside, phrase, title
from trainstop.pytorch.trace.model import Kind, Value
from trainstop.wire import pb

Lead = Tuple[Element, str]  # with its remark

_OUTLIER = 10  # a row stands out if it passes this, and this many times all others
_LARGE = 50


class Outlier(NamedTuple):
    rows: list[int]
    element: Element
    others: float  # the largest magnitude in the other rows

    def message(self) -> pb.Element:
        return self.element.message(
            phrase("outlier", value=self.element.number, others=float(f"{self.others:.3g}"))
        )


def of_maker(made: Element) -> list[pb.Element]:
    op = made.value.op
    if op.is_leaf:
        return [made.message(phrase("large", value=made.number))]
    return [made.message(phrase("came_from", value=made.number, op=title(op), place=aside(op.file, op.line)))]


def of_domain(operand: Element, edge: float) -> list[pb.Element]:
    dtype = operand.value.dtype
    if (
        dtype.is_floating_point
        and 0 < abs(abs(operand.number) - abs(edge)) <= 100 * torch.finfo(dtype).eps < 0.01
    ):
        return [operand.message(phrase("by_rounding", value=f"{operand.number:.9g}"))]
    return of_maker(operand.maker())


def of_saturation(made: Element) -> Lead | None:
    name, operands = aten.name(made.value.op), made.operands()
    if name not in ("sigmoid", "tanh") or not operands:
        return None
    return made, phrase("saturated", value=made.number, op=name, input=float(f"{operands[0].number:.3g}"))


def of_zero(operand: Element) -> Lead | None:
    """Where a probability became exactly 0, or exactly 1 before it was taken from 1."""
    made = operand.maker()
    if aten.name(made.value.op) in ("rsub", "sub", "neg") and made.operands():
        return of_saturation(made.operands()[-1].maker())
    op = made.value.op
    if aten.name(op) not in aten.SOFTMAXES or made.at is None:
        return of_saturation(made)
    logits, axes = aten.elements(op.read[0]), aten.worked_axes(op, len(made.at)) or []
    if logits is None:
        return None
    line = logits[tuple(slice(None) if axis in axes else i for axis, i in enumerate(made.at))]
    return made, phrase("softmax_underflow", gap=float(f"{float(line.max()) - float(logits[made.at]):.3g}"))


def find_outlier(origin: Value, rows: Rows, blamed: Sequence[int]) -> Outlier | None:
    """Rows of the batch that dwarf the rest. If rows are blamed already, it must be those."""
    before = ancestors([origin])
    for value in rows.batch:
        tensor = aten.elements(value)
        if value not in before or tensor is None or not value.dtype.is_floating_point or not tensor.numel():
            continue
        sizes = tensor.abs().nan_to_num(0, 0, 0)
        by_row = sizes.movedim(min(rows.axis, sizes.dim() - 1), 0).reshape(rows.size, -1).amax(1).tolist()
        chosen = set(blamed or [by_row.index(max(by_row))])
        others = max((size for row, size in enumerate(by_row) if row not in chosen), default=None)
        if others is not None and min(by_row[row] for row in chosen) > _OUTLIER * max(1, others):
            at = unravel(int(sizes.argmax()), value.shape)
            return Outlier(sorted(chosen), Element(value, at, float(tensor[at])), others)
    return None


def find_large(origin: Value, rows: Rows) -> Element | None:
    """The largest element of the batch and the weights that the origin was computed from, if it is large."""
    given = [
        value
        for value in ancestors([origin])
        if (value.op.kind is Kind.PARAMETER or value in rows.batch) and value.dtype.is_floating_point
    ]
    sizes = {value: max(-value.summary.min, value.summary.max) for value in given if value.is_finite}
    large = [value for value, size in sizes.items() if size >= _LARGE]
    value = max(large, key=lambda value: (sizes[value], value.op.position), default=None)
    tensor = None if value is None else aten.elements(value)
    if value is None or tensor is None:
        return None
    at = unravel(int(tensor.abs().argmax()), value.shape)
    return Element(value, at, float(tensor[at]))
