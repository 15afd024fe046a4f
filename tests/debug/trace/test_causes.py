"""Each kind of fault gets its cause, and the fix that it is given makes the same spec train."""

import json
import math
import re
from dataclasses import dataclass, field

import numpy as np
import pytest
from conftest import ROOT, Server, clean_environment
from safetensors.numpy import save_file

FAULTS = ROOT / "examples/faults"
COLUMNS = np.genfromtxt(FAULTS / "readings.csv", delimiter=",", names=True, dtype=np.float64)
ERROR = "mean(squared_error(output, y))"


@dataclass
class Case:
    """`model` is the name of an example, or formulas. `mend` replaces text of the spec, as `fix` advises."""

    model: str | dict
    kind: str
    origin: tuple  # phase, op, and the formula whose line it is
    step: int | None
    samples: list | None
    words: list
    fix: str
    mend: dict
    optimizer: str = "sgd"
    extra: dict = field(default_factory=dict)


def fit(output, **formulas):
    return {**formulas, "output": output, "loss": ERROR}


CASES = {
    "log_of_softmax": Case(
        "log_of_softmax",
        "log_of_zero",
        ("forward", "Log", "log_p"),
        2,
        [5],
        [
            r"Softmax:0\[5, \d\] underflowed because its logit is \d+ below the largest",
            r"x:0\[5, 2\] is 2400",
        ],
        "log_softmax",
        {"log(softmax(logits))": "log_softmax(logits)"},
    ),
    "log_of_one_less_a_sigmoid": Case(
        {"z": "dense(raw, 1, weights=0.1)[:, 0]", "loss": "-mean(log(1 - sigmoid(z)))"},
        "log_of_zero",
        ("forward", "Log", "loss"),
        2,
        [5],
        [r"Sigmoid:0\[5\] rounded to 1 because its input is 2\d\d"],
        "sigmoid_cross_entropy",
        {"-mean(log(1 - sigmoid(z)))": "mean(sigmoid_cross_entropy(z, 0))"},
    ),
    "log_of_a_zero_in_the_data": Case(
        fit("dense(logs[:, None], 1)", logs="log(depth)"),
        "log_of_zero",
        ("forward", "Log", "logs"),
        2,
        [4, 7],
        [r"depth:0\[4\] is 0 in the batch"],
        "epsilon",
        {"log(depth)": "log(depth + 0.01)"},
    ),
    "division_by_zero": Case(
        fit("dense(x, 1)[:, 0] / depth"),
        "division_by_zero",
        ("forward", "Div", "output"),
        2,
        [4, 7],
        ["divided by 0", r"depth:0\[4\] is 0 in the batch"],
        "epsilon",
        {"/ depth": "/ (depth + 0.5)"},
    ),
    "division_by_a_norm_of_zero": Case(
        fit(
            "dense(unit, 1)", h="dense(x, 3) * length[:, None]", unit="h / sqrt(sum(h * h, 1, keepdims=True))"
        ),
        "division_by_zero",
        ("forward", "Div", "unit"),
        2,
        [3],
        ["divided 0 by 0", "all 3 of its terms are", r"length:0\[3\] is 0 in the batch"],
        "under the divisor's root",
        {"True))": "True) + 1e-12)"},
    ),
    "exp_overflow": Case(
        "exp_overflow",
        "exp_overflow",
        ("forward", "Exp", "variance"),
        2,
        [5],
        [r"\[5, 0\] is 7\d\d", r"x:0\[5, 2\] is 2400 in the batch, whose other rows stay within 1.\d+ of 0"],
        "clip input/x:0",
        {"dense(x, 1": "dense(clip(x, -3, 3), 1"},
    ),
    "sqrt_at_zero": Case(
        "sqrt_at_zero",
        "infinite_slope",
        ("backward", "Div", "distance"),
        1,
        [5],
        [
            "distance/Sqrt .* has an infinite slope at 0",
            r"gap/Sub:0\[5, 0\] is 0 because both its operands are",
        ],
        "sqrt(x + 1e-12)",
        {"axis=1))": "axis=1) + 1e-12)"},
    ),
    "norm_by_a_power_at_zero": Case(
        {"h": "dense(x, 3) * length[:, None]", "size": "sum(h ** 2, 1) ** 0.5", "loss": "mean(size)"},
        "infinite_slope",
        ("backward", "Pow", "size"),
        2,
        [3],
        ["has an infinite slope at 0", "all 3 of its terms are"],
        "epsilon",
        {"sum(h ** 2, 1)": "(sum(h ** 2, 1) + 1e-12)"},
    ),
    "sqrt_of_a_negative": Case(
        fit("dense(root[:, None], 1)", root="sqrt(depth - 0.25)"),
        "out_of_domain",
        ("forward", "Sqrt", "root"),
        2,
        [4, 7],
        ["is -0.25, which is 0 less 0.25"],
        "Clip",
        {"depth - 0.25": "maximum(depth - 0.25, 1e-6)"},
    ),
    "unselected_division": Case(
        "unselected_branch",
        "unselected_branch",
        ("backward", "Div", "output"),
        2,
        [4, 7],
        ["output/Div .* divided by 0", r"depth:0\[4\] is 0 in the batch", "output/Where drops that value"],
        "where(ok, f(where(ok, x, 1)), 0)",
        {"signal / depth": "signal / where(depth > 0, depth, 1)"},
    ),
    "unselected_root": Case(
        fit("where(h > 0, root, 0)", h="variable((), 1) * (depth - 0.25)", root="sqrt(h)"),
        "unselected_branch",
        ("forward", "Sqrt", "root"),
        2,
        [4, 7],
        ["square root of a negative number", "output/Where drops that value"],
        "where(ok, f(where(ok, x, 1)), 0)",
        {"sqrt(h)": "sqrt(where(h > 0, h, 1))"},
    ),
    "an_exponential_clipped_too_late": Case(
        fit("minimum(power, 3)", h="dense(raw, 1, weights=0.3)", power="exp(h)"),
        "unselected_branch",
        ("backward", "Mul", "power"),
        2,
        [5],
        ["power/Exp .* overflowed", "output/Minimum drops that value"],
        "Clip the input",
        {"exp(h)": "exp(minimum(h, 2))"},
    ),
    "missing_labels_dropped_too_late": Case(
        {"errors": "square(dense(x, 1)[:, 0] - gappy)", "loss": "mean(where(isnan(gappy), 0, errors))"},
        "unselected_branch",
        ("input", "Placeholder", "errors"),
        3,
        [5],
        [r"NaN at input/gappy:0\[5\]", "loss/Where drops that value"],
        "input safe first",
        {"- gappy": "- where(isnan(gappy), 0, gappy)"},
    ),
    "masked_row": Case(
        "masked_row",
        "masked_row",
        ("forward", "Softmax", "attention"),
        2,
        [3],
        ["the whole row is masked"],
        "large finite number",
        {"-inf": "-1e9"},
    ),
    "row_masked_by_a_log": Case(
        fit(
            "sum(p * x, 1)",
            mask="log(astype(arange(3) < length[:, None], float32))",
            p="softmax(dense(x, 3) + mask)",
        ),
        "masked_row",
        ("forward", "Softmax", "p"),
        2,
        [3],
        ["the whole row is masked"],
        "Leave something unmasked",
        {"length[:, None]": "maximum(length, 1)[:, None]"},
    ),
    "mask_by_multiplying": Case(
        fit("sum(softmax(dense(x, 3) + mask) * x, 1)", mask="astype(x > 5, float32) * -inf"),
        "leaked_mask",
        ("forward", "Mul", "mask"),
        0,
        [],
        ["0 times Inf is NaN"],
        "mask with where",
        {"astype(x > 5, float32) * -inf": "where(x > 5, -inf, 0 * x)"},
    ),
    "mean_of_nothing": Case(
        "mean_of_nothing",
        "mean_of_nothing",
        ("forward", "Div", "output"),
        2,
        [3],
        ["took a mean over nothing", r"Less:0\[3, 0\] is false"],
        "maximum(count, 1)",
        {"sum(mask, axis=1)": "maximum(sum(mask, axis=1), 1)"},
    ),
    "every_label_ignored": Case(
        {
            "kept": "astype(full_like(y, 1) * global_step() != 3, float32)",
            "loss": "sum(kept * squared_error(dense(x, 1)[:, 0], y)) / sum(kept)",
        },
        "mean_of_nothing",
        ("forward", "Div", "loss"),
        3,
        [],
        ["all 8 of its terms are"],
        "maximum(count, 1)",
        {"/ sum(kept)": "/ maximum(sum(kept), 1)"},
    ),
    "mean_of_an_empty_slice": Case(
        fit("dense(x, 1)[:, 0] + rest", rest="mean(x[:, 3:], 1)"),
        "mean_of_nothing",
        ("forward", "ReduceMean", "rest"),
        0,
        [],
        ["its input is empty"],
        "slice",
        {"3:": "2:"},
    ),
    "acos_past_one": Case(
        fit(
            "dense(angle[:, None], 1)",
            cosine="where(length > 0, x[:, 0] / 2, 1) * 1.0000001",
            angle="arccos(cosine)",
        ),
        "out_of_domain",
        ("forward", "Acos", "angle"),
        2,
        [3],
        ["is 1.00000012, past 1 by rounding alone"],
        "Clip the input",
        {"arccos(cosine)": "arccos(clip(cosine, -1 + 1e-6, 1 - 1e-6))"},
    ),
    "acos_at_one": Case(
        fit("arccos(t) - 1.5", t="tanh(dense(raw, 1, weights=0.1))"),
        "infinite_slope",
        ("backward", "Div", "output"),
        2,
        [5],
        ["has an infinite slope at -1", r"Tanh:0\[5, 0\] rounded to -1 because its input is"],
        "clip(x, -1 + 1e-6, 1 - 1e-6)",
        {"arccos(t)": "arccos(clip(t, -1 + 1e-6, 1 - 1e-6))"},
    ),
    "bad_record": Case(
        "bad_record",
        "bad_input",
        ("input", "Placeholder", "hidden"),
        3,
        [5],
        [r"Inf at input/x:0\[5, 2\]", r"record 29 of \S*readings.csv, line 31"],
        "Mend or skip the record",
        {"readings.csv": "without_29.csv"},
    ),
    "bad_warm_start": Case(
        fit("dense(hidden, 1)", hidden="relu(dense(x, 4))"),
        "bad_parameter",
        ("parameter", "Variable", "hidden"),
        0,
        [],
        [r"NaN at hidden/biases/Variable:0\[2\]"],
        "leave it out of the warm start",
        {"hidden/.*": "hidden/weights/.*"},
        extra={"warm_start_from": {"path": "warm.safetensors", "variables": "hidden/.*"}},
    ),
    "running_statistics": Case(
        fit("dense(normal, 1)", normal="batch_norm(huge)"),
        "running_statistics",
        ("forward", "BatchMoments", "normal"),
        2,
        [],
        ["would spoil the running statistics though the loss is finite", r"huge:0\[5, 2\] is 5.4e\+19"],
        "clip input/huge:0",
        {"batch_norm(huge)": "batch_norm(clip(huge, -3, 3))"},
    ),
    "a_variance_that_reaches_the_loss": Case(
        fit("dense(normal, 1)", normal="batch_norm(huge * 10)"),
        "running_statistics",
        ("forward", "BatchMoments", "normal"),
        2,
        [],
        ["variance is more than its dtype holds", "record 21"],
        "clip input/huge:0",
        {"huge * 10": "clip(huge, -3, 3) * 10"},
    ),
    "running_statistics_of_a_bad_warm_start": Case(
        fit("dense(normal, 1)", normal="batch_norm(x)"),
        "bad_parameter",
        ("parameter", "Variable", "normal"),
        0,
        [],
        [r"Inf at normal/moving_variance/Variable:0\[1\]"],
        "leave it out of the warm start",
        {"moving_.*": "moving_mean/.*"},
        extra={"warm_start_from": {"path": "warm.safetensors", "variables": "normal/moving_.*"}},
    ),
    "a_warm_start_out_of_scale": Case(
        fit("dense(wide, 1)", wide="dense(x, 4)"),
        "overflow",
        ("forward", "Mul", "loss"),
        0,
        [],
        [r"wide/biases/Variable:0\[1\] is 1e\+30"],
        "the warm start",
        {"wide/.*": "wide/weights/.*"},
        extra={"warm_start_from": {"path": "warm.safetensors", "variables": "wide/.*"}},
    ),
    "a_large_gamma_after_a_larger_input": Case(
        fit("exp(normal)[:, 0]", normal="layer_norm(x * 1000, gamma=200)"),
        "exp_overflow",
        ("forward", "Exp", "output"),
        0,
        None,
        [r"normal/gamma/Variable:0\[0\] is 200"],
        "initialiser",
        {"gamma=200": "gamma=0.2"},
    ),
    "log_of_a_masked_softmax": Case(
        {"p": "softmax(dense(x, 3) + [0, 0, -1e9])", "loss": "-mean(log(p) * [1, 0, 0])"},
        "log_of_zero",
        ("forward", "Log", "loss"),
        0,
        [],
        [r"Softmax:0\[0, 2\] is 0 because its logit is masked"],
        "log_softmax",
        {"softmax(": "log_softmax(", "log(p)": "p"},
    ),
    "the_angle_of_the_origin": Case(
        fit("arctan2(h[:, 0], h[:, 1])", h="dense(x, 2) * length[:, None]"),
        "infinite_slope",
        ("backward", "Div", "output"),
        2,
        [3],
        [r"has no slope at \(0, 0\)"],
        "epsilon to its second input",
        {"h[:, 1]": "h[:, 1] + 1e-6"},
    ),
    "the_gradient_of_a_division_by_a_tiny_number": Case(
        {"small": "variable((), 1) * (depth + 1e-25)", "loss": "mean(1 / small)"},
        "gradient_overflow",
        ("backward", "Mul", "loss"),
        2,
        [4, 7],
        ["overflowed in its gradient", r"from a division by \S+e-25"],
        "epsilon",
        {"1e-25": "0.1"},
    ),
    "adam_squares_a_huge_gradient": Case(
        {"output": "dense(huge, 1)", "loss": "1000 * mean(absolute_error(output, y))"},
        "optimiser_overflow",
        ("update", "ApplyAdam", "train"),
        2,
        [],
        ["squared the gradient", r"huge:0\[5, 2\] is 5.4e\+19"],
        "clip input/huge:0",
        {"dense(huge": "dense(clip(huge, -3, 3)"},
        optimizer="adam",
    ),
    "a_scaled_loss_overflows_rmsprop": Case(
        {"output": "dense(x, 1)", "loss": "1e25 * " + ERROR},
        "optimiser_overflow",
        ("update", "ApplyRMSProp", "train"),
        0,
        [],
        ["squared the gradient", r"Const:0 is 1e\+25"],
        "Clip the gradients",
        {'"rmsprop"': '"rmsprop(clip_norm=1)"'},
        optimizer="rmsprop",
    ),
    "adam_without_epsilon": Case(
        fit("dense(x * [1, 1, 0], 1)"),
        "division_by_zero",
        ("update", "ApplyAdam", "train"),
        0,
        [],
        ["epsilon are both 0"],
        "Raise epsilon",
        {"1e-50": "1e-8"},
        optimizer="adam(epsilon=1e-50)",
    ),
    "divergence": Case(
        "divergence",
        "divergence",
        ("forward", None, "loss"),
        None,
        None,
        ["diverged", r"loss grew"],
        "learning",
        {'"learning_rate": 5': '"learning_rate": 0.05'},
    ),
}

