"""The journal on the disk, beside the job's checkpoints: a line of JSON for each entry."""

from __future__ import annotations

import itertools
import json
import os
from pathlib import Path
from typing import Callable

from trainstop.output import say, warn_once
from trainstop.probe.job import RESCUE_FOLDER
from trainstop.probe.report import describe_entry
from trainstop.wire import pb


class JournalFile:
    """It is made at the first entry. Each process has its own, since each counts its entries from 1."""

    def __init__(self, folder: Callable[[], str | None]) -> None:
        self._folder = folder
        self._path: Path | None = None

    def append(self, entry: pb.JournalEntry) -> None:
        """A full disk costs a warning, since the repair matters more than its record."""
        try:
            if self._path is None:
                self._path = _create(Path(self._folder() or RESCUE_FOLDER).absolute())
                say(f"The journal is kept in {self._path}.")
            with self._path.open("a", encoding="utf-8") as file:
                file.write(json.dumps(describe_entry(entry)) + "\n")
                file.flush()
                os.fsync(file.fileno())
        except Exception as error:
            warn_once(f"the journal's file will lack entries, which this log has: {error}", key="journal")


def _create(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    numbers = itertools.count(1)
    while True:
        path = folder / f"journal-{next(numbers):06}.jsonl"
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            continue
        return path
