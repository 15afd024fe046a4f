"""Changes to a live PyTorch job, made through the real server."""

import json

import pytest
from harness import RpcError
from test_guard import digests, script

# The gradient is 1, so each step moves the weight by exactly its rate.
RATES = """
    import json, torch
    from torch.optim.lr_scheduler import *
    w, v = (torch.nn.Parameter(torch.zeros(1, dtype=torch.float64)) for _ in range(2))
    optimizer = torch.optim.SGD([{{"params": [w]}}, {{"params": [v], "lr": 0.2}}], lr=0.1)
    schedule = {}
    for step in range(8):
        before = w.item(), v.item()
        optimizer.zero_grad()
        (w + v).sum().backward()
        optimizer.step()
        schedule.step()
        print(json.dumps([before[0] - w.item(), before[1] - v.item()]))
"""
SCHEDULES = [
    "ExponentialLR(optimizer, 0.5)",
    "LambdaLR(optimizer, lambda step: 1 / (1 + step))",
    "CosineAnnealingWarmRestarts(optimizer, 3)",
    "OneCycleLR(optimizer, [0.1, 0.2], total_steps=10, cycle_momentum=False)",
    "SequentialLR(optimizer, [LinearLR(optimizer), StepLR(optimizer, 2)], [4])",
]


def moves(finished):
    return [json.loads(line) for line in finished.stdout.splitlines()]


def go_on(job):
    job.command("continue")
    assert job.finish().status == 0
    return job


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_new_rate_lasts_under_a_scheduler(launch, run, server, schedule):
    source = RATES.format(schedule)
    alone, job = moves(run(source, probe=False)), launch(source, "--paused", server=server)
    job.settle()
    job.command("run -t 3")
    job.command("set learning_rate 0.004")
    factor = 0.004 / alone[2][0]
    expected = [[rate * (factor if step >= 2 else 1) for rate in rates] for step, rates in enumerate(alone)]
    assert moves(go_on(job)) == [pytest.approx(rates) for rates in expected]


def test_the_rate_can_be_scaled_at_the_foot_of_a_warm_up_and_set_for_one_group(launch, server):
    job = launch(
        RATES.format("LambdaLR(optimizer, lambda step: min(step / 2, 1))"), "--paused", server=server
    )
    job.settle()
    job.command("scale_lr 0.1")
    job.command("set learning_rate_1 0.5")
    assert moves(go_on(job))[:3] == [[0, 0], pytest.approx([0.005, 0.25]), pytest.approx([0.01, 0.5])]


def test_clip_limits_the_joint_norm(launch, server):
    job = launch(RATES.format("ConstantLR(optimizer, 1.0)"), "--paused", server=server)
    job.settle()
    job.command(f"clip {2**0.5 / 4}")
    assert moves(go_on(job)) == [pytest.approx([0.025, 0.05])] * 8


def test_other_numbers_equal_those_that_a_script_gives(launch, run, server):
    source = """
        weights = [each for each in model.parameters() if each.dim() > 1]
        others = [each for each in model.parameters() if each.dim() == 1]
        plain(torch.optim.AdamW([{{"params": others, "weight_decay": 0}}, {{"params": weights}}], {}))
    """
    job = launch(script(source.format("")), "--paused", server=server)
    job.settle()
    for setting in ("beta2 0.5", "eps 0.001", "weight_decay 0.3"):
        job.command(f"set {setting}")
    with pytest.raises(RpcError, match="beta1 must be"):
        job.command("set beta1 1")
    expected = run(script(source.format("betas=(0.9, 0.5), eps=0.001, weight_decay=0.3")), probe=False)
    assert digests(go_on(job)) == digests(expected)


@pytest.mark.parametrize("loop", ["plain", "with_closure"])
@pytest.mark.parametrize("kind", ["torch.optim.Adam", "type('Own', (torch.optim.Adam,), {'step': own_step})"])
def test_a_failed_update_commits_once_a_setting_cures_it(launch, run, server, loop, kind):
    source = """
        def own_step(self, closure=None):
            return torch.optim.Adam.step(self, closure)
        model[0].bias.register_hook(torch.zeros_like)
        {loop}({kind}(model.parameters(), eps={eps}))
    """
    job = launch(script(source.format(loop=loop, kind=kind, eps=0.0)), server=server)
    assert job.settle()["incident"]["phase"] == "update"
    job.command("set learning_rate 0.001")
    with pytest.raises(RpcError):
        job.command("continue")
    job.command("set eps 0.01")
    expected = run(script(source.format(loop=loop, kind=kind, eps=0.01)), probe=False)
    assert digests(go_on(job)) == digests(expected)


@pytest.mark.parametrize("loop", ["plain", "with_closure", "scaled"])
@pytest.mark.parametrize("fused", [False, True])
def test_assign_mends_a_held_step_as_if_the_weight_had_been_good(launch, run, server, loop, fused):
    source = "model[0].bias.data.fill_(float('{}'))\n{}(torch.optim.Adam(model.parameters(), fused={}))"
    job = launch(script(source.format("nan", loop, fused)), server=server)
    assert job.settle()["incident"]["phase"] == "parameter"
    job.command("assign 0/bias np.zeros(8)")
    expected = run(script(source.format("0", loop, fused)), probe=False)
    assert digests(go_on(job))[1:] == digests(expected)[1:]


def test_an_assigned_buffer_outlasts_the_skip_of_its_step(launch, server):
    source = script("""
        del batches[4:]
        plain(torch.optim.SGD(model.parameters()))
        print(model[1].running_var.tolist())
    """)
    job = launch(source, args=["bad"], server=server)
    job.settle()
    assert job.command("pt 1/running_var:0")["data"]["summary"]["nan"] == 0
    job.command("assign 1/running_var np.full(8, 7)")
    assert job.command("pt 1/running_var:0")["data"]["values"] == [7] * 8
    job.command("skip")
    assert str([7.0] * 8) in job.finish().stdout


def test_a_rewind_at_a_held_step_is_not_undone_by_dropping_that_step(launch, server):
    source = script("plain(torch.optim.Adam(model.parameters()))")
    job = launch(source, args=["bad"], server=server)
    job.settle()
    job.command("rewind to 0")
    found = digests(go_on(job))
    assert found[4] == found[0]
