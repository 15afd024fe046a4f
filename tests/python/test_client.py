"""trainstop.connect(), against the real server."""

import http.server
import re
import signal
import threading

import numpy as np
import pytest
from conftest import PATIENCE, ROOT
from fake_probe import DTYPES, FakeProbe

import trainstop as package
from trainstop.client import Error, quote

BAD_RECORD = "examples/faults/bad_record.json"
MARKUP = '<script>alert("x")</script>\x1b[2J'


def assert_same(found, expected):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(found, expected)


@pytest.fixture(autouse=True)
def no_server_of_the_machine(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    for name in "TRAINSTOP_URL", "TRAINSTOP_TOKEN", "TRAINSTOP_SERVER_FILE":
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def client(server):
    return package.connect(server.url, server.token, who="tester")


def holding(server, client, arrays, **options):
    probe = FakeProbe(server, stop_id=1, name=options.pop("name", "fake")).serve()
    probe.hold(arrays, **options)
    return client.session(probe.session_id).wait(PATIENCE)


def refusal(call, *arguments, **keywords):
    with pytest.raises(Error) as caught:
        call(*arguments, **keywords)
    return caught.value


def test_it_finds_the_server_in_each_way(server, monkeypatch, tmp_path):
    assert package.connect(f"{server.url}/#token={server.token}&session=x").url == server.url
    assert package.connect(f"127.0.0.1:{server.port}", server.token).url == server.url
    assert package.connect(data_dir=server.data_dir).url == server.url
    assert "trainstop serve" in str(refusal(package.connect))

    (tmp_path / "state").mkdir()
    (tmp_path / "state/trainstop").symlink_to(server.data_dir)
    assert package.connect().url == package.connect(server.url).url == server.url
    assert "TOKEN is not set" in str(refusal(package.connect, f"http://localhost:{server.port}"))

    monkeypatch.setenv("TRAINSTOP_URL", server.url)
    monkeypatch.setenv("TRAINSTOP_TOKEN", "wrong")
    assert refusal(package.connect).status == "denied"


def test_a_server_that_has_gone_is_unavailable(server, client):
    server.stop()
    error = refusal(client.sessions)
    assert (error.status, server.url in str(error)) == ("unavailable", True)


def test_another_kind_of_server_is_named_and_its_redirect_not_followed():
    paths = []

    class Redirecting(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            paths.append(self.path)
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(302)
            self.send_header("Location", "/login")
            self.end_headers()

        do_GET = do_POST

    with http.server.HTTPServer(("127.0.0.1", 0), Redirecting) as other:
        threading.Thread(target=other.serve_forever, args=[0.01], daemon=True).start()
        assert "HTTP 302" in str(refusal(package.connect, f"127.0.0.1:{other.server_port}", "token"))
        other.shutdown()
    assert paths == ["/api"]


def test_a_job_goes_from_its_incident_to_its_end(client, tmp_path):
    job = client.create(ROOT / BAD_RECORD, name="readings").wait()
    assert job.is_held
    assert (job.incident.phase, len(job.incident.samples), len(job.incident.records)) == ("input", 1, 1)
    assert job.id == client.session("readings").id == client.sessions()[0].id

    first = job.tensors(filter="has_inf_or_nan")[0]
    assert first.non_finite == np.count_nonzero(~np.isfinite(job.tensor(first.name))) == 1
    refused = refusal(job.command, "continue")
    assert (refused.status, "skip" in refused.commands) == ("state", True)

    opened = client.open(job.bundle(tmp_path / "held.tsbundle"))
    np.testing.assert_array_equal(opened.tensor(first.name), job.tensor(first.name))

    held_at = job.stop.id
    job.command("skip records")
    assert not job.is_held
    assert refusal(job.command, "continue", if_stop=held_at).status == "state"
    np.testing.assert_array_equal(opened.tensor(first.name), job.tensor(first.name, stop=held_at))
    assert "tester" in job.command("journal").text
    job.command("continue")
    assert (job.state, job.exit_status) == ("finished", 0)
    metrics = job.metrics()
    assert metrics["step"].tolist() == list(range(job.step))
    assert np.isfinite(metrics["loss"]).all()

    job.delete()
    assert refusal(client.session, job.id).status == "not_found"


@pytest.mark.filterwarnings("ignore:invalid value")  # Random bits hold signalling NaNs.
@pytest.mark.parametrize("size", [0, 6, 5000])
def test_tensors_arrive_with_the_same_bits(server, client, size):
    random = np.random.default_rng(size)
    arrays = {name: random.integers(0, 256, (size, 8), np.uint8).view(name) for name in DTYPES}
    arrays["bool"] = random.random((size, 2)) < 0.5
    arrays["special"] = np.array([np.nan, np.inf, -np.inf, -0.0, 1e-45], np.float32)
    arrays["scalar"] = np.array(2**64 - 1, np.uint64)
    job = holding(server, client, arrays)
    for name, expected in arrays.items():
        found = job.tensor(f"{name}:0")
        assert_same(found, expected)
        assert found.flags.writeable
    assert np.signbit(job.tensor("special:0[3]"))
    assert_same(job.tensor("int16:0[::-1, 1]"), arrays["int16"][::-1, 1])


@pytest.mark.parametrize("size", [4, 4000])
def test_bfloat16_arrives_as_float32(server, client, size):
    values = (np.arange(0x3DCD, 0x3DCD + size, dtype=np.uint32) << 16).view(np.float32)
    job = holding(server, client, {"x": values}, as_bfloat16=True)
    assert_same(job.tensor("x:0"), values)


def test_eval_gives_what_numpy_would(server, client):
    x = np.arange(3000, dtype=np.float32)
    job = holding(server, client, {"x": x})
    assert job.eval("`x:0`.max() > 5") is np.True_
    assert (job.eval("`x:0`.shape"), job.eval("-1 / 4"), job.eval("float('inf')")) == ((3000,), -0.25, np.inf)
    assert (job.eval('\'a"b\' if 1 > 0 else "c"'), job.eval("None"), job.eval("['a', 1]")) == (
        'a"b',
        None,
        ["a", 1],
    )
    assert_same(job.eval("-`x:0`"), -x)
    for found, expected in zip(job.eval("np.histogram(`x:0`, 2000)"), np.histogram(x, 2000)):
        np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_files_are_written_where_they_were_asked_for(server, client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    job = holding(server, client, {"x": np.arange(3)})
    job.command(f"pt x:0 -w {quote(str(tmp_path / 'my x.npy'))} > x.txt")
    assert np.load("my x.npy").tolist() == [0, 1, 2]
    assert "array([0, 1, 2])" in (tmp_path / "x.txt").read_text()
    job.command("bundle")
    job.command("bundle")
    assert sorted(path.name for path in tmp_path.glob("*.tsbundle")) == [
        "incident-2.tsbundle",
        "incident.tsbundle",
    ]


def test_a_wait_ends_at_its_timeout(server, client):
    assert client.session(FakeProbe(server).session_id).wait(timeout=0.01).state == "running"


def test_events_begin_now_and_outlast_a_restart(server, client):
    earlier = client.create(BAD_RECORD, on_nan="stop").wait()
    events = client.events()
    assert events.next(timeout=0) is None
    server.stop(signal.SIGKILL)
    assert events.next(timeout=0.01) is None
    server.start()

    job = client.create(BAD_RECORD)
    incident = next(event for event in events if event.type == "incident")
    assert (incident.session, incident.cursor) == (job.id, events.cursor)
    assert next(client.events(after=0)).session == earlier.id
    assert next(client.events(after=incident.cursor - 1)) == incident


def test_what_a_job_wrote_stays_text_and_the_token_is_never_shown(server, client):
    incident = {"summary": MARKUP, "chain": [{"op": MARKUP, "tensor": "x:0", "file": MARKUP, "line": 1}]}
    arrays = {f"t{i}{MARKUP}": np.zeros(1) for i in range(100)}
    job = holding(server, client, arrays, name=MARKUP, reason="INCIDENT", incident=incident)
    for shown in job, job.incident, client.sessions(), job.tensors(), job.command("lt"):
        assert "&lt;script&gt;" in shown._repr_html_()
        assert "<script" not in shown._repr_html_()
        assert "\x1b" not in repr(shown)
        assert server.token not in repr(shown) + shown._repr_html_() + repr(client)
    assert "... 40 more" in repr(job.tensors())


def test_the_manuals_first_example_runs(server, monkeypatch):
    monkeypatch.setenv("TRAINSTOP_URL", server.url)
    monkeypatch.setenv("TRAINSTOP_TOKEN", server.token)
    names = {}
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/python-client.md").read_text(), re.S)[1], names)
    assert names["rows"].tolist() == np.flatnonzero((names["softmax"] == 0).any(axis=1)).tolist() != []
    assert names["job"].exit_status == 3
