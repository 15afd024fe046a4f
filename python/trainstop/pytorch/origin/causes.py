"""Tells what the op at the origin did wrong, and what usually cures it."""

from __future__ import annotations

import math

import torch

from trainstop.pytorch.origin import aten, leads
from trainstop.pytorch.origin.elements import Element
from trainstop.pytorch.origin.walk import Walk
from trainstop.pytorch.origin.words import Cause, aside, fault, phrase, title
from trainstop.pytorch.trace.model import Kind, Op
from trainstop.wire import pb

_LOGS = {"log": 0, "log2": 0, "log10": 0, "log1p": -1, "xlogy": 0, "logit": 0}  # each with its pole
_DIVISIONS = aten.family("div floor_divide remainder fmod addcdiv")
_ROOTS = aten.family("sqrt rsqrt pow")
_ARCS = aten.family("acos asin acosh atanh erfinv")
_EXPONENTIALS = aten.family("exp exp2 expm1 sinh cosh")
_SPREADS = aten.family("var std var_mean std_mean")
_NORMS = aten.family("norm linalg_vector_norm")
_DECOMPOSITIONS = aten.family("linalg_svd linalg_eigh linalg_eig linalg_qr linalg_det linalg_slogdet")


def find_cause(walk: Walk, element: Element, phase: int, step: int) -> Cause:
    op = walk.origin.op
    is_dropped = phase != pb.PHASE_BACKWARD and any(t.op.phase == pb.PHASE_BACKWARD for t in walk.path)
    if walk.origin.value.injected:
        return fault("injected")
    if phase == pb.PHASE_INPUT:
        return fault("dropped_input" if is_dropped and math.isnan(element.number) else "bad_input")
    if op.is_leaf and op.kind is not Kind.CONSTANT:
        return fault("bad_buffer" if op.kind is Kind.BUFFER else "bad_parameter" if step else "new_parameter")
    if walk.behind and walk.behind[0].is_deliberate:
        return _of_mask(walk, element)
    if phase == pb.PHASE_UPDATE:
        return fault("gradient_edit", value=element.number)
    if phase == pb.PHASE_BACKWARD:
        return _of_gradient(walk, element)
    cause = _of_forward(op, element)
    if is_dropped and math.isnan(element.number):
        cause.kind, cause.fix = "unselected_branch", phrase("dropped_nan_fix")
    return cause


def _of_mask(walk: Walk, element: Element) -> Cause:
    op, mask = walk.origin.op, walk.behind[0].value.name
    name = aten.name(op.forward or op)
    if not math.isnan(element.number):
        return fault("leaked_mask", mask=mask)
    if name in aten.SOFTMAXES or name == "logsumexp" or aten.is_attention(op.forward or op):
        return fault("masked_row", mask=mask)
    return fault("mask_times_zero" if name == "mul" else "mask_to_nan", mask=mask)


def _of_forward(op: Op, element: Element) -> Cause:
    name, dtype, operands = aten.name(op), element.value.dtype, element.operands()
    written = [number for number in aten.numbers(op) if not math.isfinite(number)]
    if op.is_uninitialised:
        return fault("uninitialised")
    if name == "where" and op.written:  # it chose a number: the script's, or a function's own, as in logdet
        return fault("written_nan", value=element.number) if op.written == name else fault("out_of_domain")
    if name == "mul" and written and math.isinf(written[0]) and math.isnan(element.number):
        return fault("zero_times_inf", value=written[0])
    if written or op.kind is Kind.CONSTANT:
        return fault("written_nan", value=written[0] if written else element.number)
    if name in _LOGS and operands:
        return _of_log(operands[-1], _LOGS[name])
    if name in _DIVISIONS and _divisor(op, operands) == 0:
        return _of_division(operands[0] if operands else None, operands[-1] if len(op.read) > 1 else None)
    if name in ("reciprocal", "rsqrt", "pow") and operands and operands[0].number == 0:
        return _of_division(None, operands[0])
    if (name in _ROOTS and math.isnan(element.number)) or name in _ARCS:
        cause = fault("root_of_negative" if name in _ROOTS else "out_of_domain")
        cause.leads += leads.of_domain(operands[0], 0 if name in _ROOTS else 1) if operands else []
        return cause
    if name in _EXPONENTIALS:
        return fault("exp_overflow", dtype=dtype)
    if name in ("to_copy", "copy"):
        return fault("cast_overflow", dtype=dtype, largest=torch.finfo(dtype).max)
    return _of_reduction(op, element) or _of_size(element)


def _divisor(op: Op, operands: list[Element]) -> object:
    given = op.args[-1] if aten.name(op) == "addcdiv" else op.args[1]
    return next((operand.number for operand in operands if operand.value is given), given)


