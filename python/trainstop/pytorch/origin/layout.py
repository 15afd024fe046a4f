"""Follows the batch's rows through a step, so that an element of any tensor can be put down to its row.

Shapes alone would mislead: 16 channels look like a batch of 16, and rows get flattened or moved behind
the time axis. So each value gets labels: a small tensor that broadcasts to it and holds each element's
row, or -1. A value whose elements mix rows, or belong to none, has no labels.
"""

from __future__ import annotations

import math
from typing import Dict, Sequence

import torch

from trainstop.pytorch.origin import aten
from trainstop.pytorch.trace.model import Kind, Op, Value

Labels = Dict[Value, torch.Tensor]

_NO_ROW = -1
_MASK_SELECTED = (torch.bool, torch.uint8)


def along(axis: int, shape: tuple[int, ...]) -> torch.Tensor:
    """The labels of a batch whose rows lie along that axis."""
    sizes = [size if i == axis else 1 for i, size in enumerate(shape)]
    return torch.arange(shape[axis], dtype=torch.int32, device="cpu").reshape(sizes)


def follow(op: Op, labels: Labels, *, is_strict: bool = False) -> None:
    """Adds the labels of the op's outputs.

    An element that pairs two rows, as in a matrix of similarities, counts as the first's, unless
    `is_strict`."""
    if not any(value in labels for value in op.inputs):
        return
    name = aten.name(op)
    found: Sequence[torch.Tensor | None]
    if op.kind is Kind.ALIAS:
        found = [labels.get(value) for value in op.inputs]
    elif name in aten.RESHAPES:
        found = [_reshaped(labels[op.inputs[0]], op.inputs[0].shape, op.outputs[0].shape)]
    elif name in aten.MOVES or name == "embedding":
        found = _moved(op, labels)
    elif name == "pack_padded_sequence":
        time = int(aten.arguments(op)["batch_first"])
        is_along_time = op.inputs[0] not in labels or labels[op.inputs[0]].shape[time] > 1
        found = [] if is_along_time else _moved(op, labels)[:1]
    elif name in aten.BAGS:
        found = [_of_bags(op, labels)]
    elif name in aten.PRODUCTS:
        found = [_of_product(op, labels, is_strict)]
    elif aten.is_pointwise(op):
        found = [_merged([labels[value] for value in op.inputs if value in labels], is_strict)] * len(
            op.outputs
        )
    else:
        found = [_kept(op, output, labels) for output in op.outputs]
    for output, rows in zip(op.outputs, found):
        if rows is not None and rows.numel() and aten.broadcasts(tuple(rows.shape), output.shape):
            labels[output] = rows.reshape((1,) * (len(output.shape) - rows.dim()) + tuple(rows.shape))


def _compact(rows: torch.Tensor) -> torch.Tensor:
    """Drops every axis along which the row stays the same. Padding and the like join the row that they
    are in."""
    if not rows.numel():
        return rows
    rows = rows[tuple(slice(None) if stride else slice(1) for stride in rows.stride())]
    for axis in reversed(range(rows.dim())):
        highest = rows.amax(axis, keepdim=True)
        if bool(((rows == highest) | (rows == _NO_ROW)).all()):
            rows = highest
    return rows


def _merged(parts: Sequence[torch.Tensor], is_strict: bool) -> torch.Tensor | None:
    rows, *others = sorted(parts, key=lambda part: min(_varying(part), default=math.inf) - part.dim())
    for other in others:
        if not ((rows != other) & (rows != _NO_ROW) & (other != _NO_ROW)).any():
            rows = torch.maximum(rows, other)
        elif is_strict:
            return None
    return rows


def _varying(rows: torch.Tensor) -> list[int]:
    return [axis for axis, size in enumerate(rows.shape) if size > 1]


