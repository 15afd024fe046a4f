"""What the tape holds: calls, and the links from their arguments to the calls that made them."""

from __future__ import annotations

import enum
import weakref
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Callable, Iterable, Iterator, Sequence

import torch

if TYPE_CHECKING:
    from trainstop.pytorch.tape.ambient import Autocast, RandomState
    from trainstop.pytorch.tape.lines import Frame
    from trainstop.pytorch.tape.modules import ModuleState


class Kind(enum.Enum):
    CALL = "call"  # a function of torch's or a method of a tensor, outside any module
    MODULE = "module"  # an outermost module
    FUNCTION = "function"  # a custom autograd Function
    COMPILED = "compiled"  # a function from torch.compile or TorchScript, or `functional_call`
    BACKWARD = "backward"
    CLIP = "clip"
    ZERO = "zero"  # zero_grad


class Alias(enum.Enum):
    """Whose memory an entry's results share."""

    INPUT = "input"
    PARAMETER = "parameter"
    GRADIENT = "gradient"


class Entry:
    """One call. The defaults are the class's, since most entries keep most of them and are made in haste."""

    arguments: Any = None  # (args, kwargs), with an Input in place of each tensor
    inputs: Sequence[Input] = ()
    carried: Sequence[Carried] = ()
    hooks: Sequence[Entry] = ()  # calls of register_hook on its results
    states: Sequence[ModuleState] = ()  # of the modules that it runs
    frames: Sequence[Frame] = ()  # from its caller outwards, as far as the user's code
    written: Sequence[int] = ()  # the positions in `inputs` of those that it changes in place
    parameters: Sequence[torch.Tensor] = ()  # whose gradients it clips or zeroes
    differentiated: Sequence[torch.Tensor] = ()  # the scalars that it gives to `autograd.grad`, detached
    random: RandomState | None = None
    autocast: Autocast = ()
    alias: Alias | None = None
    grad_enabled = True
    differentiable = False  # a result requires a gradient
    first_node = last_node = 0  # the numbers of the autograd nodes that it made: [first, last)
    micro_batch = 0
    size = 0  # roughly, the bytes that it keeps alive
    age = 0  # optimiser steps that it has outlived
    pinned = False  # a backward pass of this step depends on it
    is_cut = False

    def __init__(self, number: int, kind: Kind, function: Callable[..., Any]) -> None:
        self.number = number
        self.kind = kind
        self.function = function

    def cut(self) -> None:
        """Lets go of all that it holds. From now on its results count as leaves."""
        self.__dict__ = {"number": self.number, "kind": self.kind, "is_cut": True}

    @property
    def place(self) -> tuple[str, int]:
        """The user's file and line."""
        if not self.frames:
            return "", 0
        code, line = self.frames[-1]
        return code.co_filename, line

    def sources(self) -> Iterator[Entry]:
        """The entries that must run before it."""
        for each in self.inputs:
            if each.source is not None:
                yield each.source
            if each.after is not None:
                yield each.after
        for carried in self.carried:
            source = carried.source()
            if source is not None:
                yield source

    def weights(self) -> Iterator[torch.Tensor]:
        """The parameters, and other trainable leaves, that it reads itself."""
        for each in self.inputs:
            if each.is_weight and each.kept is not None:
                yield each.kept
        for state in self.states:
            yield from state.parameters()


def ancestry(entries: Iterable[Entry], stop: Callable[[Entry], bool] | None = None) -> list[Entry]:
    """These entries and all that they depend on, short of those that are cut or that `stop` picks."""
    found: dict[int, Entry] = {}
    waiting = list(entries)
    while waiting:
        entry = waiting.pop()
        if not (entry.is_cut or entry.number in found or (stop is not None and stop(entry))):
            found[entry.number] = entry
            waiting.extend(entry.sources())
    return list(found.values())


class Input:
    """A tensor among a call's arguments."""

    source: Entry | None = None  # the entry that made it. A leaf has none
    position = 0  # among that entry's results
    # For a tensor that left its module as an attribute or through a hook: its autograd node's number, counted
    # from the entry's first, the node's name, and which of the node's outputs it is.
    side_door: tuple[int, str, int] | None = None
    after: Entry | None = None  # the last entry that wrote to its memory
    kept: torch.Tensor | None = None  # the tensor itself, if there is no source or that may come to be cut
    version = 0
    is_weight = False  # a parameter, or another leaf that gathers a gradient
    has_history = False  # it requires a gradient, and is no leaf to autograd


class Carried:
    """A tensor with a history that enters a module as an attribute: the state of a cell, or just a leftover.

    The link to a module that made it is weak, or leftovers would chain every batch of an evaluation together.
    """

    def __init__(self, module: torch.nn.Module, name: str, link: Input) -> None:
        assert link.source is not None
        self.module, self.name = module, name
        self.position, self.side_door = link.position, link.side_door
        self.source = weakref.ref(link.source)
        self._held = None if link.source.states else link.source


class Result(weakref.ref):  # type: ignore[type-arg]
    """Where a live tensor came from."""

    __slots__ = ("entry", "key", "position")
    entry: Entry
    key: int
    position: int


class Overwritten(weakref.ref):  # type: ignore[type-arg]
    """A live storage that entries have written to."""

    __slots__ = ("before", "key", "last")
    before: torch.UntypedStorage | None  # what it held at first, unless an entry makes it anew
    key: int
    last: Entry


@dataclass
class Loss:
    """What `backward` was called on, or `autograd.grad` for gradients that the script then assigned."""

    value: torch.Tensor  # detached
    entry: Entry
    micro_batch: int
    file: str
    line: int
