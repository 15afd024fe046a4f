"""What a function will need, judged from its arguments. Only those that can outgrow their input have a cost.

Where the dtype of the result is not plain, an element counts as 8 bytes.
"""

from __future__ import annotations

import math
from typing import Any, Callable, Mapping

import numpy as np

from trainstop.probe.expression.budget import Budget, broadcast_count, size_of
from trainstop.probe.expression.values import check_product, listed_bytes
from trainstop.probe.refusal import Refusal, Status

Arguments = Mapping[str, Any]
Cost = Callable[[Arguments, Budget], None]

_PRODUCTS_PER_ITEM = 400  # a turn of a loop in Python takes as long


def _first(arguments: Arguments) -> Any:
    return next(iter(arguments.values()))


def _item_bytes(arguments: Arguments) -> int:
    return 8 if arguments.get("dtype") is None else int(arguments["dtype"].itemsize)


def _count(shape: Any) -> int:
    return math.prod(int(size) for size in np.ravel(shape))


def _count_beside(array: Any, axis: Any) -> int:
    """The elements that are left when the axes are taken away."""
    if axis is None or np.ndim(array) == 0:
        return 1
    return int(np.size(array)) // max(_count([np.shape(array)[each] for each in np.ravel(axis)]), 1)


def broadcast(arguments: Arguments, budget: Budget) -> None:
    budget.check_broadcast(arguments.values())


def widening(arguments: Arguments, budget: Budget) -> None:
    budget.check(np.size(_first(arguments)) * _item_bytes(arguments))


def shaped(arguments: Arguments, budget: Budget) -> None:
    budget.check(_count(arguments["shape"]) * _item_bytes(arguments))


def joined(arguments: Arguments, budget: Budget) -> None:
    iterated(arguments, budget)
    budget.check(size_of(_first(arguments)))


def listed(arguments: Arguments, budget: Budget) -> None:
    budget.check(listed_bytes(arguments["a"]))


def iterated(arguments: Arguments, budget: Budget) -> None:
    items = _first(arguments)
    if isinstance(items, np.ndarray) and items.ndim:
        budget.check(products=_PRODUCTS_PER_ITEM * len(items))


def summed(arguments: Arguments, budget: Budget) -> None:
    iterated(arguments, budget)
    items, start = arguments["iterable"], arguments.get("start", 0)
    if isinstance(start, (list, tuple)):
        raise Refusal(Status.INVALID, "it adds numbers and arrays. Join lists with +")
    budget.check_broadcast([start, *items] if isinstance(items, (list, tuple)) else [start, items[:1]])


def positions(arguments: Arguments, budget: Budget) -> None:
    budget.check(8 * int(np.count_nonzero(arguments["a"])) * np.ndim(arguments["a"]))


def quantile(arguments: Arguments, budget: Budget) -> None:
    budget.check(8 * np.size(arguments["q"]) * _count_beside(arguments["a"], arguments.get("axis")))


def diff(arguments: Arguments, budget: Budget) -> None:
    size = np.size(arguments["a"])
    budget.check(products=min(arguments.get("n", 1), size) * size)


def take(arguments: Arguments, budget: Budget) -> None:
    budget.check(8 * np.size(arguments["indices"]) * _count_beside(arguments["a"], arguments.get("axis")))


def take_along_axis(arguments: Arguments, budget: Budget) -> None:
    axis = arguments.get("axis", -1)
    shape = [] if axis is None else list(np.shape(arguments["arr"]))
    if shape:
        shape[axis] = 1
    budget.check(8 * broadcast_count([shape, np.shape(arguments["indices"])]))


def unravel_index(arguments: Arguments, budget: Budget) -> None:
    budget.check(8 * np.size(arguments["indices"]) * np.size(arguments["shape"]))


def histogram(arguments: Arguments, budget: Budget) -> None:
    bins = arguments.get("bins", 10)
    if isinstance(bins, str):
        raise Refusal(Status.INVALID, "bins is a number or a list of edges")
    budget.check(16 * (np.size(bins) if np.ndim(bins) else int(bins)))


def bincount(arguments: Arguments, budget: Budget) -> None:
    budget.check(8 * max(int(np.max(arguments["x"], initial=0)), int(arguments.get("minlength", 0))))


def matmul(arguments: Arguments, budget: Budget) -> None:
    check_product(arguments["x1"], arguments["x2"], budget)


def dot(arguments: Arguments, budget: Budget) -> None:
    a, b = arguments["a"], arguments["b"]
    inner = max(np.shape(a)[-1], 1) if np.ndim(a) and np.ndim(b) else 1
    count = _count([max(size, 1) for size in np.shape(a) + np.shape(b)]) // inner**2
    budget.check(8 * count, products=count * inner)


def outer(arguments: Arguments, budget: Budget) -> None:
    budget.check(8 * np.size(arguments["a"]) * np.size(arguments["b"]))


def diag(arguments: Arguments, budget: Budget) -> None:
    if np.ndim(arguments["v"]) == 1:
        budget.check(8 * (len(arguments["v"]) + abs(int(arguments.get("k", 0)))) ** 2)


def arange(arguments: Arguments, budget: Budget) -> None:
    start, stop = arguments["start"], arguments.get("stop")
    span = float(start) if stop is None else float(stop) - float(start)
    budget.check(span / float(arguments.get("step", 1)) * _item_bytes(arguments))


def linspace(arguments: Arguments, budget: Budget) -> None:
    ends = broadcast_count([np.shape(arguments["start"]), np.shape(arguments["stop"])])
    budget.check(8 * int(arguments.get("num", 50)) * ends)


def eye(arguments: Arguments, budget: Budget) -> None:
    rows, columns = arguments["N"], arguments.get("M")
    budget.check(int(rows) * int(rows if columns is None else columns) * _item_bytes(arguments))
