"""Bundles: made by the command or by the job, opened with no job, and computed again."""

import json
import resource
import subprocess

import numpy as np
import pytest
from conftest import PATIENCE, PROGRAM, ROOT, clean_environment
from console_driver import Console, names, start_job
from session_helpers import reach, tiny_spec

SAMPLES = ROOT / "tests/data/bundle"
FAULTY = SAMPLES / "faulty.json"
STEP_OF_SAMPLE = 3
WEIGHTS = "output/weights/Variable:0"


def open_bundle(server, path):
    return Console(server, server.call("session.open", path=str(path))["id"], state="finished")


def save(console, line, path):
    data = console(line)["data"]
    reply = console.server.request(
        "GET", data["url"], headers={"Authorization": f"Bearer {console.server.token}"}
    )
    assert len(reply.body) == data["export"]["bytes"]
    path.write_bytes(reply.body)
    return path


def replay(trainstop, path, status):
    finished = trainstop("replay", path, "--json")
    assert finished.returncode == status, finished.stderr
    return json.loads(finished.stdout)


@pytest.fixture
def held(server):
    """At an incident, after one change."""
    console = start_job(server, str(FAULTY))
    console("run")
    console("skip")
    console("continue")
    return console


def test_a_bundle_shows_on_another_server_what_the_job_showed(server, start_server, held, tmp_path):
    job = server.call("session.get", id=held.session)
    origin = job["incident"]["tensor"]
    path = save(held, "bundle", tmp_path / "any name")
    laptop = start_server()
    opened = open_bundle(laptop, path)
    for line in ["why", "lt", f"pt -a {origin}", "pt input/x", f"ps {FAULTY}", "journal"]:
        assert opened(line)["data"] == held(line)["data"], line
    assert [entry["action"] for entry in opened("journal")["data"]["entries"]] == ["skip"]
    shown = laptop.call("session.get", id=opened.session)
    assert (shown["name"], shown["incident"]) == (job["name"], job["incident"])

    laptop.restart()
    metrics = laptop.call("session.metrics", id=opened.session)
    assert metrics["steps"][-1] == job["incident"]["step"] > 1
    assert metrics["series"] == server.call("session.metrics", id=held.session)["series"]
    again = open_bundle(laptop, save(opened, "bundle", tmp_path / "again"))
    assert again("journal")["data"] == held("journal")["data"]


def test_weights_are_in_a_bundle_only_on_request(server, trainstop, tmp_path):
    console = start_job(server, tiny_spec("mean(softmax_cross_entropy(output, label))"))
    updates = [name for name in names(console("run -t 2")) if "ApplyAdam" in name]
    weights = np.array(console(f"pt {WEIGHTS}")["data"]["values"], np.float32).tobytes()
    plain = save(console, "bundle", tmp_path / "plain")
    assert weights not in plain.read_bytes()
    assert weights in save(console, "bundle --weights", tmp_path / "full").read_bytes()
    opened = open_bundle(server, plain)
    assert updates
    for name in [WEIGHTS, *updates]:
        assert "bundle --weights" in opened.refusal(f"pt {name}", "unavailable")
    stock = opened("bundle --weights")["data"]
    assert not stock["weights"]
    assert stock["missing"] > 0
    refused = trainstop("replay", plain)
    assert refused.returncode == 1
    assert "bundle --weights" in refused.stderr


def test_the_fault_comes_again_from_a_bundle_of_a_job_that_has_ended(server, held, trainstop, tmp_path):
    held("stop")
    reach(server, held.session, "finished", "failed")
    path = save(held, "bundle --weights", tmp_path / "incident")
    outcome = replay(trainstop, path, 3)
    assert outcome["not_finite"]
    assert outcome["diff"]["differing"] == 0
    assert outcome["diff"]["compared"] > 30
    assert "log of" in trainstop("replay", path).stdout


def test_a_replayed_step_has_the_same_bits(server, trainstop, tmp_path):
    console = start_job(server, str(SAMPLES / "layers.json"))
    console("set learning_rate 0.02")
    console("clip 0.01")
    console("run -t 3")
    outcome = replay(trainstop, save(console, "bundle --all", tmp_path / "step"), 0)
    assert (outcome["step"], outcome["diff"]["differing"], outcome["diff"]["by_summary"]) == (2, 0, 0)
    assert outcome["diff"]["compared"] > 200


def test_a_replay_can_be_debugged_with_the_sources_of_the_bundle(server, tmp_path):
    command = [PROGRAM, "replay", SAMPLES / "version-1.tsbundle", "--debug"]
    typed = "run\nps faulty.json\nwhy\ntry clip 1\ninvoke_stepper\nstep\nexit\nexit\n"
    folder = tmp_path / "laptop"
    folder.mkdir()
    (folder / "faulty.json").write_text("a local file of that name\n")
    finished = subprocess.run(
        command, cwd=folder, env=clean_environment(HOME=tmp_path), input=typed,
        capture_output=True, text=True, timeout=PATIENCE,
    )  # fmt: skip
    assert "log of" in finished.stdout, finished.stderr
    assert '"minimize"' in finished.stdout
    assert "trainstop: line" not in finished.stderr
    assert "a local file" not in finished.stdout
    assert [path.name for path in folder.iterdir()] == ["faulty.json"]


def test_an_evaluation_is_replayed_with_its_own_random_numbers(server, trainstop, tmp_path):
    spec = tiny_spec("mean(output * random_normal([3]))", max_steps=2)
    spec["params"]["batch_size"] = 2
    spec["input"]["eval_records"] = 6
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    for mode in [["train"], ["evaluate", "--dump", tmp_path / "dumps"]]:
        assert trainstop(*mode, tmp_path / "spec.json", "--model-dir", tmp_path / "model").returncode == 0
    path = save(open_bundle(server, tmp_path / "dumps"), "bundle --all", tmp_path / "last batch")
    diff = replay(trainstop, path, 0)["diff"]
    assert diff["differing"] == 0 < diff["compared"]


