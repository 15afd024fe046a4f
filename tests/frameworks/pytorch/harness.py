"""Runs scripts under the probe, each in a process of its own, without importing PyTorch each time."""

import contextlib
import importlib.util
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent

# The server's fixtures. This suite has its own root, so pytest does not load them.
_spec = importlib.util.spec_from_file_location("program_fixtures", HERE.parents[1] / "conftest.py")
fixtures = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(fixtures)
ROOT, RpcError, wait_until = fixtures.ROOT, fixtures.RpcError, fixtures.wait_until

PROBE_FAULT = "a fault in the probe"


def environment(**extra):
    defaults = {"PYTHONPATH": ROOT / "python", "OMP_NUM_THREADS": 1, "HF_HUB_OFFLINE": 1}
    return fixtures.clean_environment(
        **{**defaults, "PYTHONUNBUFFERED": 1, "TRAINSTOP_TRACEBACKS": 1, **extra}
    )


class Zygote:
    def __init__(self):
        command = [sys.executable, HERE / "zygote.py"]
        self.process = subprocess.Popen(
            command, env=environment(), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def fork(self, order):
        print(json.dumps(order, default=str), file=self.process.stdin, flush=True)
        return int(self.process.stdout.readline())

    def close(self):
        self.process.communicate()


class Script:
    """A script that has been started. `folder` is its working directory, and `path` its file."""

    def __init__(self, path, folder, records, server):
        self.path, self.folder, self.server = path, folder, server
        self.records = records
        self.report_path = records / "report.json"
        self.pid = self._process = self._session = None
        self._earlier = self._sessions() if server else set()

    def start(self, arguments, env, zygote):
        """With no zygote it is a true command line."""
        files = {name: self.records / name for name in ("stdout", "stderr", "status")}
        for file in files.values():
            file.touch()
        if zygote:
            self.pid = zygote.fork(
                {"arguments": arguments, "environment": env, "folder": self.folder, **files}
            )
            return
        with files["stdout"].open("a") as out, files["stderr"].open("a") as err:
            streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err}
            self._process = subprocess.Popen(
                [sys.executable, *arguments], cwd=self.folder, env=env, start_new_session=True, **streams
            )
        self.pid = self._process.pid

    @property
    def stdout(self):
        return (self.records / "stdout").read_text()

    @property
    def stderr(self):
        return (self.records / "stderr").read_text()

    @property
    def status(self):
        """None while it runs; minus the signal, if one killed it."""
        if self._process:
            return self._process.poll()
        text = (self.records / "status").read_text()
        return int(text) if text.endswith("\n") else None

    @property
    def report(self):
        """The first incident, or None."""
        return json.loads(self.report_path.read_text()) if self.report_path.exists() else None

    def finish(self):
        wait_until(lambda: self.status is not None, "the script's end")
        return self

    def signal(self, number):
        os.kill(self.pid, number)

    def kill(self):
        if self.status is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            self.finish()

    def _sessions(self):
        return {session["id"] for session in self.server.call("session.list")["sessions"]}

    @property
    def session(self):
        """The id of the first session to appear since the script was started."""

        def appeared():
            has_ended = self.status is not None
            new = self._sessions() - self._earlier
            assert new or not has_ended, f"it ended with no session:\n{self.stderr}"
            return new

        self._session = self._session or min(wait_until(appeared, "the script's session"))
        return self._session

    def settle(self):
        """The Session, once it is paused or has ended."""
        return self.server.call("session.wait", id=self.session, timeout=60)

    def command(self, line, **params):
        """{"text", "data"}, or raises RpcError."""
        return self.server.call("session.command", id=self.session, line=line, **params)
