"""A PyTorch tensor as the debugger reads it. Summaries are made on its device, and only slices leave it."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Iterator

import torch

from trainstop.probe import dtypes
from trainstop.pytorch import private
from trainstop.wire import pb

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from trainstop.probe.capture import Index

MAX_RANK = 12  # the protocol's
_PIECE = 1 << 20  # elements that a summary widens at a time, which bounds the memory that it takes
_NUMBERS = {getattr(torch, name): number for name, number in dtypes.NUMBERS.items() if hasattr(torch, name)}


def local(tensor: torch.Tensor) -> torch.Tensor:
    """Of a distributed tensor, this rank's part."""
    part: torch.Tensor = tensor.to_local() if hasattr(tensor, "to_local") else tensor
    return part


def shown(tensor: torch.Tensor) -> torch.Tensor:
    """The tensor as a dense array that the protocol can carry, which for most is the tensor itself.

    A sparse or nested one shows its stored values, and a complex one has a last axis of its two parts."""
    if tensor.is_meta or torch.nn.parameter.is_lazy(tensor):
        return torch.empty(0)
    tensor = local(tensor).detach()
    if tensor.is_sparse:
        tensor = private.sparse_values(tensor)
    elif tensor.is_mkldnn:
        tensor = tensor.to_dense()
    elif tensor.is_nested or tensor.layout != torch.strided:
        tensor = tensor.values()
    elif type(tensor) is torch.Tensor and not tensor.untyped_storage().nbytes() and tensor.numel():
        return tensor.new_empty(0)  # Sharding frees a parameter's storage under it.
    if tensor.is_quantized:
        tensor = tensor.dequantize()
    elif tensor.is_complex():
        tensor = torch.view_as_real(tensor.resolve_conj())
    if tensor.dtype not in _NUMBERS:
        is_widened = tensor.is_floating_point() and "x2" not in str(tensor.dtype)  # x2 packs two in a byte
        tensor = tensor.float() if is_widened else tensor.contiguous().view(torch.uint8)
    return tensor.flatten(MAX_RANK - 1) if tensor.dim() > MAX_RANK else tensor


def onnx_number(dtype: torch.dtype) -> int:
    """Of a dtype that `shown` gives."""
    return _NUMBERS[dtype]


def _pieces(tensor: torch.Tensor) -> Iterator[torch.Tensor]:
    if tensor.numel() <= _PIECE:
        yield tensor
    elif len(tensor) == 1:
        yield from _pieces(tensor[0])
    else:
        for part in tensor.split(max(1, _PIECE * len(tensor) // tensor.numel())):
            yield from _pieces(part)


def _moments(piece: torch.Tensor) -> list[float]:
    """Its count, min, max, mean and variance, and how many are negative and zero."""
    wide = piece.to(torch.float32 if piece.is_mps else torch.float64, copy=True)  # MPS has no float64
    exact = piece if piece.dtype == torch.float32 else wide
    low, high = torch.aminmax(exact)
    signs = exact.sign()
    balance, nonzero = signs.sum(), signs.dot(signs)  # far quicker than comparing, and exact in a piece
    # Where a square could overflow, work in units of a power of two, which divides exactly.
    unit = wide.new_ones(())
    if wide.dtype == piece.dtype or piece.is_mps:
        largest = math.frexp(torch.finfo(wide.dtype).max)[1] - 1
        unit = torch.maximum(-low, high).log2().floor().clamp(0, largest).exp2()
        wide /= unit
    mean = wide.mean()
    wide -= mean
    moments = [low, high, mean * unit, wide.dot(wide) / len(wide) * unit * unit, balance, nonzero]
    *spread, surplus, signed = torch.stack([each.to(wide.dtype) for each in moments]).tolist()
    return [len(piece), *spread, (signed - surplus) / 2, len(piece) - signed]


def _add(summary: pb.Summary, before: int, moments: list[float]) -> int:
    """Merges the moments of more finite elements into those of `before` others. Returns the new count."""
    count, low, high, mean, variance, negative, zero = moments
    summary.negative += int(negative)
    summary.zero += int(zero)
    if not before:
        summary.min, summary.max, summary.mean, summary.variance = low, high, mean, variance
        return int(count)
    share = count / (before + count)
    gap = mean - summary.mean
    summary.min, summary.max = min(summary.min, low), max(summary.max, high)
    summary.variance = (1 - share) * summary.variance + share * variance + share * (1 - share) * gap * gap
    summary.mean = (1 - share) * summary.mean + share * mean
    return before + int(count)


def summarize(tensor: torch.Tensor) -> pb.Summary:
    with private.unobserved():
        tensor = shown(tensor)
        summary = pb.Summary(
            count=tensor.numel(), min=math.nan, max=math.nan, mean=math.nan, variance=math.nan
        )
        finite = 0
        for part in _pieces(tensor) if tensor.numel() else ():
            piece = part.reshape(-1)
            moments = _moments(piece)
            if not (math.isfinite(moments[1]) and math.isfinite(moments[2])):
                tests = (piece.isnan(), piece.isposinf(), piece.isneginf())
                nan, positive, negative = torch.stack([torch.count_nonzero(test) for test in tests]).tolist()
                summary.nan += nan
                summary.positive_inf += positive
                summary.negative_inf += negative
                if nan + positive + negative == len(piece):
                    continue
                moments = _moments(piece[piece.isfinite()])
            finite = _add(summary, finite, moments)
        return summary


class TorchValues:
    """Implements probe.capture.Values."""

    def __init__(self, tensor: torch.Tensor) -> None:
        self._native = tensor
        with private.unobserved():
            self._tensor = shown(tensor)

    @property
    def dtype(self) -> int:
        return onnx_number(self._tensor.dtype)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._tensor.shape)

    @property
    def native(self) -> torch.Tensor:
        return self._native

    def summarize(self, index: Index = ()) -> pb.Summary:
        with private.unobserved():
            return summarize(self._tensor[index])

    def to_numpy(self, index: Index = ()) -> NDArray[Any]:
        with private.unobserved():
            part = self._tensor[index].cpu().resolve_neg()
            return (part.float() if part.dtype == torch.bfloat16 else part).numpy()
