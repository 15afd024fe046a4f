"""What a job does by itself when a rule fires."""

import json
from pathlib import Path

import flowers
import numpy as np
import pytest
from conftest import ROOT, RpcError, wait_until
from flowers import result

POISONED = 40  # a record of train.npz
IN_ORDER = {"max_steps": 60, "batch_size": 8, "shuffle": False}  # so that step 5 has it
NAIVE = "-mean(sum(one_hot(label, 3) * log(softmax(output)), axis=1))"


def poisoned(folder, poison=np.nan, **changes):
    """A CSV file cannot hold NaN."""
    table = flowers.rows()
    size = np.array([row[:2] for row in table], np.float32)
    label = np.array([flowers.SPECIES.index(row[2]) for row in table])
    np.savez(folder / "test.npz", size=size, label=label)
    size[POISONED, 0] = poison
    np.savez(folder / "train.npz", size=size, label=label)
    files = {"train": "train.npz", "eval": "test.npz", "features": {"size": {}, "label": {}}}
    return flowers.lay_out(folder, input=files, predictions={"species": "predicted"}, **changes)


def too_fast(folder, rate=50, **changes):
    """It fails within a few steps, unless the rate is under about 1."""
    spec = flowers.spec()
    params = {**spec["params"], "learning_rate": rate}
    return flowers.lay_out(folder, params=params, model={**spec["model"], "loss": NAIVE}, **changes)


def train(trainstop, spec, policy, *flags):
    return trainstop("train", spec, "--json", "--policy", json.dumps(policy), *flags)


def journal(folder):
    lines = (folder / "model/journal.jsonl").read_text().splitlines()
    return [entry for entry in map(json.loads, lines) if entry.get("number")]


def actions(folder):
    return [entry["action"] for entry in journal(folder)]


def saved_steps(folder):
    return sorted(int(path.stem.split("-")[1]) for path in folder.glob("model/model.ckpt-*.safetensors"))


def last_line(finished):
    return json.loads(finished.stdout.splitlines()[-1])


def create(server, spec, policy, **params):
    created = server.call("session.create", spec=str(spec), policy=policy, **params)
    return server.call("session.wait", id=created["id"], timeout=60)


def command(server, session, line):
    return server.call("session.command", id=session["id"], line=line)


def ended(server, session):
    def look():
        now = server.call("session.get", id=session["id"])
        return now if now["exit_status"] is not None else None

    return wait_until(look, "the job's end")


@pytest.mark.long
def test_debug_mnist_mends_itself_and_learns(trainstop, tmp_path):
    policy = {"nan": {"do": ["rewind 100", "scale_lr 0.1"], "retries": 3}}
    flags = ("--set", "evaluate_every=0", "--model-dir", tmp_path / "model")
    finished = train(trainstop, ROOT / "examples/debug_mnist.json", policy, *flags)
    assert result(finished)["step"] == 1200
    assert result(finished)["evaluation"]["accuracy"] > 0.8
    assert "took the log of 0" in finished.stderr
    assert actions(tmp_path)[:3] == ["retry", "scale_lr", "rewind"]


def test_a_poisoned_record_is_named_and_then_left_out_of_every_epoch(trainstop, tmp_path):
    finished = train(trainstop, poisoned(tmp_path), {"nan": {"do": ["skip"], "retries": 1, "then": "stop"}})
    assert result(finished)["step"] == 60  # ten epochs
    assert result(finished)["evaluation"]["accuracy"] == 1
    assert f"record {POISONED}" in finished.stderr
    assert "train.npz" in finished.stderr
    [left_out] = [entry["records"] for entry in journal(tmp_path) if entry.get("records")]
    assert [(Path(name["file"]).name, name["record"]) for name in left_out] == [("train.npz", POISONED)]


