"""The watchdog and the check for CI, run as a user runs them."""

import subprocess
import sys

import pytest
from conftest import PATIENCE, PROGRAM, ROOT, wait_until

import trainstop as package


def command(example, *arguments):
    return [sys.executable, ROOT / "examples/python" / example, *map(str, arguments)]


def environment(server):
    return server.job_environment(PYTHONPATH=ROOT / "python")


@pytest.fixture
def start_watchdog(server, tmp_path):
    """start_watchdog(*arguments) gives a function that reads what it has printed."""
    processes, log = [], tmp_path / "watchdog.txt"

    def start(*arguments):
        with log.open("w") as out:
            processes.append(
                subprocess.Popen(command("watchdog.py", *arguments), env=environment(server), stdout=out)
            )
        wait_until(lambda: "watching" in log.read_text())
        return log.read_text

    yield start
    for process in processes:
        process.kill()
        process.wait()


def test_the_watchdog_repairs_jobs_that_were_held_already_and_those_that_fail_later(
    server, start_watchdog, tmp_path
):
    client = package.connect(server.url, server.token)
    early = client.create("examples/faults/bad_record.json").wait()
    printed = start_watchdog("--repairs", 50, "--bundles", tmp_path / "bundles")
    late = client.create("examples/faults/divergence.json")
    for job, action in (early, "skip"), (late, "rewind"):
        wait_until(lambda job=job: job.refresh().state == "finished", printed())
        assert job.exit_status == 0
        entries = job.command("journal").data["entries"]
        assert (entries[0]["who"], entries[0]["action"]) == ("watchdog", action)
        assert list(tmp_path.glob(f"bundles/{job.id}-step-*.tsbundle"))


def test_the_watchdog_leaves_a_job_held_when_its_repairs_are_spent(server, start_watchdog):
    printed = start_watchdog("--repairs", 0)
    job = package.connect(server.url, server.token).create("examples/faults/bad_record.json")
    wait_until(lambda: "needs a person" in printed())
    assert job.refresh().is_held


def check(server, *arguments):
    return subprocess.run(
        command("ci_check.py", *arguments),
        cwd=server.data_dir.parent,
        env=environment(server),
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )


TRAIN = ["--", PROGRAM, "train", ROOT / "examples/faults/bad_record.json"]


def test_the_check_fails_on_an_incident_and_keeps_the_evidence(server, tmp_path):
    finished = check(server, "--bundle", tmp_path / "ci.tsbundle", *TRAIN)
    assert (finished.returncode, "FAILED: <Incident at step" in finished.stderr) == (3, True)
    assert package.connect(server.url, server.token).open(tmp_path / "ci.tsbundle").incident.phase == "input"


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([*TRAIN, "--max-steps", 1], 0, "passed: 1 steps"),
        ([*TRAIN, "--on-nan", "skip"], 3, "FAILED: <Incident"),
        ([*TRAIN, "--no-such-flag"], 1, "ended with status 2"),
        (["--", "true"], 1, "nothing was guarded"),
    ],
)
def test_the_check_passes_only_a_guarded_run_with_no_incident(server, arguments, status, words):
    finished = check(server, *arguments)
    assert (finished.returncode, words in finished.stdout + finished.stderr) == (status, True), (
        finished.stderr
    )
