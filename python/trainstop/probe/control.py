"""Run control, as a framework sees it. A run is one optimiser step, with the passes that lead to it."""

from __future__ import annotations

from enum import Enum
from typing import TYPE_CHECKING

from trainstop.output import say
from trainstop.probe.explanation import text_of
from trainstop.probe.report import write_report

if TYPE_CHECKING:
    from trainstop.launch.options import Options
    from trainstop.probe.job import Job, Vitals


class Verdict(Enum):
    COMMIT = "commit"
    SKIP = "skip"


class Probe:
    """Each call may hold the job for as long as a pause lasts, or end it by raising SystemExit."""

    def __init__(self, job: Job, options: Options) -> None:
        self.job = job
        self.options = options
        self.step = 0

    def before_run(self) -> None:
        """Before the step's first forward op. Later calls in the same step do nothing, and `decide` makes up for none."""

    def decide(self, vitals: Vitals, damage: str | None) -> Verdict:
        """Before the step changes anything. `damage` names what is not finite, if anything.

        After COMMIT it may be called again for the same step, as by a closure or for an update that was undone.
        After SKIP the step is over, and has been counted."""
        if damage is None:
            return Verdict.COMMIT
        self.job.capture_step()
        incident = self.job.explain(self.step, [])
        say(text_of(incident))
        if self.options.report:
            write_report(self.options.report, incident)
        raise SystemExit(3)

    def after_commit(self) -> None:
        self.step += 1
