"""What a 1 GiB tensor costs: to print a small slice of it, and to export it while another client calls."""

from __future__ import annotations

import contextlib
import functools
import json
import re
import socket
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from bench.harness import PROGRAM, Server, interleave, job_environment, machine, print_table, ratio, serve

MIB = 1 << 20
ROUNDS = 200
QUIET_SECONDS = 1.0
SLICES = {"1 MiB": "pt small/Variable:0[100:104, 200:208]", "1 GiB": "pt large/Variable:0[100:104, 200:208]"}
SPEC = {
    "version": 1,
    "input": {"format": "synthetic", "x": {"shape": [4]}},
    "model": {
        "small": "variable([512, 512], uniform(1), trainable=False)",
        "large": "variable([16384, 16384], uniform(1), trainable=False)",
        "loss": "mean(dense(x, 1)) + mean(small) + mean(large)",
    },
    "train": {"minimize": "loss", "optimizer": "sgd"},
}

Console = Callable[[str], Any]


class Meter:
    """Relays one connection to the server, and counts its bytes. /proc/PID/io leaves out send and recv."""

    def __init__(self, server: Server) -> None:
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.server = replace(server, url=f"http://127.0.0.1:{self.listener.getsockname()[1]}")
        self.bytes = [0, 0]
        threading.Thread(target=self.relay, args=[int(server.url.rsplit(":", 1)[1])], daemon=True).start()

    def relay(self, port: int) -> None:
        with self.listener, self.listener.accept()[0] as job, socket.socket() as server:
            server.connect(("127.0.0.1", port))
            threading.Thread(target=self.pump, args=[server, job, 0], daemon=True).start()
            self.pump(job, server, 1)

    def pump(self, source: socket.socket, sink: socket.socket, direction: int) -> None:
        with contextlib.suppress(OSError):  # the job has been ended
            while data := source.recv(MIB):
                self.bytes[direction] += len(data)
                sink.sendall(data)

    def cost(self, console: Console, line: str) -> int:
        before = sum(self.bytes)
        console(line)
        return sum(self.bytes) - before


def cpu_ticks(server: Server) -> int:
    fields = Path(f"/proc/{server.pid}/stat").read_text().rsplit(")", 1)[1].split()
    return int(fields[11]) + int(fields[12])


def await_quiet(server: Server) -> None:
    """The dump store copies a new stop in the background, which is not what is measured here."""
    before = -2
    while (now := cpu_ticks(server)) > before + 1:
        before = now
        time.sleep(QUIET_SECONDS)


@contextlib.contextmanager
def held_job(server: Server, dialled: Server) -> Iterator[Console]:
    known = len(server.call("session.list")["sessions"])
    with tempfile.TemporaryDirectory() as folder:
        spec = Path(folder, "large.json")
        spec.write_text(json.dumps(SPEC))
        command = [str(PROGRAM), "train", str(spec), "--paused"]
        environment = job_environment(dialled.environment)
        with subprocess.Popen(command, env=environment, text=True, stderr=subprocess.PIPE) as job:
            try:
                while not (new := server.call("session.list")["sessions"][known:]):
                    if job.poll() is not None:
                        raise RuntimeError(f"the job never reached the server:\n{job.communicate()[1]}")
                    time.sleep(0.01)
                server.call("session.wait", id=new[0]["id"], timeout=120)
                await_quiet(server)
                yield lambda line: server.call("session.command", id=new[0]["id"], line=line)
            finally:
                job.kill()


def milliseconds(action: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    return (time.perf_counter() - start) * 1000


def memory_mib(server: Server, field: str) -> float:
    found = re.search(rf"{field}:\s*(\d+) kB", Path(f"/proc/{server.pid}/status").read_text())
    assert found is not None
    return int(found[1]) / 1024


def observe(server: Server, console: Console, name: str, work: Callable[[], object]) -> list[str]:
    """Does the work while another client prints a slice again and again."""
    Path(f"/proc/{server.pid}/clear_refs").write_text("5")  # starts the peak afresh
    before, latencies = memory_mib(server, "VmRSS"), []
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(milliseconds, work)
        while not working.done():
            latencies.append(milliseconds(console, SLICES["1 MiB"]))
            time.sleep(0.01)
    added = memory_mib(server, "VmHWM") - before
    figures = [working.result() / 1000, added, statistics.median(latencies), max(latencies)]
    return [name, *(f"{figure:.1f}" for figure in figures)]


def download(server: Server, export: dict[str, Any]) -> None:
    with server.open(export["url"].lstrip("/")) as response:
        received = sum(map(len, iter(lambda: response.read(MIB), b"")))
    if received != export["bytes"] or received < 1024 * MIB:
        raise RuntimeError(f"{received} bytes came of {export}")


def measure_export(server: Server, console: Console) -> list[list[str]]:
    export: dict[str, Any] = {}
    line = "pt large/Variable:0 -w large.npy"
    return [
        observe(server, console, "nothing", lambda: time.sleep(1)),
        observe(server, console, "`pt -w` of 1 GiB", lambda: export.update(console(line)["data"]["export"])),
        observe(server, console, "its download", lambda: download(server, export)),
    ]


def main() -> None:
    print(f"{machine()}\n")
    with serve() as server:
        meter = Meter(server)
        with held_job(server, meter.server) as console:
            costs = {size: meter.cost(console, line) for size, line in SLICES.items()}
        with held_job(server, server) as console:
            calls = {size: functools.partial(milliseconds, console, line) for size, line in SLICES.items()}
            times = interleave(calls, ROUNDS)
            exporting = measure_export(server, console)
    print_table(
        ["`pt` of 32 elements from", "bytes to and from the job", "ms", "ratio (95% interval)"],
        [
            [size, str(costs[size]), f"{statistics.median(taken):.2f}", ratio(taken, times["1 MiB"])]
            for size, taken in times.items()
        ],
    )
    print_table(
        ["During", "seconds", "server's added memory, MiB", "another's `pt`, median ms", "slowest ms"],
        exporting,
    )


if __name__ == "__main__":
    main()
