"""Ops that communicate: a replay runs one only with all ranks, and a fault may arrive through one."""

from __future__ import annotations

import zlib
from typing import TYPE_CHECKING, Any

import torch

from trainstop.probe.ranks import Topic
from trainstop.pytorch import private

if TYPE_CHECKING:
    from trainstop.probe.ranks import Ranks

_NAMESPACES = ("c10d", "_c10d_functional", "_c10d_functional_autograd", "c10d_functional", "_dtensor")
_LOCAL = ("wait_tensor", "_wrap_tensor_autograd", "check_for_nan")
_FINISHED = 0


def is_collective(func: object) -> bool:
    if getattr(func, "namespace", None) not in _NAMESPACES:
        return False
    return not getattr(func, "__name__", "").startswith(_LOCAL)


class Gate(private.DispatchMode):  # type: ignore[misc]
    """Round a replay. Before each collective the ranks make sure that all have come to the same one."""

    def __init__(self, ranks: Ranks) -> None:
        super().__init__()
        self._ranks = ranks
        self._is_shut = not ranks.is_in_step

    def __torch_dispatch__(
        self, func: Any, types: Any, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if any(issubclass(kind, torch.Tensor) and hasattr(kind, "to_local") for kind in types):
            return NotImplemented  # A DTensor then takes the op apart, and the parts come here.
        if not is_collective(func):
            return func(*args, **(kwargs or {}))
        if not self._is_met(1 + zlib.crc32(str(func).encode())):
            raise RuntimeError(f"{func} cannot be repeated without the other ranks")
        result = func(*args, **(kwargs or {}))
        for each in result if isinstance(result, tuple) else (result,):
            if isinstance(each, torch.ScriptObject):  # The tracer is about to read the outputs.
                private.wait_for_work(each)
        return result

    def finish(self) -> None:
        """Tells any rank that waits at a collective that this one will not come."""
        self._is_met(_FINISHED)

    def _is_met(self, place: int) -> bool:
        if not self._is_shut:
            is_same = self._ranks.most(Topic.REPLAY, place, -place) == [place, -place]
            self._is_shut = not (is_same and self._ranks.is_in_step)
        return not self._is_shut
