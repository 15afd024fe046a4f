"""graph.get and graph.search, on real jobs and on a probe that names its nodes as PyTorch does."""

import random

import numpy as np
import pytest
from conftest import PATIENCE, RpcError
from fake_probe import FakeProbe


def paused(server, spec):
    session = server.call("session.create", spec=spec, paused=True)["id"]
    assert server.call("session.wait", id=session, timeout=PATIENCE)["state"] == "paused"
    return session, lambda line: server.call("session.command", id=session, line=line)["data"]


def holding(server, arrays):
    probe = FakeProbe(server)
    probe.hold(arrays)
    assert server.call("session.wait", id=probe.session_id, timeout=PATIENCE)["state"] == "paused"
    return probe


def unfolded(server, session):
    opened = []
    while True:
        graph = server.call("graph.get", id=session, open=opened)
        closed = [item["name"] for item in graph["items"] if item["kind"] != "node" and not item["open"]]
        if not closed:
            return graph
        opened += closed


def named_edges(graph):
    names = [item["name"] for item in graph["items"]]
    edges = {(names[edge["from"]], names[edge["to"]]): edge["control"] for edge in graph["edges"]}
    assert len(edges) == len(graph["edges"])
    return edges


def test_any_folding_keeps_the_edges_and_sums_of_the_whole_graph(server):
    session, console = paused(server, "examples/debug_mnist.json")
    console("continue")
    whole = unfolded(server, session)
    nodes = {item["name"]: item for item in whole["items"] if item["kind"] == "node"}
    assert len(nodes) == whole["nodes"]
    expected = {}
    for name in nodes:
        info = console(f"ni {name}")
        expected |= {(source, name): True for source in info["control_inputs"]}
        expected |= {(source.split(":")[0], name): False for source in info["inputs"]}
    assert named_edges(whole) == expected
    times = {node["name"]: node["op_time_us"] for node in console("lp")["nodes"]}
    assert {name: item["time_us"] for name, item in nodes.items() if item["time_us"] is not None} == times

    scopes = [item["name"] for item in whole["items"] if item["kind"] != "node"]
    for seed in range(5):
        opened = random.Random(seed).sample(scopes, len(scopes) * seed // 5)
        graph = server.call("graph.get", id=session, open=opened, locate=[*nodes, "no such node"])
        home = {place["node"]: graph["items"][place["item"]]["name"] for place in graph["located"]}
        assert home.keys() == nodes.keys()
        assert named_edges(graph).keys() == {(home[a], home[b]) for a, b in expected if home[a] != home[b]}
        for item in graph["items"]:
            held = [nodes[name] for name in nodes if home[name] == item["name"]]
            if not item["open"]:
                assert item["nodes"] == len(held)
                assert item["nonfinite"] == sum(node["health"] in ("nan", "inf") for node in held)
                assert (item["time_us"] or 0) == pytest.approx(sum(node["time_us"] or 0 for node in held))


def test_the_fault_is_marked_at_the_held_stop_and_after_the_job_has_ended(server):
    session, console = paused(server, "examples/debug_mnist.json")
    console("run")
    console("continue")
    chain = [link["tensor"].split(":")[0] for link in console("why")["chain"]]
    whole = unfolded(server, session)
    assert [whole["items"][item]["name"] for item in whole["path"]] == chain

    folded = server.call("graph.get", id=session)
    assert folded["items"][folded["origin"]["item"]]["name"] == "cross_entropy/"
    shown = server.call("graph.get", id=session, reveal_landmarks=True, reveal="hidden/MatMul:0")
    origin = shown["items"][shown["origin"]["item"]]
    assert (origin["name"], origin["label"], origin["health"]) == ("cross_entropy/Log", "Log", "inf")
    assert shown["revealed"]["node"] == "hidden/MatMul"
    assert {item["name"] for item in shown["items"] if item["open"]} == {"cross_entropy/", "hidden/"}
    assert server.call("graph.get", id=session, reveal="nothing")["revealed"] is None

    server.call("session.stop", id=session)
    assert server.call("graph.get", id=session, stop=folded["stop"]) == folded
    earlier = server.call("graph.get", id=session, stop=2)
    assert (earlier["path"], earlier["origin"]) == ([], None)
    with pytest.raises(RpcError) as caught:
        server.call("graph.get", id=session, stop=99)
    assert caught.value.status == "not_found"


def test_the_stepper_has_a_place_and_nodes_ahead(server):
    session, console = paused(server, "examples/debug_mnist.json")
    console("invoke_stepper")
    console("step -t 2")
    stepper = server.call("session.get", id=session)["stop"]["stepper"]
    graph = server.call("graph.get", id=session, reveal_landmarks=True)
    item = graph["items"][graph["next"]["item"]]
    assert (item["name"], item["pending"], item["health"]) == (stepper["next"], 1, "unknown")
    train = next(each for each in graph["items"] if each["name"] == "train/")
    assert train["health"] == "finite", "its counter is zero, but its other nodes have no value"
    assert sum(each["pending"] for each in graph["items"] if each["parent"] is None) == stepper["count"] - 2


def test_module_paths_are_scopes_and_no_scope_holds_only_another(server):
    names = ["enc.layer.0.fc/weight", "enc.layer.1.fc", "enc.layer.0.fc/bias", "enc", "enc.", "head/a/b"]
    probe = holding(server, dict.fromkeys(names, 1.0))
    items = unfolded(server, probe.session_id)["items"]
    assert [(item["kind"], item["label"], item["parent"]) for item in items] == [
        ("scope", "enc.layer", None),
        ("node", "enc", None),
        ("node", "enc.", None),
        ("node", "head/a/b", None),
        ("scope", "0.fc", 0),
        ("node", "1.fc", 0),
        ("node", "weight", 4),
        ("node", "bias", 4),
    ]


def test_a_flat_scope_is_dealt_into_ranges_and_a_picture_has_a_limit(server):
    probe = holding(server, {f"n{i}": np.nan if i == 2077 else 1.0 for i in range(2500)})
    top = server.call("graph.get", id=probe.session_id)["items"]
    assert [(item["name"], item["label"], item["health"]) for item in top] == [
        ("#0-1023", "n0 … n1023", "finite"),
        ("#1024-2047", "n1024 … n2047", "finite"),
        ("#2048-2499", "n2048 … n2499", "nan"),
    ]
    graph = server.call("graph.get", id=probe.session_id, reveal="n2077")
    assert [item["name"] for item in graph["items"] if item["open"]] == ["#2048-2499", "#2048-2079"]
    assert not graph["cut"]

    everything = [item["name"] for item in top] + [f"#{i}-{i + 31}" for i in range(0, 2500, 32)]
    graph = server.call("graph.get", id=probe.session_id, open=everything, reveal="n2499")
    assert graph["cut"]
    assert 2000 <= len(graph["items"]) <= 2064
    assert graph["items"][graph["revealed"]["item"]]["name"] == "n2499"


def test_a_search_matches_every_word_in_names_ops_and_faults(server):
    probe = holding(server, {"a/Loss": np.inf, "loss": 0.0, "b/loss": np.nan, "b/other": 1.0})

    def search(text, **params):
        found = server.call("graph.search", id=probe.session_id, text=text, **params)
        return [(node["name"], node["health"]) for node in found["nodes"]], found["count"]

    assert search("loss") == ([("loss", "zero"), ("a/Loss", "inf"), ("b/loss", "nan")], 3)
    assert search("  FAKE b/ ", limit=1) == ([("b/loss", "nan")], 2)
    assert search("NaN") == ([("b/loss", "nan")], 1)
    assert search("loss other") == ([], 0)
    with pytest.raises(RpcError, match="16 words"):
        search("a " * 17)


@pytest.mark.parametrize("width", [1, 100])
def test_a_modules_output_is_drawn_inside_its_scope(server, width):
    inner = [f"net/0/add_{i}" for i in range(width)]
    names = [*inner, "net/0", "net", "loss"]
    nodes = [{"name": name, "op": "add" if name in inner else "Identity", "outputs": 1} for name in names]
    probe = FakeProbe(server)
    probe.send(graph={"id": 1, "nodes": nodes})
    probe.send(stop={"id": 1, "reason": "START", "graph_id": 1, "run": {"number": 1}})
    assert server.call("session.wait", id=probe.session_id, timeout=PATIENCE)["state"] == "paused"

    def shown(*opened):
        items = server.call("graph.get", id=probe.session_id, open=opened)["items"]
        return [(item["name"], item["label"]) for item in items]

    assert shown("net/") == [("net/", "net"), ("loss", "loss"), ("net/0/", "0"), ("net", "(output)")]
    items = unfolded(server, probe.session_id)["items"]
    assert sorted(item["name"] for item in items if item["kind"] == "node") == sorted(names)