def test_a_job_with_no_server_keeps_its_first_bundle_and_its_latest(server, trainstop, tmp_path):
    policy, model_dir = tmp_path / "policy.json", tmp_path / "model"
    policy.write_text(json.dumps({"nan": {"do": ["bundle", "skip"], "retries": 20}}))
    finished = trainstop("train", FAULTY, "--policy", policy, "--model-dir", model_dir, "--max-steps", 15)
    assert f"trainstop open {model_dir}/bundles/bundle-000001.tsbundle" in finished.stderr
    kept = sorted(path.name for path in (model_dir / "bundles").iterdir())
    assert kept == [f"bundle-{number:06}.tsbundle" for number in [1, *range(4, 13)]]

    latest = open_bundle(server, model_dir / "bundles")
    assert "log of" in latest("why")["text"]
    assert "skip" in [entry["action"] for entry in latest("journal")["data"]["entries"]]
    first = open_bundle(server, model_dir / "bundles" / kept[0])
    metrics = server.call("session.metrics", id=first.session)
    assert (metrics["steps"], metrics["series"]["loss"][-1]) == ([0, 1, 2, 3], "-Infinity")
    assert latest(f"diff --session {first.session}")["data"]["first"] == "input/x:0"


@pytest.mark.parametrize(("room", "lost"), [(1000, "all"), (40_000, "part")])
def test_a_full_disk_costs_evidence_and_not_the_job(server, tmp_path, room, lost):
    spec = json.loads(FAULTY.read_text())
    spec["params"] = {"max_steps": 4, "batch_size": 1000}
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    (tmp_path / "policy.json").write_text(json.dumps({"nan": {"do": ["bundle", "skip"]}}))
    finished = subprocess.run(
        [PROGRAM, "train", "spec.json", "--policy", "policy.json"], cwd=tmp_path, env=clean_environment(),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=PATIENCE,
    )  # fmt: skip
    assert f"{lost} of the evidence of step 3 is lost" in finished.stderr
    assert finished.returncode == 0
    left = list((tmp_path / "trainstop-bundles").iterdir())
    assert len(left) == (lost == "part")
    for path in left:
        opened = open_bundle(server, path)
        assert "log of" in opened("why")["text"]
        assert "disk was full" in opened.refusal("pt input/x", "unavailable")


def test_a_bundle_of_version_1_opens_and_replays(server, trainstop):
    opened = open_bundle(server, SAMPLES / "version-1.tsbundle")
    incident = server.call("session.get", id=opened.session)["incident"]
    assert (incident["op"], incident["step"]) == ("Log", STEP_OF_SAMPLE)
    assert "log of" in opened("why")["text"]
    assert '"minimize"' in opened("ps faulty.json")["text"]
    assert np.shape(opened(f"pt {WEIGHTS}")["data"]["values"]) == (4, 3)
    assert [entry["action"] for entry in opened("journal")["data"]["entries"]] == ["skip"]
    assert server.call("session.metrics", id=opened.session)["steps"][-1] == STEP_OF_SAMPLE
    assert replay(trainstop, SAMPLES / "version-1.tsbundle", 3)["not_finite"]


def test_the_terminal_replaces_a_bundle_only_if_it_is_named(server, tmp_path):
    opened = open_bundle(server, SAMPLES / "version-1.tsbundle")
    earlier = tmp_path / "incident.tsbundle"
    earlier.write_text("last night's")

    def bundle(line):
        command = [PROGRAM, "attach", "--data-dir", server.data_dir, opened.session, "--json", "-c", line]
        output = subprocess.check_output(command, cwd=tmp_path, env=clean_environment(), timeout=PATIENCE)
        return json.loads(output)["written"]

    assert bundle("bundle") + bundle("bundle") == ["incident-2.tsbundle", "incident-3.tsbundle"]
    assert earlier.read_text() == "last night's"
    assert bundle("bundle -w incident.tsbundle") == [earlier.name]
    assert earlier.read_bytes().startswith(b"\x89TSBNDL")


def test_a_repair_of_an_opened_bundle_points_to_replay(server):
    assert "trainstop replay" in open_bundle(server, SAMPLES / "version-1.tsbundle").refusal("skip", "state")


@pytest.mark.parametrize(
    "flags",
    [["--on-nan=pause", "--pause-timeout=0.01"], ["--policy", '{"nan": ["stop"]}']],
    ids=["deadline", "policy"],
)
def test_the_fallback_of_a_job_with_no_model_dir_leaves_weights_to_resume_from(tmp_path, flags):
    def train(*more):
        command = [PROGRAM, "train", ROOT / "examples/faults/bad_record.json", "--json", *more]
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": PATIENCE}
        return subprocess.run(command, cwd=tmp_path, env=clean_environment(), **options)

    ended = train(*flags)
    [folder] = (tmp_path / "trainstop-rescue").iterdir()
    assert ended.returncode == 3
    assert f"--model-dir trainstop-rescue/{folder.name}" in ended.stderr
    assert (folder / "model.ckpt-3.safetensors").exists()
    assert (tmp_path / "trainstop-bundles/bundle-000001.tsbundle").exists()
    resumed, whole = train("--on-nan=skip", "--model-dir", folder), train("--on-nan=skip")
    assert json.loads(resumed.stdout)["weights_sha256"] == json.loads(whole.stdout)["weights_sha256"]
