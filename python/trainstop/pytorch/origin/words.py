"""The sentences and faults of protocol/pytorch_faults.json."""

from __future__ import annotations

import linecache
from dataclasses import dataclass, field

import torch

from trainstop import data
from trainstop.output import printable
from trainstop.probe import sentences
from trainstop.pytorch.trace.model import Op
from trainstop.wire import pb

_FILE = "pytorch_faults.json"
_MOST_SOURCE_BYTES = 160
_CASTS = ("to", "half", "float", "type", "type_as")  # Bare, these would read as words of the sentence.


@dataclass
class Cause:
    kind: str
    what: str  # completes "OP (FILE:LINE) ...", or is empty where no op is at fault
    fix: str
    leads: list[pb.Element] = field(default_factory=list)

    @property
    def is_overflow(self) -> bool:
        return self.kind.endswith("overflow") or self.kind == "running_statistics"


def _texts(blanks: dict[str, object]) -> dict[str, str]:
    def text(value: object) -> str:
        if isinstance(value, torch.dtype):
            return str(value).rpartition(".")[2]
        return sentences.number(value) if isinstance(value, float) else str(value)

    return {name: text(value) for name, value in blanks.items()}


def fault(key: str, /, **blanks: object) -> Cause:
    entry, texts = data.load(_FILE)["faults"][key], _texts(blanks)
    return Cause(entry["kind"], entry["what"].format(**texts), entry["fix"].format(**texts))


def phrase(key: str, /, **blanks: object) -> str:
    template: str = data.load(_FILE)["sentences"][key]
    return template.format(**_texts(blanks))


def aside(file: str, line: int, key: str = "place") -> str:
    """Such as " (train.py:12)", or nothing where no line is known."""
    return sentences.sentence(key, place=sentences.place(file, line)) if file else ""


def title(op: Op) -> str:
    """What the user calls the op."""
    name = op.written or op.type
    name = f"Tensor.{name}" if name in _CASTS else name
    return phrase("in_module", op=name, module=op.module) if op.module else name


def source_line(file: str, line: int) -> str:
    return printable(
        linecache.getline(file, line).strip().encode()[:_MOST_SOURCE_BYTES].decode(errors="ignore")
    )
