"""The files of the Python package that come from protocol/. They are committed, so that pip needs no protoc."""

from __future__ import annotations

from . import python_messages
from .specs import PROTOCOL

# Data that C and Python share. trainstop.data.load reads the copies.
SHARED = ["pytorch_faults.json", "sentences.json"]


def files() -> dict[str, str]:
    """The text of each, by its path in the package."""
    copies = {f"data/{name}": (PROTOCOL / name).read_text(encoding="utf-8") for name in SHARED}
    return {"wire/pb.py": python_messages.module(), "wire/pb.pyi": python_messages.stub(), **copies}
