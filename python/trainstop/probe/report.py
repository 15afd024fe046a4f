"""Incidents and journal entries as the JSON API gives them, and the file of `--report`."""

from __future__ import annotations

import contextlib
import fcntl
import json
import math
import os
from pathlib import Path
from typing import TYPE_CHECKING

from trainstop.output import warn
from trainstop.probe.explanation import text_of
from trainstop.wire import pb

if TYPE_CHECKING:
    from trainstop.probe.ranks import Ranks

_COUNTS = ("count", "nan", "positive_inf", "negative_inf", "negative", "zero")
_MEASURES = ("min", "max", "mean", "variance")


def write_report(path: str, incident: pb.Incident, ranks: Ranks | None = None) -> None:
    text = json.dumps(describe(incident), indent=2) + "\n"
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        if ranks is None or (os.path.exists(path) and not os.path.isfile(path)):
            Path(path).write_text(text, encoding="utf-8")
        else:
            _write_among_ranks(path, text, ranks.since)
    except OSError as error:
        warn(f"cannot write the report {path}: {error.strerror}")


def _write_among_ranks(path: str, text: str, since: float) -> None:
    """All ranks write the one file. The report that names an origin stays, and of several the first."""

    def precedence(report: str) -> tuple[bool, int, int]:
        fields = json.loads(report)
        return not fields["chain"], fields["step"], fields["rank"]

    with open(path, "a+", encoding="utf-8") as file:
        with contextlib.suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        with contextlib.suppress(ValueError, LookupError, TypeError):  # It is empty, or no report.
            if os.fstat(file.fileno()).st_mtime >= since and precedence(file.read()) <= precedence(text):
                return
        file.truncate(0)
        file.write(text)


def describe(incident: pb.Incident) -> dict[str, object]:
    described: dict[str, object] = {
        "step": incident.step,
        "rank": incident.rank,
        "phase": pb.Phase.Name(incident.phase)[len("PHASE_") :].lower(),
        **_place(incident.chain[0] if incident.chain else pb.Link()),
        "samples": list(incident.samples),
        "chain": [{**_place(link), "summary": _summary(link.summary)} for link in incident.chain],
        "weights_intact": incident.weights_intact,
        "summary": incident.summary,
        "records": [_record(origin) for origin in incident.records],
    }
    if incident.HasField("explanation"):
        described["explanation"] = _explanation(incident)
    return described


def describe_entry(entry: pb.JournalEntry) -> dict[str, object]:
    described: dict[str, object] = {
        **{name: getattr(entry, name) for name in ("version", "number", "time", "step", "action")},
        **{name: getattr(entry, name) or None for name in ("who", "tensor", "expression")},
        "before": _summary(entry.before) if entry.HasField("before") else None,
        "after": _summary(entry.after) if entry.HasField("after") else None,
    }
    if entry.why:
        described["why"] = entry.why
    if entry.HasField("setting"):
        described["setting"] = {name: _number(getattr(entry.setting, name)) for name in ("before", "after")}
    if entry.HasField("steps"):
        described["steps"] = {"first": entry.steps.first, "last": entry.steps.last}
    if entry.records:
        described["records"] = [
            {"file": each.file or None, "record": each.record, "number": each.number}
            for each in entry.records
        ]
    if entry.injections:
        described["injections"] = list(entry.injections)
    return described


def _number(value: float) -> float | str:
    """JSON has no NaN or Inf."""
    return value if math.isfinite(value) else json.dumps(value)


def _place(link: pb.Link) -> dict[str, object]:
    return {name: getattr(link, name) or None for name in ("op", "tensor", "file", "line")}


def _summary(summary: pb.Summary) -> dict[str, object]:
    counts = {name: getattr(summary, name) for name in _COUNTS}
    return {**counts, **{name: _number(getattr(summary, name)) for name in _MEASURES}}


def _record(origin: pb.Origin) -> dict[str, object]:
    return {
        "row": origin.row,
        "file": origin.file or None,
        "record": origin.record,
        "line": origin.line or None,
        "number": origin.number,
    }


def _element(element: pb.Element) -> dict[str, object]:
    return {
        "tensor": element.tensor,
        "index": list(element.index),
        "value": _number(element.value),
        "remark": element.remark or None,
    }


def _trend(trend: pb.Trend) -> dict[str, object]:
    return {
        "name": trend.name,
        "first_step": trend.first_step,
        "first": _number(trend.first),
        "last_step": trend.last_step,
        "last": _number(trend.last),
    }


def _explanation(incident: pb.Incident) -> dict[str, object]:
    explanation = incident.explanation
    return {
        "text": text_of(incident),
        "kind": explanation.kind,
        "cause": explanation.cause,
        "last_op": explanation.last_op or None,
        "fix": explanation.fix,
        "source": explanation.source or None,
        "element": _element(explanation.element) if explanation.HasField("element") else None,
        "inputs": [_element(element) for element in explanation.inputs],
        "leads": [_element(element) for element in explanation.leads],
        "outline": list(explanation.outline),
        "trends": [_trend(trend) for trend in explanation.trends],
    }
