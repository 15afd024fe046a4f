"""The Python package's files that come from protocol/. They are committed, so that pip needs no protoc."""

from __future__ import annotations

import json
import re

from . import python_messages
from .specs import PROTOCOL

# Data that C and Python share. trainstop.data.load reads the copies.
SHARED = ["pytorch_faults.json", "sentences.json"]


def built_in_rules() -> str:
    """The lines of rules.def, whose arguments are JSON but for the first."""
    source = (PROTOCOL.parent / "debug/trace/rules.def").read_text(encoding="utf-8")
    rows = re.findall(r'^TSTOP_RULE\(\w+,(.*?")\)$', source, re.MULTILINE | re.DOTALL)
    rules = [dict(zip(("name", "threshold", "window", "meaning"), json.loads(f"[{row}]"))) for row in rows]
    return "[\n" + ",\n".join(f"  {json.dumps(rule)}" for rule in rules) + "\n]\n"


def files() -> dict[str, str]:
    """The text of each, by its path in the package."""
    copies = {f"data/{name}": (PROTOCOL / name).read_text(encoding="utf-8") for name in SHARED}
    copies["data/rules.json"] = built_in_rules()
    return {"wire/pb.py": python_messages.module(), "wire/pb.pyi": python_messages.stub(), **copies}
