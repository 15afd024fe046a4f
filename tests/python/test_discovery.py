"""Finding a server, and starting one on a terminal."""

import json
import os
import pty
import re
import signal
import subprocess
import sys

import pytest
from conftest import PATIENCE, PROGRAM, ROOT, clean_environment, wait_until

from trainstop.wire.address import AddressError
from trainstop.wire.discovery import find_server, served_from

JOB = """
import os, sys
from trainstop.launch.options import Options
from trainstop.wire.local import server_for
address = server_for(Options())
try:
    os.waitpid(-1, os.WNOHANG)
except ChildProcessError:
    print(address and address.url, flush=True)
input()
"""


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    """The default data folder."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    for name in "TRAINSTOP_URL", "TRAINSTOP_TOKEN", "TRAINSTOP_SERVER_FILE":
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "state").mkdir()
    return tmp_path / "state/trainstop"


@pytest.fixture
def on_a_terminal(tmp_path):
    """Starts JOB, whose `trainstop` is the given shell line. Returns it, its server's URL and its screen."""
    opened = []

    def start(program=f'exec "{PROGRAM}" "$@" --port 0', **variables):
        (tmp_path / "trainstop").write_text(f"#!/bin/sh\n{program}\n")
        (tmp_path / "trainstop").chmod(0o755)
        screen, terminal = pty.openpty()
        env = clean_environment(PYTHONPATH=ROOT / "python", PATH=tmp_path, **variables)
        streams = {"stdin": terminal, "stdout": subprocess.PIPE, "stderr": terminal}
        job = subprocess.Popen([sys.executable, "-c", JOB], env=env, text=True, **streams)
        opened.append((job, screen, terminal))
        url, shown = job.stdout.readline().strip(), b""
        os.write(terminal, b"\0")
        while not shown.endswith(b"\0"):
            shown += os.read(screen, 4096)
        return job, url, shown[:-1].decode()

    yield start
    for job, *descriptors in opened:
        job.kill()
        job.communicate(timeout=PATIENCE)
        for descriptor in descriptors:
            os.close(descriptor)


def test_a_named_file_comes_before_the_url_and_that_before_the_users_own(server, folder, monkeypatch):
    assert find_server() is None
    folder.symlink_to(server.data_dir)
    assert (find_server().url, find_server().token) == (server.url, server.token)
    monkeypatch.setenv("TRAINSTOP_URL", "http://login:81")
    monkeypatch.setenv("TRAINSTOP_TOKEN", "word")
    assert find_server().url == "http://login:81"
    assert find_server(server.data_dir).url == find_server(server.data_dir / "server.json").url == server.url


def test_the_file_of_a_crashed_server_or_of_another_machine_is_no_server(server):
    identity = server.data_dir / "identity.json"
    ours = identity.read_text()
    identity.write_text(json.dumps({**json.loads(ours), "host": "elsewhere"}))
    assert served_from(server.data_dir) is None
    identity.write_text(ours)
    assert served_from(server.data_dir)
    server.stop(signal.SIGKILL)
    assert (server.data_dir / "server.json").exists()
    assert served_from(server.data_dir) is None


def test_a_server_file_may_be_saved_by_an_editor(tmp_path, monkeypatch):
    (tmp_path / "s.json").write_bytes(b'\xef\xbb\xbf{"url": "http://login:81",\r\n "token": "word"}\r\n')
    monkeypatch.setenv("TRAINSTOP_SERVER_FILE", str(tmp_path / "s.json"))
    assert find_server().authority == "login:81"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "cannot read"),
        ("[" * 9999, "is not a server file"),
        ("{}", 'has no "url"'),
        ('{"version": 2}', "another release"),
        ('{"url": "login", "token": "word"}', "cannot be used"),
    ],
    ids=range(5),
)
def test_a_bad_server_file_is_named(tmp_path, text, cause):
    if text:
        (tmp_path / "s.json").write_text(text)
    with pytest.raises(AddressError, match=cause) as caught:
        find_server(tmp_path / "s.json")
    assert "s.json" in str(caught.value)


def test_a_job_on_a_terminal_starts_a_server_that_ends_even_if_the_job_is_killed(on_a_terminal, folder):
    job, url, shown = on_a_terminal()
    address = served_from(folder)
    assert url == address.url
    assert re.search(r"started a server.* (\S+)\r\n", shown)[1] == f"{url}/#token={address.token}"
    _, same, shown = on_a_terminal()
    assert (same, shown) == (url, f"trainstop: in a browser: {url}/#token={address.token}\r\n")
    job.kill()
    wait_until(lambda: not (folder / "server.json").exists(), "the server's clean end")


def test_over_ssh_the_tunnel_is_shown(on_a_terminal):
    assert "ssh -N -L" in on_a_terminal(SSH_CONNECTION="192.0.2.1 5000 192.0.2.2 22")[2]


def test_one_rank_of_many_starts_none(on_a_terminal):
    assert on_a_terminal(WORLD_SIZE=2)[1:] == ("None", "")


def test_a_server_that_will_not_start_costs_a_warning(on_a_terminal):
    _, url, shown = on_a_terminal("echo 'trainstop: the disk is full' >&2; exit 1")
    assert url == "None"
    assert "did not start: the disk is full. Training goes on" in shown
