"""Times a step of bench/mlp.json, attached and guarded, beside the same model in PyTorch."""

from __future__ import annotations

import contextlib
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator

from bench.harness import ROOT, interleave, machine, ms_per_step, print_table, ratio, serve, start_job

ROUNDS, STEPS, THREADS = 15, 200, 2
OURS = "trainstop, attached with the guard on"


@contextlib.contextmanager
def pytorch(variant: str) -> Iterator[tuple[Callable[[], float], str]]:
    """Yields the contender and PyTorch's version. Its process stays, as it is slow to start."""
    command = [sys.executable, "-m", "bench.torch_mlp", str(THREADS), variant]
    with subprocess.Popen(
        command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        requests, answers = process.stdin, process.stdout
        assert requests is not None
        assert answers is not None

        def measure() -> float:
            print(STEPS, file=requests, flush=True)
            return float(answers.readline())

        yield measure, answers.readline().strip()


def main() -> None:
    with serve() as server, pytorch("default") as (default, version), pytorch("tuned") as (tuned, _):
        contenders = {
            OURS: lambda: ms_per_step(start_job(STEPS, THREADS, server.environment), STEPS),
            "PyTorch, default eager": default,
            "PyTorch, fused Adam and denormals flushed": tuned,
        }
        times = interleave(contenders, ROUNDS)
    print(f"{machine()}; {THREADS} threads; PyTorch {version}; {ROUNDS} rounds of {STEPS} steps\n")
    print_table(
        ["", "ms a step", "ours / theirs"],
        [
            [name, f"{statistics.median(ms):.2f}", "" if name == OURS else ratio(times[OURS], ms)]
            for name, ms in times.items()
        ],
    )


if __name__ == "__main__":
    main()
