"""Every function that an expression can call, with the parameters that engine/eval/library gives it."""

from __future__ import annotations

import math
import warnings
from dataclasses import dataclass
from typing import Any, Callable, Dict, Mapping, Sequence

import numpy as np

from trainstop.probe.expression import costs
from trainstop.probe.expression.budget import Budget
from trainstop.probe.expression.values import check_convertible, dtype_of
from trainstop.probe.refusal import Refusal, Status

Body = Callable[..., object]


@dataclass(frozen=True)
class Function:
    name: str
    required: tuple[str, ...]
    optional: tuple[str, ...]
    named: tuple[str, ...]  # only by keyword
    takes_rest: bool
    body: Body  # takes the required arguments and the rest by position, and the others by name
    cost: costs.Cost | None
    makes_arrays: bool = True  # of the lists that it is given

    def check(self, count: int, keywords: Sequence[str]) -> None:
        """For `count` positional arguments."""
        positional = self.required + self.optional
        if count > len(positional) and not self.takes_rest:
            raise self._refusal(f"takes at most {len(positional)} arguments by position, not {count}")
        for position, keyword in enumerate(keywords):
            if keyword in positional[:count] or keyword in keywords[:position]:
                raise self._refusal(f'is given "{keyword}" twice')
            if keyword not in positional + self.named:
                known = ", ".join(positional + self.named) or "none"
                raise self._refusal(f'has no parameter "{keyword:.100}". It has {known}')
        for name in self.required[count:]:
            if name not in keywords:
                raise self._refusal(f'needs the argument "{name}"')

    def call(self, values: Sequence[object], keywords: Mapping[str, object], budget: Budget) -> object:
        arguments = {**dict(zip(self.required + self.optional, values)), **keywords}
        if arguments.get("dtype") is not None:
            arguments["dtype"] = dtype_of(arguments["dtype"])
        for argument in arguments.values() if self.makes_arrays else ():
            check_convertible(argument)
        if self.cost:
            self.cost(arguments, budget)
        first = [arguments.pop(name) for name in self.required]
        rest = values[len(first) :] if self.takes_rest else ()
        return self.body(*first, *rest, **arguments)

    def _refusal(self, problem: str) -> Refusal:
        return Refusal(Status.INVALID, f"{self.name} {problem}")


Table = Dict[str, Function]
NUMPY: Table = {}
METHODS: Table = {}
BUILTINS: Table = {}
_EITHER = (NUMPY, METHODS)


def _define(
    tables: Sequence[Table],
    names: str,
    signature: str,
    body: Body | None = None,
    cost: costs.Cost | None = None,
    wrap: Callable[[Body], Body] | None = None,
) -> None:
    """A signature is "REQUIRED | OPTIONAL | KEYWORDS", and "*" among the required takes all that follow."""
    required, optional, named = (tuple(part.split()) for part in (signature + "||").split("|")[:3])
    makes_arrays = any(table is NUMPY for table in tables)
    for name in names.split():
        chosen = body or getattr(np, name)
        plain = tuple(each for each in required if each != "*")
        function = Function(
            name,
            plain,
            optional,
            named,
            "*" in required,
            wrap(chosen) if wrap else chosen,
            cost,
            makes_arrays,
        )
        for table in tables:
            table[name] = function


def _quiet(body: Body) -> Body:
    """NumPy warns of such things as all-NaN slices, and the job's log is no place for that."""

    def call(*values: object, **keywords: object) -> object:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return body(*values, **keywords)

    return call


def _in_float64(body: Body) -> Body:
    def call(a: Any, **keywords: Any) -> object:
        array = np.asarray(a)
        if keywords.get("dtype") is not None or array.dtype not in (np.float16, np.float32):
            return body(array, **keywords)
        return array.dtype.type(body(array, **{**keywords, "dtype": np.float64}))

    return _quiet(call)


def _stable(body: Body) -> Body:
    return lambda a, axis=-1, **_: body(a, axis=axis, kind="stable")


def _norm(x: Any, **keywords: Any) -> object:
    array, axis = np.asarray(x), keywords.get("axis")
    is_of_matrices = array.ndim == 2 if axis is None else np.size(axis) == 2
    if is_of_matrices and keywords.get("ord") in (2, -2, "nuc"):
        raise Refusal(Status.UNSUPPORTED, "that norm needs singular values. Use 'fro', 1 or np.inf")
    norm = np.linalg.norm(array.astype(np.float64), **keywords)
    return norm.astype(array.dtype) if array.dtype.kind == "f" else norm


