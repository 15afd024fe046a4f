"""Sets aside what a replay would change, and puts it back."""

from __future__ import annotations

import collections
import contextlib
from typing import Any, Iterable

import torch

from trainstop.probe.memory import headroom
from trainstop.pytorch import private
from trainstop.pytorch.equality import are_equal
from trainstop.pytorch.tape.ambient import RandomState
from trainstop.pytorch.tape.entry import Entry
from trainstop.pytorch.tape.modules import ModuleState, overwrite

_LARGEST_BUFFER = 1 << 24  # elements. This happens once, so it can afford more than the tape
_INSURED_BYTES = 128 << 20
_CONTAINERS = (list, dict, set, collections.deque, collections.defaultdict)  # that a forward pass may add to


class Aside:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self._gradients: dict[int, tuple[torch.Tensor, torch.Tensor | None]] = {}
        self._states: list[ModuleState] = []
        self._modules: set[int] = set()
        self._copies: list[tuple[torch.Tensor, torch.Tensor]] = []
        self._containers: list[tuple[Any, Any]] = []
        self._versions: list[tuple[torch.Tensor, int]] = []
        self._entries = list(entries)
        own = [each for entry in self._entries if entry.random for each, _ in entry.random.generators]
        self._random = RandomState(dict.fromkeys(own), of_python=True)

    def take(self) -> None:
        exposed: dict[int, torch.Tensor] = {}
        for entry in self._entries:
            for state in entry.states:
                self.add_module(state.root)
            for weight in (*entry.weights(), *entry.parameters):
                self.add_weight(weight)
                exposed[id(weight)] = weight
            exposed.update((id(each.kept), each.kept) for each in entry.inputs if each.kept is not None)
        self._insure(exposed.values())

    def _insure(self, tensors: Iterable[torch.Tensor]) -> None:
        """Against writes that nothing announces: `weight.data.clamp_()` in a module, or `F.batch_norm`."""
        allowance = min(_INSURED_BYTES, (headroom() or 4 * _INSURED_BYTES) // 4)
        plain = [each for each in tensors if private.storage_of(each) is not None and 0 not in each.stride()]
        for tensor in sorted(plain, key=lambda each: each.nbytes):
            allowance -= tensor.nbytes
            if allowance < 0:
                break
            self._copies.append((tensor, tensor.detach().clone()))
            self._versions.append((tensor, private.version_of(tensor)))

    def add_module(self, module: torch.nn.Module) -> None:
        if id(module) not in self._modules:
            state = ModuleState(module, _LARGEST_BUFFER, is_thorough=True)
            self._states.append(state)
            self._modules.update(id(each) for each, _ in state.attributes)
            self._versions.extend((copy.tensor, private.version_of(copy.tensor)) for copy in state.buffers)
            for _, attributes in state.attributes:
                self._containers.extend(
                    (each, each.copy()) for each in attributes.values() if type(each) in _CONTAINERS
                )
            for parameter in state.parameters():
                self.add_weight(parameter)

    def add_weight(self, weight: torch.Tensor) -> None:
        if id(weight) not in self._gradients and weight.is_leaf:
            self._gradients[id(weight)] = weight, weight.grad
            weight.grad = None

    def add_weights_behind(self, losses: Iterable[torch.Tensor]) -> None:
        """Those that belong to no module, or to one that keeps them in a plain list."""
        waiting: list[Any] = [loss.grad_fn for loss in losses]
        seen = set()
        while waiting:
            node = waiting.pop()
            if node is not None and node not in seen:
                seen.add(node)
                waiting.extend(earlier for earlier, _ in node.next_functions)
                if isinstance(getattr(node, "variable", None), torch.Tensor):
                    self.add_weight(node.variable)

    def new_gradients(self) -> list[tuple[torch.Tensor, torch.Tensor]]:
        return [(weight, weight.grad) for weight, _ in self._gradients.values() if weight.grad is not None]

    def put_back(self) -> None:
        """One part that fails, as for lack of memory, does not keep the others from going back."""
        with contextlib.ExitStack() as parts:  # They run from the last to the first.
            parts.callback(self._random.restore)
            parts.callback(self._put_back_versions)
            for state in self._states:
                parts.callback(state.restore)
            parts.callback(self._put_back_containers)
            parts.callback(self._put_back_copies)
            for weight, gradient in self._gradients.values():
                weight.grad = gradient

    def _put_back_copies(self) -> None:
        for tensor, copy in self._copies:
            # Only if it must: a data set may be mapped read-only.
            if not are_equal(tensor, copy):
                overwrite(tensor, copy)

    def _put_back_containers(self) -> None:
        for container, content in reversed(self._containers):
            if _identities(container) != _identities(content):
                container.clear()
                (container.update if hasattr(container, "update") else container.extend)(content)

    def _put_back_versions(self) -> None:
        for tensor, version in self._versions:
            private.set_version(tensor, version)


def _identities(container: Any) -> list[int]:
    return [*map(id, container), *map(id, container.values() if isinstance(container, dict) else ())]
