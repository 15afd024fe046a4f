"""An incident in words: its summary, and the lines that `why` prints, as debug/trace/explanation.c has
them."""

from __future__ import annotations

import re

from trainstop.probe import sentences
from trainstop.probe.sentences import sentence
from trainstop.wire import pb

_MOST_ROWS, _MOST_RECORDS, _MOST_ITEMS, _LEADS_IN_SUMMARY = 12, 3, 5, 2
_CHAIN_HEAD, _CHAIN_TAIL = 3, 2
_PHASES = {
    pb.PHASE_BACKWARD: "in_backward",
    pb.PHASE_UPDATE: "in_update",
    pb.PHASE_INPUT: "in_input",
    pb.PHASE_PARAMETER: "in_parameter",
}


def sum_up(incident: pb.Incident, heading: str = "") -> None:
    """Gives the heading and the summary to an incident that has all else."""
    explanation = incident.explanation
    explanation.heading = heading or sentence(
        "held_intact" if incident.weights_intact else "held_damaged", step=incident.step
    )
    parts = [explanation.heading, explanation.cause]
    parts += map(sentences.lead, explanation.leads[:_LEADS_IN_SUMMARY])
    if len(incident.records) == 1:
        only = incident.records[0]
        parts.append(sentence("from_record", row=only.row, record=sentences.record(only, is_short=True)))
    incident.summary = " ".join([*parts, explanation.fix])


def text_of(incident: pb.Incident) -> str:
    if not incident.HasField("explanation"):
        return _flat(incident.summary)
    explanation = incident.explanation
    leads = [sentences.lead(lead) for lead in explanation.leads[:_MOST_ITEMS]]
    is_trend_the_cause = bool(explanation.last_op)
    sections = {
        "Cause": [explanation.cause] if is_trend_the_cause else [explanation.cause, *leads],
        "Then": [explanation.last_op, *leads] if is_trend_the_cause else [],
        "Where": _where(incident),
        "Rows": _rows(incident),
        "Chain": [_chain(incident)],
        "Before": [sentences.trend(t) for t in explanation.trends[int(is_trend_the_cause) : _MOST_ITEMS]],
        "Fix": [explanation.fix],
    }
    lines = [_flat(explanation.heading)]
    for label, texts in sections.items():
        lines += (f"  {'' if i else label:<7}{_flat(text)}" for i, text in enumerate(filter(None, texts)))
    return "\n".join(lines)


def _flat(text: str) -> str:
    """Names and paths may hold newlines, which must not pass for lines of ours, and a terminal's escapes."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: " " if match[0] in "\n\t" else "\ufffd", text)


def _where(incident: pb.Incident) -> list[str]:
    if not incident.chain:
        return []
    place = sentences.place(incident.chain[0].file, incident.chain[0].line)
    phase = sentence(_PHASES.get(incident.phase, "in_forward"))
    return [f"{place}, {phase}" if place else phase, incident.explanation.source]


def _rows(incident: pb.Incident) -> list[str]:
    size, samples = incident.explanation.batch_size, incident.samples
    lines = []
    if samples:
        rows = ", ".join(map(str, samples[:_MOST_ROWS])) + (", ..." if len(samples) > _MOST_ROWS else "")
        lines.append(sentence("rows", rows=rows, count=len(samples), size=size))
    elif size > 1:
        lines.append(sentence("all_rows", size=size))
    traced_row = next(iter(incident.explanation.element.index), 0)
    for origin in incident.records:
        # Where many rows fail alike, the one that was traced stands for them all.
        if len(incident.records) <= _MOST_RECORDS or origin.row == traced_row:
            lines.append(sentence("row", row=origin.row, record=sentences.record(origin)))
    return lines


def _chain(incident: pb.Incident) -> str:
    names = [incident.chain[i].tensor for i in incident.explanation.outline if i < len(incident.chain)]
    hidden = len(names) - _CHAIN_HEAD - _CHAIN_TAIL
    if hidden > 1:
        names[_CHAIN_HEAD:-_CHAIN_TAIL] = [sentence("more", count=hidden)]
    return " -> ".join(names) if len(names) > 1 else ""
