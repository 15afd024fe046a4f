"""Run control on a real job: policies, bundles and signals. tests/python has the rest, with no framework."""

import json
import os
import signal

from harness import wait_until

SCRIPT = """
import sys
import torch
from torch.utils.data import DataLoader, TensorDataset

torch.manual_seed(0)
x = torch.rand(64, 4) + 1
if "poison" in sys.argv:
    x[21, 2] = float("nan")
model = torch.nn.Sequential(torch.nn.Linear(4, 8), torch.nn.BatchNorm1d(8), torch.nn.Linear(8, 1))
optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
workers = {"num_workers": 2, "persistent_workers": True} if "workers" in sys.argv else {}
loader = DataLoader(TensorDataset(x), batch_size=8, **workers)
for epoch in range(10**9 if "workers" in sys.argv else 3):
    if epoch == 1:
        print("under way", file=sys.stderr)
    for (batch,) in loader:
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()
print("finite" if all(each.isfinite().all() for each in model.state_dict().values()) else "ruined")
"""


def test_a_policy_carries_a_job_through_and_its_bundle_opens(run, server):
    policy = {"nan": {"do": ["bundle", "rewind 100", "skip", "scale_lr 0.1"], "retries": 1, "then": "stop"}}
    script = run(SCRIPT, "--policy", json.dumps(policy), args=["poison"])
    assert (script.status, script.stdout) == (0, "finite\n"), script.stderr
    assert "scale_lr learning_rate 0.01 -> 0.001" in script.stderr
    assert "skip record 21" in script.stderr

    session = server.call("session.open", path=str(script.folder / "trainstop-bundles"))
    assert session["incident"] == script.report
    origin = session["incident"]["tensor"]
    shown = server.call("session.command", id=session["id"], line=f"pt {origin}[5, 2]")
    assert shown["data"]["values"] == "NaN"


def test_sigterm_to_the_whole_group_saves_before_the_job_dies(launch):
    script = launch(SCRIPT, args=["workers"])
    wait_until(lambda: "under way" in script.stderr, "the second epoch")
    os.killpg(script.pid, signal.SIGTERM)  # as a scheduler does: the workers get it too
    assert script.finish().status == -signal.SIGTERM, script.stderr
    assert script.stderr.count("Saved the state from before step") == 1
