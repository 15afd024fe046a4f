"""Embeddings, gathering and attention against PyTorch's."""

import pytest
import torch
from torch.testing import assert_close

DTYPES = [torch.float32, torch.float64]


def check(ours, formula, features, variables, y):
    """Holds the values of `formula`, and the gradients of a loss of them, against those of `y`."""
    model = {"y": formula, "loss": "mean(square(y - 1))"}
    (y - 1).square().mean().backward(inputs=list(variables.values()))
    assert_close(ours.predict(model, features, variables), y)
    _, gradients = ours.gradients(model, features, variables)
    assert_close(gradients, {name: variable.grad for name, variable in variables.items()})


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_embedded_tokens_are_picked_as_in_pytorch(ours, dtype):
    ids, picks = torch.randint(3000, (4, 50)), torch.randint(50, (4, 70))
    table = torch.randn(3000, 16, dtype=dtype, requires_grad=True)
    y = torch.take_along_dim(torch.embedding(table, ids), picks[:, :, None], 1)
    formula = "take_along_axis(embedding(ids, 3000, 16), picks[:, :, None], 1)"
    check(ours, formula, {"ids": ids, "picks": picks}, {"y/weights/Variable": table}, y)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("causal", [False, True])
def test_masked_cross_attention_is_pytorchs(ours, dtype, causal):
    x, memory = torch.randn(3, 5, 12, dtype=dtype), torch.randn(3, 7, 6, dtype=dtype)
    mask = torch.arange(7) < torch.tensor([[7], [1], [4]])
    variables = {}

    def dense(name, inputs):
        weights = variables[f"y/{name}/weights/Variable"] = torch.randn(inputs.shape[-1], 12, dtype=dtype) / 3
        biases = variables[f"y/{name}/biases/Variable"] = torch.randn(12, dtype=dtype)
        return inputs @ weights.requires_grad_() + biases.requires_grad_()

    sources = {"query": x, "key": memory, "value": memory}
    heads = [dense(name, inputs).unflatten(2, (3, 4)).transpose(1, 2) for name, inputs in sources.items()]
    seen = mask[:, None, None] & torch.ones(5, 7, dtype=torch.bool).tril(0 if causal else 7)
    mixed = torch.nn.functional.scaled_dot_product_attention(*heads, attn_mask=seen)
    y = dense("output", mixed.transpose(1, 2).flatten(2))
    formula = f"multi_head_attention(x, 3, mask, causal={causal}, memory=memory)"
    check(ours, formula, {"x": x, "memory": memory, "mask": mask}, variables, y)
