"""A job made through the API reads and writes only in the allowed folders."""

import os
import shutil

import flowers
import pytest
from conftest import ROOT, RpcError
from session_helpers import create


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside").mkdir()
    flowers.lay_out(tmp_path / "outside")
    return tmp_path / "outside"


@pytest.fixture
def inside(tmp_path):
    """Its name would not survive being read as a glob."""
    (tmp_path / "in[s]ide").mkdir()
    flowers.lay_out(tmp_path / "in[s]ide")
    return tmp_path / "in[s]ide"


@pytest.fixture
def server(start_server, inside):
    return start_server("serve", "--port", 0, "--allow-dir", inside)


def refusal(server, spec, **params):
    with pytest.raises(RpcError) as refused:
        server.call("session.create", spec=spec if isinstance(spec, dict) else str(spec), **params)
    return refused.value


def with_input(**changes):
    return {"input": {**flowers.spec()["input"], **changes}}


def test_no_key_of_a_spec_leads_outside(server, inside, outside):
    (inside / "door").symlink_to(outside)
    (inside / "linked.csv").symlink_to(outside / "train.csv")
    (inside / "dangling").symlink_to(outside / "absent")
    (inside / "weights.safetensors").symlink_to(outside / "train.csv")
    (inside / "deep/er").mkdir(parents=True)
    (inside / "deep/er/eval").symlink_to(outside)
    (inside / "hop").mkdir()
    (inside / "hop/on").symlink_to(inside / "deep")
    for folder, name in [("run", "model.ckpt-9.safetensors"), ("hub", "model.safetensors")]:
        (inside / folder).mkdir()
        (inside / folder / name).symlink_to(outside / "train.csv")
    (outside / "blocks.json").write_text("not even JSON")
    before = sorted(outside.rglob("*"))

    places = [str(outside), "../outside", "door", "door/new", "dangling", "dangling/new", "deep", "hop"]
    places += ["missing/../../outside/new", "missing/../door/new", "run", "hub"]
    globs = [
        "linked.csv",
        "link*.csv",
        "../*/train.csv",
        "d??r/train.csv",
        "d??r/absent*",
        "de*/../../outside/*",
    ]
    globs += [
        ".*/outside/train.csv",
        "model/.*/.*/outside/train.csv",
        "mode[l]/\\../\\../outside/*",
        "ho[p]",
        "\\../outside/train.csv",
        ["train.csv", "door/train.csv"],
    ]
    features = flowers.spec()["input"]["features"]
    cases = [{"config": {"model_dir": place}} for place in [*places, "/usr/share/datasets/model"]]
    cases += [{"warm_start_from": place} for place in [*places, "weights"]]
    cases += [with_input(**{mode: files}) for mode in ["train", "predict"] for files in places + globs]
    cases += [
        with_input(folder="door"),
        with_input(features={**features, "size": {"train": "door/x.npy", "eval": "x.npy"}}),
    ]
    (inside / "relay.json").write_text('{"version": 1, "import": "door/blocks.json"}')
    cases += [{"import": path} for path in ["../outside/blocks.json", "door/absent.json", "relay.json"]]
    for changes in cases:
        assert refusal(server, flowers.lay_out(inside, **changes)).status == "denied", changes
    assert sorted(outside.rglob("*")) == before
    assert server.call("session.list")["sessions"] == []


def test_no_parameter_leads_outside(server, inside, outside):
    for place in [str(outside / "train.csv"), os.path.relpath(outside / "absent", ROOT)]:
        for params in [
            {"model_dir": place},
            {"set": {"model_dir": place}},
            {"set": {"config.model_dir": place}},
            {"set": {"warm_start_from": place}},
            {"set": {"input.train": [place]}},
            {"mode": "evaluate", "checkpoint_path": place},
            {"mode": "predict", "input": place},
            {"mode": "predict", "input": f"size={place}"},
        ]:
            assert refusal(server, inside / "flowers.json", **params).status == "denied", params
    as_an_object = flowers.spec(config={"model_dir": os.path.relpath(outside, ROOT)})
    assert refusal(server, as_an_object).status == "denied"


def test_the_name_of_an_evaluation_leads_nowhere(server, inside, outside):
    before = sorted(outside.rglob("*"))
    spec = flowers.lay_out(inside, eval={"name": "x/../../../outside/events"})
    assert "name" in create(server, str(spec))["message"]
    assert sorted(outside.rglob("*")) == before


def test_a_pipe_is_refused_also_behind_a_glob(server, inside):
    os.mkfifo(inside / "pipe.csv")
    assert (
        "not a regular file" in refusal(server, flowers.lay_out(inside, **with_input(train="p*.csv"))).message
    )


def test_globs_links_and_loops_that_stay_inside_are_allowed(server, inside):
    (inside / "parts").mkdir()
    shutil.copy(inside / "train.csv", inside / "parts/a.csv")
    (inside / "parts/b.csv").symlink_to("../train.csv")
    (inside / "model").mkdir()
    (inside / "model/again").symlink_to(".")
    session = create(server, str(flowers.lay_out(inside, **with_input(train="par*/*.csv"))))
    assert session["state"] == "finished", session["output"]

    from_here = os.path.relpath(inside, ROOT)
    as_an_object = flowers.spec(config={"model_dir": f"{from_here}/model"}, **with_input(folder=from_here))
    assert create(server, as_an_object, mode="evaluate")["evaluation"] == session["evaluation"]
