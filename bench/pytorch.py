"""Measures a PyTorch script under `python -m trainstop`, attached to a server, against the same script alone.

A median step leaves out what is done only now and then, such as snapshots and the rules' samples. The mean
takes that in, and more of the machine's noise with it.
"""

from __future__ import annotations

import contextlib
import functools
import statistics
from collections.abc import Sequence

from bench.harness import ROOT, Server, interleave, machine, print_table, ratio, serve
from bench.peers import THREADS, PyTorch, chosen_models, pytorch

ROUNDS, MEMORY_ROUNDS = 41, 5
STEPS = {"mlp": 100, "cnn": 10, "bert": 10}
ALONE, AGAIN = "the script alone", "the same again, to show the noise"
ATTACHED, NO_REWIND = "attached", "attached, `--snapshot-memory off`"
LAUNCHERS: dict[str, Sequence[str]] = {
    ALONE: (),
    AGAIN: (),
    ATTACHED: ("-m", "trainstop"),
    NO_REWIND: ("-m", "trainstop", "--snapshot-memory", "off"),
}
# Whether glibc hands memory back between steps is luck, and the page faults outweigh what is measured.
STEADY_HEAP = {"MALLOC_TRIM_THRESHOLD_": str(1 << 32), "MALLOC_MMAP_THRESHOLD_": str(1 << 25)}
# And its peak is luck too, unless every large block goes back at once.
EXACT_HEAP = {"MALLOC_MMAP_THRESHOLD_": str(1 << 16)}


def start(
    server: Server, model: str, name: str, heap: dict[str, str]
) -> contextlib.AbstractContextManager[PyTorch]:
    settings = {**server.environment, **heap, "PYTHONPATH": str(ROOT / "python")}
    return pytorch(model, "tuned", LAUNCHERS[name], settings)


def peak_mib(server: Server, model: str, name: str) -> float:
    with start(server, model, name, EXACT_HEAP) as job:
        return job.measure(MEMORY_ROUNDS * STEPS[model]).mib


def compare(server: Server, model: str) -> None:
    steps, earlier = STEPS[model], len(server.call("session.list")["sessions"])
    with contextlib.ExitStack() as stack:
        jobs = {name: stack.enter_context(start(server, model, name, STEADY_HEAP)) for name in LAUNCHERS}
        contenders = {name: functools.partial(job.measure, steps) for name, job in jobs.items()}
        interleave(contenders, 1)
        results = interleave(contenders, ROUNDS)
    if len(server.call("session.list")["sessions"]) - earlier != sum(map(bool, LAUNCHERS.values())):
        raise RuntimeError("a job that should have been attached never reached the server")
    medians = {name: [one.ms for one in rounds] for name, rounds in results.items()}
    means = {name: [one.mean_ms for one in rounds] for name, rounds in results.items()}
    peaks = {name: peak_mib(server, model, name) for name in LAUNCHERS}
    print(f"{model}: {ROUNDS} rounds of {steps} steps; PyTorch {jobs[ALONE].version}\n")
    print_table(
        ["", "ms a step", "median step / alone", "mean step / alone", "peak MiB", "peak / alone"],
        [
            [
                name,
                f"{statistics.median(medians[name]):.2f}",
                "" if name == ALONE else ratio(medians[name], medians[ALONE]),
                "" if name == ALONE else ratio(means[name], means[ALONE]),
                f"{peaks[name]:.0f}",
                "" if name == ALONE else f"{peaks[name] / peaks[ALONE]:.3f}",
            ]
            for name in LAUNCHERS
        ],
    )


def main() -> None:
    models = chosen_models()
    print(f"{machine()}; {THREADS} threads\n")
    with serve() as server:
        for model in models:
            compare(server, model)


if __name__ == "__main__":
    main()
