"""Saves through the library that runs the training loop, so that it can resume as it usually does."""

from __future__ import annotations

import os
import sys
from typing import Any, Callable

from trainstop.probe.job import Saved
from trainstop.pytorch.stack import on_the_stack
from trainstop.shield import shielded


def _running(*modules: str) -> Any | None:
    """The Trainer from one of these modules that has a method in progress. It imports nothing."""

    def is_trainer(kind: type) -> bool:
        return any(each.__name__ == "Trainer" and each.__module__ in modules for each in kind.__mro__)

    return next((trainer for name, trainer in on_the_stack(is_trainer) if name == "self"), None)


def _hugging_face() -> Any | None:
    return _running("transformers.trainer")


def _lightning() -> Any | None:
    return _running("lightning.pytorch.trainer.trainer", "pytorch_lightning.trainer.trainer")


def output_folder() -> str | None:
    if (trainer := _hugging_face()) is not None:
        return str(trainer.args.output_dir)
    if (trainer := _lightning()) is not None:
        return str(trainer.default_root_dir)
    return None


def before_lightning_leaves(save: Callable[[], None]) -> None:
    """Lightning takes SIGTERM before our first step, and then leaves between two batches without saving."""

    def saving_first(error: SystemExit, *arguments: object) -> None:
        SystemExit.__init__(error, *arguments)
        if _lightning() is not None:
            with shielded("saving at SIGTERM"):
                save()

    for package in ("lightning.pytorch", "pytorch_lightning"):
        leaving = getattr(sys.modules.get(f"{package}.utilities.exceptions"), "SIGTERMException", None)
        if leaving is not None and "__init__" not in vars(leaving):
            leaving.__init__ = saving_first


def save_through_trainer() -> Saved | None:
    """None if no trainer runs the loop."""
    if (trainer := _hugging_face()) is not None:
        return _save_hugging_face(trainer)
    if (trainer := _lightning()) is not None:
        return _save_lightning(trainer)
    return None


def _save_hugging_face(trainer: Any) -> Saved:
    args = trainer.args
    # The latest weights may be doomed, so they neither push an earlier checkpoint out nor get published.
    usual = args.save_total_limit, args.push_to_hub
    args.save_total_limit, args.push_to_hub = None, False
    try:
        trainer._save_checkpoint(trainer.model_wrapped, None)
    finally:
        args.save_total_limit, args.push_to_hub = usual
    path = os.path.abspath(os.path.join(args.output_dir, f"checkpoint-{trainer.state.global_step}"))
    return Saved(path, f"To resume, call\n  trainer.train(resume_from_checkpoint={path!r})")


def _save_lightning(trainer: Any) -> Saved:
    folder = getattr(trainer.checkpoint_callback, "dirpath", None) or trainer.default_root_dir
    path = os.path.join(folder, f"trainstop-step={trainer.global_step}.ckpt")
    trainer.save_checkpoint(path)
    return Saved(path, f"To resume, add to the arguments of trainer.fit:\n  ckpt_path={path!r}")
