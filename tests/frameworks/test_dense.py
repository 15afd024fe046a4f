"""The dense layer against PyTorch's."""

import pytest
import torch
from torch.testing import assert_close

MODEL = {"y": "dense(x, 3, activation='tanh')", "loss": "mean(square(y))"}


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_values_and_gradients_are_pytorchs(ours, dtype):
    x = torch.randn(5, 4, dtype=dtype)
    weights = torch.randn(4, 3, dtype=dtype, requires_grad=True)
    biases = torch.randn(3, dtype=dtype, requires_grad=True)
    variables = {"y/weights/Variable": weights, "y/biases/Variable": biases}
    y = torch.tanh(x @ weights + biases)
    expected_loss = y.square().mean()
    expected_loss.backward()

    assert_close(ours.predict(MODEL, {"x": x}, variables), y)
    loss, gradients = ours.gradients(MODEL, {"x": x}, variables)
    assert_close(loss.to(dtype), expected_loss)
    assert_close(gradients, {name: variable.grad for name, variable in variables.items()})
