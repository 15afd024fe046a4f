"""What an expression may hold, and its operators, attributes and indexing."""

from __future__ import annotations

import math
import operator
from typing import Any, Callable

import numpy as np

from trainstop.probe.expression.budget import OBJECT_BYTES, Budget, broadcast_count, size_of
from trainstop.probe.expression.stored import Stored
from trainstop.probe.refusal import Refusal, Status

DTYPES: dict[str, np.dtype[Any]] = {
    **{
        name: np.dtype(name) for name in ("bool", "float16", "float32", "float64", "half", "single", "double")
    },
    **{f"{sign}int{bits}": np.dtype(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)},
    **dict.fromkeys(("int", "int_", "intp"), np.dtype("int64")),
    "bool_": np.dtype(bool),
    "float": np.dtype("float64"),
}
_OF_ARRAYS = ("shape", "size", "ndim", "dtype", "nbytes", "itemsize", "T", "mT")
_OF_DTYPES = ("itemsize", "name", "kind")
_LIMITS = ("max", "min", "eps", "tiny")
ATTRIBUTES = (*_OF_ARRAYS, *_OF_DTYPES, *_LIMITS)

UNARY: dict[str, Callable[[Any], object]] = {
    "not": operator.not_, "+": operator.pos, "-": operator.neg, "~": operator.invert,
}  # fmt: skip
_ARITHMETIC: dict[str, Callable[[Any, Any], object]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "//": operator.floordiv,
    "%": operator.mod, "**": operator.pow, "@": operator.matmul, "&": operator.and_, "|": operator.or_,
    "^": operator.xor, "<<": operator.lshift, ">>": operator.rshift,
}  # fmt: skip
_BINARY: dict[str, Callable[[Any, Any], object]] = {
    **_ARITHMETIC, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "==": operator.eq, "!=": operator.ne, "is": operator.is_, "is not": operator.is_not,
    "in": lambda item, whole: item in whole, "not in": lambda item, whole: item not in whole,
}  # fmt: skip
_TOO_LARGE = "the result does not fit in 64 bits. Use a float"
_ONLY_NUMBERS = "only real numbers and truths can be computed with"


def dtype_of(value: object) -> np.dtype[Any]:
    if isinstance(value, np.dtype):
        return value
    if isinstance(value, str) and value in DTYPES:
        return DTYPES[value]
    raise Refusal(Status.INVALID, f"{value!r:.40} is no dtype. Use one such as np.float32")


def admitted(value: Any) -> Any:
    """Keeps out what Python or NumPy can make but the language lacks."""
    if type(value) is int and not -(2**63) <= value < 2**64:
        raise Refusal(Status.RANGE, _TOO_LARGE)
    is_array = isinstance(value, (np.ndarray, np.generic))
    if isinstance(value, complex) or (is_array and value.dtype.kind not in "biuf"):
        raise Refusal(Status.INVALID, _ONLY_NUMBERS)
    return value


def check_convertible(value: object) -> None:
    """Of a list that holds None, NumPy makes an array of objects, whose operators are Python's, unchecked."""
    if isinstance(value, (list, tuple)):
        for item in value:
            if isinstance(item, (list, tuple)):
                check_convertible(item)
            elif not isinstance(item, (int, float, np.generic, np.ndarray)):
                raise Refusal(Status.INVALID, _ONLY_NUMBERS)


def check_product(left: Any, right: Any, budget: Budget) -> None:
    """For `left @ right`."""
    first, second = np.shape(left) or (1,), np.shape(right) or (1,)
    rows, columns = math.prod(first[-2:-1]), second[-1] if len(second) > 1 else 1
    count = broadcast_count([first[:-2], second[:-2]]) * rows * columns
    budget.check(8 * count, products=count * first[-1])


def _check_arithmetic(op: str, left: Any, right: Any, budget: Budget) -> None:
    if op == "%" and isinstance(left, str):
        raise Refusal(Status.INVALID, "strings cannot be formatted")
    if isinstance(left, int) and isinstance(right, int):
        if right > 64 and ((op == "**" and abs(left) > 1) or (op == "<<" and left)):
            raise Refusal(Status.RANGE, _TOO_LARGE)
    elif op == "*":
        for repeated, times in ((left, right), (right, left)):
            if isinstance(repeated, (str, list, tuple)) and isinstance(times, (int, np.integer)):
                budget.check(size_of(repeated) * int(times))


def operate(op: str, left: Any, right: Any, budget: Budget) -> object:
    if op in _ARITHMETIC:
        if isinstance(left, (np.ndarray, np.generic)) or isinstance(right, (np.ndarray, np.generic)):
            check_convertible((left, right))
        _check_arithmetic(op, left, right, budget)
    if op == "@":
        check_product(left, right, budget)
    elif isinstance(left, np.ndarray) or isinstance(right, np.ndarray):
        budget.check_broadcast((left, right))
    if op.endswith("in") and isinstance(right, np.generic):
        right = np.asarray(right)
    return _BINARY[op](left, right)


def attribute(owner: Any, name: str, budget: Budget) -> object:
    if isinstance(owner, Stored):
        owner = owner.read(budget) if name in ("T", "mT") else owner.outline()
    if isinstance(owner, (np.ndarray, np.generic)) and name in _OF_ARRAYS:
        return np.swapaxes(owner, -1, -2) if name == "mT" else getattr(owner, name)
    if isinstance(owner, np.dtype) and name in _OF_DTYPES:
        return getattr(owner, name)
    if isinstance(owner, np.dtype) and name in _LIMITS:
        return getattr(np.finfo(owner) if owner.kind == "f" else np.iinfo(owner), name)
    if name in _LIMITS[:2]:
        raise Refusal(Status.INVALID, f".{name} is a method. Call it: .{name}()")
    raise Refusal(Status.INVALID, f"{type(owner).__name__} has no .{name}")


def _check_gathering(array: Any, indexes: tuple[Any, ...], budget: Budget) -> None:
    """Arrays of integers can select far more than the array holds."""
    lists = [np.asarray(each) if isinstance(each, (np.ndarray, list, tuple)) else None for each in indexes]
    shapes = [each.shape for each in lists if each is not None and each.dtype != bool]
    if not shapes or array.size == 0:
        return
    one_each = tuple(
        index if each is None else 0 if each.dtype != bool else each for index, each in zip(indexes, lists)
    )
    budget.check(broadcast_count(shapes) * np.asarray(array[one_each]).nbytes)


def subscript(owner: Any, indexes: tuple[Any, ...], budget: Budget) -> object:
    if isinstance(owner, Stored):
        part = owner.subscript(indexes, budget)
        if part is not None:
            return part
        owner = owner.read(budget)
    if isinstance(owner, np.ndarray):
        _check_gathering(owner, indexes, budget)
    elif not isinstance(owner, (np.generic, str, list, tuple)):
        raise Refusal(Status.INVALID, f"{type(owner).__name__} cannot be indexed")
    return owner[indexes[0] if len(indexes) == 1 else indexes]


def listed_bytes(value: Any) -> int:
    """What an array takes once it is a list, even one of empty lists."""
    shape = value.shape if isinstance(value, np.ndarray) else ()
    return OBJECT_BYTES * math.prod(max(size, 1) for size in shape)
