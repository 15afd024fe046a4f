"""`trainstop train`, `evaluate` and `predict` on one model_dir."""

import csv
import io
import json
import math
from pathlib import Path

import flowers
import numpy as np
import pytest
from flowers import SPECIES, TEST_ROWS, result


@pytest.fixture
def spec(tmp_path):
    return flowers.lay_out(tmp_path)


@pytest.fixture
def trained(spec, trainstop):
    assert result(trainstop("train", spec, "--json"))["step"] == 60
    return spec


def table(finished, **options):
    assert finished.returncode == 0, finished.stderr
    return list(csv.DictReader(io.StringIO(finished.stdout), **options))


def test_evaluate_repeats_what_training_reported_and_agrees_with_predict(spec, trainstop):
    training = result(trainstop("train", spec, "--json"))
    metrics = result(trainstop("evaluate", spec, "--json"))
    assert metrics == {**training["evaluation"], "global_step": 60}
    assert metrics["accuracy"] == 1
    rows = table(trainstop("predict", spec))
    losses = [
        -math.log(float(row[f"p_{species}"])) for row, (_, _, species) in zip(rows, TEST_ROWS, strict=True)
    ]
    assert metrics["loss"] == pytest.approx(np.mean(losses), rel=1e-2)
    short_last_batch = result(trainstop("evaluate", spec, "--json", "--set", "eval_batch_size=19"))
    assert short_last_batch["loss"] == pytest.approx(metrics["loss"], rel=1e-4)


def test_steps_add_and_max_steps_is_absolute(trained, trainstop):
    assert result(trainstop("train", trained, "--json"))["step"] == 60
    assert result(trainstop("train", trained, "--json", "--steps", 5))["step"] == 65
    assert "Trained 5 steps" in trainstop("train", trained, "--max-steps", 70).stdout
    assert trainstop("train", trained, "--max-steps", 80, "--steps", 1).returncode == 2
    earlier = trained.parent / "model/model.ckpt-65"
    assert result(trainstop("evaluate", trained, "--json", "--checkpoint", earlier))["global_step"] == 65


@pytest.mark.parametrize("command", ["evaluate", "predict"])
def test_an_untrained_model_is_an_error(spec, trainstop, command):
    for flags, words in [((), "no checkpoint"), (("--set", "model_dir=null"), "--model-dir")]:
        finished = trainstop(command, spec, *flags)
        assert (finished.returncode, finished.stdout) == (1, "")
        assert words in finished.stderr


def test_every_form_of_output_holds_the_same_rows(trained, trainstop, tmp_path):
    predict = ("predict", trained, "--input", tmp_path / "new.csv")
    rows = table(trainstop(*predict))
    assert list(rows[0]) == ["line", "species", "p_daisy", "p_iris", "p_rose"]
    assert [(int(r["line"]), r["species"]) for r in rows] == [
        (i + 2, r[2]) for i, r in enumerate(TEST_ROWS[:10])
    ]
    probabilities = np.array([[row[f"p_{name}"] for name in SPECIES] for row in rows], np.float32)

    assert table(trainstop(*predict, "--format", "tsv"), delimiter="\t") == rows
    assert trainstop(*predict, "-o", tmp_path / "out.jsonl").returncode == 0
    objects = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [o["species"] for o in objects] == [row["species"] for row in rows]
    assert (
        np.array([[o["p"][name] for name in SPECIES] for o in objects], np.float32) == probabilities
    ).all()
    assert trainstop(*predict, "--output-dir", tmp_path / "arrays").returncode == 0
    assert (np.load(tmp_path / "arrays/p.npy") == probabilities).all()
    assert np.load(tmp_path / "arrays/species.npy").tolist() == [i % 3 for i in range(10)]
    assert list(table(trainstop(*predict, "--keys", "species"))[0]) == ["line", "species"]
    assert 'Did you mean "species"' in trainstop(*predict, "--keys", "p,specis").stderr


def test_rows_of_several_files_name_their_file(trained, trainstop, tmp_path):
    for name in "ab":
        flowers.write_table(tmp_path / f"part-{name}.csv", TEST_ROWS[:2], labelled=False)
    rows = table(trainstop("predict", trained, "--input", tmp_path / "part-*.csv"))
    assert table(trainstop("predict", trained, tmp_path / "part-a.csv", tmp_path / "part-b.csv")) == rows
    assert [(r["file"], r["line"]) for r in rows] == [
        (str(tmp_path / f"part-{n}.csv"), i) for n in "ab" for i in "23"
    ]


