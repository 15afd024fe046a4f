"""Replays docs/debugging.md through `trainstop attach`."""

import math
import re
import subprocess

from conftest import PATIENCE, PROGRAM, ROOT

PROMPT = re.compile(r"trainstop( stepper)?> ")
DECIMAL = re.compile(r"(?<![\w.])(\d+\.\d+)(?![\w.])")


def exchanges():
    """Each command of the tutorial, with the lines that it shows below it."""
    found = []
    for block in re.findall(r"```console\n(.*?)```", (ROOT / "docs/debugging.md").read_text(), re.DOTALL):
        for line in block.splitlines():
            if prompt := PROMPT.match(line):
                found.append((line[prompt.end() :], []))
            else:
                found[-1][1].append(line)
    return found


def is_shown_as(line, shown):
    """Spacing may differ, `...` is any text, and the last digits of a number depend on the CPU."""
    pieces = DECIMAL.split(" ".join(shown.split()))
    pattern = r"(\d+\.\d*)".join(".*".join(map(re.escape, text.split("..."))) for text in pieces[::2])
    match = re.fullmatch(pattern.replace(r"\ ", r"\ ?"), " ".join(line.split()))
    return bool(match) and all(
        math.isclose(float(actual), float(wanted), rel_tol=1e-2)
        for actual, wanted in zip(match.groups(), pieces[1::2])
    )


def test_a_line_that_differs_does_not_pass():
    assert is_shown_as("[0.2]  Log  x:0  1.001", "... Log x:0 1.0")
    assert not is_shown_as("[0.2]  Log  x:0  1.1", "... Log x:0 1.0")
    assert not is_shown_as("[0.2]  Exp  x:0  1.0", "... Log x:0 1.0")


def test_every_command_of_the_tutorial_prints_what_it_shows(start_server, tmp_path):
    server = start_server("demo", "--port", 0)
    assert len(exchanges()) > 20
    for command, shown_lines in exchanges():
        done = subprocess.run(
            [PROGRAM, "attach", "-c", command],
            cwd=tmp_path,
            env=server.job_environment(),
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert done.returncode == 0, f"{command}\n{done.stderr}"
        lines = iter(done.stdout.splitlines())
        for shown in shown_lines:
            assert any(is_shown_as(line, shown) for line in lines), (
                f"{command}\nlacks: {shown}\n{done.stdout}"
            )
    assert (tmp_path / "weights.npy").stat().st_size > 784 * 500 * 4
