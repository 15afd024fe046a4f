"""How a job is to be probed. The launcher passes it to every process through the environment."""

from __future__ import annotations

import dataclasses
import json
import math
import os
import re
import sys
from typing import Literal

VARIABLE = "TRAINSTOP_OPTIONS"

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_SECONDS = {"ms": 1e-3, "s": 1, "min": 60, "m": 60, "h": 3600, "d": 86400}


@dataclasses.dataclass(frozen=True)
class Options:
    name: str = ""  # of the session; empty for the script's
    paused: bool = False
    on_nan: Literal["pause", "skip", "stop"] | None = None  # None: pause if anyone can attend, else stop
    pause_timeout: float = 1800  # in seconds; inf for never
    policy: str | None = None  # a file's path, or the JSON itself
    report: str | None = None  # the file that gets the first incident, as JSON
    snapshot_memory: int | None = None  # in bytes; 0 turns rewinding off, and None leaves it to the probe
    server_file: str | None = None  # a server.json, or its folder

    @classmethod
    def current(cls) -> Options:
        """Those that the launcher was given, if it started this process, and else the defaults."""
        given = json.loads(os.environ.get(VARIABLE) or "{}")
        known = {field.name: given[field.name] for field in dataclasses.fields(cls) if field.name in given}
        known["name"] = known.get("name") or script_name()
        known["policy"] = known.get("policy") or os.environ.get("TRAINSTOP_POLICY") or None
        return cls(**known)

    def export(self) -> None:
        os.environ[VARIABLE] = json.dumps(dataclasses.asdict(self))


def is_switched_off() -> bool:
    return os.environ.get("TRAINSTOP", "").lower() == "off"


def script_name() -> str:
    main = sys.modules.get("__main__")
    module: str = getattr(getattr(main, "__spec__", None), "name", "")
    if module and module != "__main__":
        return re.sub(r"\.__main__$", "", module)
    path = (getattr(sys, "argv", None) or [""])[0].rstrip("/")
    return "python" if path in ("", "-", "-c") else os.path.splitext(os.path.basename(path))[0]


def parse_duration(text: str) -> float:
    """Seconds, from "90", "90s", "1h30m" or "never"."""
    lower = text.lower()
    part = rf"({_NUMBER})({'|'.join(_SECONDS)})"
    seconds = 0.0
    if lower == "never":
        return math.inf
    if re.fullmatch(_NUMBER, lower):
        seconds = float(lower)
    elif re.fullmatch(f"(?:{part})+", lower):
        seconds = sum(float(number) * _SECONDS[unit] for number, unit in re.findall(part, lower))
    if not 0 < seconds < math.inf:
        raise ValueError(f'takes a time above zero, such as 90s, 30m or 1h30m, or never; not "{text}"')
    return seconds


def parse_size(text: str) -> int:
    """Bytes, from "500MiB", "8G" or "1024". "off" is 0."""
    match = re.fullmatch(rf"({_NUMBER})(?:([kmgt])(?:ib)?)?b?", "0" if text == "off" else text.lower())
    size = float(match[1]) * 1024 ** " kmgt".index(match[2] or " ") if match else math.inf
    if size >= 2**63:
        raise ValueError(f'takes a size, such as 500MiB or 8GiB, or off; not "{text}"')
    return int(size)
