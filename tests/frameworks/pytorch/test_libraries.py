"""Jobs whose loop a library runs: Hugging Face's Trainer with a real model, Lightning and Accelerate."""

import re
import sys
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download

JOBS = Path(__file__).with_name("jobs")
TRAINER, LIGHTNING, ACCELERATE = (
    JOBS / f"{name}.py" for name in ("hugging_face", "with_lightning", "with_accelerate")
)


@pytest.fixture(scope="module")
def encoder():
    wanted = ["*.json", "vocab.txt", "model.safetensors"]
    return snapshot_download("sentence-transformers/all-MiniLM-L6-v2", allow_patterns=wanted)


def ending(script):
    assert script.finish().status == 0
    return re.search("^done .*", script.stdout, re.MULTILINE)[0]


def culprit(path):
    lines = path.read_text().splitlines()
    return str(path), next(number for number, line in enumerate(lines, 1) if line.endswith("# culprit"))


def records(incident):
    return [each["record"] for each in incident["records"]]


def test_trainer_with_lora_and_checkpointing_ends_with_the_same_bits(launch, server, encoder):
    alone = launch(TRAINER, args=[encoder, "--lora"], probe=False)
    probed = launch(TRAINER, args=[encoder, "--lora"], server=server)
    assert ending(probed) == ending(alone)
    assert probed.settle()["step"] == 6


def test_trainer_is_held_at_a_missing_label_and_resumes_from_its_own_checkpoint(
    launch, server, encoder, tmp_path
):
    earlier = tmp_path / "output" / "checkpoint-0"
    earlier.mkdir(parents=True)
    script = launch(TRAINER, args=[encoder, "--bad", 17], server=server)
    incident = script.settle()["incident"]
    assert (incident["phase"], records(incident)) == ("input", [17])
    assert incident["step"] > 0

    saved = re.search(r"resume_from_checkpoint='(.*)'", script.command("checkpoint")["text"])[1]
    assert saved == str(tmp_path / "output" / f"checkpoint-{incident['step']}")
    assert earlier.exists(), "save_total_limit must not push an earlier checkpoint out"

    resumed = launch(TRAINER, args=[encoder, "--resume", saved], server=server)
    script.command("skip")
    script.command("continue")
    assert ending(script).startswith("done 6 True")
    assert ending(resumed).startswith("done 6 True")
    assert resumed.settle()["step"] == 6 - incident["step"]


def test_lightning_ends_with_the_same_bits(launch, server):
    alone, probed = launch(LIGHTNING, probe=False), launch(LIGHTNING, server=server)
    assert ending(probed) == ending(alone)
    assert probed.settle()["step"] == 16


def test_lightning_is_saved_at_the_deadline_and_resumes(run, server):
    script = run(LIGHTNING, "--pause-timeout", "50ms", args=["--bad", 41], server=server)
    incident = script.report
    assert script.status == 3
    assert (incident["file"], incident["line"]) == culprit(LIGHTNING)
    assert (incident["phase"], records(incident)) == ("forward", [41])
    assert incident["step"] > 0

    resumed = run(
        LIGHTNING, args=["--resume", re.search(r"ckpt_path='(.*)'", script.stderr)[1]], server=server
    )
    assert ending(resumed).startswith("done 16 True")
    assert resumed.settle()["step"] == 16 - incident["step"]


def test_lightning_is_saved_at_sigterm_and_resumes(run, server):
    saved = re.search(r"ckpt_path='(.*)'", run(LIGHTNING, args=["--sigterm", 5]).stderr)[1]
    assert saved.endswith("step=6.ckpt"), "the step that the signal came in is finished, and counted"
    resumed = run(LIGHTNING, args=["--resume", saved], server=server)
    assert ending(resumed).startswith("done 16 True")
    assert resumed.settle()["step"] == 10


def test_accelerate_ends_with_the_same_bits(launch):
    alone, probed = launch(ACCELERATE, probe=False), launch(ACCELERATE)
    assert ending(probed) == ending(alone)


def test_accelerate_launch_is_held_at_the_record_and_goes_on(launch, server):
    command = [sys.executable, "-m", "accelerate.commands.launch", "--cpu", ACCELERATE, 50]
    script = launch(Path("exec"), args=["--", *command], server=server, fresh=True)
    incident = script.settle()["incident"]
    assert (incident["file"], incident["line"]) == culprit(ACCELERATE)
    assert records(incident) == [50]

    script.command("skip")
    script.command("continue")
    assert "nan" not in ending(script)
    assert len(server.call("session.list")["sessions"]) == 1
