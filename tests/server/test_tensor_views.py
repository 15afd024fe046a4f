"""tensor.get, tensor.tile, tensor.histogram and tensor.find, held against NumPy."""

import base64
import itertools

import numpy as np
import pytest
from conftest import PATIENCE, RpcError, wait_until
from fake_probe import CAPABILITIES, FakeProbe

FAULTS = {"nan": np.isnan, "inf": np.isinf, "non_finite": lambda values: ~np.isfinite(values)}
EXTREMES = {"largest": np.positive, "smallest": np.negative, "largest_magnitude": np.abs}


class Looker:
    def __init__(self, server, session):
        self.server, self.session = server, session
        assert server.call("session.wait", id=session, timeout=PATIENCE)["state"] == "paused"

    def __call__(self, method, tensor, **params):
        return self.server.call(f"tensor.{method}", id=self.session, tensor=tensor, **params)

    def command(self, line):
        return self.server.call("session.command", id=self.session, line=line)["data"]

    def refusal(self, method, tensor, status, **params):
        with pytest.raises(RpcError) as caught:
            self(method, tensor, **params)
        assert caught.value.status == status, caught.value.message
        return caught.value.message

    def wait_for_copies(self):
        wait_until(lambda: all(stop["values"] == "complete" for stop in self.command("stops")["stops"]))

    def download(self, tensor):
        return np.load(self.command(f"pt {tensor} -w values.npy")["path"])


def hold(server, **arrays):
    probe = FakeProbe(server)
    probe.hold(arrays)
    return Looker(server, probe.serve().session_id)


def start_job(server, model):
    spec = {
        "version": 1,
        "params": {"batch_size": 70},
        "input": {"format": "synthetic", "x": {"shape": [4]}},
        "model": model,
        "train": {"minimize": "loss", "optimizer": "adam"},
    }
    return Looker(server, server.call("session.create", spec=spec, paused=True)["id"])


def decode(tile):
    values = np.frombuffer(base64.b64decode(tile["values"]), tile["dtype"])
    flags = np.frombuffer(base64.b64decode(tile["flags"]), np.uint8)
    return values.reshape(tile["shape"]), flags.reshape(tile["shape"])


def pooled(array, block):
    def reduce(ufunc, values):
        for axis, length in enumerate(block):
            values = ufunc.reduceat(values, np.arange(0, values.shape[axis], length), axis)
        return values

    finite = np.where(np.isfinite(array), array, np.nan).astype(np.float64)
    low, high = reduce(np.fmin, finite), reduce(np.fmax, finite)
    flags = reduce(np.bitwise_or, np.isnan(array) + 2 * np.isposinf(array) + 4 * np.isneginf(array))
    without_finite = np.where(flags & 1, np.nan, np.where(flags & 2, np.inf, -np.inf))
    return np.where(np.isnan(low), without_finite, np.where(-low > high, low, high)), flags


def assert_tile(tile, array, block):
    for got, expected in zip(decode(tile), pooled(array, block), strict=True):
        np.testing.assert_array_equal(got, expected)


def expected_place(array, inside, what, after=None, backward=False):
    """The index, and whether the search wraps, among the elements that the mask `inside` marks."""
    if what in EXTREMES:
        scores = np.where(np.isfinite(array) & inside, EXTREMES[what](array.astype(np.float64)), -np.inf)
        hits = [(scores.argmax(), False)] if np.isfinite(scores).any() else []
    else:
        positions = np.flatnonzero(FAULTS[what](array) & inside)[:: -1 if backward else 1]
        origin = None if after is None else np.ravel_multi_index(after, array.shape)
        is_past = [origin is None or (p < origin if backward else p > origin) for p in positions]
        hits = sorted(zip(positions, np.logical_not(is_past), strict=True), key=lambda hit: hit[1])
    return (list(np.unravel_index(hits[0][0], array.shape)), hits[0][1]) if hits else None


