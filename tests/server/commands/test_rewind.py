"""Rewinding real jobs, which must end with the bits of a job that never went that way."""

import contextlib
import json
import subprocess

import pytest
from conftest import PATIENCE, PROGRAM, SANITIZER_MARKS, RpcError, wait_until
from console_driver import Console, start_job

NO_SNAPSHOTS = "--snapshot-memory=1"
SPEC = {
    "version": 1,
    "params": {"max_steps": 30, "batch_size": 8, "learning_rate": 0.01},
    "config": {"save_checkpoints_steps": 4, "keep_checkpoint_max": 20},
    "input": {"format": "synthetic", "records": 44, "x": {"shape": [4]}, "label": {"classes": 3}},
    "model": {
        "hidden": "dropout(batch_norm(dense(x, 6)), 0.3)",
        "output": "dense(hidden, 3)",
        "loss": "mean(softmax_cross_entropy(output, label))",
    },
    "train": {"minimize": "loss", "optimizer": "adam"},
}
CHANGES = [
    "set learning_rate 0.1",
    "clip 0.05",
    "skip steps 9-10",
    "skip records 1 5 17 30",
    "assign output/biases/Variable 0.5",
]


def advance(steps):
    return f"run -n -t {steps}"


def saved_steps(folder):
    return sorted(int(path.stem.split("-")[1]) for path in folder.glob("model.ckpt-*.safetensors"))


class Jobs:
    def __init__(self, server, folder):
        self.server, self.folder, self.count, self.log = server, folder, 0, ""
        self.spec = folder / "spec.json"
        self.spec.write_text(json.dumps(SPEC))

    @contextlib.contextmanager
    def paused(self, *flags):
        """Yields the console and the process, which is killed afterwards."""
        self.count += 1
        name = f"job{self.count}"
        if "--model-dir" not in flags:
            flags = (*flags, "--model-dir", self.folder / name)
        command = [PROGRAM, "train", self.spec, "--json", "--paused", "--threads=1", "--name", name, *flags]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}

        def find():
            return [each for each in self.server.call("session.list")["sessions"] if each["name"] == name]

        with subprocess.Popen(command, env=self.server.job_environment(), **pipes) as process:
            try:
                yield Console(self.server, wait_until(find)[0]["id"]), process
            finally:
                process.kill()

    def weights(self, lines, *flags):
        """After those lines, and training to the end."""
        with self.paused(*flags) as (console, process):
            for line in [*lines, "continue"]:
                console(line)
            output, self.log = process.communicate(timeout=PATIENCE)
        assert process.returncode == 0, self.log
        assert not any(mark in self.log for mark in SANITIZER_MARKS), self.log
        return json.loads(output.splitlines()[-1])["weights_sha256"]


@pytest.fixture
def jobs(server, tmp_path):
    return Jobs(server, tmp_path)


@pytest.mark.parametrize(
    ("flags", "replayed"),
    [([], "replaying"), pytest.param([NO_SNAPSHOTS], "replaying 3 steps", marks=pytest.mark.long)],
    ids=["snapshots", "checkpoints"],
)
def test_going_on_unchanged_gives_the_same_bits(jobs, flags, replayed):
    lines = [advance(20), "run", "rewind 5", advance(9), "rewind to 3", "rewind", "rewind to 0"]
    assert jobs.weights([]) == jobs.weights(lines[:4], *flags) == jobs.weights(lines, *flags)
    assert f"Rewound from step 20 to step 15, {replayed}" in jobs.log


@pytest.mark.long
def test_step_0_comes_from_the_seed_once_its_checkpoint_is_gone(jobs):
    flags = [NO_SNAPSHOTS, "--set", "keep_checkpoint_max=1"]
    assert jobs.weights([]) == jobs.weights([advance(20), "rewind to 7"], *flags)
    assert "replaying 7 steps" in jobs.log


def test_the_replay_uses_the_values_of_its_time(jobs):
    steered = [advance(2)] + [line for change in CHANGES for line in (change, advance(1))]
    injected = [
        *steered,
        "invoke_stepper",
        "inject_value output/biases/Variable:0 np.ones(3)",
        "exit",
        "run -n",
    ]
    seldom = ["--set", "save_checkpoints_steps=1000", NO_SNAPSHOTS]
    rewound = jobs.weights([*injected, advance(10), "rewind to 14"], *seldom)
    assert "replaying 14 steps" in jobs.log
    assert rewound == jobs.weights(injected) != jobs.weights(steered)


@pytest.mark.long
def test_what_was_set_and_skipped_holds_from_the_step_that_the_job_is_back_at(jobs):
    lasting = CHANGES[:-1]
    assert jobs.weights([advance(20), *CHANGES, "rewind to 6"]) == jobs.weights([advance(6), *lasting])


def test_a_restart_after_a_kill_stays_on_the_new_branch(jobs, tmp_path):
    folder = tmp_path / "model"
    with jobs.paused("--model-dir", folder) as (console, _):
        for line in [advance(18), "checkpoint", CHANGES[0]]:
            console(line)
        (folder / "model.ckpt-8.safetensors.keep").touch()
        console("rewind to 6")
        assert len(list(folder.glob("abandoned/kept-*-model.ckpt-8.safetensors"))) == 1
        assert saved_steps(folder) == [0, 4]
        assert saved_steps(folder / "abandoned") == [12, 16, 18]
    assert jobs.weights([], "--model-dir", folder) == jobs.weights([advance(6), CHANGES[0]])


