"""Makes the incident of a held step, from its trace if there is one, and from what the guard saw."""

from __future__ import annotations

from typing import Sequence

from trainstop.probe import sentences
from trainstop.probe.explanation import sum_up
from trainstop.probe.job import PastStep
from trainstop.probe.rules import History
from trainstop.probe.sentences import sentence
from trainstop.probe.trends import Trends, blame_trend, find_trends
from trainstop.pytorch import private
from trainstop.pytorch.guard.held import Check, Fault, HeldStep
from trainstop.pytorch.origin.elements import first_bad
from trainstop.pytorch.origin.ranks import first_bad_sent
from trainstop.pytorch.origin.traced import tell_traced
from trainstop.pytorch.origin.update import cause_of_update
from trainstop.pytorch.origin.walk import is_mask, walk_back
from trainstop.pytorch.origin.words import aside, fault, phrase, source_line
from trainstop.pytorch.trace.model import End, Kind, Trace, Value
from trainstop.pytorch.trace.values import shown, summarize
from trainstop.shield import shielded
from trainstop.wire import pb

_MOST_DOUBTS = 2
_PHASES = {
    Check.LOSS: pb.PHASE_FORWARD,
    Check.GRADIENT: pb.PHASE_BACKWARD,
    Check.BUFFER: pb.PHASE_FORWARD,
    Check.PARAMETER: pb.PHASE_PARAMETER,
    Check.UPDATE: pb.PHASE_UPDATE,
    Check.RANK: pb.PHASE_FORWARD,
}


def explain(
    trace: Trace | None, held: HeldStep, history: Sequence[PastStep], checkups: History = ()
) -> pb.Incident:
    """`held` has damage. Whatever cannot be found out, the incident says so."""
    trends = find_trends(held.step, history, checkups)
    with private.unobserved():
        with shielded("tracing a fault to its origin", "The step is held all the same"):
            return _explain(trace, held, trends)
        return _explain(Trace(failure=phrase("probe_failed")), held, trends)


def _explain(trace: Trace | None, held: HeldStep, trends: Trends) -> pb.Incident:
    assert held.damage is not None
    trace = trace or Trace(failure=phrase("no_trace"))
    faults = held.damage.faults
    incident = pb.Incident(step=held.step, phase=_PHASES[faults[0].check])
    incident.weights_intact = _are_weights_intact(trace, faults)
    explanation = incident.explanation
    explanation.trends.extend(trends.notable)
    damage, is_edited = _damage_in(trace, held, faults)
    may_be_divergence = False
    if damage:
        may_be_divergence = tell_traced(incident, trace, walk_back(trace, damage), is_edited)
    elif faults[0].check is Check.PARAMETER:
        _tell_parameter(incident, faults[0])
    elif faults[0].check is Check.UPDATE:
        may_be_divergence = _tell_update(incident, held, faults[0])
    else:
        _tell_untraced(incident, trace, faults)
    if may_be_divergence and trends.has_diverged:
        blame_trend(explanation)
        del incident.records[:]  # They only came along when the weights were ruined.
    if held.damage.collapsed_scale is not None:
        scale = held.damage.collapsed_scale
        explanation.cause += " " + phrase("collapsed_scale", scale=scale, count=held.damage.overflows)
    if incident.chain:
        explanation.source = source_line(incident.chain[0].file, incident.chain[0].line)
    sum_up(incident)
    return incident


def _are_weights_intact(trace: Trace, faults: Sequence[Fault]) -> bool:
    weights = (value for op in trace.ops if op.kind is Kind.PARAMETER for value in op.outputs)
    return all(value.is_finite or is_mask(value) for value in weights) and not any(
        found.check is Check.PARAMETER for found in faults
    )


def _damage_in(trace: Trace, held: HeldStep, faults: Sequence[Fault]) -> tuple[list[Value], bool]:
    """Where to start from, and whether that went bad only after the backward pass.

    It keeps to what the guard found: another NaN or Inf may be a mask, or belong to another optimiser."""
    checks = {found.check for found in faults}
    trained = {id(each) for each in held.parameters} if Check.GRADIENT in checks else set()
    statistics = {id(found.owner) for found in faults if found.check is Check.BUFFER}

    def bad(ends: Sequence[End], owners: set[int]) -> list[Value]:
        return [end.value for end in ends if id(end.owner) in owners and not end.value.is_finite]

    losses = [value for value in trace.losses if Check.LOSS in checks and not value.is_finite]
    edited = bad(trace.gradients, trained)
    # Clipping spreads one bad gradient to all, even from a parameter of another optimiser.
    foreign = [end.value for end in trace.raw_gradients if edited and not end.value.is_finite]
    # A gradient that nothing changed afterwards has a copy, whose name tells the parameter.
    named = {value.op.inputs[0]: value for value in edited}
    gradients = [named.get(value, value) for value in bad(trace.raw_gradients, trained) or foreign]
    sent = first_bad_sent(trace) if checks & {Check.GRADIENT, Check.RANK} else []
    first = losses[:1] or sent or gradients or bad(trace.buffers, statistics)
    return first or edited, not first


def _add_link(incident: pb.Incident, found: Fault, op: str, file: str = "", line: int = 0) -> pb.Element:
    """For damage that is its own origin."""
    name = f"{found.name}/{found.slot}" if found.slot else found.name
    incident.chain.add(op=op, tensor=f"{name}:0", file=file, line=line, summary=summarize(found.values))
    incident.explanation.outline.append(0)
    tensor = shown(found.values)
    index, value = first_bad(tensor, ~tensor.isfinite())
    incident.explanation.element.CopyFrom(pb.Element(tensor=f"{name}:0", index=index, value=value))
    return incident.explanation.element


def _tell_parameter(incident: pb.Incident, found: Fault) -> None:
    element, explanation = _add_link(incident, found, "Parameter"), incident.explanation
    cause = fault("bad_parameter" if incident.step else "new_parameter")
    incident.phase, explanation.kind, explanation.fix = pb.PHASE_PARAMETER, cause.kind, cause.fix
    explanation.cause = sentence(
        "bad_parameter", value=sentences.number(element.value), element=sentences.element(element), place=""
    )


def _tell_update(incident: pb.Incident, held: HeldStep, found: Fault) -> bool:
    op, explanation = f"{type(held.optimizer).__name__}.step", incident.explanation
    cause = cause_of_update(held, found, _add_link(incident, found, op, held.file, held.line).value)
    explanation.kind, explanation.fix = cause.kind, cause.fix
    place = aside(held.file, held.line)
    explanation.cause = sentence("computed", node=op, place=place, what=cause.what, where="")
    return cause.is_overflow


def _tell_untraced(incident: pb.Incident, trace: Trace, faults: Sequence[Fault]) -> None:
    explanation, found = incident.explanation, faults[0]
    damage = phrase("gradient_of", name=found.name) if found.check is Check.GRADIENT else found.name
    damage = phrase("the_loss") if found.check is Check.LOSS else damage
    explanation.kind = "untraced" if trace.failure else "not_reproduced"
    explanation.fix = phrase("untraced_fix")
    if trace.failure:
        explanation.cause = sentence("untraced", damage=damage, obstacle=trace.failure)
    else:
        reasons = trace.doubts[:_MOST_DOUBTS] or [phrase("unseen_causes")]
        explanation.cause = " ".join([phrase("replay_clean", damage=damage), *reasons])
    weight = next((other for other in faults if other.check is Check.PARAMETER), None)
    if weight is not None:
        explanation.cause += " " + phrase("also_bad", name=weight.name)
