"""A small table that a model can learn, and its spec."""

import json
import random

SPECIES = ["daisy", "iris", "rose"]


def rows(count=90, seed=1, species=SPECIES):
    """(length, width, species), with the classes far apart."""
    draw = random.Random(seed)
    centres = [(-2, 0), (2, 0), (0, 3)]
    return [
        (*(round(draw.gauss(centre, 0.3), 3) for centre in centres[i % 3]), species[i % 3])
        for i in range(count)
    ]


def write_table(path, table, labelled=True):
    width = 3 if labelled else 2
    lines = [("length", "width", "species"), *table]
    path.write_text("".join(",".join(map(str, line[:width])) + "\n" for line in lines))
    return path


def spec(**changes):
    return {
        "version": 1,
        "params": {"learning_rate": 0.05, "max_steps": 60, "batch_size": 16, "predict_batch_size": 7},
        "config": {"model_dir": "model"},
        "input": {
            "train": "train.csv",
            "eval": "test.csv",
            "features": {
                "size": {"columns": ["length", "width"], "dtype": "float32"},
                "label": {"key": "species", "vocabulary": SPECIES},
            },
        },
        "model": {
            "hidden": "relu(dense(size, 8))",
            "output": "dense(hidden, 3)",
            "predicted": "argmax(output, axis=1)",
            "probabilities": "softmax(output)",
            "loss": "mean(softmax_cross_entropy(output, label))",
        },
        "metrics": {"accuracy": "accuracy(label, predicted)"},
        "predictions": {
            "species": {"value": "predicted", "vocabulary": "label"},
            "p": {"value": "probabilities", "vocabulary": "label"},
        },
        "train": {"minimize": "loss", "optimizer": "adam"},
        **changes,
    }


TEST_ROWS = rows(20, seed=2)


def lay_out(folder, **changes):
    """Writes the tables and the spec, and returns the spec's path."""
    write_table(folder / "train.csv", rows())
    write_table(folder / "test.csv", TEST_ROWS)
    write_table(folder / "new.csv", TEST_ROWS[:10], labelled=False)
    (folder / "flowers.json").write_text(json.dumps(spec(**changes), indent=1))
    return folder / "flowers.json"


def result(finished):
    """What --json printed."""
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout.splitlines()[-1])