def _clip(a: Any, **bounds: Any) -> object:
    return np.clip(a, bounds.get("a_min", bounds.get("min")), bounds.get("a_max", bounds.get("max")))


def _arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> object:
    first, last = (0, start) if stop is None else (start, stop)
    return np.arange(first, last, step, dtype=dtype)


def _diff(a: Any, n: int = 1, axis: int = -1) -> object:
    return np.diff(a, min(n, max(np.shape(a), default=0) + 1), axis)  # more rounds change nothing


def _round(number: Any, ndigits: int | None = None) -> object:
    number = number[()] if isinstance(number, np.ndarray) else number
    return round(number, None if ndigits is None else max(-400, min(ndigits, 400)))


def _with_limits(kinds: str) -> Body:
    def info(dtype: np.dtype[Any]) -> object:
        if dtype.kind not in kinds:
            raise Refusal(Status.INVALID, f"it has no limits for {dtype.name}")
        return dtype

    return info


def _of_text(body: Body) -> Body:
    def call(text: object, *values: object) -> object:
        if not isinstance(text, str):
            raise Refusal(Status.INVALID, "only a string has this method")
        return body(text, *values)

    return call


def constructor(dtype: np.dtype[Any]) -> Function:
    """As in np.float32(x)."""
    return Function(dtype.name, ("x",), (), (), False, lambda x: np.asarray(x, dtype)[()], costs.widening)


_define(
    _EITHER,
    "abs absolute fabs sign square floor ceil trunc rint negative positive invert logical_not signbit "
    "isnan isinf isfinite isposinf isneginf exp exp2 expm1 log log2 log10 log1p sqrt cbrt "
    "sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh arccosh arctanh",
    "x",
    cost=costs.broadcast,
)
_define(
    _EITHER,
    "add subtract multiply divide true_divide floor_divide mod remainder power maximum minimum fmax fmin "
    "bitwise_and bitwise_or bitwise_xor logical_and logical_or logical_xor logaddexp hypot arctan2 "
    "equal not_equal less less_equal greater greater_equal",
    "x1 x2",
    cost=costs.broadcast,
)
_define(_EITHER, "round around", "a | decimals")
_define(_EITHER, "clip", "a | a_min a_max | min max", _clip, costs.broadcast)
_define(
    _EITHER, "nan_to_num", "x | copy nan posinf neginf", lambda x, copy=True, **to: np.nan_to_num(x, **to)
)
_define(_EITHER, "isclose allclose", "a b | rtol atol equal_nan", cost=costs.broadcast)
_define(_EITHER, "array_equal", "a1 a2 | equal_nan")
_define(_EITHER, "isin", "element test_elements")

_define(_EITHER, "sum nansum mean nanmean", "a | axis dtype | keepdims", wrap=_in_float64)
_define(_EITHER, "var nanvar std nanstd", "a | axis dtype | keepdims ddof", None, costs.widening, _in_float64)
_define(_EITHER, "prod nanprod", "a | axis dtype | keepdims")
_define(_EITHER, "max amax min amin ptp any all count_nonzero argmax argmin", "a | axis | keepdims")
_define(_EITHER, "nanmax nanmin nanargmax nanargmin median nanmedian", "a | axis | keepdims", wrap=_quiet)
_define(
    _EITHER,
    "percentile nanpercentile quantile nanquantile",
    "a q | axis | keepdims",
    None,
    costs.quantile,
    _quiet,
)
_define([NUMPY], "linalg.norm", "x | ord axis keepdims", _norm, costs.widening)
_define(_EITHER, "cumsum nancumsum cumprod nancumprod", "a | axis dtype", cost=costs.widening)
_define(_EITHER, "diff", "a | n axis", _diff, costs.diff)
_define(_EITHER, "sort argsort", "a | axis kind | stable", None, costs.widening, _stable)

