"""Times a step of each benchmark model, attached and guarded, beside the same model in PyTorch."""

from __future__ import annotations

import contextlib
import json
import math
import os
import statistics
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import IO, NamedTuple

from bench.harness import (
    ROOT,
    Server,
    interleave,
    job_environment,
    machine,
    ms_per_step,
    print_table,
    ratio,
    serve,
    start_job,
)

ROUNDS, THREADS = 15, int(os.environ.get("BENCH_THREADS", "2"))
STEPS = {"mlp": 200, "cnn": 30, "bert": 30}
OURS = "trainstop, attached with the guard on"


class Round(NamedTuple):
    ms: float
    mib: float  # the process's peak resident memory
    cpu_seconds: float = math.nan  # of all its steps and threads


class PyTorch:
    """A process that stays for all rounds, as it is slow to start."""

    def __init__(self, requests: IO[str], answers: IO[str]) -> None:
        self.requests, self.answers = requests, answers
        greeting = json.loads(answers.readline())
        self.version: str = greeting["version"]
        self.imported_mib: float = greeting["mib"]

    def measure(self, steps: int, *, afresh: bool = True) -> Round:
        """Afresh is from the first weights, as each of our rounds is."""
        print(json.dumps({"steps": steps, "afresh": afresh}), file=self.requests, flush=True)
        return Round(**json.loads(self.answers.readline()))


@contextlib.contextmanager
def pytorch(
    model: str, variant: str, launcher: Sequence[str] = (), settings: Mapping[str, str] | None = None
) -> Iterator[PyTorch]:
    command = [sys.executable, *launcher, "-m", "bench.torch_peer", model, str(THREADS), variant]
    with subprocess.Popen(
        command,
        cwd=ROOT,
        env=job_environment(settings or {}),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        assert process.stdin is not None
        assert process.stdout is not None
        yield PyTorch(process.stdin, process.stdout)


def measure_ours(server: Server, model: str) -> Round:
    job = start_job(STEPS[model], THREADS, server.environment, model=model)
    # Only this tells one child's memory. The little that the job writes fits its pipes.
    _, status, usage = os.wait4(job.pid, 0)
    job.returncode = os.waitstatus_to_exitcode(status)
    return Round(ms_per_step(job, STEPS[model]), usage.ru_maxrss / 1024)


def compare(server: Server, model: str) -> None:
    steps = STEPS[model]
    with pytorch(model, "default") as default, pytorch(model, "tuned") as tuned:
        contenders = {
            OURS: lambda: measure_ours(server, model),
            "PyTorch, default eager": lambda: default.measure(steps),
            "PyTorch, tuned": lambda: tuned.measure(steps),
        }
        results = interleave(contenders, ROUNDS)
    times = {name: [one.ms for one in rounds] for name, rounds in results.items()}
    print(
        f"{model}: {ROUNDS} rounds of {steps} steps; PyTorch {default.version}, "
        f"which takes {default.imported_mib:.0f} MiB to import\n"
    )
    print_table(
        ["", "ms a step", "ours / theirs", "peak MiB"],
        [
            [
                name,
                f"{statistics.median(ms):.2f}",
                "" if name == OURS else ratio(times[OURS], ms),
                f"{max(one.mib for one in results[name]):.0f}",
            ]
            for name, ms in times.items()
        ],
    )


def chosen_models() -> list[str]:
    models = os.environ.get("BENCH_MODELS", "").split() or list(STEPS)
    if unknown := [model for model in models if model not in STEPS]:
        sys.exit(f'There is no benchmark model "{unknown[0]}". They are: {" ".join(STEPS)}')
    return models


def main() -> None:
    models = chosen_models()
    core = os.environ.get("OPENBLAS_CORETYPE", "not set")  # it binds our products, and not PyTorch's
    print(f"{machine()}; {THREADS} threads; OPENBLAS_CORETYPE: {core}\n")
    with serve() as server:
        for model in models:
            compare(server, model)


if __name__ == "__main__":
    main()