def test_a_finite_record_is_left_out_once_it_has_spoilt_two_batches(trainstop, tmp_path):
    model = {**flowers.spec()["model"], "hidden": "relu(dense(log(size + 9), 8))"}
    spec = poisoned(tmp_path, poison=-99, model=model)
    assert result(train(trainstop, spec, {"nan": "skip, at most 2 times, then stop"}))["step"] == 60
    assert [bool(entry.get("records")) for entry in journal(tmp_path)] == [False] * 4 + [True]


def test_skip_records_keeps_the_rest_of_the_batch(trainstop, tmp_path):
    finished = train(trainstop, poisoned(tmp_path), {"nan": ["skip records"]})
    assert result(finished)["step"] == 60
    assert len(journal(tmp_path)) == 1
    assert journal(tmp_path)[0]["records"]


def test_skip_means_the_faulting_batch_even_after_a_rewind(trainstop, tmp_path):
    spec = poisoned(tmp_path, params=IN_ORDER)
    rewound = train(trainstop, spec, {"nan": {"do": ["rewind 100", "skip"], "retries": 1}})
    assert "rewind" in actions(tmp_path)
    skipped = train(trainstop, spec, {"nan": ["skip"]}, "--set", "model_dir=null")
    assert result(rewound)["weights_sha256"] == result(skipped)["weights_sha256"]


def test_factors_compound_and_a_rewind_stops_at_step_0(trainstop, tmp_path):
    spec = too_fast(tmp_path, rate=64)
    mended = train(trainstop, spec, {"nan": "rewind 100, scale_lr 0.125, at most 3 times"})
    tries = actions(tmp_path).count("retry")
    assert tries >= 2
    slow = trainstop("train", spec, "--json", "--set=model_dir=null", f"--set=learning_rate={64 / 8**tries}")
    assert result(mended)["weights_sha256"] == result(slow)["weights_sha256"]


def test_a_replay_repeats_what_a_policy_did_and_lets_none_act(trainstop, tmp_path):
    spec = too_fast(tmp_path)
    first = train(trainstop, spec, {"nan": ["rewind 100", "skip", "scale_lr 0.01"]})
    flags = ("--replay", tmp_path / "model/journal.jsonl", "--model-dir", tmp_path / "again")
    again = train(trainstop, spec, {"nan": "stop"}, *flags)
    assert result(again)["weights_sha256"] == result(first)["weights_sha256"]


def test_the_budget_outlasts_a_restart(trainstop, tmp_path):
    spec = too_fast(tmp_path)
    for retries, spent in [(2, 2), (2, 2), (3, 3)]:
        finished = train(trainstop, spec, {"nan": {"do": ["rewind 1"], "retries": retries, "then": "stop"}})
        assert finished.returncode == 3
        assert "has used up its retries" in finished.stderr
        assert actions(tmp_path).count("retry") == spent


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--on-nan=pause", "--pause-timeout=10ms"],
        ['--policy={"nan": ["checkpoint", "bundle", "stop"]}'],
        ['--policy={"nan": ["pause 10ms", "warn"]}'],
    ],
)
def test_the_fallback_saves_and_explains_and_keeps_the_earlier_checkpoints(trainstop, tmp_path, flags):
    config = {"model_dir": "model", "save_checkpoints_steps": 2, "keep_checkpoint_max": 1}
    finished = trainstop("train", poisoned(tmp_path, config=config, params=IN_ORDER), "--json", *flags)
    assert (finished.returncode, last_line(finished)["step"]) == (3, 5)
    assert saved_steps(tmp_path) == [4, 5]
    assert len(list(tmp_path.glob("model/bundles/*"))) == 1
    for words in [f"record {POISONED}", "model.ckpt-5.safetensors", "trainstop open", "To resume"]:
        assert words in finished.stderr


