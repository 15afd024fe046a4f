"""The journal of real jobs: through kills, restarts and replays."""

import json
import random
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from conftest import PATIENCE, PROGRAM, SANITIZER_MARKS, wait_until

STEPS = 40
WEIGHTS = "hidden/weights/Variable"
SPEC = {
    "version": 1,
    "params": {"max_steps": STEPS, "batch_size": 4, "learning_rate": 0.03125},
    "input": {"format": "synthetic", "records": 24, "x": {"shape": [4]}, "label": {"classes": 3}},
    "model": {
        "hidden": "tanh(dense(x, 5))",
        "output": "dense(dropout(hidden, 0.25), 3)",
        "loss": "mean(softmax_cross_entropy(output, label))",
    },
    "train": {"minimize": "loss", "optimizer": "adam"},
}


def result_of(output):
    result = json.loads(output.splitlines()[-1])
    return result["step"], result["weights_sha256"]


class Job:
    """A job that a test steers by hand. Calling it types a line."""

    def __init__(self, server, process, session):
        self.server, self.process, self.session = server, process, session
        self.log = None

    def __call__(self, line):
        return self.server.call("session.command", id=self.session, line=line, client="ada")

    def step(self):
        return self.server.call("session.wait", id=self.session, timeout=PATIENCE)["stop"]["run"]["step"]

    def finish(self, line="continue"):
        self(line)
        output, self.log = self.process.communicate(timeout=PATIENCE)
        assert self.process.returncode == 0, self.log
        assert not any(mark in self.log for mark in SANITIZER_MARKS), self.log
        return result_of(output)

    def export(self, path):
        self.server.call("session.wait", id=self.session, timeout=PATIENCE)
        shutil.copy(self("journal -w saved.jsonl")["data"]["path"], path)
        return path


@pytest.fixture
def spec(tmp_path):
    path = tmp_path / "spec.json"
    path.write_text(json.dumps(SPEC))
    return path


@pytest.fixture
def steer(server, spec):
    """`with steer(*flags) as job` starts a paused job, and kills it if it has not finished."""

    @contextmanager
    def start(*flags):
        known = {session["id"] for session in server.call("session.list")["sessions"]}
        command = [PROGRAM, "train", spec, "--json", "--paused", "--threads", "1", *flags]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=server.job_environment(), **pipes) as process:
            try:
                [session] = wait_until(
                    lambda: {s["id"] for s in server.call("session.list")["sessions"]} - known
                )
                job = Job(server, process, session)
                job.step()
                yield job
            finally:
                process.kill()

    return start


@pytest.fixture
def train(trainstop, spec):
    """train(*flags) runs a job with no server, and returns its step and digest."""

    def run(*flags):
        finished = trainstop("train", spec, "--json", *flags)
        assert finished.returncode == 0, finished.stderr
        run.log = finished.stderr
        return result_of(finished.stdout)

    return run


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def random_line(rng, step):
    first = rng.randrange(max(step - 3, 0), STEPS)
    lines = [
        f"set learning_rate {rng.uniform(0.001, 0.1)}",
        f"set beta1 {rng.uniform(0.5, 0.95)}",
        f"clip {rng.uniform(0.05, 1)}",
        "run; skip",
        f"skip steps {first}-{first + rng.randrange(4)}",
        f"skip records {rng.randrange(24)}",
        f'assign {WEIGHTS} "`{WEIGHTS}:0` * {rng.uniform(0.5, 1.5)}"',
        "checkpoint",
    ]
    return rng.choice(lines + [f"rewind {rng.randint(1, step)}"] * 3 if step else lines)


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, 4))])
def test_any_steering_replays_to_the_same_weights(steer, train, tmp_path, seed):
    rng, folder = random.Random(seed), tmp_path / "model"
    with steer("--model-dir", folder) as job:
        for _ in range(16):
            if job.step() < STEPS - 10 and rng.random() < 0.7:
                job(f"run {rng.choice(['-n ', ''])}-t {rng.randint(1, 5)}")
            if job.step() < STEPS - 3:
                for line in random_line(rng, job.step()).split("; "):
                    job(line)
        steered = job.finish(rng.choice(["continue", "stop"]))
    journal = folder / "journal.jsonl"
    assert len({line["action"] for line in lines_of(journal)} & {"set", "skip", "assign", "rewind"}) >= 3
    assert train("--replay", journal) == steered != train("--max-steps", steered[0])


