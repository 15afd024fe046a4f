"""What a script declares. tests/frameworks/pytorch/test_instruments.py uses it from the debugger."""

import math

import numpy as np
import pytest

import trainstop
from trainstop.probe import script


@pytest.fixture(autouse=True)
def forget_series(monkeypatch):
    monkeypatch.setattr(script, "_series", set())


def test_the_latest_number_is_logged_as_it_was():
    score = np.array([0.5])
    trainstop.log(score=0, loss=2)
    trainstop.log({"score": score})
    score[0] = 9
    assert script.take_logged() == {"score": 0.5, "script/loss": 2}
    assert script.take_logged() == {}


def test_what_cannot_be_logged_costs_one_warning(capsys):
    for _ in range(2):
        trainstop.log(picture=np.ones(3))
    trainstop.log({f"series {i}": i for i in range(40)})
    logged = script.take_logged()
    assert len(logged) == script.MAX_LOGGED
    assert math.isnan(logged["picture"])
    first, second = capsys.readouterr().err.splitlines()
    assert "picture is not one" in first
    assert "series 31 and later ones are left out" in second


@pytest.mark.parametrize(
    ("declare", "words"),
    [
        (lambda: trainstop.settable("learning_rate", 1.0), "can be set already"),
        (lambda: trainstop.settable("two words", 1.0), "cannot name a value"),
        (lambda: trainstop.settable("mode", "fast"), "bool, int or float"),
        (lambda: trainstop.add_tensor_filter("-f", bool), "cannot name a filter"),
        (lambda: trainstop.add_tensor_filter("big", "tensor > 1"), "needs a function"),
    ],
)
def test_a_bad_declaration_raises_at_its_line(declare, words):
    with pytest.raises((TypeError, ValueError), match=words):
        declare()
