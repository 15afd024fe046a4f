"""Activations, functions, array functions and losses against PyTorch's."""

import re

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

# Each formula has a variable `w` of its own, of shape (4, 6).
ACTIVATIONS = {
    **{
        f"{name}(3 * w)": lambda w, name=name: getattr(F, name)(3 * w)
        for name in ["gelu", "silu", "mish", "selu", "elu", "leaky_relu", "softplus"]
    },
    "gelu_tanh(3 * w)": lambda w: F.gelu(3 * w, approximate="tanh"),
    "hard_sigmoid(3 * w)": lambda w: (
        F.relu6(3 * w + 3) / 6
    ),  # hardsigmoid's own slope is a float32 in any dtype
    "hard_swish(3 * w)": lambda w: F.hardswish(3 * w),
    "elu(w, 0.5) + leaky_relu(w, 0.2)": lambda w: F.elu(w, 0.5) + F.leaky_relu(w, 0.2),
}
FUNCTIONS = {
    **{
        f"{name}(w / 5)": lambda w, name=name: getattr(torch, name)(w / 5)
        for name in [
            "sin",
            "cos",
            "tan",
            "arcsin",
            "arccos",
            "arctan",
            "sinh",
            "cosh",
            "erf",
            "expm1",
            "log1p",
        ]
    },
    "arctan2(w, w[::-1])": lambda w: torch.atan2(w, w.flip(0)),
    "reciprocal(w + 9) + round(w) * w": lambda w: (w + 9).reciprocal() + w.round() * w,
    "w ** 2 + w ** 3 + (w + 9) ** -0.5": lambda w: w**2 + w**3 + (w + 9) ** -0.5,
}
ARRAYS = {
    "pad(w, [(1, 0), (2, 3)], constant_values=2)": lambda w: F.pad(w, (2, 3, 1, 0), value=2),
    "pad(w, 2, 'reflect')": lambda w: F.pad(w[None], [2] * 4, "reflect"),
    "pad(w, 2, 'edge')": lambda w: F.pad(w[None], [2] * 4, "replicate"),
    "pad(w, 2, 'wrap')": lambda w: F.pad(w[None], [2] * 4, "circular"),
    "tile(w, (2, 2, 3))": lambda w: w.tile(2, 2, 3),
    "stack(split(w, 3, axis=1), axis=-1)": lambda w: torch.stack(w.chunk(3, 1), -1),
    "cumsum(w, 0) + cumprod(relu(w + 1), 1)": lambda w: w.cumsum(0) + (w + 1).relu().cumprod(1),
    "logsumexp(w, 0) + var(w, 0, ddof=1) + std(w)": lambda w: w.logsumexp(0) + w.var(0) + w.std(correction=0),
    "np.linalg.norm(w) + norm(w, 3, 1) + norm(w, inf, 1)": lambda w: (
        w.norm() + w.norm(3, 1) + w.norm(torch.inf, 1)
    ),
}
LABELS = torch.tensor([5, -100, 0, 2])
LOSSES = {
    "softmax_cross_entropy(w, label, 0.1, -100, 'mean')": lambda w: F.cross_entropy(
        w, LABELS, label_smoothing=0.1
    ),
    "softmax_cross_entropy(w, label, ignore_label=-100)": lambda w: F.cross_entropy(
        w, LABELS, reduction="none"
    ),
    "softmax_cross_entropy(w, softmax(-w), 0.2)": lambda w: F.cross_entropy(
        w, F.softmax(-w, 1), label_smoothing=0.2, reduction="none"
    ),
    "sigmoid_cross_entropy(9 * w, w[::-1] > 0)": lambda w: F.binary_cross_entropy_with_logits(
        9 * w, (w.flip(0) > 0).to(w.dtype), reduction="none"
    ),
    "kl_divergence(log_softmax(w), softmax(-w))": lambda w: F.kl_div(
        F.log_softmax(w, 1), F.softmax(-w, 1), reduction="none"
    ).sum(1),
    "huber_loss(w, w[::-1], 0.7)": lambda w: F.huber_loss(w, w.flip(0), delta=0.7, reduction="none"),
}


@pytest.mark.parametrize(
    ("dtype", "tolerance"), [(torch.float32, 2e-5), (torch.float64, 1e-12)], ids=["float32", "float64"]
)
@pytest.mark.parametrize(
    "cases", [ACTIVATIONS, FUNCTIONS, ARRAYS, LOSSES], ids=["activations", "functions", "arrays", "losses"]
)
def test_values_and_gradients_are_pytorchs(ours, cases, dtype, tolerance):
    model, variables, expected = {}, {}, 0
    for index, (formula, reference) in enumerate(cases.items()):
        w = variables[f"w{index}/Variable"] = torch.randn(4, 6, dtype=dtype, requires_grad=True)
        y = reference(w).flatten()
        # The square brings each value into its gradient, and the ramp its position.
        expected += (y.square() * torch.linspace(1, 2, len(y), dtype=dtype)).mean()
        model[f"w{index}"] = "variable((4, 6))"
        own = re.sub(r"\bw\b", f"w{index}", formula)
        model[f"y{index}"] = f"mean(square({own}).reshape(-1) * linspace(1, 2, {len(y)}))"
    model["loss"] = " + ".join(f"y{index}" for index in range(len(cases)))
    expected.backward()

    loss, gradients = ours.gradients(model, {"label": LABELS}, variables)
    assert_close(loss.to(dtype), expected, rtol=tolerance, atol=tolerance)
    assert_close(gradients, {name: w.grad for name, w in variables.items()}, rtol=tolerance, atol=tolerance)
