"""Which server a client means."""

from __future__ import annotations

import os
from pathlib import Path

from trainstop.wire.address import Address, AddressError
from trainstop.wire.discovery import default_folder, find_server, served_from

from .errors import Error


def locate(link: str | None, token: str | None, data_dir: str | os.PathLike[str] | None) -> Address:
    folder = Path(data_dir).expanduser() if data_dir else default_folder()
    try:
        if link:
            return _from_link(link if "://" in link else f"http://{link}", token, folder)
        address = served_from(Path(data_dir).expanduser()) if data_dir else find_server()
        if address is not None:
            return Address.parse(address.url, token or address.token)
    except AddressError as error:
        raise Error(str(error).replace("TRAINSTOP_URL", "the URL") if link else str(error)) from None
    raise Error(
        f"no server of {folder} is running on this machine. Give a server's link or its data_dir, "
        "or start one with `trainstop serve`",
        "unavailable",
    )


def _from_link(link: str, token: str | None, folder: Path | None) -> Address:
    if not token and "token=" not in link.partition("#")[2]:
        token = os.environ.get("TRAINSTOP_TOKEN")
        local = served_from(folder) if folder else None
        # The folder's token goes to the folder's server and to no other.
        if not token and local and local.url == link.partition("#")[0].rstrip("/"):
            token = local.token
    return Address.parse(link, token)
