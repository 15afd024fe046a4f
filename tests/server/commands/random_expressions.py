"""Seeded random expressions, each with what NumPy makes of it."""

from __future__ import annotations

import dataclasses
import random
import re
import warnings

import numpy as np
from fake_probe import DTYPES

SHAPES = [
    (),
    (1,),
    (2, 300),
    (4,),
    (4,),
    (7,),
    (3, 4),
    (3, 4),
    (4, 3),
    (3, 1),
    (4, 4),
    (2, 3, 4),
    (1, 3, 1),
    (0,),
    (3, 0),
]
LONGEST_TERM = 120
MOST_ELEMENTS = 2000
ATTEMPTS = 12


def forms(names, *arguments):
    return dict.fromkeys(names.split(), arguments)


# The arguments that each function is tried with. A word in braces is a method of Generator.
EXACT = {
    **forms("abs absolute fabs negative positive sign signbit square sqrt", "{x}"),
    **forms("floor ceil trunc rint isnan isinf isfinite isposinf isneginf logical_not invert", "{x}"),
    **forms("add subtract multiply divide true_divide floor_divide mod remainder", "{x}, {y}"),
    **forms("equal not_equal less less_equal greater greater_equal", "{x}, {y}"),
    **forms("maximum minimum fmax fmin logical_and logical_or logical_xor", "{x}, {y}"),
    **forms("bitwise_and bitwise_or bitwise_xor", "{x}, {y}"),
    **forms("round around", "{x}", "{x}, {small}", "{x}, decimals={small}"),
    **forms("nan_to_num", "{x}", "{x}, nan={number}", "{x}, posinf={number}, neginf={number}"),
    **forms(
        "isclose allclose",
        "{x}, {y}",
        "{x}, {x} + 1e-7",
        "{x}, {y}, atol=1, equal_nan={flag}",
        "{x}, {y}, 0.5",
    ),
    **forms("array_equal", "{x}, {y}", "{x}, {x}", "{x}, {x}, equal_nan={flag}"),
    **forms("isin", "{x}, {other}"),
    **forms(
        "clip", "{x}, {y}, {y}", "{x}, None, {y}", "{x}, {number}, None", "{x}, min={number}, max={number}"
    ),
    **forms("where", "{x}, {y}, {y}", "{x} > 0, {x}, {number}", "{x}"),
    **forms("min max amin amax nanmin nanmax ptp any all count_nonzero", "{x}", "{x}, {axes}", "{x}, {over}"),
    **forms("argmax argmin nanargmax nanargmin", "{x}", "{x}, {axis}", "{x}, axis={axis}, keepdims={flag}"),
    **forms("argwhere nonzero flatnonzero ravel flatten copy shape ndim size", "{x}"),
    **forms("sort", "{x}", "{x}, axis={axis}"),
    **forms("argsort", "{x}, kind='stable'", "{x}, axis={axis}, kind='stable'"),
    **forms("unique", "{x}", "{x}, return_counts={flag}", "{x}, return_index={flag}, return_inverse={flag}"),
    **forms("bincount", "{x}", "abs({x}).ravel(), minlength={count}", "[0, 2, 2, 5], weights={x}"),
    **forms("diff", "{x}", "{x}, {count}", "{x}, axis={small}"),
    **forms("reshape", "{x}, {new_shape}", "{x}, -1"),
    **forms("transpose", "{x}", "{x}, {permutation}"),
    **forms("swapaxes", "{x}, {small}, {small}"),
    **forms("squeeze flip", "{x}", "{x}, axis={axes}"),
    **forms("expand_dims", "{x}, {small}", "{x}, axis=({small}, {small})"),
    **forms("broadcast_to", "{x}, {shape}"),
    **forms("concatenate", "[{x}, {y}]", "({x}, {x}, {y}), axis={axis}", "{x}"),
    **forms("stack", "[{x}, {y}]", "({x}, {x}, {x}), axis={small}"),
    **forms("vstack hstack", "[{x}, {y}]", "({x}, {x})"),
    **forms("take", "{x}, {small}", "{x}, [{small}, 0], axis={axis}", "{x}, [[0], [{small}]], {axis}"),
    **forms(
        "take_along_axis",
        "{x}, np.argsort({x}, kind='stable'), -1",
        "{x}, np.argmax({x}, 0, keepdims=True), axis={axis}",
    ),
    **forms("diag", "{x}", "{x}, {small}"),
    **forms("astype", "{finite}, {dtype}"),
    **forms("unravel_index", "{count}, {shape}", "np.argmax({x}), {x}.shape", "[0, 2], {shape}"),
    **forms("item", "{x}", "{x}, {small}"),
    **forms("tolist", "{x}"),
    **forms("array asarray", "{x}", "[{x}, {y}]", "[[1, {number}], [0, 1]]", "{finite}, dtype={dtype}", "[]"),
    **forms("zeros ones", "{shape}", "{count}, {dtype}", "{shape}, dtype={dtype}"),
    **forms("full", "{shape}, {number}", "{shape}, {count}, dtype={dtype}", "{shape}, {x}"),
    **forms("zeros_like ones_like", "{x}", "{x}, dtype={dtype}"),
    **forms("full_like", "{x}, {count}", "{x}, 2.5, dtype={dtype}"),
    **forms(
        "arange", "{number}", "{small}, {number}", "{small}, {count}, {number}", "{count}, dtype=np.float32"
    ),
    **forms("eye", "{count}", "{count}, {count}, {small}", "{count}, k={small}, dtype={dtype}"),
}
# Their last bits depend on the library or on the order of a sum, so nothing is built on their results.
ROUNDED = {
    **forms("exp exp2 expm1 log log2 log10 log1p cbrt sin cos tan arcsin arccos arctan", "{x}"),
    **forms("sinh cosh tanh arcsinh arccosh arctanh", "{x}"),
    **forms("power arctan2 hypot logaddexp", "{x}, {y}"),
    **forms("sum prod nansum nanprod", "{x}", "{x}, {axes}", "{x}, {over}", "{finite}, dtype={dtype}"),
    **forms("mean nanmean", "{x}", "{x}, {axes}", "{x}, {over}", "{x}, dtype=np.float64"),
    **forms("std var nanstd nanvar", "{x}", "{x}, {axes}", "{x}, {over}, ddof={count}"),
    **forms("median nanmedian", "{x}", "{x}, {over}"),
    **forms("cumsum cumprod nancumsum nancumprod", "{x}", "{x}, axis={axis}"),
    **forms(
        "percentile nanpercentile", "{x}, {percent}", "{x}, [{percent}, {percent}]", "{x}, {percent}, {over}"
    ),
    **forms("quantile nanquantile", "{x}, {percent} / 100", "{x}, [0.25, 1], {over}"),
    **forms(
        "histogram",
        "{x}",
        "{x}, bins={count}",
        "{x}, 4, (-2, {number})",
        "{x}, [-1, 0.5, {count}]",
        "{x}, density=True",
    ),
    **forms("linalg.norm", "{x}", "{x}, {order}", "{x}, {order}, {over}", "{x}, {over}"),
    **forms("matmul dot", "{x}, {y}", "{x}, {x}.T", "{x}, {other}"),
    **forms("outer", "{x}, {other}"),
    **forms("trace", "{x}", "{x}, {small}"),
    **forms("linspace", "{small}, 2.5, {count}", "0, {count}", "-1, {small}, num={count}, endpoint={flag}"),
}
OF_DTYPES = {
    "dtype": ["", ".itemsize"],
    "finfo": [".eps", ".max", ".min", ".tiny"],
    "iinfo": [".max", ".min"],
}
ONLY_METHODS = {"flatten", "item", "tolist"}
ONLY_FUNCTIONS = {"sort"}  # NumPy's method sorts in place.
EXACT_SYNTAX = [
    *(
        f"{{x}} {operator} {{y}}"
        for operator in ["+", "-", "*", "/", "//", "%", "&", "|", "^", "<", "<=", ">", ">=", "==", "!="]
    ),
    *(f"{{number}} {operator} {{y}}" for operator in ["+", "-", "*", "/", "//", "%", "&", "<", "=="]),
    *[
        "{x} << {count}",
        "{x} >> {count}",
        "({x} * 1) ** 2",
        "-{x}",
        "+{x}",
        "~{x}",
        "not {x}",
        "{x} and {y}",
        "{x} or {y}",
    ],
    *["{x} if {y} else {number}", "{small} < {x} <= {number}", "{number} in {x}"],
    *["{x}[{indexes}]"] * 8,
    *[
        "{x}[{x} > {number}]",
        "{x}[np.nonzero({x})]",
        "{x}.T",
        "{x}.shape",
        "{x}.size",
        "{x}.ndim",
        "{x}.dtype",
    ],
    *["{x}.reshape({small}, -1)", "{x}.transpose(1, 0)", "{x}.dtype == {dtype}"],
    *(f"{name}({{x}})" for name in ["abs", "len", "min", "max", "float", "int", "bool", "any", "all"]),
    *[
        "min({number}, {x})",
        "max({x}, {y}, {number})",
        "sum({x}.shape)",
        "max({x}.shape)",
        "round({number}, 1)",
        "round({number})",
    ],
    *(f"np.{name}({{finite}})" for name in DTYPES),
]
ROUNDED_SYNTAX = ["{x} ** {y}", "{x} @ {y}", "{x}.T @ {x}", "sum({x})", "{x} * np.pi - np.e"]


