"""The probe inside `trainstop train`, against the real server."""

import json
import signal
import socket
import subprocess

import pytest
from conftest import PATIENCE, PROGRAM, ROOT, SANITIZER_MARKS, clean_environment, wait_until

SPEC = "examples/debug_mnist.json"
TRAIN = ("train", SPEC, "--threads", "1", "--set", "evaluate_every=0", "--json")


@pytest.fixture
def start_job():
    jobs = []

    def start(environment, *flags):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        jobs.append(subprocess.Popen([PROGRAM, *TRAIN, *flags], cwd=ROOT, env=environment, **pipes))
        return jobs[-1]

    yield start
    for job in jobs:
        job.kill()
        _, log = job.communicate()
        assert not any(mark in log for mark in SANITIZER_MARKS), log


def paused_session(server):
    def find():
        return [s for s in server.call("session.list")["sessions"] if s["state"] == "paused"]

    return wait_until(find, "a paused session")[0]


def digest(output):
    return json.loads(output.splitlines()[-1])["weights_sha256"]


def test_an_incident_can_be_examined_after_the_server_has_crashed(server, start_job, trainstop):
    job = start_job(server.job_environment())
    session = paused_session(server)
    incident = session["incident"]
    lines = (ROOT / SPEC).read_text().splitlines()
    assert (incident["step"], incident["phase"], incident["tensor"]) == (1, "forward", "cross_entropy/Log:0")
    assert "log(" in lines[incident["line"] - 1]
    assert "took the log of 0 at Softmax:0[" in incident["summary"]

    server.restart(signal.SIGKILL)
    again = paused_session(server)
    assert (again["id"], again["stop"]["id"]) == (session["id"], session["stop"]["id"])
    weights = server.call("session.command", id=session["id"], line="pt hidden/weights/Variable:0")
    assert weights["data"]["summary"]["nan"] == 0

    server.call("session.command", id=session["id"], line="stop")
    output, log = job.communicate(timeout=PATIENCE)
    assert job.returncode == 3
    assert incident["summary"] in log
    assert digest(output) == digest(trainstop(*TRAIN, "--max-steps", 1, TRAINSTOP="off").stdout)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_paused_job(server, start_job, how):
    job = start_job(server.job_environment(), "--paused")
    paused_session(server)
    job.send_signal(how)
    assert job.wait(PATIENCE) == -how


def test_with_a_wrong_token_an_incident_does_not_wait_for_the_server(server, start_job):
    job = start_job({**server.job_environment(), "TRAINSTOP_TOKEN": "guesswork"})
    _, log = job.communicate(timeout=PATIENCE)
    assert job.returncode == 3
    assert log.count("it refused the token") == 1


def test_a_far_server_is_dialled_through_the_proxy(start_job):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        proxy.settimeout(PATIENCE)
        environment = clean_environment(
            TRAINSTOP_URL="https://trainstop.invalid:7007",
            TRAINSTOP_TOKEN="secret",
            https_proxy=f"http://127.0.0.1:{proxy.getsockname()[1]}/",
            no_proxy="",
        )
        start_job(environment, "--paused")
        connection, _ = proxy.accept()
        with connection, connection.makefile("rb") as request:
            assert request.readline().startswith(b"CONNECT trainstop.invalid:7007 ")
