"""What a stop shows: a graph that belongs to no framework, and tensors whose values stay where they are."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Callable, Protocol, Tuple

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from trainstop.wire import pb

Index = Tuple[slice, ...]
"""A slice for each leading axis, within bounds and with a step of 1 or more. `()` is the whole tensor."""


class Values(Protocol):
    """One tensor's elements. Requests for slices, scans and bundles are all served through these members."""

    @property
    def dtype(self) -> int:
        """As ONNX numbers them."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def native(self) -> object:
        """The framework's own tensor, for the user's filters."""

    def summarize(self, index: Index = ()) -> pb.Summary:
        """Computed on the tensor's own device."""

    def to_numpy(self, index: Index = ()) -> NDArray[Any]:
        """Copies only that part to the host, to be read only. bfloat16 is widened to float32."""


@dataclass
class CapturedTensor:
    name: str  # NODE:OUTPUT
    node: int  # a position in the graph's nodes
    output: int
    dtype: int
    shape: tuple[int, ...]
    summary: pb.Summary
    values: Values | None  # None if they were not kept
    in_run: bool = True  # False for what can be read only because the job is paused
    start: float = 0.0  # seconds from the start of the run
    duration: float = 0.0
    injected: bool = False


@dataclass
class Capture:
    """Run control numbers the graph, so leave its `id` alone."""

    graph: pb.Graph
    tensors: list[CapturedTensor]  # in the order of execution
    origins: pb.Origins | None = None  # of the batch's rows
    loss: pb.Score | None = None
    fetches: list[str] = field(default_factory=list)  # names of tensors, as are the feeds
    feeds: list[str] = field(default_factory=list)
    # With the capability "explain": the origin of a computed tensor's NaN or Inf, by its index and step.
    explain: Callable[[CapturedTensor, tuple[int, ...], int], pb.Incident] | None = None
