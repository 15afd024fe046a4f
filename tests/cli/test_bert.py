"""BERT as its user meets it: bad records, a fault in attention, and the benchmark's spec."""

import json

import numpy as np
import pytest
from conftest import ROOT

IDS = [[1, 5, 2, 0, 0, 0]] * 8


@pytest.fixture
def train(trainstop, tmp_path):
    def run(ids, encoder="bert(ids, ids != 0, 0, 10, 4, 2, 2, 8, max_length=6)"):
        np.savez(tmp_path / "texts.npz", ids=np.array(ids))
        spec = {
            "version": 1,
            "import": [str(ROOT / "examples/blocks/bert.json")],
            "params": {"batch_size": 4, "epochs": 1},
            "input": {"train": "texts.npz", "features": {"ids": {}}},
            "model": {"bert": encoder, "loss": "mean(bert[:, 0, 0])"},
            "train": {"minimize": "loss", "optimizer": "adam"},
        }
        (tmp_path / "spec.json").write_text(json.dumps(spec))
        return trainstop("train", tmp_path / "spec.json")

    return run


def assert_refused(finished, *parts):
    assert finished.returncode != 0
    for part in parts:
        assert part in finished.stderr


def test_an_id_beyond_the_vocabulary_is_named_with_its_node_and_record(train):
    finished = train([*IDS[:6], [1, 77, 2, 0, 0, 0], IDS[7]])
    assert_refused(
        finished, "bert/embeddings/word/Gather", "the id 77", "has 10 ids", "texts.npz", "record 6"
    )


def test_too_long_a_sequence_is_named_with_its_node_and_record(train):
    finished = train([[1, 2] + [0] * 7, [1] * 7 + [0] * 2, [1] * 8 + [0], [1, 2] + [0] * 7])
    parts = ["bert/embeddings/position/Positions", "6 positions", "has 8 tokens", "texts.npz", "record 2"]
    assert_refused(finished, *parts)


def test_a_row_of_nothing_but_padding_does_no_harm(train):
    finished = train([[0] * 6, *IDS])
    assert finished.returncode == 0, finished.stderr


def test_scores_that_overflow_are_the_cause_of_the_incident(train):
    finished = train(IDS, "multi_head_attention(1e25 * one_hot(ids, 10), 2, ids != 0)")
    assert_refused(finished, "bert/AttentionScores", "overflowed in the product of a query and a key")


@pytest.mark.long
def test_the_benchmark_learns_its_batches_by_heart(trainstop):
    finished = trainstop(
        "train", "bench/bert.json", "--set", "input.records=8", "--set", "max_steps=15", "--json"
    )
    assert json.loads(finished.stdout)["loss"] < 0.1
