"""What a job leaves behind for whoever comes later. A failure here costs a warning, and never the job."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from trainstop.output import printable, say, warn
from trainstop.probe.bundle.shelf import shelve
from trainstop.probe.job import Saved
from trainstop.probe.metrics import Row, pack
from trainstop.probe.refusal import reason_of
from trainstop.wire import pb

if TYPE_CHECKING:
    from trainstop.probe.state import State
    from trainstop.probe.view import View


def save(state: State) -> Saved:
    """Unlike the others, it raises."""
    saved = state.job.save(state.run.state_step)
    advice = saved.advice
    if state.journal.settings:
        settings = ", ".join(f"{name} {value:g}" for name, value in state.journal.settings.items())
        advice = f"A resumed job will not have the debugger's changes: {settings}. {advice}"
    return Saved(printable(saved.path), printable(advice))


def save_weights(state: State) -> None:
    run = state.run
    try:
        saved = save(state)
    except Exception as error:
        warn(f"the weights were not saved: {reason_of(error)}")
        return
    say(f"Saved the state from before step {run.state_step} as {saved.path}. {saved.advice}")
    if run.incident is not None and not run.incident.weights_intact:
        say("Those weights were bad before the step, so prefer an earlier checkpoint.")
    elif run.incident is not None:
        remedy = "a policy" if state.job.ranks is None else "--on-nan skip"
        say(f"Unchanged, the script may meet the same fault: mend the cause, or give it {remedy}.")


def save_evidence(state: State, view: View, with_weights: bool) -> None:
    step = view.stop.run.step
    annex = [pb.ProbeMessage(journal=entry) for entry in state.journal.entries]
    annex += [pb.ProbeMessage(metrics=part) for part in pack([Row(past) for past in state.history])]
    try:
        output = state.job.folder()
        folder = Path(output, "bundles") if output else Path("trainstop-bundles")
        if state.job.ranks is not None:
            folder /= f"rank{state.job.ranks.rank}"
        shelved = shelve(folder.absolute(), state.desk.identity(), view, annex, with_weights)
    except Exception as error:
        warn(f"all of the evidence of step {step} is lost: {reason_of(error)}")
        return
    if not shelved.is_whole:
        warn(f"part of the evidence of step {step} is lost: the disk has too little room for {shelved.path}")
    say(f"Saved the evidence of step {step}. See it with: trainstop open {shlex.quote(str(shelved.path))}")
