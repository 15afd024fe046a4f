"""Reads the outputs of ReLU, tanh and sigmoid from autograd's graph, which keeps them for the backward pass.

So functions count as well as modules, and the model is never touched: a hook would be copied and saved with
it, and would turn off fast paths. What is compiled or checkpointed keeps no such output, and is not seen.
"""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING, Any, Callable, Iterable, Iterator, Sequence

import numpy as np
import torch

from trainstop.probe.rules.sampler import UnitSample
from trainstop.pytorch import private
from trainstop.pytorch.sampling.parcel import Parcel

if TYPE_CHECKING:
    Namer = Callable[[torch.Tensor], "str | None"]

_KINDS = {"ReluBackward0": "ReLU", "TanhBackward0": "tanh", "SigmoidBackward0": "sigmoid"}
_CHANNELS_FIRST = ("Convolution", "BatchNorm", "GroupNorm")
_MAX_NODES = 20_000
_NODES_TO_A_WEIGHT = 16
_SAMPLES_OF_A_LAYER = 4  # for one that is called many times, as in a recurrent network
_MIN_UNITS = 4  # fewer are an output or a hinge, which may well rest at its limit
_MIN_ROWS, _SAMPLED_ELEMENTS = 32, 2**16  # of the batch: so many rows, or as many as hold these
_SATURATED_TANH = 0.9999  # There the slope is a five-thousandth of its peak.


def _upstream(roots: Iterable[Any], limit: int) -> Iterator[Any]:
    """The nearest first."""
    seen = {each for each in roots if each is not None}
    queue = deque(seen)
    while queue and limit:
        limit -= 1
        node = queue.popleft()
        yield node
        for each, _ in node.next_functions:
            if each is not None and each not in seen:
                seen.add(each)
                queue.append(each)


def _layer_before(activation: Any, name_of: Namer) -> tuple[str, int] | None:
    """The nearest trained layer, and the axis of its units."""
    axis = -1
    for node in _upstream([activation], _NODES_TO_A_WEIGHT):
        kind = type(node).__name__
        if any(part in kind for part in _CHANNELS_FIRST) and _has_weights(node):
            axis = 1
        name = name_of(node.variable) if kind == "AccumulateGrad" else None
        if name:
            return name.rpartition("/")[0] or name, axis
    return None


def _has_weights(node: Any) -> bool:
    return any(type(each).__name__ == "AccumulateGrad" for each, _ in node.next_functions)


def _measure(output: torch.Tensor, kind: str, axis: int) -> torch.Tensor:
    rows = max(_MIN_ROWS, _SAMPLED_ELEMENTS * len(output) // output.numel())
    output = output[:: max(len(output) // rows, 1)]
    if kind == "ReLU":
        # None is negative, and over a convolution's positions a sum is much quicker than a maximum.
        return output.sum([each for each in range(output.dim()) if each != axis % output.dim()]) > 0
    while output.numel() > 4 * _SAMPLED_ELEMENTS and max(output.shape) > 2:  # what follows makes copies
        longest = output.shape.index(max(output.shape))
        output = output[(slice(None),) * longest + (slice(None, None, 3),)]
    centred = output.float() if kind == "tanh" else 2 * output.float() - 1
    return (centred.abs() > _SATURATED_TANH).float().mean()


class Activations:
    """Those behind some losses, taken just before their backward pass."""

    def __init__(self, losses: Iterable[torch.Tensor], name_of: Namer) -> None:
        self._parcels: dict[str, list[Parcel]] = {}
        with private.unobserved(), torch.no_grad():
            for node in _upstream([each.grad_fn for each in losses], _MAX_NODES):
                kind = _KINDS.get(type(node).__name__)
                if kind:
                    self._sample(node, kind, name_of)

    def _sample(self, node: Any, kind: str, name_of: Namer) -> None:
        layer = _layer_before(node, name_of)
        if layer is None:
            return
        name, axis = f"the {kind} after {layer[0]}", layer[1]
        if len(self._parcels.get(name, ())) == _SAMPLES_OF_A_LAYER:
            return
        output = private.saved_result(node)
        if output is None or private.storage_of(output) is None or not output.is_floating_point():
            return
        if output.dim() >= 2 and output.numel() and output.shape[axis] >= _MIN_UNITS:
            self._parcels.setdefault(name, []).append(Parcel(_measure(output, kind, axis)))

    def read(self) -> Sequence[UnitSample]:
        """From the input to the output."""
        samples = []
        with private.unobserved():
            for name, parcels in reversed(list(self._parcels.items())):
                arrays = [each.open() for each in parcels]
                if arrays[0].ndim == 0:
                    samples.append(UnitSample(name, None, float(np.mean(arrays))))
                elif len({each.shape for each in arrays}) == 1:
                    samples.append(UnitSample(name, np.logical_or.reduce(arrays)))
        return samples
