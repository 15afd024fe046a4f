"""A client for the server's JSON API. `trainstop.connect()` makes one: see docs/python-client.md."""

from .errors import Error
from .events import Events
from .records import Event, Incident, Reply, Stop, TensorInfo
from .server import Client, connect
from .session import Session, quote

__all__ = [
    "Client",
    "Error",
    "Event",
    "Events",
    "Incident",
    "Reply",
    "Session",
    "Stop",
    "TensorInfo",
    "connect",
    "quote",
]
