"""Fills in an incident whose damage has been walked back to its origin."""

from __future__ import annotations

import math

from trainstop.probe import sentences
from trainstop.probe.sentences import sentence
from trainstop.pytorch.origin import aten, leads
from trainstop.pytorch.origin.blame import Blame, find_blame, micro_batch_of
from trainstop.pytorch.origin.causes import find_cause, how_made
from trainstop.pytorch.origin.elements import Element
from trainstop.pytorch.origin.records import Records, find_records
from trainstop.pytorch.origin.walk import Taint, Walk
from trainstop.pytorch.origin.words import Cause, aside, fault, phrase, title
from trainstop.pytorch.trace.model import Kind, Op, Trace
from trainstop.shield import shielded
from trainstop.wire import pb


def tell_traced(incident: pb.Incident, trace: Trace, walk: Walk, is_edited: bool) -> bool:
    """`is_edited`: backward left the gradients finite. Returns whether growth alone could explain the fault.

    The op and the line matter most, so a failure to find any of the rest leaves those standing."""
    explanation, blame, source = incident.explanation, Blame(walk.origin), walk.origin
    with shielded("finding a fault's rows", "It is explained without them"):
        blame = find_blame(trace, walk)
    later = trace.ops[source.op.position :]  # An edit may only hand on what an earlier pass made.
    is_edited = is_edited and not any(op.kind is Kind.ATEN and op.phase == pb.PHASE_BACKWARD for op in later)
    if blame.at is not source and not source.op.is_leaf:
        walk = Walk(walk.path[walk.path.index(blame.at) :], [], walk.is_rough)
    is_input = source is not walk.origin or aten.is_given(source.op)
    incident.phase = pb.PHASE_INPUT if is_input else _phase_of(source.op, is_edited)
    _add_chain(incident, walk)

    element = Element.first(blame.at)
    cause, is_outlier, records = fault("unexplained", value=element.number), False, Records()
    with shielded("finding a fault's cause", "It is explained in part"):
        cause = find_cause(walk, element, incident.phase, incident.step)
        if source is not walk.origin:
            cause.leads.append(how_made(Element.first(source)))
        if cause.kind == "bad_input" and not blame.is_batch:
            cause = fault("bad_given")
        is_outlier = bool(cause.what) and _blame_size(cause, blame, incident.step)
    if blame.blamed:
        explanation.batch_size = blame.rows.size
    if len(blame.blamed) < blame.rows.size:
        incident.samples.extend(blame.blamed)
    if incident.samples or blame.rows.size == 1:
        with shielded("finding a fault's records", "It is explained without them"):
            records = find_records(blame.rows, blame.blamed, blame.at.value)
    incident.records.extend(records.origins)

    explanation.element.CopyFrom(element.message())
    is_chosen = aten.name(source.op) == "where" or any(map(math.isnan, aten.numbers(source.op)))
    if cause.what and not is_chosen:
        explanation.inputs.extend(operand.message() for operand in element.operands())
    explanation.leads.extend(cause.leads)
    explanation.kind, explanation.fix = cause.kind, cause.fix
    notes = _notes(trace, walk, incident.phase) + ([phrase("unchecked_order")] if records.is_assumed else [])
    explanation.cause = " ".join([_say_origin(incident, walk.origin, cause, blame.is_batch), *notes])
    return cause.is_overflow and not is_outlier


def _phase_of(op: Op, is_edited: bool) -> int:
    if op.kind in (Kind.PARAMETER, Kind.BUFFER):
        return pb.PHASE_PARAMETER
    return pb.PHASE_UPDATE if is_edited else op.phase


def _add_chain(incident: pb.Incident, walk: Walk) -> None:
    for i, taint in enumerate(walk.path):
        op, value = taint.op, taint.value
        name = op.type if op.is_leaf or op.kind is not Kind.ATEN else op.written or op.type
        incident.chain.add(op=name, tensor=value.name, file=op.file, line=op.line, summary=value.summary)
        if i in (0, len(walk.path) - 1) or not aten.is_plain_copy(op):
            incident.explanation.outline.append(i)


def _blame_size(cause: Cause, blame: Blame, step: int) -> bool:
    """Adds where large numbers came from. Returns whether that is a few rows of the batch."""
    outlier = leads.find_outlier(blame.at.value, blame.rows, blame.blamed)
    if outlier is not None and (blame.blamed or cause.is_overflow):
        blame.blamed = outlier.rows
        cause.leads.append(outlier.message())
        if cause.is_overflow:
            cause.fix = phrase("outlier_fix", fix=cause.fix[0].lower() + cause.fix[1:])
        return True
    large = leads.find_large(blame.at.value, blame.rows) if cause.is_overflow else None
    if large is not None:
        cause.leads.append(large.message(phrase("large", value=large.number)))
        of_weights = "large_weight_fix" if step else "large_start_fix"
        advice = phrase(of_weights if large.value.op.kind is Kind.PARAMETER else "large_input_fix")
        cause.fix = advice if cause.kind == "running_statistics" else f"{cause.fix} {advice}"
    return False


def _notes(trace: Trace, walk: Walk, phase: int) -> list[str]:
    """What the cause adds about its place, and about how sure that is."""
    # What follows the last backward pass has the number of a micro-batch that never came.
    passes = [op.micro_batch for op in trace.ops if op.phase == pb.PHASE_BACKWARD]
    library, count = walk.origin.op.library, 1 + max([micro_batch_of(walk), *passes])
    notes = []
    if library is not None and not walk.origin.op.is_leaf:
        notes.append(phrase("in_library", place=sentences.place(*library)))
    if count > 1 and phase not in (pb.PHASE_PARAMETER, pb.PHASE_UPDATE):
        notes.append(phrase("micro_batch", number=micro_batch_of(walk), count=count))
    notes += [phrase("rough", reason=reason) for reason in _doubts(trace, walk)[:1]]
    return notes + (trace.doubts[:1] if trace.difference else [])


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


def _say_origin(incident: pb.Incident, origin: Taint, cause: Cause, is_batch: bool) -> str:
    op, explanation = origin.op, incident.explanation
    if not cause.what:
        blanks = {
            "value": sentences.number(explanation.element.value),
            "element": sentences.element(explanation.element),
            "place": aside(op.file, op.line, "first_use"),
        }
        if origin.value.injected:
            return sentence("injected", **blanks)
        if incident.phase != pb.PHASE_INPUT:
            return sentence("bad_parameter", **blanks)
        return sentence("bad_input", **blanks) if is_batch else phrase("given", **blanks)
    is_gradient = incident.phase == pb.PHASE_BACKWARD
    # A lone input is what the op stumbled on. With several, their values say more than their names. The
    # inputs of a gradient's own op would mean nothing to the user.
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