@pytest.mark.long
def test_a_resumed_job_can_go_back_to_before_its_start(jobs, tmp_path):
    folder = ["--model-dir", tmp_path / "model"]
    jobs.weights([advance(5), CHANGES[0]], *folder, "--max-steps=16")
    assert jobs.weights([advance(2), "rewind to 7"], *folder) == jobs.weights([advance(5), CHANGES[0]])


def test_a_rewind_is_a_way_out_of_an_incident_and_leaves_a_branch(server):
    console = start_job(server, SPEC)
    for line in [advance(10), "set learning_rate 1e30"]:
        console(line)
    held = console("continue")["data"]["session"]["incident"]["step"]
    reply = console(f"rewind {held - 8}")
    assert f"Rewound from step {held} to step 8." in reply["text"]
    assert (reply["data"]["session"]["state"], reply["data"]["session"]["step"]) == ("paused", 8)
    console("set learning_rate 0.01")
    assert console("continue")["data"]["session"]["state"] == "finished"
    metrics = server.call("session.metrics", id=console.session)
    assert metrics["steps"] == list(range(30))
    assert [branch["steps"] for branch in metrics["abandoned"]] == [list(range(8, held + 1))]


def test_a_job_can_be_rewound_while_it_evaluates_between_steps(jobs):
    spec = {**SPEC, "model": {**SPEC["model"], "size": "mean(output)"}, "metrics": ["size"]}
    spec["input"] = {**SPEC["input"], "eval_records": 8}
    jobs.spec.write_text(json.dumps(spec))
    rewound = jobs.weights([advance(14), "run", "rewind 2"], "--set", "evaluate_every=1")
    assert "from step 7 to step 5" in jobs.log
    assert rewound == jobs.weights([])


def test_a_step_out_of_reach_is_refused_and_the_stop_goes_on(server):
    console = start_job(server, SPEC)
    assert "nothing to rewind" in console.refusal("rewind", "range")
    stop = console(advance(3))["data"]["session"]["stop"]["id"]
    assert "the job is at step 3" in console.refusal("rewind to 4", "range")
    assert server.call("session.get", id=console.session)["stop"]["id"] == stop
    assert "from step 3 to step 0" in console("rewind 100")["text"]


def test_a_warm_start_that_has_gone_or_changed_costs_the_rewind_and_not_the_job(jobs, tmp_path):
    warm, other, own = tmp_path / "warm", tmp_path / "other", tmp_path / "own"
    jobs.weights([], "--model-dir", warm, "--max-steps=2")
    jobs.weights([], "--model-dir", other, "--max-steps=3")
    jobs.spec.write_text(json.dumps({**SPEC, "warm_start_from": str(warm)}))
    with jobs.paused(NO_SNAPSHOTS, "--set", "keep_checkpoint_max=1") as (console, process):
        console(advance(10))
        console("checkpoint")
        warm.rename(own)
        assert "no checkpoint at" in console.refusal("rewind to 1", "not_found")
        other.rename(warm)
        assert "other weights" in console.refusal("rewind to 1", "state")
        warm.rename(other)
        own.rename(warm)
        assert "to step 1." in console("rewind to 1")["text"]
        console("continue")
        output, _ = process.communicate(timeout=PATIENCE)
    assert json.loads(output.splitlines()[-1])["weights_sha256"] == jobs.weights([])


def test_a_watch_shows_only_the_branch_that_was_kept(server):
    console = start_job(server, SPEC)

    def recorded_after(line):
        console(line)
        shown = console("watch show output/MatMul")["data"]
        return shown["steps"], [row["step"] for row in shown["latest"]]

    console("watch output/MatMul")
    assert recorded_after(advance(7)) == (7, list(range(7)))
    assert recorded_after("rewind to 4") == (4, list(range(4)))
    assert recorded_after("run -n") == (5, list(range(5)))
    assert recorded_after("set learning_rate 0.1") == (5, list(range(5)))
    console("rewind to 2")
    assert recorded_after("continue") == (30, list(range(22, 30)))


def test_stop_ends_a_job_that_is_running(server):
    console = start_job(server, {**SPEC, "params": {**SPEC["params"], "max_steps": 10**9}, "config": {}})
    console("continue", wait=False)
    ended = console("stop")["data"]["session"]
    assert (ended["state"], ended["exit_status"]) == ("finished", 0)


def test_a_retried_refusal_names_the_same_ways_out(server):
    console = start_job(server, SPEC)
    console("set learning_rate 1e30")
    console("continue")
    for _ in range(2):
        with pytest.raises(RpcError) as refusal:
            console("continue", request_id="again")
        assert "rewind 100" in refusal.value.commands


def test_an_unknown_hyperparameter_points_to_the_list(server):
    assert "Type set to list" in start_job(server, SPEC).refusal("set lr 1", "not_found")


def test_a_rewind_is_called_done_only_once_the_job_has_arrived(server):
    console = start_job(server, SPEC)
    console(advance(3))
    assert console("rewind 1", wait=False)["text"] == "Began to rewind from step 3 to step 2."
