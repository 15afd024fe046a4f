"""`run -f`: tests each run until a tensor passes the filter."""

from __future__ import annotations

from typing import TYPE_CHECKING

from trainstop.probe.instruments.filters import Pass
from trainstop.wire import pb

if TYPE_CHECKING:
    from trainstop.probe.instruments.rack import Rack
    from trainstop.probe.names import Look


class Search:
    def __init__(self, resume: pb.Resume, graph: pb.Graph | None) -> None:
        self.filter = resume.filter
        self.matches: set[str] = set()  # in the latest run
        self.untested: pb.Untested | None = None  # in the latest run that had any
        # Each step has a graph of its own, so the ignored nodes are kept by name.
        bits = int.from_bytes(resume.ignored_nodes, "little")
        self._ignored_nodes = {
            node.name for i, node in enumerate(graph.nodes if graph else ()) if bits >> i & 1
        }
        self._ignored_dtypes = resume.ignored_dtypes

    def stops(self, rack: Rack, run: pb.Run, look: Look) -> bool:
        self.matches = set()
        instrument = rack.filters().get(self.filter)
        capture = look() if instrument else None
        if instrument is None or capture is None:
            problem = "the step could not be traced" if instrument else "it was removed while the job ran"
            self.untested = pb.Untested(filter=self.filter, failure=problem)
            return True
        test, nodes = Pass(instrument, capture, run), capture.graph.nodes
        for tensor in capture.tensors:
            is_ignored = (
                self._ignored_dtypes >> tensor.dtype & 1 or nodes[tensor.node].name in self._ignored_nodes
            )
            if tensor.in_run and not is_ignored and test.passes(tensor):
                self.matches.add(tensor.name)
        instrument.runs += 1
        instrument.hits += bool(self.matches)
        if test.failed:
            self.untested = test.untested()
            instrument.failure = self.untested.failure
        if test.failed == test.failed_empty:  # An empty tensor has nothing to miss.
            return bool(self.matches)
        # The first error stops the job, so that its user hears of it. Later ones are only counted.
        is_first, instrument.has_stopped_for_failure = not instrument.has_stopped_for_failure, True
        return bool(self.matches) or is_first or test.hit_limit or test.failed == test.tested
