"""What an explanation says when the trend is the cause, and when the origin cannot be placed exactly."""

from pathlib import Path

CASES = Path(__file__).parent / "cases"

SCRIPT = """\
import numpy as np
import torch
import torch.nn.functional as F

class Net(torch.nn.Linear):
    def forward(self, x):
        y = super().forward(x)
        return {result}

calls = []
net = Net(4, 4)
optimizer = torch.optim.SGD(net.parameters(), lr=0.1)
net(torch.rand(2, 1, 3, 4)).sum().backward()
optimizer.step()
"""


def test_divergence_is_put_down_to_the_trend_and_to_no_record(run):
    report = run(CASES / "learning_rate_too_high.py").report
    explanation = report["explanation"]
    assert explanation["cause"].startswith("Training diverged: the loss grew")
    assert "mse_loss" in explanation["last_op"]
    assert explanation["trends"][0]["first_step"] == 6  # when the rate rose
    assert any("RMS" in trend["name"] for trend in explanation["trends"])
    assert report["records"] == []


def test_a_fault_that_does_not_come_again_gets_no_line(run):
    script = run(SCRIPT.format(result="y / (calls.append(0) or len(calls) - 1)"))
    assert script.status == 3
    assert (script.report["explanation"]["kind"], script.report["line"]) == ("not_reproduced", None)


def test_a_replay_that_fails_gets_no_line(run):
    script = run(SCRIPT.format(result="y / [0][calls.append(0) or len(calls) - 1]"))
    assert script.status == 3
    assert (script.report["explanation"]["kind"], script.report["line"]) == ("untraced", None)


def test_a_fused_kernel_is_placed_only_roughly(run):
    report = run(SCRIPT.format(result="F.scaled_dot_product_attention(y * 1e30, y * 1e30, y)")).report
    assert report["line"] == 8
    assert "placed only roughly" in report["summary"]


def test_a_nan_from_numpy_is_not_put_down_to_the_batch_or_to_an_op(run):
    report = run(SCRIPT.format(result="y * torch.from_numpy(np.sqrt(-np.ones(4)))")).report
    assert (report["phase"], report["line"], report["samples"]) == ("input", 8, [])
    assert "outside PyTorch" in report["summary"]


def test_the_server_prints_what_the_job_does(launch, server):
    script = launch(CASES / "log_of_softmax.py", server=server)
    script.settle()
    told = script.command("why")["data"]["explanation"]["text"]
    assert "record 237" in told
    script.command("stop")
    assert told == script.finish().report["explanation"]["text"]
