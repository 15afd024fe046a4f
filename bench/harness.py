"""What the benchmarks share: a server of their own, interleaved rounds, and ratios with their intervals."""

from __future__ import annotations

import contextlib
import json
import os
import platform
import random
import resource
import signal
import statistics
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = ROOT / "build" / "trainstop"
TURN_SECONDS = 0.04

Result = TypeVar("Result")


@dataclass(frozen=True)
class Server:
    url: str
    token: str
    pid: int

    @property
    def environment(self) -> dict[str, str]:
        return {"TRAINSTOP_URL": self.url, "TRAINSTOP_TOKEN": self.token}

    def open(self, path: str, body: bytes | None = None) -> Any:
        request = urllib.request.Request(
            f"{self.url}/{path}", body, {"Authorization": f"Bearer {self.token}"}
        )
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)

    def call(self, method: str, **params: object) -> Any:
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        with self.open("api", body.encode()) as response:
            answer = json.load(response)
        if "error" in answer:
            raise RuntimeError(f"{method}: {answer['error']['message']}")
        return answer["result"]


@contextlib.contextmanager
def serve() -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        command = [str(PROGRAM), "serve", "--port", "0", "--data-dir", folder]
        with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=ROOT) as process:
            try:
                assert process.stdout is not None
                process.stdout.readline()  # it prints once it listens
                found = json.loads(Path(folder, "server.json").read_text())
                yield Server(found["url"], found["token"], process.pid)
            finally:
                process.terminate()


def job_environment(settings: Mapping[str, str]) -> dict[str, str]:
    """This process's environment, with `settings` as its only word on trainstop."""
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith("TRAINSTOP")},
        **settings,
    }


def start_job(
    steps: int, threads: int, settings: Mapping[str, str], *flags: str, model: str = "mlp"
) -> subprocess.Popen[str]:
    """Trains bench/MODEL.json."""
    command = [
        str(PROGRAM),
        "train",
        f"bench/{model}.json",
        "--json",
        f"--max-steps={steps}",
        f"--threads={threads}",
    ]
    return subprocess.Popen(
        [*command, *flags],
        cwd=ROOT,
        env=job_environment(settings),
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )


def ms_per_step(job: subprocess.Popen[str], steps: int) -> float:
    output, log = job.communicate()
    if job.returncode != 0 or (result := json.loads(output))["step"] != steps:
        raise RuntimeError(f"the job did not train {steps} steps:\n{log}")
    return float(result["ms_per_step"])


def interleave(contenders: Mapping[str, Callable[[], Result]], rounds: int) -> dict[str, list[Result]]:
    """Runs each once a round, in a new order each time, so that the machine's drift falls on all alike."""
    order, shuffler = list(contenders), random.Random(0)
    results: dict[str, list[Result]] = {name: [] for name in contenders}
    for _ in range(rounds):
        shuffler.shuffle(order)
        for name in order:
            results[name].append(contenders[name]())
    return results


def reaped_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def take_turns(
    starters: Mapping[str, Callable[[], subprocess.Popen[str]]],
    cpu_seconds: dict[str, float] | None = None,
) -> dict[str, subprocess.Popen[str]]:
    """Starts the processes, and lets one run at a time, each for a moment, until all have ended.

    The machine's speed drifts within a second, so separate runs cannot tell a difference of 1%. A median of
    steps is not moved by the few that a turn's end interrupts. `cpu_seconds` receives what each used in all.
    """
    processes = {}
    try:
        for name, start in starters.items():
            processes[name] = start()
            processes[name].send_signal(signal.SIGSTOP)
        while waiting := {name: each for name, each in processes.items() if each.returncode is None}:
            for name, process in waiting.items():
                before = reaped_cpu_seconds()
                process.send_signal(signal.SIGCONT)
                time.sleep(TURN_SECONDS)
                process.send_signal(signal.SIGSTOP)  # either one reaps a process that has ended
                if cpu_seconds is not None:
                    cpu_seconds[name] = reaped_cpu_seconds() - before
    finally:
        for process in processes.values():
            process.kill()  # does nothing to one that has ended
    return processes


def ratio(ours: Sequence[float], theirs: Sequence[float]) -> str:
    """The median of the rounds' ratios, with its 95% bootstrap interval."""
    ratios, sampler = [a / b for a, b in zip(ours, theirs)], random.Random(0)
    medians = sorted(statistics.median(sampler.choices(ratios, k=len(ratios))) for _ in range(2000))
    return f"{statistics.median(ratios):.3f} ({medians[50]:.3f} to {medians[-51]:.3f})"


def ratio_of_sums(ours: Sequence[float], theirs: Sequence[float]) -> str:
    """As `ratio`, for costs that fall on only a few rounds."""

    def of(pairs: Sequence[tuple[float, float]]) -> float:
        return sum(a for a, _ in pairs) / sum(b for _, b in pairs)

    rounds, sampler = list(zip(ours, theirs)), random.Random(0)
    ratios = sorted(of(sampler.choices(rounds, k=len(rounds))) for _ in range(2000))
    return f"{of(rounds):.3f} ({ratios[50]:.3f} to {ratios[-51]:.3f})"


def print_table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in (heads, ["---"] * len(heads), *rows):
        print("| " + " | ".join(row) + " |")
    print()


def machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = [line.split(":")[1].strip() for line in lines if line.startswith("model name")]
    return f"{names[0] if names else platform.machine()}, {len(os.sched_getaffinity(0))} cores"
