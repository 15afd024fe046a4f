"""Runs the entries of a step again, in their order, and leaves the job as it found it."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, field
from typing import Any, Callable, Protocol

import torch
from torch.overrides import TorchFunctionMode

from trainstop.pytorch import private
from trainstop.pytorch.tape.ambient import AutocastSwitch
from trainstop.pytorch.tape.aside import Aside
from trainstop.pytorch.tape.entry import Entry, Input, Kind, Loss
from trainstop.pytorch.tape.ledger import Ledger
from trainstop.pytorch.tape.modules import BufferCopy
from trainstop.pytorch.tape.nesting import pack, tensors_in
from trainstop.pytorch.tape.plan import Plan

# Compiled kernels and some of a GPU's round otherwise than a replay does. In units of the dtype's epsilon.
_TOLERANCE = 4
_LEAST_TOLERANCE = 1e-4


class Observer(Protocol):
    def entry(self, file: str, line: int, micro_batch: int) -> None:
        """An entry is about to run."""

    def finish(self) -> None:
        """The last has run, or failed. The replay's gradients and buffers are still in place."""


@dataclass
class Replay:
    losses: list[torch.Tensor] = field(default_factory=list)  # what `backward` was called on this time
    gradients: list[tuple[torch.Tensor, torch.Tensor]] = field(default_factory=list)  # each after its weight
    buffers: list[tuple[BufferCopy, torch.Tensor]] = field(default_factory=list)  # as the replay left them
    same: bool = True  # the losses came out as they did at first
    failure: str | None = None  # why it did not reach the end
    doubts: list[str] = field(default_factory=list)  # sentences on what may make it inexact
    originals: dict[int, torch.Tensor] = field(
        default_factory=dict
    )  # the job's leaves, by their stand-ins' ids


class _Collector(TorchFunctionMode):
    """Keeps every tensor that a module makes, since one of them will leave by a side door."""

    def __init__(self) -> None:
        self.tensors: list[torch.Tensor] = []

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: object,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        returned = func(*args, **(kwargs or {}))
        self.tensors.extend(tensors_in(returned, False))
        return returned


