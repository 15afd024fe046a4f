"""The link, against the real server."""

import base64
import os
import signal
import ssl
import subprocess

import pytest
from conftest import PATIENCE, RpcError, wait_until
from relay import Relay

from trainstop import output
from trainstop.wire import connection, outbox, pb
from trainstop.wire.address import Address
from trainstop.wire.link import Link, State


class Job:
    """The least that a link needs. It queues every request."""

    def __init__(self, url, token):
        self.welcomes = 0
        self.link = Link(Address.parse(url, token), self)
        self.link.start()

    def hello(self):
        return pb.Hello(name="linked", framework="test", capabilities=["pause", "repair"])

    def welcomed(self):
        self.welcomes += 1

    def route(self, request):
        return False

    def tick(self):
        pass

    def attached(self, times=1):
        wait_until(lambda: self.welcomes >= times, "a welcome")
        return self.link.session_id


def metrics(first, count=1):
    steps = range(first, first + count)
    series = [pb.Series(name="loss", values=steps)]
    return pb.ProbeMessage(metrics=pb.Metrics(steps=steps, times=steps, series=series))


@pytest.fixture
def start_job(server):
    jobs = []

    def start(url=server.url, token=server.token):
        jobs.append(Job(url, token))
        return jobs[-1]

    yield start
    for job in jobs:
        job.link.close(pb.Goodbye(), timeout=0)


@pytest.fixture
def start_relay(server):
    relays = []

    def start(**options):
        relays.append(Relay(server, **options))
        return relays[-1]

    yield start
    for relay in relays:
        relay.close()


@pytest.fixture
def tls(tmp_path):
    """A server's context, whose certificate is in its `file`."""
    key, file = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test -addext"
    names = "subjectAltName=DNS:localhost,DNS:server.invalid"
    subprocess.run(["openssl", *request.split(), names, "-keyout", key, "-out", file], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file, key)
    context.file = str(file)
    return context


def ended(server, job, **goodbye):
    job.link.close(pb.Goodbye(**goodbye), timeout=PATIENCE)
    return server.call("session.wait", id=job.link.session_id, timeout=PATIENCE)


def steps_of(server, session):
    return server.call("session.metrics", id=session["id"])["steps"]


def test_a_job_becomes_a_session_with_its_metrics_log_and_ending(server, start_job):
    job = start_job()
    job.link.send(metrics(0, 3))  # Perhaps before the welcome.
    output.say("a line for the log \x1b[2J")
    output.say("the link holds a token", secret=True)
    session = ended(server, job, exit_status=1, message="it broke", step=3)
    assert (session["name"], session["state"], session["exit_status"]) == ("linked", "failed", 1)
    assert steps_of(server, session) == [0, 1, 2]
    log = str(server.call("session.log", id=session["id"]))
    assert r"a line for the log \\x1b[2J" in log
    assert "token" not in log


def test_a_request_waits_for_the_job_and_gets_its_answer(server, start_job):
    job = start_job()
    reply = server.client().send("session.command", id=job.attached(), line="set")
    request = job.link.next(PATIENCE)
    assert request.kind == "list_hyperparameters"
    values = pb.Hyperparameters(values=[pb.Score(name="momentum", value=0.5)])
    job.link.answer(request, pb.ProbeMessage(hyperparameters=values))
    assert "momentum" in reply()["text"]


def test_a_fault_in_serving_a_request_fails_only_that_request(server, start_job, capsys):
    job = start_job()
    job.route = lambda request: 1 / 0
    for _ in range(2):
        with pytest.raises(RpcError, match="probe failed"):
            server.call("session.command", id=job.attached(), line="set")
    assert capsys.readouterr().err.count("ZeroDivisionError") == 1
    assert ended(server, job)["state"] == "finished"


def test_a_request_that_the_job_never_reaches_is_refused_at_its_end(server, start_job):
    job = start_job()
    reply = server.client().send("session.command", id=job.attached(), line="set")
    wait_until(lambda: job.link.inbox)
    ended(server, job)
    with pytest.raises(RpcError, match="has ended"):
        reply()


def test_records_outlast_a_crash_of_the_server(server, start_job):
    job = start_job()
    first = job.attached()
    server.stop(signal.SIGKILL)
    job.link.send(metrics(0, 5))
    server.start()
    assert job.attached(2) == first
    job.link.send(metrics(5))
    assert steps_of(server, ended(server, job)) == list(range(6))


def test_records_that_were_lost_on_the_way_are_sent_again(server, start_job, start_relay):
    relay = start_relay()
    job = start_job(f"http://127.0.0.1:{relay.port}")
    job.attached()
    relay.is_frozen = True
    job.link.send(metrics(0, 2))
    wait_until(lambda: job.link._outbox.unacknowledged)
    relay.cut()
    relay.is_frozen = False
    job.link.send(metrics(2))
    assert steps_of(server, ended(server, job)) == [0, 1, 2]


