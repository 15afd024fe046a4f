"""The eval command: what it prints, what it reads, and what it refuses."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import ROOT, wait_until
from console_driver import Console
from fake_probe import FakeProbe

X = np.array([[0.5, -2, np.nan], [3, 0.1, 4]], np.float32)
WIDE = np.arange(600_000, dtype=np.int32).reshape(200, 3000)
PAGE = (ROOT / "docs/expressions.md").read_text()


@pytest.fixture
def probe(start_server):
    """Its server keeps no stops, so every read that it sees is the test's own."""
    server = start_server("serve", "--port", 0, "--dump-quota", 0)
    fake = FakeProbe(server)
    fake.hold({"layer/x": X, "wide": WIDE})
    fake.console = Console(server, fake.session_id)
    return fake


@pytest.fixture
def console(probe):
    return probe.serve().console


def saved(console, line):
    return np.load(console(line)["data"]["path"])


def test_an_array_gets_its_summary_and_other_values_read_as_in_python(console):
    reply = console('eval "`layer/x:0` * 2"')
    assert (
        'Value of "`layer/x:0` * 2":\n  dtype: float32\n  shape: (2, 3)\n\nNumeric summary:' in reply["text"]
    )
    assert reply["text"].endswith(repr(X * 2))
    assert reply["data"]["values"] == [[1, -4, "NaN"], [6, 0.2, 8]]
    assert reply["data"]["summary"]["nan"] == 1
    for text, printed, values in [
        ("`layer/x`.shape", "(2, 3)", [2, 3]),
        ("`layer/x`[1, 1]", "0.1", 0.1),
        ("`layer/x`.max()", "nan", "NaN"),
        ("`layer/x`.dtype", "dtype('float32')", "float32"),
        ("np.unravel_index(np.nanargmax(`layer/x`), (2, 3))", "(1, 2)", [1, 2]),
        ("[100.0, 1e-5, 1e16, 1 / 3, (True,)]", "[100.0, 1e-05, 1e+16, 0.3333333333333333, (True,)]", None),
        ("'a', None", "('a', None)", ["a", None]),
        ("~np.uint64(0)", "18446744073709551615", "18446744073709551615"),
    ]:
        reply = console(f'ev -a "{text}"')
        assert reply["text"].splitlines()[-1] == printed
        assert values is None or reply["data"]["values"] == values

    histogram = console("eval np.histogram([1, 2, 2], bins=2)")
    assert histogram["data"]["values"] == [[1, 2], [1, 1.5, 2]]
    assert [item["dtype"] for item in histogram["data"]["items"]] == ["int64", "float64"]
    assert "Item [1]:\n  dtype: float64" in histogram["text"]
    assert "values" not in console("eval np.arange(1001)")["data"]
    assert console("eval np.arange(1001) -a")["data"]["values"] == list(range(1001))


def test_a_range_with_an_endless_step_holds_its_start(console):
    assert console("eval np.arange(1, 3, np.inf)")["data"]["values"] == [1]
    assert console("eval np.arange(1, 3, -np.inf)")["data"]["values"] == []


def test_quotes_are_optional_and_tfdbgs_long_names_work(console):
    assert console("eval -`layer/x`[1, 0] - 1 -a")["data"]["values"] == -4
    assert console("eval `layer/x`[1].astype('int8') * 2")["data"]["values"] == [6, 0, 8]
    assert console('eval "`layer/x`[1] > 2"')["data"]["values"] == [True, False, True]
    for name in [
        "layer/x:0:DebugIdentity[0]",
        "layer/x:0[0]",
        "/job:worker/replica:0/task:1/gpu:0:layer/x:0",
        "/job:localhost/replica:0/task:0/device:CPU:0:layer/x:0:DebugIdentity",
    ]:
        assert console(f"eval `{name}`[1, 2]")["data"]["values"] == 4
    assert "only dump is [0]" in console.refusal("eval `layer/x:0[1]`", "range")


def test_a_mistake_gets_a_caret_and_the_nearest_name(console):
    for text, status, fault, advice in [
        ("1 + `layer/y`", "not_found", "`layer/y`", '"layer/x:0"'),
        ("1 + np.agrmax(`wide`)", "not_found", "np.agrmax", '"np.argmax"'),
        ("1 + __import__('os')", "not_found", "__import__", "unknown name"),
        ("`wide`.sum(axes=1)", "invalid", "axes", "axis"),
        ("np.histogram(`layer/x`)", "range", "np.histogram", "x[np.isfinite(x)]"),
        ("1 + `wide@9`", "not_found", "`wide@9`", "stop 9"),
    ]:
        message, shown, caret = console.refusal(f'eval "{text}"', status).splitlines()
        assert advice in message
        assert 0 <= caret.index("^") - shown.index(fault) < len(fault)


