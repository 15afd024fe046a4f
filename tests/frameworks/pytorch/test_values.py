"""Summaries and slices of PyTorch tensors, against NumPy's arithmetic."""

import math

import numpy as np
import pytest
import torch

from trainstop.pytorch.trace import values
from trainstop.pytorch.trace.values import TorchValues, summarize


def assert_summarizes(summary, array):
    array = np.asarray(array, np.float64)
    finite = array[np.isfinite(array)]
    counts = (
        summary.count,
        summary.nan,
        summary.positive_inf,
        summary.negative_inf,
        summary.negative,
        summary.zero,
    )
    tests = (np.isnan(array), np.isposinf(array), np.isneginf(array), finite < 0, finite == 0)
    assert counts == (array.size, *(test.sum() for test in tests))
    expected = [finite.min(), finite.max(), finite.mean(), finite.var()] if finite.size else [math.nan] * 4
    assert [summary.min, summary.max, summary.mean, summary.variance] == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("piece", [7, 1 << 20])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_a_summary_is_the_same_however_the_tensor_is_cut(monkeypatch, dtype, piece):
    monkeypatch.setattr(values, "_PIECE", piece)
    tensor = (torch.randn(6, 5, 9, generator=torch.Generator().manual_seed(1)) * 300).to(dtype)
    tensor[0], tensor[1, 2, 3], tensor[2, 0], tensor[5, 4, 8] = math.nan, math.inf, 0, -math.inf
    assert_summarizes(summarize(tensor), tensor.double())
    index = (slice(1, 6, 2), slice(0, 5, 2))
    assert_summarizes(TorchValues(tensor.mT).summarize(index), tensor.mT[index].double())


@pytest.mark.parametrize(
    "tensor",
    [
        torch.empty(0, 3),
        torch.tensor(math.nan),
        torch.tensor(-2),
        torch.tensor([True, False]),
        torch.zeros(3),
    ],
)
def test_odd_tensors_have_summaries(tensor):
    assert_summarizes(summarize(tensor), tensor)


def test_the_mean_of_huge_values_does_not_overflow():
    summary = summarize(torch.full((4,), 1.5e308, dtype=torch.float64))
    assert (summary.mean, summary.variance) == (1.5e308, 0)


@pytest.mark.parametrize(
    ("tensor", "dtype", "expected"),
    [
        (torch.tensor([1.5, -3e38], dtype=torch.bfloat16)[:1], 16, [1.5]),
        (torch.tensor([0.5, 2]).to(torch.float8_e4m3fn), 1, [0.5, 2]),
        (torch.tensor([1 + 2j]).conj(), 1, [[1, -2]]),
        (torch.tensor([[0.0, 0], [3, 4]]).to_sparse(1), 1, [[3, 4]]),
        (torch.ones(2, requires_grad=True) * 2, 1, [2, 2]),
        (torch.ones(2, device="meta"), 1, []),
    ],
)
def test_every_kind_of_tensor_is_shown_as_a_dense_array(tensor, dtype, expected):
    shown = TorchValues(tensor)
    assert (shown.dtype, shown.shape, shown.to_numpy().tolist()) == (dtype, np.shape(expected), expected)
