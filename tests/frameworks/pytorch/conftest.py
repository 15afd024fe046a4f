"""Fixtures that run PyTorch scripts under the probe."""

import textwrap
from pathlib import Path

import pytest
from harness import PROBE_FAULT, Script, Zygote, environment, fixtures

start_server, server = fixtures.start_server, fixtures.server
collect_ignore = ["cases"]


@pytest.fixture(scope="session")
def zygote():
    started = Zygote()
    yield started
    started.close()


@pytest.fixture
def launch(request, tmp_path):
    """launch(script, *flags, **environment) starts `python -m trainstop --report ... FLAGS SCRIPT`.

    `script` is a Path, or source text. It runs in tmp_path. The test fails if the probe reports a fault of
    its own, unless `faults`. Other keywords: `args` for the script, a `server` to join, `probe=False` for
    plain Python, and `fresh=True` for a new interpreter in place of a fork.
    """
    scripts, faultless = [], []

    def start(script, *flags, args=(), server=None, probe=True, fresh=False, faults=False, **variables):
        records = tmp_path / f"script{len(scripts)}"
        records.mkdir()
        path = script if isinstance(script, Path) else records / "train.py"
        if path is not script:
            path.write_text(textwrap.dedent(script).lstrip("\n"))
        if server:
            variables = {"TRAINSTOP_URL": server.url, "TRAINSTOP_TOKEN": server.token, **variables}
        started = Script(path, tmp_path, records, server)
        launcher = ["-m", "trainstop", "--report", started.report_path, *flags] if probe else []
        started.start(
            [str(word) for word in (*launcher, path, *args)],
            environment(**{"XDG_STATE_HOME": tmp_path / "state", **variables}),
            None if fresh else request.getfixturevalue("zygote"),
        )
        scripts.append(started)
        if not faults:
            faultless.append(started)
        return started

    yield start
    for script in scripts:
        script.kill()
        print(f"--- {script.path}: status {script.status}\n{script.stdout}{script.stderr}")
    for script in faultless:
        assert PROBE_FAULT not in script.stderr, script.stderr


@pytest.fixture
def run(launch):
    """As `launch`, and waits for the end."""
    return lambda *arguments, **keywords: launch(*arguments, **keywords).finish()
