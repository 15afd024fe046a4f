"""diff, between the stops of one session and of two."""

import json

import numpy as np
from console_driver import Console, links, start_job
from session_helpers import tiny_spec

WEIGHTS = "output/weights/Variable:0"


def values(console, line):
    return np.array(console(line)["data"]["values"], np.float32)


def dumped(server, trainstop, folder, *arguments, spec=None):
    path = folder.with_suffix(".json")
    path.write_text(json.dumps(spec or tiny_spec(max_steps=4)))
    assert trainstop("train", path, "--dump", folder, *arguments).returncode == 0
    return Console(server, server.call("session.open", path=str(folder))["id"], state="finished")


def test_two_steps_are_compared_as_numpy_would(server):
    console = start_job(server, tiny_spec())
    console("run")
    before = values(console, f"pt {WEIGHTS}")
    console("run")
    after = values(console, f"pt {WEIGHTS}")
    reply = console("diff -n output/weights/Variable$")
    assert [side["step"] for side in reply["data"]["sides"]] == [0, 1]
    (found,) = reply["data"]["tensors"]
    index = tuple(np.argwhere(before != after)[0])
    assert (found["name"], tuple(found["index"]), found["elements"]) == (
        WEIGHTS,
        index,
        (before != after).sum(),
    )
    assert found["values"] == [float(before[index]), float(after[index])]
    assert found["largest"] == np.abs(before.astype(float) - after).max()
    assert console(links(reply)[0])["data"]["values"] == console(f"pt {WEIGHTS} --stop 2")["data"]["values"]

    whole = console("diff")["data"]
    assert whole["first"] == "input/x:0"
    assert len(whole["tensors"]) == 20 < whole["differing"]
    assert len(console("diff -a")["data"]["tensors"]) == whole["differing"]
    for line in ["diff 0", "diff 0 1", "diff --stop 2 --other_stop 3"]:
        assert console(line)["data"] == whole
    for tolerance in ["--atol 0.01", "--rtol 1e3"]:
        assert console(f"diff -n output/weights/Variable$ {tolerance}")["data"]["differing"] == 0


def test_two_sessions_part_at_the_first_tensor_that_a_change_reaches(server, trainstop, tmp_path):
    spec = tiny_spec("mean(softmax_cross_entropy(output, label)) * scale", max_steps=4)
    ours, twin, other = (
        dumped(server, trainstop, tmp_path / name, spec={**spec, "model": {"scale": scale, **spec["model"]}})
        for name, scale in [("a", "np.minimum(global_step(), 9.0)"), ("b", "np.minimum(global_step(), 9.0)"),
                            ("c", "np.minimum(global_step(), 2.0)")]
    )  # fmt: skip
    same = ours(f"diff --session {twin.session}")["data"]
    assert (same["differing"], same["first"], same["equal_steps"], same["by_summary"]) == (0, None, 3, 0)
    parted = ours(f"diff --session {other.session} -n (?!.*Const)")["data"]
    assert [side["step"] for side in parted["sides"]] == [3, 3]
    assert (parted["tensors"][0]["op"], parted["tensors"][0]["values"]) == ("Min", [3, 2])
    assert ours(f"diff 1 --session {twin.session}")["data"]["differing"] == 0
    assert ours(f"diff 1 2 --session {twin.session}")["data"]["first"] == "input/x:0"


def test_summaries_stand_in_for_missing_values_and_shapes_are_compared(server, trainstop, tmp_path):
    full = dumped(server, trainstop, tmp_path / "full")
    bare = dumped(server, trainstop, tmp_path / "bare", "--dump-nodes", "label")
    same = full(f"diff --session {bare.session}")["data"]
    assert same["differing"] == 0 < same["by_summary"]
    assert full(f"diff 1 2 --session {bare.session}")["data"]["tensors"][0]["kind"] == "summary"
    spec = tiny_spec("mean(abs(output))", max_steps=1)
    spec["params"]["batch_size"] = 2
    other = full(f"diff --session {dumped(server, trainstop, tmp_path / 'other', spec=spec).session}")["data"]
    assert other["tensors"][0]["kind"] == "type"
    assert min(other["unmatched"]) > 0


def test_what_cannot_be_compared_is_explained(server):
    console = start_job(server, tiny_spec())
    assert "as far back" in console.refusal("diff", "not_found")
    assert "no stop at step 7" in console.refusal("diff 7", "not_found")
    assert "no second stop" in console.refusal("diff 0 0", "not_found")
    assert "--session" in console.refusal("diff 4f2a9c", "invalid")
    assert "no session" in console.refusal("diff --session nobody", "not_found")
    assert "--rtol" in console.refusal("diff --rtol nan", "invalid")
