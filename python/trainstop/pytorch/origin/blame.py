"""Puts a fault down to rows of the batch, and to the records behind them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from trainstop.pytorch.origin import aten
from trainstop.pytorch.origin.rows import Rows, find_rows
from trainstop.pytorch.origin.walk import Taint, Walk
from trainstop.pytorch.trace.model import Kind, Trace


@dataclass
class Blame:
    at: Taint  # the origin, or the batch if the fault came with that
    rows: Rows = field(default_factory=Rows)
    blamed: list[int] = field(default_factory=list)

    @property
    def is_batch(self) -> bool:
        return self.at.value in self.rows.batch and (self.at.op.is_leaf or aten.is_plain_copy(self.at.op))


def micro_batch_of(walk: Walk) -> int:
    """A script may cut every micro-batch out of one tensor, so a bad input counts where it is computed
    with."""
    ops = (taint.op for taint in walk.path if not (taint.op.is_leaf or aten.is_plain_copy(taint.op)))
    return next(ops, walk.origin.op).micro_batch


def find_blame(trace: Trace, walk: Walk) -> Blame:
    origin = walk.origin
    if origin.op.kind in (Kind.PARAMETER, Kind.BUFFER):
        return Blame(origin)
    rows = find_rows(trace, micro_batch_of(walk), origin.value)
    at = origin
    if origin.value not in rows.labels or origin.op.is_leaf:
        # The fault may lie in a whole data set, from which the script then cut the batch.
        at = next((taint for taint in walk.path if taint.value in rows.batch), origin)
    mask, tensor = at.mask(), aten.elements(at.value)
    if (
        mask is not None
        and tensor is not None
        and at.has_nan
        and walk.behind
        and walk.behind[0].is_deliberate
    ):
        mask = mask & tensor.isnan()  # Beside a mask, healthy rows hold Inf too.
    blamed = rows.of(at.value, mask) or _rows_of_loss(at, rows) or rows.sole_source(at.op.forward or at.op)
    return Blame(at, rows, blamed)


def _rows_of_loss(at: Taint, rows: Rows) -> list[int]:
    """A loss that reduces its terms in the same op shows their rows when it is asked not to."""
    op = at.op
    given = {value: aten.elements(value) for value in op.inputs}
    known = {value: tensor for value, tensor in given.items() if tensor is not None}
    if not aten.arguments(op).get("reduction") or at.value.shape or len(known) < len(given):
        return []
    unreduced = replace(op, args=(), kwargs={**aten.arguments(op), "reduction": 0})
    terms = aten.rerun(unreduced, known.__getitem__)[0]
    alike = next((value for value in op.inputs if value.shape == terms.shape and value in rows.labels), None)
    return [] if alike is None else rows.of(alike, ~terms.isfinite())
