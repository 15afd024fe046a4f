"""A job with no framework: it fits `w` so that log(x * w) is 0. A zero in `x` makes a bad step."""

import argparse
import json
import os
import signal
import sys
import threading

import numpy as np

from trainstop.launch.options import Options
from trainstop.probe import dtypes
from trainstop.probe.capture import Capture, CapturedTensor
from trainstop.probe.control import Probe, Verdict
from trainstop.probe.job import Check, Job, Saved, Vitals
from trainstop.probe.refusal import Refusal, Status
from trainstop.wire import pb

FIRST_WEIGHTS = np.array([2, 3, 4], np.float32)
OPS = {
    "product": (("x", "w"), lambda x, w: x * w),
    "log": (("product",), np.log),
    "loss": (("log",), lambda log: np.mean(log**2)),
    "gradient": (("log", "w"), lambda log, w: np.mean(2 * log / w, axis=0) / 3),
}
NAMES = ["x", "w", "table", "coarse", *OPS]
VARIABLES = NAMES[1:4]


def table():
    """More than one read or one piece of a scan holds."""
    values = np.random.default_rng(0).normal(size=(3, 400, 300)).astype(np.float32)
    values[1, 7, 9], values[2, 300, 5] = np.nan, -np.inf
    return values


def batch(step, is_bad=False):
    x = np.random.default_rng(step).uniform(1, 2, (4, 3)).astype(np.float32)
    x[2, 1] *= not is_bad
    return x


def compute(given, count=None):
    values = dict(given)
    with np.errstate(all="ignore"):
        for name, (inputs, function) in list(OPS.items())[:count]:
            values.setdefault(name, np.asarray(function(*(values[i] for i in inputs)), np.float32))
    return values


def train_alone(steps, rate=0.5, w=FIRST_WEIGHTS):
    for step in steps:
        w = w - np.float32(rate) * compute({"x": batch(step), "w": w})["gradient"]
    return w.tolist()


class ArrayValues:
    def __init__(self, array, dtype=None):
        self.native, self.shape = array, array.shape
        self.dtype = dtype or dtypes.NUMBERS[array.dtype.name]

    def to_numpy(self, index=()):
        assert all(part.step > 0 for part in index)
        return self.native[index]

    def summarize(self, index=()):
        values = np.asarray(self.to_numpy(index), np.float64)
        finite = values[np.isfinite(values)]
        some = finite if finite.size else np.array(np.nan)
        return pb.Summary(
            count=values.size,
            nan=int(np.isnan(values).sum()),
            positive_inf=int((values == np.inf).sum()),
            negative_inf=int((values == -np.inf).sum()),
            negative=int((finite < 0).sum()),
            zero=int((finite == 0).sum()),
            min=some.min(),
            max=some.max(),
            mean=some.mean(),
            variance=some.var(),
        )


def capture_of(values, injected=()):
    graph, tensors = pb.Graph(), []
    for at, name in enumerate(NAMES):
        role = pb.ROLE_FEED if name == "x" else pb.ROLE_VARIABLE if name in VARIABLES else pb.ROLE_COMPUTED
        inputs = [pb.Input(node=NAMES.index(i)) for i in OPS.get(name, [()])[0]]
        graph.nodes.add(name=name, op=name.title(), role=role, inputs=inputs, outputs=1)
        if name in values:
            held = ArrayValues(values[name], dtypes.BFLOAT16 if name == "coarse" else None)
            tensor = CapturedTensor(f"{name}:0", at, 0, held.dtype, held.shape, held.summarize(), held)
            tensor.in_run, tensor.injected = (
                "x" in values and name not in ("table", "coarse"),
                name in injected,
            )
            tensors.append(tensor)
    return Capture(graph, tensors, fetches=["loss:0"], feeds=["x:0"])


class ArrayStepper:
    def __init__(self, job):
        self.job, self.position, self.injected, self.ran = job, 0, dict(job.injected), []

    def look(self):
        values = compute({**self.job.given(), **self.injected}, self.position)
        whole, first = self.job.values(), len(NAMES) - len(OPS)
        ahead = [
            pb.Tensor(node=NAMES.index(n), dtype=1, shape=whole[n].shape) for n in OPS if n not in values
        ]
        return capture_of(values, self.injected), pb.Stepper(
            nodes=[0, 1, *range(first, len(NAMES))],
            steps=range(first, len(NAMES)),
            position=self.position,
            ran=[first + at for at in self.ran],
            ahead=ahead,
            next=[*OPS, ""][self.position],
        )

    def go(self, position):
        for name in list(OPS) if position < 0 else list(OPS)[position : self.position]:
            self.injected.pop(name, None)
        self.ran, self.position = range(self.position, position), max(position, 0)

    def inject(self, node, output, value):
        self.injected[NAMES[node]] = value

    def finish(self):
        self.job.injected = self.injected

    def close(self):
        pass


