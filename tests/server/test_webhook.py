"""Notifications, as a receiver on this machine gets them."""

import http.server
import json
import queue
import signal
import threading

import pytest
from conftest import PATIENCE, wait_until

SECRET = "/services/s3cr3t"
FAULTY = {
    "version": 1,
    "name": "<!channel> *a_b* & c",
    "input": {"format": "synthetic", "records": 8, "x": {"shape": [2]}},
    "model": {"loss": "mean(log(x * variable((2,), 0)))"},
    "train": {"minimize": "loss", "optimizer": "sgd"},
}


class Receiver(http.server.ThreadingHTTPServer):
    """Answers with `statuses` in turn, and then with 200. For None it never answers."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}{SECRET}"
        self.statuses, self.posts, self.is_over = [], queue.Queue(), threading.Event()

    def take(self):
        return json.loads(self.posts.get(timeout=PATIENCE))


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        assert (self.path, self.headers["Content-Type"]) == (SECRET, "application/json")
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        self.server.posts.put(self.rfile.read(int(self.headers["Content-Length"])))
        if status is None:
            self.server.is_over.wait(PATIENCE)
            return
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def receiver():
    with Receiver() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.is_over.set()
        server.shutdown()


@pytest.fixture
def serve(start_server, receiver):
    return lambda *flags: start_server(
        "serve", "--port", 0, *flags, TRAINSTOP_WEBHOOK=receiver.url, no_proxy="127.0.0.1"
    )


def test_an_incident_is_posted_with_its_cause_and_a_link_without_the_token(serve, receiver):
    server = serve()
    session = server.call("session.create", spec=FAULTY)["id"]
    notice = receiver.take()
    assert (notice["type"], notice["step"], notice["session"]["name"]) == ("incident", 0, FAULTY["name"])
    assert "log of 0" in notice["cause"]
    assert notice["link"] == f"{server.url}/#session={session}"
    assert notice["deadline"] > notice["time"]
    assert server.token not in json.dumps(notice)

    server.call("session.command", id=session, line="stop")
    assert receiver.take()["type"] == "failed"


def test_in_slacks_form_a_jobs_words_stay_text(serve, receiver):
    server = serve("--webhook-form", "slack", "--link-url", "https://login.example/trainstop/")
    session = server.call("session.create", spec=FAULTY)["id"]
    message = receiver.take()
    said, link = (block["text"] for block in message["blocks"])
    assert message["text"] == "&lt;!channel&gt; *a_b* &amp; c met a bad step"
    assert (said["type"], message["mrkdwn"]) == ("plain_text", False)
    assert said["text"].startswith(message["text"])
    assert "log of 0" in said["text"]
    assert link["text"] == f"<https://login.example/trainstop/#session={session}|Open in trainstop>"


def test_a_receiver_that_is_busy_or_silent_is_tried_again(serve, receiver):
    receiver.statuses = [503, None]
    serve("--webhook-timeout", "0.3s").call("session.create", spec=FAULTY)
    assert receiver.take() == receiver.take() == receiver.take()


@pytest.mark.parametrize("status", [302, 404])
def test_a_refusal_is_logged_without_the_secret_and_not_tried_again(serve, receiver, status):
    receiver.statuses = [status]
    server = serve()
    first = server.call("session.create", spec=FAULTY)["id"]
    wait_until(lambda: f"{first}: it answered with the HTTP status {status}" in server.stderr.read_text())
    second = server.call("session.create", spec=FAULTY)["id"]
    assert [receiver.take()["session"]["id"] for _ in range(2)] == [first, second]
    assert SECRET not in server.stderr.read_text()


def test_a_warning_is_posted_with_its_evidence(serve, receiver):
    loss = "mean(x * variable((2,), 0)) + where(global_step() == 70, 500.0, 1.0)"
    spec = {**FAULTY, "params": {"max_steps": 80, "learning_rate": 1e-4}, "model": {"loss": loss}}
    serve().call("session.create", spec=spec)
    notice = receiver.take()
    assert (notice["type"], notice["step"]) == ("warning", 70)
    assert notice["cause"].startswith("The loss jumped to 500")


def test_what_a_crash_interrupted_is_sent_by_the_next_server(serve, receiver):
    receiver.statuses = [None]
    server = serve()
    session = server.call("session.create", spec=FAULTY)["id"]
    unanswered = receiver.take()
    assert server.call("session.get", id=session)["state"] == "paused"
    server.restart(signal.SIGKILL)
    assert receiver.take()["id"] == unanswered["id"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--webhook", "file:///tmp/x"], "must start with http:// or https://"),
        (
            ["--webhook", "http://127.0.0.1:1/", "--link-url", "http://127.0.0.1/#token=abc"],
            "so that no token is sent",
        ),
    ],
)
def test_a_bad_url_is_refused_at_the_start(trainstop, tmp_path, flags, cause):
    refused = trainstop("serve", "--port", 0, "--data-dir", tmp_path / "data", *flags)
    assert refused.returncode == 1
    assert cause in refused.stderr
