"""-w and >, the export folder, and the route that serves it."""

import io
import json
import resource
import signal
import socket
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urljoin

import numpy as np
import pytest
from conftest import PATIENCE, RpcError, needs_pipelining, wait_until
from fake_probe import DTYPES, FakeProbe

MIB = 1 << 20


@pytest.fixture
def server(start_server):
    """It keeps no stops, so every read that a job sees is the test's own."""
    return start_server("serve", "--port", 0, "--dump-quota", 0)


class Job:
    """A fake job that is held with these arrays."""

    def __init__(self, server, serve=True, run=None, **arrays):
        self.server = server
        self.probe = FakeProbe(server, stop_id=1)
        self.probe.hold(arrays, run=run or {"number": 1})
        assert server.call("session.wait", id=self.probe.session_id)["state"] == "paused"
        if serve:
            self.probe.serve()

    def send(self, line):
        return self.server.client().send("session.command", id=self.probe.session_id, line=line)

    def __call__(self, line):
        return self.server.call("session.command", id=self.probe.session_id, line=line)

    def save(self, line):
        return self(line)["data"]["export"]

    def refusal(self, line):
        with pytest.raises(RpcError) as caught:
            self(line)
        return caught.value


def get(server, url, method="GET"):
    return server.request(method, url, headers={"Authorization": f"Bearer {server.token}"})


def fetch(server, export):
    response = get(server, export["url"])
    assert response.status == 200, response.body
    assert response.body == Path(export["path"]).read_bytes()
    assert len(response.body) == export["bytes"]
    return response.body


def assert_same_bits(body, expected):
    loaded = np.load(io.BytesIO(body))
    assert (loaded.dtype, loaded.shape) == (expected.dtype, expected.shape)
    assert loaded.tobytes() == expected.tobytes()


def folder_contents(server):
    return sorted(path.name for path in (server.data_dir / "exports").glob("*/*"))


def open_download(server, url, then=b""):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=PATIENCE)
    head = f"GET {url} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {server.token}\r\n\r\n"
    connection.sendall(head.encode() + then)
    return connection


def open_exports(server):
    links = [link.resolve() for link in Path(f"/proc/{server.process.pid}/fd").iterdir()]
    return [link for link in links if server.data_dir / "exports" in link.parents]


def test_np_load_reads_every_dtype_and_shape_bit_for_bit(server):
    random = np.random.default_rng(0)
    arrays = {}
    for dtype in map(np.dtype, DTYPES):
        for shape in [(), (0,), (3, 0, 2), (7,), (4, 5), (1,) * 12]:
            noise = random.integers(
                2 if dtype.kind == "b" else 256, size=(*shape, dtype.itemsize), dtype=np.uint8
            )
            arrays[f"t{len(arrays)}"] = noise.view(dtype).reshape(shape)
    arrays["odd"] = np.array([0x7FC01234, 0xFF800000, 0x80000000, 1], np.uint32).view(np.float32)
    job = Job(server, **arrays)
    for name, array in arrays.items():
        assert_same_bits(fetch(server, job.save(f"pt {name} -w out.npy")), array)


def test_a_slice_is_saved_in_its_own_shape(server):
    a = np.arange(60, dtype=np.int32).reshape(3, 4, 5)
    job = Job(server, a=a)
    for text, part in {"[1,2,3]": a[1, 2, 3], "[::-1,None,1]": a[::-1, None, 1], "[5:]": a[5:]}.items():
        assert_same_bits(fetch(server, job.save(f"pt a{text} -w part.npy")), part)


def test_a_large_tensor_is_saved_whole_and_not_printed_whole(server):
    big = np.arange(1_200_003, dtype=np.float32)
    job = Job(server, big=big, small=big[:3000])
    reply = job("pt -a big -w big.npy")
    assert_same_bits(fetch(server, reply["data"]["export"]), big)
    assert len(json.dumps(reply)) < 10_000
    assert len(job("pt -a small -w small.npy")["data"]["values"]) == 3000


def test_a_feed_and_the_result_of_eval_are_saved_too(server):
    job = Job(server, run={"number": 1, "feeds": ["a:0"]}, a=np.arange(6, dtype=np.int16).reshape(2, 3))
    (a,) = job.probe.arrays
    assert_same_bits(fetch(server, job.save("pf a[1] -w a.npy")), a[1])
    assert_same_bits(fetch(server, job.save("eval -a '`a:0`.T / 2' -w a.npy")), a.T / 2)


def test_only_the_base_name_is_used(server, tmp_path):
    job = Job(server, a=[1.0])
    wanted = tmp_path / "mine.npy"
    for typed, name in {
        str(wanted): "mine.npy",
        "../../server.json": "server.json",
        "C:\\runs\\w.npy": "w.npy",
        "a b?c#d%2f+é;.npy": "a b?c#d%2f+é;.npy",
        "...": "...",
        "x" * 255: "x" * 255,
    }.items():
        data = job(f"pt a -w '{typed}'")["data"]
        export, path = data["export"], Path(data["path"])
        assert (export["requested"], export["name"], path.name) == (typed, name, name)
        assert path.parents[1] == server.data_dir / "exports"
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        assert urljoin(server.url, data["url"]) == server.url + data["url"]
        assert_same_bits(fetch(server, export), np.array([1.0]))
    assert not wanted.exists()


def test_a_path_that_names_no_file_is_refused_before_the_command_runs(server):
    job = Job(server, a=[1.0])
    for typed in ["", ".", "..", "a/..", "a/", "/", "a\\..", "a\tb", "a\x1b[2J", "a\x9b", "x" * 256]:
        for line in [f"pt a -w '{typed}'", f"run > '{typed}'"]:
            assert job.refusal(line).status in ("invalid", "limit"), line
    assert folder_contents(server) == []
    assert not any(request.HasField("resume") for request in job.probe.requests)


