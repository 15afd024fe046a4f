"""The specs of the BERT examples, at a tiny size and from random weights, on what `convert` writes."""

import itertools
import json

import pytest

NOUNS, VERBS = ["cats", "dogs", "birds"], ["run", "sing", "sleep"]
PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "cat", "dog", "bird", "##s", *VERBS]
TINY = {"vocabulary": len(PIECES), "hidden": 16, "layers": 1, "heads": 2, "intermediate": 16}
TRAINING = {"classes": 2, "max_steps": 60, "learning_rate": 0.01, "warm_start_from": "null"}


@pytest.fixture
def learn(trainstop, tmp_path):
    """learn(example, ending, labelled, new) gives the metrics and the predictions."""

    def output(*arguments):
        finished = trainstop(*arguments)
        assert finished.returncode == 0, finished.stderr
        return [json.loads(line) for line in finished.stdout.splitlines()]

    def run(example, ending, labelled, new):
        (tmp_path / "vocab.txt").write_text("\n".join(PIECES))
        for part, text in {"train": labelled, "eval": labelled, "predict": new}.items():
            source, records = tmp_path / f"{part}.{ending}", tmp_path / f"{part}.tfrecord"
            source.write_text(text)
            output("convert", source, "--vocab", tmp_path, "--max-length", 6, "-o", records)
        settings = {**TINY, **TRAINING, "input.folder": tmp_path, "model_dir": tmp_path / "model"}
        common = [f"examples/{example}.json", "--json", *(f"--set={k}={v}" for k, v in settings.items())]
        output("train", *common)
        return output("evaluate", *common)[0], output("predict", *common)

    return run


def test_the_classifier_learns_and_gives_probabilities(learn):
    rows = [f"{noun} {verb},{int(verb == 'sing')}\n" for noun, verb in itertools.product(NOUNS, VERBS)]
    metrics, rows = learn(
        "bert_classifier", "csv", "text,label\n" + "".join(rows), "text\ndogs sing\ncats run\n"
    )
    assert metrics["accuracy"] == 1
    assert [[round(p) for p in row["probabilities"]] for row in rows] == [[0, 1], [1, 0]]


def test_the_tagger_learns_reports_recall_and_tags_unlabelled_words(learn):
    pairs = list(itertools.product(NOUNS, VERBS))
    text = "".join(f"{noun} N\n{verb} V\n\n{verb} V\n{noun} N\n\n" for noun, verb in pairs)
    metrics, (row,) = learn("bert_tagger", "conll", text, "birds\nsleep\n")
    assert metrics["recall"] == 1
    assert row["label_ids"] == [-100] * 6
    assert [tag for line, tag in zip(row["source_line"], row["predicts"]) if line] == [0, 1]
