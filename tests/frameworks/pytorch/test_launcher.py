"""Real jobs under `python -m trainstop`: the processes that they start, and the ways in which they end."""

import json
import signal
import subprocess
import sys
import textwrap

import pytest
from harness import PROBE_FAULT, environment, fixtures, wait_until

TRAINING = """
import os, sys, torch
from torch.utils.data import DataLoader, TensorDataset

def train(bad_step=None, epochs=1, **loading):
    torch.manual_seed(0)
    model = torch.nn.Linear(4, 1)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    if "ATTACH" in os.environ:
        import trainstop
        trainstop.attach(model, optimizer)
    loader = DataLoader(TensorDataset(torch.rand(16, 4)), batch_size=4, shuffle=True, **loading)
    for epoch in range(epochs):
        for step, (x,) in enumerate(loader):
            optimizer.zero_grad()
            (model(x) / (step != bad_step)).square().mean().backward()
            optimizer.step()
        if epoch == 0:
            print(model.weight.tolist())
"""


def script(main):
    return f'{TRAINING}\nif __name__ == "__main__":\n{textwrap.indent(textwrap.dedent(main), "    ")}\n'


def sessions(server):
    return server.call("session.list")["sessions"]


def test_under_torchrun_only_the_process_that_trains_is_a_session(server, tmp_path):
    (tmp_path / "train.py").write_text(script("train(bad_step=2)"))
    launcher = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
    ]
    flags = ["--on-nan", "stop", "--report", "report.json"]
    finished = subprocess.run(
        [
            sys.executable,
            "-m",
            "trainstop",
            "exec",
            *flags,
            "--",
            *launcher,
            "--local-addr=127.0.0.1",
            "train.py",
        ],
        cwd=tmp_path,
        env=environment(TRAINSTOP_URL=server.url, TRAINSTOP_TOKEN=server.token),
        capture_output=True,
        text=True,
        timeout=2 * fixtures.PATIENCE,
    )
    assert finished.returncode != 0
    assert finished.stderr.count("guarding every step") == 1, finished.stderr
    assert PROBE_FAULT not in finished.stderr
    (session,) = sessions(server)
    assert (session["name"], session["exit_status"], session["incident"]["step"]) == ("train", 3, 2)
    assert json.loads((tmp_path / "report.json").read_text())["step"] == 2


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_process_that_the_script_starts_is_guarded(run, server, method):
    main = f"""
        child = torch.multiprocessing.get_context("{method}").Process(target=train, args=[1])
        child.start()
        child.join()
        print(child.exitcode)
    """
    job = run(script(main), "--on-nan", "stop", server=server)
    assert (job.status, job.stdout, job.report["step"]) == (0, "3\n", 1)
    assert [session["exit_status"] for session in sessions(server)] == [3]


def test_workers_are_no_sessions_and_change_no_bit(run, server):
    source = script("train(epochs=2, num_workers=2)")
    job = run(source, server=server)
    assert (job.status, job.stdout) == (0, run(source, probe=False).stdout)
    assert job.stderr.count("trainstop:") == 1
    assert [(session["state"], session["step"]) for session in sessions(server)] == [("finished", 8)]


@pytest.mark.parametrize("bad_step", [None, 1], ids=["running", "held"])
def test_ctrl_c_ends_the_job_as_without_us(launch, server, bad_step):
    job = launch(script(f"train({bad_step}, epochs=10**9)"), server=server)
    wait_until(lambda: job.stdout if bad_step is None else job.settle()["state"] == "paused")
    job.signal(signal.SIGINT)
    assert job.finish().status == -signal.SIGINT
    assert job.stderr.endswith("KeyboardInterrupt\n")
    session = job.settle()
    assert (session["state"], session["exit_status"]) == ("failed", 130)


@pytest.mark.parametrize("way", [{}, {"probe": False, "ATTACH": 1}], ids=["launched", "attached"])
def test_the_session_shows_the_error_that_ended_the_script(run, server, way):
    job = run(script("train()\nraise OSError('the disk is full')"), server=server, **way)
    session = job.settle()
    assert (job.status, session["state"], session["exit_status"]) == (1, "failed", 1)
    assert "OSError: the disk is full" in session["output"]


@pytest.mark.parametrize("way", [{}, {"probe": False, "ATTACH": 1}], ids=["launched", "attached"])
def test_the_switch_turns_everything_off(run, server, way):
    job = run(script("train(bad_step=1)"), server=server, TRAINSTOP="off", **way)
    assert (job.status, job.stdout, job.stderr, sessions(server)) == (0, "[[nan, nan, nan, nan]]\n", "", [])


def test_attach_may_be_imported_before_pytorch(run):
    job = run(f"from trainstop import attach\n{script('train(bad_step=1)')}", fresh=True)
    assert (job.status, job.report["step"]) == (3, 1)


def test_a_job_whose_server_cannot_be_used_is_still_guarded(run):
    job = run(script("train(bad_step=1)"), TRAINSTOP_URL="login:7007")
    assert "TRAINSTOP_URL should look like" in job.stderr
    assert (job.status, job.report["step"]) == (3, 1)
