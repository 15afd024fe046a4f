"""The debugger's commands on a PyTorch job, through the real server."""

import pytest
from harness import RpcError

SCRIPT = """
    import hashlib, torch
    from torch import nn

    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.body = nn.Sequential(nn.Linear(4, 6), nn.BatchNorm1d(6), nn.ReLU(True), nn.Dropout(0.2))
            self.head = nn.Linear(6, 3)

        def forward(self, x):
            print("forward")
            return self.head(self.body(x))

    torch.manual_seed(0)
    model = Net()
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for step in range(6):
        x, y = torch.arange(32.0).view(8, 4).sin() + step, torch.arange(8) % 3
        chances = model(x).softmax(1)
        EXTRA
        loss = -chances[torch.arange(8), y].log().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(hashlib.sha256(b"".join(t.numpy().tobytes() for t in model.state_dict().values())).hexdigest())
"""
HEALTHY = SCRIPT.replace("EXTRA", "pass")
FAILING = SCRIPT.replace("EXTRA", "chances = chances * ((torch.arange(8) != 2) | (step != 3))[:, None]")


@pytest.fixture
def paused(launch, server):
    def start(script):
        job = launch(script, "--paused", server=server)
        assert job.settle()["state"] == "paused"
        return job

    return start


def values(job, line):
    return job.command(line)["data"]["values"]


def names(reply):
    return [tensor["name"] for tensor in reply["data"]["tensors"]]


def finish(job):
    job.command("continue")
    assert job.finish().status == 0
    return job.stdout.splitlines()


def test_a_watched_run_can_be_read_and_is_not_replayed(paused, run):
    job = paused(HEALTHY)
    assert "body/1/running_var:0" in names(job.command("lt"))
    listed = names(job.command("run -t 2"))
    assert {"input/x:0", "body/0:0", "loss:0", "gradients/head/weight:0", "head/bias/exp_avg:0"} <= set(
        listed
    )
    assert values(job, "pf input/x[0, 0]") == 1
    assert values(
        job, "eval np.allclose(`body:0` @ `head/weight:0`.T + `head/bias:0`, `output:0`, atol=1e-5)"
    )
    assert "head/t:0" in job.command("ni head/addmm")["text"]
    assert "input/x" in job.command("li -r body/0")["text"]
    assert "head/t" in job.command("lo head/weight")["text"]
    assert "line_21/log" in job.command("ps train.py -m 50")["text"]
    assert finish(job) == run(HEALTHY, probe=False).stdout.splitlines()


def test_a_breakpoint_and_a_watch_follow_names_from_step_to_step(paused):
    job = paused(HEALTHY)
    job.command("run")
    job.command("watch body/0")
    job.command('break if "`input/x:0`.min() > 2.5"')
    job.command("continue")
    assert job.settle()["step"] == 4
    assert "body/0:0" in job.command("watch show body/0")["text"]


def test_a_filter_stops_at_an_inf_that_does_no_harm_and_why_traces_it(paused):
    job = paused(SCRIPT.replace("EXTRA", "spare = 1 / (torch.arange(8.0) + 1 - step * (step > 1)) + x[:, 0]"))
    assert names(job.command("run -f has_inf_or_nan"))[0] == "line_20/reciprocal:0"
    assert job.settle()["step"] == 2
    assert job.settle()["incident"] is None
    told = job.command("why line_20/add_1[1]")["data"]
    assert (told["line"], told["explanation"]["kind"]) == (20, "division_by_zero")
    assert told["explanation"]["text"].startswith("line_20/add_1:0[1] is Inf at step 2.")


def test_why_follows_the_element_that_was_asked_for(paused):
    job = paused(SCRIPT.replace("EXTRA", "both = torch.cat([(chances * 0).log(), (chances - 2).sqrt()])"))
    job.command("run")
    origins = [job.command(f"why line_20/cat[{row}, 0]")["data"]["op"] for row in (0, 8)]
    assert origins == ["log", "sqrt"]


def test_a_stored_stop_names_the_op_and_guesses_no_cause(paused):
    job = paused(FAILING)
    job.command("continue")
    stop = job.settle()["stop"]["id"]
    assert job.command("why loss")["data"]["explanation"]["kind"] == "log_of_zero"
    job.command("skip")
    told = job.command(f"why loss --stop {stop}")["data"]
    assert (told["op"], told["line"], told["explanation"]["kind"]) == ("log", 21, "unexplained")


