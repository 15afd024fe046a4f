"""A probe written from protocol/probe.proto alone, which says what a test tells it to, however wrong."""

import functools
import subprocess
import tempfile
import threading
import uuid
from pathlib import Path

import numpy as np
import websocket
from google.protobuf import descriptor_pb2, message_factory

ROOT = Path(__file__).resolve().parents[2]
DTYPES = {"float32": 1, "uint8": 2, "int32": 6, "int64": 7, "bool": 9, "float64": 11}
DTYPES.update(int8=3, uint16=4, int16=5, float16=10, uint32=12, uint64=13)
BFLOAT16 = 16
CAPABILITIES = ["pause", "watch", "read", "filter", "guard"]


@functools.lru_cache(maxsize=None)
def message_class(name):
    with tempfile.NamedTemporaryFile() as out:
        command = ["protoc", f"--descriptor_set_out={out.name}", "protocol/probe.proto"]
        subprocess.run(command, cwd=ROOT, check=True)
        files = descriptor_pb2.FileDescriptorSet.FromString(out.read()).file
    return message_factory.GetMessages(files)[f"tstop.{name}"]


def summarize(values):
    values = np.asarray(values, dtype=np.float64)
    finite = values[np.isfinite(values)]
    tests = {"nan": np.isnan, "positive_inf": np.isposinf, "negative_inf": np.isneginf}
    moments = {"min": np.min, "max": np.max, "mean": np.mean, "variance": np.var}
    with np.errstate(all="ignore"):
        return {
            "count": values.size,
            "negative": int((finite < 0).sum()),
            "zero": int((finite == 0).sum()),
            **{name: int(test(values).sum()) for name, test in tests.items()},
            **{name: float(moment(finite)) if finite.size else np.nan for name, moment in moments.items()},
        }


class FakeProbe:
    """It connects at once. Keywords override the fields of its Hello, which `greet=False` holds back."""

    def __init__(self, server, job_id=None, rank=0, greet=True, **hello):
        self.job_id = uuid.uuid4().hex if job_id is None else job_id
        self.rank = rank
        self.hello = {
            "protocol_version": 1,
            "name": "fake",
            "framework": "fake",
            "capabilities": CAPABILITIES,
            "filters": ["has_inf_or_nan"],
            "ranks": 1,
            **hello,
        }
        self.arrays, self.requests, self.as_bfloat16 = [], [], False
        self.socket = server.websocket("/probe", subprotocols=["trainstop.probe"])
        if greet:
            self.send(hello=self.hello)
            self.welcome = self.expect("welcome").welcome
            self.session_id = self.welcome.session_id

    def pack(self, **fields):
        return message_class("ProbeMessage")(
            **{"job_id": self.job_id, "rank": self.rank, **fields}
        ).SerializeToString()

    def send(self, **fields):
        self.socket.send_binary(self.pack(**fields))

    def receive(self):
        """The next message, or None once the server has closed the connection."""
        try:
            frame = self.socket.recv()
        except (websocket.WebSocketConnectionClosedException, OSError):
            return None
        return message_class("ServerMessage").FromString(frame) if frame else None

    def expect(self, body):
        """Passes over Acks and Extends, unless it is asked for one."""
        while True:
            message = self.receive()
            assert message is not None, f"the connection closed before a {body} came"
            if message.WhichOneof("body") == body:
                return message
            assert message.WhichOneof("body") in ("ack", "extend"), message

    def report(self, sequence, steps, **series):
        """Sends metrics, and waits until they are acknowledged."""
        columns = [{"name": name, "values": values} for name, values in series.items()]
        self.send(sequence=sequence, metrics={"steps": steps, "times": steps, "series": columns})
        while self.expect("ack").ack.sequence < sequence:
            pass

    def hold(self, arrays, as_bfloat16=False, **stop):
        """Stops with a node for each of `arrays`, a dict by name. Keywords override the Stop's fields.
        With `as_bfloat16` they are float32, and only the upper half of each element is sent."""
        self.as_bfloat16 = as_bfloat16
        run = {"number": 1, "is_training": True, "fetches": ["train"]}
        stop = {"id": 1, "reason": "RUN", "graph_id": 1, "computed": True, "run": run, **stop}
        self.arrays = [np.asarray(array) for array in arrays.values()]
        tensors = [
            {
                "node": i,
                "dtype": BFLOAT16 if as_bfloat16 else DTYPES[a.dtype.name],
                "shape": a.shape,
                "summary": summarize(a),
                "in_run": True,
            }
            for i, a in enumerate(self.arrays)
        ]
        self.send(graph={"id": 1, "nodes": [{"name": name, "op": "Fake", "outputs": 1} for name in arrays]})
        self.send(summaries={"stop_id": stop["id"], "tensors": tensors})
        self.send(stop=stop)

    def cut(self, part):
        axes = [axis.start + axis.step * np.arange(axis.count) for axis in part.ranges]
        return self.arrays[part.tensor][np.ix_(*axes)].ravel()

    def answer(self, request):
        body = request.WhichOneof("body")
        if body == "read":
            values = self.cut(request.read.slice)[request.read.first :][: request.read.count]
            if self.as_bfloat16:
                values = values.view(np.uint16)[1::2]
            self.send(command_id=request.command_id, chunk={"data": values.tobytes()})
        elif body == "summarize":
            self.send(command_id=request.command_id, summary=summarize(self.cut(request.summarize.slice)))
        elif request.command_id:
            self.send(command_id=request.command_id, done={})

    def serve(self):
        """From now on a thread answers every request, and lists it in `requests`."""

        def run():
            try:
                while (request := self.receive()) is not None:
                    self.requests.append(request)
                    self.answer(request)
            except (websocket.WebSocketException, OSError):
                pass  # The test is over.

        threading.Thread(target=run, daemon=True).start()
        return self

    def vanish(self):
        """As a killed job does."""
        self.socket.abort()
        self.socket.shutdown()
