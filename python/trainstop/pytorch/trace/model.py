"""A traced step: its ops in order of execution, and the values that pass between them."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field
from typing import Any, Callable, NamedTuple

import torch

from trainstop.pytorch.trace.values import TorchValues, summarize
from trainstop.wire import pb


class Kind(enum.Enum):
    ATEN = enum.auto()  # an op that PyTorch ran
    ALIAS = enum.auto()  # a plain copy that names a module's output, a loss or a parameter's gradient
    OVERLAY = enum.auto()  # a tensor after writes through other views: its old content, then what was written
    INPUT = enum.auto()  # this and the rest are leaves. It was made before the step, as a batch is
    CONSTANT = enum.auto()  # a literal, as in torch.tensor(1.0)
    PARAMETER = enum.auto()
    BUFFER = enum.auto()


class Site(NamedTuple):
    """A line of the user's own code."""

    file: str = ""  # empty where none is known
    line: int = 0


NOWHERE = Site()


class Value:
    """An output of an op. It never changes: a write in place makes a new value."""

    __slots__ = (
        "_like",
        "_original",
        "_shown_type",
        "_summary",
        "dtype",
        "index",
        "injected",
        "op",
        "shape",
        "tensor",
    )

    def __init__(self, op: Op, index: int, tensor: torch.Tensor) -> None:
        self.op = op
        self.index = index
        self.dtype = tensor.dtype
        self.shape = () if tensor.is_nested else tuple(tensor.shape)
        self.tensor: torch.Tensor | None = tensor  # as it was when made, or None. Never write to it
        self.injected = False
        self._summary: pb.Summary | None = None
        self._original: Value | None = None
        self._like: Value | None = None  # it has the same elements, in any order
        self._shown_type: tuple[int, tuple[int, ...]] | None = None

    @property
    def name(self) -> str:
        return f"{self.op.name}:{self.index}"

    @property
    def summary(self) -> pb.Summary:
        """Known even where the elements did not fit in memory."""
        if self._like is not None:
            return self._like.summary
        if self._summary is None:
            assert self.tensor is not None
            self._summary = summarize(self.tensor)
        return self._summary

    @property
    def shown_type(self) -> tuple[int, tuple[int, ...]]:
        """The dtype's number and the shape, as the debugger lists them."""
        if self._shown_type is None:
            assert self.tensor is not None
            values = TorchValues(self.tensor)
            self._shown_type = (values.dtype, values.shape)
        return self._shown_type

    @property
    def is_plain(self) -> bool:
        """Whether the debugger shows it just as it is: not sparse, complex or the like."""
        is_dense = self.tensor is None or (self.tensor.layout == torch.strided and not self.tensor.is_nested)
        return is_dense and self.shown_type[1] == self.shape

    @property
    def is_finite(self) -> bool:
        summary = self.summary
        return not (summary.nan or summary.positive_inf or summary.negative_inf)

    @property
    def injection(self) -> torch.Tensor | None:
        """What its readers get in place of the job's tensor, if it is an injected value or a copy of one."""
        if self._original is not None:
            return self._original.injection
        return self.tensor if self.injected else None

    def share_summary(self, other: Value) -> None:
        self._like = other._like or other

    def mirror(self, original: Value) -> None:
        """Makes it a plain copy."""
        self._original = original
        self.share_summary(original)
        if original.injection is not None:
            self.tensor = original.injection

    def release(self) -> None:
        """Lets go of the elements, and keeps their summary."""
        self._summary, self._shown_type = self.summary, self.shown_type
        self.tensor = None

    def __repr__(self) -> str:
        return f"<Value {self.name} {self.dtype} {self.shape}>"


@dataclass(eq=False, repr=False)
class Op:
    """An op or a leaf. A leaf comes just before its first user, and has that op's line and phase."""

    kind: Kind
    type: str  # aten's short name, such as "addmm" or "add_". For the other kinds, "Identity" and the like
    written: str  # what the user called, such as "cross_entropy". A backward op has its forward op's
    site: Site  # a backward op has its forward op's, unless the user wrote the backward function
    phase: int
    micro_batch: int
    position: int = 0  # in Trace.ops
    name: str = ""  # unique, and the same at every step: "layers/0/addmm", "gradients/layers/0/addmm/mm"
    module: str = ""  # the innermost module's path, as in "layers/0"
    library: Site | None = None  # the line of another package's that called it, if the user's code did not
    # `func(*args, **kwargs)` computes it again, given a tensor in place of each Value. None for a leaf.
    func: Callable[..., Any] | None = None
    args: tuple[Any, ...] = ()
    kwargs: dict[str, Any] = field(default_factory=dict)
    inputs: list[Value] = field(default_factory=list)  # every Value in those, in order
    unread: list[Value] = field(default_factory=list)  # inputs that give only a shape, or are overwritten
    outputs: list[Value] = field(default_factory=list)  # what it returns, then what else it wrote in place
    overwritten: dict[int, Value] = field(default_factory=dict)  # by output: the input that it replaces
    forward: Op | None = None  # of a backward op
    autograd_node: str = ""  # of a backward op: "SqrtBackward0"
    is_argument: bool = False  # it made an input of the model, as `batch.to(device)` does
    is_seed: bool = False  # the gradient that a backward pass starts from
    is_uninitialised: bool = False  # `empty` and its like, whose output means nothing
    is_recomputed: bool = False  # a forward op that activation checkpointing ran again
    source: torch.Tensor | None = None  # of a leaf: the job's own tensor object
    device: str = ""
    start: float = 0.0  # the seconds that the earlier ops took, without the tracer's own
    duration: float = 0.0

    @property
    def is_leaf(self) -> bool:
        return self.func is None

    @property
    def file(self) -> str:
        return self.site.file

    @property
    def line(self) -> int:
        return self.site.line

    @property
    def read(self) -> list[Value]:
        """The inputs whose elements matter."""
        return [value for value in self.inputs if value not in self.unread]

    def __repr__(self) -> str:
        return f"<Op {self.name} at {self.file}:{self.line}>"


class End(NamedTuple):
    """What the step left in a parameter's gradient, or in a buffer."""

    owner: torch.Tensor  # the job's own parameter or buffer
    name: str  # the owner's
    value: Value


@dataclass(eq=False)
class Trace:
    ops: list[Op] = field(default_factory=list)  # every input comes from an earlier one
    losses: list[Value] = field(default_factory=list)  # what each `backward` was called on, in order
    raw_gradients: list[End] = field(default_factory=list)  # as the last `backward` left them
    gradients: list[End] = field(default_factory=list)  # as the optimiser gets them, after any clipping
    buffers: list[End] = field(default_factory=list)  # those that the step wrote to or replaced
    failure: str = ""  # why the trace ends early, as a clause
    difference: str = ""  # how a replay is known to differ from the step itself, as a clause
    doubts: list[str] = field(default_factory=list)  # why a replay may differ, in sentences
