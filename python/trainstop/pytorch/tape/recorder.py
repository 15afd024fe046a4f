"""Turns a call into an entry: what it is given just before it runs, and what it did just after."""

from __future__ import annotations

import itertools
from typing import Any, Callable, Iterable, Sequence

import torch

from trainstop.pytorch import private
from trainstop.pytorch.tape.ambient import RandomState, current_autocast
from trainstop.pytorch.tape.entry import Alias, Carried, Entry, Input, Kind, Loss
from trainstop.pytorch.tape.functions import OPAQUE, Traits
from trainstop.pytorch.tape.ledger import Ledger
from trainstop.pytorch.tape.lines import callers
from trainstop.pytorch.tape.modules import ModuleState
from trainstop.pytorch.tape.nesting import Unpacker, tensors_in

_ENTRY_BYTES = 1536
_GENERATOR_BYTES = 5056
_MOST_BUFFERS = 16384  # a script may build a module afresh for each batch of an evaluation


class Call:
    """An entry whose function is running."""

    __slots__ = ("copies", "entry", "scalars", "targets", "tensors", "traits", "versions")

    def __init__(self, entry: Entry, traits: Traits, tensors: list[torch.Tensor]) -> None:
        self.entry = entry
        self.traits = traits
        self.tensors = tensors  # in step with `entry.inputs`
        self.versions = private.versions_of(tensors)
        self.targets = 0  # how many of them, from the first, it is known to write, or are its losses
        self.scalars: Sequence[torch.Tensor] = ()  # that `autograd.grad` differentiates
        self.copies: dict[int, torch.UntypedStorage] = {}


