"""The probe's interpreter: NumPy's answers, nothing beyond its lists, and no more reading than it needs."""

import re
import sys

import numpy as np
import pytest
from conftest import ROOT
from numpy_job import ArrayValues

from trainstop.probe.capture import CapturedTensor
from trainstop.probe.expression import Program, library, parse
from trainstop.probe.refusal import Refusal, Status
from trainstop.wire import pb

sys.path.append(str(ROOT / "tests/server/commands"))
from random_expressions import Generator, random_tensors

TOLERANCES = {"float16": 1e-2, "float32": 2e-5, "float64": 1e-10}


class CountedValues(ArrayValues):
    copied = 0

    def summarize(self, index=()):
        with np.errstate(all="ignore"):
            return ArrayValues(self.native).summarize(index)

    def to_numpy(self, index=()):
        self.copied += self.native[index].size
        return self.native[index]


def captured(array):
    values = CountedValues(np.asarray(array))
    return CapturedTensor("x:0", 0, 0, values.dtype, values.shape, values.summarize(), values)


def evaluate(text, **tensors):
    return Program(parse(text), (), has_tensors=True).evaluate({}, tensors.__getitem__)


def refusal_of(text, **tensors):
    with pytest.raises(Refusal) as refused:
        evaluate(text, **tensors)
    return refused.value


def check(found, expected, is_exact):
    if isinstance(expected, (tuple, list)):
        assert len(found) == len(expected)
        for item, expected_item in zip(found, expected):
            check(item, expected_item, is_exact)
    elif isinstance(expected, np.dtype):
        assert found == expected
    else:
        found, expected = np.asarray(found), np.asarray(expected)
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
        tolerance = 0 if is_exact else TOLERANCES.get(expected.dtype.name, 0)
        if tolerance:
            np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)
        else:
            np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.skipif(np.__version__.startswith("1."), reason="the answers come from NumPy 2 and its rules")
def test_it_passes_the_cases_that_the_c_interpreter_is_held_to(seed):
    arrays = random_tensors(seed)
    tensors = {name: captured(array) for name, array in arrays.items()}
    faults, computed = [], set()
    for case in Generator(seed, arrays).round():
        try:
            found = evaluate(case.text, **tensors)
            assert not isinstance(case.expected, Exception), "it did not fail"
            check(found, case.expected, case.is_exact)
            computed.add(case.function)
        except (Refusal, AssertionError) as error:
            if not (isinstance(error, Refusal) and isinstance(case.expected, Exception)):
                faults.append(f"{case.text} of {case.subject}: {error!s:.200} != {case.expected!r:.100}")
    assert not faults, "\n".join(faults)
    assert len(computed) > 0.95 * len(library.NUMPY)


def test_it_has_exactly_the_documented_functions():
    section = (
        (ROOT / "docs/expressions.md").read_text().partition("## Functions")[2].partition("## Limits")[0]
    )
    documented = " ".join(re.findall(r"\| `([^`]+)` \|$", section, re.MULTILINE)).split()
    assert evaluate("dir()") == sorted(documented)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("open('f')", 'unknown name "open"'),
        ("np.load('f')", 'unknown name "np.load"'),
        ("np.linalg.os", 'unknown name "np.linalg.os"'),
        ("`x`.__class__", 'unknown attribute "__class__"'),
        ("`x`.base", 'unknown attribute "base"'),
        ("`x`.tofile('f')", 'unknown method "tofile"'),
        ("'{}'.format(1)", 'unknown method "format"'),
        ("'%s' % 1", "cannot be formatted"),
        ("np.abs(`x`, `x`)", "at most 1 argument"),
        ("np.sum(`x`, out=`x`)", 'no parameter "out". It has a, axis, dtype, keepdims'),
        ("`x`.astype('O')", "is no dtype"),
        ("np.array([None])", "only real numbers"),
        ("np.power([9, None], 10**10)", "only real numbers"),
        ("np.mod([['%s', None]], 1)", "only real numbers"),
        ("np.full(2, 9) ** [10**10, None]", "only real numbers"),
        ("[9, np.float32] ** np.int64(10**10)", "only real numbers"),
        ("(lambda: 1)()", "no part of the language"),
        ("[i for i in `x`]", "no part of the language"),
        ("np.isnann(`x`)", 'Did you mean "np.isnan"?'),
        ("isnan(`x`)", 'Did you mean "np.isnan"?'),
        ("`x`.mean > 1", ".mean is a method"),
        ("hidden > 1", "goes in backticks"),
        ("`x` and 1", "Use .any() or .all()"),
        ("1 +", "^"),
    ],
)
def test_what_is_not_on_its_lists_is_refused(text, words):
    assert words in str(refusal_of(text, x=captured([1.0, 2.0])))


