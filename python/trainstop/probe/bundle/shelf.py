"""A job's folder of bundles, which keeps the first and the latest nine."""

from __future__ import annotations

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Sequence

from trainstop.probe.bundle.choice import choose
from trainstop.probe.bundle.writer import write_bundle

if TYPE_CHECKING:
    from trainstop.probe.view import View
    from trainstop.wire import pb

KEPT_BUNDLES = 10
SPARE_DISK_BYTES = 256 << 20  # or a twentieth of a smaller disk, left for checkpoints and logs


class Shelved(NamedTuple):
    path: Path
    is_whole: bool  # False if the disk had no room for some values


def shelve(
    folder: Path, hello: pb.Hello, view: View, annex: Sequence[pb.ProbeMessage], with_weights: bool
) -> Shelved:
    """Raises OSError or Refusal, and then leaves no file."""
    folder.mkdir(parents=True, exist_ok=True)
    disk = shutil.disk_usage(folder)
    room = disk.free - min(SPARE_DISK_BYTES, disk.total // 20)
    # Named after the process, so that jobs which share a folder do not write into one file.
    draft = folder / f"bundle.{os.getpid()}.part"
    try:
        with draft.open("wb") as file:
            is_whole = write_bundle(file, hello, view, annex, choose(view, with_weights), room)
            file.flush()
            os.fsync(file.fileno())
        earlier = _numbers(folder)
        path = _path(folder, max(earlier, default=0) + 1)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    for number in earlier[1 : -(KEPT_BUNDLES - 2)] if is_whole else ():
        with suppress(OSError):  # One too many does no harm.
            _path(folder, number).unlink()
    return Shelved(path, is_whole)


def _path(folder: Path, number: int) -> Path:
    return folder / f"bundle-{number:06}.tsbundle"


def _numbers(folder: Path) -> list[int]:
    matches = (re.fullmatch(r"bundle-([0-9]{6,})\.tsbundle", name) for name in os.listdir(folder))
    return sorted(int(match[1]) for match in matches if match)
