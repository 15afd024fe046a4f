"""The progress bar, on a real terminal and off it."""

import json
import re

import pytest
from terminal_driver import CTRL_C, PROMPT, open_terminals, tiny_spec

WORDS = r"step \d+: loss [\d.e-]+, [\d.]+ steps/s, \d+[dhms]( \d\d[hms])? left"


@pytest.fixture
def terminal(tmp_path):
    yield from open_terminals(tmp_path)


def write(folder, spec):
    (folder / "spec.json").write_text(json.dumps(spec))
    return folder / "spec.json"


# By default the job is a child, and its parent has the terminal.
@pytest.mark.parametrize("flags", [(), ("--on-nan", "stop")])
def test_the_bar_stays_on_one_line_below_the_log(terminal, tmp_path, flags):
    spec = tiny_spec()
    spec["train"]["hooks"] = {"logging": {"tensors": ["loss"], "every_seconds": 0.15}}
    console = terminal("train", write(tmp_path, spec), *flags, width=100)
    screen = re.compile(rf"(trainstop: step \d+: loss = [\d.e-]+\n){{2,}}  0% \[\.{{24}}\] {WORDS}")
    console.wait_for(lambda: screen.fullmatch(console.screen.text()), "the bar")


def test_the_bar_fits_a_narrow_terminal(terminal, tmp_path):
    console = terminal("train", write(tmp_path, tiny_spec()), width=20)
    console.wait_for(lambda: console.raw.count("0% step") >= 3, "three drawings")
    assert len(console.screen.rows) == 1
    console.type(CTRL_C)
    console.exit_status()


@pytest.mark.parametrize("flags", [(), ("--on-nan", "stop")])
def test_the_bar_knows_the_end_of_the_input_and_is_gone_after_it(terminal, tmp_path, flags):
    console = terminal("train", write(tmp_path, tiny_spec(steps=0)), "--set", "epochs=2", *flags)
    assert console.exit_status() == 0
    assert " 12% [##......" in console.raw  # one step of eight
    assert console.screen.text().startswith("Trained 8 steps")


def test_the_bar_makes_way_for_the_prompt(terminal, tmp_path):
    spec = tiny_spec(loss="mean(output * 0) + log(1 + variable([]))")
    spec["train"]["optimizer"] = "sgd"
    console = terminal("train", write(tmp_path, spec))
    shown = console.expect("log of a negative", then=PROMPT)
    assert "0% [" in console.raw
    assert "% [" not in shown


def test_off_a_terminal_there_are_plain_lines(trainstop, terminal, tmp_path):
    spec = write(tmp_path, tiny_spec(steps=3))
    assert re.match(r"trainstop: step 0: loss [\d.]+\n", trainstop("train", spec).stderr)
    console = terminal("train", spec, TERM="dumb")
    assert console.exit_status() == 0
    assert console.raw.startswith("trainstop: step 0: loss")
    assert "\x1b" not in console.raw


def test_log_step_count_steps_alone_decides_which_steps_are_logged(trainstop, terminal, tmp_path):
    spec = write(tmp_path, tiny_spec(steps=5))
    for every, steps in [(2, ["0", "2", "4"]), (0, [])]:
        flags = ("--set", f"log_step_count_steps={every}")
        assert re.findall(r"step (\d+): loss", trainstop("train", spec, *flags).stderr) == steps
        console = terminal("train", spec, *flags, TERM="dumb")
        assert console.exit_status() == 0
        assert re.findall(r"step (\d+): loss", console.raw) == steps