def check_random_windows(look, name, array, rng, rounds, **params):
    for _ in range(rounds):
        start = [int(rng.integers(size)) * int(rng.integers(2)) for size in array.shape]
        count = [int(rng.integers(1, 2 * size + 1)) for size in array.shape]
        block = [int(rng.choice([1, 2, 3, 40, 1000])) for _ in array.shape]
        cut = tuple(slice(first, first + length) for first, length in zip(start, count, strict=True))
        window = {"start": start, "count": count, **params}
        assert_tile(look("tile", name, block=block, **window), array[cut], block)

        histogram = look("histogram", name, bins=8, **window)
        finite = array[cut][np.isfinite(array[cut])].astype(np.float64)
        assert histogram["summary"]["count"] == array[cut].size
        is_spread = finite.size and finite.min() < finite.max()
        assert histogram["counts"] == (np.histogram(finite, 8)[0].tolist() if is_spread else [finite.size])

        inside = np.zeros(array.shape, bool)
        inside[cut] = True
        for what in [*FAULTS, *EXTREMES]:
            after = [int(rng.integers(size)) for size in array.shape] if rng.random() < 0.8 else None
            backward = bool(rng.integers(2))
            found = look("find", name, what=what, after=after, backward=backward, **window)["found"]
            expected = expected_place(array, inside, what, after, backward)
            assert (found and (found["index"], found["wrapped"])) == expected, (what, window, after, backward)


def spoiled(rng, shape, dtype):
    array = (rng.normal(size=shape) * 50).astype(dtype)
    if array.dtype.kind == "f":
        for value in (np.nan, np.inf, -np.inf):
            array.flat[rng.integers(array.size, size=3)] = value
    return array


def test_windows_of_any_rank_and_dtype_agree_with_numpy(server):
    rng = np.random.default_rng(7)
    shapes = [(5,), (70_001,), (300, 301), (3, 1, 50, 1), (2, 3, 4, 5, 6)]
    kinds = zip(shapes * 2, itertools.cycle(["float32", "float64", "int32"]))
    arrays = {f"t{i}": spoiled(rng, shape, dtype) for i, (shape, dtype) in enumerate(kinds)}
    look = hold(server, **arrays)
    for name, array in arrays.items():
        check_random_windows(look, name, array, rng, 4)


def test_a_real_job_its_kept_stops_and_their_difference_agree_with_numpy(server):
    rng = np.random.default_rng(8)
    model = {
        "hidden": "dense(x, 1000)",
        "logs": "np.log(np.round(hidden * 100))",
        "loss": "mean(dense(np.where(logs > 0, hidden, 0), 3))",
    }
    look = start_job(server, model)
    look.command("run")
    described = look("get", "logs/Log")
    assert (described["tensor"]["name"], described["node"]) == ("logs/Log:0", "logs/Log")
    first = look.download("logs/Log")
    assert np.isnan(first).any()
    assert np.isinf(first).any()
    check_random_windows(look, "logs/Log", first, rng, 10)

    look.wait_for_copies()
    look.command("run")
    second = look.download("logs/Log")
    check_random_windows(look, "logs/Log", first, rng, 5, stop=described["stop"])
    with np.errstate(invalid="ignore"):
        change = second.astype(np.float64) - first
    change[(first == second) | (np.isnan(first) & np.isnan(second))] = 0
    check_random_windows(look, "logs/Log", change, rng, 5, against=-1)

    look.wait_for_copies()
    server.call("session.stop", id=look.session)
    wait_until(lambda: server.call("session.get", id=look.session)["state"] == "finished")
    assert_tile(look("tile", "logs/Log", block=[9, 33]), second, [9, 33])


def test_scalars_empty_tensors_and_extreme_numbers(server):
    largest = np.finfo(np.float64).max
    look = hold(
        server,
        scalar=np.float32(np.nan),
        empty=np.zeros((0, 3), np.float32),
        wide=np.array([-largest, 1e300, largest]),
        narrow=np.array([0, 5e-324]),
        ids=np.array([1, 2**62 + 1]),
        mask=np.array([True, False]),
    )
    assert look("tile", "scalar")["shape"] == []
    assert decode(look("tile", "scalar"))[1] == 1
    assert look("find", "scalar", what="nan", after=[])["found"] == {
        "index": [],
        "value": "NaN",
        "wrapped": True,
    }
    assert look("find", "scalar", what="largest")["found"] is None
    assert look("histogram", "scalar")["counts"] == [0]
    assert look("tile", "empty", block=[2, 2])["shape"] == [0, 2]
    assert look("histogram", "empty")["counts"] == [0]
    assert look("find", "empty", what="largest")["found"] is None
    assert look("histogram", "wide", bins=4)["counts"] == [1, 0, 1, 1]
    assert look("histogram", "narrow", bins=2)["counts"] == [1, 1]
    assert decode(look("tile", "wide", block=[2**63 - 1]))[0].tolist() == [largest]
    assert np.frombuffer(base64.b64decode(look("tile", "ids")["integers"]), np.int64).tolist() == [
        1,
        2**62 + 1,
    ]
    assert decode(look("tile", "mask"))[0].tolist() == [1, 0]
    clipped = look("histogram", "wide", bins=2, min=0, max=1e301)
    assert (clipped["below"], clipped["counts"], clipped["above"]) == (1, [1, 0], 1)


