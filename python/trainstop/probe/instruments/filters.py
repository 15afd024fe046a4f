"""Applies one filter to the tensors of a capture."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from trainstop.output import printable
from trainstop.probe import dtypes, script
from trainstop.probe.expression.budget import MAX_SECONDS
from trainstop.probe.refusal import Refusal, Status
from trainstop.wire import pb

if TYPE_CHECKING:
    from trainstop.probe.capture import Capture, CapturedTensor
    from trainstop.probe.instruments.rack import Instrument

_DEBUG_OP = "DebugIdentity"  # the one way in which tfdbg's console watches a tensor
_LIMITS = (Status.TIMEOUT, Status.LIMIT, Status.NO_MEMORY)


def non_finite_count(summary: pb.Summary) -> int:
    return summary.nan + summary.positive_inf + summary.negative_inf


class Pass:
    """One filter over one run. A tensor on which it raises an error does not match."""

    def __init__(self, instrument: Instrument, capture: Capture, run: pb.Run) -> None:
        self.tested = self.failed = self.failed_empty = 0
        self.hit_limit = False
        self._instrument = instrument
        self._nodes = capture.graph.nodes
        self._run = run
        self._deadline = time.monotonic() + MAX_SECONDS
        self._failure = ""

    def passes(self, tensor: CapturedTensor) -> bool:
        self.tested += 1
        try:
            return self._test(tensor)
        except Refusal as refusal:
            self._count(tensor, refusal)
            return False

    def untested(self) -> pb.Untested:
        return pb.Untested(filter=self._instrument.name, count=self.failed, failure=printable(self._failure))

    def _test(self, tensor: CapturedTensor) -> bool:
        program, callback = self._instrument.program, script.filters.get(self._instrument.name)
        if time.monotonic() > self._deadline:
            raise Refusal(Status.TIMEOUT, f"a filter has {MAX_SECONDS} s for a run")
        if program:
            names = {f"datum.{key}": value for key, value in self._datum(tensor)._asdict().items()}
            return program.holds({**names, "tensor": tensor}, deadline=self._deadline)
        if callback is None:
            return non_finite_count(tensor.summary) > 0
        if tensor.values is None:
            raise Refusal(Status.NO_MEMORY, "its values did not fit in memory")
        try:
            return bool(callback(self._datum(tensor), tensor.values.native))
        except Exception as error:
            raise Refusal(Status.INVALID, f"{type(error).__name__}: {error!s:.500}") from None

    def _datum(self, tensor: CapturedTensor) -> script.Datum:
        node = self._nodes[tensor.node]
        return script.Datum(
            tensor_name=tensor.name,
            node_name=node.name,
            output_slot=tensor.output,
            op_type=node.op,
            device_name=node.device,
            debug_op=_DEBUG_OP,
            watch_key=f"{tensor.name}:{_DEBUG_OP}",
            dump_size_bytes=tensor.summary.count * dtypes.item_size(tensor.dtype),
            run=self._run.number,
            step=self._run.step,
        )

    def _count(self, tensor: CapturedTensor, refusal: Refusal) -> None:
        """Keeps the first failure that matters: one on an empty tensor does least, and a limit most."""
        is_empty, is_limit = 0 in tensor.shape, refusal.status in _LIMITS
        is_first = not self.failed or (not is_empty and self.failed == self.failed_empty)
        if is_first or (is_limit and not self.hit_limit):
            self._failure = f"{tensor.name:.200}, of shape {tuple(tensor.shape)}: {refusal}"
        self.failed += 1
        self.failed_empty += is_empty
        self.hit_limit |= is_limit
