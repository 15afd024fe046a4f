"""Random labels and scores go through a spec's metrics in uneven batches, and through NumPy at once."""

import json

import numpy as np
import pytest

ROWS, TOKENS, CLASSES = 61, 7, 5


def class_scores(labels, predicted, weights, classes):
    """Precision, recall and F1 of those classes together, from their definitions."""
    right = weights[(labels == predicted) & np.isin(labels, classes)].sum()
    claimed, present = weights[np.isin(predicted, classes)].sum(), weights[np.isin(labels, classes)].sum()
    precision, recall = right / claimed if claimed else 0, right / present if present else 0
    return np.array([precision, recall, 2 * precision * recall / (precision + recall) if right else 0])


def pairwise_auc(is_positive, scores, weights):
    wins = (np.sign(scores[is_positive][:, None] - scores[~is_positive]) + 1) / 2
    return np.average(wins, weights=np.outer(weights[is_positive], weights[~is_positive]))


def cases(tags, scores, mask, clicked, chance, weight):
    """Each formula, and its value."""
    predicted = scores.argmax(axis=2)
    by_row = np.broadcast_to(weight[:, None], tags.shape)
    binary = class_scores(clicked, chance > 0.3, weight, [1])
    micro = class_scores(tags, predicted, mask, range(1, CLASSES))
    macro = np.mean([class_scores(tags, predicted, by_row, [c]) for c in range(CLASSES)], axis=0)
    for i, name in enumerate(("precision", "recall", "f1")):
        yield f"{name}(clicked, chance, weights=weight, threshold=0.3)", binary[i]
        yield f"{name}(tags, scores, weights=mask, average='micro', ignore=0)", micro[i]
        yield f"{name}(tags, argmax(scores, axis=2), weights=weight)", macro[i]
    yield "accuracy(tags, scores, weights=mask)", np.average(tags == predicted, weights=mask)
    yield "accuracy(clicked, chance)", np.mean(clicked == (chance > 0.5))
    yield "auc(clicked, chance, weights=weight)", pairwise_auc(clicked == 1, chance, weight)
    areas = [pairwise_auc(tags.ravel() == c, scores[..., c].ravel(), mask.ravel()) for c in range(CLASSES)]
    yield "auc(tags, scores, weights=mask)", np.mean(areas)
    yield "mean(scores, weights=mask)", np.average(scores.mean(axis=2), weights=mask)
    yield "2 * mean(chance)", 2 * chance.mean()


@pytest.mark.parametrize("batch_size", [1, 16, ROWS])
def test_metrics_equal_numpy_whatever_the_batches(trainstop, tmp_path, batch_size):
    random = np.random.default_rng(batch_size)
    tags, clicked = random.integers(CLASSES, size=(ROWS, TOKENS)), random.integers(2, size=ROWS)
    data = {
        "tags": tags,
        "scores": random.normal(size=(ROWS, TOKENS, CLASSES)) + np.eye(CLASSES)[tags],
        "mask": (random.random((ROWS, TOKENS)) < 0.7).astype(np.int32),
        "clicked": clicked,
        "chance": np.round(0.7 * random.random(ROWS) + 0.3 * clicked, 1),  # with many ties
        "weight": random.random(ROWS),
    }
    np.savez(tmp_path / "data.npz", **data)
    formulas, expected = zip(*cases(**data), strict=True)
    spec = {
        "version": 1,
        "params": {"max_steps": 1, "eval_batch_size": batch_size, "dtype": "float64"},
        "input": {"train": "data.npz", "eval": "data.npz", "features": {name: {} for name in data}},
        "model": {"loss": "mean(chance * variable([]))"},
        "metrics": {f"m{i}": formula for i, formula in enumerate(formulas)},
        "train": {"minimize": "loss", "optimizer": "sgd"},
    }
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    finished = trainstop("train", tmp_path / "spec.json", "--json")
    assert finished.returncode == 0, finished.stderr
    evaluation = json.loads(finished.stdout)["evaluation"]
    measured = {formula: evaluation[f"m{i}"] for i, formula in enumerate(formulas)}
    assert measured == pytest.approx(dict(zip(formulas, expected, strict=True)), rel=1e-12)
