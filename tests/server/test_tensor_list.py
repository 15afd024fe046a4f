"""tensor.list: picking, sorting, paging and the tree of scopes."""

import os

import numpy as np
import pytest
from conftest import PATIENCE, RpcError, wait_until
from fake_probe import FakeProbe

ARRAYS = {
    "encoder.layer.10/weight": np.array([1.0, 2.0]),
    "loss": np.float32(np.nan),
    "encoder.layer.2/weight": np.array([0.0, 0.0, 5.0]),
    "encoder.layer.2.norm/gain.v2": np.array([-3.0, np.inf]),
    "head/dense/MatMul": np.array([[7.0, 8.0], [9.0, np.nan]]),
}


def lister(server, arrays):
    probe = FakeProbe(server)
    probe.hold(arrays)
    server.call("session.wait", id=probe.serve().session_id, timeout=PATIENCE)
    return lambda **params: server.call("tensor.list", id=probe.session_id, **params)


@pytest.fixture
def listed(server):
    return lister(server, ARRAYS)


def drawn(page):
    return ["  " * row["depth"] + row["label"] for row in page["rows"]]


def test_picking_sorting_and_paging(listed):
    def order(**params):
        return [list(ARRAYS).index(row["tensor"]["name"][:-2]) for row in listed(**params)["rows"]]

    assert order() == [0, 1, 2, 3, 4]
    assert order(descending=True) == [4, 3, 2, 1, 0]
    assert order(sort="name") == [3, 2, 0, 4, 1]
    assert order(sort="size", descending=True) == [4, 2, 0, 3, 1]
    assert order(sort="dtype") == [1, 0, 2, 3, 4]
    assert order(sort="health") == [1, 4, 3, 2, 0]
    assert order(sort="min") == [3, 2, 0, 4, 1]
    assert order(sort="max", descending=True) == [4, 2, 0, 3, 1]
    assert order(search=" WEIGHT  fake ") == [0, 2]
    assert order(only="non_finite", offset=1, limit=1) == [3]
    assert order(offset=99) == order(only="variables") == []

    page = listed(search="encoder", locate="encoder.layer.2/weight", limit=1)
    counts = {key: page[key] for key in ("total", "non_finite", "matching", "row_count", "located")}
    assert counts == {"total": 5, "non_finite": 3, "matching": 3, "row_count": 3, "located": 1}
    assert listed(locate="nothing")["located"] is None


def test_the_tree_joins_lone_scopes_and_sums_up_the_rest(listed):
    closed = listed(tree=True)
    assert drawn(closed) == ["encoder.layer", "loss:0", "head/dense/MatMul:0"]
    scope = closed["rows"][0]["scope"]
    assert (scope["path"], scope["open"], scope["tensors"]) == ("encoder.layer", False, 3)
    assert [scope["summary"][key] for key in ("count", "positive_inf", "min", "max")] == [7, 1, -3, 5]

    opened = listed(tree=True, expanded=True)
    assert drawn(opened)[:6] == [
        "encoder.layer",
        "  10/weight:0",
        "  2",
        "    weight:0",
        "    norm/gain.v2:0",
        "loss:0",
    ]
    assert [row["parent"] for row in opened["rows"]] == [None, 0, 0, 2, 2, None, None]
    half = listed(tree=True, toggled=["encoder.layer"])
    assert half["rows"] == listed(tree=True, expanded=True, toggled=["encoder.layer.2"])["rows"]
    assert half["row_count"] == 5


def test_scopes_nest_no_deeper_than_the_limit(server):
    listed = lister(
        server, {"a/" * depth + "x": np.float32(0) for depth in range(40)} | {"/.": np.float32(0)}
    )
    rows = listed(tree=True, expanded=True)["rows"]
    assert max(row["depth"] for row in rows) == 32
    assert sum("tensor" in row for row in rows) == 41


def test_large_kept_stops_are_told_apart_and_read_again_once_they_change(server):
    probe = FakeProbe(server)
    probe.serve()

    def call(method, **params):
        return server.call(method, id=probe.session_id, **params)

    def kept():
        return [stop["values"] for stop in call("session.command", line="stops")["data"]["stops"]]

    for stop in (1, 2, 3):
        probe.hold({f"t{i}": np.zeros(0) for i in range(1000 + stop)}, id=stop)
        wait_until(lambda count=stop: kept() == ["complete"] * count)
        probe.send(resumed={"stop_id": stop})
    wait_until(lambda: call("session.get")["state"] == "running")
    for stop in (1, 2, 1, 3, 2, 3):
        assert call("tensor.list", stop=stop, limit=1)["total"] == 1000 + stop

    os.truncate(max(server.data_dir.rglob("*.tsdump")), 100)
    with pytest.raises(RpcError, match="cut off"):
        call("tensor.list", stop=3)
