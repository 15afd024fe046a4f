"""Layer, group and batch norm against PyTorch's."""

import pytest
import torch
from torch.nn import functional
from torch.testing import assert_close


def channels_first(norm):
    return lambda x, gamma, beta: norm(x.movedim(-1, 1), gamma, beta).movedim(1, -1)


# A formula, the shape of gamma, and PyTorch's form. The input is large enough for several tiles.
SHAPE = (7, 25, 21, 18)
NORMS = [
    ("layer_norm(z)", (18,), lambda x, g, b: functional.layer_norm(x, (18,), g, b)),
    ("layer_norm(z, 2, 0.1)", (21, 18), lambda x, g, b: functional.layer_norm(x, (21, 18), g, b, 0.1)),
    ("group_norm(z, 3)", (18,), channels_first(lambda x, g, b: functional.group_norm(x, 3, g, b))),
    ("group_norm(z, 18)", (18,), channels_first(lambda x, g, b: functional.group_norm(x, 18, g, b))),
    (
        "batch_norm(z, training=True)",
        (18,),
        channels_first(lambda x, g, b: functional.batch_norm(x, None, None, g, b, training=True)),
    ),
]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize(("formula", "shape", "norm"), NORMS, ids=[n[0] for n in NORMS])
def test_values_and_gradients_are_pytorchs(ours, formula, shape, norm, dtype):
    features = {"x": 3 + torch.randn(SHAPE, dtype=dtype), "target": torch.randn(SHAPE, dtype=dtype)}
    shapes = {"z/Variable": SHAPE[1:], "y/gamma/Variable": shape, "y/beta/Variable": shape}
    variables = {name: torch.randn(size, dtype=dtype, requires_grad=True) for name, size in shapes.items()}
    model = {"z": f"x + variable({SHAPE[1:]})", "y": formula, "loss": "1000 * mean(y * target)"}
    offset, gamma, beta = variables.values()
    y = norm(features["x"] + offset, gamma, beta)
    (1000 * (y * features["target"]).mean()).backward()

    tolerance = 2e-5 if dtype == torch.float32 else 1e-11
    assert_close(ours.predict(model, features, variables), y, rtol=tolerance, atol=tolerance)
    _, gradients = ours.gradients(model, features, variables)
    assert_close(gradients, {name: v.grad for name, v in variables.items()}, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("uses", [1, 2])
def test_moving_averages_and_what_they_predict_are_pytorchs(ours, uses):
    x = 5 + 2 * torch.randn(30, 4, dtype=torch.float64)
    norm = torch.nn.BatchNorm1d(4, momentum=0.3, dtype=torch.float64)
    optimizer = torch.optim.SGD(norm.parameters(), lr=0.1)
    forward = torch.nn.Sequential(*[norm] * uses)
    for batch in x.split(10):
        optimizer.zero_grad()
        (forward(batch) - batch).square().mean().backward()
        optimizer.step()

    blocks = {"normed": {"arguments": "h", "shared": "norm", "formulas": {"_out": "batch_norm(h, 0.3)"}}}
    model = {"y": f"repeat({uses}, normed, x)", "loss": "mean(square(y - x))"}
    params = {"batch_size": 10, "learning_rate": 0.1}
    found = ours.train(model, {"x": x}, steps=3, params=params, blocks=blocks).variables
    expected = {
        "norm/gamma/Variable": norm.weight,
        "norm/beta/Variable": norm.bias,
        "norm/moving_mean/Variable": norm.running_mean,
        "norm/moving_variance/Variable": norm.running_var,
    }
    found = {name: found[name] for name in expected}
    assert_close(found, expected, rtol=1e-11, atol=1e-11)
    assert_close(ours.predict(model, {"x": x}, found, blocks=blocks), forward.eval()(x))
