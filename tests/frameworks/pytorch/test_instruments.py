"""Filters, breakpoints, watches, and what a script declares, on a real job with the real server."""

import pytest
from harness import RpcError

SCRIPT = """
import torch, trainstop
from torch import nn
torch.manual_seed(0)

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.hidden, self.output, self.late = nn.Linear(4, 8), nn.Linear(8, 1), nn.Tanh()
    def forward(self, x, step):
        hidden = self.hidden(x)
        return self.output(self.late(hidden) if step >= 6 else hidden)

def refuse_negative(value):
    if value < 0:
        raise ValueError("a weight cannot be negative")

trainstop.add_tensor_filter("huge", lambda datum, tensor: tensor.abs().gt(500).any())
trainstop.add_tensor_filter("broken", lambda datum, tensor: 1 / 0)
weight = trainstop.settable("loss_weight", 1.0, refuse_negative)
rounds = trainstop.settable("rounds", 2)
model = Net()
optimizer = torch.optim.SGD(model.parameters(), 1e-7)
for step in range(12):
    x = torch.full((2, 4), 1000.0 if step == 4 else float(step))
    loss = model(x, step).mean() * weight.value
    trainstop.log({"x/mean": x.mean()}, weight=weight)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step == 8:
        trainstop.add_tensor_filter("afterthought", lambda datum, tensor: datum.op_type == "tanh")
trainstop.log(final=0.5)
print(weight.value, rounds.value)
"""


@pytest.fixture
def job(launch, server):
    started = launch(SCRIPT, "--paused", server=server)
    assert started.settle()["state"] == "paused"
    return started


def place(reply):
    stop = reply["data"]["session"]["stop"]
    return stop["reason"], stop["run"]["step"]


def names(reply):
    return [each["name"] for each in reply["data"]["tensors"]]


def series_at_the_end(job):
    job.command("continue")
    assert job.finish().status == 0
    assert job.settle()["state"] == "finished"
    return job.server.call("session.metrics", id=job.session)["series"]


def test_a_script_s_filter_and_an_expression_find_the_same_tensors(job):
    held = job.command("run -f huge")
    assert place(held) == ("filter", 4)
    assert "hidden:0" in names(held)
    job.command('filter add big "np.abs(tensor).max() > 500"')
    job.command('filter add slow "(abs(tensor) > 500).sum() > 0"')
    for name in ("huge", "big", "slow"):
        assert names(job.command(f"lt -f {name}")) == names(held)
    job.command("filter add late \"datum.step == 7 and datum.node_name == 'output'\"")
    held = job.command("run -f late")
    assert (place(held), names(held)) == (("filter", 7), ["output:0"])
    with pytest.raises(RpcError, match="has a filter huge of its own"):
        job.command("filter add huge True")


def test_a_filter_can_be_added_while_the_script_runs(job):
    job.command("run -t 10")
    assert names(job.command("run -f afterthought")) == ["late/tanh:0"]


def test_a_filter_that_raises_stops_the_job_and_does_not_end_it(job):
    held = job.command("run -f broken")
    assert place(held) == ("filter", 0)
    assert "ZeroDivisionError" in held["text"]
    series_at_the_end(job)


def test_breakpoints_hold_at_a_step_a_condition_and_a_module(job):
    job.command("break late")
    job.command("break step 2")
    job.command('break if "`hidden`.max() > 100 and loss == loss"')
    assert [place(job.command("continue")) for _ in range(3)] == [("breakpoint", step) for step in (2, 4, 6)]
    with pytest.raises(RpcError, match='Did you mean "hidden'):
        job.command("break hiden")


def test_watches_chart_an_inner_tensor_and_a_weight(job):
    for name in ("hidden", "hidden/weight", "late:0"):
        job.command(f"watch {name}")
    weights = job.command("pt hidden/weight")["data"]["summary"]
    series = series_at_the_end(job)
    peaks = series["hidden:0 max"][:12]
    assert peaks.index(max(peaks)) == 4
    assert series["hidden/weight:0 max"][0] == pytest.approx(weights["max"])
    assert [isinstance(each, float) for each in series["late:0 max"][:12]] == [False] * 6 + [True] * 6


def test_a_rule_of_the_user_s_sees_tensors(job):
    job.command('rule add large "`hidden`.max() > 100"')
    job.command("policy set large pause")
    assert place(job.command("continue")) == ("rule", 4)
    job.command("rule remove large")
    assert "large" not in job.command("policy")["text"]


def test_a_script_s_values_are_charted_and_can_be_set(job):
    assert job.command("set")["data"]["hyperparameters"]["rounds"] == 2
    job.command("break step 5")
    job.command("continue")
    job.command("set loss_weight 0.25")
    job.command("set rounds 3")
    with pytest.raises(RpcError, match="must be a whole number"):
        job.command("set rounds 2.5")
    with pytest.raises(RpcError, match=r"stays 0\.25.*cannot be negative"):
        job.command("set loss_weight -1")
    series = series_at_the_end(job)
    assert job.stdout == "0.25 3\n"
    assert series["x/mean"][:6] == [0, 1, 2, 3, 1000, 5]
    assert series["weight"][:12] == [1] * 6 + [0.25] * 6
    assert series["final"][-1] == 0.5


def test_such_a_script_also_runs_with_no_probe(run):
    assert run(SCRIPT, probe=False).stdout == "1.0 2\n"
