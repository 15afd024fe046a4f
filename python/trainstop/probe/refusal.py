"""How a request is turned down."""

from __future__ import annotations

import difflib
from enum import IntEnum
from typing import Iterable


class Status(IntEnum):
    """The numbers of <trainstop/error.h>, which cross the wire."""

    INVALID = 1
    NOT_FOUND = 2
    RANGE = 3
    STATE = 4
    UNSUPPORTED = 5
    LIMIT = 6
    NO_MEMORY = 7
    IO = 8
    CORRUPT = 9
    VERSION = 10
    TIMEOUT = 11
    UNAVAILABLE = 13


class Refusal(Exception):
    """Its message names the thing, the cause and the way out: in lower case at first, with no final stop."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status


def suggestion(typed: str, names: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest one as a question, or nothing."""
    nearest = difflib.get_close_matches(typed[:255], list(names), n=1)
    return f'. Did you mean "{nearest[0]}"?' if nearest else ""


def reason_of(error: Exception) -> str:
    """As a clause."""
    if isinstance(error, (Refusal, OSError)):
        return str(error)
    first_line = str(error).strip().partition("\n")[0][:500]
    return f"{type(error).__name__}: {first_line}" if first_line else type(error).__name__


def refusal_of(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, MemoryError):
        return Refusal(Status.NO_MEMORY, "the job has too little memory for that")
    if isinstance(error, OSError):
        return Refusal(Status.IO, str(error))
    return Refusal(Status.UNSUPPORTED, f"the job's probe failed at that ({reason_of(error)})")
