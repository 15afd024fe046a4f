"""Checkpoints against the safetensors library, in both directions, and as sessions."""

import hashlib
import json
import re
import shutil

import numpy as np
import pytest
import safetensors
from conftest import ROOT, RpcError
from safetensors.numpy import load_file, save_file

FIXTURE = ROOT / "tests/data/checkpoint/model.ckpt-2.safetensors"


@pytest.fixture
def train(trainstop, tmp_path):
    """Trains a model with frozen variables of these shapes beside a dense layer."""

    def run(shapes, warm_start=None, folder="model", status=0):
        model = {
            name: f"variable({list(shape)}, uniform(1), trainable=False)" for name, shape in shapes.items()
        }
        model["output"] = "dense(x, 2)"
        model["loss"] = " + ".join(f"mean({name})" for name in model)
        spec = {
            "version": 1,
            "config": {"model_dir": folder},
            "input": {"format": "synthetic", "x": {"shape": [3]}},
            "model": model,
            "train": {"minimize": "loss", "optimizer": "adam"},
            **({"warm_start_from": warm_start} if warm_start else {}),
        }
        (tmp_path / "spec.json").write_text(json.dumps(spec))
        finished = trainstop("train", tmp_path / "spec.json", "--max-steps", 2, "--json")
        assert finished.returncode == status, finished.stderr
        return finished

    return run


def test_the_library_reads_the_weights_that_training_ended_with(train, tmp_path):
    result = json.loads(train({}).stdout.splitlines()[-1])
    path = tmp_path / "model/model.ckpt-2.safetensors"
    tensors = load_file(path)
    weights, biases = tensors["output/weights/Variable"], tensors["output/biases/Variable"]
    assert (weights.shape, weights.dtype) == ((3, 2), np.float32)
    assert hashlib.sha256(weights.tobytes() + biases.tobytes()).hexdigest() == result["weights_sha256"]
    assert tensors["train/Adam/steps"] == 2
    with safetensors.safe_open(path, "numpy") as file:
        assert (file.metadata()["trainstop.version"], file.metadata()["trainstop.step"]) == ("1", "2")


def test_the_library_reads_every_dtype_of_version_1():
    tensors = load_file(FIXTURE)
    assert tensors["flags"].tolist() == [True] * 3
    assert (tensors["mask"].dtype, tensors["mask"].shape, tensors["mask"]) == (np.float64, (), -np.inf)


def test_warm_start_converts_and_transposes_what_the_library_wrote(train, tmp_path):
    random = np.random.default_rng(0)
    # The large ones take several pieces: along the rows, along the columns, and with no transpose.
    kinds = {"square": ((4, 4), "f4"), "tall": ((700, 200), "f2"), "wide": ((17, 8200), "f8")}
    stored = {f"net.{name}.weight": random.normal(size=shape).astype(t) for name, (shape, t) in kinds.items()}
    stored["plain.Variable"] = random.normal(size=(3, 7, 6500)).astype("f2")
    stored["position_ids"] = np.arange(4)
    (tmp_path / "hub").mkdir()
    save_file(stored, tmp_path / "hub/model.safetensors", metadata={"format": "pt"})
    names = {"(square|tall|wide)/Variable": {"name": "net/$1/weight", "transpose": True}}
    shapes = {name: shape[::-1] for name, (shape, _) in kinds.items()} | {"plain": (3, 7, 6500)}

    log = train(shapes, {"path": "hub", "names": names, "allow_missing": True}).stderr
    loaded = load_file(tmp_path / "model/model.ckpt-0.safetensors")
    for name in kinds:
        np.testing.assert_array_equal(loaded[f"{name}/Variable"], stored[f"net.{name}.weight"].T.astype("f4"))
    np.testing.assert_array_equal(loaded["plain/Variable"], stored["plain.Variable"].astype("f4"))
    assert "not in the file (2): output/weights/Variable, output/biases/Variable" in log
    assert "unused in the file (1): position_ids" in log

    log = train(
        shapes, {"path": "hub", "names": {"(.*)/Variable": "net.$1.weight"}}, "other", status=1
    ).stderr
    assert re.search(
        r"tall/Variable is \(200, 700\), but the file's net.tall.weight is \(700, 200\).* transpose", log
    )


def test_warm_start_widens_bfloat16_exactly(train, tmp_path):
    bits = np.arange(0x7F80, dtype=np.uint16).reshape(255, 128)[:200] | np.uint16([0, 0x8000] * 64)
    tensor = safetensors.TensorSpec(
        dtype="bfloat16", shape=bits.shape, data_ptr=bits.ctypes.data, data_len=bits.nbytes
    )
    safetensors.serialize_file({"w/Variable": tensor}, tmp_path / "half.safetensors")
    train({"w": bits.shape}, {"path": "half.safetensors", "variables": "w"})
    loaded = load_file(tmp_path / "model/model.ckpt-0.safetensors")["w/Variable"]
    np.testing.assert_array_equal(loaded.view(np.uint32), bits.astype(np.uint32) << 16)


def test_a_checkpoint_that_the_library_has_edited_serves_for_a_warm_start(train, tmp_path):
    with safetensors.safe_open(FIXTURE, "numpy") as file:
        metadata = file.metadata()
    save_file(load_file(FIXTURE) | {"w": np.float32([1, 2, 3])}, tmp_path / "edited.safetensors", metadata)
    train({"w": (3,)}, {"path": "edited.safetensors", "variables": "w", "names": {"w/Variable": "w"}})
    assert load_file(tmp_path / "model/model.ckpt-2.safetensors")["w/Variable"].tolist() == [1, 2, 3]


def test_a_checkpoint_opens_as_a_session_that_outlasts_a_restart(server, tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    shutil.copy(FIXTURE, folder)
    damaged = folder / "model.ckpt-3.safetensors"
    damaged.write_bytes(FIXTURE.read_bytes()[:-1] + b"\0")
    with pytest.raises(RpcError, match="its checksum is wrong"):
        server.call("session.open", path=str(damaged))

    session = server.call("session.open", path=str(folder))
    assert (session["state"], session["step"], session["name"]) == ("finished", 2, FIXTURE.name)
    server.restart()

    def command(line):
        return server.call("session.command", id=session["id"], line=line)

    tensors = load_file(FIXTURE)
    listed = command("lt")
    assert {tensor["name"] for tensor in listed["data"]["tensors"]} == {f"{name}:0" for name in tensors}
    assert "the checkpoint of step 2" in listed["text"]
    assert [tensor["name"] for tensor in command("lt -f has_inf_or_nan")["data"]["tensors"]] == ["mask:0"]
    for name in ["w", "w/Adam_1"]:
        assert command(f"pt {name}:0[1:]")["data"]["values"] == pytest.approx(tensors[name][1:].tolist())
    assert "It holds variables, and no run" in command("ri")["text"]


def test_a_session_is_not_made_of_a_checkpoint_outside_the_allowed_folders(start_server, tmp_path):
    (tmp_path / "allowed").mkdir()
    (tmp_path / "allowed" / FIXTURE.name).symlink_to(shutil.copy(FIXTURE, tmp_path))
    server = start_server("serve", "--port", 0, "--allow-dir", tmp_path / "allowed")
    for path in [tmp_path / "allowed", tmp_path / "allowed" / FIXTURE.name]:
        with pytest.raises(RpcError) as caught:
            server.call("session.open", path=str(path))
        assert caught.value.status == "denied"
