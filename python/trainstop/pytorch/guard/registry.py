"""The job's optimisers, scalers and models, and the names of their tensors. It keeps none of them alive."""

from __future__ import annotations

import itertools
import weakref
from typing import TYPE_CHECKING, Generic, Iterator, TypeVar

import torch

from trainstop.pytorch.guard.naming import modules_on_the_stack, path, unique, unwrapped

if TYPE_CHECKING:
    from torch.amp.grad_scaler import GradScaler

T = TypeVar("T")


class _Seen(Generic[T]):
    """A weak set by identity, in the order of arrival."""

    def __init__(self) -> None:
        self._members: weakref.WeakValueDictionary[int, T] = weakref.WeakValueDictionary()

    def add(self, member: T) -> bool:
        if self._members.get(id(member)) is member:
            return False
        self._members[id(member)] = member
        return True

    def __contains__(self, member: object) -> bool:
        return self._members.get(id(member)) is member

    def __iter__(self) -> Iterator[T]:
        return iter(list(self._members.values()))


def parameters_of(optimizer: torch.optim.Optimizer) -> list[torch.Tensor]:
    parameters: list[torch.Tensor] = []
    for group in optimizer.param_groups:
        parameters += group["params"]
    return parameters


def modules_of(module: torch.nn.Module) -> Iterator[torch.nn.Module]:
    """Through the class, since a script may have an attribute called `modules`."""
    return torch.nn.Module.modules(module)


def weights_of(module: torch.nn.Module) -> Iterator[torch.Tensor]:
    """Likewise."""
    return torch.nn.Module.parameters(module)


def _has_state(module: torch.nn.Module) -> bool:
    return any(True for _ in itertools.chain(weights_of(module), torch.nn.Module.buffers(module)))


class Registry:
    """Tensors go by their paths, as "layers/0/weight". Among several models, each has a prefix."""

    def __init__(self) -> None:
        self._optimizers: _Seen[torch.optim.Optimizer] = _Seen()
        self._scalers: _Seen[GradScaler] = _Seen()
        self._modules: _Seen[torch.nn.Module] = _Seen()
        self._prefixes: dict[int, tuple[weakref.ref[torch.nn.Module], str]] = {}
        self._is_stale = False

    def add_optimizer(self, optimizer: torch.optim.Optimizer) -> None:
        self._is_stale |= self._optimizers.add(optimizer)

    def add_scaler(self, scaler: GradScaler) -> None:
        self._scalers.add(scaler)

    def add_module(self, module: torch.nn.Module) -> None:
        if self._modules.add(module) and _has_state(module):
            self._is_stale = True

    def has_optimizer(self, optimizer: object) -> bool:
        return optimizer in self._optimizers

    def optimizers(self) -> list[torch.optim.Optimizer]:
        return [each for each in self._optimizers if hasattr(each, "param_groups")]

    def scalers(self) -> list[GradScaler]:
        return list(self._scalers)

    def roots(self) -> list[tuple[str, torch.nn.Module]]:
        """The modules that lie in no other, each with its prefix, which it keeps from then on."""
        variables = self._search_the_stack() if self._is_stale else {}
        self._is_stale = False
        modules = list({id(each): each for each in map(unwrapped, self._modules)}.values())
        inner = {id(each) for module in modules for each in modules_of(module) if each is not module}
        roots = [module for module in modules if id(module) not in inner]
        known = {id(each): self._prefixes.get(id(each)) for each in roots}
        self._prefixes = {key: entry for key, entry in known.items() if entry and entry[0]() is not None}
        new = [each for each in roots if id(each) not in self._prefixes]
        if new:
            self._name(new, [each for each in roots if _has_state(each)], variables)
        return [(self._prefixes[id(each)][1], each) for each in roots]

    def _search_the_stack(self) -> dict[int, str]:
        """Adds models that are never called whole, as a LightningModule. Returns the script's names."""
        trained = {id(each) for optimizer in self.optimizers() for each in parameters_of(optimizer)}
        variables: dict[int, str] = {}
        for name, found in modules_on_the_stack():
            module = unwrapped(found)
            if name != "self":
                variables.setdefault(id(module), name)
            if module not in self._modules and any(id(each) in trained for each in weights_of(module)):
                self._modules.add(module)
        return variables

    def _name(
        self, new: list[torch.nn.Module], models: list[torch.nn.Module], variables: dict[int, str]
    ) -> None:
        taken = {prefix for _, prefix in self._prefixes.values()}
        bare = [each for each in models if each not in new and not self._prefixes[id(each)][1]]
        if len(models) == 1 and models[0] in new:
            new.remove(models[0])
            self._prefixes[id(models[0])] = (weakref.ref(models[0]), "")
            bare = models
        taken.update(name for model in bare for name, _ in model.named_children())
        for module in new:
            name = unique(variables.get(id(module), type(module).__name__), taken)
            self._prefixes[id(module)] = (weakref.ref(module), name)

    def named_modules(self) -> list[tuple[str, torch.nn.Module]]:
        return [
            (path(prefix, name), each) for prefix, root in self.roots() for name, each in root.named_modules()
        ]

    def named_parameters(self) -> list[tuple[str, torch.Tensor]]:
        """Each once, frozen ones too. Those that are trained outside any module are numbered."""
        found: dict[int, tuple[str, torch.Tensor]] = {}
        for prefix, root in self.roots():
            for name, parameter in root.named_parameters():
                found.setdefault(id(parameter), (path(prefix, name), parameter))
        loose = 0
        for optimizer in self.optimizers():
            for each in parameters_of(optimizer):
                if id(each) not in found:
                    found[id(each)] = (f"parameter_{loose}", each)
                    loose += 1
        return list(found.values())

    def named_buffers(self) -> list[tuple[str, torch.Tensor]]:
        found: dict[int, tuple[str, torch.Tensor]] = {}
        for prefix, root in self.roots():
            for name, buffer in root.named_buffers():
                found.setdefault(id(buffer), (path(prefix, name), buffer))
        return list(found.values())

    def named_slots(self) -> list[tuple[str, torch.Tensor]]:
        """The optimisers' tensors, as "layers/0/weight/exp_avg"."""
        found: dict[str, torch.Tensor] = {}
        optimizers = self.optimizers()
        for name, parameter in self.named_parameters():
            keys: set[str] = set()
            for optimizer in optimizers:
                for key, slot in optimizer.state.get(parameter, {}).items():
                    if isinstance(slot, torch.Tensor):
                        found[f"{name}/{unique(str(key), keys)}"] = slot
        return list(found.items())

    def variables(self) -> list[tuple[str, torch.Tensor]]:
        return [*self.named_parameters(), *self.named_buffers(), *self.named_slots()]

    def names(self) -> dict[int, str]:
        """Of the parameters and buffers, by `id`."""
        return {id(tensor): name for name, tensor in [*self.named_buffers(), *self.named_parameters()]}

    def name_of(self, tensor: torch.Tensor) -> str | None:
        """It walks every model: for many tensors use `names`."""
        return self.names().get(id(tensor))
