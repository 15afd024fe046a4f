"""Compiled code under the whole probe."""

SCRIPT = """
    import sys, torch, trainstop
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(4, 4), torch.nn.BatchNorm1d(4), torch.nn.Linear(4, 1))
    optimizer = torch.optim.SGD(model.parameters(), 0.01)

    @torch.compile(backend="aot_eager", fullgraph=True)
    def loss_of(x, weights):
        return (model(x).square() * weights.log()).mean()  # culprit

    if "attach" in sys.argv:
        trainstop.attach(model, optimizer, report="report.json")
    for step in range(4):
        optimizer.zero_grad()
        loss_of(torch.randn(8, 4), torch.rand(8, 1) + 1 - 3 * (step == 2)).backward()
        optimizer.step()
        print("stepped", step, flush=True)
"""


def test_a_fault_in_a_compiled_function_is_placed_at_its_line(run):
    job = run(SCRIPT)
    assert job.report["step"] == 2
    assert "log" in job.stderr
    assert "train.py:8" in job.stderr


def test_a_function_that_was_compiled_before_attach_stays_whole_and_guarded(run):
    job = run(SCRIPT, probe=False, args=["attach"])
    assert job.stdout.split() == ["stepped", "0", "stepped", "1"]
    assert "step 2" in job.stderr
    assert "Where  train.py:6" in job.stderr  # the function as a whole: its graph has no lines
