"""For a forked child that runs the script's code, and must leave no trace in the job."""

from __future__ import annotations

import os
import stat

_OWN = "/proc/self/fd"


def unshare_descriptors(kept: int) -> None:
    """A child shares each open file's position, and each connection, with its parent.

    This opens the files anew, for reading only, and puts the null device in the place of all else but `kept`.
    It raises OSError on a system without /proc."""
    for number in map(int, os.listdir(_OWN)):
        try:
            mode = os.fstat(number).st_mode
        except OSError:  # the listing's own
            continue
        if number == kept or stat.S_ISDIR(mode):
            continue
        fresh = _reopen(number) if stat.S_ISREG(mode) and number > 2 else None
        if fresh is None:
            fresh = os.open(os.devnull, os.O_RDWR)
        os.dup2(fresh, number)
        os.close(fresh)


def _reopen(number: int) -> int | None:
    try:
        position = os.lseek(number, 0, os.SEEK_CUR)
        fresh = os.open(f"{_OWN}/{number}", os.O_RDONLY)
        os.lseek(fresh, position, os.SEEK_SET)
    except OSError:
        return None
    return fresh
