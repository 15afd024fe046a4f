"""The probe's own gloo group, on which ranks that train the same weights agree. The job's are not touched."""

from __future__ import annotations

import gc
import os
import weakref
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel

from trainstop.output import warn_once
from trainstop.probe.ranks import Ranks, Topic
from trainstop.pytorch import private
from trainstop.pytorch.guard.registry import parameters_of

# Ranks reach the guard just after averaging their gradients, so one that is this late is not coming.
PATIENCE = timedelta(seconds=60)
# Once they have met, each is in the probe's hands, tracing or saving. One that dies is noticed at once.
LONG_PATIENCE = timedelta(hours=1)
_WIDTH = 4  # of every exchange, since gloo aborts the process if sizes differ
_ALONE = "so each rank is guarded by itself, and a bad step stops the job even under --on-nan skip"


def find_ranks() -> TorchRanks | None:
    is_one_of_many = dist.is_available() and dist.is_initialized() and dist.get_world_size() > 1
    return TorchRanks(dist.get_rank(), dist.get_world_size()) if is_one_of_many else None


class TorchRanks(Ranks):
    def __init__(self, rank: int, count: int) -> None:
        super().__init__(rank, count)
        self._group: Any = None
        self._is_closed = False
        self._sharers: weakref.WeakKeyDictionary[
            torch.optim.Optimizer, tuple[bool, weakref.WeakSet[DistributedDataParallel]]
        ] = weakref.WeakKeyDictionary()

    def begin_step(self, optimizer: torch.optim.Optimizer) -> None:
        self.bad_rank = None
        self.is_in_step = not self._is_closed and self._is_stepped_by_all(optimizer)
        if not self.is_in_step and not self._is_closed:
            kind = type(optimizer).__name__
            warn_once(f"the ranks may not all take the same steps of {kind}, {_ALONE}", key="alone")

    def most(self, topic: Topic, *numbers: int) -> list[int]:
        padding = [0] * (_WIDTH - 2 - len(numbers))
        is_prompt = topic is Topic.STEP
        found = self._reduce([topic, -topic, *numbers, *padding], PATIENCE if is_prompt else LONG_PATIENCE)
        if found[:2] != [topic, -topic]:
            self._lose("they are at different points of a step")
            return list(numbers)
        return found[2 : 2 + len(numbers)]

    def share(self, text: str) -> str:
        """One rank gives a text and the others "". All get that text."""
        data = text.encode()
        (size,) = self.most(Topic.ORIGIN, len(data))
        return bytes(self._reduce(list(data.ljust(size, b"\0")), LONG_PATIENCE)).decode() if size else ""

    def close(self) -> None:
        """The other ranks notice at once, and go on alone."""
        self._group, self._is_closed, self.is_in_step = None, True, False

    def _reduce(self, numbers: list[int], patience: timedelta) -> list[int]:
        if not self.is_in_step:
            return numbers
        try:
            with private.unobserved():
                self._group = self._group or self._connect()
                tensor = torch.tensor(numbers, dtype=torch.int64, device="cpu")
                private.reduce_to_most(self._group, tensor, patience)
                return tensor.tolist()
        except Exception as error:
            self._lose(str(error).strip().partition("\n")[0][:200])
            return numbers

    def _connect(self) -> Any:
        prefix = f"trainstop/{os.environ.get('TORCHELASTIC_RESTART_COUNT', '0')}"
        return private.own_gloo_group(prefix, self.rank, self.count, PATIENCE)

    def _lose(self, reason: str) -> None:
        self.close()
        warn_once(f"rank {self.rank} has lost touch with the others ({reason}), {_ALONE}", key="lost")

    def _is_stepped_by_all(self, optimizer: torch.optim.Optimizer) -> bool:
        """Only then is it safe to wait for the others. Ranks may also train apart, or run out of data."""
        if optimizer not in self._sharers:
            self._sharers[optimizer] = self._find_sharers(optimizer)
        is_sharded, wrappers = self._sharers[optimizer]
        return is_sharded or any(not private.allows_uneven_inputs(each) for each in wrappers)

    def _find_sharers(
        self, optimizer: torch.optim.Optimizer
    ) -> tuple[bool, weakref.WeakSet[DistributedDataParallel]]:
        """Whether its weights are sharded over all ranks, and the wrappers that copy them to all."""
        weights = {id(each): each for each in parameters_of(optimizer)}
        meshes = (getattr(each, "device_mesh", None) for each in weights.values())
        if any(mesh is not None and mesh.size() == self.count for mesh in meshes):
            return True, weakref.WeakSet()
        # Nothing leads from a weight to its wrapper, and the tape does not see inside compiled code.
        wrappers = (each for each in gc.get_objects() if issubclass(type(each), DistributedDataParallel))
        return False, weakref.WeakSet(
            each
            for each in wrappers
            if hasattr(each, "reducer")
            and each.process_group.size() == self.count
            and any(id(weight) in weights for weight in each.parameters())
        )
