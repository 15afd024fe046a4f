"""A job that nobody attends is saved, and the lines that it prints resume it."""

import re
import signal
import textwrap

import pytest
import torch

# RESUME is where the printed lines go. A batch depends on its step alone, so a resumed run can be exact.
SCRIPT = textwrap.dedent("""
    import os, signal, sys, torch

    def main(first, trouble):
        torch.manual_seed(first)
        net = torch.nn.Sequential(torch.nn.Linear(4, 8), torch.nn.BatchNorm1d(8), torch.nn.Linear(8, 1))
        temperature = torch.ones(1, requires_grad=True)
        adam = torch.optim.Adam([*net.parameters(), temperature], lr=0.01)
        decay = torch.optim.lr_scheduler.ExponentialLR(adam, 0.9)
        RESUME
        for step in range(first, 10):
            x = torch.randn(6, 4, generator=torch.Generator().manual_seed(step))
            if step == 6 and trouble == "nan":
                x[2, 1] = float("nan")
            if step == 6 and trouble == "signal":
                os.kill(os.getpid(), signal.SIGTERM)
            adam.zero_grad()
            (net(x) * temperature).pow(2).mean().backward()
            adam.step()
            decay.step()
        print([each.tolist() for each in (*net.state_dict().values(), temperature)])

    main(int(sys.argv[1]), sys.argv[2])
""")
PLAIN = SCRIPT.replace("RESUME", "")


def resume_as_told(run, advice):
    step = re.search(r"start the loop at step (\d+)", advice)[1]
    lines = re.findall(r"^ +(.*saved\b.*[)\]])$", advice, re.MULTILINE)
    return run(SCRIPT.replace("RESUME", "; ".join(lines)), args=[step, "none"], probe=False)


@pytest.fixture
def unbroken(run):
    return run(PLAIN, args=[0, "none"], probe=False).stdout


def test_the_deadline_of_an_incident_saves_the_state_from_before_it(run, server, unbroken):
    script = run(PLAIN, "--pause-timeout", "50ms", args=[0, "nan"], server=server)
    assert script.status == 3
    assert resume_as_told(run, script.stderr).stdout == unbroken != ""


def test_sigterm_saves(run, unbroken):
    script = run(PLAIN, args=[0, "signal"])
    assert script.status == -signal.SIGTERM
    assert resume_as_told(run, script.stderr).stdout == unbroken != ""


def test_the_command_saves_and_never_overwrites(launch, run, server, unbroken):
    script = launch(PLAIN, args=[0, "nan"], server=server)
    script.settle()
    first, second = (script.command("checkpoint") for _ in range(2))
    paths = {each["data"]["change"]["checkpoint"] for each in (first, second)}
    assert [torch.load(path)["step"] for path in paths] == [6, 6]
    assert resume_as_told(run, first["text"]).stdout == unbroken != ""


def registering(body):
    saver = f"import trainstop; trainstop.on_checkpoint(lambda step: {body}, 'train.py --from {{path}}')"
    return SCRIPT.replace("RESUME", saver)


def test_a_function_that_the_script_registered_comes_before_state_dicts(run, tmp_path):
    script = run(registering("torch.save(step, 'mine.pt') or 'mine.pt'"), args=[0, "signal"])
    assert "To resume: train.py --from mine.pt" in script.stderr
    assert torch.load(tmp_path / "mine.pt") == 6
    assert not list(tmp_path.glob("trainstop-rescue/*.pt"))


def test_state_dicts_stand_in_for_a_function_that_fails(run, unbroken):
    script = run(registering("1 / 0"), args=[0, "signal"])
    assert "the script's saver failed" in script.stderr
    assert resume_as_told(run, script.stderr).stdout == unbroken != ""


def test_sigterm_inside_a_step_saves_a_scheduler_that_has_caught_up(run):
    script = run("""
import signal, torch
model = torch.nn.Linear(2, 1)
optimizer = torch.optim.SGD(model.parameters(), 0.1)
schedule = torch.optim.lr_scheduler.StepLR(optimizer, 1)
for step in range(9):
    model(torch.ones(2)).sum().backward()
    if step == 3:
        signal.raise_signal(signal.SIGTERM)
    optimizer.step()
    schedule.step()
""")
    (path,) = script.folder.glob("trainstop-rescue/*.pt")
    saved = torch.load(path)
    assert saved["step"] == saved["state"]["schedule"]["last_epoch"] == 4


@pytest.mark.parametrize(("flags", "status"), [(["--paused"], 0), ([], 3)], ids=["a pause", "an incident"])
def test_after_stop_a_finally_block_can_evaluate_and_save_but_not_train(launch, server, flags, status):
    source = """
        import torch
        model = torch.nn.Linear(2, 1)
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        try:
            model(torch.full((1, 2), float("nan"))).sum().backward()
            optimizer.step()
        finally:
            optimizer.zero_grad()
            model(torch.ones(1, 2)).sum().backward()
            torch.save(model.state_dict(), "last.pt")
            optimizer.step()
            print("trained on")
    """
    script = launch(source, *flags, server=server)
    script.settle()
    script.command("stop")
    assert script.finish().status == status
    assert torch.load(script.folder / "last.pt")["weight"].isfinite().all()
    assert "trained on" not in script.stdout