class ArrayJob(Job):
    framework = "numpy"
    capabilities = ("step", "snapshots")

    def __init__(self):
        self.variables = {
            "w": FIRST_WEIGHTS,
            "table": table(),
            "coarse": np.array([1.5, -(2**100)], np.float32),
        }
        self.rate, self.x, self.injected, self.snapshots = 0.5, None, {}, {}

    def given(self):
        return {"x": self.x, **self.variables}

    def values(self):
        return compute({**self.given(), **self.injected})

    def recheck(self):
        values = self.values()
        vitals = Vitals(float(values["loss"]), float(np.linalg.norm(values["gradient"])), self.rate)
        return Check(vitals, None if np.isfinite(values["loss"]) else "loss:0")

    def capture_variables(self):
        return capture_of(self.variables)

    def capture_step(self):
        return capture_of(self.values(), self.injected)

    def explain(self, step, history):
        assert history[-1].step == step
        values = self.values()
        chain = [
            pb.Link(
                op=n.title(),
                tensor=f"{n}:0",
                file=__file__,
                line=1,
                summary=ArrayValues(values[n]).summarize(),
            )
            for n in ("log", "loss")
        ]
        rows = np.flatnonzero(~np.isfinite(values["log"]).all(axis=1)).tolist()
        explanation = pb.Explanation(kind="log_of_zero", heading=f"Held at step {step}.", cause="log took 0.")
        explanation.element.CopyFrom(pb.Element(tensor="log:0", index=[2, 1], value=-np.inf))
        summary = f"{explanation.heading} {explanation.cause}"
        return pb.Incident(
            step=step,
            chain=chain,
            samples=rows,
            weights_intact=True,
            summary=summary,
            explanation=explanation,
        )

    def open_stepper(self):
        return ArrayStepper(self)

    def hyperparameters(self):
        return {"learning_rate": self.rate}

    def set_hyperparameter(self, name, value):
        self.rate = value

    def variable(self, name):
        name = name.partition(":")[0]
        if name not in self.variables:
            raise Refusal(Status.NOT_FOUND, f"{name} is no variable")
        return ArrayValues(self.variables[name], dtypes.BFLOAT16 if name == "coarse" else None)

    def assign(self, name, value):
        self.variables[name.partition(":")[0]] = value

    def keep_snapshot(self, step, is_idle=False):
        if step % 2 == 0 and step < 100:
            self.snapshots[step] = self.variables["w"]

    def rewind(self, step):
        step -= step % 2
        self.variables["w"] = self.snapshots[step]
        return step

    def save(self, step):
        with open("saved.json", "w") as file:
            json.dump({"step": step, "w": self.variables["w"].tolist()}, file)
        return Saved("saved.json", "To resume, read it.")


def fail(*arguments):
    raise RuntimeError("broken on purpose")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--steps", type=int, default=6)
    parser.add_argument("--bad", type=int, nargs="*", default=[], help="the batches that hold a zero")
    parser.add_argument("--broken", nargs="*", default=[], help="the job's methods that raise")
    parser.add_argument("--sigterm", type=int, help="the batch before which the job sends itself that signal")
    parser.add_argument("--stall", action="store_true", help="and never comes to another step")
    parser.add_argument("--handler", choices=["earlier", "later"], help="the script's own, for that signal")
    arguments = parser.parse_args()

    job, signalled = ArrayJob(), []
    for method in arguments.broken:
        setattr(job, method, fail)
    if arguments.handler == "earlier":
        signal.signal(signal.SIGTERM, lambda *given: signalled.append(True))
    probe = Probe(job, Options.current())
    if arguments.handler == "later":
        ours = signal.signal(signal.SIGTERM, lambda *given: (signalled.append(True), ours(*given)))
    try:
        for number in range(arguments.steps):
            if number == arguments.sigterm:
                os.kill(os.getpid(), signal.SIGTERM)
                if arguments.stall:
                    threading.Event().wait()
            probe.before_run()
            job.x, job.injected = batch(number, number in arguments.bad), {}
            if probe.decide(*job.recheck()) is Verdict.COMMIT:
                job.variables["w"] = job.variables["w"] - np.float32(job.rate) * job.values()["gradient"]
                probe.after_commit()
            if signalled:
                sys.exit(7)
    finally:
        print(json.dumps({"step": probe.step, "w": job.variables["w"].tolist()}), flush=True)


if __name__ == "__main__":
    main()
