"""Which elements of an op's inputs went into given elements of its outputs."""

from __future__ import annotations

import math
from typing import Dict, Mapping

import torch

from trainstop.pytorch.origin import aten
from trainstop.pytorch.trace.model import Kind, Op, Value

Masks = Dict[Value, torch.Tensor]  # each broadcasts to its value's shape

# Sums of products with weights of one sign, so that a gradient at inputs of 1 shows exactly what was read.
_LINEAR = aten.MOVES | aten.family("""where masked_fill masked_scatter sum mean
    cumsum trace tril triu embedding embedding_bag index_put index_put_impl index_add index_copy
    index_fill scatter scatter_add slice_scatter select_scatter select_backward slice_backward
    diagonal_backward constant_pad_nd convolution avg_pool2d adaptive_avg_pool2d upsample_nearest2d
    upsample_bilinear2d nll_loss_forward nll_loss2d_forward embedding_dense_backward pack_padded_sequence""")


def reach(op: Op, wanted: Mapping[Value, torch.Tensor]) -> Masks:
    """`wanted` has a mask for some outputs. An input that is left out of the result may have been read
    whole."""
    try:
        return _by_rule(op, wanted)
    except (RuntimeError, IndexError):  # an overload that its family's rule does not fit
        return {}


def _by_rule(op: Op, wanted: Mapping[Value, torch.Tensor]) -> Masks:
    if op.kind is Kind.ALIAS:
        none = torch.zeros((), dtype=torch.bool, device="cpu")
        copied = [output for output in op.outputs if output in wanted]
        return {**dict.fromkeys(op.inputs, none), **{op.inputs[each.index]: wanted[each] for each in copied}}
    if aten.name(op) in _LINEAR or op.kind is Kind.OVERLAY:
        return _by_gradient(op, wanted)
    if aten.is_attention(op):
        return _of_attention(op)
    output, mask = next(iter(wanted.items()))
    if len(wanted) > 1 or not op.read:
        return {}
    if aten.name(op) in aten.RESHAPES:
        return (
            {op.read[0]: mask.reshape(op.read[0].shape)}
            if mask.numel() == math.prod(op.read[0].shape)
            else {}
        )
    if aten.name(op) in aten.PRODUCTS:
        return _of_product(op, mask)
    if aten.is_pointwise(op):
        fitting = (value for value in op.read if aten.broadcasts(value.shape, tuple(mask.shape)))
        return {value: _fold(mask, value.shape) for value in fitting}
    first = op.read[0]
    axes = aten.worked_axes(op, len(first.shape))
    if axes is None:
        return {}
    if len(output.shape) == len(first.shape):
        lines = _any(mask, axes)
    elif len(output.shape) == len(first.shape) - len(axes):
        lines = mask.reshape([1 if axis in axes else size for axis, size in enumerate(first.shape)])
    else:
        return {}
    if not aten.broadcasts(tuple(lines.shape), first.shape):
        return {}
    if aten.name(op) in aten.SOFTMAXES or aten.name(op) == "logsumexp":
        return _of_softmax(op, lines, mask, axes)
    return {value: lines for value in op.read if value.shape == first.shape}


def _any(mask: torch.Tensor, axes: list[int]) -> torch.Tensor:
    for axis in axes:
        mask = mask.any(axis, keepdim=True)
    return mask


def _fold(mask: torch.Tensor, shape: tuple[int, ...]) -> torch.Tensor:
    """Undoes broadcasting."""
    padded = (1,) * (mask.dim() - len(shape)) + shape
    return _any(mask, [axis for axis, size in enumerate(padded) if size == 1]).reshape(shape)


def _of_product(op: Op, mask: torch.Tensor) -> Masks:
    *added, left, right = (value for value in op.args if isinstance(value, Value))
    if len(right.shape) < 2 or len({*added, left, right}) < len(added) + 2:
        return {}
    lines = {left: mask.any(-1, keepdim=True), right: mask.any(-2, keepdim=True)}
    return {**lines, **{value: _fold(mask, value.shape) for value in added}}


def _by_gradient(op: Op, wanted: Mapping[Value, torch.Tensor]) -> Masks:
    others = {value: aten.elements(value) for value in op.inputs if not value.dtype.is_floating_point}
    known = {value: tensor for value, tensor in others.items() if tensor is not None}
    if len(known) < len(others) or all(value in known for value in op.inputs):
        return {}
    try:
        with torch.enable_grad():
            ones = {
                value: torch.ones(
                    value.shape, dtype=torch.float32, device=_device(value, wanted), requires_grad=True
                )
                for value in op.inputs
                if value not in known
            }
            outputs = aten.rerun(op, lambda value: (ones[value] if value in ones else known[value]).clone())
            gradients = torch.autograd.grad(
                [outputs[value.index] for value in wanted],
                list(ones.values()),
                [mask.to(outputs[value.index].dtype) for value, mask in wanted.items()],
                allow_unused=True,
            )
    except (RuntimeError, IndexError):  # Not every overload has a gradient, and memory may be short.
        return {}
    return {
        value: torch.zeros_like(one, dtype=torch.bool) if gradient is None else gradient.to_dense() != 0
        for (value, one), gradient in zip(ones.items(), gradients)
    }


def _device(value: Value, wanted: Mapping[Value, torch.Tensor]) -> torch.device:
    return (next(iter(wanted.values())) if value.tensor is None else value.tensor).device


def _harmful_scores(scores: torch.Tensor, axes: list[int]) -> torch.Tensor:
    """To a softmax, -Inf does harm only where it fills a whole line."""
    is_visible = ~scores.isneginf()
    return is_visible | ~_any(is_visible, axes)


def _of_softmax(op: Op, lines: torch.Tensor, mask: torch.Tensor, axes: list[int]) -> Masks:
    scores, result = aten.elements(op.read[0]), aten.elements(op.outputs[0])
    if scores is None or result is None:
        return {}
    read = lines & _harmful_scores(scores, axes)
    if aten.name(op) == "log_softmax":
        read |= mask & result.isneginf()
    return {op.read[0]: read}


def _of_attention(op: Op) -> Masks:
    given = aten.arguments(op)
    bias = given.get("attn_mask") or given.get("attn_bias")
    scores = aten.elements(bias) if isinstance(bias, Value) and bias.dtype.is_floating_point else None
    return {} if bias is None or scores is None else {bias: _harmful_scores(scores, [-1])}
