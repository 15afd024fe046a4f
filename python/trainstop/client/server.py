"""A server, and the way to one."""

from __future__ import annotations

import getpass
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from .display import Table
from .errors import Error
from .events import Events
from .locate import locate
from .session import Session
from .transport import Transport

if TYPE_CHECKING:
    from .transport import Json


def connect(
    url: str | None = None,
    token: str | None = None,
    *,
    data_dir: str | os.PathLike[str] | None = None,
    who: str | None = None,
) -> Client:
    """Finds the server, and checks that it answers and accepts the token.

    `url` may be the whole link that the server prints. Without it, the server is that of `data_dir`, else the
    one that a job would find. `who` signs commands in the journal.
    """
    client = Client(Transport(locate(url, token, data_dir)), who or f"{_user()}@python")
    client.call("events.wait", after="now", timeout=0)
    return client


def _user() -> str:
    try:
        return getpass.getuser()[:48]
    except (KeyError, OSError):  # as in a container whose user has no name
        return "someone"


class Client:
    """It holds no connection, so there is nothing to close, and threads may share it."""

    def __init__(self, transport: Transport, who: str) -> None:
        self._transport = transport
        self._who = who
        self.url = transport.url

    def call(self, method: str, /, **params: object) -> Json:
        """Any method of docs/methods.md. It waits for as long as the server takes."""
        return self._transport.call(method, params, None)

    def _session(self, data: Json) -> Session:
        return Session(self._transport, self._who, data)

    def sessions(self) -> Table[Session]:
        """All of them, oldest first."""
        listed = self._transport.call("session.list", {})["sessions"]
        return Table(map(self._session, sorted(listed, key=lambda data: data["created"])))

    def session(self, which: str) -> Session:
        """The one with this id, else the latest with this TRAINSTOP_JOB_ID or this name."""
        try:
            return self._session(self._transport.call("session.get", {"id": which}))
        except Error as error:
            if error.status != "not_found":
                raise
        for session in reversed(self.sessions()):
            if which in (session.job_id, session.name):
                return session
        raise Error(f"no session has the id or the name {which!r}. sessions() lists them", "not_found")

    def create(self, spec: str | os.PathLike[str] | Mapping[str, object], **options: object) -> Session:
        """Has the server start a job. `options` are those of session.create, such as paused=True."""
        return self._session(self.call("session.create", spec=spec, **options))

    def open(self, path: str | os.PathLike[str]) -> Session:
        """Makes a session of a bundle, a dump or a checkpoint that lies on the server's machine."""
        return self._session(self.call("session.open", path=path))

    def events(self, after: int | None = None) -> Events:
        """Those of every session: from this call on, or after a cursor. 0 gives all that are kept."""
        return Events(self._transport, after)

    def environment(self) -> dict[str, str]:
        """The variables with which a job that you start reports to this server."""
        return {"TRAINSTOP_URL": self.url, "TRAINSTOP_TOKEN": self._transport.token}

    def __repr__(self) -> str:
        return f"<Client of {self.url}>"
