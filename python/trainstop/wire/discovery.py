"""Finding a server that is running: by the environment, or by the file that it writes."""

from __future__ import annotations

import errno
import json
import os
import socket
from pathlib import Path
from typing import Any

from trainstop.wire.address import Address, AddressError

SERVER_FILE = "server.json"
FORMAT_VERSION = 1


def find_server(server_file: str | os.PathLike[str] | None = None) -> Address | None:
    """The first of: `server_file`, TRAINSTOP_URL, TRAINSTOP_SERVER_FILE, and the user's own on this machine.

    Raises AddressError if what is named cannot be used.
    """
    if not server_file and os.environ.get("TRAINSTOP_URL"):
        return Address.parse(os.environ["TRAINSTOP_URL"], os.environ.get("TRAINSTOP_TOKEN"))
    named = server_file or os.environ.get("TRAINSTOP_SERVER_FILE")
    if named:
        return read_server_file(Path(named))
    folder = default_folder()
    return served_from(folder) if folder else None


def default_folder() -> Path | None:
    """Where `trainstop serve` keeps its data unless told."""
    state, home = os.environ.get("XDG_STATE_HOME", ""), os.environ.get("HOME")
    if state.startswith("/"):
        return Path(state, "trainstop")
    return Path(home, ".local/state/trainstop") if home else None


def read_server_file(path: Path) -> Address:
    path = path / SERVER_FILE if os.path.isdir(path) else path
    content = _read_object(path)
    version, url, token = content.get("version", FORMAT_VERSION), content.get("url"), content.get("token")
    if version != FORMAT_VERSION:
        raise AddressError(f"another release of trainstop wrote {path}. Use the same release for both")
    if not isinstance(url, str) or not isinstance(token, str):
        raise AddressError(
            f'{path} has no "url" and "token". Name the {SERVER_FILE} that trainstop serve writes'
        )
    try:
        return Address.parse(url, token)
    except AddressError:
        raise AddressError(f'{path} has a "url" or a "token" that cannot be used') from None


def served_from(folder: Path) -> Address | None:
    """A crash leaves the file behind, and a shared home shows another machine's. Neither is a server here."""
    try:
        if _read_object(folder / "identity.json").get("host") != socket.gethostname():
            return None
        return read_server_file(folder) if _is_locked(folder / "lock") else None
    except AddressError:
        return None


def _is_locked(path: Path) -> bool:
    try:
        with path.open("rb") as lock:
            os.lockf(lock.fileno(), os.F_TEST, 0)
    except OSError as error:  # On a file system with no locks, the server file alone must do.
        return error.errno != errno.ENOENT
    return False


def _read_object(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = json.loads(file.read(1 << 16))
    except OSError as error:
        raise AddressError(f"cannot read {path}: {error.strerror}. Is its server running?") from None
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict):
        raise AddressError(f"{path} is not a server file. Name the {SERVER_FILE} that trainstop serve writes")
    return content
