"""`trainstop attach` for a person, in a pseudo-terminal."""

import json
import signal
import subprocess

import pytest
from conftest import PROGRAM, wait_until
from terminal_driver import (
    BACKSPACE,
    CTRL_C,
    CTRL_D,
    LEFT,
    PROMPT,
    UP,
    link_to,
    open_terminals,
    start_job,
    tiny_spec,
)

RUNNING = "trainstop running> "


@pytest.fixture
def terminal(tmp_path):
    yield from open_terminals(tmp_path)


@pytest.fixture
def session(server):
    return start_job(server)


@pytest.fixture
def attach(terminal, server, session):
    def start(**options):
        opened = terminal("attach", link_to(server, session), **options)
        opened.expect("Paused at step 0", PROMPT)
        return opened

    return start


def await_state(server, session, state):
    wait_until(lambda: server.call("session.get", id=session)["state"] == state, state)


def test_lines_are_edited_as_utf8_and_come_back_in_a_later_console(attach, tmp_path):
    first = attach()
    first.run(f"naïvé{BACKSPACE}e{LEFT * 3}é", 'no command "naéïve"')
    first.type(CTRL_D)
    first.expect("The job stays paused")
    assert first.exit_status() == 0

    history = tmp_path / "home/.local/state/trainstop/history"
    assert (history.read_text(), history.stat().st_mode & 0o777) == ("naéïve\n", 0o600)
    second = attach()
    second.run(UP, 'no command "naéïve"')
    second.run("exit", "The job stays paused", then=None)
    assert second.exit_status() == 0


def test_tab_completes_commands_flags_and_tensors_and_lists_the_choices(attach):
    console = attach()
    console.run("run", "run-end")
    console.type("print_t\t--numeric_s\toutput/wei\t")
    console.expect("", PROMPT + "print_tensor --numeric_summary output/weights/Variable")
    console.type("\t")
    console.expect("output/weights/Variable/Adam:0", "output/weights/Variable")
    console.run(":\t", "(3, 2)")


def test_ctrl_c_clears_the_line_of_a_paused_job_and_pauses_one_that_runs(attach, server, session):
    console = attach()
    console.type("stop")
    console.expect("> stop")
    console.type(CTRL_C)
    console.expect("> stop", PROMPT)

    for line in ("continue", "run -t 1000000000"):
        console.type(line + "\r")
        await_state(server, session, "running")
        console.type(CTRL_C)
        console.expect("--- run-", PROMPT)

    server.call("session.command", id=session, line="continue", wait=False)
    console.expect("The job is running", RUNNING)
    console.type(CTRL_C)
    console.expect("--- run-", PROMPT)
    assert server.call("session.get", id=session)["state"] == "paused"


def test_what_others_do_appears_above_a_line_that_is_being_typed(attach, server, session):
    console = attach(width=40)
    begun = "longer_than_one_row_of_this_screen"
    console.type(begun + LEFT)
    console.expect("", begun)
    server.call("session.command", id=session, line="run", client="ada@browser")
    # The stop and the command's outcome are two events, which come in either order.
    news = ("at the end of run #1", "[ada@browser] run\n")
    console.wait_for(lambda: all(part in console.screen.text() for part in news), "both pieces of news")
    console.expect("", PROMPT + begun)
    assert console.screen.text().count(PROMPT) == 1
    console.run("!", f'no command "{begun[:-1]}!n"')
    assert "@terminal" not in console.screen.text()

    server.call("session.stop", id=session)
    console.expect("The job has finished", PROMPT)


def test_of_two_who_resume_one_stop_the_later_is_refused(attach, server, session):
    console = attach()
    with console.frozen():
        stop = server.call("session.command", id=session, line="run")["data"]["session"]["stop"]["id"]
        console.type("run\r")
    console.expect("was not run", PROMPT)
    assert server.call("session.get", id=session)["stop"]["id"] == stop


def test_a_wait_outlasts_a_restart_of_the_server_and_is_not_applied_twice(terminal, server, tmp_path):
    (tmp_path / "spec.json").write_text(json.dumps(tiny_spec()))
    job = subprocess.Popen(
        [PROGRAM, "train", tmp_path / "spec.json", "--paused"], env=server.job_environment()
    )
    try:
        session = wait_until(lambda: server.call("session.list")["sessions"])[0]["id"]
        await_state(server, session, "paused")
        console = terminal("attach", link_to(server))
        console.expect("Paused", PROMPT)
        for how in (signal.SIGKILL, signal.SIGINT):
            console.type("continue\r")
            await_state(server, session, "running")
            server.stop(how)
            console.expect("out of reach")
            server.start()
            await_state(server, session, "running")
            server.call("session.command", id=session, line="pause")
            console.expect("Paused at step", PROMPT)
            assert server.call("session.get", id=session)["state"] == "paused"
    finally:
        job.kill()
        job.wait()


def test_only_output_taller_than_the_screen_goes_to_the_pager(attach):
    console = attach(rows=8, PAGER="sed 's/^/paged: /'")
    assert "paged" not in console.run("nonsense", "no command")
    assert "paged" not in console.run("run", "run-end")
    console.run("lt", "paged: ")
    assert "paged" not in console.run("lt -n nothing", "0 dumped")


def test_a_pager_that_is_missing_loses_no_output(attach):
    attach(rows=8, PAGER="no-such-pager").run("help", "print_tensor")


@pytest.mark.parametrize(
    ("environment", "has_colour"), [({}, True), ({"NO_COLOR": 1}, False), ({"TERM": "dumb"}, False)]
)
def test_colour_follows_the_environment(attach, environment, has_colour):
    console = attach(**environment)
    console.run("run", "run-end")
    assert ("\x1b" in console.raw) == has_colour


def test_the_prompt_shows_the_stepper(attach):
    console = attach()
    console.run("invoke_stepper", "\n", then="trainstop stepper> ")
    console.run("exit", "\n")


def test_text_from_others_cannot_steer_the_terminal(attach, server, session):
    console = attach(NO_COLOR=1)
    server.call("session.command", id=session, line="help", client="\x1b]0;x\x07\x9b2J")
    console.expect("help", PROMPT)
    assert not any(control in console.raw for control in ("\x1b]", "\x07", "\x9b"))


def test_sigterm_leaves_the_terminal_as_it_was(attach):
    console = attach()
    console.process.terminate()
    assert console.exit_status() == -signal.SIGTERM
