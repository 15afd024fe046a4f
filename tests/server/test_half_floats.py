"""float16 and bfloat16, which only other frameworks' jobs hold, through every way of looking at a tensor."""

import base64

import numpy as np
import pytest
from fake_probe import FakeProbe

VALUES = [[1.5, -0.15625, 0], [np.inf, np.nan, 384]]


@pytest.fixture(params=["float16", "bfloat16"])
def dtype(request):
    return request.param


def hold(server, dtype, values):
    probe = FakeProbe(server, stop_id=1).serve()
    as_bfloat16 = dtype == "bfloat16"
    array = np.array(values, np.float32 if as_bfloat16 else dtype)
    probe.hold({"x": array}, as_bfloat16=as_bfloat16)
    assert server.call("session.wait", id=probe.session_id)["state"] == "paused"
    return probe.session_id


def command(server, session, line):
    return server.call("session.command", id=session, line=line)


def test_pt_prints_them_as_numpy_prints_float16(server, dtype):
    reply = command(server, hold(server, dtype, [1.5, -0.25, np.inf, 96]), "pt x:0")
    assert f"array([ 1.5 , -0.25,   inf, 96.  ], dtype={dtype})" in reply["text"]
    assert (reply["data"]["dtype"], reply["data"]["values"]) == (dtype, [1.5, -0.25, "Infinity", 96])


@pytest.mark.parametrize("line", ["pt x:0", "eval `x:0`", "eval `x:0` * 1"])
def test_an_export_has_the_same_values_in_a_dtype_that_numpy_knows(server, dtype, line):
    saved = np.load(command(server, hold(server, dtype, VALUES), f"{line} -w x.npy")["data"]["path"])
    assert saved.dtype == ("float32" if dtype == "bfloat16" else dtype)
    np.testing.assert_array_equal(saved, VALUES)


def test_a_large_bfloat16_export_is_widened_piece_by_piece(server):
    bits = np.random.default_rng(0).integers(0, 0x7F80, 1_300_000, np.uint32)
    values = (bits << 16).view(np.float32)
    saved = command(server, hold(server, "bfloat16", values), "pt x:0[::-1] -w x.npy")["data"]["path"]
    np.testing.assert_array_equal(np.load(saved), values[::-1])


@pytest.mark.parametrize(
    ("expression", "result_dtype", "expected"),
    [
        ("`x:0` + 1", "bfloat16", [4, 256]),
        ("np.sqrt(`x:0`)", "bfloat16", [1.734375, 16]),
        ("`x:0` + np.int8(1)", "bfloat16", [4, 256]),
        ("`x:0` + np.float16(1)", "float32", [4, 257]),
        ("`x:0` + np.int16(1)", "float32", [4, 257]),
        ("`x:0`.astype(np.float32) + 1", "float32", [4, 257]),
        ("`x:0` @ `x:0`", "bfloat16", 65536),
        ("np.nan_to_num(`x:0` / 0) == np.finfo(np.bfloat16).max", "bool", [True, True]),
    ],
)
def test_eval_rounds_bfloat16_as_pytorch_does(server, expression, result_dtype, expected):
    data = command(server, hold(server, "bfloat16", [3, 256]), f'eval "{expression}"')["data"]
    assert (data["dtype"], data["values"]) == (result_dtype, expected)


def test_the_viewer_and_a_bundle_read_them(server, dtype, tmp_path):
    live = hold(server, dtype, VALUES)
    bundle = tmp_path / "held.tsbundle"
    with open(command(server, live, "bundle -w held.tsbundle")["data"]["path"], "rb") as exported:
        bundle.write_bytes(exported.read())
    for session in live, server.call("session.open", path=str(bundle))["id"]:
        tile = server.call("tensor.tile", id=session, tensor="x:0", block=[1, 1])
        cells = np.frombuffer(base64.b64decode(tile["values"]), tile["dtype"])
        np.testing.assert_array_equal(cells, np.ravel(VALUES))
        assert command(server, session, "pt x:0[0]")["data"]["values"] == VALUES[0]
        assert command(server, session, "lt")["data"]["tensors"][0]["dtype"] == dtype
