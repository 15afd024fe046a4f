"""A job is guarded, or else it is told that it is not."""

import pytest
from test_guard import digests, script

BY_HAND = """
    def step(x):
        loss_of(x).backward()
        with torch.no_grad():
            for each in model.parameters():
                each -= 0.1 * each.grad
                each.grad = None
    train(step)
"""


def test_one_line_tells_that_the_guard_is_on(run):
    healthy = run(script("plain(torch.optim.AdamW(model.parameters()))"))
    (line,) = healthy.stderr.splitlines()
    assert line.startswith("trainstop: guarding every step of AdamW (65 trained weights")


def test_a_process_that_does_not_train_hears_nothing(run):
    assert (
        run(script("torch.optim.SGD(model.parameters())\nwith torch.no_grad(): model(batches[0])")).stderr
        == ""
    )


@pytest.mark.parametrize("optimizer", ["", "unused = torch.optim.SGD(model.parameters())"])
def test_updates_by_hand_cost_one_warning(run, optimizer):
    source = script(f"\n    {optimizer}{BY_HAND}")
    unguarded = run(source)
    assert unguarded.stderr.count("backward passes have run with no optimiser step") == 1
    assert unguarded.stdout == run(source, probe=False).stdout


def test_an_optimiser_inside_the_backward_pass_costs_one_warning(run):
    source = script("""
        optimizers = {each: torch.optim.SGD([each], lr=0.1) for each in model.parameters()}
        def update(each):
            optimizers[each].step()
            optimizers[each].zero_grad()
        for each in optimizers:
            each.register_post_accumulate_grad_hook(update)
        train(lambda x: loss_of(x).backward())
    """)
    unguarded = run(source)
    assert (
        unguarded.stderr.count("steps inside the backward pass") == unguarded.stderr.count("UNGUARDED") == 1
    )
    assert unguarded.stdout == run(source, probe=False).stdout


ATTACHED = """
    import trainstop
    optimizer = torch.optim.Adam(model.parameters())
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, 2)  # which binds `step` before we can wrap it
    trainstop.attach(model, optimizer, {})
    def step(x):
        optimizer.zero_grad()
        loss_of(x).backward()
        optimizer.step()
        schedule.step()
    train(step, optimizer)
"""


def test_attach_guards_an_optimiser_that_exists_already(run):
    source = script(ATTACHED.format("report='found.json'"))
    stopped, off = (
        run(source, args=["bad"], probe=False),
        run(source, args=["bad"], probe=False, TRAINSTOP="off"),
    )
    assert (stopped.status, off.status, off.stderr) == (3, 0, "")
    assert '"input"' in (stopped.folder / "found.json").read_text()
    assert "UserWarning" not in stopped.stderr
    assert digests(stopped) == [*digests(off)[:4], digests(off)[3]]


def test_attach_under_the_launcher_is_one_guard_and_its_keywords_win(run):
    skipped = run(script(ATTACHED.format("on_nan='skip'")), "--on-nan", "stop", args=["bad"])
    assert (skipped.status, skipped.stderr.count("guarding every step")) == (0, 1)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ("schedule", "takes models and optimisers, not a StepLR"),
        ("on_nan='ignore'", 'on_nan is "pause", "skip" or "stop"'),
        ("pause_timeout='soon'", "pause_timeout takes a time above zero"),
    ],
)
def test_attach_names_a_wrong_argument(run, wrong, message):
    assert message in run(script(ATTACHED.format(wrong)), probe=False).stderr


@pytest.mark.parametrize(
    "start",
    [
        "worker = threading.Thread(target=plain, args=[optimizer])",
        "worker = multiprocessing.get_context('fork').Process(target=plain, args=[optimizer])",
    ],
)
def test_training_in_another_thread_or_a_fork_is_guarded(run, start):
    stopped = run(
        script(f"""
        import multiprocessing, threading
        optimizer = torch.optim.Adam(model.parameters())
        {start}
        worker.start()
        worker.join()
    """),
        args=["bad"],
    )
    assert (stopped.report["step"], stopped.report["samples"]) == (3, [2])
    assert stopped.status == (3 if "Thread" in start else 0), "a worker's status is the script's to read"


def test_without_its_private_names_the_guard_still_holds_a_bad_step(run):
    stopped = run(
        script("""
        del torch._C._autograd._get_sequence_nr, torch._C._current_graph_task_id, torch._foreach_norm
        import trainstop
        trainstop.attach(model)
        plain(torch.optim.Adam(model.parameters()))
    """)
        .replace("nn.BatchNorm1d(8), ", "")
        .replace("import torch\n", "import torch, torch._dynamo\n"),
        args=["bad"],
        probe=False,
    )
    assert stopped.status == 3
    assert stopped.stderr.count("Gradients are still guarded") == 1
    assert "Held at step 3" in stopped.stderr
    assert digests(stopped)[-1] == digests(stopped)[-2]


@pytest.mark.parametrize(
    "loop", ["plain(torch.optim.Adam(model.parameters()))", "with_closure(Sign(model.parameters()))"]
)
def test_a_fault_in_the_guard_costs_one_warning_and_no_step(run, loop):
    source = script(f"""
        if "trainstop" in sys.modules:
            from trainstop.pytorch.guard import measure
            answers = [measure.Reading.take] * 2
            measure.Reading.take = lambda reading: answers.pop()(reading)
        {loop}
    """)
    broken = run(source, faults=True)
    assert (broken.status, broken.stderr.count("goes on UNGUARDED")) == (0, 1)
    assert broken.stdout == run(source, probe=False).stdout


def test_attach_guards_what_accelerate_has_prepared(run):
    stopped = run(
        script("""
        import accelerate, trainstop
        accelerator = accelerate.Accelerator(cpu=True)
        accelerator.scaler = torch.amp.GradScaler("cpu", init_scale=4.0)  # it makes one only for a GPU
        model, optimizer = accelerator.prepare(model, torch.optim.Adam(model.parameters()))
        trainstop.attach(model, optimizer, on_nan="skip")
        def step(x):
            optimizer.zero_grad()
            accelerator.backward(loss_of(x) * (1e30 if x is batches[1] else 1))
            optimizer.step()
        train(step, optimizer)
    """),
        args=["bad"],
        probe=False,
    )
    found = digests(stopped)
    assert [before == after for before, after in zip(found, found[1:])] == [
        False,
        True,
        False,
        True,
        False,
        False,
    ]
    assert "Skipped 2 bad steps" in stopped.stderr
