"""Which values go into a bundle."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Iterable

from trainstop.probe import dtypes
from trainstop.wire import pb

if TYPE_CHECKING:
    from trainstop.probe.capture import CapturedTensor
    from trainstop.probe.view import View

EVIDENCE_BYTES = 256 << 20  # beside the batch
SMALL_BYTES = 64 << 10
SMALL_BYTES_IN_ALL = 16 << 20
STEPS_BEFORE_ORIGIN = 4  # An explanation looks this far behind it, through copies.

_FROM_BATCH, _FROM_WEIGHTS = 1, 2
_STATE = (pb.ROLE_VARIABLE, pb.ROLE_SLOT)


def size_of(tensor: CapturedTensor) -> int:
    return math.prod(tensor.shape) * dtypes.item_size(tensor.dtype)


def choose(view: View, with_weights: bool) -> list[int]:
    """Positions of tensors, in the order of their worth: the last are left out first on a full disk."""
    nodes, tensors = view.capture.graph.nodes, view.tensors
    lineage = _lineage(view.capture.graph)
    chosen: dict[int, None] = {}

    def take(*roles: int) -> None:
        chosen.update((at, None) for at, tensor in enumerate(tensors) if nodes[tensor.node].role in roles)

    def shows_weights(tensor: CapturedTensor) -> bool:
        """A transposed copy gives them away as well as they do themselves. A penalty does not."""
        is_computed_scalar = nodes[tensor.node].role == pb.ROLE_COMPUTED and math.prod(tensor.shape) <= 1
        return lineage[tensor.node] == _FROM_WEIGHTS and not is_computed_scalar

    def offer(positions: Iterable[int], room: int) -> None:
        for at in positions:
            size = size_of(tensors[at])
            if at not in chosen and size <= room and (with_weights or not shows_weights(tensors[at])):
                chosen[at] = None
                room -= size

    offer(_evidence(view), EVIDENCE_BYTES)
    take(pb.ROLE_FEED, pb.ROLE_HYPERPARAMETER)
    offer((at for at, tensor in enumerate(tensors) if size_of(tensor) <= SMALL_BYTES), SMALL_BYTES_IN_ALL)
    if with_weights:
        take(*_STATE, pb.ROLE_CONSTANT)
    return list(chosen)


def _lineage(graph: pb.Graph) -> list[int]:
    lineage: list[int] = []
    for node in graph.nodes:
        sources = _FROM_BATCH if node.role == pb.ROLE_FEED else 0
        for given in node.inputs:
            if not given.shape_only:
                sources |= lineage[given.node]
        lineage.append(_FROM_WEIGHTS if node.role in (*_STATE, pb.ROLE_UPDATE) else sources)
    return lineage


def _evidence(view: View) -> list[int]:
    """The origin, what led to it, the rest of the chain, and what that read."""
    by_name = {tensor.name: at for at, tensor in enumerate(view.tensors)}
    by_output = {(tensor.node, tensor.output): at for at, tensor in enumerate(view.tensors)}

    def inputs_of(positions: Iterable[int]) -> list[int]:
        nodes = (view.capture.graph.nodes[view.tensors[at].node] for at in positions)
        read = ((given.node, given.output) for node in nodes for given in node.inputs if not given.shape_only)
        return [by_output[output] for output in dict.fromkeys(read) if output in by_output]

    chain = [by_name[link.tensor] for link in view.stop.incident.chain if link.tensor in by_name]
    reached, frontier = chain[:1], chain[:1]
    for _ in range(STEPS_BEFORE_ORIGIN):
        frontier = inputs_of(frontier)
        reached += frontier
    return reached + chain + inputs_of(chain)