def test_evidence_that_cannot_be_written_costs_a_warning_and_not_the_job(trainstop, tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/bundles").touch()
    finished = train(trainstop, poisoned(tmp_path), {"nan": ["bundle", "skip"]})
    assert result(finished)["step"] == 60
    assert "evidence" in finished.stderr
    assert "is lost" in finished.stderr


def test_a_stop_after_a_rewind_saves_the_earlier_weights(trainstop, tmp_path):
    spec = poisoned(tmp_path, params=IN_ORDER)
    finished = train(trainstop, spec, {"nan": ["rewind 3", "stop"]})
    assert (finished.returncode, saved_steps(tmp_path)[-1]) == (3, 2)
    plain = trainstop("train", spec, "--json", "--set=model_dir=null", "--max-steps=2")
    assert last_line(finished)["weights_sha256"] == result(plain)["weights_sha256"]


def test_the_list_goes_on_when_nobody_answers_its_pause(trainstop, tmp_path):
    finished = train(trainstop, poisoned(tmp_path), {"nan": "pause 10ms, skip"})
    assert result(finished)["step"] == 60
    assert "Left alone for 0.01 s, the job follows its policy: skip." in finished.stderr


def test_a_policy_works_while_the_server_is_down(server, trainstop, tmp_path):
    server.stop()
    (tmp_path / "policy.json").write_bytes(b'\xef\xbb\xbf{\r\n"NaN": {"do": [" Skip "]}}\r\n')
    environment = {"TRAINSTOP_URL": server.url, "TRAINSTOP_TOKEN": server.token}
    spec = poisoned(tmp_path)
    finished = trainstop("train", spec, "--json", TRAINSTOP_POLICY=tmp_path / "policy.json", **environment)
    assert result(finished)["step"] == 60


def test_a_hosted_job_follows_its_policy_and_the_session_tells_of_it(server, tmp_path):
    session = create(server, too_fast(tmp_path), {"nan": {"do": ["rewind 100", "scale_lr 0.001"]}})
    assert (session["state"], session["step"], session["incident"]["op"]) == ("finished", 60, "Log")
    entries = command(server, session, "journal")["data"]["entries"]
    assert [e["action"] for e in entries if e["who"] == "policy"][-2:] == ["scale_lr", "rewind"]


def test_the_link_shows_the_incident_after_the_fallback(server, tmp_path):
    session = ended(server, create(server, poisoned(tmp_path), {"nan": "stop"}))
    assert (session["exit_status"], session["incident"]["phase"]) == (3, "input")
    assert f"record {POISONED}" in command(server, session, "why")["text"]


def test_whoever_answers_a_pause_cancels_the_rest_of_the_list(server, tmp_path):
    session = create(server, poisoned(tmp_path), {"nan": ["pause", "scale_lr 0.5", "skip"]})
    assert session["stop"]["outlook"] == "follows its policy: scale_lr 0.5, skip"
    command(server, session, "skip")
    assert actions(tmp_path) == ["retry", "skip"]


def test_policies_are_set_listed_and_removed_from_the_console(server, tmp_path):
    session = create(server, poisoned(tmp_path), {"plateau": "warn"}, paused=True)
    command(server, session, "policy remove plateau")
    command(server, session, "policy set nan skip, pause, at most 2 times, then bundle weights, stop")
    command(server, session, "continue")
    stop = server.call("session.get", id=session["id"])["stop"]
    assert (stop["reason"], stop["computed"], stop["outlook"]) == ("rule", False, "trains on")
    reply = command(server, session, "policy")
    assert reply["data"]["policies"] == [
        {"rule": "nan", "do": ["skip", "pause"], "retries": 2, "spent": 1, "then": ["bundle weights", "stop"]}
    ]
    assert "nan: skip, pause, at most 2 times, then bundle weights, stop" in reply["text"]
    for line, words in [("policy remove plateau", "has no policy"), ("policy set nna skip", '"nan"')]:
        with pytest.raises(RpcError, match=words):
            command(server, session, line)
    command(server, session, "rule off plateau")
    entries = command(server, session, "journal")["data"]["entries"]
    assert [entry["why"].split()[:3] for entry in entries if entry["action"] == "edit"] == [
        ["policy", "remove", "plateau"],
        ["policy", "set", "nan"],
        ["rule", "off", "plateau"],
    ]


@pytest.mark.long
def test_a_policy_that_is_set_at_an_incident_acts_at_its_deadline(server, tmp_path):
    session = create(server, poisoned(tmp_path), {}, pause_timeout=2)
    assert session["stop"]["incident"]
    command(server, session, "policy set nan skip")
    assert ended(server, session)["exit_status"] == 0


def test_a_person_who_runs_into_a_bad_step_gets_it_before_the_policy(server, tmp_path):
    session = create(server, poisoned(tmp_path), {"nan": "skip"}, paused=True)
    command(server, session, "run -f has_inf_or_nan")
    stop = server.call("session.get", id=session["id"])["stop"]
    assert (stop["incident"], stop["outlook"]) == (True, "follows its policy: skip")


def test_a_rule_of_the_policy_file_can_stop_the_job(trainstop, tmp_path):
    policy = {"good_enough": {"when": "loss < 0.1", "do": "stop"}, "plateau": {"window": 1000}}
    finished = train(trainstop, flowers.lay_out(tmp_path), policy)
    step = last_line(finished)["step"]
    assert finished.returncode == 3
    assert 0 < step < 60
    assert f"The policy for good_enough stopped the job at step {step}" in finished.stderr
    assert saved_steps(tmp_path)[-1] == step


def test_a_rule_can_pause_the_job_with_its_evidence(server, tmp_path):
    session = create(server, flowers.lay_out(tmp_path), {"low": {"when": "loss < 0.1", "do": "pause"}})
    assert session["stop"]["reason"] == "rule"
    assert "loss < 0.1" in session["stop"]["finding"]
    command(server, session, "policy remove low")
    command(server, session, "run")
    assert server.call("session.get", id=session["id"])["step"] == session["step"] + 1


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        ({"do": ["skip"]}, 'there is no rule "do"'),
        ({"loss_spkie": "warn"}, 'Did you mean "loss_spike"?'),
        ({"nan": {"do": ["rewnd 5"]}}, 'Did you mean "rewind"?'),
        ({"nan": {"do": ["rewind"]}}, "rewind takes a whole number"),
        ({"nan": {"do": ["rewind 1.5"]}}, "rewind takes a whole number"),
        ({"nan": {"do": ["scale_lr 0"]}}, "a factor above zero"),
        ({"nan": {"do": ["pause soon"]}}, "a time above zero"),
        ({"nan": {"do": [5]}}, "actions as strings"),
        ({"nan": {"do": ["skip"], "retires": 1}}, 'Did you mean "retries"?'),
        ({"nan": {"do": ["skip"], "retries": -1}}, "0 or more"),
        ({"nan": {"retries": 1}}, "no action"),
        ({"nan": ["stop", "bundle"]}, "Put it last"),
        ({"nan": {"do": "skip", "then": "rewind 5"}}, "for ever"),
        ({"nan": ["skip"] * 17}, "at most 16 actions"),
        ({"nan": "skip", "NAN": "stop"}, "a policy already"),
        ({"stall": "stop"}, "can only warn"),
        ({"version": 2}, "only version 1"),
    ],
)
def test_a_bad_policy_is_refused_before_the_job_starts(trainstop, tmp_path, policy, words):
    (tmp_path / "policy.json").write_text(json.dumps(policy))
    finished = trainstop("train", flowers.lay_out(tmp_path), "--policy", tmp_path / "policy.json")
    assert finished.returncode == 1
    assert "policy.json:1:" in finished.stderr
    assert words in finished.stderr
    assert not (tmp_path / "model").exists()


def test_the_server_refuses_a_bad_policy_and_one_outside_its_folders(server, tmp_path, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "policy.json"
    outside.write_text('{"nan": "skip"}')
    for policy, words in [({"nan": "jump"}, "no action"), (str(outside), "allow-dir")]:
        with pytest.raises(RpcError, match=words):
            create(server, flowers.lay_out(tmp_path), policy)
    assert server.call("session.list")["sessions"] == []
