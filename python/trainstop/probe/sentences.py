"""The sentences of protocol/sentences.json, and the phrases that fill their blanks."""

from __future__ import annotations

import math
from typing import Iterable

from trainstop import data
from trainstop.wire import pb


def sentence(key: str, /, **blanks: object) -> str:
    template: str = data.load("sentences.json")["sentences"][key]
    return template.format(**blanks)


def number(value: float, digits: int = 6) -> str:
    if math.isnan(value):
        return "NaN"
    if math.isinf(value):
        return "Inf" if value > 0 else "-Inf"
    return f"{value:.{digits}g}"


def index(indices: Iterable[int]) -> str:
    text = ", ".join(map(str, indices))
    return text and f"[{text}]"


def element(of: pb.Element) -> str:
    return of.tensor + index(of.index)


def lead(of: pb.Element) -> str:
    return sentence("lead", element=element(of), remark=of.remark)


def _base_name(path: str) -> str:
    return path.rpartition("/")[2]


def place(file: str, line: int) -> str:
    return f"{_base_name(file)}:{line}" if file else ""


def record(origin: pb.Origin, is_short: bool = False) -> str:
    file = _base_name(origin.file) if is_short else origin.file
    key = "record_in_memory" if not file else "record_at_line" if origin.line else "record_in_file"
    return sentence(key, record=origin.record, file=file, line=origin.line)


def trend(of: pb.Trend) -> str:
    first, last = number(of.first, 3), number(of.last, 3)
    return sentence(
        "trend", name=of.name, first=first, last=last, first_step=of.first_step, last_step=of.last_step
    )
