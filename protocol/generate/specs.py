"""Reads the specs under protocol/."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

Json = Any
PROTOCOL = Path(__file__).resolve().parent.parent
NOTICE = "Generated from the specs in protocol/ by `python3 -m protocol.generate`. Do not edit."


class SpecError(Exception):
    """A spec is wrong. The message names its file."""


def load(folder: str) -> dict[str, Json]:
    """The specs in protocol/FOLDER, by their file names without .json, in order."""
    specs = {}
    for path in sorted((PROTOCOL / folder).glob("*.json"), key=lambda path: path.stem):
        try:
            specs[path.stem] = json.loads(path.read_text(encoding="utf-8"))
        except json.JSONDecodeError as error:
            raise SpecError(f"{path}:{error.lineno}:{error.colno}: {error.msg}") from error
    return specs


def referenced_name(schema: Json) -> str:
    """Any spec names protocol/schemas/Session.json as {"$ref": "Session"}."""
    name: str = schema["$ref"]
    if not (PROTOCOL / "schemas" / f"{name}.json").exists():
        raise SpecError(f'"$ref": "{name}" names no file in protocol/schemas')
    return name
