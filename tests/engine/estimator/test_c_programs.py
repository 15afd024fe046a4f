"""The Estimator as a C programmer meets it: the compiler's errors, and the example."""

import re
import subprocess

import pytest
from conftest import PATIENCE, PROGRAM, ROOT, clean_environment

CALLS = [
    "tstop_estimator_train(e, {}, 0, 0, err)",
    "tstop_estimator_evaluate(e, {}, 0, 0, err)",
    "tstop_estimator_predict(e, {}, 0, 0, err)",
    "tstop_train_and_evaluate(e, {}, input_fn, 0, 0, 0, err)",
    "tstop_train_and_evaluate(e, input_fn, {}, 0, 0, 0, err)",
]


def compile_call(call):
    """With no warning turned into an error, as a user's own build may be."""
    source = f"""#include <trainstop/estimator.h>
        tstop_input_fn input_fn;
        tstop_status use(tstop_estimator *e, tstop_dataset *dataset, tstop_error *err) {{ return {call}; }}"""
    includes = [f"-I{ROOT / folder / 'include'}" for folder in ("base", "engine")]
    command = ["cc", "-std=c11", "-w", "-fsyntax-only", *includes, "-xc", "-"]
    return subprocess.run(command, input=source, capture_output=True, text=True, timeout=PATIENCE)


@pytest.mark.parametrize("call", CALLS)
def test_a_built_dataset_in_place_of_input_fn_does_not_compile(call):
    assert compile_call(call.format("input_fn")).returncode == 0
    refused = compile_call(call.format("dataset"))
    assert refused.returncode != 0
    assert re.search(r"error: .*a built dataset was passed as input_fn\. Pass a function", refused.stderr)


def test_calling_input_fn_in_place_of_passing_it_does_not_compile():
    refused = compile_call(CALLS[0].format("input_fn(0, &dataset, err)"))
    assert re.search(r"error: .*input_fn must be a function that builds a dataset", refused.stderr)


@pytest.mark.arithmetic
def test_the_example_trains_evaluates_and_predicts_from_tfrecords_and_resumes(tmp_path):
    command = [PROGRAM.parent / "examples/estimator_tfrecords", tmp_path / "fashion"]
    for step in (200, 400):
        done = subprocess.run(
            command, env=clean_environment(), capture_output=True, text=True, timeout=PATIENCE
        )
        assert done.returncode == 0, done.stderr
        assert float(re.search(rf"step {step}: accuracy (\S+)", done.stdout)[1]) > 0.75
        assert len(re.findall(r"record \d+: class \d, with probability", done.stdout)) == 5