HEALTHY = {
    "attention_mask": fit("sum(softmax(where(arange(3) <= length[:, None], dense(x, 3), -inf)) * x, 1)"),
    "additive_mask": fit("sum(softmax(dense(x, 3) + [0, 0, -inf]) * x, 1)"),
    "masked_maximum": fit("max(where(arange(3) <= length[:, None], dense(x, 3), -inf), 1)"),
    "masked_logsumexp": fit("logsumexp(dense(x, 3) + [0, 0, -inf], 1)"),
    "empty_rows_left_out": {
        "total": "logsumexp(where(arange(3) < length[:, None], dense(x, 3), -inf), 1)",
        "loss": "mean(square(where(length > 0, total, y) - y))",
    },
    "missing_labels": {
        "known": "~isnan(gappy)",
        "loss": "mean(known * square(dense(x, 1)[:, 0] - where(known, gappy, 0)))",
    },
    "missing_features": fit("dense(where(isnan(gappy), 0, gappy)[:, None], 1)"),
    "built_in_norm_at_zero": {"loss": "mean(norm(dense(x, 3) * length[:, None], axis=1))"},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("causes")
    x, raw = (np.stack([COLUMNS["a"], COLUMNS["b"], COLUMNS[last]], 1) for last in ("c", "raw"))
    columns = {name: COLUMNS[name] for name in ("y", "depth", "length")}
    gappy = np.where(COLUMNS["ratio"] > 9, np.nan, COLUMNS["ratio"])
    columns |= {"x": x, "raw": raw, "huge": np.where(raw > 9, raw * 2.25e16, raw), "gappy": gappy}
    np.savez(folder / "readings.npz", **{name: values.astype("f") for name, values in columns.items()})
    lines = (FAULTS / "readings.csv").read_text().splitlines(keepends=True)
    (folder / "readings.csv").write_text("".join(lines))
    (folder / "without_29.csv").write_text("".join(lines[:30] + lines[31:]))
    weights = {
        "hidden/weights": np.eye(3, 4),
        "hidden/biases": [0, 0, np.nan, 0],
        "wide/weights": np.eye(3, 4),
        "wide/biases": [0, 1e30, 0, 0],
        "normal/moving_mean": [0, 0, 0],
        "normal/moving_variance": [1, np.inf, 1],
    }
    save_file(
        {f"{name}/Variable": np.array(value, "f") for name, value in weights.items()},
        folder / "warm.safetensors",
    )
    return folder


@pytest.fixture(scope="module")
def run(folder):
    """run(name, text) gives the session of that spec, once its job has ended or is held."""
    server = Server(folder, ("serve", "--port", 0, "--allow-dir", folder), clean_environment())
    server.start()

    def start(name, text):
        (folder / f"{name}.json").write_text(text)
        session = server.call("session.create", spec=str(folder / f"{name}.json"))
        return server.call("session.wait", id=session["id"], timeout=60)

    yield start
    server.stop()


def spec_text(model, optimizer="sgd", extra=()):
    if isinstance(model, str):
        return (FAULTS / f"{model}.json").read_text()
    words = set(re.findall(r"\w+", " ".join(model.values())))
    features = [name for name in ("x", "raw", "huge", "gappy", "y", "depth", "length") if name in words]
    spec = {
        "version": 1,
        "params": {"batch_size": 8, "learning_rate": 0.05, "max_steps": 60, "shuffle": False},
        "input": {"train": "readings.npz", "features": {name: {} for name in features}},
        "model": model,
        **dict(extra),
    }
    train = json.dumps({"minimize": "loss", "optimizer": optimizer})
    return json.dumps(spec, indent=1)[:-2] + f',\n "train": {train}\n}}'


def assert_trains(trainstop, path, text):
    path.write_text(text)
    finished = trainstop("train", path)
    said = finished.stdout + finished.stderr
    assert finished.returncode == 0, said
    assert math.isfinite(float(re.search(r"Trained 60 steps .* Last loss: (\S+)\.", said)[1]))


@pytest.mark.parametrize("name", CASES)
@pytest.mark.arithmetic
def test_a_fault_gets_its_cause_and_a_fix_that_works(name, run, folder, trainstop):
    case = CASES[name]
    text = spec_text(case.model, case.optimizer, case.extra)
    incident = run(name, text)["incident"]
    explanation = incident["explanation"]
    said = " ".join(explanation["text"].split())
    phase, op, formula = case.origin
    assert (explanation["kind"], incident["phase"], incident["op"]) == (
        case.kind,
        phase,
        op or incident["op"],
    ), said
    assert text.splitlines()[incident["line"] - 1].strip().startswith(f'"{formula}":'), said
    assert case.step in (None, incident["step"]), said
    assert case.samples in (None, incident["samples"]), said
    for pattern in case.words:
        assert re.search(pattern, said), said
    assert case.fix in explanation["fix"]

    for old, new in case.mend.items():
        assert old in text
        text = text.replace(old, new)
    assert_trains(trainstop, folder / f"{name}_mended.json", text)


@pytest.mark.parametrize("name", HEALTHY)
@pytest.mark.arithmetic
def test_deliberate_inf_and_nan_never_stop_a_job(name, folder, trainstop):
    assert_trains(trainstop, folder / f"{name}.json", spec_text(HEALTHY[name]))


def test_every_shipped_fault_is_among_the_cases():
    shipped = {path.stem for path in FAULTS.glob("*.json")}
    assert shipped == {case.model for case in CASES.values() if isinstance(case.model, str)}