def _reshaped(rows: torch.Tensor, before: tuple[int, ...], after: tuple[int, ...]) -> torch.Tensor | None:
    if math.prod(before) != math.prod(after) or not math.prod(before):
        return None
    # The trailing elements that share a row need not be spelled out.
    split = max(_varying(rows), default=-1) + 1
    run = math.prod(before[split:])
    cut = next(i for i in range(len(after) + 1) if run % math.prod(after[i:]) == 0)
    leading = rows.reshape(rows.shape[:split]).expand(before[:split]).reshape(-1, 1)
    spelled = leading.expand(-1, run // math.prod(after[cut:]))
    return _compact(spelled.reshape(after[:cut] + (1,) * (len(after) - cut)))


def _moved(op: Op, labels: Labels) -> Sequence[torch.Tensor | None]:
    data = list(op.args[0]) if isinstance(op.args[0], (list, tuple)) else [op.args[0]]
    if not any(value in labels for value in data):
        return [_of_lookup(op, labels)]
    choosers = {value: aten.elements(value) for value in op.inputs if value not in data}
    given = {value: tensor.cpu() for value, tensor in choosers.items() if tensor is not None}
    if len(given) < len(choosers) or aten.name(op) == "embedding":
        return []
    none = torch.tensor(_NO_ROW, dtype=torch.int32, device="cpu")
    given.update({value: labels.get(value, none).expand(value.shape) for value in data})
    try:
        return [_compact(rows) for rows in aten.rerun(op, given.__getitem__)]
    except (RuntimeError, IndexError):
        return []


def _of_lookup(op: Op, labels: Labels) -> torch.Tensor | None:
    """What is looked up in a table belongs to the row that asked for it."""
    name, key = aten.name(op), op.inputs[-1]
    if (
        len(op.inputs) != 2
        or key.dtype in _MASK_SELECTED
        or name not in ("embedding", "index", "gather", "take")
    ):
        return None
    if op.outputs[0].shape[: len(key.shape)] != key.shape or (name == "index" and op.args[1][0] is None):
        return None
    return labels[key].reshape(tuple(labels[key].shape) + (1,) * (len(op.outputs[0].shape) - len(key.shape)))


def _of_bags(op: Op, labels: Labels) -> torch.Tensor | None:
    """A bag belongs to the row of its offset, or else to that of its first key."""
    keys, offsets = op.inputs[1:3]
    if offsets in labels:
        return labels[offsets][:, None]
    starts = aten.elements(offsets)
    if keys not in labels or starts is None or not len(starts) or int(starts.max()) >= keys.shape[0]:
        return None
    return labels[keys].expand(keys.shape)[starts.cpu().long(), None]


def _of_product(op: Op, labels: Labels, is_strict: bool) -> torch.Tensor | None:
    left, right = [value for value in op.args if isinstance(value, Value)][-2:]
    is_matrix = len(right.shape) > 1
    parts = []
    if left in labels:
        if labels[left].shape[-1] > 1:
            return None
        parts.append(labels[left] if is_matrix else labels[left][..., 0])
    if right in labels and is_matrix and labels[right].shape[-2] == 1:
        parts.append(labels[right])
    elif right in labels and not (
        parts and len(right.shape) == 2
    ):  # or it is a weight that only looks like rows
        return None
    return _merged(parts, is_strict) if parts else None


def _kept(op: Op, output: Value, labels: Labels) -> torch.Tensor | None:
    """For any other op: rows that it does not work along, and that stay where they were."""
    name = aten.name(op)
    first = next((value for value in op.inputs if value in labels and value.shape), None)
    if first is None or "embedding" in name:
        return None
    rows, rank = labels[first], len(first.shape)
    varying = _varying(rows)
    axes = aten.worked_axes(op, rank)
    if "ctc_loss" in name:
        return rows.reshape(-1) if varying == [1] and output.index == 0 and len(output.shape) == 1 else None
    if "rnn" in name:
        axes = [1 if aten.arguments(op).get("batch_first") and "mkldnn" not in name else 0, 2]
    elif aten.is_attention(op):
        axes = [rank - 2, rank - 1]
    elif name.startswith("convolution") or name.startswith("nll_loss"):
        axes = list(range(1, rank))
    if axes is not None and set(axes) & set(varying):
        return None
    if axes and "dim" in aten.arguments(op) and len(output.shape) == rank - len(axes):
        return rows.reshape([size for axis, size in enumerate(rows.shape) if axis not in axes])
    if len(output.shape) == rank and all(output.shape[axis] == first.shape[axis] for axis in varying):
        is_weight = name == "convolution_backward" and output.index > 0
        return None if is_weight else rows
    split = max(varying, default=0) + 1
    is_statistic = "batch_norm" in name or name.endswith(
        "backward"
    )  # one for each channel, or a weight's gradient
    if is_statistic or output.shape[:split] != first.shape[:split]:
        return None
    return rows.reshape(tuple(rows.shape[:split]) + (1,) * (len(output.shape) - split))