def steer_early(job):
    job("run -n -t 3")
    job("set learning_rate 0.25")
    job("run -n -t 3")
    job(f"assign {WEIGHTS} 0.5")
    job("skip steps 20-22")
    job("skip records 7")


def test_a_killed_job_resumes_to_the_weights_that_it_would_have_had(steer, train, tmp_path):
    with steer() as job:
        steer_early(job)
        unharmed = job.finish()
    folder = tmp_path / "model"
    with steer("--model-dir", folder) as job:
        steer_early(job)
    with (folder / "journal.jsonl").open("a") as journal:
        journal.write('{"version":1,"number":5,"ti')
    assert train("--model-dir", folder) == unharmed
    assert "is cut short" in train.log
    assert "learning_rate is 0.25, as the journal has it, and not 0.03125" in train.log
    assert [line["action"] for line in lines_of(folder / "journal.jsonl")][-3:] == ["skip", "start", "end"]
    assert train("--replay", folder / "journal.jsonl") == unharmed


def test_a_journal_that_a_kill_cut_anywhere_is_resumed_from_and_mended(steer, train, tmp_path):
    with steer() as job:
        steer_early(job)
        job.finish()
        whole = job.export(tmp_path / "copy").read_bytes()
    after_value = whole.index(b"\n", whole.index(b'"value","tensor"'))
    for cut in [9, after_value, after_value + 1, after_value + 9]:
        journal = tmp_path / f"model{cut}/journal.jsonl"
        journal.parent.mkdir()
        journal.write_bytes(whole[:cut])
        resumed = train("--model-dir", journal.parent)
        assert resumed == (train() if cut == 9 else train("--replay", journal))
        assert cut == 9 or [line["action"] for line in lines_of(journal)][1:4] == ["set", "value", "start"]


def test_a_restart_keeps_the_entries_and_a_new_rate_in_the_spec_overrules_the_old_set(steer, train, tmp_path):
    folder = tmp_path / "model"
    with steer("--model-dir", folder) as job:
        steer_early(job)
        job.finish("stop")
    with steer("--model-dir", folder, "--set", "learning_rate=0.125") as job:
        entries = job("journal")["data"]["entries"]
        assert [entry["number"] for entry in entries] == [1, 2, 3, 4, 5, 6]
        assert "step 6  set learning_rate 0.25 -> 0.125  by the restart" in job("journal")["text"]
        steered = job.finish()
        assert job.export(tmp_path / "copy").read_bytes() == (folder / "journal.jsonl").read_bytes()
    assert train("--replay", tmp_path / "copy") == steered


def test_the_servers_copy_replays_committed_injections_and_no_others(steer, train, tmp_path):
    with steer() as job:
        job("invoke_stepper")
        job("inject input/x:0 1")
        job("exit")
        job("run -n -t 2")
        job("invoke_stepper")
        job("inject input/x:0 2")
        job("skip")
        job("invoke_stepper")
        job("inject input/x:0 3")
        job(f"inject {WEIGHTS} 0.5")
        job("inject input/x:0 4")
        job("exit")
        steered = job.finish()
        journal = job.export(tmp_path / "copy")
    assert [line["injections"] for line in lines_of(journal) if line["action"] == "commit"] == [[1], [6, 7]]
    assert train("--replay", journal) == steered != train()
    assert "Journal" not in train.log


