"""Finds the tensors that instruments and rules name."""

from __future__ import annotations

from typing import TYPE_CHECKING, Callable, Iterable, Optional

from trainstop.probe.capture import Capture, CapturedTensor
from trainstop.probe.refusal import Refusal, Status, suggestion

if TYPE_CHECKING:
    from trainstop.probe.capture import Values

Look = Callable[[], Optional[Capture]]


def tensor_name(typed: str) -> str:
    return typed if ":" in typed else f"{typed}:0"


def node_name(typed: str) -> str:
    return typed.partition(":")[0]


def _no_variable(name: str) -> Values:
    raise Refusal(Status.NOT_FOUND, name)


class Finder:
    """`catalog` gives the latest capture. `variable` reads one by name, which spares the step a trace."""

    def __init__(self, catalog: Look, variable: Callable[[str], Values] | None = None) -> None:
        self._catalog = catalog
        self._variable = variable or _no_variable
        self._is_variable: dict[str, bool] = {}

    def check(self, typed: str, needs_tensor: bool = True) -> None:
        """Any thread may call it. Every name passes until a step has been captured."""
        if "@" in typed:
            raise Refusal(
                Status.INVALID, f"a job sees only the run in progress, so leave the @ off {typed:.200}"
            )
        capture = self._catalog()
        if capture is None or not any(each.in_run for each in capture.tensors):
            return
        nodes = {node.name: node.outputs for node in capture.graph.nodes}
        node, _, output = tensor_name(typed).partition(":")
        if node not in nodes:
            raise Refusal(Status.NOT_FOUND, f'the graph has no node "{node:.200}"{suggestion(node, nodes)}')
        if nodes[node] == 0 and needs_tensor:
            raise Refusal(Status.INVALID, f"{node:.200} is a node that makes no tensor")
        if ":" in typed and output not in map(str, range(nodes[node])):
            raise Refusal(
                Status.NOT_FOUND, f'the graph has no tensor "{typed:.200}". Did you mean "{node:.200}:0"?'
            )

    def needs_capture(self, names: Iterable[str]) -> bool:
        return not all(self._is_variable.get(name) for name in names)

    def find(self, typed: str, look: Look) -> CapturedTensor:
        """In the step that is held. It refuses with NOT_FOUND if that has no such tensor."""
        name = tensor_name(typed)
        if self._is_variable.get(typed, name.endswith(":0")):
            try:
                values = self._variable(node_name(name))
            except Refusal:
                self._is_variable[typed] = False
            else:
                self._is_variable[typed] = True
                return CapturedTensor(name, 0, 0, values.dtype, values.shape, values.summarize(), values)
        capture = look()
        for tensor in capture.tensors if capture else ():
            if tensor.name == name:
                return tensor
        raise Refusal(Status.NOT_FOUND, f"the step does not compute {typed:.200}")
