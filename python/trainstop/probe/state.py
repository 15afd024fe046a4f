"""All that the parts of run control share. But for the desk and the books, it belongs to the job's thread."""

from __future__ import annotations

import threading
import time
from collections import deque
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NoReturn

from trainstop.launch.ending import note_stopped_thread
from trainstop.output import say
from trainstop.probe.job import PastStep
from trainstop.probe.run import Orders, Run
from trainstop.wire import pb

if TYPE_CHECKING:
    from trainstop.launch.options import Options
    from trainstop.probe.desk import Desk
    from trainstop.probe.instruments import Instruments
    from trainstop.probe.job import Job, Vitals
    from trainstop.probe.journal import Journal
    from trainstop.probe.look import Catalog
    from trainstop.probe.policy.book import PolicyBook
    from trainstop.probe.policy.model import Action
    from trainstop.probe.rules import Rules
    from trainstop.probe.termination import Termination

EXIT_DONE, EXIT_ERROR, EXIT_INCIDENT = 0, 1, 3
REMEMBERED_STEPS = 1024
REMEMBERED_SUSPECTS = 64


@dataclass
class Postponed:
    """A policy's actions that are about the state which its changes leave."""

    rule: str
    evidence: str
    actions: list[Action] = field(default_factory=list)


@dataclass
class State:
    job: Job
    options: Options
    desk: Desk
    journal: Journal
    catalog: Catalog
    instruments: Instruments
    rules: Rules
    policies: PolicyBook
    termination: Termination

    run: Run = field(default_factory=lambda: Run(number=1, step=0))
    orders: Orders = field(default_factory=Orders)
    history: deque[PastStep] = field(default_factory=lambda: deque(maxlen=REMEMBERED_STEPS))
    stop_count: int = 0
    skipped_ranges: list[range] = field(default_factory=list)
    postponed: Postponed | None = None
    suspects: deque[int] = field(default_factory=lambda: deque(maxlen=REMEMBERED_SUSPECTS))  # records
    skipped_bad_steps: int = 0
    policed_bad_steps: int = 0
    skips_bad_steps: bool = False  # the journal has said so
    has_reported: bool = False
    ending: pb.Goodbye | None = None

    def remember(self, vitals: Vitals) -> PastStep:
        """In place of what is known of this step and later ones."""
        history, step = self.history, self.run.step
        while history and history[-1].step >= step:
            history.pop()
        history.append(PastStep(step, time.time(), vitals))
        return history[-1]

    def end(self, status: int, message: str, incident: pb.Incident | None = None) -> NoReturn:
        self.ending = pb.Goodbye(exit_status=status, message=message, step=self.run.step, incident=incident)
        if status and threading.current_thread() is not threading.main_thread():
            say("That ends the thread that trains. The script's other threads go on.")
            note_stopped_thread(status)
        raise SystemExit(status)