class Player:
    """One replay."""

    def __init__(self, ledger: Ledger, observer: Observer | None, tape_failure: str | None) -> None:
        self._running: Entry | None = None
        self._ledger = ledger
        self._observer = observer
        self._plan = Plan(ledger)
        self._replay = Replay(failure=tape_failure)
        self._results: dict[int, list[torch.Tensor]] = {}  # by entry number
        self._side_doors: dict[tuple[int, object], torch.Tensor] = {}
        self._leaves: dict[int, torch.Tensor] = {}  # by the id of the tensor that each stands for
        self._storages: dict[int, torch.UntypedStorage] = {}  # likewise
        self._jobs_storages: dict[int, object] = {}  # the job's own memory, which must not be written
        with private.unobserved():
            self._aside = Aside(self._plan.entries)

    def set_aside_module(self, module: torch.nn.Module) -> None:
        with private.unobserved():
            self._aside.add_module(module)

    def play(self) -> Replay:
        replay = self._replay
        if not self._plan.entries and replay.failure is None:
            replay.failure = "no forward or backward pass of this step was recorded"
        if self._ledger.dropped_passes:
            self._doubt(f"The first {self._ledger.dropped_passes} micro-batches were too large to keep.")
        if self._plan.lacks_a_pass:
            self._doubt("A backward pass was left out, since part of its forward pass is no longer recorded.")
        with contextlib.ExitStack() as undo:
            undo.callback(self._put_back)
            undo.callback(torch.set_grad_enabled, torch.is_grad_enabled())
            undo.enter_context(private.eagerly())
            autocast = AutocastSwitch()
            undo.callback(autocast.close)
            with private.unobserved():
                self._aside.take()
            self._run_all(autocast)
            if self._observer is not None:
                self._observer.finish()
            with private.unobserved():
                replay.gradients = self._aside.new_gradients()
                replay.buffers = [
                    (copy, copy.current.detach().clone()) for copy in self._ledger.buffers.values()
                ]
        return replay

    def _put_back(self) -> None:
        with private.unobserved():
            self._aside.put_back()

    def _run_all(self, autocast: AutocastSwitch) -> None:
        try:
            for entry in self._plan.entries:
                self._running = entry
                autocast.switch(entry.autocast)
                self._run(entry)
                for number in self._plan.last_used_by(entry):
                    self._results.pop(number, None)
        except Exception as error:
            message = str(error).strip().partition("\n")[0]
            self._replay.failure = (
                f"{self._place()} raised {type(error).__name__} when it was run again: {message}"
            )
            self._replay.same = False
        finally:
            self._running = None

    def _run(self, entry: Entry) -> None:
        if entry.kind is Kind.ZERO:
            with private.unobserved():
                for parameter in entry.parameters:
                    parameter.grad = None
            return
        with private.unobserved():
            tensors = {id(each): self._tensor_for(each) for each in entry.inputs}
            if not self._spare_the_job(entry, tensors):
                return
            args, kwargs = (pack(part, lambda each: tensors[id(each)]) for part in entry.arguments)
            for state in reversed(entry.states):
                state.restore()
            self._carry_into(entry)
            if entry.random is not None:
                entry.random.restore()
            if entry.kind is Kind.BACKWARD:
                self._note_losses(entry, list(tensors.values()))
            torch.set_grad_enabled(entry.grad_enabled)
        if self._observer is not None:
            self._observer.entry(*entry.place, entry.micro_batch)
        function = _without_communication(entry)
        if entry.number in self._plan.with_side_doors:
            returned = self._run_collecting(entry, lambda: function(*args, **kwargs))
        else:
            returned = function(*args, **kwargs)
        self._results[entry.number] = tensors_in(returned, entry.grad_enabled)

    def _carry_into(self, entry: Entry) -> None:
        for carried, source in self._plan.carried_into(entry):
            if carried.side_door is None:
                setattr(carried.module, carried.name, self._results[source.number][carried.position])
            elif (source.number, carried.side_door) in self._side_doors:
                setattr(carried.module, carried.name, self._side_doors[source.number, carried.side_door])

    def _run_collecting(self, entry: Entry, run: Callable[[], object]) -> object:
        first = private.next_autograd_number()
        collector = _Collector()
        with collector:
            returned = run()
        with private.unobserved():
            for tensor in collector.tensors:
                if tensor.grad_fn is not None:
                    door = (
                        private.autograd_number(tensor.grad_fn) - first,
                        tensor.grad_fn.name(),
                        tensor.output_nr,
                    )
                    if door in self._plan.with_side_doors[entry.number]:
                        self._side_doors[entry.number, door] = tensor
        return returned

    def _spare_the_job(self, entry: Entry, tensors: dict[int, torch.Tensor]) -> bool:
        """Keeps the entry from writing to the job's memory. False if it need not run: that has its values."""
        for position in entry.written:
            each = entry.inputs[position]
            target = tensors[id(each)]
            if not each.is_weight and id(private.storage_of(target)) in self._jobs_storages:
                if entry.kind is Kind.CALL and not entry.differentiable:
                    self._results[entry.number] = [tensors[id(entry.inputs[each])] for each in entry.written]
                    return False
                tensors[id(each)] = target.clone()
        return True

    def _note_losses(self, entry: Entry, tensors: list[torch.Tensor]) -> None:
        self._aside.add_weights_behind(tensors)
        recorded = [loss for loss in self._ledger.losses if loss.entry is entry]
        for loss, again in zip(recorded, tensors):
            self._replay.losses.append(again)
            if not _is_close(loss, again):
                self._replay.same = False

    # --- Arguments

    def _tensor_for(self, each: Input) -> torch.Tensor:
        if each.source is not None and self._plan.can_make(each):
            if each.side_door is None:
                return self._results[each.source.number][each.position]
            found = self._side_doors.get((each.source.number, each.side_door))
            if found is not None and each.kept is not None and found.shape == each.kept.shape:
                return found
        assert each.kept is not None  # or the plan would have left its entry out
        if each.is_weight:
            self._note_jobs(each.kept)
            return each.kept
        if id(each.kept) not in self._leaves:
            self._leaves[id(each.kept)] = self._leaf_for(each, each.kept)
            self._replay.originals[id(self._leaves[id(each.kept)])] = each.kept
        return self._leaves[id(each.kept)]

    def _leaf_for(self, each: Input, kept: torch.Tensor) -> torch.Tensor:
        record = self._plan.undoable_write(kept)
        if record is not None and record.before is not None and each.source is None:
            if record.key not in self._storages:
                self._storages[record.key] = record.before.clone()
            layout = int(kept.storage_offset()), kept.shape, kept.stride()
            return kept.detach().new_empty(0).set_(self._storages[record.key], *layout)
        if private.version_of(kept) != each.version:
            self._doubt(
                f"An input of {self._place()} has been changed in place since, so its new values were used."
            )
            kept = kept.detach().clone()
        else:
            self._note_jobs(kept)
        if each.has_history:
            self._doubt(f"An input of {self._place()} was computed where it could not be recorded.")
            with torch.enable_grad():
                return kept.detach().requires_grad_().clone()
        return kept.detach() if kept.requires_grad else kept

    def _note_jobs(self, tensor: torch.Tensor) -> None:
        storage = private.storage_of(tensor)
        if storage is not None:
            self._jobs_storages[id(storage)] = storage

    def _doubt(self, sentence: str) -> None:
        if sentence not in self._replay.doubts:
            self._replay.doubts.append(sentence)

    def _place(self) -> str:
        file, line = ("", 0) if self._running is None else self._running.place
        return f"the call at {file}:{line}" if file else "a call"


def _without_communication(entry: Entry) -> Callable[..., Any]:
    """DistributedDataParallel's own forward would wait for the other ranks."""
    root = private.uncompiled(entry.states[0].root) if entry.kind is Kind.MODULE else None
    if isinstance(root, torch.nn.parallel.DistributedDataParallel):
        inner: torch.nn.Module = root.module
        return inner
    return entry.function


def _is_close(loss: Loss, again: torch.Tensor) -> bool:
    if loss.value.shape != again.shape or loss.value.dtype != again.dtype:
        return False
    tolerance = max(_LEAST_TOLERANCE, _TOLERANCE * torch.finfo(again.dtype).eps)
    return torch.allclose(again.detach(), loss.value, rtol=tolerance, equal_nan=True)