def test_two_sessions_that_use_one_name_at_once_each_get_their_own_file(server):
    arrays = [np.full(50_000, i, np.int32) for i in range(2)]
    jobs = [Job(server, a=array) for array in arrays]
    with ThreadPoolExecutor(8) as pool:
        exports = list(pool.map(lambda i: jobs[i % 2].save("pt a -w same.npy"), range(8)))
    for i, export in enumerate(exports):
        assert_same_bits(fetch(server, export), arrays[i % 2])


def test_redirection_saves_the_text_also_beside_an_array_and_at_the_next_stop(server):
    job = Job(server, a=[1.0, 2.0])
    assert fetch(server, job.save("lt > list.txt")).decode() == job("lt")["text"] + "\n"
    both = job("pt a -w a.npy > a.txt")["data"]
    assert both["path"].endswith("a.npy")
    assert b"array([1., 2.])" in fetch(server, both["text_export"])

    moving = Job(server, serve=False, a=[1.0])
    result = moving.send("run > run.txt")
    moving.probe.answer(moving.probe.expect("resume"))
    moving.probe.hold({"later": [2.0]}, id=2)
    assert b"later:0" in fetch(server, result()["data"]["export"])


def test_the_route_needs_the_token_and_serves_nothing_but_exports(server):
    url = Job(server, a=[1.0]).save("pt a -w 'é \".html'")["url"]
    assert server.request("GET", url).status == 401
    assert server.request("GET", f"{url}?token={server.token}").status == 401
    assert get(server, url, "DELETE").status == 405
    folder = url.rsplit("/", 1)[0]
    for other in ["/exports/", f"/exports/{'0' * 16}/a", f"{folder}.part/a", "/exports/..%2fserver.json"]:
        assert get(server, other).status == 404, other
    assert server.token.encode() not in get(server, f"{folder}/../../server.json").body

    response = get(server, url, "HEAD")
    assert (response.status, response.getheader("Content-Length")) == (200, "136")
    assert response.getheader("Content-Type") == "application/octet-stream"
    assert response.getheader("Content-Disposition") == "attachment; filename*=UTF-8''%C3%A9%20%22.html"
    assert response.getheader("X-Content-Type-Options") == "nosniff"
    assert response.getheader("Cache-Control") == "no-store"


def test_a_download_that_is_not_read_holds_up_nobody_and_its_end_frees_the_file(server):
    job = Job(server, a=np.zeros(2 * MIB))
    export = job.save("pt a -w a.npy")
    with open_download(server, export["url"]) as stalled:
        assert stalled.recv(12) == b"HTTP/1.1 200"
        fetch(server, export)
        assert open_exports(server)
    wait_until(lambda: not open_exports(server), "the file to be closed")


@needs_pipelining
def test_a_second_request_on_a_download_s_connection_does_not_spoil_the_first(server):
    export = Job(server, a=np.arange(100_000)).save("pt a -w a.npy")
    with open_download(
        server, export["url"], then=b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"
    ) as connection:
        received = connection.makefile("rb").read()
    assert received.split(b"\r\n\r\n", 1)[1] == Path(export["path"]).read_bytes()


def test_the_oldest_files_make_room_also_after_a_restart(start_server):
    server = start_server("serve", "--port", 0, "--export-quota", "1MiB")
    job = Job(server, a=np.zeros(50_000), huge=np.zeros(200_000))
    first, _, third = (job.save(f"pt a -w {number}.npy") for number in (1, 2, 3))
    assert folder_contents(server) == ["2.npy", "3.npy"]
    assert b"export it again" in get(server, first["url"]).body
    assert "--export-quota" in job.refusal("pt huge -w huge.npy").message
    assert folder_contents(server) == ["2.npy", "3.npy"]

    server.restart()
    fetch(server, third)
    Job(server, a=np.zeros(100_000)).save("pt a -w 4.npy")
    assert folder_contents(server) == ["4.npy"]


@pytest.mark.parametrize("size", ["0", "-1G", "nan", "1e30", "8 apples", "GiB", "1iB"])
def test_a_quota_that_is_no_size_is_wrong_usage(trainstop, size):
    finished = trainstop("serve", f"--export-quota={size}")
    assert finished.returncode == 2
    assert "such as 500MiB" in finished.stderr


def test_a_disk_without_room_gives_a_clear_error_and_no_file(server):
    job = Job(server, a=np.zeros(MIB))
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (4 * MIB, 4 * MIB))
    message = job.refusal("pt a -w a.npy").message
    assert "cannot export a.npy" in message
    assert "File too large" in message
    assert list((server.data_dir / "exports").iterdir()) == []
    fetch(server, job.save("pt a[:10] -w a.npy"))


@pytest.mark.parametrize("victim", ["job", "server"])
def test_a_death_in_the_middle_leaves_no_file(server, victim):
    job = Job(server, serve=False, a=np.zeros(MIB // 4))
    result = job.send("pt a -w a.npy")
    while (request := job.probe.expect("read")).read.count < 1000:
        job.probe.answer(request)
    assert folder_contents(server) == ["a.npy"]
    if victim == "server":
        server.restart(signal.SIGKILL)
    else:
        job.probe.vanish()
        with pytest.raises(RpcError, match=r"cannot export a\.npy"):
            result()
    assert list((server.data_dir / "exports").iterdir()) == []