def test_a_failure_keeps_the_old_output_and_no_output_replaces_an_input(trained, trainstop, tmp_path):
    output = tmp_path / "out.csv"
    output.write_text("earlier")
    flowers.write_table(tmp_path / "bad.csv", [*TEST_ROWS, ("long", 1, "")], labelled=False)
    finished = trainstop("predict", trained, "--input", tmp_path / "bad.csv", "-o", output)
    assert finished.returncode == 1
    assert "bad.csv" in finished.stderr
    assert "22" in finished.stderr
    assert output.read_text() == "earlier"
    assert not list(tmp_path.glob(".trainstop*"))
    for name in ["new.csv", "train.csv", "flowers.json"]:
        before = (tmp_path / name).read_text()
        finished = trainstop("predict", trained, "--input", tmp_path / "new.csv", "-o", tmp_path / name)
        assert finished.returncode == 1
        assert "would replace" in finished.stderr
        assert (tmp_path / name).read_text() == before


def test_no_array_replaces_an_input(trained, trainstop, tmp_path):
    (tmp_path / "p.npy").symlink_to("train.csv")
    assert "would replace" in trainstop("predict", trained, "--output-dir", tmp_path).stderr
    assert (tmp_path / "train.csv").read_text().startswith("length")


def test_slips_of_the_hand_get_the_way_out(trained, trainstop, tmp_path):
    assert "trainstop init" in trainstop("train", tmp_path / "train.csv").stderr
    assert "End it in .csv" in trainstop("predict", trained, "-o", tmp_path / "out.XLSX").stderr
    assert not (tmp_path / "out.XLSX").exists()


def test_class_names_stay_text_in_a_spreadsheet(trained, trainstop, tmp_path):
    words = ['=SUM(1,2)&"x"', "-1", "rosé"]
    predictions = {"@class": {"value": "predicted", "vocabulary": words}}
    flowers.lay_out(tmp_path, predictions=predictions)
    finished = trainstop("predict", trained, "-o", tmp_path / "out.csv")
    assert finished.returncode == 0, finished.stderr
    text = (tmp_path / "out.csv").read_text()
    assert text.startswith("\ufeff")
    cells = [row[1] for row in csv.reader(io.StringIO(text))]
    assert cells[:4] == ["'@class", "'" + words[0], "-1", "rosé"]


def test_a_run_that_fails_in_its_first_step_leaves_nothing_to_evaluate_or_resume(spec, trainstop):
    folder = spec.parent / "model"
    faulty = "model.hidden=dense(size, 8, weights=3e38)"
    assert trainstop("train", spec, "--set", faulty).returncode == 3
    for command in ["evaluate", "predict"]:
        refused = trainstop(command, spec)
        assert refused.returncode == 1
        assert "needs trained weights" in refused.stderr
    named = trainstop("evaluate", spec, "--json", "--checkpoint", folder / "model.ckpt-0")
    assert result(named)["global_step"] == 0
    warm = ("--model-dir", spec.parent / "warm", "--set", f"warm_start_from={folder}")
    assert "holds nothing that was learnt" in trainstop("evaluate", spec, *warm).stderr
    mended = result(trainstop("train", spec, "--json"))
    fresh = result(trainstop("train", spec, "--json", "--model-dir", spec.parent / "fresh"))
    assert mended["weights_sha256"] == fresh["weights_sha256"]


def test_a_warm_start_counts_from_step_0(trained, trainstop):
    warm = ("--model-dir", trained.parent / "warm")
    source = f"warm_start_from={trained.parent / 'model'}"
    faulty = "model.loss=log(-mean(softmax_cross_entropy(output, label)))"
    assert trainstop("train", trained, *warm, "--set", source, "--set", faulty).returncode == 3
    expected = {**result(trainstop("evaluate", trained, "--json")), "global_step": 0}
    assert result(trainstop("evaluate", trained, *warm, "--json")) == expected
    assert "resuming at step 0" in trainstop("train", trained, *warm).stderr


def test_a_shape_that_includes_the_batch_is_explained(spec, trainstop):
    records = Path(__file__).parents[1] / "data/tensorflow/cifar.tfrecord"
    features = {"size": {"key": "image", "dtype": "int32", "shape": [128, 32, 32, 3]}, "label": {}}
    model = {**flowers.spec()["model"], "hidden": "dense(size.reshape(-1, 128 * 3072) / 255, 1)"}
    flowers.lay_out(
        spec.parent, input={"train": str(records), "features": features}, model=model, predictions=["output"]
    )
    assert "if its 128 is the batch size, leave that out" in trainstop("train", spec).stderr
