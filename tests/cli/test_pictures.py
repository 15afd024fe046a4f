"""`trainstop predict` into a sheet of pictures, and the diffusion example that makes one."""

import json
import struct

import numpy as np
import pytest
from PIL import Image

PICTURES = np.random.default_rng(0).integers(1, 255, (70, 4, 6, 3), np.uint8)


@pytest.fixture
def predict(tmp_path, trainstop):
    np.save(tmp_path / "x.npy", PICTURES)
    spec = {
        "version": 1,
        "params": {"max_steps": 1, "predict_batch_size": 3},
        "config": {"model_dir": "model"},
        "input": {"x": {"train": "x.npy", "predict": "x.npy"}},
        "model": {"loss": "mean(dense(x, 1))"},
        "train": {"minimize": "loss", "optimizer": "sgd"},
        "predictions": {
            "same": "x",
            "red": "x[..., 0] / 1000",
            "noise": "0 * x[:, 0, 0, 0] + random(3, normal(1))",
        },
    }
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    assert trainstop("train", tmp_path / "spec.json").returncode == 0
    return lambda *flags: trainstop("predict", tmp_path / "spec.json", *flags)


def test_a_sheet_holds_the_first_pictures_in_rows(predict, tmp_path):
    path = tmp_path / "sheet.PNG"
    assert "Wrote 64 pictures" in predict("-o", path, "--keys", "same,noise").stderr
    sheet = np.asarray(Image.open(path))
    assert sheet.shape == (8 * 6 - 2, 8 * 8 - 2, 3)
    assert (sheet[6:10, 16:22] == PICTURES[10]).all()
    assert sheet.sum() == PICTURES[:64].sum()

    assert predict("-o", path, "--keys", "red", "--limit", "5").returncode == 0
    sheet = np.asarray(Image.open(path))
    red = PICTURES[:5, ..., 0]
    assert sheet.shape == (10, 22)
    assert np.abs(sheet[6:, 8:14] - red[4] / red.max() * 255).max() < 0.51


def test_a_sheet_needs_exactly_one_kind_of_picture(predict, tmp_path):
    path = tmp_path / "sheet.png"
    assert "Choose one with --keys" in predict("-o", path).stderr
    assert "there is none" in predict("-o", path, "--keys", "noise").stderr
    assert "neither --format nor --json" in predict("-o", path, "--json").stderr
    assert not path.exists()


def test_each_batch_of_a_prediction_has_noise_of_its_own(predict):
    rows = predict("--keys", "noise", "--limit", "8", "--json").stdout
    assert len({json.loads(line)["noise"] for line in rows.splitlines()}) == 8
    assert predict("--keys", "noise", "--limit", "8", "--json").stdout == rows


def write_idx(path):
    """Grey pictures of Fashion-MNIST's size. Returns the one that the model should see."""
    picture = np.full((28, 28), 60, np.uint8)
    picture[:, :12] = 220
    path.write_bytes(struct.pack(">4I", 0x803, 16, 28, 28) + picture.tobytes() * 16)
    return np.pad(picture, 2)[..., None].repeat(3, axis=2)


def write_cifar(path):
    picture = np.full((32, 32, 3), (220, 120, 20), np.uint8)
    picture[:12] = (20, 40, 220)
    path.write_bytes((b"\0" + picture.transpose(2, 0, 1).tobytes()) * 16)
    return picture


@pytest.mark.long
@pytest.mark.parametrize(("name", "write"), [("images-idx3", write_idx), ("batch.bin", write_cifar)])
def test_the_diffusion_example_samples_the_picture_that_it_learnt(trainstop, tmp_path, name, write):
    picture = write(tmp_path / name)
    settings = ["width=16", "batch_size=4", "max_steps=200", "learning_rate=0.01", "sampling_steps=4"]
    settings += [f"input.image.{mode}={tmp_path / name}" for mode in ("train", "eval")]
    flags = ["examples/diffusion.json", "--model-dir", tmp_path / "model", *(f"--set={s}" for s in settings)]
    for command in (["train"], ["predict", "--limit", "1", "-o", tmp_path / "sample.png"]):
        finished = trainstop(*command, *flags)
        assert finished.returncode == 0, finished.stderr
    assert json.loads(trainstop("evaluate", *flags, "--json").stdout)["pixel_error"] < 20
    assert np.abs(np.asarray(Image.open(tmp_path / "sample.png"), float) - picture).mean() < 20
