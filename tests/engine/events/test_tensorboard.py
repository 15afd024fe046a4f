"""TensorBoard's own reader loads the event files of real jobs."""

import io
import json

import numpy as np
import pytest
from PIL import Image
from tensorboard.backend.event_processing import event_accumulator, plugin_event_accumulator
from tensorboard.util.tensor_util import make_ndarray

ROWS = 4
RANDOM = np.random.default_rng(0)
DATA = {
    "x": RANDOM.normal(size=(ROWS, 50)).astype(np.float32),
    "photo": RANDOM.integers(256, size=(ROWS, 5, 7, 3), dtype=np.uint8),
    "signed": np.tile(np.float32([[-2, 0, 1], [2, np.nan, -np.inf]]), (ROWS, 1, 1)),
}
# The loss is w, and each step takes the learning rate from it.
SPEC = {
    "version": 1,
    "params": {"batch_size": ROWS, "shuffle": False, "learning_rate": 1, "max_steps": 5},
    "config": {"model_dir": "model", "save_summary_steps": 2, "log_step_count_steps": 2},
    "input": {"train": "data.npz", "eval": "data.npz", "features": {name: {} for name in DATA}},
    "model": {"w": "variable([])", "loss": "w + 0 * mean(x)"},
    "metrics": {"mean_x": "mean(x)"},
    "summaries": {
        "twice/größe": "scalar(2 * w)",
        "spread": "histogram(x)",
        "partly_finite": "histogram(signed)",
        "one_value": "histogram(w)",
        "photos": "image(photo, max_outputs=2)",
        "scaled": "image(signed, max_outputs=1)",
    },
    "devices": {"loss": "/gpu:0"},
    "train": {"minimize": "loss", "optimizer": "sgd"},
}


@pytest.fixture
def train(trainstop, tmp_path):
    np.savez(tmp_path / "data.npz", **DATA)

    def run(*flags, spec=SPEC):
        (tmp_path / "spec.json").write_text(json.dumps(spec))
        finished = trainstop("train", tmp_path / "spec.json", "--json", *flags)
        assert finished.returncode == 0, finished.stderr
        return json.loads(finished.stdout)

    return run


def load(folder):
    return event_accumulator.EventAccumulator(
        str(folder), event_accumulator.STORE_EVERYTHING_SIZE_GUIDANCE
    ).Reload()


def scalars(events, tag):
    return [(event.step, event.value) for event in events.Scalars(tag)]


def pixels(events, tag):
    event = events.Images(tag)[0]
    image = Image.open(io.BytesIO(event.encoded_image_string))
    assert image.size == (event.width, event.height)
    return np.asarray(image)


def test_tensorboard_reads_every_kind_of_summary(train, tmp_path):
    train()
    events = load(tmp_path / "model")
    assert events.file_version == 2
    assert scalars(events, "loss") == [(0, 0), (2, -2), (4, -4)]
    assert scalars(events, "twice/größe") == [(0, 0), (2, -4), (4, -8)]
    assert [step for step, rate in scalars(events, "global_step/sec") if rate > 0] == [2, 4]

    spread, x = events.Histograms("spread")[0].histogram_value, DATA["x"].astype(np.float64)
    counts, edges = np.histogram(x, bins=100)
    assert (spread.min, spread.max, spread.num) == (x.min(), x.max(), x.size)
    assert (spread.sum, spread.sum_squares) == pytest.approx((x.sum(), np.square(x).sum()))
    assert spread.bucket == counts.tolist()
    assert spread.bucket_limit == pytest.approx(edges[1:])
    assert events.Histograms("partly_finite")[0].histogram_value.num == 4 * ROWS
    assert [(e.histogram_value.max, e.histogram_value.bucket) for e in events.Histograms("one_value")] == [
        (0, [1]),
        (-2, [1]),
        (-4, [1]),
    ]

    assert sorted(events.Tags()["images"]) == ["photos/image/0", "photos/image/1", "scaled/image/0"]
    assert np.array_equal(pixels(events, "photos/image/1"), DATA["photo"][1])
    assert pixels(events, "scaled/image/0").tolist() == [[1, 128, 192], [255, 255, 255]]

    nodes = {node.name: node for node in events.Graph().node}
    assert all(name.lstrip("^").split(":")[0] in nodes for node in nodes.values() for name in node.input)
    assert (nodes["loss/Add"].op, nodes["loss/Add"].device) == ("Add", "/device:GPU:0")
    assert [dim.size for dim in nodes["input/photo"].attr["_output_shapes"].list.shape[0].dim] == [
        -1,
        5,
        7,
        3,
    ]

    evaluation = load(tmp_path / "model/eval")
    assert scalars(evaluation, "loss") == [(5, -5)]
    assert scalars(evaluation, "mean_x") == [(5, pytest.approx(x.mean()))]


def test_a_resumed_run_replaces_what_lay_past_its_checkpoint(train, tmp_path):
    train("--set", "save_checkpoints_steps=2", "--max-steps", 7)
    for step in (4, 6, 7):
        (tmp_path / f"model/model.ckpt-{step}.safetensors").unlink()
    train("--set", "learning_rate=10")
    expected = [(0, 0), (2, -2), (4, -22)]
    assert scalars(load(tmp_path / "model"), "loss") == expected
    served = plugin_event_accumulator.EventAccumulator(str(tmp_path / "model")).Reload()
    assert [(event.step, make_ndarray(event.tensor_proto)) for event in served.Tensors("loss")] == expected


def test_summaries_change_nothing_in_training(train):
    model = {"hidden": "tanh(dense(x, 8))", "loss": "mean(square(dense(hidden, 1) - 1))"}
    spec = {**SPEC, "model": model, "summaries": {"hidden": "histogram(hidden)"}}
    results = [
        train("--set", "learning_rate=0.1", "--set", setting, spec=spec)
        for setting in ("save_summary_steps=2", "model_dir=null")
    ]
    assert results[0]["weights_sha256"] == results[1]["weights_sha256"]
