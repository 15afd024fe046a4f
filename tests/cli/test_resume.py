"""A run that is cut short and started again ends with the same bits."""

import contextlib
import random
import re
import signal
import subprocess

import flowers
import pytest
from conftest import PATIENCE, PROGRAM, clean_environment, wait_until
from flowers import result

FOR_EVER = 10**12


def noisy(folder, **config):
    """Shuffled input with a short last batch, Adam's slots and noise: all must go on where they were."""
    model = {**flowers.spec()["model"], "hidden": "relu(dense(size + random([2], normal(0.1)), 8))"}
    return flowers.lay_out(folder, model=model, config={"model_dir": "model", **config})


def saved_steps(folder):
    found = (re.fullmatch(r"model\.ckpt-(\d+)\.safetensors", path.name) for path in folder.glob("model/*"))
    return sorted(int(match[1]) for match in found if match)


def latest(folder):
    return max(saved_steps(folder), default=-1)


@contextlib.contextmanager
def training(spec):
    command = [PROGRAM, "train", spec, "--max-steps", str(FOR_EVER), "--threads", "1", "--json"]
    with subprocess.Popen(command, env=clean_environment(), stdout=subprocess.PIPE, text=True) as job:
        try:
            yield job
        finally:
            job.kill()


def assert_ends_as_if_never_cut(spec, trainstop):
    train = ("train", spec, "--max-steps", latest(spec.parent) + 10, "--json")
    resumed = result(trainstop(*train))
    whole = result(trainstop(*train, "--set", "model_dir=null"))
    for field in ["step", "loss", "weights_sha256", "evaluation"]:
        assert resumed[field] == whole[field]


def test_a_run_killed_at_many_moments_ends_with_the_same_bits(tmp_path, trainstop):
    spec = noisy(tmp_path, save_checkpoints_steps=1, keep_checkpoint_max=2)
    draw = random.Random(4)
    for _ in range(12):
        # It saves at every step, so most kills fall in the middle of a save.
        wanted = latest(tmp_path) + draw.randrange(1, 12)
        with training(spec) as job:
            wait_until(lambda: latest(tmp_path) >= wanted or job.poll() is not None)  # noqa: B023
        assert job.returncode == -signal.SIGKILL
    assert_ends_as_if_never_cut(spec, trainstop)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_the_step_that_was_reached(tmp_path, trainstop, how):
    spec = noisy(tmp_path)
    command = [PROGRAM, "train", spec, "--max-steps", str(FOR_EVER), "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=clean_environment(), **pipes) as job:
        try:
            assert any("loss" in line for line in job.stderr)
            job.send_signal(how)
            _, log = job.communicate(timeout=PATIENCE)
        finally:
            job.kill()
    assert job.returncode == -how
    assert latest(tmp_path) == int(re.search(r"interrupted at step (\d+)", log)[1]) > 0
    assert_ends_as_if_never_cut(spec, trainstop)


def test_a_damaged_checkpoint_is_reported_and_the_one_before_is_used(tmp_path, trainstop):
    spec = noisy(tmp_path, save_checkpoints_steps=20)
    whole = result(trainstop("train", spec, "--json"))
    last = tmp_path / "model/model.ckpt-60.safetensors"
    last.write_bytes(last.read_bytes()[:-4] + b"oops")
    evaluated = trainstop("evaluate", spec, "--json")
    assert result(evaluated)["global_step"] == 40
    assert last.name in evaluated.stderr
    resumed = trainstop("train", spec, "--json")
    assert result(resumed)["weights_sha256"] == whole["weights_sha256"]
    assert last.name in resumed.stderr


def test_a_second_trainer_is_refused_and_an_evaluator_is_not(tmp_path, trainstop):
    spec = noisy(tmp_path)
    with training(spec) as job:
        wait_until(lambda: saved_steps(tmp_path))
        second = trainstop("train", spec)
        assert second.returncode == 1
        assert str(job.pid) in second.stderr
        first = tmp_path / "model/model.ckpt-0"
        assert result(trainstop("evaluate", spec, "--json", "--checkpoint", first))["global_step"] == 0


def test_an_incident_leaves_the_last_good_step_as_a_checkpoint(tmp_path, trainstop):
    spec = flowers.lay_out(tmp_path, params={"max_steps": 60, "batch_size": 16, "shuffle": False})
    flowers.write_table(
        tmp_path / "train.csv", [*flowers.rows(40), (3e38, -3e38, "rose"), (-3e38, 3e38, "iris")]
    )
    assert trainstop("train", spec).returncode == 3
    evaluated = result(trainstop("evaluate", spec, "--json"))
    assert evaluated["global_step"] == 2
    assert evaluated["loss"] > 0
