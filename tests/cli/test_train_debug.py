"""`trainstop train` with a prompt: --debug, and an incident at a terminal."""

import json
import os
import re
import signal
import subprocess
import urllib.request
from pathlib import Path

import pytest
from conftest import PATIENCE, PROGRAM
from terminal_driver import CTRL_C, CTRL_D, FAILING_SPEC, PROMPT, open_terminals, start_job, tiny_spec


@pytest.fixture
def terminal(tmp_path):
    yield from open_terminals(tmp_path)
    assert os.listdir(tmp_path / "tmp") == []


@pytest.fixture
def spec(tmp_path):
    def write(content):
        (tmp_path / "spec.json").write_text(json.dumps(content))
        return tmp_path / "spec.json"

    return write


def weights(output):
    return json.loads(output.splitlines()[-1])["weights_sha256"]


def job_of(console):
    pid = console.process.pid
    return Path("/proc", Path(f"/proc/{pid}/task/{pid}/children").read_text().strip())


def test_a_job_that_was_looked_into_ends_with_the_weights_of_one_left_alone(terminal, spec, trainstop):
    path = spec(tiny_spec(steps=20))
    console = terminal("train", "--debug", path, "--json", stdout=subprocess.PIPE)
    greeting = console.expect("before run #1", PROMPT)
    page = re.search(r"(http://\S+)#token=\w+&session=\w+", greeting)[1]
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(page) as response:
        assert response.status == 200
    console.run("run -t 3", "run #3")
    console.run("pt -s output/weights/Variable:0", "(3, 2)")
    console.run("invoke_stepper", "\n", then="stepper> ")
    console.run("s -t 2", "\n", then="stepper> ")
    console.type(CTRL_D)
    assert console.exit_status() == 0
    output = console.process.stdout.read()
    assert output.count(b"\n") == 1
    assert weights(output) == weights(trainstop("train", path, "--json").stdout)


def test_a_script_can_drive_it_on_a_named_server_among_other_sessions(server, spec, trainstop):
    other, path = start_job(server), spec(tiny_spec(steps=20))
    finished = subprocess.run(
        [PROGRAM, "train", "--debug", path, "--json"],
        input="run -t 2\n",
        env=server.job_environment(),
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert finished.returncode == 0, finished.stderr
    assert "run-end: run #2" in finished.stdout
    assert weights(finished.stdout) == weights(trainstop("train", path, "--json").stdout)
    states = {session["id"] == other: session["state"] for session in server.call("session.list")["sessions"]}
    assert states == {True: "paused", False: "finished"}


@pytest.mark.parametrize("lines", [[], ["run -f has_inf_or_nan"]])
def test_after_leaving_an_incident_ends_the_job_with_status_3(terminal, spec, lines):
    console = terminal("train", "--debug", spec(FAILING_SPEC))
    console.expect("before run #1", PROMPT)
    for line in lines:
        console.run(line, "took the log of 0")
    console.run("exit", "Trained 0 steps", then=None)
    assert console.exit_status() == 3


def test_the_prompt_closes_when_the_job_ends(terminal, spec):
    console = terminal("train", "--paused", spec(tiny_spec(steps=3)))
    console.expect("before run #1", PROMPT)
    console.run("continue", "Trained 3 steps", then=None)
    assert console.exit_status() == 0


def test_ctrl_c_pauses_the_job_under_the_prompt_and_ends_it_after(terminal, spec):
    console = terminal("train", "--debug", spec(tiny_spec()))
    console.expect("before run #1", PROMPT)
    job = job_of(console)
    console.run("continue", "step 0: loss", then=None)
    console.type(CTRL_C)
    console.expect("--- run-start", PROMPT)
    console.run("exit", "goes on to its end", then=None)
    console.type(CTRL_C)
    assert console.exit_status() == -signal.SIGINT
    assert not job.exists()


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGHUP])
def test_nothing_outlives_sigterm_or_a_hang_up(terminal, spec, how):
    console = terminal("train", "--debug", spec(tiny_spec()))
    console.expect("before run #1", PROMPT)
    job = job_of(console)
    assert (job / "status").exists()
    (console.hang_up if how == signal.SIGHUP else console.process.terminate)()
    assert console.process.wait(PATIENCE) == -how
    assert not job.exists()


def test_a_plain_job_at_a_terminal_prompts_at_each_incident_until_the_deadline(terminal, spec):
    console = terminal("train", spec(FAILING_SPEC))
    console.expect("took the log of 0", PROMPT)
    console.run("skip", "run-start")
    console.run("exit", "took the log of 0")
    console.type("stop\r")
    assert console.exit_status() == 3

    console = terminal("train", spec(FAILING_SPEC), "--pause-timeout", "0.2s")
    assert console.exit_status() == 3
    assert "reached its deadline" in console.screen.text()


def test_the_prompt_counts_down_a_pause_that_a_policy_made_and_says_what_follows(terminal, spec):
    console = terminal("train", spec(FAILING_SPEC), "--policy", '{"nan": "pause 59s, skip"}')
    console.expect("the job follows its policy: skip.", "s] " + PROMPT)
    console.type("stop\r")
    assert console.exit_status() == 3


def test_a_plain_job_needs_no_prompt_when_it_is_healthy_or_told_to_stop(terminal, spec):
    for content, flags, status in [(tiny_spec(steps=3), [], 0), (FAILING_SPEC, ["--on-nan", "stop"], 3)]:
        console = terminal("train", spec(content), *flags)
        assert console.exit_status() == status
        assert PROMPT not in console.raw


def test_with_nowhere_for_a_private_server_only_debug_fails(terminal, spec, tmp_path):
    for flags, status in [([], 0), (["--debug"], 1)]:
        console = terminal("train", spec(tiny_spec(steps=3)), *flags, TMPDIR=tmp_path / "missing")
        assert console.exit_status() == status
        assert "TMPDIR" in console.raw
