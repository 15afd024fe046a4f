"""The way back from damage to its origin, through just those NaN and Inf elements that did the harm."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Sequence

import torch

from trainstop.pytorch.origin import aten
from trainstop.pytorch.origin.reach import reach
from trainstop.pytorch.trace.model import Kind, Op, Trace, Value
from trainstop.wire import pb


@dataclass(eq=False)
class Taint:
    """The elements of a value that are not finite and that the damage was computed from."""

    value: Value
    has_nan: bool
    part: torch.Tensor | None = None  # None for all that are not finite, which saves a mask for most values
    sources: list[Taint] = field(default_factory=list)  # the inputs that spoiled it
    source: Taint | None = None  # the one of those to follow
    root: Value | None = None  # where following them ends
    is_deliberate: bool = False  # it is only the Inf of a mask

    @property
    def op(self) -> Op:
        return self.value.op

    def mask(self) -> torch.Tensor | None:
        """None if the value's elements are not at hand."""
        tensor = aten.elements(self.value)
        return self.part if self.part is not None or tensor is None else _non_finite(tensor)


@dataclass
class Walk:
    path: list[Taint]  # from the origin to the damage
    behind: list[Taint]  # from a mask, or an Inf that the forward pass survived, up to the origin's input
    is_rough: bool  # it chose between inputs without their elements

    @property
    def origin(self) -> Taint:
        return self.path[0]


def _non_finite(tensor: torch.Tensor) -> torch.Tensor:
    """In two passes, where isfinite takes five."""
    return (tensor - tensor).isnan()


def is_mask(value: Value) -> bool:
    """Whether the Inf that starts at this value was put there on purpose."""
    op, summary = value.op, value.summary
    if summary.nan or op.is_uninitialised or value.injected:
        return False
    if op.kind is Kind.CONSTANT and not aten.is_given(op):
        return True
    if op.is_leaf:
        # An input may be logarithms with a -Inf among them. As a mask it would hold one other value at most.
        is_data = aten.is_given(op) and summary.max > summary.min
        return not (summary.positive_inf or summary.max > 0 or is_data)
    return aten.name(op) not in ("mul", "div") and any(map(math.isinf, aten.numbers(op)))


def walk_back(trace: Trace, damage: Sequence[Value]) -> Walk:
    """Of several damaged values it takes the one whose origin came first."""
    return walk_from(trace, [Taint(value, bool(value.summary.nan)) for value in damage])


def walk_from(trace: Trace, starts: Sequence[Taint]) -> Walk:
    damage = [taint.value for taint in starts]
    taints = _sweep(trace, starts)
    for taint in sorted(taints.values(), key=lambda taint: taint.op.position):
        taint.source = max(taint.sources, key=_suspicion, default=None)
        taint.root = taint.source.root if taint.source else taint.value
        is_from_mask = all(s.is_deliberate for s in taint.sources) if taint.sources else is_mask(taint.value)
        taint.is_deliberate = is_from_mask and not taint.has_nan
    path = [min((taints[value] for value in damage), key=_age)]
    while path[-1].source is not None:
        path.append(path[-1].source)
    path.reverse()
    start = _origin_on(path)
    is_rough = any(len(taint.sources) > 1 and taint.value.tensor is None for taint in path)
    return Walk(path[start:], path[:start], is_rough)


def _sweep(trace: Trace, starts: Sequence[Taint]) -> dict[Value, Taint]:
    """Like a backward pass, but it carries sets of elements."""
    taints = {taint.value: taint for taint in starts}
    for op in reversed(trace.ops):
        spoiled = [taints[value] for value in op.outputs if value in taints and not value.injected]
        suspects = [value for value in dict.fromkeys(op.read) if not value.is_finite] if spoiled else []
        if not suspects:
            continue
        masks = {taint.value: taint.mask() for taint in spoiled}
        wanted = {value: mask for value, mask in masks.items() if mask is not None}
        read = reach(op, wanted) if len(wanted) == len(masks) else {}
        found = (_spoil(taints, value, read.get(value)) for value in suspects)
        sources = [taint for taint in found if taint is not None]
        for taint in spoiled:
            copied = op.inputs[taint.value.index] if op.kind is Kind.ALIAS else None
            taint.sources = [source for source in sources if copied in (None, source.value)]
    return taints


def _spoil(taints: dict[Value, Taint], value: Value, read: torch.Tensor | None) -> Taint | None:
    """Adds the bad ones among the elements that were read to the value's taint. None if there are none."""
    tensor = aten.elements(value)
    part, has_nan = None, bool(value.summary.nan)
    if read is not None and tensor is not None:
        bad = _non_finite(tensor)
        part = bad & read.to(bad.device)
        if not part.any():
            return None
        has_nan = has_nan and bool((tensor.isnan() & part).any())
        part = None if torch.equal(part, bad) else part
    taint = taints.setdefault(value, Taint(value, has_nan, part))
    taint.has_nan |= has_nan
    taint.part = None if part is None or taint.part is None else taint.part | part
    return taint


def _age(taint: Taint) -> int:
    return (taint.root or taint.value).op.position


def _suspicion(taint: Taint) -> tuple[bool, bool, bool, bool, int]:
    is_stale = (taint.root or taint.value).op.is_uninitialised
    return (
        not is_stale,
        taint.has_nan,
        not taint.is_deliberate,
        taint.op.phase == pb.PHASE_BACKWARD,
        -_age(taint),
    )


def _origin_on(path: list[Taint]) -> int:
    """Mostly the start. But a mask is no fault, and nor is an Inf that the forward pass made and survived."""
    first = path[0]
    if first.is_deliberate:
        harmed = [i for i, taint in enumerate(path) if taint.has_nan or taint.op.phase == pb.PHASE_BACKWARD]
        users = [i for i, taint in enumerate(path) if i and not aten.is_plain_copy(taint.op)]
        combiners = [i for i in users if not aten.is_pointwise(path[i].op)]
        return next(iter(harmed[:1] if harmed and harmed[0] else combiners or users), 0)
    if aten.name(first.op) == "scalar_tensor" and len(path) > 1:
        return 1  # It only wraps a number for the op that chooses it.
    if not first.op.is_leaf and not first.value.injected:
        for i, taint in enumerate(path):
            if taint.op.phase == pb.PHASE_BACKWARD and (i == 0 or not aten.is_plain_copy(taint.op)):
                return i
            if taint.has_nan:
                break
    return 0
