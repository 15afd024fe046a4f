"""Repairs the jobs of a server as they fail, and leaves to a person those that it cannot help.

    python examples/python/watchdog.py [--repairs 3] [--bundles FOLDER]

A policy (docs/policies.md) does the simple cases inside the job. This is for judgement of your own.
"""

from __future__ import annotations

import argparse
import collections
from pathlib import Path

import trainstop
from trainstop.client import Error, Incident, Session


def remedy(session: Session, incident: Incident) -> list[str]:
    """The console lines that should cure it, or none."""
    if incident.phase == "parameter":  # a weight was bad before the step began
        return []
    if incident.data.get("explanation", {}).get("kind") == "divergence":
        # The weights are large already, so a lower rate helps only from an earlier step.
        return ["rewind 100", "scale_lr 0.1"] if "snapshots" in session.capabilities else []
    return ["skip"] if incident.samples or incident.phase == "input" else []


def attend(session: Session, may_repair: bool, bundles: Path | None) -> bool:
    """Whether it repaired the job."""
    incident = session.incident
    if not session.is_held or incident is None:
        return False
    lines = remedy(session, incident) if may_repair else []
    if bundles:
        session.bundle(bundles / f"{session.id}-step-{incident.step}.tsbundle")
    if not lines:
        print(f"{session!r} needs a person: {incident}", flush=True)
        return False
    for line in [*lines, "continue"]:
        if session.stop is None:
            break
        # if_stop: if somebody has moved the job meanwhile, it is theirs.
        session.command(line, if_stop=session.stop.id, wait=line != "continue")
    print(f"repaired {session.name!r} at step {incident.step}: {', '.join(lines)}", flush=True)
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--repairs", type=int, default=3, help="the most for one job")
    parser.add_argument("--bundles", type=Path, help="keep the evidence of each incident in this folder")
    options = parser.parse_args()
    if options.bundles:
        options.bundles.mkdir(parents=True, exist_ok=True)

    client = trainstop.connect(who="watchdog")
    repairs: collections.Counter[str] = collections.Counter()
    seen: dict[str, int] = {}  # the last stop of each session that was attended

    def look_at(session_id: str) -> None:
        try:
            session = client.session(session_id)
            if session.stop and seen.get(session.id) != session.stop.id:
                seen[session.id] = session.stop.id
                repairs[session.id] += attend(session, repairs[session.id] < options.repairs, options.bundles)
        except Error as error:
            print(f"could not repair {session_id}: {error}", flush=True)

    events = client.events()  # before the list, so that nothing falls between the two
    print(f"watching {client.url}", flush=True)
    for session in client.sessions():
        if session.is_held:
            look_at(session.id)
    for event in events:
        if event.type == "session.state" and event.data["state"] == "paused":
            look_at(event.session)


if __name__ == "__main__":
    try:
        main()
    except Error as error:
        raise SystemExit(f"watchdog: {error}") from None
    except KeyboardInterrupt:
        raise SystemExit(130) from None
