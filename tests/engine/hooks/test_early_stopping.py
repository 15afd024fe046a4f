"""Early stopping in a whole job, on a model that learns its few random labels by heart."""

import json

import pytest

SPEC = {
    "version": 1,
    "params": {"batch_size": 8, "learning_rate": 0.05, "max_steps": 2000},
    "config": {"save_checkpoints_steps": 10},
    "input": {
        "format": "synthetic",
        "records": 16,
        "eval_records": 64,
        "x": {"shape": [20]},
        "label": {"classes": 2},
    },
    "model": {"output": "dense(x, 2)", "loss": "mean(softmax_cross_entropy(output, label))"},
    "metrics": {"held_out": "mean(softmax_cross_entropy(output, label))"},
    "train": {
        "minimize": "loss",
        "optimizer": "adam",
        "hooks": {"early_stopping": {"metric": "held_out", "maximize": False, "patience": 50}},
    },
}


@pytest.mark.parametrize("evaluation", ["evaluate_every=10", "eval.throttle_secs=0"])
def test_a_resumed_job_stops_where_an_unbroken_one_does(trainstop, tmp_path, evaluation):
    (tmp_path / "spec.json").write_text(json.dumps(SPEC))

    def train(folder, *flags):
        settings = ("--set", evaluation, "--set", f"model_dir={tmp_path / folder}")
        finished = trainstop("train", tmp_path / "spec.json", "--json", *settings, *flags)
        assert finished.returncode == 0, finished.stderr
        result = json.loads(finished.stdout)
        return result["step"], result["weights_sha256"]

    unbroken = train("unbroken")
    assert 50 <= unbroken[0] < 2000
    assert train("resumed", "--max-steps", 30)[0] == 30
    assert train("resumed") == unbroken
    assert train("resumed") == unbroken


def test_a_resumed_job_keeps_its_patience_with_the_training_loss(trainstop, tmp_path):
    hooks = {"early_stopping": {"patience": 21, "window": 7, "min_delta": 0.01}}
    (tmp_path / "spec.json").write_text(json.dumps({**SPEC, "train": {**SPEC["train"], "hooks": hooks}}))

    def train(folder, *flags):
        finished = trainstop(
            "train", tmp_path / "spec.json", "--json", "--model-dir", tmp_path / folder, *flags
        )
        assert finished.returncode == 0, finished.stderr
        result = json.loads(finished.stdout)
        return result["step"], result["weights_sha256"]

    unbroken = train("unbroken")
    assert 21 < unbroken[0] < 2000
    for step in [3, unbroken[0] - 10]:
        assert train("resumed", "--max-steps", step)[0] == step
    assert train("resumed") == unbroken
    assert train("resumed") == unbroken
    assert train("resumed", "--set", "train.hooks.early_stopping.patience=28")[0] > unbroken[0]
