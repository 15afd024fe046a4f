"""Which server a client means, as `trainstop attach` decides it."""

from __future__ import annotations

import json
import os
import urllib.parse
from pathlib import Path

from .errors import Error


def locate(link: str | None, token: str | None, data_dir: str | os.PathLike[str] | None) -> tuple[str, str]:
    """The server's URL and its token."""
    if not link and not data_dir:
        link = os.environ.get("TRAINSTOP_URL")
    folder = Path(data_dir).expanduser() if data_dir else _default_folder()
    local = _published(folder)
    if not link:
        if local is None:
            raise Error(
                f"no server is running on {folder}. Give a server's link or its data_dir, "
                "or start one with `trainstop serve`",
                "unavailable",
            )
        return local[0], token or local[1]

    address, _, fragment = link.strip().partition("#")
    url = (address if "://" in address else f"http://{address}").rstrip("/")
    if not url.startswith(("http://", "https://")):
        raise Error(f"{url} is no server's address. One looks like http://127.0.0.1:7007")
    token = token or dict(urllib.parse.parse_qsl(fragment)).get("token") or os.environ.get("TRAINSTOP_TOKEN")
    if not token and local and local[0] == url:  # The folder's token goes to its own server and to no other.
        token = local[1]
    if not token:
        raise Error(
            "the server's token is missing. Give the whole link that `trainstop link` prints, "
            "or set TRAINSTOP_TOKEN",
            "denied",
        )
    return url, token.strip()


def _default_folder() -> Path:
    state = os.environ.get("XDG_STATE_HOME", "")
    return Path(state if state.startswith("/") else os.path.expanduser("~/.local/state"), "trainstop")


def _published(folder: Path) -> tuple[str, str] | None:
    try:
        published = json.loads((folder / "server.json").read_text())
        return published["url"], published["token"]
    except (OSError, ValueError, KeyError, TypeError):
        return None
