"""Watches DataLoaders: notes the indices behind each batch, and leaves out the records that a user has
skipped.

The sampler runs in the job's own process, whatever the workers do, so its indices are taken there.
"""

from __future__ import annotations

import functools
import weakref
from typing import Any, Callable, Sequence

import torch
from torch.utils.data import IterableDataset

from trainstop.probe.refusal import Refusal, Status
from trainstop.pytorch.origin.batches import Batch, live_batches
from trainstop.pytorch.origin.records import Record, file_of, resolve
from trainstop.pytorch.private import LoaderPass
from trainstop.shield import report_fault, shielded
from trainstop.wire import pb

_PART, _CONSEQUENCE = "watching DataLoaders", "Incidents will name rows, but not their records"

_drawn: weakref.WeakKeyDictionary[Any, dict[int, Any]] = (
    weakref.WeakKeyDictionary()
)  # by iterator, then by task
_left_out: dict[tuple[int, int], Record] = {}  # by the data set's id, which the record keeps in use


@functools.lru_cache(maxsize=None)
def watch_loaders() -> None:
    """Only the first call does anything."""
    with shielded(_PART, _CONSEQUENCE):
        for kind in LoaderPass.classes():
            draw, fetch = getattr(kind, LoaderPass.DRAW), getattr(kind, LoaderPass.FETCH)
            setattr(kind, LoaderPass.DRAW, _drawing(draw))
            setattr(kind, LoaderPass.FETCH, _fetching(fetch))


def _drawing(draw: Callable[[Any], Any]) -> Callable[[Any], Any]:
    @functools.wraps(draw)
    def noted(iterator: Any) -> Any:
        while True:
            keys = draw(iterator)
            try:
                state = LoaderPass(iterator)
                if _left_out and isinstance(keys, list) and keys:
                    keys = [key for key in keys if not _is_left_out(state.dataset, key)]
                    if not keys:
                        continue
                if state.next_task == 0:  # Persistent workers begin each epoch with the same iterator.
                    _drawn.pop(iterator, None)
                _drawn.setdefault(iterator, {})[state.next_task] = list(keys) if type(keys) is list else keys
            except Exception as error:
                report_fault(_PART, _CONSEQUENCE, error)
            return keys

    return noted


def _fetching(fetch: Callable[[Any], Any]) -> Callable[[Any], Any]:
    @functools.wraps(fetch)
    def noted(iterator: Any) -> Any:
        data = None
        try:
            data = fetch(iterator)
            return data
        finally:
            try:
                _note(iterator, data)
            except Exception as error:
                report_fault(_PART, _CONSEQUENCE, error)

    return noted


def _note(iterator: Any, data: object) -> None:
    state, drawn = LoaderPass(iterator), _drawn.get(iterator, {})
    # Workers may answer in any order. The task that this batch answers is the one that is no longer open.
    closed = [drawn.pop(task) for task in list(drawn) if task not in state.open_tasks]
    keys = closed[0] if len(closed) == 1 else None
    if isinstance(keys, torch.Tensor) or hasattr(keys, "__array__"):
        keys = keys.tolist()  # type: ignore[union-attr]
    if not isinstance(keys, (list, tuple, range)):
        keys = None
    elif isinstance(state.dataset, IterableDataset):
        # Each of several workers has a stream of its own, and a position in one of those would mislead.
        keys = range(state.given * len(keys), (state.given + 1) * len(keys)) if state.workers < 2 else None
    Batch(state.dataset, keys, state.collate).claim(data)


def _is_left_out(dataset: Any, key: Any) -> bool:
    record = resolve(dataset, key)
    return record is not None and (id(record.dataset), record.position) in _left_out


def skip_records(names: Sequence[pb.RecordName]) -> None:
    """Completes the names, and leaves the records out of every batch that is drawn from now on.

    A name is looked for in the batches that are in use, since two data sets may well be of one class."""
    records = [
        record
        for batch in live_batches()
        if batch.indices is not None and not batch.is_stream
        for record in (resolve(batch.dataset, key) for key in batch.indices)
        if record is not None
    ]
    found = [_find(name, records) for name in names]
    for name, record in zip(names, found):
        name.file, name.record, name.number = file_of(record), record.position, record.number
        _left_out[id(record.dataset), record.position] = record


def _find(name: pb.RecordName, records: Sequence[Record]) -> Record:
    if not records:
        raise Refusal(
            Status.UNSUPPORTED,
            "records can be left out only of a DataLoader that reads its data set by index, and no "
            "such batch is in use. Type skip to drop the whole step",
        )
    named = [record for record in records if file_of(record).endswith(name.file)]
    fitting = [record for record in named if (record.position if name.file else record.number) == name.record]
    datasets = {id(record.dataset): record.dataset for record in fitting or named}
    typed = f"{name.file}:{name.record}" if name.file else str(name.record)
    if len(datasets) != 1 or not (fitting or all(record.position == record.number for record in named)):
        known = ", ".join(sorted({type(record.dataset).__name__ for record in records}))
        raise Refusal(Status.INVALID, f"{typed} names no single record of the data sets in use: {known}")
    dataset = datasets.popitem()[1]
    if not fitting and hasattr(dataset, "__len__") and not 0 <= name.record < len(dataset):
        raise Refusal(Status.INVALID, f"there is no record {typed}: the data set has {len(dataset)}")
    return fitting[0] if fitting else Record(dataset, name.record, name.record)
