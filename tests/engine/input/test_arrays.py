"""Files that NumPy itself wrote, and CIFAR's, as a model is fed them."""

import gzip
import io
import json
import zipfile

import numpy as np
import pytest
from safetensors.numpy import save_file

CUBE = np.arange(7 * 3 * 4).reshape(7, 3, 4)


@pytest.fixture
def predict(trainstop, tmp_path):
    """Runs a model that predicts its features unchanged."""

    def run(path, features, **options):
        save_file({"w/Variable": np.zeros((), np.float64)}, tmp_path / "w.safetensors")
        spec = {
            "version": 1,
            "params": {"predict_batch_size": 3, "dtype": "float64"},
            "warm_start_from": "w.safetensors",
            "input": {"train": str(path), "predict": str(path), "features": features, **options},
            "model": {"w": "variable(())"},
            "predictions": {name: f"{name} + w" for name in features},
        }
        (tmp_path / "echo.json").write_text(json.dumps(spec))
        return trainstop("predict", tmp_path / "echo.json", "--output-dir", tmp_path / "out")

    return run


@pytest.fixture
def fed(predict, tmp_path):
    def run(path, features, **options):
        done = predict(path, features, **options)
        assert done.returncode == 0, done.stderr
        return [np.load(tmp_path / f"out/{name}.npy") for name in features]

    return run


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_every_dtype_and_order_gives_the_same_values(fed, tmp_path, save):
    dtypes = ["<f2", "<f4", ">f8", "u1", "i1", ">i2", "<u2", ">u4", "<i8"]
    arrays = {f"a{i}": (CUBE + i).astype(dtype, order="CF"[i % 2]) for i, dtype in enumerate(dtypes)}
    save(tmp_path / "all.npz", **arrays, longer=np.arange(9), single=np.float32(1), pickled=np.array([{}]))
    found = fed(tmp_path / "all.npz", {name: {"dtype": "float64"} for name in arrays})
    for array, values in zip(arrays.values(), found, strict=True):
        np.testing.assert_array_equal(values, array)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("opener", [open, gzip.open])
def test_each_version_of_npy_is_read_plain_or_gzipped(fed, tmp_path, version, opener):
    with opener(tmp_path / "x.npy", "wb") as file:
        np.lib.format.write_array(file, np.asfortranarray(CUBE), version)
    np.testing.assert_array_equal(fed(tmp_path / "x.npy", {"x": {"key": "values"}})[0], CUBE)


def test_text_arrays_are_looked_up_in_a_vocabulary(fed, tmp_path):
    words = np.array(["猫", "a", "naïve 🐈", "a"])
    np.savez(tmp_path / "x.npz", little=words, big=words.astype(">U9"), raw=np.char.encode(words, "utf-8"))
    feature = {"vocabulary": ["a", "naïve 🐈", "猫"]}
    for ids in fed(tmp_path / "x.npz", dict.fromkeys(["little", "big", "raw"], feature)):
        assert ids.tolist() == [2, 0, 1, 0]


def npy_bytes(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def test_a_zip64_archive_is_read(fed, tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    np.savez(tmp_path / "x.npz", first=CUBE, x=-CUBE)
    assert b"PK\6\6" in (tmp_path / "x.npz").read_bytes()
    np.testing.assert_array_equal(fed(tmp_path / "x.npz", {"x": {}})[0], -CUBE)


def npz_bytes(**arrays):
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


BAD_FILES = {
    "cut off": npy_bytes(CUBE)[:-5],
    "header is damaged": npy_bytes(CUBE).replace(b"shape", b"shope"),
    "structured array": npy_bytes(np.zeros(3, [("a", "f4"), ("b", "i4")])),
    "pickled Python objects": npy_bytes(np.array([{}, {}])),
    "'<c16' is not a real number": npy_bytes(np.zeros(3, complex)),
    "single value": npy_bytes(np.float32(1)),
    "checksum is wrong": npz_bytes(values=CUBE).replace(np.int64(50).tobytes(), np.int64(51).tobytes()),
    "zip archive is damaged": npz_bytes(values=CUBE)[:-30],
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_refused_by_name_and_cause(predict, tmp_path, cause):
    (tmp_path / "bad.data").write_bytes(BAD_FILES[cause])
    done = predict(tmp_path / "bad.data", {"x": {"key": "values"}})
    assert done.returncode == 1
    assert "bad.data" in done.stderr
    assert cause in done.stderr


def test_arrays_of_different_lengths_are_not_paired(predict, tmp_path):
    np.savez(tmp_path / "x.npz", x=CUBE, y=np.arange(9))
    assert '"y" has 9 rows, but "x" has 7' in predict(tmp_path / "x.npz", {"x": {}, "y": {}}).stderr


def write_cifar(path, labels):
    images = np.random.default_rng(0).integers(0, 256, (len(labels), 32, 32, 3))
    planes = images.transpose(0, 3, 1, 2).reshape(len(labels), -1)
    np.hstack([labels, planes]).astype(np.uint8).tofile(path)
    return images


def test_cifar_10_comes_with_its_channels_last(fed, tmp_path):
    images = write_cifar(tmp_path / "data_batch_1.bin", [[3], [9], [0], [1]])
    found, labels = fed(tmp_path / "data_batch_*.bin", {"image": {"dtype": "int32"}, "label": {}})
    np.testing.assert_array_equal(found, images)
    assert labels.tolist() == [3, 9, 0, 1]


def test_cifar_100_has_fine_and_coarse_labels(fed, tmp_path):
    images = write_cifar(tmp_path / "train.bin", [[19, 99], [2, 40]])
    found, fine, coarse = fed(tmp_path / "train.bin", {"image": {}, "label": {}, "coarse_label": {}})
    np.testing.assert_array_equal(found, images)
    assert (fine.tolist(), coarse.tolist()) == ([99, 40], [19, 2])


def test_a_bad_cifar_label_is_reported_with_its_record_and_offset(predict, tmp_path):
    write_cifar(tmp_path / "test_batch.bin", [[3], [9], [77]])
    stderr = predict(tmp_path / "test_batch.bin", {"label": {}}).stderr
    assert "test_batch.bin: record 2 at byte 6146" in stderr
    assert "its label is 77, and there are 10 classes" in stderr


def test_floats_are_fed_in_the_models_type_and_an_absent_one_can_be_nan(trainstop, tmp_path):
    (tmp_path / "rows.csv").write_text("a,b\n0.1,1\n0.2,\n")
    save_file({"w/Variable": np.zeros((), np.float32)}, tmp_path / "w.safetensors")
    spec = {
        "version": 1,
        "warm_start_from": "w.safetensors",
        "input": {"predict": "rows.csv", "features": {"a": {}, "b": {"default": "NaN"}}},
        "model": {"w": "variable(())"},
        "predictions": {"y": "a + b + w"},
    }
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    done = trainstop("predict", tmp_path / "spec.json", "--output-dir", tmp_path)
    assert done.returncode == 0, done.stderr
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), np.float32([1.1, np.nan]), strict=True)
