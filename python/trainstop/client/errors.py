"""What the client raises."""

from __future__ import annotations

from collections.abc import Sequence


class Error(Exception):
    """A call that failed.

    `status` is stable, such as "not_found", "state" or "incident", and docs/api.md lists them all. It is
    "unavailable" when the server cannot be reached. `commands` are console lines that offer a way out.
    """

    def __init__(self, message: str, status: str = "invalid", commands: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.status = status
        self.commands = list(commands)
