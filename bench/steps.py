"""Times a step of bench/mlp.json, alone and watched, beside the same model in PyTorch."""

from __future__ import annotations

import argparse
import contextlib
import json
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping

from bench.harness import PROGRAM, ROOT, interleave, job_environment, machine, print_table, ratio, serve

OFF, GUARD, ATTACHED = "trainstop, debugger off", "trainstop, guard on", "trainstop, guard on and attached"
DEFAULT, TUNED = "PyTorch, default eager", "PyTorch, fused Adam and denormals flushed"


def ours(steps: int, threads: int, settings: Mapping[str, str]) -> Callable[[], float]:
    command = [
        str(PROGRAM),
        "train",
        "bench/mlp.json",
        "--json",
        f"--max-steps={steps}",
        f"--threads={threads}",
    ]

    def measure() -> float:
        done = subprocess.run(
            command, cwd=ROOT, env=job_environment(settings), capture_output=True, check=True
        )
        result = json.loads(done.stdout.splitlines()[-1])
        if result["step"] != steps:
            raise RuntimeError(f"bench/mlp.json ended at step {result['step']}, not {steps}")
        return float(result["ms_per_step"])

    return measure


@contextlib.contextmanager
def pytorch(steps: int, threads: int, variant: str) -> Iterator[tuple[Callable[[], float], str]]:
    """Yields the contender and PyTorch's version. Its process stays, as it is slow to start."""
    command = [sys.executable, "-m", "bench.torch_mlp", str(threads), variant]
    with subprocess.Popen(
        command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        requests, answers = process.stdin, process.stdout
        assert requests is not None
        assert answers is not None

        def measure() -> float:
            print(steps, file=requests, flush=True)
            return float(answers.readline())

        yield measure, answers.readline().strip()


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--steps", type=int, default=600)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    steps, threads = options.steps, options.threads

    with contextlib.ExitStack() as stack:
        server = stack.enter_context(serve())
        default, version = stack.enter_context(pytorch(steps, threads, "default"))
        tuned, _ = stack.enter_context(pytorch(steps, threads, "tuned"))
        contenders = {
            OFF: ours(steps, threads, {"TRAINSTOP": "off"}),
            GUARD: ours(steps, threads, {}),
            ATTACHED: ours(steps, threads, server.environment),
            DEFAULT: default,
            TUNED: tuned,
        }
        times = interleave(contenders, options.rounds)
        finished = [s for s in server.call("session.list")["sessions"] if s["step"] == steps]
        if len(finished) != options.rounds:
            raise RuntimeError(f"the server saw {len(finished)} of {options.rounds} attached jobs finish")

    print(f"{machine()}; {threads} threads; PyTorch {version}; {options.rounds} rounds of {steps} steps\n")
    print_table(
        ["", "ms a step", "/ debugger off", "/ PyTorch's default"],
        [
            [
                name,
                f"{statistics.median(ms):.3f}",
                *("" if ms is times[b] else ratio(ms, times[b]) for b in (OFF, DEFAULT)),
            ]
            for name, ms in times.items()
        ],
    )


if __name__ == "__main__":
    main()
