"""How a request is turned down."""

from __future__ import annotations

from enum import IntEnum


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
    """Its message names the thing, the cause and the way out. It starts in lower case, and has no final stop."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status
