"""The record of the data set that is behind a row of the batch."""

from __future__ import annotations

import bisect
import math
import operator
import os
from typing import Any, NamedTuple, Sequence

import torch
from torch.utils.data import ConcatDataset, Subset

from trainstop.pytorch import private
from trainstop.pytorch.origin import aten
from trainstop.pytorch.origin.batches import Batch
from trainstop.pytorch.origin.collation import sample_order
from trainstop.pytorch.origin.rows import Rows, ancestors, is_pick, loader_batch
from trainstop.pytorch.origin.words import phrase
from trainstop.pytorch.trace.model import Value
from trainstop.wire import pb

_MOST_RECORDS = 4096


class Records(NamedTuple):
    origins: Sequence[pb.Origin] = ()
    is_assumed: bool = False  # that collate_fn keeps the order


class Record(NamedTuple):
    dataset: Any  # the innermost, under every Subset and ConcatDataset
    position: int  # in it
    number: int  # in the outermost ConcatDataset, or else the same


def resolve(dataset: Any, key: Any) -> Record | None:
    """None where the sampler's keys are not integers."""
    number = None
    try:
        position = operator.index(key)
        while True:
            # A subclass with a __getitem__ of its own may map its indices in any way.
            reader = getattr(type(dataset), "__getitem__", None)
            if reader is Subset.__getitem__:
                dataset, position = dataset.dataset, operator.index(dataset.indices[position])
            elif reader is ConcatDataset.__getitem__:
                number = position if number is None else number
                part = bisect.bisect_right(dataset.cumulative_sizes, position)
                position -= dataset.cumulative_sizes[part - 1] if part else 0
                dataset = dataset.datasets[part]
            else:
                return Record(dataset, position, position if number is None else number)
    except (TypeError, IndexError):
        return None


def file_of(record: Record) -> str:
    """The sample's own file, in torchvision's folders of pictures and their like. Else the data set's
    class."""
    if any(base.__name__ == "DatasetFolder" for base in type(record.dataset).__mro__):
        return str(os.fspath(record.dataset.samples[record.position][0]))
    if isinstance(record.dataset, torch.Tensor):
        return phrase("tensor_of_shape", shape=list(record.dataset.shape))
    return type(record.dataset).__name__


def find_records(rows: Rows, blamed: Sequence[int], origin: Value) -> Records:
    """There are none if the origin draws on several batches, as either could be meant."""
    before = ancestors([origin])
    sources = [value for value in rows.batch if value in before]
    earlier = ancestors(
        given for value in sources for given in value.op.inputs
    )  # such as the indices that chose it
    sources = [value for value in sources if value not in earlier or loader_batch(value)]
    blamed = blamed[:_MOST_RECORDS]
    batches = {batch for batch in map(loader_batch, sources) if batch is not None}
    if not blamed or len(batches) > 1:
        return Records()
    if batches:
        return _of_loader(batches.pop(), blamed)
    data = [value for value in sources if rows.axis == 0 and not _is_looked_up(value, rows)]
    found = [origins for origins in (_of_tensor(value, blamed) for value in data) if origins]
    agree = len({tuple(each.record for each in origins) for origins in found}) == 1
    return Records(found[0] if agree else ())


def _is_looked_up(value: Value, rows: Rows) -> bool:
    """Whether it is a number for each row from a table, such as a noise schedule, and no part of a data set.

    Labels look the same, but are taken from the same positions as the samples."""
    if math.prod(value.shape) > rows.size or not is_pick(value.op) or len(value.op.inputs) < 2:
        return False

    def positions(of: Value) -> list[int]:
        return [origin.record for origin in _of_tensor(of, range(min(rows.size, _MOST_RECORDS)))]

    samples = [each for each in rows.batch if math.prod(each.shape) > rows.size]
    return bool(samples) and positions(value) not in map(positions, samples)


def _of_loader(batch: Batch, blamed: Sequence[int]) -> Records:
    if batch.indices is None or max(blamed) >= len(batch.indices):
        return Records()
    order = range(len(batch.indices)) if batch.is_stacked or batch.collate is None else sample_order(batch)
    origins = []
    for row in blamed:
        sample = row if order is None else order[row]
        record = None if sample is None else resolve(batch.dataset, batch.indices[sample])
        if record is not None:
            origins.append(
                pb.Origin(row=row, file=file_of(record), record=record.position, number=record.number)
            )
    return Records(origins, is_assumed=order is None and bool(origins))


def _of_tensor(value: Value, blamed: Sequence[int]) -> list[pb.Origin]:
    """For a batch that the script cut out of one large tensor."""
    batch_shape = value.shape
    positions = torch.tensor(blamed, device="cpu")
    while is_pick(value.op) and len(value.op.inputs[0].shape) == len(value.shape):
        picked = _picked(value)
        if picked is None:
            return []
        positions, value = picked[positions], value.op.inputs[0]
    start, shape = _within_base(value)
    positions += start
    if not value.op.is_leaf or shape == batch_shape:
        return []
    file = phrase("tensor_of_shape", shape=list(shape))
    return [
        pb.Origin(row=row, file=file, record=at, number=at) for row, at in zip(blamed, positions.tolist())
    ]


def _within_base(value: Value) -> tuple[int, tuple[int, ...]]:
    """If it was cut from a longer tensor before the step: where it starts there, and that tensor's shape."""
    part = value.op.source
    base = None if part is None else private.base_of(part)
    if part is None or base is None or (base.shape[1:], base.stride()) != (part.shape[1:], part.stride()):
        return 0, value.shape
    return int(part.storage_offset() - base.storage_offset()) // max(1, base.stride(0)), tuple(base.shape)


def _picked(value: Value) -> torch.Tensor | None:
    """For each entry along the first axis, its position in what it was picked from."""
    whole, *keys = value.op.inputs
    given = {key: tensor.cpu() for key, tensor in zip(keys, map(aten.elements, keys)) if tensor is not None}
    if len(given) < len(keys) or len(keys) > 1:
        return None
    given[whole] = torch.arange(whole.shape[0], device="cpu")
    return aten.rerun(value.op, given.__getitem__)[value.index].reshape(-1)
