"""The methods behind the page's Incident and Source views."""

import json

import numpy as np
import pytest
from conftest import PATIENCE, RpcError

BAD_RECORD = "examples/faults/bad_record.json"


def held(server, spec, **params):
    session = server.call("session.create", spec=spec, **params)["id"]
    session = server.call("session.wait", id=session, timeout=PATIENCE)
    assert session["stop"]["incident"], session
    return session


def refusal(server, method, **params):
    with pytest.raises(RpcError) as caught:
        server.call(method, **params)
    return caught.value.status, caught.value.message


def test_a_sample_has_its_values_and_its_record_also_after_the_job_has_ended(server):
    session = held(server, BAD_RECORD)
    assert {"repair", "snapshots"} <= set(session["capabilities"])
    (record,) = session["incident"]["records"]
    where = {"id": session["id"], "stop": session["stop"]["id"]}
    sample = server.call("session.sample", **where, row=record["row"])
    assert sample["rows"] == 8
    assert sample["origin"] == {key: record[key] for key in ("file", "record", "line")}
    x, y = sample["features"]
    assert (x["tensor"], x["shape"], x["values"][2], x["summary"]["positive_inf"]) == (
        "input/x:0",
        [3],
        "Infinity",
        1,
    )
    assert (y["tensor"], len(y["values"])) == ("input/y:0", 1)
    assert refusal(server, "session.sample", **where, row=8) == (
        "range",
        "there is no row 8: the batch has rows 0 to 7",
    )

    server.call("session.command", id=session["id"], line="stop")
    assert server.call("session.sample", **where, row=record["row"]) == sample


def test_a_large_row_is_thinned_and_its_summary_still_counts_everything(server, tmp_path):
    images = np.random.default_rng(0).random((2, 200, 200, 3), dtype=np.float32)
    images[1, 1, 1, 0] = np.nan
    sequences = np.arange(40000, dtype=np.int32).reshape(2, 20000)
    np.savez(tmp_path / "data.npz", image=images, ids=sequences)
    spec = {
        "version": 1,
        "params": {"batch_size": 2, "shuffle": False, "max_steps": 1},
        "input": {"train": "data.npz", "features": {"image": {}, "ids": {}}},
        "model": {"loss": "mean(dense(image, 1)) + mean(ids > 0)"},
        "train": {"minimize": "loss", "optimizer": "sgd"},
    }
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    session = held(server, str(tmp_path / "spec.json"))
    image, ids = server.call("session.sample", id=session["id"], row=1)["features"]
    assert (image["shape"], image["shown"], image["steps"]) == ([200, 200, 3], [50, 100, 3], [4, 2, 1])
    assert np.array_equal(np.float32(image["values"]), images[1, ::4, ::2].ravel())
    assert image["summary"]["nan"] == 1
    assert ids["values"] == sequences[1, :16384].tolist()


def test_each_source_line_has_what_it_made(server):
    session = held(server, "examples/faults/log_of_softmax.json")
    incident = session["incident"]
    source = server.call("source.file", id=session["id"], file="log_of_softmax.json")
    with open(source["file"]) as file:
        assert [line["text"] for line in source["lines"]] == file.read().splitlines()
    assert source["lines"][0] == {"line": 1, "text": "{"}
    plain = server.call("source.file", id=session["id"], file=source["file"], text_only=True)
    assert plain["lines"] == [{"line": line["line"], "text": line["text"]} for line in source["lines"]]

    line = source["lines"][incident["line"] - 1]
    made = server.call("source.line", id=session["id"], file=source["file"], line=line["line"])
    assert [node["name"] for node in made["nodes"]] == line["nodes"]
    assert made["count"] == len(line["nodes"])
    assert line["result"] == [node["name"] for node in made["nodes"] if node["phase"] == "forward"][-1]
    tensors = {tensor["name"]: tensor["summary"] for node in made["nodes"] for tensor in node["tensors"]}
    bad = [name for name, of in tensors.items() if of["nan"] + of["positive_inf"] + of["negative_inf"]]
    assert incident["tensor"] in bad
    assert line["not_finite"] == len(bad)
    assert line["bad_gradients"] == sum(name.startswith("gradients/") for name in bad) > 0

    assert server.call("source.line", id=session["id"], file=source["file"], line=1) == {
        "count": 0,
        "nodes": [],
    }
    assert refusal(server, "source.line", id=session["id"], file=source["file"], line=999)[0] == "range"
    assert refusal(server, "source.file", id=session["id"], file="/etc/hostname")[0] == "not_found"


def test_a_line_of_very_many_nodes_lists_both_good_and_bad_ones(server):
    session = held(server, "bench/browser/many_tensors.json", set={"layers": 80})
    where = {"id": session["id"], "file": "many_tensors.json"}
    line = next(line for line in server.call("source.file", **where)["lines"] if '"hidden"' in line["text"])
    made = server.call("source.line", **where, line=line["line"])
    assert made["count"] > len(made["nodes"]) == 500
    assert sum(any(tensor["summary"]["nan"] for tensor in node["tensors"]) for node in made["nodes"]) == 250
