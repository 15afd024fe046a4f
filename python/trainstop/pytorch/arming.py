"""Hooks PyTorch. A process becomes a session only once it trains."""

from __future__ import annotations

import atexit
import dataclasses
import functools
import os
from typing import TYPE_CHECKING, Literal

import torch

from trainstop.launch.options import Options, is_switched_off, parse_duration
from trainstop.output import warn_once
from trainstop.shield import shielded

if TYPE_CHECKING:
    from trainstop.pytorch.guard.hooks import Hooks
    from trainstop.pytorch.job import TorchJob

_UNGUARDED = "The job is UNGUARDED"


@functools.lru_cache(maxsize=None)
def _armed() -> tuple[TorchJob, Hooks] | None:
    with shielded("hooking PyTorch", _UNGUARDED):
        from trainstop.pytorch.guard.hooks import Hooks
        from trainstop.pytorch.job import TorchJob
        from trainstop.pytorch.origin.loaders import watch_loaders

        watch_loaders()
        job = TorchJob(Options.current)
        hooks = Hooks(job)
        hooks.install()
        os.register_at_fork(after_in_child=job.after_fork)
        os.register_at_fork(after_in_child=hooks.after_fork)
        atexit.register(lambda: job.unguarded.at_exit())
        return job, hooks
    return None


def arm() -> None:
    """Guards every optimiser that is made from now on."""
    _armed()


def _innermost(optimizer: object) -> object:
    """Accelerate and Lightning hand out wrappers, which pass `step` on."""
    if not hasattr(optimizer, "param_groups"):  # a scheduler has an `optimizer` too
        return optimizer
    while (
        isinstance(inner := getattr(optimizer, "optimizer", None), torch.optim.Optimizer)
        and inner is not optimizer
    ):
        optimizer = inner
    return optimizer


def attach(
    *parts: torch.nn.Module | torch.optim.Optimizer,
    name: str | None = None,
    paused: bool | None = None,
    on_nan: Literal["pause", "skip", "stop"] | None = None,
    pause_timeout: float | str | None = None,
    policy: str | os.PathLike[str] | None = None,
    report: str | os.PathLike[str] | None = None,
) -> None:
    """Guards this process's training from here on: `trainstop.attach(model, optimizer)`.

    Give any number of models and optimisers. Optimisers that are made later are found without being given.
    The keywords are the flags of `python -m trainstop`, and win over them.
    """
    if is_switched_off():
        return
    found = [part if isinstance(part, torch.nn.Module) else _innermost(part) for part in parts]
    for part in found:
        if not isinstance(part, (torch.nn.Module, torch.optim.Optimizer)):
            raise TypeError(f"trainstop.attach takes models and optimisers, not a {type(part).__name__}")
    if on_nan not in (None, "pause", "skip", "stop"):
        raise ValueError(f'trainstop.attach: on_nan is "pause", "skip" or "stop", not {on_nan!r}')
    given = {
        "name": name,
        "paused": paused,
        "on_nan": on_nan,
        "pause_timeout": None if pause_timeout is None else _seconds(pause_timeout),
        "policy": None if policy is None else os.fspath(policy),
        "report": None if report is None else os.path.abspath(report),
    }
    changes = {key: value for key, value in given.items() if value is not None}
    armed = _armed()
    if armed is None:
        return
    job, hooks = armed
    with shielded("attaching", _UNGUARDED):
        if changes and job.has_started:
            warn_once("trainstop.attach was called after training began, so its keywords have no effect")
        earlier = job.options
        job.options = lambda: dataclasses.replace(earlier(), **changes)  # type: ignore[arg-type]
        for part in found:
            if isinstance(part, torch.nn.Module):
                job.registry.add_module(part)
            elif isinstance(part, torch.optim.Optimizer):
                hooks.adopt_late(part)


def _seconds(timeout: float | str) -> float:
    try:
        return parse_duration("never" if timeout == float("inf") else str(timeout))
    except ValueError as error:
        raise ValueError(f"trainstop.attach: pause_timeout {error}") from None
