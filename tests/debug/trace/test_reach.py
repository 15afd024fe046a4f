"""`why TENSOR[INDEX]` leads an element to the NaN that it was computed from, past others in its tensor.

Each op is applied to three inputs: one with a decoy, one with the culprit, and one with both. The engine's
own results say which elements only the culprit reaches. The decoy lies first, where a search would end."""

import json

import numpy as np
import pytest

SHAPE, DECOY, CULPRIT = (2, 4, 4, 4), (1, 0, 0, 0), (1, 3, 2, 3)
SEQUENCE = "X.reshape(-1, 16, 4)"
FORMULAS = [
    "X + full((4, 1, 1), 1.0)",
    "where(isnan(X) & (arange(4) == 0), 0, X)",
    "X.reshape(-1, 8, 8)",
    "transpose(X, [0, 3, 1, 2])",
    "X.T",
    "X[:, ::-1, 2:]",
    "concatenate([X[:, :1], X, X], axis=1)",
    "pad(X, [(0, 0), (2, 1), (1, 0), (0, 0)])",
    "tile(X, [1, 2, 1, 1])",
    "take(X, [-1, 0, 3], axis=1)",
    "take_along_axis(X, full((2, 2, 4, 4), 3, int64), 1)",
    "sum(X, axis=[1, 3])",
    "mean(X, axis=-1, keepdims=True)",
    "max(X, axis=1)",
    "cumsum(X, 1)",
    "softmax(X, axis=1)",
    "log_softmax(X)",
    "softmax_cross_entropy(X, full_like(X, 0.25))",
    "X @ full((4, 3), 1.0)",
    "full((3, 4), 1.0) @ X",
    "X @ full((4,), 1.0)",
    "layer_norm(X, axis=2)",
    "group_norm(X, 2)",
    "batch_norm(X)",
    "conv(X, 2, 2, padding='same')",
    "conv(X, 4, 3, padding='same', dilation=2, groups=2)",
    f"conv({SEQUENCE}, 2, 3, strides=2)",
    "max_pool(X, 2)",
    "average_pool(X, 3, strides=1, padding='same')",
    f"attention({SEQUENCE}, ONES, ONES, 2)",
    f"attention(ONES, {SEQUENCE}, ONES, 2)",
    f"attention(ONES, ONES, {SEQUENCE}, 2)",
]
INPUTS = {"decoy": [DECOY], "culprit": [CULPRIT], "both": [DECOY, CULPRIT]}


@pytest.fixture
def command(server, tmp_path):
    """Of a job that is held with every formula computed on every input."""
    arrays = {name: np.ones(SHAPE, np.float32) for name in ["clean", *INPUTS]}
    for name, places in INPUTS.items():
        for place in places:
            arrays[name][place] = np.nan
    np.savez(tmp_path / "inputs.npz", **arrays)
    model = {
        f"{name}_{number}": f"identity({formula})".replace("X", name).replace(
            "ONES", "clean.reshape(-1, 16, 4)"
        )
        for number, formula in enumerate(FORMULAS)
        for name in INPUTS
    }
    totals = ", ".join(f"sum({name})[None]" for name in model)
    spec = {
        "version": 1,
        "params": {"batch_size": SHAPE[0], "shuffle": False},
        "input": {"train": "inputs.npz", "features": {name: {} for name in arrays}},
        "model": {**model, "loss": f"variable(()) + stop_gradient(sum(concatenate([{totals}])))"},
        "train": {"minimize": "loss", "optimizer": "sgd"},
    }
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    session = server.call("session.create", spec=str(tmp_path / "spec.json"))["id"]
    assert server.call("session.wait", id=session, timeout=60)["state"] == "paused"
    return lambda line: server.call("session.command", id=session, line=line)["data"]


@pytest.mark.arithmetic
def test_an_element_is_traced_to_the_nan_that_reached_it(command):
    for number, formula in enumerate(FORMULAS):
        alone = f"np.isnan(`culprit_{number}/Identity:0`) & ~np.isnan(`decoy_{number}/Identity:0`)"
        reached = np.argwhere(command(f"eval -a {alone}")["values"])
        assert len(reached), formula
        for index in reached[0], reached[-1]:
            origin = command(f"why both_{number}/Identity:0[{','.join(map(str, index))}]")["explanation"][
                "element"
            ]
            assert (origin["tensor"], tuple(origin["index"])) == ("input/both:0", CULPRIT), formula