def random_tensors(seed):
    """Their elements are few and round, so that ties and equal pairs are common."""
    rng = np.random.default_rng(seed)
    tensors = {}
    for dtype in [*DTYPES, "float32", "float32", "float64"]:
        for shape in SHAPES:
            values = np.array(rng.integers(-12, 13, shape) / (4 if "float" in dtype else 2))
            if "float" in dtype:
                for special in rng.choice([np.nan, np.nan, np.inf, -np.inf, 0], rng.integers(3)):
                    values[rng.random(shape) < 0.25] = special
            elif dtype == "bool":
                values = values > 0
            elif dtype.startswith("u"):
                values = abs(values) * rng.choice([1, 40])
            tensors[f"t{len(tensors)}"] = np.asarray(values).astype(dtype)
    return tensors


@dataclasses.dataclass
class Case:
    text: str
    subject: str
    function: str | None
    is_exact: bool
    expected: object  # NumPy's result, or the exception that it raised


def is_comparable(function, subject, expected):
    """Leaves out what docs/expressions.md lists as a difference, and what is too large to be quick."""
    if isinstance(expected, AttributeError) or (isinstance(expected, int) and abs(expected) >= 2**63):
        return False
    if isinstance(expected, TypeError) and str(expected).startswith("argument of type 'numpy."):
        return False  # `in` takes an array without axes, and so a NumPy scalar too.
    if str(function).endswith(("percentile", "quantile")) and subject.size == 0:
        return False  # NumPy forgets the axis of q, or trips over its own reshape.
    return getattr(expected, "size", 0) <= MOST_ELEMENTS


