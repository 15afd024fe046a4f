"""Saves state dicts under the script's own names for them, with the lines of Python that load them again."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, Sequence

import torch

from trainstop.probe.job import Saved
from trainstop.pytorch.guard.naming import unique
from trainstop.pytorch.guard.registry import weights_of
from trainstop.pytorch.stack import on_the_stack
from trainstop.pytorch.state.parts import Parts

VERSION = 1


def save_state_dicts(parts: Parts, step: int, folder: str, rank: int | None = None) -> Saved:
    """Each rank has a file of its own, since its shards and buffers are."""
    state: dict[str, object] = {}
    lines = []
    for name, part in _named(parts).items():
        if isinstance(part, torch.Tensor):
            state[name] = part.detach()
            lines.append(f'{name}.data.copy_(saved["state"]["{name}"])')
        else:
            state[name] = part.state_dict()
            lines.append(f'{name}.load_state_dict(saved["state"]["{name}"])')
    path = _unused_path(Path(folder, "" if rank is None else f"rank{rank}").absolute(), step)
    _write_whole({"version": VERSION, "step": step, "state": state}, path)
    where = repr(str(path))
    if rank is not None:
        before, after = f"{path.parent.parent}/rank", f"/{path.name}"
        where = f"{before!r} + str(torch.distributed.get_rank()) + {after!r}"
    code = "".join(f"\n  {line}" for line in [f"saved = torch.load({where})", *lines])
    return Saved(str(path), f"To resume, put this before the loop, and start the loop at step {step}:{code}")


def _named(parts: Parts) -> dict[str, Any]:
    """What has to be saved, by the variable that holds it, or else by its kind."""
    variables = [(name, value) for name, value in on_the_stack(lambda kind: True) if name != "self"]
    names = {id(value): name for name, value in reversed(variables)}

    def held(kind: type) -> list[Any]:
        return list({id(value): value for _, value in variables if issubclass(type(value), kind)}.values())

    modules = [each for each in parts.modules if each.state_dict()]
    covered = {id(each) for module in modules for each in weights_of(module)}
    schedulers = held(torch.optim.lr_scheduler.LRScheduler)
    kinds: dict[str, Sequence[object]] = {
        "model": modules,
        "parameter": [each for each in parts.trained() if id(each) not in covered],
        "optimizer": parts.optimizers,
        "scheduler": [each for each in schedulers if each.optimizer in parts.optimizers],
        "scaler": parts.scalers,
    }
    taken: set[str] = set()
    return {
        unique(names.get(id(member), kind), taken): member
        for kind, members in kinds.items()
        for member in members
    }


def _unused_path(folder: Path, step: int) -> Path:
    """Another run, or this one before a rewind, may have saved at the same step."""
    path, number = folder / f"step-{step:06d}.pt", 1
    while path.exists():
        number += 1
        path = folder / f"step-{step:06d}-{number}.pt"
    return path


def _write_whole(content: dict[str, object], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with partial.open("wb") as file:
            torch.save(content, file)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
