"""The step in progress, and how the last Resume said to go on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from trainstop.wire import pb

if TYPE_CHECKING:
    from trainstop.probe.capture import Capture
    from trainstop.probe.job import Check

KEEP_RUN_OPEN = (pb.Resume.STEP, pb.Resume.INJECT, pb.Resume.FINISH)
DROP_RUN = (pb.Resume.SKIP, pb.Resume.END)


class Run:
    """One is made for every step, so what a healthy step leaves alone is a default of the class."""

    check: Check | None = None  # None until the step is computed
    capture: Capture | None = None  # of the step as it stands, once it has been needed
    incident: pb.Incident | None = None  # likewise
    told = ""  # the summary of its incident, as the log last had it
    is_outdated = False  # a change bears on it, so it must be judged again
    is_dropped = False  # it will not commit
    rewound_to: int | None = None
    injections: dict[str, int] | None = None  # the journal's entry for each tensor that holds one

    def __init__(self, number: int, step: int) -> None:
        self.number = number
        self.step = step

    @property
    def damage(self) -> str | None:
        return None if self.check is None or self.is_dropped else self.check.damage

    @property
    def state_step(self) -> int:
        """The step that the job's weights are from before."""
        return self.step if self.rewound_to is None else self.rewound_to

    def take(self, check: Check) -> None:
        self.check = check
        self.capture = self.incident = None
        self.is_outdated = False


@dataclass
class Orders:
    mode: int = pb.Resume.CONTINUE
    runs: int = 0  # that are yet to be computed
    profiles: bool = False
    ignored_nodes: frozenset[str] = frozenset()  # by name, since each step may have another graph
    ignored_dtypes: int = 0

    @staticmethod
    def of(resume: pb.Resume, graph: pb.Graph) -> Orders:
        bits = resume.ignored_nodes
        nodes = graph.nodes[: len(bits) * 8]
        ignored = frozenset(node.name for at, node in enumerate(nodes) if bits[at // 8] >> at % 8 & 1)
        return Orders(resume.mode, resume.runs, resume.profile, ignored, resume.ignored_dtypes)

    @property
    def stops_before_run(self) -> bool:
        return self.mode == pb.Resume.SKIP or (self.mode == pb.Resume.UNWATCHED and self.runs == 0)

    @property
    def watches_coming_run(self) -> bool:
        return self.mode == pb.Resume.WATCH and self.runs <= 1

    def count_run(self) -> bool:
        """Returns whether it is the one to hold."""
        is_watched = self.watches_coming_run
        self.runs = max(self.runs - 1, 0)
        return is_watched
