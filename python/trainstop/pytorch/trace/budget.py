"""How many of a trace's values may stay in memory."""

from __future__ import annotations

import enum

import torch

from trainstop.probe.memory import headroom

_SHARE = 0.5  # of what is free. The step itself needs the rest
_UNKNOWN_ROOM = 2 << 30


class Need(enum.Enum):
    """Why a value is wanted, as the part of the budget that such values may fill."""

    ORDINARY = 0.7
    NEAR_A_FAULT = 0.85  # it is not finite, or an op made such a value from it
    AT_A_FAULT = 1.0  # likewise, and the op's inputs were healthier than its output


def _room(device: torch.device) -> int:
    if device.type == "cuda":
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return int(torch.cuda.mem_get_info(device)[0] + cached)
    room = headroom()
    return _UNKNOWN_ROOM if room is None else room


class Budget:
    """Each device has its own. `limit`, in bytes, replaces the share of what is free there."""

    def __init__(self, limit: int | None = None) -> None:
        self._limit = limit
        self._limits: dict[torch.device, float] = {}
        self._spent: dict[torch.device, int] = {}

    def spend(self, device: torch.device, size: int, need: Need) -> bool:
        """False, and nothing is spent, if there is no room."""
        if device not in self._limits:
            self._limits[device] = _room(device) * _SHARE if self._limit is None else self._limit
        spent = self._spent.get(device, 0) + size
        if spent > self._limits[device] * need.value:
            return False
        self._spent[device] = spent
        return True

    def refund(self, device: torch.device, size: int) -> None:
        self._spent[device] -= size
