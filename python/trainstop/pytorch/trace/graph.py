"""Turns a trace, and the variables that it does not use, into what a stop shows."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Iterable, Iterator, NamedTuple

from trainstop.probe.capture import Capture, CapturedTensor
from trainstop.probe.sources import attach_sources
from trainstop.pytorch.origin.asked import explain_element
from trainstop.pytorch.trace.effects import effects_of
from trainstop.pytorch.trace.model import Kind, Op, Trace, Value
from trainstop.pytorch.trace.names import Taken
from trainstop.pytorch.trace.values import TorchValues
from trainstop.wire import pb

if TYPE_CHECKING:
    import torch

_ROLES = {
    Kind.INPUT: pb.ROLE_FEED,
    Kind.CONSTANT: pb.ROLE_CONSTANT,
    Kind.PARAMETER: pb.ROLE_VARIABLE,
    Kind.BUFFER: pb.ROLE_VARIABLE,
}
_MOST_ATTRIBUTE_CHARACTERS = 200


class Variable(NamedTuple):
    name: str  # of its node
    tensor: torch.Tensor
    type: str  # "Parameter", "Buffer" or "Slot"


def _holds_values(argument: Any) -> bool:
    if isinstance(argument, (list, tuple)):
        return any(isinstance(item, Value) for item in argument)
    return isinstance(argument, Value)


def _attributes(op: Op) -> Iterator[tuple[str, str]]:
    if op.is_leaf:
        return
    if op.written != op.type:
        yield "called_as", op.written
    if op.autograd_node:
        yield "grad_fn", op.autograd_node
    if op.library:
        yield "library_line", f"{op.library.file}:{op.library.line}"
    if op.kind is Kind.ATEN:
        for name, argument in (*zip(effects_of(op.func).parameters, op.args), *op.kwargs.items()):
            if argument is not None and not _holds_values(argument):
                yield name, str(argument)[:_MOST_ATTRIBUTE_CHARACTERS]


def _describe(op: Op, node: pb.Node) -> None:
    node.name, node.op, node.device = op.name, op.type, op.device
    node.role, node.phase = _ROLES.get(op.kind, pb.ROLE_COMPUTED), op.phase
    node.file, node.line = op.file, op.line
    node.outputs = len(op.outputs)
    node.forward = op.forward.name if op.forward else ""
    node.per_sample = op.kind is Kind.INPUT or (
        op.phase == pb.PHASE_FORWARD and op.kind is Kind.ALIAS and not op.is_recomputed
    )
    for value in op.inputs:
        node.inputs.add(node=value.op.position, output=value.index, shape_only=value in op.unread)
    for key, text in _attributes(op):
        node.attributes.add(key=key, value=text)


def captured(value: Value) -> CapturedTensor:
    op = value.op
    dtype, shape = value.shown_type
    values = None if value.tensor is None else TorchValues(value.tensor)
    return CapturedTensor(
        value.name,
        op.position,
        value.index,
        dtype,
        shape,
        value.summary,
        values,
        True,
        op.start,
        op.duration,
        value.injected,
    )


def _add_variables(capture: Capture, variables: Iterable[Variable]) -> None:
    graph = capture.graph
    listed = {node.name for node in graph.nodes if node.role == pb.ROLE_VARIABLE}
    taken = Taken()
    for node in graph.nodes:
        taken.claim(node.name)
    for variable in variables:
        if variable.name in listed:
            continue
        name, values = taken.claim(variable.name), TorchValues(variable.tensor)
        capture.tensors.append(
            CapturedTensor(
                f"{name}:0",
                len(graph.nodes),
                0,
                values.dtype,
                values.shape,
                values.summarize(),
                values,
                in_run=False,
            )
        )
        role = pb.ROLE_SLOT if variable.type == "Slot" else pb.ROLE_VARIABLE
        graph.nodes.add(name=name, op=variable.type, role=role, outputs=1, device=str(variable.tensor.device))


def capture_of(trace: Trace, variables: Iterable[Variable] = ()) -> Capture:
    """An op's position in the trace is its node's in the graph. The other variables come after."""
    capture = Capture(pb.Graph(), [])
    for op in trace.ops:
        _describe(op, capture.graph.nodes.add())
        if not op.is_uninitialised:  # What `empty` returns would only set off filters.
            capture.tensors.extend(captured(value) for value in op.outputs)
    attach_sources(capture.graph)
    _add_variables(capture, variables)
    capture.feeds = [op.outputs[0].name for op in trace.ops if op.kind is Kind.INPUT or op.is_argument]
    capture.fetches = [loss.name for loss in trace.losses]
    capture.explain = lambda tensor, index, step: explain_element(
        trace, trace.ops[tensor.node].outputs[tensor.output], index, step
    )
    return capture
