"""Following what happens on a server."""

from __future__ import annotations

import collections
import time

from .errors import Error
from .records import Event
from .transport import PATIENCE, Transport
from .waiting import slices

# How long a stream waits for a server that has gone, such as one that is being restarted.
OUTAGE_SECONDS = 60.0
RETRY_SECONDS = 0.25


class Events:
    """An endless iterator. It misses and repeats nothing, also when the server restarts.

    `cursor` is that of the last event given out, so a later `Client.events(after=cursor)` goes on from there.
    """

    def __init__(self, transport: Transport, after: int | None) -> None:
        self._transport = transport
        self._fetched: collections.deque[Event] = collections.deque()
        if after is None:
            now = transport.call("events.wait", {"after": "now", "timeout": 0})
            self._fetched.extend(map(Event.of, now["events"]))
            after = self._fetched[0].cursor - 1 if self._fetched else now["cursor"]
        self.cursor: int = after
        self._lost_since: float | None = None

    def __iter__(self) -> Events:
        return self

    def __next__(self) -> Event:
        event = None
        while event is None:
            event = self.next(timeout=None)
        return event

    def next(self, timeout: float | None) -> Event | None:
        """The next event, or None if there is none within so many seconds."""
        for seconds in slices(timeout):
            if not self._fetched:
                self._fetch(seconds)
            if self._fetched:
                self.cursor = self._fetched[0].cursor
                return self._fetched.popleft()
        return None

    def _fetch(self, seconds: float) -> None:
        try:
            params = {"after": self.cursor, "timeout": seconds}
            answer = self._transport.call("events.wait", params, seconds + PATIENCE)
        except Error as error:
            if self._lost_since is None:
                self._lost_since = time.monotonic()
            if error.status != "unavailable" or time.monotonic() - self._lost_since > OUTAGE_SECONDS:
                raise
            time.sleep(min(seconds, RETRY_SECONDS))
        else:
            self._lost_since = None
            self._fetched.extend(map(Event.of, answer["events"]))
