"""Builds a Trace from the ops that the dispatcher hands over."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, Callable, Mapping, NamedTuple

import torch

from trainstop.pytorch import private
from trainstop.pytorch.trace.budget import Budget
from trainstop.pytorch.trace.builder import Builder, Injections, Reads
from trainstop.pytorch.trace.effects import Effects, effects_of, replace_tensors, tensors_in
from trainstop.pytorch.trace.lineage import Lineage
from trainstop.pytorch.trace.model import NOWHERE, End, Kind, Op, Site, Trace, Value
from trainstop.pytorch.trace.names import Context, Directory
from trainstop.pytorch.trace.place import Place, locate
from trainstop.pytorch.trace.storage import Stale
from trainstop.wire import pb

if TYPE_CHECKING:
    from types import CodeType

MAX_OPS = 500_000


class Call(NamedTuple):
    """An op that is about to run."""

    op: Op
    context: Context
    place: Place
    effects: Effects
    reads: Reads
    writes: list[torch.Tensor]
    args: tuple[Any, ...]  # to run it with: the job's own, but for injected values
    kwargs: dict[str, Any]


class Recorder:
    """Its caller hides it from PyTorch's modes, and sets the attributes that say what is going on."""

    def __init__(self, budget: Budget, injections: Injections, boundary: CodeType | None) -> None:
        self._builder = Builder(budget, injections)
        self._storages = self._builder.storages
        self.trace = self._builder.trace
        self.site = NOWHERE  # for an op that has no frame of the user's inside the boundary
        self.micro_batch: int | None = None  # None: count the backward passes
        self.written = ""
        self.modules: tuple[torch.nn.Module, ...] = ()
        self.has_gradients = False
        self._boundary = boundary
        self._lineage = Lineage()
        self._raw_gradients: dict[int, tuple[torch.Tensor, Value]] = {}
        self._buffers: dict[int, tuple[torch.nn.Module, str, torch.Tensor]] = {}
        self._trained: dict[int, torch.Tensor] = {}
        self._seeded: list[Value] = []  # what an `autograd.grad` that is starting was called on
        self._differentiated: list[Value] = []  # the same, of those that build no graph
        self._is_in_backward = False
        self._passes = 0  # the backward passes that have ended

    def before(self, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call | None:
        """None for an op that is no part of the step."""
        effects = effects_of(func)
        writes = effects.tensors(effects.writes, args, kwargs)
        place = locate(sys._getframe(), self._boundary)
        if place.is_loading:
            for tensor in writes:
                self._storages.forget(tensor)
            return None
        if len(self.trace.ops) > MAX_OPS:
            raise OverflowError(f"the step has more than {MAX_OPS:,} ops")
        op, context = self._describe(func, effects, place)
        reads: Reads = []
        leaf = Kind.CONSTANT if effects.name == "lift_fresh" else Kind.INPUT
        if effects.is_transparent and leaf is Kind.INPUT and self._storages.is_new(args[0]):
            return None

        def link(tensor: torch.Tensor) -> Value:
            reads.append((tensor, self._builder.value_of(tensor, op, context, leaf)))
            return reads[-1][1]

        op.args = replace_tensors(args, link)
        op.kwargs = {key: replace_tensors(item, link) for key, item in kwargs.items()}
        op.inputs = [value for _, value in reads]
        ignored = {id(tensor) for tensor in effects.tensors(effects.ignores, args, kwargs)}
        op.unread = [value for tensor, value in reads if id(tensor) in ignored]
        op.unread = [value for value in op.unread if op.inputs.count(value) == op.unread.count(value)]
        for tensor in writes:
            self._storages.detach(tensor)
        if self._builder.injections and not effects.is_transparent:
            replace = _substitution(reads, writes)
            args = replace_tensors(args, replace)
            kwargs = {key: replace_tensors(item, replace) for key, item in kwargs.items()}
        return Call(op, context, place, effects, reads, writes, args, kwargs)

    def after(self, call: Call, result: Any, seconds: float) -> None:
        op = call.op
        op.duration = seconds
        if call.effects.is_transparent:
            self._storages.bind_twin(result, call.reads[0][0], op.inputs[0])
            return
        outputs = list({id(tensor): tensor for tensor in (*tensors_in(result), *call.writes)}.values())
        if not outputs:
            return
        if call.place.seeds_a_loss and call.reads:
            loss = self._alias(call.reads[0][0], op.site, Context(label="loss"), pb.PHASE_FORWARD)
            self.trace.losses.append(loss)
            op.args, op.inputs, op.unread = (loss, *op.args[1:]), [loss], [loss]
        elif call.place.is_seed:
            self._seeded += op.inputs[:1]
        elif self._seeded:
            self._differentiated += [] if torch.is_grad_enabled() else self._seeded
            self._seeded = []
        written = {id(tensor) for tensor in call.writes}
        replaced = {id(tensor): value for tensor, value in call.reads if id(tensor) in written}
        op.overwritten = {
            i: replaced[id(tensor)] for i, tensor in enumerate(outputs) if id(tensor) in written
        }
        self._builder.append(op, call.context, outputs, call.reads)
        if call.effects.is_rearranging and not op.outputs[0].injected:
            op.outputs[0].share_summary(op.inputs[0])
        is_differentiable = torch.is_grad_enabled() and any(tensor.requires_grad for tensor, _ in call.reads)
        self.has_gradients |= is_differentiable
        self._lineage.note(op, is_differentiable)

    def enter(self, module: torch.nn.Module) -> None:
        self.modules += (module,)
        for key, buffer in module.named_buffers(recurse=False):
            self._buffers[id(buffer)] = (module, key, buffer)

    def name_inputs(self, arguments: Mapping[str, Any]) -> None:
        """Of the outermost module, by the parameters of its `forward`."""
        for name, argument in arguments.items():
            named = argument.items() if isinstance(argument, Mapping) else [(name, argument)]
            for key, item in named:
                for tensor in tensors_in(item):
                    self._builder.label_input(tensor, str(key))

    def name_output(self, output: Any) -> None:
        """Of the innermost module, which is returning."""
        tensors = list({id(tensor): tensor for tensor in tensors_in(output)}.values())
        made = [tensor for tensor in tensors if not self._storages.is_new(tensor)]
        place = locate(sys._getframe(), self._boundary)
        if made and not place.is_loading:
            op = self._new_op(Kind.ALIAS, "Identity", self._site(place), pb.PHASE_FORWARD)
            op.written = type(self.modules[-1]).__name__
            op.is_recomputed = private.running_autograd_node() is not None
            self._builder.append_alias(op, Context(self.modules), made)

    def finish(self, directory: Directory) -> Trace:
        """Call it while the gradients and buffers are as the step left them."""
        trace = self.trace
        trace.losses = trace.losses or self._differentiated
        if not trace.failure:
            self._end_backward()
            self._name_ends(directory)
        for earlier in self._buffers.values():
            directory.add_earlier_buffer(*earlier)
        self._builder.name(directory)
        return trace

    # --- Ops

    def _new_op(self, kind: Kind, type_: str, site: Site, phase: int) -> Op:
        batch = self._passes if self.micro_batch is None else self.micro_batch
        return Op(kind, type_, type_, site, phase, batch)

    def _site(self, place: Place) -> Site:
        """A job that is itself an installed package has only a library's lines."""
        return place.site or (self.site if self.site.file else place.library) or NOWHERE

    def _describe(self, func: Any, effects: Effects, place: Place) -> tuple[Op, Context]:
        node = private.running_autograd_node()
        is_recomputed = node is not None and place.is_checkpointed
        if node is None:
            self._end_backward()
        is_backward = (node is not None and not is_recomputed) or place.is_seed
        phase = pb.PHASE_BACKWARD if is_backward else pb.PHASE_UPDATE if place.is_update else pb.PHASE_FORWARD
        op = self._new_op(Kind.ATEN, effects.name, self._site(place), phase)
        op.func, op.library = func, place.library
        op.is_uninitialised, op.is_recomputed, op.is_seed = (
            effects.is_uninitialised,
            is_recomputed,
            place.is_seed,
        )
        op.written = self.written or place.function or effects.name.strip("_")
        if phase == pb.PHASE_UPDATE and self.micro_batch is None:
            op.micro_batch = max(self._passes - 1, 0)
        if node is None or is_recomputed:
            return op, Context(self.modules, place.function)

        op.autograd_node = node.name().rpartition("::")[2]
        parameter = getattr(node, "variable", None) if op.autograd_node == "AccumulateGrad" else None
        if parameter is not None:
            self._is_in_backward = True
            self._trained[id(parameter)] = parameter
            return op, Context(parameter=parameter)
        op.forward = self._lineage.maker(node)
        if op.forward is not None:
            op.site = place.site or op.forward.site
            op.library, op.written = place.library or op.forward.library, op.forward.written
        if isinstance(node, torch.autograd.function.BackwardCFunction):
            op.written = op.autograd_node[: -len("Backward")]
        return op, Context()

    def _alias(self, tensor: torch.Tensor, site: Site, context: Context, phase: int) -> Value:
        op = self._new_op(Kind.ALIAS, "Identity", site, phase)
        self._builder.append_alias(op, context, [tensor])
        maker = op.inputs[0].op
        op.written, op.micro_batch = maker.written, maker.micro_batch
        if phase != pb.PHASE_FORWARD:
            op.site = maker.site
        return op.outputs[0]

    # --- What the step leaves behind

    def _end_backward(self) -> None:
        if not self._is_in_backward:
            return
        self._is_in_backward = False
        for key, parameter in self._trained.items():
            if parameter.grad is not None:
                user = self._new_op(Kind.ALIAS, "Identity", self.site, pb.PHASE_BACKWARD)
                value = self._builder.value_of(parameter.grad, user, Context(parameter=parameter))
                self._raw_gradients[key] = (parameter, value)
        self._passes += 1

    def _name_ends(self, directory: Directory) -> None:
        for key, (_, parameter) in directory.parameters.items():  # The script may assign what it computed.
            found = self._storages.find(parameter.grad) if parameter.grad is not None else None
            if isinstance(found, Value) and found.op.phase != pb.PHASE_UPDATE and not found.op.is_leaf:
                self._raw_gradients.setdefault(key, (parameter, found))
        for key, (parameter, raw) in self._raw_gradients.items():
            if key not in directory.parameters or parameter.grad is None:
                continue
            name, _ = directory.parameters[key]
            self.trace.raw_gradients.append(End(parameter, name, raw))
            phase = pb.PHASE_BACKWARD if self._storages.find(parameter.grad) is raw else pb.PHASE_UPDATE
            value = self._alias(
                parameter.grad, self.site, Context(parameter=parameter, label="gradients"), phase
            )
            self.trace.gradients.append(End(parameter, name, value))
        for name, owner, buffer in directory.present_buffers():
            found = self._storages.find(buffer)
            if isinstance(found, Stale) or (found is not None and not found.op.is_leaf):
                user = self._new_op(Kind.ALIAS, "Identity", self.site, pb.PHASE_FORWARD)
                self.trace.buffers.append(End(owner, name, self._builder.value_of(buffer, user, Context())))
                self._storages.detach(buffer)


def _substitution(reads: Reads, writes: list[torch.Tensor]) -> Callable[[torch.Tensor], torch.Tensor]:
    injected = {id(tensor): value.injection for tensor, value in reads if value.injection is not None}
    for tensor in writes:
        if id(tensor) in injected:
            tensor.data.copy_(injected.pop(id(tensor)))
    return lambda tensor: injected.get(id(tensor), tensor)
