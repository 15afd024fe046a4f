"""session.search, which is behind the page's palette."""

import pytest
from conftest import PATIENCE, RpcError


def test_names_are_found_by_their_parts_best_first_also_after_the_job_has_ended(server):
    session = server.call("session.create", spec="examples/debug_mnist.json", set={"evaluate_every": 0})["id"]
    stop = server.call("session.wait", id=session, timeout=PATIENCE)["stop"]

    def search(text, **params):
        return server.call("session.search", id=session, text=text, **params)

    found = search(" LOG  entropy")
    assert (found["tensors"][0], found["nodes"][0]) == ("cross_entropy/Log:0", "cross_entropy/Log")
    assert search("hdnwghts")["tensors"][0] == "hidden/weights/Variable:0"
    assert [file.rsplit("/")[-1] for file in search("mnist")["files"]] == ["debug_mnist.json"]
    assert len(search("")["tensors"]) == 20
    assert search(".*") == {"tensors": [], "nodes": [], "files": []}
    assert server.call("session.get", id=session)["stop"]["deadline"] == stop["deadline"]
    with pytest.raises(RpcError, match="99"):
        search("log", stop=99)

    server.call("session.command", id=session, line="stop")
    assert search("log entropy", stop=stop["id"]) == found
