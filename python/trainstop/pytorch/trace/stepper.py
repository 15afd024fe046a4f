"""The stepper. It moves a cursor over a traced replay, so only an injection costs anything."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any, Callable

import torch

from trainstop.probe.refusal import Refusal, Status
from trainstop.pytorch.trace.graph import Variable, capture_of
from trainstop.wire import pb

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from trainstop.probe.capture import Capture
    from trainstop.pytorch.trace.builder import Injections
    from trainstop.pytorch.trace.model import Op, Trace


class TraceStepper:
    """Implements probe.job.Stepper. The held step is untouched until `finish`."""

    def __init__(
        self,
        trace: Trace,
        variables: list[Variable],
        injections: Injections,
        recompute: Callable[[Injections], Trace],
        commit: Callable[[Trace, Injections], None],
    ) -> None:
        self._variables = variables
        self._recompute = recompute
        self._commit = commit
        self._injections = dict(injections)
        self._is_changed = False
        self._position = 0
        self._ran: list[Op] = []
        self._show(trace)

    def look(self) -> tuple[Capture, pb.Stepper]:
        ops, steps, position = self._trace.ops, self._steps, self._position
        message = pb.Stepper(
            nodes=range(len(ops)),
            steps=[op.position for op in steps],
            position=position,
            ran=[op.position for op in self._ran],
            next=steps[position].name if position < len(steps) else "",
        )
        done = {op.position for op in steps[:position]}
        tensors = []
        for tensor in self._capture.tensors:
            if tensor.node in done or tensor.injected:
                tensors.append(tensor)
            elif tensor.node >= len(ops) or ops[tensor.node].is_leaf:
                tensors.append(dataclasses.replace(tensor, in_run=False))
            else:
                message.ahead.add(
                    node=tensor.node, output=tensor.output, dtype=tensor.dtype, shape=tensor.shape
                )
        return dataclasses.replace(self._capture, tensors=tensors), message

    def go(self, position: int) -> None:
        if not -1 <= position <= len(self._steps):
            raise Refusal(
                Status.RANGE, f"the run has {len(self._steps)} steps, so there is no position {position}"
            )
        undone = {
            op.position
            for op in (self._trace.ops if position < 0 else self._steps[position : self._position])
        }
        kept = {key: value for key, value in self._injections.items() if key[0] not in undone}
        if len(kept) < len(self._injections):
            self._replay(kept)
        position = min(max(position, 0), len(self._steps))
        self._ran = self._steps[self._position : position]
        self._position = position

    def inject(self, node: int, output: int, value: NDArray[Any]) -> None:
        ops = self._trace.ops
        if node >= len(ops):
            name = self._capture.graph.nodes[node].name
            raise Refusal(Status.INVALID, f"this run does not read {name}. To change it for good, use assign")
        target = ops[node].outputs[output]
        if not target.is_plain:
            raise Refusal(
                Status.UNSUPPORTED, f"{target.name} is not a dense real tensor, so it takes no injection"
            )
        replacement = torch.tensor(value).to(ops[node].device, target.dtype)
        self._replay({**self._injections, (node, output): replacement})
        affected = {node}
        for op in self._trace.ops[node + 1 :]:
            if any(read.op.position in affected for read in op.read):
                affected.add(op.position)
        self._ran = [op for op in self._steps[: self._position] if op.position in affected - {node}]

    def finish(self) -> None:
        if self._is_changed:
            self._commit(self._trace, self._injections)

    def close(self) -> None:
        """There is nothing to put back."""

    def _show(self, trace: Trace) -> None:
        self._trace = trace
        self._steps = [op for op in trace.ops if not (op.is_leaf or op.is_uninitialised)]
        self._position = min(self._position, len(self._steps))
        self._capture = capture_of(trace, self._variables)

    def _replay(self, injections: dict[tuple[int, int], torch.Tensor]) -> None:
        trace = self._recompute(injections)
        if trace.failure:
            raise Refusal(
                Status.INVALID, f"the step fails with that value, so it is not used: {trace.failure}"
            )
        for node, _ in injections:
            name = self._trace.ops[node].name
            if node >= len(trace.ops) or trace.ops[node].name != name:
                raise Refusal(
                    Status.INVALID,
                    f"the model would then take another branch, away from the injection into {name}. "
                    "Withdraw that one first",
                )
        self._injections, self._is_changed = injections, True
        self._show(trace)
