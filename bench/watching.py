"""Times a step of each benchmark model while it is watched, against one with the debugger off.

A median step leaves out what is done only now and then, such as snapshots and the rules' samples. The CPU
time of the whole job takes that in. Only the MLP's step is much shorter than a turn, so only its median is
shown: the others' would hold the time spent waiting for the next turn.
"""

from __future__ import annotations

import subprocess
import time

from bench.harness import Server, machine, ms_per_step, print_table, ratio, serve, start_job, take_turns

ROUNDS, THREADS = 7, 2
STEPS = {"mlp": 2000, "cnn": 200, "bert": 75}
OFF = "debugger off (`TRAINSTOP=off`)"


def start_resumed(server: Server, model: str, line: str) -> subprocess.Popen[str]:
    """A job that was held before its first run, and then given this console line."""
    known = {session["id"] for session in server.call("session.list")["sessions"]}
    job = start_job(STEPS[model], THREADS, server.environment, "--paused", model=model)
    while not (new := {session["id"] for session in server.call("session.list")["sessions"]} - known):
        if job.poll() is not None:
            raise RuntimeError(f"the job never reached the server:\n{job.communicate()[1]}")
        time.sleep(0.01)
    session = new.pop()
    server.call("session.wait", id=session, timeout=60)
    server.call("session.command", id=session, line=line, wait=False)
    return job


def measure_round(server: Server, model: str) -> dict[str, tuple[float, float]]:
    """Each job's median step in milliseconds, and its CPU time in seconds."""

    def start(settings: dict[str, str]) -> subprocess.Popen[str]:
        return start_job(STEPS[model], THREADS, settings, model=model)

    starters = {
        OFF: lambda: start({"TRAINSTOP": "off"}),
        "the same again, to show the noise": lambda: start({"TRAINSTOP": "off"}),
        "guard, rules and snapshots, no server": lambda: start({}),
        "the same, attached": lambda: start(server.environment),
    }
    if model == "mlp":
        starters["`run -f has_inf_or_nan`"] = lambda: start_resumed(server, model, "run -f has_inf_or_nan")
    cpu_seconds: dict[str, float] = {}
    jobs = take_turns(starters, cpu_seconds)
    return {name: (ms_per_step(job, STEPS[model]), cpu_seconds[name]) for name, job in jobs.items()}


def report(model: str, rounds: list[dict[str, tuple[float, float]]]) -> None:
    def against_off(name: str, column: int) -> str:
        ours, theirs = ([found[each][column] for found in rounds] for each in (name, OFF))
        return "" if name == OFF else ratio(ours, theirs)

    print(f"\n{model}: {len(rounds)} rounds of {STEPS[model]} steps\n")
    print_table(
        ["", "CPU time / debugger off", "median step / debugger off"],
        [[name, against_off(name, 1), against_off(name, 0) if model == "mlp" else ""] for name in rounds[0]],
    )


def main() -> None:
    print(f"{machine()}; {THREADS} threads")
    with serve() as server:
        for model in STEPS:
            report(model, [measure_round(server, model) for _ in range(ROUNDS)])


if __name__ == "__main__":
    main()
