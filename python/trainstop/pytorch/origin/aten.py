"""What is known of aten's ops: their families and arguments, and how to run one again on other tensors."""

from __future__ import annotations

from typing import Any, Callable, Iterable

import torch

from trainstop.pytorch import private
from trainstop.pytorch.ranks.collectives import is_collective
from trainstop.pytorch.trace.model import Kind, Op, Value


def family(names: str) -> frozenset[str]:
    return frozenset(names.split())


# Each keeps the elements of its first input in row-major order.
RESHAPES = family("view unsafe_view reshape reshape_alias squeeze unsqueeze")
COPIES = family("clone detach alias lift_fresh lift_fresh_copy")
# Each element of an output is one of the first argument's, which the other arguments choose.
MOVES = family("""t transpose permute expand select slice narrow split split_with_sizes unsafe_split unbind
    unsafe_split_with_sizes cat stack index index_select gather take masked_select flip roll repeat
    diagonal unfold pixel_shuffle pixel_unshuffle""")
PRODUCTS = family("mm bmm addmm baddbmm mv addmv dot")
BAGS = family("embedding_bag embedding_bag_forward_only")
SOFTMAXES = family("softmax safe_softmax log_softmax")
# Beside those that PyTorch tags so. A loss is among them only where it is not reduced.
_POINTWISE = family("""to_copy copy fill where masked_fill native_dropout log_sigmoid_forward
    log_sigmoid_backward rsub floor_divide gelu gelu_backward softplus softplus_backward elu leaky_relu
    hardtanh hardswish prelu_kernel mse_loss smooth_l1_loss huber_loss binary_cross_entropy
    binary_cross_entropy_with_logits mse_loss_backward smooth_l1_loss_backward huber_loss_backward
    binary_cross_entropy_backward""")


def name(op: Op) -> str:
    """The same for an op, its in-place form and its private one."""
    return op.type.strip("_") if op.kind is Kind.ATEN else ""


def is_given(op: Op) -> bool:
    """Whether it is data from outside. What a script converts from NumPy or a list is traced as a
    constant."""
    return op.kind is Kind.INPUT or (op.kind is Kind.CONSTANT and op.outputs[0].shape not in ((), (1,)))


def is_plain_copy(op: Op) -> bool:
    """Whether it only hands on elements that it was given."""
    kind = name(op)
    return op.kind in (Kind.ALIAS, Kind.OVERLAY) or kind in RESHAPES or kind in COPIES or kind in MOVES


def is_pointwise(op: Op) -> bool:
    if op.kind is Kind.ALIAS or name(op) in COPIES:
        return len(op.inputs) == 1
    if name(op) not in _POINTWISE and torch.Tag.pointwise not in getattr(op.func, "tags", ()):
        return False
    return bool(op.outputs) and all(broadcasts(value.shape, op.outputs[0].shape) for value in op.read)


def is_attention(op: Op) -> bool:
    return "attention" in name(op)


def broadcasts(shape: tuple[int, ...], to: tuple[int, ...]) -> bool:
    return len(shape) <= len(to) and all(a in (1, b) for a, b in zip(reversed(shape), reversed(to)))


def arguments(op: Op) -> dict[str, Any]:
    """By the names in its schema, with the defaults."""
    if op.kind is not Kind.ATEN:
        return {}
    defaults = private.argument_defaults(op.func)
    return {**defaults, **dict(zip(defaults, op.args)), **op.kwargs}


def worked_axes(op: Op, rank: int) -> list[int] | None:
    """The axes of its first input along which the op combines elements, if its arguments tell."""
    given = arguments(op)
    if "normalized_shape" in given:
        return list(range(rank - len(given["normalized_shape"]), rank))
    if "dim" not in given or rank == 0:
        return None
    dims = [given["dim"]] if isinstance(given["dim"], int) else given["dim"]
    return sorted(dim % rank for dim in dims) if dims else list(range(rank))


def numbers(op: Op) -> Iterable[float]:
    """The Python floats among its arguments."""
    return (item for item in (*op.args, *op.kwargs.values()) if isinstance(item, float))


def elements(value: Value) -> torch.Tensor | None:
    """None if they were not kept, or do not form a plain array."""
    tensor = value.tensor
    if tensor is None or tensor.layout != torch.strided or tensor.is_nested or tensor.is_meta:
        return None
    return None if hasattr(tensor, "to_local") else tensor.detach()


def rerun(op: Op, stand_in: Callable[[Value], torch.Tensor]) -> list[torch.Tensor]:
    """Its outputs, given other tensors. `stand_in` must give a copy of any that the op writes to."""

    def fill(item: Any) -> Any:
        if isinstance(item, Value):
            return stand_in(item)
        return [fill(part) for part in item] if isinstance(item, (list, tuple)) else item

    assert op.func is not None
    if is_collective(op.func):
        raise RuntimeError("a collective cannot be repeated by one rank")
    result = op.func(*fill(op.args), **{key: fill(item) for key, item in op.kwargs.items()})
    return [result] if isinstance(result, torch.Tensor) else list(result)
