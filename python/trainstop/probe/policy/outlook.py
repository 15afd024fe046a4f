"""Completes "Left alone, the job ..." for a pause."""

from __future__ import annotations

from typing import TYPE_CHECKING, Sequence

from trainstop.probe.policy.model import NAN_RULE, spell
from trainstop.wire import pb

if TYPE_CHECKING:
    from trainstop.probe.policy.model import Action
    from trainstop.probe.state import State

ENDS = "ends, without committing the bad step"
_SETTLE_NOTHING = (pb.Action.BUNDLE, pb.Action.BUNDLE_WEIGHTS, pb.Action.CHECKPOINT)


def outlook_of_bad_step(state: State) -> str:
    """Before its policy has had a turn."""
    policy = state.policies.find(NAN_RULE)
    if policy is None:
        return outlook(state, (), ())
    return outlook(state, policy.actions if state.policies.has_retry(policy) else (), policy.then)


def outlook(state: State, actions: Sequence[Action], then: Sequence[Action]) -> str:
    """`actions` come after the pause, and `then` after those if a bad step is still open."""
    is_bad = state.run.damage is not None
    foreseen: list[Action] = []
    for coming in (actions, then if is_bad else ()):
        settles = False
        for action in coming:
            if action.kind != pb.Action.WARN and (settles or action.kind != pb.Action.PAUSE):
                foreseen.append(action)
                settles |= action.kind not in _SETTLE_NOTHING
        if settles:
            return f"follows its policy: {spell(foreseen)}"
    if not is_bad:
        end = "trains on"
    else:
        end = "skips the bad step and trains on" if state.options.on_nan == "skip" else ENDS
    return f"follows its policy: {spell(foreseen)}, and {end}" if foreseen else end