def test_a_tensor_of_several_pieces_hides_nothing_and_quick_says_that_it_may(start_server):
    def distance(row, column):
        return f"(np.abs(rows - {row}) + np.abs(columns - {column}))"

    model = {
        "rows": "np.reshape(np.arange(4200.0), (4200, 1))",
        "columns": "np.arange(4100.0)",
        "holes": f"np.minimum({distance(1, 1)}, np.minimum({distance(4199, 4099)} - 1e-3, 1))",
        "big": f"np.log(holes * np.minimum({distance(4150, 7)} + 0.5, 1))",
        "loss": "mean(dense(x, 1)) + big[0, 0]",
    }
    look = start_job(start_server("serve", "--dump-quota", "0"), model)
    look.command("run")
    array = np.zeros((4200, 4100), np.float32)
    array[1, 1], array[4199, 4099], array[4150, 7] = -np.inf, np.nan, np.log(0.5)
    big = "big/Log"
    quick = look("tile", big, block=[64, 64], quick=True)
    assert not quick["exact"]
    assert_tile(quick, array[::64, ::64], [1, 1])
    values, flags = decode(look("tile", big, block=[64, 64]))
    assert np.argwhere(flags).tolist() == [[0, 0], [65, 64]]
    assert np.argwhere(values < -0.5).tolist() == [[64, 0]]
    assert look("find", big, what="non_finite", after=[4150, 0])["found"]["index"] == [4199, 4099]
    assert look("find", big, what="non_finite", backward=True)["found"]["index"] == [4199, 4099]
    assert look("find", big, what="inf", after=[4150, 0])["found"]["wrapped"]
    assert look("find", big, what="smallest")["found"]["index"] == [4150, 7]
    assert look("histogram", big, bins=2)["counts"] == [1, array.size - 3]
    sampled = look("histogram", big, quick=True)
    assert not sampled["exact"]
    assert sampled["min"] == pytest.approx(np.log(0.5))
    assert 20_000 < sum(sampled["counts"]) <= 65_536


def test_bad_windows_are_refused_in_plain_words(server):
    look = hold(server, weights=np.zeros((600, 600), np.float32))
    assert 'Did you mean "weights' in look.refusal("get", "weihgts", "not_found")
    assert "a number for each axis of weights:0" in look.refusal("tile", "weights", "invalid", start=[0])
    assert "600 is past axis 1" in look.refusal("tile", "weights", "range", start=[0, 600])
    assert "at most 262144 cells" in look.refusal("tile", "weights", "limit")
    assert "above max" in look.refusal("histogram", "weights", "range", min=2, max=1)
    assert "no stop 9" in look.refusal("find", "weights", "not_found", what="nan", against=9)


def test_a_probe_that_can_scan_is_asked_to_and_its_answer_is_checked(start_server):
    server = start_server("serve", "--dump-quota", "0")
    probe = FakeProbe(server, capabilities=[*CAPABILITIES, "scan"])
    probe.hold({"x": np.zeros((4, 4), np.float32)})
    Looker(server, probe.session_id)

    def answer_with(**scanned):
        result = server.client().send("tensor.tile", id=probe.session_id, tensor="x", block=[4, 2])
        request = probe.expect("scan")
        assert request.scan.pool.block == [4, 2]
        probe.send(command_id=request.command_id, scanned=scanned)
        return decode(result())

    values, flags = answer_with(values=np.array([1.5, -2]).tobytes(), flags=b"\0\1")
    assert (values.tolist(), flags.tolist()) == ([[1.5, -2]], [[0, 1]])
    with pytest.raises(RpcError, match="its answer does not fit"):
        answer_with(values=b"\0" * 8, flags=b"\0\1")


def test_a_bundle_is_listed_and_searched_as_a_job_is(server):
    session = server.call("session.open", path="tests/data/bundle/version-1.tsbundle")["id"]
    origin = server.call("tensor.list", id=session, only="non_finite")["rows"][0]["tensor"]
    assert origin["op"] == "Log"
    found = server.call("tensor.find", id=session, tensor=origin["name"], what="inf")["found"]
    assert found == {"index": [0, 0], "value": "-Infinity", "wrapped": False}
    assert decode(server.call("tensor.tile", id=session, tensor=origin["name"], block=[9, 9]))[1] == 4
