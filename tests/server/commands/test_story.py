"""The first thing that a new user does, on the real Fashion-MNIST files, with nothing but curl."""

import json
import subprocess

import numpy as np
import pytest


@pytest.fixture
def curl(server):
    def call(method, **params):
        request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        command = ["curl", "--silent", "--show-error", "--noproxy", "*", f"{server.url}/api"]
        command += ["--header", f"Authorization: Bearer {server.token}", "--data", request]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    return call


def test_the_first_nan_is_found_while_the_weights_are_still_finite(curl):
    session = curl("session.create", spec="examples/debug_mnist.json", paused=True)["result"]["id"]
    assert curl("session.wait", id=session, timeout=120)["result"]["state"] == "paused"

    def command(line):
        answer = curl("session.command", id=session, line=line)
        assert "result" in answer, answer
        return answer["result"]

    first_run = "run #1: 1 fetch (accuracy/accuracy/Mean:0); 2 feeds"
    assert command("run_info")["text"].startswith(f"--- run-start: {first_run} ---\n")

    listed = command("run")
    assert listed["text"].startswith(f"--- run-end: {first_run} ---\n")
    [link] = [span for line in listed["rich"] for span in line if span["text"] == "Softmax:0"]
    softmax = command(link["command"])
    assert softmax["data"]["shape"] == [10000, 10]
    assert "values" not in softmax["data"]
    assert "shape=(10000, 10), dtype=float32)" in softmax["text"]
    assert np.sum(command("pt Softmax:0[-3:]")["data"]["values"], axis=1) == pytest.approx(
        [1, 1, 1], abs=1e-5
    )

    found = command("run -f has_inf_or_nan")
    incident = found["data"]["session"]["incident"]
    assert found["data"]["tensors"][0]["name"] == incident["tensor"] == "cross_entropy/Log:0"
    assert all(tensor["matched"] for tensor in found["data"]["tensors"])
    assert incident["summary"] in found["text"]

    weights = command("pt -a hidden/weights/Variable:0")["data"]
    assert np.shape(weights["values"]) == (784, 500)
    assert np.isfinite(np.array(weights["values"], dtype=np.float32)).all()

    for line in ["run", "continue"]:
        refusal = curl("session.command", id=session, line=line)["error"]["message"]
        assert "skip" in refusal
        assert "stop" in refusal
    assert command("stop")["data"]["session"]["exit_status"] == 3
