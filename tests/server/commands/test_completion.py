"""session.complete, on a real job."""

import pytest
from conftest import RpcError
from console_driver import start_job

SPEC = {
    "version": 1,
    "params": {"max_steps": 5, "batch_size": 2},
    "input": {"format": "synthetic", "x": {"shape": [4]}, "label": {"classes": 3}},
    "model": {"output": "dense(x, 3)", "loss": "mean(softmax_cross_entropy(output, label))"},
    "train": {"minimize": "loss", "optimizer": "adam"},
}


def completed(console, line, **params):
    """Each way that the line could go on."""
    reply = console.server.call("session.complete", id=console.session, line=line, **params)
    return [line.encode()[: reply["start"]].decode() + candidate for candidate in reply["candidates"]]


def test_each_place_in_a_line_offers_its_own_kind_of_word(server):
    console = start_job(server, SPEC)
    console("run")
    feeds = sorted(console("ri")["data"]["run"]["feeds"])
    for line, endings in {
        "print_te": ["nsor"],
        "help node_": ["info"],
        "lt --so": ["rt_by"],
        "lt -fe": ["nn"],
        "lt -r -s t": ["ensor_name", "imestamp"],
        "lt --sort=d": ["ump_size"],
        "lt -t MatM": ["ul"],
        "run -f ": ["has_inf_or_nan"],
        "pt -a output/Mat": ["Mul:0"],
        "ni output/Mat": ["Mul"],
        "pf ": feeds,
        'eval "é + `output/MatMul:0` * `output/Mat': ["Mul:0`"],
        "pt output/MatMul:0 ": [],
        "pt output/MatMul:0[1, ": [],
        "pt > out": [],
        "nonsense ": [],
    }.items():
        assert completed(console, line) == [line + ending for ending in endings]
    assert completed(console, "pt 'output/Mat") == ["pt output/MatMul:0"]
    assert completed(console, "ni output/Mat -a", cursor=13) == ["ni output/MatMul"]
    with pytest.raises(RpcError, match="the cursor is at byte 9, and the line has 2"):
        completed(console, "pt", cursor=9)


def test_completion_does_not_extend_a_pause(server):
    console = start_job(server, SPEC)
    before = server.call("session.get", id=console.session)["stop"]["deadline"]
    assert "list_tensors" in completed(console, "")
    assert server.call("session.get", id=console.session)["stop"]["deadline"] == before
