"""A bundle is untrusted input."""

import random

import pytest
from bundle_file import BundleFile
from conftest import ROOT, RpcError

SOUND = (ROOT / "tests/data/bundle/version-1.tsbundle").read_bytes()


def refusal(server, path):
    with pytest.raises(RpcError) as caught:
        server.call("session.open", path=str(path))
    return caught.value


def test_the_documented_layout_is_the_real_one():
    assert bytes(BundleFile(SOUND)) == SOUND


def test_any_cut_or_flipped_bit_is_refused(server, tmp_path):
    dice, path = random.Random(1), tmp_path / "bundle"
    for place in [9, len(SOUND) - 1, *dice.sample(range(16, len(SOUND)), 30)]:
        path.write_bytes(SOUND[:place])
        assert "cut off" in refusal(server, path).message
        path.write_bytes(SOUND[:place] + bytes([SOUND[place] ^ 1 << dice.randrange(8)]) + SOUND[place + 1 :])
        assert str(path) in refusal(server, path).message
    assert server.call("session.list")["sessions"] == []


def test_a_later_version_is_refused_and_a_later_message_is_passed_over(server, tmp_path):
    bundle, path = BundleFile(SOUND), tmp_path / "bundle"
    bundle.annex.append(type(bundle.annex[0]).FromString(b"\xc2\x3e\x01x"))  # field 1000
    path.write_bytes(bytes(bundle))
    assert server.call("session.open", path=str(path))["state"] == "finished"
    bundle.version = 2
    path.write_bytes(bytes(bundle))
    assert "Upgrade trainstop" in refusal(server, path).message


def cut_floats_out_of_integers(bundle):
    node = bundle.node("Div")
    node.op = "ConcatGrad"
    node.inputs[0].node = [each.name for each in bundle.graph.nodes].index("input/label")
    node.inputs[1].node = [each.name for each in bundle.graph.nodes].index("input/x")


FLAWS = {
    "cannot mix": cut_floats_out_of_integers,
    "no op": lambda bundle: setattr(bundle.node("Log"), "op", "System"),
    "not those of a": lambda bundle: setattr(bundle.node("Log"), "role", 3),
    "takes 1 input": lambda bundle: bundle.node("Log").inputs.add(),
    "is listed as": lambda bundle: setattr(bundle.node("Log"), "op", "IsNaN"),
    "no update": lambda bundle: bundle.node("NoOp").controls.append(0),
    "the graph lacks": lambda bundle: setattr(bundle.node("NoOp").loss, "output", 7),
    "not a step": lambda bundle: setattr(bundle.stop.run, "step", -1),
    "no step that the engine": lambda bundle: setattr(bundle.graph, "build", ""),
    "is damaged": lambda bundle: bundle.tensors[0].shape.append(1 << 30),
}


@pytest.mark.parametrize("words", FLAWS)
def test_a_graph_that_the_engine_could_not_have_made_is_not_run(trainstop, tmp_path, words):
    bundle = BundleFile(SOUND)
    FLAWS[words](bundle)
    (tmp_path / "bundle").write_bytes(bytes(bundle))
    finished = trainstop("replay", tmp_path / "bundle")
    assert words in finished.stderr
    assert finished.returncode == 1


def test_a_replay_names_the_first_tensor_that_comes_out_otherwise(trainstop, tmp_path):
    bundle = BundleFile(SOUND)
    node = bundle.node("Log")
    node.op = "Abs"
    (tmp_path / "bundle").write_bytes(bytes(bundle))
    assert f"\n{node.name}:0 " in trainstop("replay", tmp_path / "bundle").stdout


def leaves(message):
    """Each number and string in it, as (holder, field or index)."""
    for field, value in message.ListFields():
        items = list(enumerate(value)) if hasattr(value, "append") else [(field.name, value)]
        for key, item in items:
            if hasattr(item, "ListFields"):
                yield from leaves(item)
            else:
                yield (value if isinstance(key, int) else message), key, item


def mutate(bundle, dice, roots):
    """Changes one field, and leaves the checksums right, so that the change gets past them."""
    holder, key, old = dice.choice([leaf for root in roots for leaf in leaves(root)])
    if isinstance(old, str):
        node = dice.choice(bundle.graph.nodes)
        new = dice.choice(["", "%n\x1b[2J", node.name, node.op, node.op])
    elif isinstance(old, float):
        new = dice.choice([0.0, -1.0, float("nan"), float("inf"), 1e308])
    else:
        new = dice.choice([0, 1, 2, old + 1, old - 1, -1, 2**31 - 1, 2**32 - 1, 2**63 - 1, -(2**63)])
    try:
        holder.__setitem__(key, new) if isinstance(key, int) else setattr(holder, key, new)
    except (TypeError, ValueError):  # the field cannot hold it
        mutate(bundle, dice, roots)


@pytest.mark.arithmetic
def test_mutated_bundles_are_shown_or_refused(server, tmp_path):
    dice, outcomes = random.Random(2), set()
    origin = BundleFile(SOUND).stop.incident.chain[0].tensor
    for number in range(40):
        bundle, path = BundleFile(SOUND), tmp_path / f"bundle{number}"
        for _ in range(3):
            mutate(bundle, dice, [dice.choice(bundle.lists[1:] + bundle.annex)])
        path.write_bytes(bytes(bundle))
        try:
            session = server.call("session.open", path=str(path))["id"]
        except RpcError:
            outcomes.add("refused")
            continue
        outcomes.add("shown")
        server.call("session.metrics", id=session)
        for line in ["why", f"why {origin}[0,0]", "lt", f"pt {origin}", "journal", "bundle", "diff --stop 0"]:
            reply = server.post(
                {
                    "jsonrpc": "2.0",
                    "id": 1,
                    "method": "session.command",
                    "params": {"id": session, "line": line},
                }
            )
            assert reply.status == 200
            assert b"\x1b" not in reply.body
    assert outcomes == {"shown", "refused"}


@pytest.mark.arithmetic
def test_mutated_graphs_are_computed_or_refused(trainstop, tmp_path):
    dice, statuses = random.Random(3), set()
    for _ in range(60):
        bundle = BundleFile(SOUND)
        for node in bundle.graph.nodes:
            for field in ["attributes", "device", "file", "line"]:  # which nothing computes with
                node.ClearField(field)
        mutate(bundle, dice, [*bundle.graph.nodes, bundle.stop.run])
        (tmp_path / "bundle").write_bytes(bytes(bundle))
        statuses.add(trainstop("replay", tmp_path / "bundle").returncode)
    assert {1, 3} <= statuses <= {0, 1, 3}
