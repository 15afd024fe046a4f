"""Saves a checkpoint in the way that suits the script best."""

from __future__ import annotations

from trainstop.output import warn
from trainstop.probe.job import RESCUE_FOLDER, Saved
from trainstop.probe.ranks import Ranks
from trainstop.probe.refusal import Refusal, Status
from trainstop.probe.saver import save_through_script
from trainstop.pytorch.state.parts import Parts
from trainstop.pytorch.state.state_dicts import save_state_dicts
from trainstop.pytorch.state.trainers import save_through_trainer


def save(parts: Parts, ranks: Ranks | None, step: int) -> Saved:
    """A saver that fails gives way to the next, since this may be the last chance."""
    theirs = (("trainer", save_through_trainer), ("script", lambda: save_through_script(step)))
    for whose, saver in theirs if ranks is None or ranks.are_all_saving else ():
        try:
            saved = saver()
        except Exception as error:
            warn(f"the {whose}'s saver failed, so another is tried: {type(error).__name__}: {error}")
            continue
        if saved is not None:
            return saved
    try:
        return save_state_dicts(parts, step, RESCUE_FOLDER, None if ranks is None else ranks.rank)
    except (OSError, RuntimeError) as error:  # torch.save reports a full disk as the second
        raise Refusal(
            Status.IO, f"cannot save in {RESCUE_FOLDER}: {error}. Make room there, and type checkpoint"
        ) from error
