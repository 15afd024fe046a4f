"""Runs formulas in trainstop, from given features and variables.

`model` is a spec's "model". `features` and `variables` map names, such as "x" and "hidden/weights/Variable",
to PyTorch's tensors, and results are such tensors too. The model's float type is that of the given floats.
Variables that are not given keep their first values. Further keywords are top-level keys of the spec.
"""

import json
import os
import struct
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from tensorboard.compat.proto.event_pb2 import Event

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("TRAINSTOP_BIN", ROOT / "build/trainstop")).resolve()


@dataclass
class Training:
    losses: torch.Tensor  # of each step, in float64
    variables: dict  # all that the last checkpoint holds


def events(folder):
    (path,) = folder.glob("events.out.tfevents.*")
    rest = memoryview(path.read_bytes())
    while rest:
        (length,) = struct.unpack_from("<Q", rest)
        yield Event.FromString(bytes(rest[12 : 12 + length]))
        rest = rest[16 + length :]


class Program:
    def __init__(self, folder):
        self.folder = folder

    def run(self, *arguments, status=0):
        """Runs the program in the repository's root, with a home folder of its own."""
        environment = {k: v for k, v in os.environ.items() if not k.startswith("TRAINSTOP")}
        finished = subprocess.run(
            [PROGRAM, *map(str, arguments)],
            cwd=ROOT,
            env={**environment, "HOME": str(self.folder / "home"), "XDG_STATE_HOME": ""},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert finished.returncode == status, finished.stderr
        return finished

    def write_spec(self, model, features, variables, params=None, **keys):
        """Returns the path of a spec that lies, with its data, in a new folder."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        np.savez(folder / "data.npz", **{name: x.detach().numpy() for name, x in features.items()})
        is_double = any(x.dtype == torch.float64 for x in [*features.values(), *variables.values()])
        spec = {
            "version": 1,
            "params": {"dtype": "float64" if is_double else "float32", "shuffle": False, **(params or {})},
            "input": {"train": "data.npz", "eval": "data.npz", "features": {name: {} for name in features}},
            "model": model,
            **keys,
        }
        if variables:
            copies = {name: x.detach().contiguous().clone() for name, x in variables.items()}
            save_file(copies, folder / "first.safetensors")
            names = [f"{name}$" for name in variables]
            spec["warm_start_from"] = {"path": "first.safetensors", "variables": names}
        (folder / "spec.json").write_text(json.dumps(spec, indent=1))
        return folder / "spec.json"

    def predict(self, model, features, variables=None, output="y", **keys):
        """The value of the formula `output`, whose first dimension is the batch."""
        spec = self.write_spec(model, features, variables or {}, predictions={"result": output}, **keys)
        self.run("predict", spec, "--output-dir", spec.parent / "out")
        return torch.from_numpy(np.load(spec.parent / "out/result.npy"))

    def train(self, model, features, variables=None, steps=1, train=None, params=None, **keys):
        """Minimises the formula "loss" on the rows in order. By default a batch is all of them."""
        rows = len(next(iter(features.values())))
        spec = self.write_spec(
            model,
            features,
            variables or {},
            params={"batch_size": rows, "max_steps": steps, **(params or {})},
            config={"model_dir": "model", "save_summary_steps": 1},
            summaries={"exact_loss": "histogram(loss)"},  # a scalar summary would be rounded to float32
            train={"minimize": "loss", "optimizer": "sgd", **(train or {})},
            **keys,
        )
        self.run("train", spec)
        folder = spec.parent / "model"
        losses = [v.histo.max for e in events(folder) for v in e.summary.value if v.tag == "exact_loss"]
        assert len(losses) == steps
        checkpoint = load_file(folder / f"model.ckpt-{steps}.safetensors")
        return Training(torch.tensor(losses, dtype=torch.float64), checkpoint)

    def gradients(self, model, features, variables, **keys):
        """The formula "loss", and its gradient by each variable, from one step of plain descent."""
        rate = 2**20  # large, so that the variable's own size costs the difference no digits
        params = {**keys.pop("params", {}), "learning_rate": rate}
        training = self.train(model, features, variables, params=params, **keys)
        steps = {name: x.detach() - training.variables[name] for name, x in variables.items()}
        return training.losses[0], {name: step / rate for name, step in steps.items()}
