"""Finds the batch of a traced step, and tells the rows that given elements belong to."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Iterable, Sequence

import torch

from trainstop.pytorch.origin import aten, layout
from trainstop.pytorch.origin.batches import Batch, batch_of
from trainstop.pytorch.trace.model import Kind, Op, Trace, Value
from trainstop.wire import pb

_PICKS = aten.family("select slice narrow split split_with_sizes unbind index index_select")
_SCATTERS = aten.family("index_add index_reduce scatter_add scatter_reduce")
_DRAWS = aten.family("rand randn randint normal")


@dataclass
class Rows:
    size: int = 0  # 0 where no batch was found
    axis: int = 0  # along which the rows lie in the batch's own tensors
    batch: list[Value] = field(default_factory=list)  # those tensors
    labels: layout.Labels = field(default_factory=dict)

    def of(self, value: Value, mask: torch.Tensor | None) -> list[int]:
        """The rows of the marked elements. Empty if they belong to none."""
        labels = self.labels.get(value)
        if labels is None or mask is None:
            return []
        for axis, size in enumerate(labels.shape):
            mask = mask.any(axis, keepdim=True) if size == 1 else mask
        return [row for row in labels[mask.cpu()].unique().tolist() if row >= 0]

    def sole_source(self, op: Op) -> list[int]:
        """The one row that all of an op's inputs come from, as in a loop over the batch. Else empty."""
        found: set[int] = set()
        waiting, seen = list(op.read), set(op.read)
        while waiting and len(found) < 2:
            value = waiting.pop()
            if value in self.labels:
                found.update(self.labels[value].unique().tolist())
            else:
                waiting += set(value.op.read) - seen
                seen.update(value.op.read)
        return [row for row in found if row >= 0] if len(found) == 1 else []


def find_rows(trace: Trace, micro_batch: int, origin: Value) -> Rows:
    """Of several loaders' batches it takes the one that the origin was computed from."""
    learned = _learned(trace.ops)
    ops = [op for op in trace.ops if op.micro_batch == micro_batch or op not in learned]
    used = ancestors(value for op in ops if op.micro_batch == micro_batch for value in op.outputs)
    ops = [op for op in ops if any(value in used for value in op.outputs)]
    forward = [op for op in ops if op.phase == pb.PHASE_FORWARD or op.is_leaf]
    nearest = _nearest_batches(op for op in forward if op not in learned)
    # Memory that weights are only written into, as when their shards are gathered, feeds nothing.
    readers = (op for op in forward if op in learned and op.kind is not Kind.OVERLAY)
    fed = [nearest[value] for op in readers for value in _fed(op) if value in nearest and value in op.read]
    loaded, before = list(filter(loader_batch, fed)), ancestors([origin])
    main = next(iter([value for value in loaded if value in before] or loaded or fed), None)
    if main is None:
        return Rows()
    candidates = set(nearest.values())

    def reach(axis: int) -> int:
        labelled = _label(forward, candidates, main.shape[axis], axis, is_strict=True).labels
        return sum(value.op in learned for value in labelled)

    # Nothing but a loss mixes the rows of a batch, while a model mixes along time and features. So the
    # batch's axis is the one whose labels last longest. A lone sample, with no such axis, loses them at the
    # first layer.
    reaches = {axis: reach(axis) for axis in _possible_axes(main)}
    axis = max(reaches, key=reaches.__getitem__, default=None)
    if axis is None or not (reaches[axis] or loader_batch(main)):
        return Rows()
    return _label(ops, candidates, main.shape[axis], axis, is_strict=False)


def ancestors(values: Iterable[Value]) -> set[Value]:
    """With the values themselves."""
    found = set(values)
    waiting = list(found)
    while waiting:
        fresh = set(waiting.pop().op.inputs) - found
        found |= fresh
        waiting += fresh
    return found


def loader_batch(value: Value) -> Batch | None:
    return batch_of(value.op.source) if value.op.is_leaf else None


