"""Random expressions give NumPy's dtype, shape and values, and fail where it fails.

EVAL_SEEDS=200 pytest --timeout 0 tries more of them.
"""

import json
import os

import numpy as np
import pytest
from console_driver import Console
from fake_probe import FakeProbe
from random_expressions import Generator, random_tensors

SEEDS = int(os.environ.get("EVAL_SEEDS", "3"))
TOLERANCES = {"float16": 1e-2, "float32": 2e-5, "float64": 1e-10}


def check_array(data, expected, is_exact):
    assert (data["dtype"], tuple(data["shape"])) == (expected.dtype.name, expected.shape)
    values = np.array(data["values"], dtype=expected.dtype).reshape(expected.shape)
    if is_exact or expected.dtype.kind != "f":
        np.testing.assert_array_equal(values, expected)
    else:
        tolerance = TOLERANCES[expected.dtype.name]
        np.testing.assert_allclose(values, expected, rtol=tolerance, atol=tolerance)


def check(data, expected, is_exact):
    if "items" in data:
        assert isinstance(expected, tuple | list)
        for item, expected_item in zip(data["items"], expected, strict=True):
            check(item, expected_item, is_exact)
    elif isinstance(expected, np.dtype):
        assert (data["type"], data["values"]) == ("dtype", expected.name)
    else:
        is_numpys = isinstance(expected, np.ndarray | np.generic)
        assert data["type"] == ("ndarray" if is_numpys else type(expected).__name__)
        check_array(data, np.asarray(expected), is_exact)


def fault_of(case, reply):
    if isinstance(case.expected, Exception) != ("error" in reply):
        return reply["error"]["message"] if "error" in reply else "it did not fail"
    try:
        if "result" in reply:
            check(reply["result"]["data"], case.expected, case.is_exact)
    except AssertionError as error:
        return str(error)
    return None


def brief(thing):
    return " ".join(str(thing).split())[:200]


def evaluate(socket, session, text):
    """Without the check against the schema, which takes far longer than the command."""
    params = {"id": session, "line": f'eval -a "{text}"'}
    socket.send(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "session.command", "params": params}))
    return json.loads(socket.recv())


@pytest.mark.arithmetic
def test_every_function_and_operator_agrees_with_numpy(start_server):
    server = start_server("serve", "--port", 0, "--dump-quota", 0)
    socket = server.websocket()
    faults, computed = [], set()
    for seed in range(SEEDS):
        tensors = random_tensors(seed)
        probe = FakeProbe(server)
        probe.hold(tensors)
        console = Console(server, probe.serve().session_id)
        generator = Generator(seed, tensors)
        for case in generator.round():
            reply = evaluate(socket, console.session, case.text)
            if "result" in reply:
                computed.add(case.function)
            if fault := fault_of(case, reply):
                faults.append(
                    f"seed {seed}: {case.text} of {case.subject}: {brief(fault)} != {brief(case.expected)}"
                )
    assert not faults, "\n".join(faults)
    assert computed - {None} == set(console("eval dir()")["data"]["values"])