def test_an_injection_repairs_a_bad_step(paused):
    job = paused(FAILING)
    job.command("continue")
    assert job.settle()["incident"]["samples"] == [2]
    assert values(job, "pf input/x[0, 0]") == 3
    job.command("invoke_stepper")
    job.command("cont line_21/index")
    with pytest.raises(RpcError, match="no value yet"):
        job.command("pt line_21/log")
    job.command('inject line_21/index "np.maximum(`line_21/index:0`, 0.1)"')
    job.command("cont gradients/line_21/log/div")
    assert values(job, "pt gradients/line_21/log/div[2]") == pytest.approx(-1.25)
    job.command("exit_stepper")
    assert "nan" not in job.command("pt gradients/head/weight")["text"]
    finish(job)


def test_trying_and_stepping_leave_the_same_bits(paused, run):
    job = paused(HEALTHY)
    job.command("run -t 2")
    faster = job.command("try scale_lr 10")["data"]
    assert faster["with"]["update_norm"] == pytest.approx(10 * faster["without"]["update_norm"], rel=1e-3)
    for variable in ("head/bias", "body/1/running_mean"):
        shifted = job.command(f'try assign {variable} "np.arange(len(`{variable}:0`))"')["data"]
        assert f"{variable}:0" in shifted["differences"]
        assert "body/0:0" not in shifted["differences"]
        assert (shifted["with"]["loss"] != shifted["without"]["loss"]) == (variable == "head/bias")
    assert job.command('try assign head/weight "np.full((3, 6), 3e38)"')["data"]["with"]["damage"] == "loss"
    for line in (
        "invoke_stepper",
        "cont body/0",
        'inject body/0 "np.ones((8, 6))"',
        "back",
        "exit_stepper",
    ):
        job.command(line)
    assert finish(job)[-1] == run(HEALTHY, probe=False).stdout.splitlines()[-1]


LOOP = """
import hashlib, torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

torch.manual_seed(0)
model = nn.Sequential(nn.Linear(4, 6), nn.Tanh(), nn.Dropout(0.1), nn.Linear(6, 1))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
data = TensorDataset(torch.randn(32, 4))
{}
print(hashlib.sha256(b"".join(each.numpy().tobytes() for each in model.state_dict().values())).hexdigest())
"""
LOOPS = {
    "a scaler and clipping": """
scaler = torch.amp.GradScaler("cpu", init_scale=64)
for (x,) in DataLoader(data, 8):
    with torch.autocast("cpu", torch.float16):
        loss = model(x).float().square().mean()
    scaler.scale(loss).backward()
    scaler.unscale_(optimizer)
    nn.utils.clip_grad_norm_(model.parameters(), 0.1)
    scaler.step(optimizer), scaler.update(), optimizer.zero_grad()""",
    "a scaler alone": """
scaler = torch.amp.GradScaler("cpu", init_scale=64)
for (x,) in DataLoader(data, 8):
    scaler.scale(model(x).square().mean()).backward()
    scaler.step(optimizer), scaler.update(), optimizer.zero_grad()""",
    "workers forked in the middle of a step": """
for epoch in range(4):
    for _ in range(2):
        for (x,) in DataLoader(data, 32, num_workers=1):
            model(x).square().mean().backward()
    optimizer.step(), optimizer.zero_grad(set_to_none=False)""",
    "a closure": """
for (x,) in DataLoader(data, 8):
    optimizer.step(lambda: (optimizer.zero_grad(), model(x).square().mean().backward()))""",
    "a compiled model": """
compiled = torch.compile(model, backend="eager")
for (x,) in DataLoader(data, 8):
    compiled(x).square().mean().backward()
    optimizer.step(), optimizer.zero_grad()
assert torch._dynamo.utils.counters["stats"]["unique_graphs"] == 1""",
}


@pytest.mark.parametrize("loop", LOOPS)
def test_real_loops_can_be_watched_and_injected_into(paused, run, loop):
    script = LOOP.format(LOOPS[loop])
    job = paused(script)
    assert {"input/input:0", "1/tanh:0", "gradients/0/weight:0"} <= set(names(job.command("run -t 2")))
    before = job.command("try scale_lr 1")["data"]["without"]
    job.command("invoke_stepper")
    job.command("cont 1")
    job.command("inject 1 `1:0`")
    job.command("exit_stepper")
    assert "inject 1:0" in job.command("journal")["text"]
    assert job.command("try scale_lr 1")["data"]["without"] == before
    assert finish(job) == run(script, probe=False).stdout.splitlines()
    assert "Warning" not in job.stderr
