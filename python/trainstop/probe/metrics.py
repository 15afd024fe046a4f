"""Each step's numbers, on their way from the job's thread to the link's."""

from __future__ import annotations

import itertools
import math
from typing import TYPE_CHECKING, Iterable, Iterator, Mapping, NamedTuple

from trainstop.output import warn_once
from trainstop.wire import pb

if TYPE_CHECKING:
    from trainstop.probe.job import PastStep

MAX_SERIES = 64
STEPS_PER_MESSAGE = 2048


class Row(NamedTuple):
    past: PastStep
    further: Mapping[str, float] = {}  # watches, and what the script has logged


def pack(rows: Iterable[Row]) -> Iterator[pb.Metrics]:
    # In these two series NaN is a value, so a step that did not measure one goes in a message without it.
    def measured(row: Row) -> tuple[bool, bool]:
        return row.past.vitals.loss is None, row.past.vitals.gradient_norm is None

    for _, alike in itertools.groupby(rows, measured):
        while batch := list(itertools.islice(alike, STEPS_PER_MESSAGE)):
            yield _columns(batch)


def _columns(rows: list[Row]) -> pb.Metrics:
    columns: dict[str, list[float]] = {}
    for at, (past, further) in enumerate(rows):
        vitals = past.vitals
        own = {
            "loss": vitals.loss,
            "gradient_norm": vitals.gradient_norm,
            "learning_rate": vitals.learning_rate,
        }
        for name, value in itertools.chain(own.items(), further.items()):
            if value is None:
                continue
            if name not in columns:
                if len(columns) == MAX_SERIES:
                    warn_once(
                        f"a job charts at most {MAX_SERIES} series, so {name} is left out", key="series"
                    )
                    continue
                columns[name] = [math.nan] * len(rows)
            columns[name][at] = value
    return pb.Metrics(
        steps=[row.past.step for row in rows],
        times=[row.past.time for row in rows],
        series=[pb.Series(name=name, values=values) for name, values in columns.items()],
    )
