"""`trainstop attach` for scripts: finding the session, -c, piped lines, --json, and files."""

import http.server
import json
import os
import subprocess
import threading

import numpy as np
import pytest
from conftest import PATIENCE, PROGRAM, clean_environment
from terminal_driver import FAILING_SPEC, link_to, start_job

WEIGHTS = "output/weights/Variable:0"


def commands(*lines):
    return [word for line in lines for word in ("-c", line)]


def results(finished):
    return [json.loads(line) for line in finished.stdout.splitlines()]


def test_the_server_is_found_by_link_environment_or_folder_and_never_through_a_proxy(trainstop, server):
    session = start_job(server)
    proxies = dict.fromkeys(("http_proxy", "all_proxy", "ALL_PROXY"), f"{server.url}/no-proxy-here")
    for arguments, environment in [
        ([link_to(server, session)], proxies),
        ([f"127.0.0.1:{server.port}", session[:3]], {"TRAINSTOP_TOKEN": f"{server.token}\r\n"}),
        ([session], {"TRAINSTOP_URL": server.url, "TRAINSTOP_TOKEN": server.token}),
        (["--data-dir", server.data_dir], {}),
        ([server.url, "--data-dir", server.data_dir], {}),
    ]:
        finished = trainstop("attach", *arguments, "-c", "ri", **environment)
        assert (finished.returncode, finished.stderr) == (0, "")
        assert "run #1" in finished.stdout
        assert "\x1b" not in finished.stdout

    for arguments, complaint in [
        ([], "no server is running"),
        ([server.url], "token is missing"),
        ([f"{server.url}/#token=wrong"], "refuses the token"),
        ([link_to(server), "nobody"], 'no session "nobody"'),
    ]:
        finished = trainstop("attach", *arguments, "-c", "ri")
        assert finished.returncode == 1
        assert complaint in finished.stderr


def test_the_most_pressing_session_is_taken_and_equals_are_listed(trainstop, server):
    def attach(*words):
        return trainstop("attach", link_to(server), *words, "--json", "-c", "pause")

    first, second = start_job(server, name="first"), start_job(server, name="second")
    undecided = attach()
    assert undecided.returncode == 1
    assert first in undecided.stderr
    assert second in undecided.stderr
    assert results(attach("second"))[0]["data"]["session"]["id"] == second
    held = start_job(server, FAILING_SPEC, paused=False)
    assert results(attach())[0]["data"]["session"]["id"] == held


def test_a_script_stops_at_its_first_failure(trainstop, server):
    session = start_job(server)
    finished = trainstop(
        "attach", link_to(server), "--json", *commands("run", f"pt {WEIGHTS}", "pt none", "run")
    )
    ran, printed, failed = results(finished)
    assert finished.returncode == 1
    assert printed["data"]["shape"] == [3, 2]
    assert failed["error"]["status"] == "not_found"
    assert server.call("session.get", id=session)["stop"]["id"] == ran["data"]["session"]["stop"]["id"]


def test_piped_lines_may_come_from_any_editor(server):
    start_job(server)

    def pipe(script):
        arguments = [PROGRAM, "attach", link_to(server), "--json"]
        return subprocess.run(
            arguments, input=script, env=clean_environment(), capture_output=True, timeout=PATIENCE
        )

    finished = pipe(b"\xef\xbb\xbfrun\r\n\r\n# a comment\r\nexit\r\nnonsense")
    assert (finished.returncode, len(results(finished))) == (0, 2)
    for script, complaint in [(b"ri\nnonsense", b"line 2: there is no"), ("ri".encode("utf-16"), b"UTF-8")]:
        finished = pipe(script)
        assert finished.returncode == 1
        assert complaint in finished.stderr


def test_files_are_written_exactly_where_they_were_asked_for(trainstop, server, tmp_path):
    start_job(server)
    home = tmp_path / "home"
    home.mkdir()
    kept, link, text = home / "kept.npy", home / "link.npy", home / "two words.txt"
    kept.write_text("old")
    kept.chmod(0o640)
    link.symlink_to(kept)
    lines = commands(
        "run", f"pt {WEIGHTS} -w ~/plain", f"pt {WEIGHTS} -w {link} > '{text}'", "lt > /dev/null"
    )
    finished = trainstop("attach", link_to(server), "--json", *lines)
    assert finished.returncode == 0, finished.stderr
    printed = results(finished)[2]
    assert printed["written"] == [str(link), str(text)]
    for path in (home / "plain", kept):
        assert np.array_equal(np.load(path), np.array(printed["data"]["values"], np.float32))
    assert link.is_symlink()
    assert kept.stat().st_mode & 0o777 == 0o640
    assert WEIGHTS in text.read_text()
    assert len(os.listdir(home)) == 4


def test_a_path_that_cannot_be_written_is_refused_before_the_job_moves(trainstop, server, tmp_path):
    session = start_job(server)
    for path, complaint in [(tmp_path / "missing/out", "No such file"), (tmp_path, "is a folder")]:
        finished = trainstop("attach", link_to(server), "-c", f"run > {path}")
        assert finished.returncode == 1
        assert complaint in finished.stderr
    assert not server.call("session.get", id=session)["stop"]["computed"]


class Impostor(http.server.BaseHTTPRequestHandler):
    """Answers every command with `server.result`, and cuts short the file at /short."""

    def send(self, body, length=None):
        self.send_response(200)
        self.send_header("Content-Length", length or len(body))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        method = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["method"]
        result = (
            {"sessions": [{"id": "1", "state": "paused"}]} if method == "session.list" else self.server.result
        )
        self.send(json.dumps({"result": result}).encode())

    def do_GET(self):
        self.send(b"new", 100 if self.path == "/short" else None)

    def log_message(self, *_):
        pass


@pytest.fixture
def impostor(trainstop):
    with http.server.HTTPServer(("127.0.0.1", 0), Impostor) as fake:
        threading.Thread(target=fake.serve_forever, args=[0.01]).start()

        def answer(line, *flags, text="", **data):
            fake.result = {"text": text, "data": data, "rich": [[{"text": text}]]}
            return trainstop("attach", f"127.0.0.1:{fake.server_port}/#token=t", "-c", line, *flags)

        yield answer
        fake.shutdown()


def test_a_server_cannot_choose_a_path_spoil_a_file_or_steer_the_terminal(impostor, tmp_path):
    asked, other = tmp_path / "asked", tmp_path / "other"
    offer = {"url": "/file", "path": str(other), "export": {"requested": str(other), "url": "/file"}}
    assert impostor("pt x", **offer).returncode == 0
    assert impostor(f"pt x -w {asked}", **offer).returncode == 0
    assert asked.read_text() == "new"

    asked.write_text("old")
    assert impostor(f"pt x -w {asked}", url="/short").returncode == 1
    assert "not on it" in impostor(f"pt x -w {asked}", url="@127.0.0.1/file").stderr
    assert (os.listdir(tmp_path), asked.read_text()) == (["asked"], "old")

    text = "a\x1b[2J\x9b2J\x7f\r°"
    assert impostor("ri", text=text).stdout == "a\ufffd[2J\ufffd2J\ufffd\ufffd°\n"
    as_json = impostor("ri", "--json", text=text)
    assert as_json.stdout.strip().isprintable()
    assert results(as_json)[0]["text"] == text
