"""`trainstop train` on its own, and the C examples."""

import json
import re
import subprocess

import pytest
from conftest import PATIENCE, PROGRAM, ROOT, clean_environment, wait_until

NAN_AT_STEP_ONE = ("train", "examples/debug_mnist.json", "--set", "evaluate_every=0", "--json")


def result(finished):
    return json.loads(finished.stdout.splitlines()[-1])


@pytest.mark.long
def test_fashion_mlp_reaches_87_percent_in_ten_epochs(trainstop):
    trained = result(trainstop("train", "examples/fashion_mlp.json", "--json"))
    assert trained["step"] == 6000
    assert trained["evaluation"]["accuracy"] >= 0.87


def test_the_weights_depend_on_the_seed_but_not_on_threads_or_the_debugger(trainstop, server):
    def train(*flags, **environment):
        trained = result(
            trainstop("train", "bench/mlp.json", "--max-steps", 5, "--json", *flags, **environment)
        )
        assert trained["step"] == 5
        assert trained["ms_per_step"] > 0
        return trained["weights_sha256"], trained["loss"]

    alone = train("--threads", 1, TRAINSTOP="off")
    assert train("--threads", 3) == alone
    assert train("--threads", 2, TRAINSTOP_URL=server.url, TRAINSTOP_TOKEN=server.token) == alone
    assert train("--set", "seed=7")[0] != alone[0]


def test_with_no_server_a_bad_step_ends_the_job_with_the_weights_of_the_step_before(trainstop):
    stopped = trainstop(*NAN_AT_STEP_ONE)
    assert stopped.returncode == 3
    assert re.search(r"step 1, weights intact.*cross_entropy/Log \(debug_mnist.json:\d+\)", stopped.stderr)
    one_step = trainstop(*NAN_AT_STEP_ONE, "--max-steps", 1)
    assert one_step.returncode == 0
    assert result(stopped)["weights_sha256"] == result(one_step)["weights_sha256"]


def test_with_the_debugger_off_the_same_job_really_goes_nan(trainstop):
    unguarded = trainstop(*NAN_AT_STEP_ONE, "--max-steps", 3, TRAINSTOP="off")
    assert unguarded.returncode == 0
    assert result(unguarded)["loss"] == "NaN"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["trian"], 'no command "trian". Did you mean "train"?'),
        (["train"], "SPEC is missing"),
        (["train", "a", "b"], '"b" is one argument too many'),
        (["train", "a", "--max-stpes=3"], 'no flag --max-stpes. Did you mean "--max-steps"?'),
        (["train", "a", "-x"], "no flag -x"),
        (["train", "a", "--threads"], "--threads needs a value"),
        (["train", "a", "--threads", "2.5"], 'from 1 to 1024, not "2.5"'),
        (["train", "a", "--json=yes"], "--json takes no value"),
        (["train", "a", "--on-nan", "sk"], 'takes pause|skip|stop, not "sk"'),
        (["train", "a", "--pause-timeout", "1h30"], "such as 90s, 30m or 1h30m"),
        (["train", "a", "--pause-timeout", "0"], "above zero"),
    ],
)
def test_wrong_usage_is_explained_and_exits_with_2(trainstop, arguments, message):
    refused = trainstop(*arguments)
    assert refused.returncode == 2
    assert message in refused.stderr


def test_help_lists_the_commands_and_their_flags(trainstop):
    assert re.search(r"^  train +\w", trainstop("--help").stdout, re.MULTILINE)
    assert "--on-nan pause|skip|stop" in trainstop("train", "--help").stdout


def test_a_missing_data_file_is_named_and_exits_with_1(trainstop, tmp_path):
    spec = json.loads((ROOT / "examples/fashion_mlp.json").read_text())
    spec["input"]["folder"] = "data"
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    failed = trainstop("train", tmp_path / "spec.json", "--json")
    assert (failed.returncode, failed.stdout) == (1, "")
    assert f"{tmp_path}/data/train-images-idx3-ubyte.gz" in failed.stderr


def test_the_estimator_example_names_its_own_line():
    source = (ROOT / "examples/estimator_hook.c").read_text().splitlines()
    line = next(number for number, text in enumerate(source, 1) if "tstop_log(" in text)
    program = PROGRAM.parent / "examples/estimator_hook"
    stopped = subprocess.run(
        program, env=clean_environment(), capture_output=True, text=True, timeout=PATIENCE
    )
    assert stopped.returncode == 3
    assert f"cross_entropy/Log (estimator_hook.c:{line}) took the log of 0" in stopped.stderr


def test_the_wrapped_run_example_can_be_examined_and_then_fits_its_line(server):
    program = PROGRAM.parent / "examples/wrapped_run"
    with subprocess.Popen(program, env=server.job_environment(), stdout=subprocess.PIPE, text=True) as job:
        try:
            session = wait_until(lambda: server.call("session.list")["sessions"])[0]["id"]
            assert server.call("session.wait", id=session, timeout=PATIENCE)["state"] == "paused"
            server.call("session.command", id=session, line="run")
            assert server.call("session.command", id=session, line="pt Sub")["data"]["values"] == [
                1,
                -1,
                -3,
                -5,
            ]
            server.call("session.command", id=session, line="continue")
            assert job.communicate(timeout=PATIENCE)[0] == "y = 2.000 x -1.000\n"
            assert job.returncode == 0
        finally:
            job.kill()


def test_a_job_with_no_estimator_is_not_offered_a_rewind(server):
    with subprocess.Popen(PROGRAM.parent / "examples/wrapped_run", env=server.job_environment()) as job:
        try:
            session = wait_until(lambda: server.call("session.list")["sessions"])[0]["id"]
            server.call("session.command", id=session, line="run -t 3")
            offers = server.call("session.command", id=session, line="assign slope 1e38")["text"]
            assert "invoke_stepper" in offers
            assert "rewind" not in offers
        finally:
            job.kill()
