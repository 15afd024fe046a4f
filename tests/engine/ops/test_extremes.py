"""Layers and their gradients on empty tensors, and with sizes that no memory holds."""

import json

import pytest

pytestmark = pytest.mark.arithmetic

IMAGE_LAYERS = [
    "conv(v, 2, 3, padding='same')",
    "conv(v, 2, 3, pads=2)",
    "conv_transpose(v, 2, 3, strides=2, padding='same')",
    "max_pool(v, 2, padding='same')",
    "average_pool(v, 2, pads=1)",
    "upsample(v, 2, method='bilinear')",
    "batch_norm(v)",
    "dropout(cumprod(tile(v, 2), 1), 0.5)",
    "pad(v, 1)",
    "gelu(softmax(v))",
]


@pytest.fixture
def train(trainstop, tmp_path):
    def run(shape, formulas):
        layers = {f"y{i}": formula for i, formula in enumerate(formulas)}
        loss = " + ".join(["0 * sum(x * variable((1,), 1))", *(f"sum({name})" for name in layers)])
        spec = {
            "version": 1,
            "params": {"batch_size": 2, "max_steps": 1},
            "input": {"format": "synthetic", "records": 2, "x": {"shape": [1]}},
            "model": {"v": f"variable({shape}, 1)", **layers, "loss": loss},
            "train": {"minimize": "loss", "optimizer": "adam(clip_norm=1)"},
        }
        (tmp_path / "spec.json").write_text(json.dumps(spec))
        return trainstop("train", tmp_path / "spec.json", "--json")

    return run


@pytest.mark.parametrize(
    ("shape", "formulas"),
    [
        ((0, 4, 4, 2), [*IMAGE_LAYERS, "layer_norm(v)", "group_norm(v, 1)", "take(v, [0], 1)"]),
        ((2, 0, 4, 2), [*IMAGE_LAYERS, "layer_norm(v)"]),
        ((2, 4, 0, 2), IMAGE_LAYERS),
        ((2, 4, 4, 0), IMAGE_LAYERS),
        ((2, 3, 4), ["attention(v[:, :0], v, v, 2)", "attention(v, v[:, :0], v[:, :0], 2, causal=True)"]),
    ],
    ids=["batch", "height", "width", "channels", "sequence"],
)
def test_an_empty_axis_adds_nothing_to_the_loss(train, shape, formulas):
    finished = train(shape, formulas)
    assert finished.returncode == 0, finished.stderr
    assert json.loads(finished.stdout)["loss"] == 0


@pytest.mark.parametrize("formula", [f"pad(v, {2**53 - 1})", f"embedding(argmax(v, 1), {2**40}, {2**40})"])
def test_a_size_that_would_overflow_is_refused(train, formula):
    assert "too large for any memory" in train((0, 5, 5, 2), [formula]).stderr