class Generator:
    """Exact results join the terms that later expressions are made of, so expressions grow deeper."""

    def __init__(self, seed, tensors):
        self.random = random.Random(seed)
        self.tensors = tensors
        self.leaves = [(f"`{name}`", value) for name, value in tensors.items()]
        self.terms = []

    def numpy(self, text):
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            try:
                return eval(text.replace("`", ""), {"np": np}, self.tensors)
            except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
                return error

    def pick(self, *choices):
        return str(self.random.choice(choices))

    def term(self):
        return self.random.choice(self.terms if self.terms and self.random.random() < 0.4 else self.leaves)

    def x(self):
        """The same throughout one expression. The other words suit its shape, most of the time."""
        return self.subject

    def y(self):
        if self.random.random() < 0.25:
            return self.number()
        for _ in range(5):
            text, value = self.term()
            if all(a == b or 1 in (a, b) for a, b in zip(value.shape[::-1], self.dims[::-1], strict=False)):
                break
        return text

    def other(self):
        return self.term()[0]

    def finite(self):
        """What NaN or a float out of range becomes as an integer depends on the processor."""
        return f"np.where(({self.subject} > 0) & ({self.subject} < 100), {self.subject}, False)"

    def number(self):
        return self.pick(
            0, 1, 2, 3, "(-1)", 300, 0.5, 2.0, "(-1.25)", 0.1, True, "np.nan", "np.inf", "np.float32(1.5)"
        )

    def small(self):
        return self.pick(-2, -1, 0, 0, 1, 1, 2)

    def count(self):
        return self.pick(0, 1, 1, 2, 3, 5)

    def percent(self):
        return self.pick(0, 10, 25, 50, 62.5, 99, 100, 100, 101)

    def flag(self):
        return self.pick(True, False)

    def dtype(self):
        name = self.pick(*DTYPES)
        return self.pick(f"np.{name}", f"np.{name}", repr(name), "float", "int", "bool")

    def order(self):
        return self.pick(None, 0, 1, 2, 3, -1, "np.inf", "-np.inf", "'fro'")

    def axis(self):
        rank = len(self.dims)
        return self.pick(None, *range(-rank, rank), *range(-rank, rank), rank + 1)

    def axes(self):
        some = self.random.sample(range(len(self.dims)), self.random.randint(0, len(self.dims)))
        return self.pick(self.axis(), self.axis(), tuple(some))

    def over(self):
        return f"axis={self.axes()}, keepdims={self.flag()}"

    def shape(self):
        return self.pick(*SHAPES, self.dims, (2, *self.dims), (2, -1))

    def new_shape(self):
        return self.pick(self.dims[::-1], (1, *self.dims), (-1, 2), [2, -1, 2], (-1, -1), (), self.shape())

    def permutation(self):
        return self.pick(self.random.sample(range(len(self.dims)), len(self.dims)), (-1, 0), (0, 0))

    def index(self, size):
        def place():
            return self.random.randint(-size, size)

        bounds = [self.pick("", place()) for _ in range(2)]
        span = ":".join([*bounds, self.pick("", "", 2, -1, -2)])
        mask = [self.random.random() < 0.5 for _ in range(min(size, 8))]
        arrays = [[place(), place()], f"np.array([[{place()}], [0]])", f"np.array({mask}, bool)"]
        return self.pick(span, span, ":", place(), place(), *arrays)

    def indexes(self):
        parts = [self.index(size) for size in self.dims[: self.random.randint(1, 3)]]
        for extra in ["...", "None", "np.newaxis"]:
            if self.random.random() < 0.15:
                parts.insert(self.random.randint(0, len(parts)), extra)
        return ", ".join(parts) or "()"

    def call(self, name, arguments):
        can_be_method = hasattr(np.ndarray, name) and callable(getattr(np.ndarray, name))
        as_method = can_be_method and name not in ONLY_FUNCTIONS and self.random.random() < 0.5
        if name in ONLY_METHODS or as_method:
            first, _, rest = arguments.partition(", ")
            return f"{first}.{name}({rest})"
        return f"np.{name}({arguments})"

    def case(self, template, function, is_exact):
        self.subject, value = self.term()
        self.dims = value.shape
        text = re.sub(r"\{(\w+)\}", lambda word: getattr(self, word[1])(), template)
        expected = self.numpy(text)
        if not is_comparable(function, value, expected):
            return None
        is_term = isinstance(expected, np.ndarray | np.generic) and expected.dtype.name in DTYPES
        if is_exact and is_term and len(text) < LONGEST_TERM:
            self.terms.append((f"({text})", expected))
        return Case(text, f"{value.dtype}{list(value.shape)}", function, is_exact, expected)

    def cases(self, *plan):
        """Until one has a value, so that no form is tested by its errors alone."""
        for _ in range(ATTEMPTS):
            if case := self.case(*plan):
                yield case
                if not isinstance(case.expected, Exception):
                    return

    def round(self):
        """Cases of every form."""
        plans = [(template, None, template in EXACT_SYNTAX) for template in EXACT_SYNTAX + ROUNDED_SYNTAX]
        plans += [
            (f"np.{name}({{x}}.dtype){part}", name, True)
            for name, parts in OF_DTYPES.items()
            for part in parts
        ]
        for name, all_arguments in {**EXACT, **ROUNDED}.items():
            plans += [(self.call(name, arguments), name, name in EXACT) for arguments in all_arguments]
        self.random.shuffle(plans)
        return [case for plan in plans for case in self.cases(*plan)]
