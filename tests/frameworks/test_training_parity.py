"""From the same weights and batches, the models of bench/ have PyTorch's losses for 20 steps of Adam."""

import json
from dataclasses import dataclass, field

import pytest
import torch
import transformers
from program import ROOT
from safetensors.torch import save_file
from torch import nn

STEPS = 20


@dataclass
class Twin:
    """A benchmark's model in PyTorch, with data for all steps, and its weights as ours takes them."""

    module: nn.Module
    features: dict  # the input, then the label
    variables: dict
    keys: dict = field(default_factory=dict)


def variables_of(**layers):
    found = {}
    for name, layer in layers.items():
        weights = layer.weight.T if isinstance(layer, nn.Linear) else layer.weight.permute(2, 3, 1, 0)
        found |= {f"{name}/weights/Variable": weights, f"{name}/biases/Variable": layer.bias}
    return found


class Permute(nn.Module):
    def __init__(self, *axes):
        super().__init__()
        self.axes = axes

    def forward(self, x):
        return x.permute(self.axes)


def mlp(rows, dtype, folder):
    module = nn.Sequential(nn.Linear(784, 500), nn.ReLU(), nn.Linear(500, 10)).to(dtype)
    features = {"x": torch.randn(rows, 784, dtype=dtype), "label": torch.randint(10, (rows,))}
    return Twin(module, features, variables_of(hidden=module[0], output=module[2]))


def cnn(rows, dtype, folder):
    conv1, conv2 = nn.Conv2d(3, 32, 3, padding=1), nn.Conv2d(32, 64, 3, padding=1)
    hidden, output = nn.Linear(8 * 8 * 64, 128), nn.Linear(128, 10)
    convolutions = [conv1, nn.ReLU(), nn.MaxPool2d(2), conv2, nn.ReLU(), nn.MaxPool2d(2)]
    head = [nn.Flatten(), hidden, nn.ReLU(), output]
    module = nn.Sequential(Permute(0, 3, 1, 2), *convolutions, Permute(0, 2, 3, 1), *head).to(dtype)
    features = {"x": torch.randn(rows, 32, 32, 3, dtype=dtype), "label": torch.randint(10, (rows,))}
    return Twin(module, features, variables_of(conv1=conv1, conv2=conv2, hidden=hidden, output=output))


class BertClassifier(nn.Module):
    def __init__(self):
        super().__init__()
        config = transformers.BertConfig(
            hidden_size=128,
            num_hidden_layers=2,
            num_attention_heads=2,
            intermediate_size=512,
            max_position_embeddings=64,
            hidden_dropout_prob=0.0,
            attention_probs_dropout_prob=0.0,
            pad_token_id=None,  # whose row PyTorch would not train
        )
        self.bert = transformers.BertModel(config, add_pooling_layer=False)
        self.classifier = nn.Linear(128, 2)

    def forward(self, ids):
        return self.classifier(self.bert(ids).last_hidden_state[:, 0])


def bert(rows, dtype, folder):
    module = BertClassifier().to(dtype)
    save_file(module.state_dict(), folder / "bert.safetensors")
    features = {"input_ids": torch.randint(30522, (rows, 64)), "label": torch.randint(2, (rows,))}
    keys = {
        "import": [str(ROOT / "examples/blocks/bert.json")],
        "warm_start_from": {"path": str(folder / "bert.safetensors"), "names": "bert"},
    }
    return Twin(module, features, {}, keys)


def pytorchs_losses(twin, batch_size, rate):
    optimizer = torch.optim.Adam(twin.module.parameters(), lr=rate)
    losses = []
    for x, labels in zip(*(feature.split(batch_size) for feature in twin.features.values())):
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(twin.module(x), labels)
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return torch.tensor(losses, dtype=torch.float64)


@pytest.mark.parametrize(("dtype", "first", "every"), [("float64", 1e-9, 1e-9), ("float32", 1e-5, 2e-3)])
@pytest.mark.parametrize("make_twin", [mlp, cnn, bert])
def test_twenty_steps_have_pytorchs_losses(ours, tmp_path, make_twin, dtype, first, every):
    spec = json.loads((ROOT / f"bench/{make_twin.__name__}.json").read_text())
    batch_size, rate = spec["params"]["batch_size"], spec["params"]["learning_rate"]
    twin = make_twin(STEPS * batch_size, getattr(torch, dtype), tmp_path)
    params = {"batch_size": batch_size, "learning_rate": rate, "dtype": dtype}
    found = ours.train(
        spec["model"], twin.features, twin.variables, STEPS, spec["train"], params, **twin.keys
    )

    errors = (found.losses / pytorchs_losses(twin, batch_size, rate) - 1).abs()
    print(f"{make_twin.__name__} in {dtype}: off by {errors[0]:.1e} at first, {errors.max():.1e} at most")
    assert errors[0] <= first
    assert errors.max() <= every
