"""Fixtures for tests of the real program, which $TRAINSTOP_BIN names."""

import http.client
import itertools
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import jsonschema
import pytest
import referencing
import websocket
from referencing.jsonschema import DRAFT7

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = Path(os.environ.get("TRAINSTOP_BIN", ROOT / "build/trainstop")).resolve()
PATIENCE = 90
SANITIZER_MARKS = ("Sanitizer", "runtime error:")
# Else a race goes unseen in a job that its test kills, since only an ordinary exit reports it in the status.
os.environ.setdefault("TSAN_OPTIONS", "halt_on_error=1")

# A shell's background job ignores SIGINT, and nohup SIGHUP. The programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)

needs_pipelining = pytest.mark.xfail(
    subprocess.run(["pkg-config", "--atleast-version=4.3", "libwebsockets"]).returncode == 0,
    reason="libwebsockets 4.3 stalls a connection that pipelines requests, and answers none of them",
    run=False,
)


def load_specs(folder):
    return {path.stem: json.loads(path.read_text()) for path in (ROOT / "protocol" / folder).glob("*.json")}


METHODS = load_specs("methods")
NOTIFICATIONS = {
    m["notifies"]["method"]: m["notifies"]["params"] for m in METHODS.values() if "notifies" in m
}


def closed(schema):
    """The same schema, but a field that it does not name is a fault too."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    copy = {key: closed(value) for key, value in schema.items()}
    return {"additionalProperties": False, **copy} if "properties" in copy else copy


SCHEMAS = referencing.Registry().with_resources(
    (name, DRAFT7.create_resource(closed(schema))) for name, schema in load_specs("schemas").items()
)


def abridged(value):
    """jsonschema is slow, so of a long list it gets only the two ends."""
    if isinstance(value, dict):
        return {key: abridged(item) for key, item in value.items()}
    if isinstance(value, list):
        return [abridged(item) for item in (value if len(value) <= 200 else value[:20] + value[-20:])]
    return value


def validate(value, schema):
    jsonschema.Draft7Validator(closed(schema), registry=SCHEMAS).validate(abridged(value))


def clean_environment(**extra):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("TRAINSTOP", "SSH_CONNECTION"))}
    return {**inherited, **{name: str(value) for name, value in extra.items()}}


def wait_until(condition, what="the condition"):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return value


class RpcError(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code, self.message, self.status = error["code"], error["message"], error["data"]["status"]
        self.commands = error["data"].get("commands", [])


def result_of(method, reply):
    if "error" in reply:
        raise RpcError(reply["error"])
    validate(reply["result"], METHODS[method]["result"])
    return reply["result"]


class Client:
    """A websocket at /api."""

    def __init__(self, socket):
        self.socket = socket
        self.ids = itertools.count(1)
        self.replies, self.notifications = {}, []

    def send(self, method, /, **params):
        """Starts a call, and returns a function that waits for its result."""
        number = next(self.ids)
        self.socket.send(json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}))

        def result():
            while number not in self.replies:
                self.receive()
            return result_of(method, self.replies.pop(number))

        return result

    def call(self, method, /, **params):
        return self.send(method, **params)()

    def receive(self):
        message = json.loads(self.socket.recv())
        if "id" in message:
            self.replies[message["id"]] = message
        else:
            validate(message["params"], NOTIFICATIONS[message["method"]])
            self.notifications.append(message)

    def notification(self):
        """The next one, as {"method", "params"}."""
        while not self.notifications:
            self.receive()
        return self.notifications.pop(0)


class Server:
    """`trainstop serve`, run in the repository's root, with the test's own folder allowed."""

    def __init__(self, folder, arguments, environment):
        self.data_dir = folder / "data"
        self.stdout, self.stderr = folder / "stdout", folder / "stderr"
        self.arguments = [*map(str, arguments), "--data-dir", str(self.data_dir)]
        self.environment = environment
        self.process = None
        self.sockets = []

    def start(self):
        with self.stdout.open("w") as out, self.stderr.open("a") as err:
            self.process = subprocess.Popen(
                [PROGRAM, *self.arguments], cwd=ROOT, env=self.environment, stdout=out, stderr=err
            )
        wait_until(lambda: self.stdout.read_text() or self.process.poll() is not None, "the server's link")
        if self.process.poll() is not None:
            self.process = None
            pytest.fail(f"the server did not start: {self.stderr.read_text()}")
        published = json.loads((self.data_dir / "server.json").read_text())
        self.url, self.token = published["url"], published["token"]
        self.port = int(self.url.rsplit(":", 1)[1])

    def stop(self, how=signal.SIGINT):
        """Fails the test unless the server ends cleanly. SIGKILL stands for a crash."""
        process, self.process = self.process, None
        process.send_signal(how)
        try:
            status = process.wait(PATIENCE)
        finally:
            process.kill()
        for log in [self.stderr, *self.data_dir.rglob("*.log")]:
            text = log.read_text(errors="replace")
            assert not any(mark in text for mark in SANITIZER_MARKS), text
        assert status == (-how if how == signal.SIGKILL else 0), self.stderr.read_text()

    def restart(self, how=signal.SIGINT):
        """It comes back with the same URL and token."""
        self.stop(how)
        self.start()

    def job_environment(self, **extra):
        """For a `trainstop train` that reports to this server."""
        return clean_environment(TRAINSTOP_URL=self.url, TRAINSTOP_TOKEN=self.token, **extra)

    def request(self, method, path, body=None, headers=None):
        """Plain HTTP, without the token. The response's bytes are in its `body`."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            response.body = response.read()
            return response
        finally:
            connection.close()

    def post(self, message, **headers):
        """Sends bytes as they are, and anything else as JSON."""
        body = message if isinstance(message, bytes) else json.dumps(message)
        return self.request("POST", "/api", body, {"Authorization": f"Bearer {self.token}", **headers})

    def call(self, method, /, **params):
        """Returns the result, once it has been held to the method's spec, or raises RpcError."""
        response = self.post({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        return result_of(method, json.loads(response.body))

    def websocket(self, path="/api", **options):
        """A plain websocket-client connection, which the fixture closes."""
        options.setdefault("header", {"Authorization": f"Bearer {self.token}"})
        address = f"ws://127.0.0.1:{self.port}{path}"
        socket = websocket.create_connection(
            address, timeout=PATIENCE, http_no_proxy=["127.0.0.1"], skip_utf8_validation=True, **options
        )
        self.sockets.append(socket)
        return socket

    def client(self):
        return Client(self.websocket())


@pytest.fixture
def start_server(tmp_path):
    """start_server(*arguments, **environment). Without arguments it is `serve` on any port."""
    servers = []

    def start(*arguments, **environment):
        folder = tmp_path / f"server{len(servers)}"
        folder.mkdir()
        arguments = arguments or ("serve", "--port", 0, "--allow-dir", tmp_path)
        servers.append(Server(folder, arguments, clean_environment(**environment)))
        servers[-1].start()
        return servers[-1]

    yield start
    for started in servers:
        for socket in started.sockets:
            socket.shutdown()
        if started.process:
            started.stop()


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def trainstop(tmp_path):
    """trainstop(*arguments, **environment) runs the program to its end, with a home folder of its own."""

    def run(*arguments, **environment):
        home = {"HOME": tmp_path / "home", "XDG_STATE_HOME": ""}
        finished = subprocess.run(
            [PROGRAM, *map(str, arguments)],
            cwd=ROOT,
            env=clean_environment(**{**home, **environment}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert not any(mark in finished.stderr for mark in SANITIZER_MARKS), finished.stderr
        return finished

    return run
