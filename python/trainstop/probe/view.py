"""A capture as a stop lists it. Requests and bundles name a tensor by its position here."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Collection, Sequence

import numpy as np

from trainstop.probe.refusal import Refusal, Status
from trainstop.probe.window import Window
from trainstop.wire import pb

if TYPE_CHECKING:
    from trainstop.probe.capture import Capture, CapturedTensor, Values

TENSORS_PER_PART = 4096


@dataclass(frozen=True)
class View:
    stop: pb.Stop
    capture: Capture
    matched: Collection[str] = ()  # names of tensors, as is the next
    unwatched: Collection[str] = ()

    @property
    def tensors(self) -> Sequence[CapturedTensor]:
        return self.capture.tensors

    def summaries(self) -> list[pb.Summaries]:
        parts = (
            self.tensors[at : at + TENSORS_PER_PART] for at in range(0, len(self.tensors), TENSORS_PER_PART)
        )
        return [
            pb.Summaries(stop_id=self.stop.id, tensors=[self.describe(t) for t in part]) for part in parts
        ]

    def describe(self, tensor: CapturedTensor) -> pb.Tensor:
        return pb.Tensor(
            node=tensor.node,
            output=tensor.output,
            dtype=tensor.dtype,
            shape=tensor.shape,
            summary=tensor.summary,
            start=tensor.start,
            duration=tensor.duration,
            in_run=tensor.in_run,
            injected=tensor.injected,
            matched=tensor.name in self.matched,
            unwatched=tensor.name in self.unwatched,
        )

    def check_id(self, stop_id: int) -> None:
        if stop_id != self.stop.id:
            raise Refusal(
                Status.STATE, f"the job is at stop {self.stop.id}, not at stop {stop_id}. Look again"
            )

    def window(self, wanted: pb.Slice) -> Window:
        return Window.checked(self._values(wanted), wanted.ranges)

    def explain(self, wanted: pb.Explain) -> pb.Incident:
        shape, tensor = self._values(wanted).shape, self.tensors[wanted.tensor]
        if self.capture.explain is None or self.capture.graph.nodes[tensor.node].role != pb.ROLE_COMPUTED:
            raise Refusal(Status.UNSUPPORTED, f"this job's probe cannot trace {tensor.name}")
        if wanted.position >= math.prod(shape):
            raise Refusal(Status.RANGE, f"{tensor.name} has no element {wanted.position}")
        index = tuple(map(int, np.unravel_index(wanted.position, shape))) if shape else ()
        return self.capture.explain(tensor, index, self.stop.run.step)

    def _values(self, wanted: pb.Slice | pb.Explain) -> Values:
        self.check_id(wanted.stop_id)
        if wanted.tensor >= len(self.tensors):
            raise Refusal(
                Status.RANGE, f"there is no tensor {wanted.tensor}: the stop has {len(self.tensors)}"
            )
        tensor = self.tensors[wanted.tensor]
        if tensor.values is None:
            raise Refusal(
                Status.NO_MEMORY,
                f"the job kept only the summary of {tensor.name}, to stay within its memory. "
                "A smaller batch leaves room for the values",
            )
        return tensor.values

    def find_output(self, node: int, output: int) -> tuple[str, pb.Tensor]:
        """The name, dtype and shape of a tensor, also of one that the stepper has yet to compute."""
        for tensor in self.tensors:
            if (tensor.node, tensor.output) == (node, output):
                return tensor.name, self.describe(tensor)
        for ahead in self.stop.stepper.ahead:
            if (ahead.node, ahead.output) == (node, output):
                return f"{self.capture.graph.nodes[node].name}:{output}", ahead
        raise Refusal(Status.NOT_FOUND, "this run does not use that tensor. lsn lists its nodes")
