"""For the browser's tests: a job that puts its argument in every name and text, and stays paused."""

import os
import sys
import threading

import numpy as np
import websocket
from fake_probe import FakeProbe


class Server:
    def websocket(self, path, **options):
        address = os.environ["TRAINSTOP_URL"].replace("http", "ws", 1) + path
        header = {"Authorization": f"Bearer {os.environ['TRAINSTOP_TOKEN']}"}
        return websocket.create_connection(address, header=header, http_no_proxy=["*"], **options)


class MarkupProbe(FakeProbe):
    def send(self, **fields):
        if graph := fields.get("graph"):
            for node in graph["nodes"]:
                node.update(op=TEXT, file=f"{TEXT}.py", line=1, attributes=[{"key": TEXT, "value": TEXT}])
            graph["sources"] = [{"path": f"{TEXT}.py", "text": f"y = {TEXT}\n", "problem": TEXT}]
        super().send(log=f"{TEXT}\n", **fields)


if __name__ == "__main__":
    TEXT = sys.argv[1]
    probe = MarkupProbe(Server(), name=TEXT, host=TEXT)
    probe.report(1, [0, 1], **{"loss": [2, 1], TEXT: [3, 4]})
    probe.hold({TEXT: np.float32([[1, np.nan], [3, 4]])})
    probe.serve()
    threading.Event().wait()
