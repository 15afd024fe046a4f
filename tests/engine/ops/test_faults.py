"""What the program says when a function goes non-finite, or a label is beyond the classes."""

import json

import pytest


def write_spec(folder, formula, labels=(0, 1, 2, 0, 1, 2)):
    (folder / "rows.csv").write_text("x,label\n" + "".join(f"1.0,{label}\n" for label in labels))
    spec = {
        "version": 1,
        "params": {"batch_size": 3, "max_steps": 2, "shuffle": False},
        "input": {
            "train": "rows.csv",
            "eval": "rows.csv",
            "features": {"x": {"dtype": "float32"}, "label": {"dtype": "int64"}},
        },
        "model": {"w": "variable((1, 3), 1) * x.reshape(-1, 1)", "y": formula, "loss": "mean(y)"},
        "train": {"minimize": "loss", "optimizer": "sgd"},
    }
    (folder / "spec.json").write_text(json.dumps(spec, indent=1))
    return folder / "spec.json"


@pytest.mark.parametrize(
    ("formula", "node", "cause"),
    [
        ("arccos(w * 1.01)", "y/Acos", "was given a number outside [-1, 1]"),
        ("log1p(-w)", "y/Log1p", "took the log of 1 + -1"),
        ("cosh(100 * w)", "y/Cosh", "overflowed, as it grows exponentially"),
        ("reciprocal(w - 1)", "y/Reciprocal", "divided 1 by 0"),
        ("(w - 2) ** 0.5", "y/Pow", "raised a negative number to a fractional power"),
        ("cumprod(w * 1e20, 1)", "y/CumProd", "overflowed, multiplying many numbers"),
        ("selu(w * 3.3e38)", "y/Selu", "overflowed"),
        ("sigmoid_cross_entropy(w * 1e30, 1e30)", "y/SigmoidCrossEntropy", "Keep the labels between 0 and 1"),
    ],
)
def test_an_incident_names_the_op_and_the_cause(trainstop, tmp_path, formula, node, cause):
    finished = trainstop("train", write_spec(tmp_path, formula))
    said = " ".join((finished.stdout + finished.stderr).split())
    assert finished.returncode != 0
    assert f"{node} (" in said
    assert cause in said


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        (
            "softmax_cross_entropy(w, label)",
            "y/SoftmaxCrossEntropy was given the label 7 at input/label:0[1], but the logits have 3",
        ),
        ("softmax_cross_entropy(w, label, ignore_label=-100)", "y/SoftmaxCrossEntropy was given the label 7"),
        (
            "softmax_cross_entropy(tile(w, 2).reshape(-1, 3), stack([label, label], 1).reshape(-1))",
            "the label 7",
        ),
        (
            "one_hot(label, 3) * log_softmax(w)",
            "y/OneHot was given the label 7 at input/label:0[1], but there are 3 classes",
        ),
    ],
    ids=["plain", "ignoring", "flattened", "one_hot"],
)
def test_a_label_beyond_the_classes_is_traced_to_its_record(trainstop, tmp_path, formula, message):
    finished = trainstop("train", write_spec(tmp_path, formula, labels=(0, 1, 2, 0, 7, 2)))
    said = " ".join(finished.stderr.split())
    assert finished.returncode != 0
    assert "rows.csv: record 4 at line 6" in said
    assert message in said