def is_pick(op: Op) -> bool:
    """Whether the script's loop takes some entries along a tensor's first axis, as one does to make a
    batch."""
    if op.module or aten.name(op) not in _PICKS:
        return False
    if aten.name(op) == "index":
        key = op.args[1][0]
        return key is not None and key.dtype not in (torch.bool, torch.uint8)
    return bool(
        aten.arguments(op).get("dim") == 0 and op.outputs and op.outputs[0].shape != op.inputs[0].shape
    )


def _fed(op: Op) -> list[Value]:
    """Its inputs. Bags have a row for each offset, so those come before their keys."""
    return op.inputs[2::-1] if aten.name(op) in aten.BAGS else op.inputs


def _learned(ops: Sequence[Op]) -> set[Op]:
    """Those that depend on a parameter."""
    learned: set[Op] = set()
    for op in ops:
        is_gradient = op.phase != pb.PHASE_FORWARD and not op.is_leaf
        if op.kind is Kind.PARAMETER or is_gradient or any(value.op in learned for value in op.inputs):
            learned.add(op)
    return learned


def _nearest_batches(data: Iterable[Op]) -> dict[Value, Value]:
    """For each value that depends on no parameter, the latest one before it that may be a batch."""
    nearest: dict[Value, Value] = {}
    for op in data:
        source = next((nearest[value] for value in op.inputs if value in nearest), None)
        is_loaded = source is not None and loader_batch(source) is not None
        is_drawn = source is None and not op.module and aten.name(op) in _DRAWS
        is_new = aten.is_given(op) or is_drawn or (not is_loaded and (is_pick(op) or _is_gathering(op)))
        for value in op.outputs:
            if is_new and value.shape:
                nearest[value] = value
            elif source is not None:
                nearest[value] = source
    return nearest


def _is_gathering(op: Op) -> bool:
    """Whether the script's loop makes a first axis: by stacking samples, or by folding a run of tokens."""
    name = "" if op.module else aten.name(op)
    if name in ("stack", "cat"):
        are_samples = name == "stack" or all(value.shape[:1] == (1,) for value in op.inputs)
        return are_samples and aten.arguments(op)["dim"] == 0
    return name in aten.RESHAPES and op.outputs[0].shape[:1] < op.inputs[0].shape[:1]


def _possible_axes(main: Value) -> list[int]:
    axes = list(range(min(2, len(main.shape))))
    batch = loader_batch(main)
    if batch is None or batch.indices is None:
        return axes
    fitting = [axis for axis in axes if main.shape[axis] == len(batch.indices)]
    return fitting[:1] if batch.is_stacked else fitting


def _label(ops: Sequence[Op], candidates: set[Value], size: int, axis: int, *, is_strict: bool) -> Rows:
    rows = Rows(size, axis)
    for op in ops:
        layout.follow(op, rows.labels, is_strict=is_strict)
        _borrow_labels(op, rows.labels)
        for value in op.outputs:
            # Beside sequences that have time first, the labels of whole sequences have just the batch's axis.
            own = min(axis, len(value.shape) - 1)
            if value in candidates and value.shape[own] == size and size:
                rows.labels[value] = layout.along(own, value.shape)
                rows.batch.append(value)
            elif value not in rows.labels and _is_scattered_back(op, rows):
                rows.labels[value] = layout.along(0, value.shape)
    return rows


def _is_scattered_back(op: Op, rows: Rows) -> bool:
    """Whether it sums what came from the rows into one place for each, as a graph's messages are."""
    if aten.name(op) not in _SCATTERS or rows.axis or aten.arguments(op)["dim"]:
        return False
    return op.outputs[0].shape[:1] == (rows.size,) and op.inputs[-1] in rows.labels


def _borrow_labels(op: Op, labels: layout.Labels) -> None:
    """A gradient is laid out as the value that it is of. This brings rows back after a loss has summed
    them away."""
    if op.forward is None:
        return
    sides = [*op.forward.inputs, *op.forward.outputs]
    for output in op.outputs:
        alike = [value for value in sides if value.shape == output.shape]
        if output not in labels and alike and all(value in labels for value in alike):
            labels[output] = labels[alike[0]]
