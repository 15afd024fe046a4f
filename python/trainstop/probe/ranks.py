"""What run control knows of a job with several ranks. None of them may pause or change alone."""

from __future__ import annotations

import time
from enum import IntEnum
from typing import Callable


class Topic(IntEnum):
    """What the ranks exchange numbers about. Ranks that come with different topics have lost each other."""

    STEP = 1
    UPDATE = 2
    REPLAY = 3
    ORIGIN = 4
    END = 5


class Leaving(IntEnum):
    """Of several ranks' wishes, the greatest holds."""

    NO = 0
    SIGNAL_PASSED_ON = 1  # the script's own handler ends the job
    STOP = 2
    SIGNAL = 3


class Ranks:
    """A framework overrides `most`. While they are not in step, each rank decides for itself."""

    def __init__(self, rank: int, count: int) -> None:
        self.rank = rank
        self.count = count
        self.since = time.time()
        self.is_in_step = False  # all have come to the guard for the latest step
        self.bad_rank: int | None = None  # the lowest that found the held step bad
        self.leaving = Leaving.NO  # as all agreed at the latest step
        self.own_wish: Callable[[], Leaving] = lambda: Leaving.NO

    def most(self, topic: Topic, *numbers: int) -> list[int]:
        """The greatest of each over all ranks, or this rank's own if they are not in step."""
        return list(numbers)

    def agree(self, topic: Topic, is_bad: bool) -> bool:
        """Whether any rank has found the step bad."""
        bad, leaving = self.most(topic, self.count - self.rank if is_bad else 0, self.own_wish())
        self.bad_rank = self.count - bad if bad else None
        self.leaving = Leaving(leaving)
        return bool(bad)

    @property
    def are_all_saving(self) -> bool:
        """Only then may a saver communicate."""
        return self.is_in_step and (self.bad_rank is not None or self.leaving is not Leaving.NO)

    @property
    def limits(self) -> str:
        return (
            f"this is rank {self.rank} of {self.count}. With several ranks a bad step is explained, and "
            "stops the job or is skipped by all, but there are no pauses, breakpoints, repairs or policies."
        )

    def refusal(self, kind: str) -> str | None:
        """Of a request from the server, by its kind."""
        if kind in ("pause", "apply", "add_instrument", "change_rule", "edit_policies"):
            return (
                f"this session is rank {self.rank} of {self.count}, and pausing or changing one rank would "
                "stall the others or set it apart from them. Run the job as one process to do that"
            )
        if kind == "resume" and not self.is_in_step:
            return f"rank {self.rank} of {self.count} cannot tell the others to stop. End the job's launcher"
        return None
