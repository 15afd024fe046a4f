"""Decides how long entries live, so that the tape's memory stays flat whatever the script does.

- An entry that is part of an autograd graph hangs from its live results, as that graph does.
- Any other (preparing a batch, a teacher, an evaluation) waits in a queue of bounded size, and is cut when it
  leaves it. Whatever differentiable entry took its result has kept that, and starts from there.
- A backward pass pins all that it depends on, until an optimiser steps or its gradients are zeroed.
"""

from __future__ import annotations

import collections
import weakref
from typing import AbstractSet, Iterator

import torch

from trainstop.pytorch import private
from trainstop.pytorch.tape.entry import Entry, Kind, Loss, Overwritten, Result, ancestry
from trainstop.pytorch.tape.modules import BufferCopy

QUEUE_BYTES = 16 << 20
_HEAVIEST = QUEUE_BYTES // 4  # what one entry counts for at most, so that a large batch still has a history
PINNED_BYTES = 256 << 20  # of earlier micro-batches
COPY_BYTES = 8 << 20  # of leaves that are about to be overwritten, in one step
MOST_DIFFERENTIABLE = 100_000
MOST_PASSES = 4096
OLDEST = 16  # steps of other optimisers


class Ledger:
    def __init__(self) -> None:
        self.results: dict[int, Result] = {}  # by the id of a live tensor
        self.overwritten: dict[int, Overwritten] = {}  # by the id of a live storage
        self.roots: list[Entry] = []  # the backward passes, and what has changed gradients since the first
        self.losses: list[Loss] = []
        self.buffers: dict[tuple[int, str], BufferCopy] = {}  # the earliest copy of each
        self.emptied: set[int] = set()  # the ids of weights whose gradients the script has cleared by hand
        # With no backward pass, as after `autograd.grad`: the call that last set each weight's gradient.
        self.assigned: dict[int, Entry] = {}
        self.has_copied_gradients = False  # as a script does to combine those of several losses
        self.passes = 0
        self.dropped_passes = 0
        self.copy_allowance = COPY_BYTES
        self.queue: collections.deque[tuple[Entry, int]] = collections.deque()
        self._queued_bytes = 0
        self._pinned: collections.deque[tuple[list[Entry], int]] = collections.deque()  # for each pass
        self._pinned_bytes = 0
        self._first_pass: Entry | None = None  # until it is pinned
        self._differentiable: list[weakref.ref[Entry]] = []
        self._sweep_at = 1024
        results, overwritten = self.results, self.overwritten
        self._on_tensor_death = lambda result: results.pop(result.key, None)
        self._on_storage_death = lambda record: overwritten.pop(record.key, None)

    # --- Adding

    def add(self, entry: Entry) -> None:
        if entry.differentiable:
            self._differentiable.append(weakref.ref(entry))
            if len(self._differentiable) > self._sweep_at:
                self._sweep()
            if not entry.states:
                return
        # Modules wait here in any case: what they computed may live on in a buffer or an attribute alone.
        size = min(entry.size, _HEAVIEST)
        self.queue.append((entry, size))
        self._queued_bytes += size
        while self._queued_bytes > QUEUE_BYTES:
            self._pin_first_pass()
            oldest, size = self.queue.popleft()
            self._queued_bytes -= size
            if not (oldest.differentiable or oldest.pinned):
                oldest.cut()

    def add_result(self, tensor: torch.Tensor, entry: Entry, position: int) -> None:
        result = Result(tensor, self._on_tensor_death)
        result.key, result.entry, result.position = id(tensor), entry, position
        self.results[result.key] = result

    def add_write(
        self, storage: torch.UntypedStorage, entry: Entry, before: torch.UntypedStorage | None
    ) -> None:
        record = self.overwritten.get(id(storage))
        if record is None:
            record = self.overwritten[id(storage)] = Overwritten(storage, self._on_storage_death)
            record.key, record.before = id(storage), before
        record.last = entry

    def add_root(self, entry: Entry) -> None:
        self.roots.append(entry)
        is_first = entry.kind is Kind.BACKWARD and not self.passes
        self.passes += entry.kind is Kind.BACKWARD
        # Most steps have one pass, and end before anything could be cut. Clipping depends on nothing.
        if is_first:
            self._pin_first_pass()
            self._first_pass = entry
        elif entry.inputs or entry.kind is Kind.BACKWARD:
            self._pin_first_pass()
            self._pin(entry)

    def _pin_first_pass(self) -> None:
        entry, self._first_pass = self._first_pass, None
        if entry is not None and not entry.is_cut:
            self._pin(entry)

    def _pin(self, entry: Entry) -> None:
        fresh = ancestry([entry], _is_pinned)
        size = 0
        for each in fresh:
            each.pinned = True
            size += each.size
        if entry.kind is Kind.BACKWARD:
            self._pinned.append((fresh, size))
            self._pinned_bytes += size
            while self._pinned_bytes - size > PINNED_BYTES or len(self._pinned) > MOST_PASSES:
                self._drop_earliest_pass()

    def _drop_earliest_pass(self) -> None:
        entries, size = self._pinned.popleft()
        self._pinned_bytes -= size
        self.dropped_passes += 1
        for entry in entries:
            entry.cut()
        while self.roots and (self.roots[0].is_cut or self.roots[0].kind is not Kind.BACKWARD):
            del self.roots[0]
        del self.losses[:-MOST_PASSES]

    def _sweep(self) -> None:
        alive = list(self._live_differentiable())
        for entry in alive[:-MOST_DIFFERENTIABLE]:
            entry.cut()
        self._differentiable = [weakref.ref(entry) for entry in alive[-MOST_DIFFERENTIABLE:]]
        self._sweep_at = 2 * len(self._differentiable) + 1024

    # --- Finding

    def _live_differentiable(self) -> Iterator[Entry]:
        for reference in self._differentiable:
            entry = reference()
            if entry is not None and not entry.is_cut:
                yield entry

    def maker_of(self, node_number: int) -> Entry | None:
        """The module in which an autograd node was made."""
        for entry, _ in reversed(self.queue):
            if entry.first_node <= node_number < entry.last_node:
                return entry
        for entry in self._live_differentiable():
            if entry.first_node <= node_number < entry.last_node:
                return entry
        return None

    def last_write(self, tensor: torch.Tensor) -> Overwritten | None:
        return self.overwritten.get(id(private.storage_of(tensor)))

    def assigned_losses(self) -> list[Loss]:
        """Those behind the assigned gradients. Any other use of `autograd.grad` is no part of the update."""
        if not self.assigned:
            return []
        live = [entry for entry in self.assigned.values() if not all(map(self._is_cleared, entry.weights()))]
        edits = ancestry(live, lambda entry: bool(entry.differentiated))
        passes = {source.number: source for entry in edits for source in entry.sources()}
        return [
            Loss(value, entry, entry.micro_batch, *entry.place)
            for _, entry in sorted(passes.items())
            for value in entry.differentiated
        ]

    def _is_cleared(self, weight: torch.Tensor) -> bool:
        if weight.grad is None:
            return True
        write = self.last_write(weight.grad)
        return write is not None and not write.last.is_cut and write.last.function is torch.Tensor.zero_

    def for_replay(self) -> list[Entry]:
        """The roots, and the modules that may have damaged a buffer without touching a loss."""
        learners = [entry for entry, _ in self.queue if any(state.buffers for state in entry.states)]
        return [*self.roots, *self.assigned.values(), *learners]

    # --- Forgetting

    def forget(self, changed: AbstractSet[int] | None) -> None:
        """Cuts what was computed from these parameters, which are given by id. None stands for all."""
        self.has_copied_gradients = False
        survivors = []
        for reference in self._differentiable:
            entry = reference()
            if entry is None or entry.is_cut:
                continue
            if changed is None or _is_stale(entry, changed):
                entry.cut()
            else:
                survivors.append(entry)
        if changed is None or not survivors:
            self._clear()
            return
        others = ancestry([*survivors, *(entry for entry, _ in self.queue)])
        for entry in others:
            if not entry.differentiable and _is_stale(entry, changed):
                entry.cut()
        self._keep_passes([root for root in self._backward_roots() if _has_gradients(root, changed)])
        self._differentiable = [weakref.ref(entry) for entry in survivors]
        self.assigned = {key: entry for key, entry in self.assigned.items() if key not in changed}
        self.buffers.clear()
        self.copy_allowance = COPY_BYTES

    def note_zeroed(self, zeroed: AbstractSet[int]) -> None:
        """A backward pass whose gradients are all thrown away is no part of the step."""
        if self.assigned:
            self.assigned = {key: entry for key, entry in self.assigned.items() if key not in zeroed}
        if self.has_copied_gradients:
            self.emptied |= zeroed
            return
        self._keep_passes([root for root in self._backward_roots() if _has_gradients(root, zeroed)])

    def drop_emptied_losses(self) -> None:
        """A loss whose gradients were all cleared by hand harms nothing.

        Its pass stays for a replay, since the script may have kept copies of them."""
        if self.emptied:
            self.losses = [loss for loss in self.losses if _has_gradients(loss.entry, self.emptied)]
            self.emptied.clear()

    def _backward_roots(self) -> list[Entry]:
        return [root for root in self.roots if root.kind is Kind.BACKWARD and not root.is_cut]

    def _keep_passes(self, passes: list[Entry]) -> None:
        self._pin_first_pass()
        kept = {entry.number for entry in passes}
        first = min(kept, default=None)
        self.roots = [
            root
            for root in self.roots
            if root.number in kept or (root.kind is not Kind.BACKWARD and first and root.number > first)
        ]
        self.losses = [loss for loss in self.losses if loss.entry.number in kept]
        self._pinned = collections.deque(each for each in self._pinned if each[0][0].number in kept)
        self._pinned_bytes = sum(size for _, size in self._pinned)
        if not passes:
            self.passes = self.dropped_passes = 0

    def _clear(self) -> None:
        self._first_pass = None
        for held in (self.results, self.overwritten, self.buffers, self.queue, self._pinned):
            held.clear()
        self.assigned.clear()
        self.emptied.clear()
        self.roots, self.losses, self._differentiable = [], [], []
        self._queued_bytes = self._pinned_bytes = self.passes = self.dropped_passes = 0
        self.copy_allowance = COPY_BYTES


def _is_pinned(entry: Entry) -> bool:
    return entry.pinned


def _is_stale(entry: Entry, changed: AbstractSet[int]) -> bool:
    """Also counts the step in its age."""
    entry.age += 1
    for each in entry.inputs:
        if each.has_history and (
            each.source is None or each.source.is_cut or (each.after and each.after.is_cut)
        ):
            return True
    return entry.age > OLDEST or not changed.isdisjoint(map(id, entry.weights()))


def _has_gradients(root: Entry, excepted: AbstractSet[int]) -> bool:
    """Whether a backward pass has left a gradient on any weight but these."""
    return any(
        id(weight) not in excepted and weight.requires_grad and weight.grad is not None
        for entry in ancestry([root], lambda each: not each.differentiable)
        for weight in entry.weights()
    )