def test_a_value_of_many_lines_replays(steer, train, spec, tmp_path):
    spec.write_text(json.dumps(SPEC).replace("dense(x, 5)", "dense(x, 13000)"))
    with steer() as job:
        job(f'assign {WEIGHTS} "-`{WEIGHTS}:0`"')
        job("run -n -t 2")
        steered = job.finish("stop")
        journal = job.export(tmp_path / "copy")
    assert [line["action"] for line in lines_of(journal)].count("value") == 3
    assert train("--replay", journal) == steered


def test_steps_that_the_guard_skipped_are_skipped_in_the_replay(train, spec, tmp_path):
    spec.write_text(json.dumps(SPEC).replace("label))", "label)) + sqrt(mean(x) + 0.1)"))
    skipped = train("--on-nan", "skip", "--model-dir", tmp_path / "model")
    assert "bad steps in all" in train.log
    journal = tmp_path / "model/journal.jsonl"
    assert [line["action"] for line in lines_of(journal)] == ["start", "skip_bad", "end"]
    assert train("--replay", journal) == skipped


def test_what_a_policy_did_is_replayed_and_not_done_twice(train, spec, tmp_path):
    spec.write_text(json.dumps(SPEC).replace("label))", "label)) + sqrt(mean(x) + 0.1)"))
    policy = tmp_path / "policy.json"
    policy.write_text(json.dumps({"nan": {"do": ["rewind 3", "skip", "scale_lr 0.9"], "retries": STEPS}}))
    repaired = train("--policy", policy, "--model-dir", tmp_path / "model")
    journal = tmp_path / "model/journal.jsonl"
    assert {"retry", "rewind", "skip", "scale_lr"} <= {line["action"] for line in lines_of(journal)}
    assert train("--replay", journal) == train("--replay", journal, "--policy", policy) == repaired


def test_a_journal_that_cannot_be_written_costs_a_warning_and_catches_up(steer, train, tmp_path):
    journal = tmp_path / "model/journal.jsonl"
    with steer("--model-dir", journal.parent) as job:
        journal.mkdir()
        job("set learning_rate 0.25")
        journal.rmdir()
        steered = job.finish()
    assert "a restart would lose them" in job.log
    assert train("--replay", journal) == steered


def test_a_job_that_nobody_changes_writes_no_journal(train, tmp_path):
    train("--model-dir", tmp_path / "model")
    assert not (tmp_path / "model/journal.jsonl").exists()


def test_a_replay_that_cannot_be_faithful_fails_and_says_why(steer, trainstop, train, spec, tmp_path):
    journal = tmp_path / "model/journal.jsonl"
    with steer("--model-dir", journal.parent) as job:
        steer_early(job)
        steered = job.finish()
    text, other = journal.read_text(), tmp_path / "other.jsonl"
    lines = text.splitlines(keepends=True)

    def failure(*flags, contents=text):
        other.write_text(contents)
        finished = trainstop("train", spec, "--replay", other, *flags)
        assert finished.returncode == 1, finished.stderr
        return finished.stderr

    assert "another model, seed or input" in failure(
        "--set", "tf_random_seed=5", "--model-dir", tmp_path / "new"
    )
    assert not (tmp_path / "new/journal.jsonl").exists()
    assert "began with learning_rate 0.03125, and this one has 0.5" in failure("--set", "learning_rate=0.5")
    assert f"and the journal's job had {steered[1]}" in failure("--set", "batch_size=3")
    assert "ended at step 9, and the journal's job at step 40" in failure("--max-steps", 9)
    assert "has a journal of its own" in failure("--model-dir", journal.parent)
    assert "other.jsonl:1: it has version 2" in failure(contents=text.replace('"version":1', '"version":2'))
    assert "entry #2 stands where #1 is due" in failure(contents="".join(lines[:1] + lines[2:]))
    assert "do not hold the value" in failure(contents="".join(lines[:2] + lines[3:]))
    assert "other.jsonl:2: " in failure(contents=text.replace('"set"', '"set'))
    assert "holds no journal" in failure(contents="")
    assert journal.read_text() == text

    other.write_text("\ufeff" + text.replace("\n", "\r\n\r\n").rstrip(), newline="")
    assert train("--replay", other) == steered