def test_only_what_is_needed_is_read(probe, console):
    assert console("eval `wide`.shape, np.size(`wide`), len(`wide`)")["data"]["values"] == [
        [200, 3000],
        WIDE.size,
        200,
    ]
    assert console("eval `wide`[-1, :4].sum()")["data"]["values"] == WIDE[-1, :4].sum()
    assert console("eval `wide`")["data"]["summary"]["max"] == WIDE.max()
    assert sum(request.read.count for request in probe.requests) == 4 + 6 * 6


def test_any_array_or_number_can_be_saved(console):
    for text, expected in [
        ("`wide`", WIDE),
        ("`layer/x`.T.astype(np.float16)", X.T.astype(np.float16)),
        ("`wide`.shape", np.array(WIDE.shape)),
        ("np.nonzero(`layer/x`)", np.array(np.nonzero(X))),
        ("2.5", np.array(2.5)),
        ("np.arange(1000001)", np.arange(1000001)),
    ]:
        np.testing.assert_array_equal(saved(console, f"eval '{text}' -w out.npy"), expected, strict=True)
    assert saved(console, "eval -a 'np.ones(1000001, bool)' -w out.npy").all()
    assert "by adding [0]" in console.refusal("eval np.histogram(`wide`) -w out.npy", "invalid")


def test_what_is_too_large_is_refused_and_the_server_goes_on(console):
    for text in [
        "np.zeros((100000, 100000))",
        "`wide`.reshape(-1, 1) - `wide`.ravel()",
        "np.outer(`wide`, `wide`)",
        "np.arange(10**15)",
        "np.eye(2**40)",
        "np.diag([1], 2**62)",
        "np.bincount([2**62])",
        "np.histogram([1], 10**12)",
        "np.zeros((10**15, 0)).sum(axis=1)",
        "np.zeros((10**15, 0)).tolist()",
        "np.expand_dims(np.ones((1,) * 12), 0)",
        "(" * 200 + "1" + ")" * 200,
        "np.ones(1000001, bool)",
    ]:
        console.refusal(f'eval -a "{text}"', "limit")
    assert console("eval np.sort(np.zeros((10**15, 0))).cumsum(1).shape")["data"]["values"] == [10**15, 0]


def test_only_two_evaluations_hold_memory_at_once(probe):
    with ThreadPoolExecutor(3) as pool:
        replies = [pool.submit(probe.console, f"eval `wide`[0, {i}] + 1") for i in range(3)]
        reads = [probe.expect("read") for _ in range(2)]
        probe.console("lt")
        probe.socket.settimeout(0.2)
        with pytest.raises(Exception, match="timed out"):
            probe.socket.recv()
        probe.socket.settimeout(None)
        for request in reads:
            probe.answer(request)
        probe.serve()
        assert [reply.result()["data"]["values"] for reply in replies] == [1, 2, 3]


def test_the_page_lists_every_function(console):
    table = PAGE.split("## Functions")[1].split("## Limits")[0]
    listed = " ".join(re.findall(r"\| `(.*)` \|", table)).split()
    assert sorted(listed) == console("eval dir()")["data"]["values"]


def test_the_examples_work_on_a_real_job_and_see_earlier_stops(server):
    job = server.call(
        "session.create", spec="examples/debug_mnist.json", set={"evaluate_every": 0}, paused=True
    )
    console = Console(server, job["id"])
    console("run")
    logits, softmax, weights = (
        saved(console, f"eval '`{name}`' -w out.npy")
        for name in ["output/Identity:0", "Softmax:0", "hidden/weights/Variable:0"]
    )
    product = console('eval "np.matmul((`output/Identity:0` / `Softmax:0`).T, `Softmax:0`)"')["data"]
    np.testing.assert_allclose(product["values"], (logits / softmax).T @ softmax, rtol=1e-3)
    assert console("eval `input/y-input:0`.sum()")["data"]["values"] == 100

    console("run")
    wait_until(lambda: len(console("stops")["data"]["stops"]) >= 2, "the stops to be kept")
    now = saved(console, "eval `hidden/weights/Variable` -w out.npy")
    assert not np.array_equal(now, weights)
    np.testing.assert_array_equal(saved(console, "eval `hidden/weights/Variable@-1` -w out.npy"), weights)
    np.testing.assert_array_equal(saved(console, "eval --stop -1 `Softmax` -w out.npy"), softmax)
    results = [console(line)["data"] for line in PAGE.split("```")[1].strip().splitlines()]
    assert np.float32(results[2]["values"]) == np.abs(now - weights).max()
    console.refusal("eval --stop -1 `Softmax@-1`", "not_found")
