"""Runs a training command, and fails with status 3 if the job meets an incident, even one that it skips.

    python examples/python/ci_check.py [--bundle FILE] -- python -m trainstop train.py
    python examples/python/ci_check.py -- trainstop train model.json --max-steps 200

It needs a running server. It also fails if no job reports, so an unguarded run cannot pass.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import uuid
from pathlib import Path

import trainstop
from trainstop.client import Client, Error, Session

INCIDENT = 3


def sessions_of(client: Client, job_id: str) -> list[Session]:
    return [session for session in client.sessions() if session.job_id == job_id]


def run(client: Client, command: list[str], job_id: str, bundle: Path | None) -> int:
    """The command's exit status. Nobody will come to a job that pauses, so that one is ended."""
    events = client.events()
    environment = {**os.environ, **client.environment(), "TRAINSTOP_JOB_ID": job_id}
    with subprocess.Popen(command, env=environment) as job:
        try:
            while job.poll() is None:
                event = events.next(timeout=0.2)
                if event is None or event.type != "session.state" or event.data.get("job_id") != job_id:
                    continue
                session = client.session(event.session)
                if session.is_held and bundle:
                    print(f"the evidence is in {session.bundle(bundle)}", file=sys.stderr)
                if session.stop:
                    session.end()
        finally:
            job.terminate()
    return job.returncode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--bundle", type=Path, help="save the evidence here, for `trainstop open`")
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()

    client = trainstop.connect(who="ci")
    job_id = f"ci-{uuid.uuid4().hex}"
    status = run(client, options.command, job_id, options.bundle)
    sessions = sessions_of(client, job_id)
    for session in sessions:
        if session.incident:
            print(f"FAILED: {session.incident!r}\n{session.incident}", file=sys.stderr)
            return INCIDENT
    if status != 0:
        print(f"FAILED: the command ended with status {status}", file=sys.stderr)
        return 1
    if not sessions:
        print("FAILED: no job reported to the server, so nothing was guarded", file=sys.stderr)
        return 1
    print(f"passed: {sum(session.step for session in sessions)} steps with no incident")
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Error, OSError) as error:
        sys.exit(f"ci_check: {error}")
