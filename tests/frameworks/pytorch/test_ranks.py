"""Two gloo ranks on loopback. Their collectives time out long after any wait here, so a hang fails."""

import itertools
import json
import re
import signal

import pytest
from harness import HERE, RpcError, wait_until

JOB = HERE / "jobs" / "ranks.py"
LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo"}
both_ways = pytest.mark.parametrize("how", ["ddp", "sharded"])


@pytest.fixture
def start(launch, tmp_path):
    numbers = itertools.count()

    def start(how, fault, *flags, **keywords):
        shared = {"RENDEZVOUS": f"file://{tmp_path}/store{next(numbers)}", **LOOPBACK, **keywords}
        flags = ("--report", tmp_path / "report.json", *flags)
        return [launch(JOB, *flags, args=(how, fault), RANK=rank, **shared) for rank in (0, 1)]

    return start


def statuses(ranks):
    return [rank.finish().status for rank in ranks]


def weights(ranks, when="end"):
    return [re.search(rf"^{when} (\w+)$", rank.finish().stdout, re.MULTILINE)[1] for rank in ranks]


def line_of(fault):
    lines = JOB.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if fault in line.partition("  # ")[2])


@pytest.mark.parametrize("how", ["ddp", "sharded", "by_hand", "uneven"])
def test_a_healthy_job_ends_with_the_same_bits(start, how):
    ranks = start(how, "none", "--paused")
    assert weights(ranks) == weights(start(how, "none", probe=False))
    assert statuses(ranks) == [0, 0]
    assert "this is rank 1 of 2" in ranks[1].stderr
    assert "goes without --paused" in ranks[1].stderr
    assert ("guarded by itself" in ranks[1].stderr) == (how in ("by_hand", "uneven"))


@both_ways
@pytest.mark.parametrize(
    ("fault", "op"),
    [
        ("forward", "log"),
        ("gathered", "log"),
        ("loss", "log"),
        ("backward", "sqrt"),
        ("update", "AdamW.step"),
    ],
)
def test_a_fault_on_one_rank_stops_all_and_is_named_there(start, tmp_path, how, fault, op):
    ranks = start(how, fault)
    assert statuses(ranks) == [3, 3]
    assert weights(ranks) == weights(ranks, "before 3")
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["step"], report["rank"], report["op"]) == (3, 1, op)
    assert (report["line"], report["samples"]) == (line_of(fault), [] if fault == "update" else [4])
    assert "The fault began on rank 1:" in ranks[0].stderr
    assert "  Where " not in ranks[0].stderr
    for rank in (0, 1):
        assert len(list(tmp_path.glob(f"trainstop-bundles/rank{rank}/*.tsbundle"))) == 1
        assert (tmp_path / f"trainstop-rescue/rank{rank}/step-000003.pt").exists()


@both_ways
@pytest.mark.parametrize("fault", ["forward", "loss", "buffer", "update"])
def test_all_ranks_skip_a_step_that_is_bad_on_one(start, how, fault):
    ranks = start(how, fault, "--on-nan", "skip")
    assert statuses(ranks) == [0, 0]
    assert weights(ranks) == weights(start(how, "left_out", probe=False))


def test_ranks_that_cannot_agree_stop_rather_than_skip(start, tmp_path):
    ranks = start("by_hand", "forward", "--on-nan", "skip")
    assert statuses(ranks) == [3, 3]
    assert weights(ranks) == weights(ranks, "before 3")
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["rank"], report["line"], report["samples"]) == (1, line_of("forward"), [4])
    assert "  Where " not in ranks[0].stderr


def test_one_rank_is_not_paused_or_changed_and_stop_ends_all(start, server):
    ranks = start("ddp", "endless", server=server)
    wait_until(lambda: all("before 2" in rank.stdout for rank in ranks), "two steps")
    for line in ("pause", "set learning_rate 0.5", "clip 1", "break step 100000"):
        with pytest.raises(RpcError, match="one rank"):
            ranks[0].command(line)
    ranks[0].command("stop")
    assert statuses(ranks) == [0, 0]
    assert len(set(weights(ranks))) == 1


@both_ways
def test_sigterm_to_one_rank_saves_all_at_the_same_step(start, launch, tmp_path, how):
    ranks = start(how, "endless")
    wait_until(lambda: "before 2" in ranks[1].stdout, "two steps")
    ranks[1].signal(signal.SIGTERM)
    assert statuses(ranks) == [-signal.SIGTERM] * 2
    first, second = sorted(tmp_path.glob("trainstop-rescue/rank*/*.pt"))
    assert first.name == second.name

    advice = re.findall(r"^  (\w.*)$", ranks[0].stderr, re.MULTILINE)
    resumed = JOB.read_text().replace("steps = ", "\n".join([*advice, "steps = "]))
    shared = {"RENDEZVOUS": f"file://{tmp_path}/again", "probe": False, **LOOPBACK}
    again = [launch(resumed, args=(how, "none"), RANK=rank, **shared) for rank in (0, 1)]
    assert statuses(again) == [0, 0]
    assert weights(again, "before 0") != weights(ranks, "before 0")
