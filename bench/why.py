"""Times the way from a bad step to its explanation on the server, in steps of the same model."""

from __future__ import annotations

import statistics
from typing import Any

from bench.harness import Server, machine, ms_per_step, print_table, ratio, serve, start_job

ROUNDS, THREADS = 7, 2
STEPS = {"mlp": 200, "cnn": 20, "bert": 20}


def ms_to_explain(server: Server, model: str) -> float:
    """The job has never stopped before, so describing the graph and getting the replay's memory count too."""
    cursor = server.call("events.wait", timeout=0)["cursor"]
    job = start_job(100, THREADS, server.environment, "--set=learning_rate=1e30", model=model)
    incidents: list[dict[str, Any]] = []
    while not incidents:
        if job.poll() is not None:
            raise RuntimeError(f"the job ended with no incident:\n{job.communicate()[1]}")
        news = server.call("events.wait", after=cursor, timeout=1)
        cursor = news["cursor"]
        incidents = [event for event in news["events"] if event["type"] == "incident"]
    session, incident = incidents[0]["session"], incidents[0]["data"]
    server.call("session.command", id=session, line="stop")
    job.communicate()
    if not incident["chain"]:
        raise RuntimeError(f"the fault was not traced: {incident['summary']}")
    metrics = server.call("session.metrics", id=session)
    return 1000 * float(incidents[0]["time"] - metrics["times"][metrics["steps"].index(incident["step"])])


def main() -> None:
    rows = []
    with serve() as server:
        for model, steps in STEPS.items():
            step, explanation = [], []
            for _ in range(ROUNDS):
                step.append(ms_per_step(start_job(steps, THREADS, {"TRAINSTOP": "off"}, model=model), steps))
                explanation.append(ms_to_explain(server, model))
            medians = [f"{statistics.median(ms):.1f}" for ms in (step, explanation)]
            rows.append([model, *medians, ratio(explanation, step)])
    print(f"{machine()}; {THREADS} threads; {ROUNDS} rounds\n")
    print_table(["", "ms a step", "ms to the explanation", "in steps (at most 10)"], rows)


if __name__ == "__main__":
    main()
