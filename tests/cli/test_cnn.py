"""The convolutional nets of examples/ and bench/."""

import json

import pytest


def result(finished):
    return json.loads(finished.stdout.splitlines()[-1])


@pytest.mark.arithmetic
def test_the_weights_depend_on_neither_threads_nor_the_plan(trainstop, tmp_path):
    def train(*flags):
        small = ("--set", "batch_size=5", "--set", "input.records=10", "--max-steps", 2)
        return result(trainstop("train", "bench/cnn.json", "--json", *small, *flags))["weights_sha256"]

    observed = ("--dump", tmp_path / "dump", "--dump-nodes", "conv1/")
    assert train("--threads", 1) == train("--threads", 3) == train("--threads", 2, *observed)


@pytest.mark.long
def test_fashion_cnn_learns_within_a_tenth_of_an_epoch(trainstop):
    trained = result(trainstop("train", "examples/fashion_cnn.json", "--max-steps", 60, "--json"))
    assert trained["evaluation"]["accuracy"] >= 0.7


@pytest.mark.arithmetic
def test_what_a_warm_start_leaves_out_is_drawn_as_without_it(trainstop, tmp_path):
    def train(*flags):
        small = ("--set", "batch_size=5", "--set", "input.records=10", "--max-steps", 1)
        return result(trainstop("train", "bench/cnn.json", "--json", *small, *flags))["weights_sha256"]

    cold = train("--model-dir", tmp_path)
    first = next(tmp_path.glob("model.ckpt-0*"))
    assert (
        train("--set", "warm_start_from=" + json.dumps({"path": str(first), "variables": "conv1/"})) == cold
    )
