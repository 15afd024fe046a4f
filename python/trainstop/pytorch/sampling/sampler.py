"""Knows which optimiser is stepping, and what its weights are called."""

from __future__ import annotations

import weakref
from typing import TYPE_CHECKING, Any, Callable, Hashable, NamedTuple, Sequence

import torch

from trainstop.probe.rules import Sampler
from trainstop.pytorch.guard.measure import can_be_bad, elements
from trainstop.pytorch.guard.registry import parameters_of
from trainstop.pytorch.sampling.units import Activations
from trainstop.pytorch.sampling.variables import Checkup
from trainstop.pytorch.trace.names import path_of
from trainstop.shield import shielded

if TYPE_CHECKING:
    from trainstop.probe.rules.sampler import UnitSample
    from trainstop.pytorch.guard.registry import Registry


class _Known(NamedTuple):
    position: int
    name: str
    parameter: weakref.ref[torch.Tensor]


class TorchSampler(Sampler):
    """`leader` gives the optimiser of the held step."""

    def __init__(self, registry: Registry, leader: Callable[[], torch.optim.Optimizer | None]) -> None:
        self._registry = registry
        self._leader = leader
        self._known: dict[int, _Known] = {}
        self._activations: Activations | None = None

    def trainee(self) -> Hashable:
        optimizer = self._leader()
        return None if optimizer is None else weakref.ref(optimizer)

    def measure(self) -> Checkup | None:
        optimizer = self._leader()
        if optimizer is None:
            return None
        trained = {
            id(each): each for each in parameters_of(optimizer) if each.requires_grad and can_be_bad(each)
        }
        if not all(map(self._name_of, trained.values())):
            self._learn_names()
        listed = sorted((self._known[key][:2], key) for key, each in trained.items() if self._name_of(each))
        return Checkup([(name, trained[key]) for (_, name), key in listed if elements(trained[key]).numel()])

    def before_backward(self, args: tuple[Any, ...]) -> None:
        """`args` are those of `backward`. Of a step's micro-batches, the first is sampled."""
        if not self.wants_units:
            self._activations = None
        elif self._activations is None and args:
            with shielded("sampling activations", "Dead and saturated units may go unnoticed"):
                if not self._known:
                    self._learn_names()
                losses = [args[0]] if isinstance(args[0], torch.Tensor) else args[0]
                if isinstance(losses, (list, tuple)):  # An iterator would be used up.
                    tensors = [each for each in losses if isinstance(each, torch.Tensor)]
                    self._activations = Activations(tensors, self._name_of)

    def take_units(self) -> Sequence[UnitSample]:
        activations, self._activations = self._activations, None
        return activations.read() if activations else ()

    def _name_of(self, parameter: torch.Tensor) -> str | None:
        known = self._known.get(id(parameter))
        return known.name if known and known.parameter() is parameter else None

    def _learn_names(self) -> None:
        self._known = {
            id(each): _Known(position, path_of(name), weakref.ref(each))
            for position, (name, each) in enumerate(self._registry.named_parameters())
        }
