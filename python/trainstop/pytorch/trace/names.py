"""Names the ops of a finished trace by module path, so that every step of a job has the same names."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Iterable, Iterator, NamedTuple

from trainstop.pytorch import private
from trainstop.pytorch.trace.model import Kind
from trainstop.pytorch.trace.values import local
from trainstop.wire import pb

if TYPE_CHECKING:
    import torch

    from trainstop.pytorch.trace.model import Op


def path_of(dotted: str) -> str:
    """The node's name for a name of PyTorch's. Spaces, colons and brackets mean something at the console."""
    return re.sub(r"[^\w/-]", "_", dotted.replace(".", "/"))


class Directory:
    """The names of the job's modules, parameters and buffers."""

    def __init__(
        self,
        modules: Iterable[tuple[str, torch.nn.Module]],
        parameters: Iterable[tuple[str, torch.Tensor]],
        buffers: Iterable[tuple[str, torch.Tensor]],
    ) -> None:
        self._listed = [(path_of(name), module) for name, module in modules]
        self._modules = {id(module): path for path, module in reversed(self._listed)}
        self.parameters = {id(tensor): (path_of(name), tensor) for name, tensor in parameters}
        self.buffers = {id(tensor): (path_of(name), tensor) for name, tensor in buffers}
        # A sharded parameter is read through other tensors, which lie in the memory of this rank's part.
        sharded = ((path, tensor) for path, tensor in self.parameters.values() if hasattr(tensor, "to_local"))
        storages = ((path, private.storage_of(local(tensor))) for path, tensor in sharded)
        self.shards = {id(each): (f"{path}/shard", each) for path, each in storages if each is not None}

    def present_buffers(self) -> Iterator[tuple[str, torch.Tensor, torch.Tensor]]:
        """Each one's name, the job's own tensor, and the module's now: a replay may have replaced it."""
        owners = dict(self.buffers.values())
        for path, module in self._listed:
            for key, present in module.named_buffers(recurse=False):
                name = _join(path, path_of(key))
                if name in owners:
                    yield name, owners[name], present

    def add_earlier_buffer(self, module: torch.nn.Module, key: str, tensor: torch.Tensor) -> None:
        """One that the module had when it was called."""
        self.buffers.setdefault(id(tensor), (_join(self.scope((module,)), path_of(key)), tensor))

    def scope(self, stack: tuple[torch.nn.Module, ...]) -> str:
        """Of the innermost of these nested calls. A module that has no path goes by its class."""
        unlisted: list[str] = []
        for module in reversed(stack):
            if id(module) in self._modules:
                return _join(self._modules[id(module)], *unlisted)
            unlisted.insert(0, path_of(type(module).__name__))
        return _join(*unlisted)


class Context(NamedTuple):
    """What an op's name is made from."""

    modules: tuple[torch.nn.Module, ...] = ()  # that are being called, from the outermost
    function: str = ""  # of torch.nn.functional
    parameter: torch.Tensor | None = None  # whose gradient it is, or accumulates
    label: str = ""  # of an input, or of an alias that is no module's output


class Taken:
    """Keeps names unique, with the suffixes _1, _2 and so on."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def claim(self, wanted: str) -> str:
        name = wanted
        while name in self._uses:
            self._uses[wanted] += 1
            name = f"{wanted}_{self._uses[wanted]}"
        self._uses[name] = 0
        return name


def _join(*parts: str) -> str:
    return "/".join(part for part in parts if part)


def _forward_name(op: Op, context: Context) -> str:
    if op.kind is Kind.ALIAS:
        return context.label or op.module or "output"
    if op.kind is Kind.INPUT or op.is_argument:
        return _join("input", path_of(context.label) or f"line_{op.line}")
    word = "constant" if op.kind is Kind.CONSTANT else op.type.strip("_").lower()
    if op.phase == pb.PHASE_UPDATE:
        return _join("update", word)
    is_stock = bool(context.modules) and type(context.modules[-1]).__module__.startswith("torch.nn.")
    function = "" if is_stock or context.function == word else context.function
    return _join(op.module if context.modules else f"line_{op.line}", function, word)


def name_ops(ops: list[Op], contexts: list[Context], directory: Directory) -> None:
    taken = Taken()
    for op in ops:  # Variables come first, so that no op takes a name of theirs.
        if op.kind in (Kind.PARAMETER, Kind.BUFFER) and op.name:
            op.name = taken.claim(op.name)
            op.module = op.name.rpartition("/")[0]
    local_names: dict[Op, str] = {}  # within the micro-batch
    for op, context in zip(ops, contexts):
        if op.name:
            continue
        op.module = op.forward.module if op.forward else directory.scope(context.modules)
        batch = f"micro_batch_{op.micro_batch}" if op.micro_batch and op.phase != pb.PHASE_UPDATE else ""
        word = op.type.strip("_").lower()
        if context.parameter is not None:
            owner, _ = directory.parameters.get(id(context.parameter), ("input", None))
            op.module = owner.rpartition("/")[0]
            if op.kind is Kind.ALIAS:
                batch, name = "", _join(context.label, owner)
            else:
                name = _join("gradients", owner, word)
        elif op.is_seed:
            name = "gradients/seed"
        elif op.phase == pb.PHASE_BACKWARD:
            made_by = local_names.get(op.forward, "") if op.forward else path_of(op.autograd_node)
            name = _join("gradients", re.sub("^(recomputed|gradients)/", "", made_by), word)
        else:
            name = _join("recomputed" if op.is_recomputed else "", _forward_name(op, context))
        op.name = taken.claim(_join(batch, name))
        local_names[op] = op.name[len(batch) + 1 :] if batch else op.name
