"""The console on a job that can do less than the engine, or does it otherwise."""

import numpy as np
import pytest
from console_driver import Console, links
from fake_probe import CAPABILITIES, FakeProbe

NOTE = "To resume:\n  trainer.train(resume_from_checkpoint='out/checkpoint-7')"


class SavingProbe(FakeProbe):
    def answer(self, request):
        if request.WhichOneof("body") != "apply":
            return super().answer(request)
        change = {"kind": "CHECKPOINT", "name": "out/checkpoint-7"}
        return self.send(command_id=request.command_id, applied={"change": change, "step": 7, "note": NOTE})


@pytest.fixture
def console(server):
    probe = SavingProbe(server, stop_id=1, capabilities=[*CAPABILITIES, "repair"]).serve()
    incident = {"step": 7, "samples": [1], "records": [{"row": 1, "record": 40, "number": 40}]}
    probe.hold({"x": np.array([1, np.nan])}, reason="INCIDENT", incident=incident)
    return Console(server, probe.session_id)


@pytest.mark.parametrize("line", ["skip records", "try skip records", "evaluate", "rewind 1"])
def test_what_it_lacks_is_refused_and_not_offered(console, line):
    assert "which this job's probe lacks" in console.refusal(line, "unsupported")
    assert line not in links(console("why"))
    assert line not in console.refusal("continue", "state")


def test_its_note_follows_the_change(console):
    reply = console("checkpoint")
    assert reply["text"].endswith(f"as out/checkpoint-7.\n{NOTE}")
    assert reply["data"]["change"]["note"] == NOTE


def test_its_bundle_is_not_offered_for_replay(console):
    assert "replay" not in console("bundle --weights")["text"]


@pytest.mark.parametrize("line", ["run -f has_inf_or_nan -fenn mask", "run --op_type_filter addmm"])
def test_patterns_are_refused_while_it_has_named_no_op(server, line):
    probe = FakeProbe(server, stop_id=1).serve()
    probe.send(graph={"id": 1, "nodes": [{"name": "weight", "role": "ROLE_VARIABLE", "outputs": 1}]})
    probe.send(stop={"id": 1, "reason": "START", "graph_id": 1, "run": {"number": 1, "is_training": True}})
    assert "names its ops only once" in Console(server, probe.session_id).refusal(line, "state")


def test_a_batch_that_the_step_computed_has_samples(server):
    probe = FakeProbe(server, stop_id=1).serve()
    probe.hold(
        {"ids": np.arange(6).reshape(3, 2), "other": np.ones(3)}, run={"number": 1, "feeds": ["ids:0"]}
    )
    Console(server, probe.session_id)
    features = server.call("session.sample", id=probe.session_id, row=2)["features"]
    assert [(feature["tensor"], feature["values"]) for feature in features] == [("ids:0", [4, 5])]
