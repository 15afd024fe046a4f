"""Fills in an incident whose damage has been walked back to its origin."""

from __future__ import annotations

import itertools

from trainstop.probe import sentences
from trainstop.probe.sentences import sentence
from trainstop.pytorch.origin import aten, leads
from trainstop.pytorch.origin.causes import find_cause
from trainstop.pytorch.origin.elements import Element
from trainstop.pytorch.origin.records import find_records
from trainstop.pytorch.origin.rows import Rows, find_rows
from trainstop.pytorch.origin.walk import Taint, Walk
from trainstop.pytorch.origin.words import Cause, aside, phrase, title
from trainstop.pytorch.trace.model import Kind, Op, Trace
from trainstop.wire import pb

_PHASES_OF_LEAVES = {
    Kind.INPUT: pb.PHASE_INPUT,
    Kind.PARAMETER: pb.PHASE_PARAMETER,
    Kind.BUFFER: pb.PHASE_PARAMETER,
}


def tell_traced(incident: pb.Incident, trace: Trace, walk: Walk, is_edited: bool) -> bool:
    """`is_edited`: backward left the gradients finite. Returns whether growth alone could explain the fault."""
    op, explanation = walk.origin.op, incident.explanation
    incident.phase = _PHASES_OF_LEAVES.get(op.kind, pb.PHASE_UPDATE if is_edited else op.phase)
    _add_chain(incident, walk)
    # The script may cut every micro-batch out of one tensor, so the one to ask is where the fault was first used.
    micro_batch = next((t.op.micro_batch for t in walk.path if not _is_given(t.op)), op.micro_batch)
    rows = find_rows(trace, micro_batch)
    shown = _first_in_batch(walk, rows) if incident.phase == pb.PHASE_INPUT else walk.origin
    blamed = _blamed_rows(walk, shown, rows) if incident.phase != pb.PHASE_PARAMETER else []
    explanation.batch_size = rows.size if blamed else 0
    blamed = blamed if len(blamed) < rows.size or rows.size == 1 else []
    incident.samples.extend(blamed if rows.size > 1 else [])

    element = Element.first(shown)
    cause = find_cause(walk, element, incident.phase, incident.step)
    outlier = leads.find_outlier(walk.origin.value, rows, blamed) if cause.what else None
    if outlier is not None and (blamed or cause.is_overflow):
        blamed = outlier.rows
        cause.leads.append(outlier.message())
        if cause.is_overflow:
            cause.fix = phrase("outlier_fix", fix=cause.fix[0].lower() + cause.fix[1:])
    elif cause.is_overflow:
        _blame_large(cause, walk, rows, incident.step)
    records = find_records(rows, blamed, [taint.value for taint in walk.path])
    incident.records.extend(records.origins)

    explanation.element.CopyFrom(element.message())
    explanation.inputs.extend(operand.message() for operand in element.operands() if cause.what)
    explanation.leads.extend(cause.leads)
    explanation.kind, explanation.fix = cause.kind, cause.fix
    notes = [phrase("rough", reason=reason) for reason in _doubts(trace, walk)[:1]]
    count = 1 + max(each.micro_batch for each in trace.ops)
    if count > 1 and incident.phase not in (pb.PHASE_PARAMETER, pb.PHASE_UPDATE):
        notes.insert(0, phrase("micro_batch", number=micro_batch, count=count))
    if op.library is not None:
        notes.insert(0, phrase("in_library", place=sentences.place(*op.library)))
    notes += trace.doubts[:1] if trace.difference else []
    notes += [phrase("unchecked_order")] if records.is_assumed else []
    explanation.cause = " ".join([_say_origin(incident, walk.origin, cause), *notes])
    return cause.is_overflow and outlier is None


def _is_given(op: Op) -> bool:
    return op.is_leaf or aten.is_plain_copy(op)


def _add_chain(incident: pb.Incident, walk: Walk) -> None:
    for i, taint in enumerate(walk.path):
        op, value = taint.op, taint.value
        name = op.type if op.is_leaf or op.kind is not Kind.ATEN else op.written or op.type
        incident.chain.add(op=name, tensor=value.name, file=op.file, line=op.line, summary=value.summary)
        if i in (0, len(walk.path) - 1) or not aten.is_plain_copy(op):
            incident.explanation.outline.append(i)


def _first_in_batch(walk: Walk, rows: Rows) -> Taint:
    """A bad input may be a whole data set, from which the script then cut the batch."""
    given = itertools.takewhile(lambda taint: _is_given(taint.op), walk.path)
    return next((taint for taint in given if taint.value in rows.labels), walk.origin)


def _blamed_rows(walk: Walk, shown: Taint, rows: Rows) -> list[int]:
    mask, tensor = shown.mask(), aten.elements(shown.value)
    if (
        mask is not None
        and tensor is not None
        and shown.has_nan
        and walk.behind
        and walk.behind[0].is_deliberate
    ):
        mask = mask & tensor.isnan()  # Beside a mask, healthy rows hold Inf too.
    if shown.value not in rows.labels and shown.op.is_leaf:
        # It may have been cast or scaled before the batch was cut from it.
        first = next((taint for taint in walk.path if taint.value in rows.batch), shown)
        return rows.of(first.value, first.mask())
    return rows.of(shown.value, mask)


def _blame_large(cause: Cause, walk: Walk, rows: Rows, step: int) -> None:
    large = leads.find_large(walk.origin.value, rows)
    if large is not None:
        cause.leads.append(large.message(phrase("large", value=large.number)))
        of_weights = "large_weight_fix" if step else "large_start_fix"
        advice = phrase(of_weights if large.value.op.kind is Kind.PARAMETER else "large_input_fix")
        cause.fix = f"{advice} {cause.fix}" if cause.kind == "exp_overflow" else advice


def _doubts(trace: Trace, walk: Walk) -> list[str]:
    op = walk.origin.op
    is_opaque = op.kind is Kind.ATEN and getattr(op.func, "namespace", "aten") != "aten"
    doubts = {
        phrase("rough_replay"): bool(trace.difference),
        trace.failure: True,
        phrase("rough_values"): walk.is_rough,
        phrase("rough_kernel", op=op.type): is_opaque or aten.is_attention(op) or "rnn" in aten.name(op),
        phrase("rough_line"): not op.file,
    }
    return [reason for reason, holds in doubts.items() if reason and holds]


def _say_origin(incident: pb.Incident, origin: Taint, cause: Cause) -> str:
    op, explanation = origin.op, incident.explanation
    if not cause.what:
        key = "bad_input" if incident.phase == pb.PHASE_INPUT else "bad_parameter"
        return sentence(
            "injected" if origin.value.injected else key,
            value=sentences.number(explanation.element.value),
            element=sentences.element(explanation.element),
            place=aside(op.file, op.line, "first_use"),
        )
    is_gradient = incident.phase == pb.PHASE_BACKWARD
    # A lone input is what the op stumbled on. With several, their values say more than their names. The inputs of
    # a gradient's own op would mean nothing to the user.
    inputs = [] if is_gradient else explanation.inputs
    where = ""
    if len(inputs) == 1:
        where = sentence("at_input", element=sentences.element(inputs[0]))
    elif explanation.element.index:
        where = sentence("at_own_element", index=sentences.index(explanation.element.index))
    if len(inputs) > 1:
        where += sentence("given", values=" and ".join(sentences.number(given.value) for given in inputs))
    key = "gradient" if is_gradient else "computed"
    return sentence(key, node=title(op), place=aside(op.file, op.line), what=cause.what, where=where)
