"""Training, evaluation and prediction through the API, and the debugger in each."""

import flowers
import pytest
from conftest import RpcError
from flowers import TEST_ROWS
from session_helpers import FOR_EVER, create, events


@pytest.fixture
def spec(tmp_path):
    return str(flowers.lay_out(tmp_path))


def finish(server, spec, **params):
    session = create(server, spec, **params)
    assert (session["state"], session["exit_status"]) == ("finished", 0), session["output"]
    return session


def console(server, session, line):
    return server.call("session.command", id=session["id"], line=line)


def held_run(server, session):
    return server.call("session.get", id=session["id"])["stop"]["run"]


def test_a_script_trains_evaluates_and_predicts_and_the_results_outlast_a_restart(server, spec, tmp_path):
    trained = finish(server, spec)
    assert trained["evaluation"]["step"] == 60
    assert trained["evaluation"]["metrics"]["accuracy"] == 1
    assert finish(server, spec, steps=5)["step"] == 65
    evaluated = finish(server, spec, mode="evaluate", checkpoint_path=str(tmp_path / "model/model.ckpt-60"))
    predicted = finish(
        server, spec, mode="predict", input=[str(tmp_path / "new.csv")], predict_keys=["species"]
    )
    server.restart()

    shown = server.call("session.get", id=evaluated["id"])
    assert (shown["mode"], shown["evaluation"]) == ("evaluate", trained["evaluation"])
    first = server.call("session.predictions", id=predicted["id"], limit=6)
    rest = server.call("session.predictions", id=predicted["id"], after=first["cursor"], limit=4)
    assert rest["cursor"] is None
    assert first["rows"] + rest["rows"] == [
        {"line": i + 2, "species": r[2]} for i, r in enumerate(TEST_ROWS[:10])
    ]
    with pytest.raises(RpcError, match="is no cursor"):
        server.call("session.predictions", id=predicted["id"], after=3)
    with pytest.raises(RpcError, match="has no predictions"):
        server.call("session.predictions", id=evaluated["id"])


def test_what_does_not_fit_the_mode_is_refused_at_once(server, tmp_path):
    spec = str(flowers.lay_out(tmp_path))
    for params, words in [
        ({"checkpoint_path": "x"}, "means nothing in the mode train"),
        ({"mode": "predict", "max_steps": 1}, "means nothing in the mode predict"),
        ({"steps": 1, "max_steps": 1}, "not both"),
        ({"mode": "predict", "input": [1]}, "every item is a string"),
        ({"mode": "predict", "predict_keys": [None]}, "every item is a string"),
        ({"mode": "evaluate", "set": {"input.eval": None}}, "eval"),
    ]:
        with pytest.raises(RpcError, match=words):
            server.call("session.create", spec=spec, **params)
    assert server.call("session.list")["sessions"] == []
    untrained = create(server, spec, mode="predict")
    assert untrained["state"] == "failed"
    assert "no checkpoint" in untrained["message"]


@pytest.mark.parametrize(("mode", "rows"), [("evaluate", 20), ("predict", 7)])
def test_the_debugger_looks_and_steps_in_the_other_modes(server, spec, mode, rows):
    finish(server, spec)
    session = create(server, spec, mode=mode, paused=True)
    assert (session["state"], session["step"]) == ("paused", 60)
    console(server, session, "run")
    assert console(server, session, "pt hidden/Relu:0")["data"]["shape"] == [rows, 8]
    console(server, session, "invoke_stepper")
    console(server, session, "step")
    console(server, session, "exit")
    console(server, session, "continue")
    assert server.call("session.wait", id=session["id"], timeout=60)["exit_status"] == 0


def test_one_session_spans_training_and_its_evaluations(server, tmp_path, trainstop):
    config = {"model_dir": "model", "save_checkpoints_steps": 20}
    spec = str(flowers.lay_out(tmp_path, config=config, eval={"throttle_secs": 0}))
    session = create(server, spec, paused=True)
    console(server, session, "watch learning_rate:0")
    console(server, session, "break if len(`input/size:0`) == 20")
    console(server, session, "continue")
    run = held_run(server, session)
    assert (run["step"], run["is_training"]) == (20, False)
    assert console(server, session, "pt hidden/Relu:0")["data"]["shape"] == [20, 8]
    console(server, session, "run")
    assert held_run(server, session)["is_training"]
    assert any(t["name"].startswith("gradients/") for t in console(server, session, "lt")["data"]["tensors"])
    for step in (40, 60):
        console(server, session, "continue")
        assert held_run(server, session)["step"] == step
    console(server, session, "continue")

    ended = server.call("session.wait", id=session["id"], timeout=60)
    assert [e["data"]["step"] for e in events(server, "evaluation")] == [20, 40, 60]
    assert len(server.call("session.list")["sessions"]) == 1
    alone = flowers.result(
        trainstop("train", spec, "--json", "--model-dir", tmp_path / "alone", TRAINSTOP="off")
    )
    assert ended["evaluation"]["metrics"] == alone["evaluation"]


@pytest.mark.parametrize("by_shutdown", [False, True])
def test_a_held_job_that_is_ended_saves_where_it_was(server, spec, tmp_path, by_shutdown):
    session = create(server, spec, paused=True, max_steps=FOR_EVER)
    console(server, session, "run -t 8")
    if by_shutdown:
        server.stop()
    else:
        console(server, session, "stop")
        assert server.call("session.wait", id=session["id"], timeout=60)["state"] == "finished"
    assert (tmp_path / "model/model.ckpt-7.safetensors").exists()
