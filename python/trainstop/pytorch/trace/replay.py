"""Traces the step that is on the tape."""

from __future__ import annotations

from typing import TYPE_CHECKING

from trainstop.pytorch.trace.model import Site, Trace
from trainstop.pytorch.trace.tracer import Tracer

if TYPE_CHECKING:
    from trainstop.pytorch.tape import Tape
    from trainstop.pytorch.trace.builder import Injections
    from trainstop.pytorch.trace.names import Directory


class _Observer:
    def __init__(self, tracer: Tracer, directory: Directory) -> None:
        self._tracer = tracer
        self._directory = directory
        self.trace = Trace()

    def entry(self, file: str, line: int, micro_batch: int) -> None:
        self._tracer.recorder.site = Site(file, line)
        self._tracer.recorder.micro_batch = micro_batch

    def finish(self) -> None:
        self.trace = self._tracer.finish(self._directory)


def trace_replay(
    tape: Tape, directory: Directory, injections: Injections | None = None, limit: int | None = None
) -> Trace:
    """The job's gradients, buffers and generators are left as they were."""
    tracer = Tracer(boundary=trace_replay.__code__, injections=injections, limit=limit)
    observer = _Observer(tracer, directory)
    with tape.suspended():
        tracer.start()
        try:
            replay = tape.replay(observer)
        finally:
            tracer.stop()
    trace = observer.trace
    trace.failure = replay.failure or trace.failure
    for op in trace.ops:
        op.source = replay.originals.get(id(op.source), op.source)
    trace.doubts = list(replay.doubts)
    if not (replay.same or trace.failure):
        trace.difference = "its loss differs from the step's own"
    return trace
