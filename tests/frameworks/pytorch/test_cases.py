"""The scripts in cases/ stop where expected.json says, or not at all, and keep the weights that they
should."""

import json
from pathlib import Path

import pytest

CASES = Path(__file__).parent / "cases"
ANSWERS = {answer["file"]: answer for answer in json.loads((CASES / "expected.json").read_text())}

# The record that each script spoils, where a DataLoader or a slice leads back to it.
RECORDS = {
    "acos_at_the_edge.py": 155,
    "bad_input_row.py": 278,
    "custom_function_backward.py": 70,
    "fully_masked_attention.py": 51,
    "log_of_softmax.py": 237,
    "masked_mean_of_nothing.py": 89,
    "one_bad_micro_batch.py": 171,
    "sqrt_at_zero.py": 85,
    "vae_exp_overflow.py": 161,
}
KINDS = {
    "acos_at_the_edge.py": "infinite_slope",
    "adam_eps_fp16.py": "division_by_zero",
    "all_labels_ignored.py": "mean_of_nothing",
    "bad_input_row.py": "bad_input",
    "batchnorm_running_stats.py": "running_statistics",
    "custom_function_backward.py": "gradient_overflow",
    "fp16_overflow_rms_norm.py": "overflow",
    "fully_masked_attention.py": "masked_row",
    "learning_rate_too_high.py": "divergence",
    "log_of_softmax.py": "log_of_zero",
    "masked_mean_of_nothing.py": "mean_of_nothing",
    "one_bad_micro_batch.py": "division_by_zero",
    "sqrt_at_zero.py": "infinite_slope",
    "uninitialised_parameter.py": "bad_parameter",
    "vae_exp_overflow.py": "exp_overflow",
    "where_unselected_branch.py": "unselected_branch",
}

# Runs a case, for a number of steps if one is given, and prints a digest of each module's weights and
# buffers.
DIGESTS = """
    import hashlib, runpy, sys
    import torch
    from torch.optim.optimizer import register_optimizer_step_post_hook

    modules, steps, make = [], [], torch.nn.Module.__init__

    def remember(module):
        make(module)
        modules.append(module)

    def count(*_):
        steps.append(None)
        if sys.argv[2:] == [str(len(steps))]:
            sys.exit()

    torch.nn.Module.__init__ = remember
    register_optimizer_step_post_hook(count)
    try:
        runpy.run_path(sys.argv[1], run_name="__main__")
    finally:
        for module in modules:
            state = b"".join(tensor.numpy().tobytes() for tensor in module.state_dict().values())
            print("digest", hashlib.sha256(state).hexdigest())
"""


def digests(script):
    return [line for line in script.stdout.splitlines() if line.startswith("digest")]


def test_every_script_has_its_answer():
    assert {path.name for path in CASES.glob("*.py")} == set(ANSWERS)
    assert set(KINDS) == {name for name, answer in ANSWERS.items() if not answer["healthy"]}


@pytest.mark.parametrize("name", KINDS)
def test_a_failing_script_stops_at_its_origin(run, name):
    answer, script = ANSWERS[name], run(CASES / name)
    report = script.report
    assert script.status == 3
    assert abs(report["step"] - answer["step"]) <= answer.get("step_tolerance", 0)
    assert (report["phase"], report["explanation"]["kind"]) == (answer["phase"], KINDS[name])
    assert report["file"] == str(CASES / name)
    assert report["line"] in answer["lines"]
    assert report["samples"] == (answer["samples"] or [])
    assert report["weights_intact"] == (answer["phase"] != "parameter")
    if name in RECORDS:
        assert [origin["record"] for origin in report["records"]] == [RECORDS[name]]
    assert report["explanation"]["text"] in script.stderr


@pytest.mark.parametrize("name", KINDS)
def test_the_bad_step_changes_no_weight_or_buffer(run, name):
    guarded = run(DIGESTS, args=[CASES / name])
    before = digests(run(DIGESTS, args=[CASES / name, guarded.report["step"]], probe=False))
    assert before
    assert (
        digests(guarded)[: len(before)] == before
    )  # A script may build more modules after its last good step.


@pytest.mark.parametrize("name", sorted(set(ANSWERS) - set(KINDS)))
def test_a_healthy_script_ends_as_it_does_alone(run, name):
    guarded, alone = (run(DIGESTS, args=[CASES / name], probe=probe) for probe in (True, False))
    assert (guarded.status, guarded.report) == (0, None)
    assert digests(alone)
    assert guarded.stdout == alone.stdout
