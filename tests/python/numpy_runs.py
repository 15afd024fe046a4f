"""Runs numpy_job.py in a process of its own."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import PATIENCE, ROOT, clean_environment, wait_until


def printed(reply):
    """The API gives a float32 with the fewest digits that tell it from the others."""
    return np.array(reply["data"]["values"], np.float32).tolist()


class Running:
    def __init__(self, folder, server, arguments, options):
        self.folder, self.server = folder, server
        environment = {"PYTHONPATH": ROOT / "python", "HOME": folder, "XDG_STATE_HOME": ""}
        environment["TRAINSTOP_OPTIONS"] = json.dumps(options)
        with (folder / "stdout").open("w") as out, (folder / "stderr").open("w") as err:
            self.process = subprocess.Popen(
                [sys.executable, Path(__file__).with_name("numpy_job.py"), *map(str, arguments)],
                cwd=folder,
                env=server.job_environment(**environment) if server else clean_environment(**environment),
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
            )
        self.is_broken = "--broken" in arguments
        if server:
            self.id = wait_until(self._find_session, "the job's session")

    def _find_session(self):
        has_ended = self.process.poll() is not None
        sessions = self.server.call("session.list")["sessions"]
        assert sessions or not has_ended, self.log
        return sessions and sessions[0]["id"]

    @property
    def log(self):
        return (self.folder / "stderr").read_text()

    def settle(self):
        return self.server.call("session.wait", id=self.id, timeout=60)

    def command(self, line, **params):
        return self.server.call("session.command", id=self.id, line=line, **params)

    def values(self, tensor):
        return printed(self.command(f"pt -a {tensor}"))

    def journal(self):
        return [(entry["action"], entry["step"]) for entry in self.command("journal")["data"]["entries"]]

    def saved(self):
        return json.loads((self.folder / "saved.json").read_text())

    def bundles(self):
        return sorted(self.folder.glob("trainstop-bundles/*"))

    def finish(self, status=0):
        """Returns its last step and weights, if it lived to print them."""
        assert self.process.wait(PATIENCE) == status, self.log
        assert "Traceback" not in self.log or status == -2
        assert self.is_broken or "a fault in the probe" not in self.log
        return json.loads((self.folder / "stdout").read_text() or "null")


@pytest.fixture
def start_job(tmp_path):
    """start_job(*arguments, server=None, **options)"""
    started = []

    def start(*arguments, server=None, **options):
        folder = tmp_path / f"job{len(started)}"
        folder.mkdir()
        started.append(Running(folder, server, arguments, options))
        return started[-1]

    yield start
    for job in started:
        job.process.kill()
        job.process.wait()