class Recorder:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._numbers = itertools.count(1)

    def _new_entry(self, kind: Kind, function: Callable[..., Any]) -> Entry:
        entry = Entry(next(self._numbers), kind, function)
        entry.frames = callers(6)  # past the recorder and the tape
        entry.micro_batch = self._ledger.passes
        return entry

    # --- Before the call

    def begin(
        self,
        kind: Kind,
        function: Callable[..., Any],
        traits: Traits,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        modules: Sequence[torch.nn.Module],
    ) -> Call:
        entry = self._new_entry(kind, function)
        entry.grad_enabled = torch.is_grad_enabled()
        if private.is_autocasting():
            entry.autocast = current_autocast()
        unpacker = Unpacker(entry.grad_enabled and kind is not Kind.CALL)
        entry.arguments = unpacker.unpack_call(args, kwargs)
        entry.inputs = unpacker.inputs
        call = Call(entry, traits, unpacker.tensors)
        entry.size = sum(map(self._link, call.tensors, entry.inputs, call.versions), _ENTRY_BYTES)
        if args and (traits.writes or (kwargs and kwargs.get("inplace") is True)):
            self._prepare_write(call, len(tensors_in(args[0], False)))
        elif traits.is_backward:
            self._ledger.drop_emptied_losses()
            call.targets = len(tensors_in(args[0] if args else kwargs.get("tensors"), False))
        elif function is torch.autograd.grad:
            call.scalars = [each.detach() for each in tensors_in(args[0], False) if each.numel() == 1]
        if modules:
            self.note_modules(entry, modules)
        if traits.draws:
            self._note_random(entry, args, kwargs)
        if traits is OPAQUE:
            entry.first_node = private.next_autograd_number()
        return call

    def note_clip(self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        entry = self._new_entry(Kind.CLIP, function)
        entry.arguments, entry.parameters = (args, kwargs), args[0]
        entry.micro_batch -= 1
        self._ledger.add_root(entry)

    def note_zero_grad(
        self, function: Callable[..., Any], owner: torch.nn.Module | torch.optim.Optimizer
    ) -> None:
        if isinstance(owner, torch.nn.Module):
            parameters: list[torch.Tensor] = list(owner.parameters())
        else:
            parameters = [parameter for group in owner.param_groups for parameter in group["params"]]
        self._ledger.note_zeroed(set(map(id, parameters)))
        if self._ledger.roots:
            entry = self._new_entry(Kind.ZERO, function)
            entry.parameters = parameters
            self._ledger.add_root(entry)

    def _note_random(self, entry: Entry, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        given = (*args, *kwargs.values())
        has_own = torch.Generator in map(type, given)
        own = [each for each in given if type(each) is torch.Generator] if has_own else ()
        is_users = entry.kind is not Kind.CALL and (
            entry.kind is not Kind.MODULE or entry.states[0].has_users_code
        )
        entry.random = RandomState(own, is_users)
        entry.size += _GENERATOR_BYTES * (6 if is_users else 1)

    def note_modules(self, entry: Entry, modules: Iterable[torch.nn.Module]) -> None:
        ledger = self._ledger
        for module in modules:
            state = ModuleState(module)
            entry.states = [*entry.states, state]
            entry.size += state.size
            for owner, attributes in state.tensors:
                for name, value in attributes.items():
                    if type(value) is torch.Tensor and value.grad_fn is not None:
                        self._carry(entry, owner, name, value)
                        attributes[name] = value.detach()  # or the entry would keep a whole graph alive
            for copy in state.buffers:
                if copy.tensor.grad_fn is not None:
                    self._carry(entry, copy.module, copy.name, copy.tensor)
            if len(ledger.buffers) < _MOST_BUFFERS:
                for copy in state.buffers:
                    ledger.buffers.setdefault((id(copy.module), copy.name), copy)

    def _carry(self, entry: Entry, module: torch.nn.Module, name: str, tensor: torch.Tensor) -> None:
        link = Input()
        self._link(tensor, link, private.version_of(tensor))
        if link.source is not None:
            entry.carried = [*entry.carried, Carried(module, name, link)]

    def _link(self, tensor: torch.Tensor, each: Input, version: int) -> int:
        """Finds where an argument came from. Returns the bytes that the entry keeps alive for it."""
        ledger = self._ledger
        each.version = version
        if tensor.requires_grad:
            each.has_history = not tensor.is_leaf
            each.is_weight = not each.has_history
        else:
            each.is_weight = type(tensor) is torch.nn.Parameter
        if each.is_weight:
            each.kept = tensor
            return 0
        if ledger.overwritten:
            record = ledger.last_write(tensor)
            if record is not None:
                each.after = record.last
        result = ledger.results.get(id(tensor))
        if result is not None and not result.entry.is_cut and _explains(result.entry, each):
            each.source, each.position = result.entry, result.position
            return 0
        if each.has_history:
            self._link_side_door(tensor, each)
            tensor = tensor.detach()
        each.kept = tensor
        return _size_of(tensor)

    def _link_side_door(self, tensor: torch.Tensor, each: Input) -> None:
        node = tensor.grad_fn
        number = private.autograd_number(node)
        each.source = self._ledger.maker_of(number)
        if node is not None and each.source is not None:
            each.side_door = (number - each.source.first_node, node.name(), tensor.output_nr)

    def _prepare_write(self, call: Call, targets: int) -> None:
        """Copies the memory that is about to be overwritten, unless a replay makes it anew."""
        ledger = self._ledger
        call.targets = targets
        if call.traits.reshapes:
            return
        for tensor, each in zip(call.tensors[:targets], call.entry.inputs):
            if each.after is not None or _alias_of(each) in (Alias.PARAMETER, Alias.GRADIENT):
                continue
            storage = None if self._is_made_on_tape(tensor, each) else private.storage_of(tensor)
            if storage is not None and storage.nbytes() <= ledger.copy_allowance:
                ledger.copy_allowance -= storage.nbytes()
                call.copies[id(storage)] = storage.clone()

    def _is_made_on_tape(self, tensor: torch.Tensor, each: Input) -> bool:
        if each.has_history:
            return True
        base = private.base_of(tensor)
        result = self._ledger.results.get(id(tensor if base is None else base))
        return result is not None and not result.entry.is_cut and result.entry.alias is None

    # --- After the call

    def end(self, call: Call, returned: object) -> None:
        entry, traits, tensors, ledger = call.entry, call.traits, call.tensors, self._ledger
        if traits.is_backward:
            self._end_backward(call)
            return
        if traits is OPAQUE:
            entry.last_node = private.next_autograd_number()
            for state in entry.states:
                if state.tensors:
                    entry.size += _size_of_replaced(state)
        versions = private.versions_of(tensors)
        written: Sequence[int] = ()
        unchanged = set(map(id, tensors))
        if call.targets or versions != call.versions:
            written = [
                at for at, each in enumerate(versions) if at < call.targets or each != call.versions[at]
            ]
            unchanged = {id(tensors[at]) for at in set(range(len(tensors))).difference(written)}
            if not self._note_writes(call, written):
                return
        if traits.reads_gradient:
            entry.alias = Alias.GRADIENT
        elif traits.aliases and tensors:
            entry.alias = _alias_of(entry.inputs[0]) or Alias.INPUT
        elif entry.function is torch.Tensor.clone and _alias_of(entry.inputs[0]) is Alias.GRADIENT:
            ledger.has_copied_gradients = True
        has_effect = bool(written or entry.states)
        for position, tensor in enumerate(tensors_in(returned, entry.grad_enabled)):
            if id(tensor) in unchanged or type(tensor) is torch.nn.Parameter:
                continue
            if tensor.requires_grad:
                if tensor.is_leaf:
                    continue
                entry.differentiable = True
            ledger.add_result(tensor, entry, position)
            has_effect = True
        if entry.last_node > entry.first_node and entry.grad_enabled:
            entry.differentiable = True
        if entry.differentiable:
            self._keep_inputs(call)
        elif entry.function is torch.autograd.grad:
            entry.differentiated = call.scalars
        if has_effect or entry.differentiable:
            ledger.add(entry)
        if traits.sets_gradient or (written and _alias_of(entry.inputs[written[0]]) is Alias.GRADIENT):
            self._note_gradient_edit(call)
        elif traits.adds_hook and entry.inputs[0].source is not None:
            source = entry.inputs[0].source
            source.hooks = [*source.hooks, entry]

    def _note_gradient_edit(self, call: Call) -> None:
        entry, traits, ledger = call.entry, call.traits, self._ledger
        if not ledger.roots:
            if traits.sets_gradient and entry.inputs[0].is_weight and entry.inputs[-1].source is not None:
                ledger.assigned[id(call.tensors[0])] = entry
            return
        ledger.add_root(entry)
        rest = entry.arguments[0][1:]
        empties = rest[0] is None if traits.sets_gradient else traits.fills and rest in ((), [], (0,), [0])
        for tensor, each in zip(call.tensors[: call.targets or 1], entry.inputs):
            weight = _weight_behind(each)
            if weight is not None and empties and weight.numel() == tensor.numel():
                ledger.emptied.add(id(weight))
            else:
                ledger.emptied.discard(id(weight))

    def _end_backward(self, call: Call) -> None:
        entry, ledger = call.entry, self._ledger
        entry.differentiable = True
        self._keep_inputs(call)
        ledger.add(entry)
        ledger.add_root(entry)
        file, line = entry.place
        for tensor in call.tensors[: call.targets]:
            ledger.losses.append(Loss(tensor.detach(), entry, entry.micro_batch, file, line))

    def _keep_inputs(self, call: Call) -> None:
        """Holds the arguments whose history may be cut. Autograd holds most of them anyway."""
        entry = call.entry
        for position, each in enumerate(entry.inputs):
            if each.kept is None and not each.has_history:
                if position not in entry.written:
                    each.kept = call.tensors[position]
                    entry.size += _size_of(each.kept)
            elif each.kept is not None and position in entry.written:
                each.kept = each.kept.detach()  # or the entry and its result would keep each other alive

    def _note_writes(self, call: Call, written: Sequence[int]) -> bool:
        """False if a replay could not repeat them. The tensors then count as leaves, as they now are."""
        entry, ledger = call.entry, self._ledger
        storages = [private.storage_of(call.tensors[position]) for position in written]
        is_differentiable = any(call.tensors[position].grad_fn is not None for position in written)
        if entry.kind is Kind.CALL and not is_differentiable:
            for position, storage in zip(written, storages):
                if not (id(storage) in call.copies or self._can_repeat_write(call, position)):
                    for each in written:
                        ledger.results.pop(id(call.tensors[each]), None)
                    ledger.overwritten.pop(id(storage), None)
                    return False
        entry.written = written
        entry.differentiable = is_differentiable
        if entry.kind is Kind.CALL:
            first = entry.inputs[written[0]]
            entry.alias = _alias_of(first) if first.source is not None else Alias.INPUT
        for position, storage in zip(written, storages):
            if storage is not None and not entry.inputs[position].is_weight:
                ledger.add_write(storage, entry, call.copies.get(id(storage)))
        return True

    def _can_repeat_write(self, call: Call, position: int) -> bool:
        each = call.entry.inputs[position]
        if _alias_of(each) is Alias.PARAMETER or (call.traits.reshapes and each.source is None):
            return False
        if each.after is not None:
            return not each.after.is_cut
        return _alias_of(each) is Alias.GRADIENT or self._is_made_on_tape(call.tensors[position], each)


def _explains(source: Entry, each: Input) -> bool:
    """A result may gain a history later: by a write through a view, or from an unseen Function."""
    return (
        source.differentiable
        or not each.has_history
        or (each.after is not None and each.after.differentiable)
    )


def _alias_of(each: Input) -> Alias | None:
    if each.is_weight:
        return Alias.PARAMETER
    return None if each.source is None else each.source.alias


def _weight_behind(each: Input) -> torch.Tensor | None:
    """Of a weight's gradient, or a view of that."""
    while each.source is not None and each.source.alias is Alias.GRADIENT:
        each = each.source.inputs[0]
    return each.kept if each.is_weight else None


def _size_of_replaced(state: ModuleState) -> int:
    """Of the attributes that the module has let go, and that only the entry now holds."""
    size = 0
    for module, attributes in state.tensors:
        for name, old in attributes.items():
            if type(old) is torch.Tensor and module.__dict__.get(name) is not old:
                size += _size_of(old)
    return size


def _size_of(tensor: torch.Tensor) -> int:
    if type(tensor) is not torch.Tensor or tensor.layout is not torch.strided:
        return 0
    return tensor.nbytes