_define(
    _EITHER,
    "where",
    "condition | x y",
    lambda condition, **ways: np.where(condition, *(ways[key] for key in sorted(ways))),
    costs.broadcast,
)
_define(_EITHER, "nonzero flatnonzero argwhere", "a", cost=costs.positions)
_define(_EITHER, "take", "a indices | axis", cost=costs.take)
_define(
    [NUMPY],
    "take_along_axis",
    "arr indices | axis",
    lambda arr, indices, axis=-1: np.take_along_axis(arr, indices, axis),
    costs.take_along_axis,
)
_define(_EITHER, "unravel_index", "indices shape", cost=costs.unravel_index)
_define(_EITHER, "unique", "ar | return_index return_inverse return_counts", cost=costs.widening)
_define(_EITHER, "histogram", "a | bins range density", cost=costs.histogram, wrap=_quiet)
_define(_EITHER, "bincount", "x | weights minlength", cost=costs.bincount)

_define(_EITHER, "matmul", "x1 x2", cost=costs.matmul)
_define(_EITHER, "dot", "a b", cost=costs.dot)
_define(_EITHER, "outer", "a b", cost=costs.outer)
_define(_EITHER, "trace", "a | offset | dtype")
_define(_EITHER, "diag", "v | k", cost=costs.diag)

_define([NUMPY], "shape ndim size", "a")
_define([NUMPY], "reshape", "a shape")
_define([NUMPY], "transpose", "a | axes")
_define([METHODS], "reshape", "a *", lambda a, *shape: np.asarray(a).reshape(*shape))
_define([METHODS], "transpose", "a *", lambda a, *axes: np.asarray(a).transpose(*axes))
_define(_EITHER, "ravel flatten", "a", np.ravel)
_define(_EITHER, "squeeze", "a | axis")
_define(_EITHER, "expand_dims", "a axis")
_define(_EITHER, "swapaxes", "a axis1 axis2")
_define(_EITHER, "flip", "m | axis")
_define(_EITHER, "broadcast_to", "array shape", cost=costs.shaped)
_define([NUMPY], "concatenate stack", "arrays | axis", cost=costs.joined)
_define([NUMPY], "vstack hstack", "tup", cost=costs.joined)

_define([NUMPY], "array", "object | dtype", cost=costs.widening)
_define([NUMPY], "asarray", "a | dtype", cost=costs.widening)
_define(_EITHER, "astype", "x dtype", lambda x, dtype: np.asarray(x).astype(dtype), costs.widening)
_define(_EITHER, "copy", "a")
_define(_EITHER, "item", "a | index", lambda a, **at: np.asarray(a).item(*at.values()))
_define(_EITHER, "tolist", "a", lambda a: np.asarray(a).tolist(), costs.listed)
_define([NUMPY], "zeros ones", "shape | dtype", cost=costs.shaped)
_define([NUMPY], "full", "shape fill_value | dtype", cost=costs.shaped)
_define([NUMPY], "zeros_like ones_like", "a | dtype", cost=costs.widening)
_define([NUMPY], "full_like", "a fill_value | dtype", cost=costs.widening)
_define([NUMPY], "arange", "start | stop step dtype", _arange, costs.arange)
_define([NUMPY], "linspace", "start stop | num endpoint", cost=costs.linspace)
_define([NUMPY], "eye", "N | M k dtype", cost=costs.eye)
_define([NUMPY], "dtype", "dtype", dtype_of)
_define([NUMPY], "finfo", "dtype", _with_limits("f"))
_define([NUMPY], "iinfo", "dtype", _with_limits("iu"))

for _body in (abs, len, bool, int, float):
    _define([BUILTINS], _body.__name__, "x", _body)
for _over_items in (any, all):
    _define([BUILTINS], _over_items.__name__, "iterable", _over_items, costs.iterated)
for _extreme in (min, max):
    _define([BUILTINS], _extreme.__name__, "items *", _extreme, costs.iterated)
_define([BUILTINS], "sum", "iterable | start", sum, costs.summed)
_define([BUILTINS], "round", "number | ndigits", _round)
_define([BUILTINS], "dir", "", lambda: sorted(NUMPY))
_define([METHODS], "startswith", "text prefix", _of_text(str.startswith))
_define([METHODS], "endswith", "text suffix", _of_text(str.endswith))
_define([METHODS], "lower", "text", _of_text(str.lower))

CONSTANTS: dict[str, object] = {
    "np.pi": math.pi,
    "np.e": math.e,
    "np.inf": math.inf,
    "np.nan": math.nan,
    "np.newaxis": None,
}
