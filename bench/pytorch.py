"""Measures a PyTorch script under `python -m trainstop`, attached to a server, against the same script alone.

A median step leaves out what is done only now and then, such as snapshots, the rules' samples and the
link's messages. The CPU time of all rounds takes that in, and more of the machine's noise with it.
"""

from __future__ import annotations

import contextlib
import functools
import os
import statistics
from collections.abc import Sequence

from bench.harness import ROOT, Server, interleave, machine, print_table, ratio, ratio_of_sums, serve
from bench.peers import THREADS, PyTorch, chosen_models, pytorch

# Turns are short, since the machine's speed drifts within a second.
ROUNDS = {"mlp": 151, "cnn": 25, "bert": 25}
STEPS = {"mlp": 50, "cnn": 10, "bert": 10}
WARM_UP_ROUNDS, MEMORY_STEPS = 2, 30
ALONE, AGAIN, ATTACHED = "the script alone", "the same again, to show the noise", "attached"
PROBE = ("-m", "trainstop")
LAUNCHERS: dict[str, Sequence[str]] = {ALONE: (), AGAIN: (), ATTACHED: PROBE}
# Whether glibc hands memory back between steps is luck, and the page faults outweigh what is measured.
STEADY_HEAP = {"MALLOC_TRIM_THRESHOLD_": str(1 << 32), "MALLOC_MMAP_THRESHOLD_": str(1 << 25)}
# And its peak is luck too, unless every large block goes back at once.
EXACT_HEAP = {"MALLOC_MMAP_THRESHOLD_": str(1 << 16)}


def start(
    server: Server, model: str, launcher: Sequence[str], heap: dict[str, str]
) -> contextlib.AbstractContextManager[PyTorch]:
    settings = {**server.environment, **heap, "PYTHONPATH": str(ROOT / "python")}
    return pytorch(model, "tuned", launcher, settings)


def peak_mib(server: Server, model: str, launcher: Sequence[str]) -> float:
    with start(server, model, launcher, EXACT_HEAP) as job:
        return job.measure(MEMORY_STEPS).mib


def compare_time(server: Server, model: str) -> None:
    rounds = int(os.environ.get("BENCH_ROUNDS", ROUNDS[model]))
    with contextlib.ExitStack() as stack:
        jobs = {
            name: stack.enter_context(start(server, model, launcher, STEADY_HEAP))
            for name, launcher in LAUNCHERS.items()
        }
        # Training goes on from round to round. To the rules, a fresh start would be a job in trouble.
        contenders = {
            name: functools.partial(job.measure, STEPS[model], afresh=False) for name, job in jobs.items()
        }
        interleave(contenders, WARM_UP_ROUNDS)
        results = interleave(contenders, rounds)
    medians = {name: [one.ms for one in turns] for name, turns in results.items()}
    cpu = {name: [one.cpu_seconds for one in turns] for name, turns in results.items()}
    print(f"{model}: {rounds} rounds of {STEPS[model]} steps; PyTorch {jobs[ALONE].version}\n")
    print_table(
        ["", "ms a step", "median step / alone", "CPU time / alone"],
        [
            [
                name,
                f"{statistics.median(medians[name]):.2f}",
                "" if name == ALONE else ratio(medians[name], medians[ALONE]),
                "" if name == ALONE else ratio_of_sums(cpu[name], cpu[ALONE]),
            ]
            for name in LAUNCHERS
        ],
    )


def compare_memory(server: Server, model: str) -> None:
    alone, attached = (peak_mib(server, model, each) for each in ((), (*PROBE, "--snapshot-memory", "off")))
    print(
        f"peak MiB: {alone:.0f} alone, {attached:.0f} with rewind off: {attached / alone:.3f}\n", flush=True
    )


def main() -> None:
    models = chosen_models()
    print(f"{machine()}; {THREADS} threads; load average {os.getloadavg()[0]:.1f}\n")
    for model in models:
        for compare in (compare_time, compare_memory):
            with serve() as server:
                compare(server, model)
                if len(server.call("session.list")["sessions"]) != 1:
                    raise RuntimeError("the job that should have been attached never reached the server")


if __name__ == "__main__":
    main()