def test_an_error_points_at_its_place():
    assert str(refusal_of("`é` + nope")).splitlines()[1:] == ["  `é` + nope", "        ^"]


@pytest.mark.parametrize(
    "text",
    [
        "np.zeros(10**12)",
        "np.arange(1e12)",
        "np.eye(10**6)",
        "np.ones(10**5)[:, None] + np.ones(10**5)",
        "np.where(np.ones((10**5, 1)), np.ones(10**5), 0)",
        "np.outer(np.ones(10**5), np.ones(10**5))",
        "np.ones((10**5, 1)) @ np.ones((1, 10**5))",
        "np.ones((2, 10**5))[np.zeros(10**5, int)]",
        "np.ones((2, 10**5)).take(np.zeros(10**5, int), 0)",
        "np.broadcast_to(1, (10**6, 10**6))",
        "np.bincount([10**12])",
        "np.histogram([1], 10**12)",
        "np.zeros((10**12, 0)).tolist()",
        "[[0] * 10**5] * 10**5",
        "'a' * 10**12",
        "9 ** 9 ** 9",
        "1 << 10**12",
    ],
)
def test_what_would_exhaust_the_job_is_refused_beforehand(text):
    # An old NumPy sets memory aside even for an empty array, and so fails before the walker can refuse.
    fails_first = np.__version__.startswith("1.") and "(10**12, 0)" in text
    assert refusal_of(text).status in (Status.LIMIT, Status.RANGE, *[Status.NO_MEMORY] * fails_first)


def test_it_never_writes_to_the_job_s_memory():
    array = np.array([3, np.nan, 1], np.float32)
    assert evaluate("np.nan_to_num(`x`, copy=False).tolist()", x=captured(array)) == [3, 0, 1]
    assert evaluate("`x`.sort()[0]", x=captured(array)) == 1
    np.testing.assert_array_equal(array, [3, np.nan, 1])


@pytest.mark.parametrize(
    ("text", "copied"),
    [
        ("`x`.shape[0] + len(`x`) + np.size(`x`)", 0),
        ("`x`.max()", 0),
        ("np.min(`x`)", 0),
        ("np.abs(`x`).max()", 0),
        ("np.isnan(`x`).any()", 0),
        ("np.isfinite(`x`).all()", 0),
        ("np.isinf(`x`).sum()", 0),
        ("`x`[-1, 2:8:2]", 3),
        ("np.abs(`x`)[1].sum()", 10),
        ("`x`[::-1]", 40),
    ],
)
@pytest.mark.parametrize("special", [0, np.nan, np.inf, -np.inf])
def test_only_what_is_needed_leaves_the_device(text, copied, special):
    array = np.arange(-30, 10, dtype=np.float32).reshape(4, 10)
    array[2, 3] = special
    tensor = captured(array)
    check(evaluate(text, x=tensor), eval(text.replace("`", ""), {"np": np, "x": array}), is_exact=True)
    assert tensor.values.copied == copied


def test_a_sum_of_float16_is_rounded_once():
    assert evaluate("`x`.std()", x=captured(np.array([-1000, 1000], np.float16))) == 1000


@pytest.mark.parametrize(
    "terms",
    [
        [],
        [{"kind": "INTEGER"}, {"kind": "INTEGER"}],
        [{"kind": "BINARY", "op": "+", "items": 2}],
        [{"kind": "INTEGER"}, {"kind": "UNARY", "op": "*", "items": 1}],
        [{"kind": "INTEGER"}, {"kind": "KEYWORD", "items": 1}, {"kind": "LIST", "items": 1}],
        [{"kind": "INTEGER"}, *[{"kind": "UNARY", "op": "-", "items": 1}] * 128],
    ],
)
def test_terms_that_make_no_tree_are_refused(terms):
    with pytest.raises(Refusal) as refused:
        Program(pb.Expression(terms=terms), (), has_tensors=False)
    assert refused.value.status == Status.CORRUPT
