"""Adds ops to a trace: it links them to their inputs, keeps their values, and puts in the injections."""

from __future__ import annotations

from typing import List, Mapping, Tuple

import torch

from trainstop.pytorch import private
from trainstop.pytorch.trace.budget import Budget, Need
from trainstop.pytorch.trace.model import Kind, Op, Trace, Value
from trainstop.pytorch.trace.names import Context, Directory, name_ops
from trainstop.pytorch.trace.storage import Stale, Storages

Reads = List[Tuple[torch.Tensor, Value]]  # an op's arguments, and what they held
Injections = Mapping[Tuple[int, int], torch.Tensor]
"""Replacements, by the position of an op and the number of its output."""


class Builder:
    def __init__(self, budget: Budget, injections: Injections) -> None:
        self.trace = Trace()
        self.storages = Storages(budget)
        self.injections = injections
        # By the id of a tensor, which is kept so that no other gets that id.
        self._labels: dict[int, tuple[str, torch.Tensor]] = {}
        self._contexts: list[Context] = []

    def append(self, op: Op, context: Context, outputs: list[torch.Tensor], reads: Reads) -> None:
        op.position = len(self.trace.ops)
        if self.trace.ops:
            op.start = self.trace.ops[-1].start + self.trace.ops[-1].duration
        op.device = str(outputs[0].device)
        self.trace.ops.append(op)
        self._contexts.append(context)
        for index, tensor in enumerate(outputs):
            value = Value(op, index, tensor)
            op.outputs.append(value)
            is_write = index in op.overwritten
            is_own = is_write or (not op.is_leaf and self.storages.is_new(tensor))
            self.storages.bind(tensor, value, is_write=is_write, is_leaf=op.is_leaf)
            injection = self.injections.get((op.position, index))
            if injection is not None and (injection.dtype, injection.shape) == (tensor.dtype, tensor.shape):
                value.injected = True
                value.tensor = torch.empty_like(tensor).copy_(injection)
                if is_own:  # Otherwise others share its elements, so its readers are given the injection.
                    tensor.data.copy_(injection)
            elif not self.storages.keep(tensor, value, Need.ORDINARY):
                self._keep_if_faulty(tensor, value, reads)
            elif is_write and self.storages.is_leaf(tensor):
                self.storages.detach(tensor)  # A replay puts buffers back where we cannot see it.

    def _keep_if_faulty(self, tensor: torch.Tensor, value: Value, reads: Reads) -> None:
        value.release()
        if value.is_finite or value.op.is_uninitialised:
            return
        is_worse = _severity(value) > max(map(_severity, value.op.read), default=0)
        need = Need.AT_A_FAULT if is_worse else Need.NEAR_A_FAULT
        self.storages.keep(tensor, value, need)
        for source, read in reads:
            if read.tensor is None and self.storages.find(source) is read:
                self.storages.keep(source, read, need)

    def value_of(self, tensor: torch.Tensor, user: Op, context: Context, leaf: Kind = Kind.INPUT) -> Value:
        """Adds a leaf or an overlay if no op has made what the tensor now holds."""
        found = self.storages.find(tensor)
        if isinstance(found, Value):
            return found
        if isinstance(found, Stale):
            writer = found.parts[-1].op
            op = Op(Kind.OVERLAY, "Overlay", writer.written, writer.site, writer.phase, writer.micro_batch)
            op.func, op.args, op.inputs = found.compute, tuple(found.parts), found.parts
            op.forward, op.autograd_node = writer.forward, writer.autograd_node
            context = self._contexts[writer.position]
        else:
            op = Op(leaf, leaf.name.title(), user.written, user.site, user.phase, user.micro_batch)
            op.source = tensor
        self.append(op, context, [tensor], [])
        return op.outputs[0]

    def append_alias(self, op: Op, context: Context, tensors: list[torch.Tensor]) -> None:
        op.inputs = [self.value_of(tensor, op, context._replace(label="")) for tensor in tensors]
        op.func, op.args = _identity, tuple(op.inputs)
        op.is_uninitialised = all(value.op.is_uninitialised for value in op.inputs)
        self.append(op, context, tensors, [])
        for alias, original in zip(op.outputs, op.inputs):
            if not alias.injected:
                alias.mirror(original)

    def label_input(self, tensor: torch.Tensor, label: str) -> None:
        """It is an argument of an outermost module's."""
        self._labels.setdefault(id(tensor), (label, tensor))
        found = self.storages.find(tensor)
        if isinstance(found, Value) and found.op.kind is Kind.ATEN and len(found.op.outputs) == 1:
            op, context = found.op, self._contexts[found.op.position]
            if not (context.modules or op.is_argument or tensor.requires_grad):
                op.is_argument, self._contexts[op.position] = True, context._replace(label=label)

    def name(self, directory: Directory) -> None:
        """Only now are the job's models all known, if this is its first step."""
        for op in self.trace.ops:
            if op.source is not None:
                _identify(op, op.source, directory)
                label, _ = self._labels.get(id(op.source), ("", None))
                self._contexts[op.position] = self._contexts[op.position]._replace(label=label)
        name_ops(self.trace.ops, self._contexts, directory)


def _severity(value: Value) -> int:
    return 2 if value.summary.nan else 0 if value.is_finite else 1


def _identity(*tensors: torch.Tensor) -> torch.Tensor | tuple[torch.Tensor, ...]:
    return tensors[0] if len(tensors) == 1 else tensors


def _identify(leaf: Op, source: torch.Tensor, directory: Directory) -> None:
    if directory.shards and (shard := directory.shards.get(id(private.storage_of(source)))):
        leaf.kind, leaf.type, leaf.name = Kind.PARAMETER, "Parameter", shard[0]
    for kind, known in ((Kind.PARAMETER, directory.parameters), (Kind.BUFFER, directory.buffers)):
        if id(source) in known:
            leaf.kind, leaf.type, leaf.name = kind, kind.name.title(), known[id(source)][0]