def test_a_silent_server_is_hung_up_on_and_a_quiet_one_is_not(start_job, start_relay, monkeypatch):
    monkeypatch.setattr(connection, "PING_SECONDS", 0.01)
    pings, ping = [], connection.websocket.WebSocket.ping
    monkeypatch.setattr(connection.websocket.WebSocket, "ping", lambda socket: pings.append(ping(socket)))
    relay = start_relay()
    job = start_job(f"http://127.0.0.1:{relay.port}")
    wait_until(lambda: len(pings) >= 2, "a ping that follows a pong")
    assert (job.welcomes, job.link.state) == (1, State.ATTACHED)
    relay.is_frozen = True
    monkeypatch.setattr(connection, "SILENCE_SECONDS", 0.1)
    wait_until(lambda: len(relay.heads) > 1, "another dial")


def test_a_frozen_server_holds_up_neither_a_step_nor_the_exit(server, start_job, capsys):
    job = start_job()
    job.attached()
    server.process.send_signal(signal.SIGSTOP)
    try:
        for first in range(0, 1_000_000, 10_000):
            job.link.send(metrics(first, 10_000))
        job.link.close(pb.Goodbye(), timeout=0.05)
    finally:
        server.process.send_signal(signal.SIGCONT)
    errors = capsys.readouterr().err
    assert "did not answer in time" in errors
    assert "steps were dropped" in errors


def test_the_outbox_drops_the_oldest_metrics_and_no_other_record():
    box = outbox.Outbox()
    box.add(pb.ProbeMessage(warning=pb.Warning(rule="spike")))
    for first in range(0, 400_000, 1000):
        box.add(metrics(first, 1000))
        assert box.kept_bytes <= outbox.KEPT_BYTES
    sent = [pb.ProbeMessage.FromString(box.take(pb.ProbeMessage())) for _ in range(len(box.waiting))]
    assert [message.sequence for message in sent] == list(range(1, len(sent) + 1))
    assert sent[0].warning.rule == "spike"
    assert 0 < sent[1].metrics.dropped == sent[1].metrics.steps[0]
    assert sent[-1].metrics.steps[-1] == 399_999
    box.acknowledge(len(sent))
    assert box.kept_bytes == 0


def test_an_absent_server_costs_one_warning_and_is_joined_later(server, start_job, capsys):
    server.stop()
    job = start_job()
    wait_until(lambda: job.link._failed_dials >= 3)
    assert job.link.first_outcome() is State.AWAY
    server.start()
    job.attached()
    warning, news = capsys.readouterr().err.splitlines()
    assert f"cannot reach 127.0.0.1:{server.port}: connection refused. Training goes on" in warning
    assert "attached to" in news


def test_a_wrong_token_is_told_once(start_job, capsys):
    job = start_job(token="wrong")
    wait_until(lambda: job.link._failed_dials >= 2)
    assert job.link.state is State.REFUSED
    job.link.close(pb.Goodbye(), timeout=PATIENCE)
    (warning,) = capsys.readouterr().err.splitlines()
    assert "it refused the token" in warning


@pytest.mark.parametrize(
    "answer", ["HTTP/1.1 302 Found\r\nLocation: {}\r\n\r\n", "SSH-2.0\r\n", "HTTP/1.1 404 No\r\n\r\n"]
)
def test_what_is_no_server_costs_one_warning_and_no_redirect_is_followed(
    server, start_job, start_relay, capsys, answer
):
    relay = start_relay(answer=answer.format(f"ws://127.0.0.1:{server.port}/probe").encode())
    start_job(f"http://127.0.0.1:{relay.port}")
    wait_until(lambda: len(relay.heads) >= 3)
    (warning,) = capsys.readouterr().err.splitlines()
    assert "cannot reach" in warning
    assert server.call("session.list")["sessions"] == []


def test_tls_is_checked(server, start_job, start_relay, tls, monkeypatch, capsys):
    relay = start_relay(tls=tls)
    job = start_job(f"https://localhost:{relay.port}/tools/trainstop/")
    wait_until(lambda: job.link._failed_dials)
    assert "certificate is not trusted" in capsys.readouterr().err
    monkeypatch.setenv("SSL_CERT_FILE", tls.file)
    job.attached()
    assert relay.heads[0].startswith(b"GET /tools/trainstop/probe ")
    job.link.send(metrics(0, 900))
    assert ended(server, job, step=900)["step"] == 900


def test_a_proxy_is_used_with_its_password(server, start_job, start_relay, tls, monkeypatch):
    relay = start_relay(tls=tls)
    monkeypatch.setenv("SSL_CERT_FILE", tls.file)
    monkeypatch.setenv("https_proxy", f"http://me:p%40ss@127.0.0.1:{relay.port}")
    monkeypatch.setenv("no_proxy", "")
    job = start_job("https://server.invalid")
    job.attached()
    assert relay.heads[0].startswith(b"CONNECT server.invalid:443 ")
    assert base64.b64encode(b"me:p@ss") in relay.heads[0]
    assert server.token.encode() not in relay.heads[0]
    assert ended(server, job)["state"] == "finished"


@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_a_forked_child_does_not_inherit_the_link(server, start_job):
    job = start_job()
    job.attached()
    descriptor = job.link._connection._socket.fileno()
    with job.link.lock:
        child = os.fork()
        if child == 0:
            try:
                job.link.send(metrics(100))
                job.link.close(pb.Goodbye(exit_status=1))
                os.fstat(descriptor)
            except OSError:
                os._exit(0)
            finally:
                os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    job.link.send(metrics(0))
    session = ended(server, job)
    assert (session["state"], job.welcomes, steps_of(server, session)) == ("finished", 1, [0])
