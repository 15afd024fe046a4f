"""The record of every change to a job. It goes to a file, the log, the server and bundles."""

from __future__ import annotations

import time
from collections import deque
from typing import Callable

from trainstop.output import say
from trainstop.probe.journal_file import JournalFile
from trainstop.wire import pb

VERSION = 1
KEPT_ENTRIES = 10_000
RECORDS_PER_ENTRY = 1000
RECORDS_SHOWN = 10

_ACTIONS = {
    pb.Change.SET: "set",
    pb.Change.SCALE_RATE: "scale_lr",
    pb.Change.CLIP: "clip",
    pb.Change.ASSIGN: "assign",
    pb.Change.SKIP: "skip",
    pb.Change.SKIP_STEPS: "skip",
    pb.Change.SKIP_RECORDS: "skip",
    pb.Change.REWIND: "rewind",
    pb.Change.CHECKPOINT: "checkpoint",
    pb.Change.EDIT: "edit",
}


class Journal:
    def __init__(self, report: Callable[[pb.ProbeMessage], None], file: JournalFile) -> None:
        self._file = file
        self.entries: deque[pb.JournalEntry] = deque(maxlen=KEPT_ENTRIES)
        self._report = report
        self.count = 0
        self.settings: dict[str, float] = {}  # the latest value of each hyperparameter that was changed
        self._has_stop = False

    def add(self, entry: pb.JournalEntry) -> int:
        """Completes the entry, and returns its number."""
        self.count += 1
        entry.version, entry.number, entry.time = VERSION, self.count, time.time()
        self.entries.append(entry)
        say(_describe(entry))
        if self.count > 1 or entry.action != "stop":  # A job that was only stopped leaves nothing behind.
            self._file.append(entry)
        self._report(pb.ProbeMessage(journal=entry))
        return entry.number

    def add_stop(self, step: int, who: str) -> None:
        if not self._has_stop:
            self._has_stop = True
            self.add(pb.JournalEntry(action="stop", step=step, who=who))

    def add_change(
        self, step: int, change: pb.Change, before: pb.Summary | None = None, after: pb.Summary | None = None
    ) -> None:
        """`change` has been completed."""
        for first in range(0, len(change.records) or 1, RECORDS_PER_ENTRY):
            entry = pb.JournalEntry(
                action=_ACTIONS[change.kind],
                step=step,
                who=change.who,
                why=change.why,
                tensor=change.name,
                expression=change.expression,
                records=change.records[first : first + RECORDS_PER_ENTRY],
                before=before,
                after=after,
            )
            if change.kind in (pb.Change.SET, pb.Change.SCALE_RATE, pb.Change.CLIP):
                self.settings[change.name] = change.after
                entry.setting.CopyFrom(pb.JournalEntry.Setting(before=change.before, after=change.after))
            elif change.kind in (pb.Change.SKIP, pb.Change.SKIP_STEPS, pb.Change.REWIND):
                entry.steps.CopyFrom(pb.JournalEntry.Steps(first=change.first_step, last=change.last_step))
            self.add(entry)


def _describe(entry: pb.JournalEntry) -> str:
    words = [entry.action, entry.tensor]
    if entry.HasField("setting"):
        words.append(f"{entry.setting.before:g} -> {entry.setting.after:g}")
    if entry.expression:
        words.append(f"= {entry.expression}")
    if entry.HasField("steps"):
        words.append(_describe_steps(entry))
    shown = entry.records[:RECORDS_SHOWN]
    words.append(", ".join(f"record {name.record}{name.file and ' of '}{name.file}" for name in shown))
    if len(entry.records) > len(shown):
        words.append(f"and {len(entry.records) - len(shown)} more")
    if entry.injections:
        words.append("with " + ", ".join(f"#{number}" for number in entry.injections))
    if entry.why:
        words.append(f"({entry.why})")
    line = f"Journal #{entry.number}, step {entry.step}: {' '.join(filter(None, words))}"
    if entry.who:
        line += f", by {entry.who}"
    if entry.HasField("before"):
        line += f". Before: {_describe_values(entry.before)}"
    if entry.HasField("after"):
        line += f". After: {_describe_values(entry.after)}"
    return line + "."


def _describe_steps(entry: pb.JournalEntry) -> str:
    first, last = entry.steps.first, entry.steps.last
    if entry.action == "rewind":
        return f"to step {first}"
    if first != last:
        return f"steps {first}-{last}"
    return "" if first == entry.step else f"step {first}"


def _describe_values(summary: pb.Summary) -> str:
    infinite = summary.positive_inf + summary.negative_inf
    has_finite = summary.count > summary.nan + infinite
    if summary.count == 1 and has_finite:
        return f"{summary.min:.6g}"
    text = f"{summary.count} element{'' if summary.count == 1 else 's'}"
    if has_finite:
        text += f" from {summary.min:.6g} to {summary.max:.6g}, mean {summary.mean:.6g}"
    if summary.nan:
        text += f", {summary.nan} NaN"
    return f"{text}, {infinite} Inf" if infinite else text
