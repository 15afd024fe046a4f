"""`why TENSOR[INDEX]`: the origin of one NaN or Inf, which need not have done damage."""

from __future__ import annotations

import math

import torch

from trainstop.probe import sentences
from trainstop.probe.explanation import sum_up
from trainstop.probe.refusal import Refusal, Status
from trainstop.pytorch import private
from trainstop.pytorch.origin import aten
from trainstop.pytorch.origin.traced import tell_traced
from trainstop.pytorch.origin.walk import Taint, walk_from
from trainstop.pytorch.origin.words import source_line
from trainstop.pytorch.trace.model import Trace, Value
from trainstop.pytorch.trace.values import shown
from trainstop.wire import pb


def explain_element(trace: Trace, value: Value, index: tuple[int, ...], step: int) -> pb.Incident:
    """`index` is into the tensor as it is shown, whose values were kept."""
    assert value.tensor is not None
    with private.unobserved():
        element = pb.Element(tensor=value.name, index=index, value=float(shown(value.tensor)[index]))
        if math.isfinite(element.value):
            raise Refusal(
                Status.INVALID, f"{sentences.element(element)} is finite, so there is nothing to trace"
            )
        taint = Taint(value, math.isnan(element.value))
        if value.is_plain and (elements := aten.elements(value)) is not None:
            taint.part = torch.zeros_like(elements, dtype=torch.bool)
            taint.part[index] = True
        incident = pb.Incident(step=step, weights_intact=True)
        tell_traced(incident, trace, walk_from(trace, [taint]), is_edited=False)
    incident.explanation.source = source_line(incident.chain[0].file, incident.chain[0].line)
    blanks = {"element": sentences.element(element), "value": sentences.number(element.value)}
    sum_up(incident, sentences.sentence("element_is", step=step, **blanks))
    return incident