def _of_log(operand: Element, pole: float) -> Cause:
    if operand.number < pole:
        cause = fault("log_of_negative")
        cause.leads += leads.of_domain(operand, pole)
        return cause
    found = leads.of_zero(operand)
    maker = aten.name(found[0].value.op) if found else ""
    key = (
        "log_of_softmax"
        if maker in aten.SOFTMAXES
        else "log_of_sigmoid"
        if maker == "sigmoid"
        else "log_of_zero"
    )
    cause = fault(key)
    cause.leads += [found[0].message(found[1])] if found else []
    return cause


def _of_division(numerator: Element | None, divisor: Element | None) -> Cause:
    if divisor is None:
        return fault("division_by_zero")
    made = divisor.maker()
    name, dtype = aten.name(made.value.op), made.value.dtype
    epsilon = next((number for number in aten.numbers(made.value.op) if 0 < number < 1e-4), None)
    if name in ("add", "clamp", "clamp_min") and epsilon:
        return fault("lost_epsilon", epsilon=epsilon, dtype=dtype)
    if name in _NORMS:
        cause = fault("division_by_zero_norm")
    elif name in ("sqrt", "std"):
        cause = fault("division_by_zero_spread")
    else:
        is_count = name in ("sum", "count_nonzero") and numerator is not None and numerator.number == 0
        cause = fault("empty_count" if is_count else "division_by_zero")
    cause.leads += leads.of_maker(made)
    return cause


def _of_reduction(op: Op, element: Element) -> Cause | None:
    name, given = aten.name(op), aten.arguments(op)
    if any(0 in value.shape for value in op.read[:1]):
        return fault("empty_input")
    if name in ("nll_loss_forward", "nll_loss2d_forward") and op.outputs[1].summary.zero:
        return fault("all_ignored", label=given["ignore_index"]) if math.isnan(element.number) else None
    if name in _SPREADS and math.prod(op.read[0].shape) == math.prod(element.value.shape):
        return fault("spread_of_one")
    if "ctc_loss" in name and math.isinf(element.number):
        return fault("impossible_alignment")
    if "batch_norm" in name:
        variance = given.get("running_var")
        if variance is not None and variance.summary.negative:
            return fault("negative_variance")
        return fault("running_statistics") if element.value.index in op.overwritten else None
    return None


def _of_size(element: Element) -> Cause:
    dtype = element.value.dtype
    summaries = [value.summary for value in element.value.op.read]
    largest = max((max(-s.min, s.max) for s in summaries if not math.isnan(s.max)), default=0.0)
    # Sums and products overflow inside a kernel, and show only as NaN.
    if (
        math.isnan(element.number)
        and dtype.is_floating_point
        and largest**0.5 < torch.finfo(dtype).max ** 0.2
    ):
        return fault("made_nan")
    return fault("half_overflow") if dtype == torch.float16 else fault("overflow", dtype=dtype)


def how_made(element: Element) -> pb.Element:
    op = element.value.op
    what, place = _of_forward(op, element).what, aside(op.file, op.line)
    return element.message(phrase("made_by", value=element.number, op=title(op), place=place, what=what))


def _of_gradient(walk: Walk, element: Element) -> Cause:
    op = walk.origin.op
    forward = op.forward or op
    name = aten.name(forward)
    if op.autograd_node.endswith("Backward"):  # PyTorch's own end in a digit
        return fault("custom_backward", value=element.number, inner=aten.name(op))
    result = element.beside(forward.outputs[0]) if forward.outputs else None
    is_result_bad = (
        not math.isfinite(result.number) if result else not all(v.is_finite for v in forward.outputs)
    )
    if walk.behind or (is_result_bad and forward is not op):
        cause = fault("absorbed_exp" if name in _EXPONENTIALS else "unselected_branch")
        dropped = Element.first(walk.behind[0]) if walk.behind else result
        cause.leads += [how_made(dropped)] if dropped else []
        return cause
    operands = [found for found in map(element.beside, forward.read) if found]
    at = operands[0].number if operands else math.nan
    if (name in _ROOTS and at == 0) or (name in _SPREADS | _NORMS and forward.outputs[0].summary.zero):
        cause = fault("root_slope")
        cause.leads += leads.of_maker(operands[0].maker()) if at == 0 else []
        return cause
    if name in _ARCS and abs(at) == 1:
        cause = fault("edge_slope", value=at)
        found = leads.of_saturation(operands[0].maker())
        cause.leads += [found[0].message(found[1])] if found else []
        return cause
    if name == "atan2" and operands and all(operand.number == 0 for operand in operands):
        return fault("angle_slope")
    if name in _DECOMPOSITIONS:
        return fault("degenerate_matrix")
    return fault("gradient_overflow", value=element.number, dtype=element.value.dtype)
