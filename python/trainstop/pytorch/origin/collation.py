"""Finds the order in which a script's own collate_fn puts its samples. Many sort them by length.

That takes reading the samples again, which may draw random numbers or open files. So it is done in a forked
child, as a DataLoader's worker would do it, and the job keeps no trace of it.
"""

from __future__ import annotations

import contextlib
import json
import os
import select
import signal
import time
import warnings
from typing import Any, Sequence

import torch

from trainstop.probe.descriptors import unshare_descriptors
from trainstop.pytorch.equality import are_equal
from trainstop.pytorch.origin.batches import Batch, tensors_in

_PATIENCE = 10.0  # seconds
_MOST_SAMPLES = 4096


def sample_order(batch: Batch) -> Sequence[int | None] | None:
    """For each row, which of the batch's samples it is, or None. None in all if that could not be tried."""
    if not hasattr(os, "fork") or batch.is_stream or len(batch.indices or ()) > _MOST_SAMPLES:
        return None
    reader, writer = os.pipe()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of forking beside threads
            child = os.fork()
        if child == 0:
            _answer(batch, writer)
    except OSError:
        os.close(reader)
        return None
    finally:
        os.close(writer)
    try:
        order: list[int | None] | None = json.loads(_read_all(reader))
        return order
    except ValueError:
        return None
    finally:
        os.close(reader)
        with contextlib.suppress(OSError):  # A script that ignores SIGCHLD has no children to wait for.
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


def _read_all(reader: int) -> bytes:
    deadline, text = time.monotonic() + _PATIENCE, b""
    poll = select.poll()
    poll.register(reader, select.POLLIN)
    while poll.poll(max(0.0, deadline - time.monotonic()) * 1000) and (part := os.read(reader, 1 << 16)):
        text += part
    return text


def _answer(batch: Batch, writer: int) -> None:
    try:
        unshare_descriptors(kept=writer)
        torch.set_num_threads(1)
        with open(writer, "w") as out:
            json.dump(_find_order(batch), out)
    finally:
        os._exit(0)


def _find_order(batch: Batch) -> list[int | None] | None:
    if batch.collate is None or batch.indices is None:
        return None
    collate, size = batch.collate, len(batch.indices)
    read_many = getattr(batch.dataset, "__getitems__", None)
    samples: list[Any] = (
        read_many(list(batch.indices)) if read_many else [batch.dataset[i] for i in batch.indices]
    )

    def rows_of(chosen: list[Any]) -> list[torch.Tensor]:
        """Each tensor that has a row for every sample, rows first."""
        tensors = tensors_in(collate(list(chosen)))
        return [t.movedim(t.shape.index(size), 0) for t in tensors if size in t.shape[:2]]

    straight, turned = rows_of(samples), rows_of(samples[1:] + samples[:1])
    telling = [(a, b) for a, b in zip(straight, turned) if not are_equal(a, a.roll(-1, 0))]
    if any(_has_turned(a, b) for a, b in telling):
        return list(range(size))
    # A batch of copies of one sample shows what that sample's row begins with. The real batch is the witness.
    actual = [t.movedim(t.shape.index(size), 0) for t in batch.tensors() if size in t.shape[:2]]
    alone = [[tensor[0] for tensor in rows_of([sample] * size)] for sample in samples]
    order: list[int | None] = []
    for row in range(size):
        fits = [
            i
            for i, parts in enumerate(alone)
            if actual and all(any(_begins(tensor[row], part) for part in parts) for tensor in actual)
        ]
        order.append(fits[0] if len(fits) == 1 else None)
    return order


def _has_turned(straight: torch.Tensor, turned: torch.Tensor) -> bool:
    """Whether each row has moved up by one. Random masking may have changed part of it."""
    if straight.shape != turned.shape:
        return False
    rolled = straight.roll(-1, 0)
    moved, stayed = ((rows == turned).reshape(len(turned), -1).sum(1) for rows in (rolled, straight))
    return are_equal(rolled, turned) or bool((moved > stayed).all())


def _begins(row: torch.Tensor, part: torch.Tensor) -> bool:
    """Whether the row is the part, with any padding after it."""
    return row.dim() == part.dim() and are_equal(row[tuple(slice(size) for size in part.shape)], part)
