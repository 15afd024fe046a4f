"""Times a step of bench/mlp.json while it is watched, against one with the debugger off."""

from __future__ import annotations

import statistics
import subprocess
import time

from bench.harness import Server, machine, ms_per_step, print_table, ratio, serve, start_job, take_turns

ROUNDS, STEPS, THREADS = 15, 600, 2
OFF = "debugger off (`TRAINSTOP=off`)"


def start_resumed(server: Server, *lines: str) -> subprocess.Popen[str]:
    """A job that was held before its first run, and then given these console lines."""
    known = {session["id"] for session in server.call("session.list")["sessions"]}
    job = start_job(STEPS, THREADS, server.environment, "--paused")
    while not (new := {session["id"] for session in server.call("session.list")["sessions"]} - known):
        if job.poll() is not None:
            raise RuntimeError(f"the job never reached the server:\n{job.communicate()[1]}")
        time.sleep(0.01)
    session = new.pop()
    server.call("session.wait", id=session, timeout=60)
    for line in lines:
        server.call("session.command", id=session, line=line, wait=False)
    return job


def measure_round(server: Server) -> dict[str, float]:
    starters = {
        OFF: lambda: start_job(STEPS, THREADS, {"TRAINSTOP": "off"}),
        "the same again, to show the noise": lambda: start_job(STEPS, THREADS, {"TRAINSTOP": "off"}),
        "guard on, no server": lambda: start_job(STEPS, THREADS, {}),
        "guard on, attached": lambda: start_resumed(server, "continue"),
        "`run -f has_inf_or_nan`": lambda: start_resumed(server, "run -f has_inf_or_nan"),
    }
    jobs = take_turns(starters)
    return {name: ms_per_step(job, STEPS) for name, job in jobs.items()}


def main() -> None:
    with serve() as server:
        rounds = [measure_round(server) for _ in range(ROUNDS)]
    times = {name: [found[name] for found in rounds] for name in rounds[0]}
    print(f"{machine()}; {THREADS} threads; {ROUNDS} rounds of {STEPS} steps\n")
    print_table(
        ["", "ms a step", "/ debugger off"],
        [
            [name, f"{statistics.median(ms):.2f}", "" if name == OFF else ratio(ms, times[OFF])]
            for name, ms in times.items()
        ],
    )


if __name__ == "__main__":
    main()
