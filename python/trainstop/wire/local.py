"""Choosing a job's server, and starting one for a person at a terminal who has none."""

from __future__ import annotations

from typing import TYPE_CHECKING

from trainstop.output import warn
from trainstop.wire.address import Address, AddressError
from trainstop.wire.discovery import find_server

if TYPE_CHECKING:
    from trainstop.launch.options import Options


def server_for(options: Options) -> Address | None:
    """None if the job must do without. It has then said why, if one was asked for."""
    try:
        return find_server(options.server_file)
    except AddressError as error:
        warn(f"{error}. Training goes on unwatched")
        return None
