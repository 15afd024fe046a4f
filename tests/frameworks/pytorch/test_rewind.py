"""rewind brings back the weights, the buffers and the optimiser, and the script goes on."""

import re

import pytest
from harness import RpcError

# It prints a digest of its whole state before each step.
SCRIPT = """
    import hashlib, sys, torch
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(4, 8), torch.nn.BatchNorm1d(8), torch.nn.Linear(8, 1))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)

    def digest():
        slots = [slot for state in optimizer.state.values() for slot in state.values()]
        tensors = [*model.state_dict().values(), *slots]
        return hashlib.sha256(b"".join(each.numpy().tobytes() for each in tensors)).hexdigest()

    for turn in range(12):
        x = torch.randn(6, 4)
        if turn == 7 and "--poison" in sys.argv:
            x[2, 1] = float("nan")
        print("turn", turn, digest())
        optimizer.zero_grad()
        model(x).pow(2).mean().backward()
        optimizer.step()
"""


def digests(script):
    return re.findall(r"turn \d+ (\w+)", script.stdout)


def test_a_rewind_from_an_incident_restores_every_bit_and_the_loop_goes_on(launch, server):
    script = launch(SCRIPT, "--paused", args=["--poison"], server=server)
    script.settle()
    script.command("run -n -t 3")
    assert script.command("continue")["data"]["session"]["incident"]["step"] == 7

    answer = script.command("rewind to 3")
    assert answer["data"]["session"]["step"] == 3
    assert "loop" in answer["text"]
    script.command("continue")

    seen = digests(script.finish())
    assert script.status == 0
    assert len(seen) == 12
    assert seen[8] == seen[3] != seen[7]
    assert seen[9] != seen[4], "the next batch is a new one"


def test_a_policy_goes_back_to_before_the_optimiser_had_any_state(run):
    script = run(SCRIPT, "--policy", '{"nan": ["rewind 100", "scale_lr 0.1"]}', args=["--poison"])
    seen = digests(script)
    assert script.status == 0
    assert seen[8] == seen[0] != seen[7]


@pytest.mark.parametrize(
    ("size", "reason"), [("off", "started with --snapshot-memory off"), ("100", "--snapshot-memory allows")]
)
def test_with_no_room_for_a_snapshot_rewind_says_why_it_is_off(launch, server, size, reason):
    script = launch(SCRIPT, "--snapshot-memory", size, args=["--poison"], server=server)
    assert script.settle()["state"] == "paused"
    with pytest.raises(RpcError, match=reason):
        script.command("rewind 3")
    assert script.stderr.count("rewind is off") == (size != "off")


def test_snapshots_turn_off_under_a_memory_limit_that_the_job_itself_fits(run):
    script = run("""
        import re, resource, torch
        model = torch.nn.Linear(4096, 4096, bias=False)
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        mapped = int(re.search(r"VmSize:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
        resource.setrlimit(resource.RLIMIT_AS, (mapped + (240 << 20), resource.RLIM_INFINITY))
        for _ in range(3):
            optimizer.zero_grad()
            model(torch.ones(1, 4096)).mean().backward()
            optimizer.step()
    """)
    assert script.status == 0
    assert "rewind is off: a snapshot takes 64.0 MiB, and the job's memory limit leaves" in script.stderr
