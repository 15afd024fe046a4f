"""Rules on real PyTorch jobs: each is tripped by a job that has its trouble, and healthy ones trip none."""

import base64
import re
import struct

import pytest

TEMPLATE = """
import torch, torch.nn.functional as F
from torch import nn
from torch.utils.checkpoint import checkpoint
torch.manual_seed(0)

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.hidden, self.output = nn.Linear(8, 16), nn.Linear(16, 3)
        {more}
    def forward(self, x):
        return self.output({hidden})

model = Net()
x = torch.randn(32, 8)
y = x[:, :3].argmax(1)
optimizer = torch.optim.{optimizer}
for step in range({steps}):
    optimizer.zero_grad()
    loss = F.cross_entropy(model(x), y)
    ({loss}).backward()
    optimizer.step()
print([each.sum().item() for each in model.parameters()])
"""


def script(**parts):
    usual = {"more": "", "hidden": "F.relu(self.hidden(x))", "loss": "loss", "steps": 230}
    return TEMPLATE.format(**{**usual, "optimizer": "SGD(model.parameters(), 0.1)", **parts})


def warnings_in(log):
    return dict(re.findall(r"warning: (\w+) at step \d+: (.*)", log))


CONVOLUTION = "self.convolution = nn.Conv1d(1, 8, 3, padding=1); self.convolution.bias.data[:7] = -50"
TROUBLES = {
    "dead_units": (
        script(hidden="F.relu(self.hidden(x) - 50)"),
        "100% of the units of the ReLU after hidden ",
    ),
    "saturated_units": (script(hidden="(1e4 * self.hidden(x)).tanh()"), "outputs of the tanh after hidden "),
    "vanishing_gradient": (script(hidden="1e-9 * self.hidden(x)"), "hidden/weight (and 1 more)"),
    "unchanged_parameter": (
        script(hidden="self.hidden(x).detach()"),
        "hidden/weight (and 1 more) is trained",
    ),
    "gradient_spike": (script(loss="loss + 50 * (step == 100) * model.output.bias.sum()"), "in output/bias"),
    "update_ratio": (
        script(loss="loss * (-1) ** step", optimizer="SGD(model.parameters(), 1, weight_decay=0.5)"),
        "Lower the learning rate",
    ),
}


@pytest.mark.parametrize("rule", TROUBLES)
def test_a_rule_names_the_layer_at_fault(run, rule):
    source, words = TROUBLES[rule]
    done = run(source)
    assert done.status == 0
    assert words in warnings_in(done.stderr)[rule]


def test_the_units_of_a_convolution_are_its_channels(run):
    hidden = "self.hidden(self.convolution(x[:, None]).relu_().sum(1))"
    done = run(script(more=CONVOLUTION, hidden=hidden), "--policy", '{"dead_units": {"threshold": 0.8}}')
    assert "88% of the units of the ReLU after convolution " in warnings_in(done.stderr)["dead_units"]


HEALTHY = {
    "plain": script(),
    "checkpointed": script(
        hidden="checkpoint(lambda x: print('ran') or F.relu(F.dropout(self.hidden(x))), x, "
        "use_reentrant=False)",
        steps=30,
    ),
    "embedding with one row in use": script(
        more="self.table = nn.Embedding(50_000, 8, sparse=True)",
        hidden="F.relu(self.hidden(x + self.table(torch.tensor(7))))",
    ),
    "frozen, empty, bfloat16 and channels last": script(
        more="self.hidden.requires_grad_(False); self.none = nn.Parameter(torch.ones(0)); "
        "self.wide = nn.Conv2d(8, 16, 5, padding=2).to(torch.bfloat16, memory_format=torch.channels_last)",
        hidden="self.hidden(x) + self.wide(x[..., None, None].bfloat16()).sigmoid().flatten(1)",
        steps=60,
    ),
}


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_job_trips_nothing_and_keeps_its_bits(run, name):
    watched, alone = run(HEALTHY[name]), run(HEALTHY[name], probe=False)
    assert (watched.status, watched.stdout) == (0, alone.stdout)
    assert "warning" not in watched.stderr


CLIPS = {
    "in one call": "nn.utils.clip_grad_norm_(model.parameters(), 1e-3)",
    "as Accelerate does": "nn.utils.clip_grads_with_norm_(model.parameters(), 1e-3, "
    "nn.utils.get_total_norm([each.grad for each in model.parameters()]))",
}


@pytest.mark.parametrize("clip", CLIPS)
def test_the_heatmap_has_each_gradient_s_norm_before_clipping(launch, server, clip):
    source = script(steps=30).replace(
        "    optimizer.step()",
        "    if step == 25: print(*(each.grad.norm().item() for each in model.parameters()))\n"
        f"    {CLIPS[clip]}\n    optimizer.step()",
    )
    job = launch(source, server=server).finish()
    assert job.settle()["state"] == "finished"
    layers = server.call("session.layers", id=job.session)
    assert layers["names"] == ["hidden/weight", "hidden/bias", "output/weight", "output/bias"]
    expected = [float(each) for each in job.stdout.splitlines()[0].split()]
    assert struct.unpack("<4f", base64.b64decode(layers["norms"])[-16:]) == pytest.approx(expected, rel=1e-3)
    assert max(server.call("session.metrics", id=job.session)["series"]["update_ratio"][1:]) > 0


def test_why_tells_which_weights_were_growing(run):
    done = run(
        script(
            hidden="self.hidden(x)", loss="model(x).square().mean()", optimizer="SGD(model.parameters(), 3)"
        )
    )
    assert done.status == 3
    assert re.search(r"the RMS of (hidden|output)/weight grew", done.stderr)
