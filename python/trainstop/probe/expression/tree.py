"""An expression's terms as a tree, checked as debug/trace/expression.c checks them."""

from __future__ import annotations

import math
from typing import NamedTuple

from trainstop.probe.refusal import Refusal, Status
from trainstop.wire import pb

MAX_BYTES = 2000
MAX_DEPTH = 128

_Term = pb.Term
_ITEM_COUNTS: dict[int, tuple[int, float]] = {
    **dict.fromkeys(range(_Term.INTEGER, _Term.TENSOR + 1), (0, 0)),
    **dict.fromkeys((_Term.ATTRIBUTE, _Term.KEYWORD, _Term.UNARY, _Term.LINK), (1, 1)),
    **dict.fromkeys((_Term.CALL, _Term.SUBSCRIPT), (1, math.inf)),
    **dict.fromkeys((_Term.TUPLE, _Term.LIST), (0, math.inf)),
    **dict.fromkeys((_Term.SLICE, _Term.CONDITIONAL), (3, 3)),
    _Term.BINARY: (2, 2),
    _Term.CHAIN: (3, math.inf),
}
_COMPARISONS = {"<", "<=", ">", ">=", "==", "!=", "in", "not in", "is", "is not"}
_OPERATORS: dict[int, set[str]] = {
    _Term.UNARY: {"not", "+", "-", "~"},
    _Term.BINARY: {
        "or",
        "and",
        "|",
        "^",
        "&",
        "<<",
        ">>",
        "+",
        "-",
        "*",
        "@",
        "/",
        "//",
        "%",
        "**",
        *_COMPARISONS,
    },
    _Term.LINK: {"", *_COMPARISONS},
}


class Tree(NamedTuple):
    term: pb.Term
    items: tuple[Tree, ...]
    depth: int


def _stands_alone(tree: Tree) -> bool:
    return tree.term.kind not in (_Term.KEYWORD, _Term.SLICE, _Term.LINK)


def _is_in_place(parent: pb.Term, items: tuple[Tree, ...], position: int) -> bool:
    term = items[position].term
    if parent.kind == _Term.CHAIN:
        return term.kind == _Term.LINK and (not term.op) == (position == 0)
    if position == 0:
        return _stands_alone(items[0])
    if term.kind == _Term.KEYWORD:
        return parent.kind == _Term.CALL
    if term.kind == _Term.SLICE:
        return parent.kind == _Term.SUBSCRIPT
    return _stands_alone(items[position]) and items[position - 1].term.kind != _Term.KEYWORD


def _push(term: pb.Term, stack: list[Tree]) -> str | None:
    """Replaces the term's items with its tree, or says what is wrong with it."""
    if term.kind not in _ITEM_COUNTS:
        return "its kind is unknown"
    fewest, most = _ITEM_COUNTS[term.kind]
    if not fewest <= term.items <= min(most, len(stack)):
        return f"it cannot have {term.items} items"
    if term.op not in _OPERATORS.get(term.kind, ("",)):
        return f'it cannot have the operator "{term.op:.20}"'
    first = len(stack) - term.items
    items = tuple(stack[first:])
    for position in range(len(items)):
        if not _is_in_place(term, items, position):
            return f"its item {position} is out of place"
    depth = 1 + max((item.depth for item in items), default=0)
    stack[first:] = [Tree(term, items, depth)]
    return f"it nests more than {MAX_DEPTH} deep" if depth > MAX_DEPTH else None


def check_length(text: str) -> None:
    size = len(text.encode(errors="replace"))
    if size > MAX_BYTES:
        raise Refusal(Status.LIMIT, f"the expression has {size} bytes, and a job takes at most {MAX_BYTES}")


def tree_of(expression: pb.Expression) -> Tree:
    check_length(expression.text)
    stack: list[Tree] = []
    for position, term in enumerate(expression.terms):
        problem = _push(term, stack)
        if problem:
            raise Refusal(Status.CORRUPT, f"term {position} of the expression: {problem}")
    if len(stack) != 1 or not _stands_alone(stack[0]):
        raise Refusal(Status.CORRUPT, "the terms of the expression do not make one tree")
    return stack[0]


def pointing(refusal: Refusal, text: str, offset: int) -> Refusal:
    """Adds the text, and a caret under the byte at `offset`."""
    flat = "".join(each if each.isprintable() else " " for each in text)
    column = len(text.encode(errors="replace")[:offset].decode(errors="ignore"))
    first, last = max(column - 70, 0), max(column, 70) + 30
    lead = "..." if first else ""
    line = lead + flat[first:last] + ("..." if last < len(flat) else "")
    return Refusal(refusal.status, f"{refusal}\n  {line}\n  {' ' * (len(lead) + column - first)}^")
