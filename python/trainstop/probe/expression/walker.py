"""Turns a tree into closures once, which checks its names, and then evaluates those."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Callable, Collection, Mapping

import numpy as np

from trainstop.probe.capture import CapturedTensor
from trainstop.probe.expression import library, values
from trainstop.probe.expression.budget import MAX_SECONDS, Budget, size_of
from trainstop.probe.expression.stored import Stored
from trainstop.probe.expression.tree import Tree, pointing, tree_of
from trainstop.probe.refusal import Refusal, Status, suggestion
from trainstop.wire import pb

if TYPE_CHECKING:
    Finder = Callable[[str], CapturedTensor]

_Term = pb.Term
_ERRORS = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, RecursionError)
_KNOWN: dict[str, object] = {
    **library.CONSTANTS,
    **{f"np.{name}": dtype for name, dtype in values.DTYPES.items()},
    **{name: values.DTYPES[name] for name in ("bool", "int", "float")},
}
_FUNCTIONS = {**library.BUILTINS, **{f"np.{name}": each for name, each in library.NUMPY.items()}}
_OF_THE_OUTLINE = ("shape", "ndim", "size", "len")


@dataclass
class _Scope:
    names: Mapping[str, object]
    find: Finder | None
    budget: Budget


_Part = Callable[[_Scope], Any]


def _read(value: Any, scope: _Scope) -> Any:
    if not isinstance(value, Stored):
        return value
    array = value.read(scope.budget)
    scope.budget.held += array.nbytes
    return array


def _stored(value: object) -> object:
    return Stored(value) if isinstance(value, CapturedTensor) else value


def _accounted(part: _Part) -> _Part:
    """Its operands are let go, and its result is held."""

    def run(scope: _Scope) -> object:
        held = scope.budget.held
        result = values.admitted(part(scope))
        scope.budget.held = held + size_of(result)
        scope.budget.check()
        return result

    return run


class Program:
    """Refuses a tree that is malformed or has an unknown name. `has_tensors` allows backticks."""

    def __init__(self, expression: pb.Expression, names: Collection[str], has_tensors: bool) -> None:
        self.text = expression.text
        self.tensors: dict[str, int] = {}  # those in backticks, each with its offset in the text
        self._names = names
        self._has_tensors = has_tensors
        self._spaces = {"np", "np.linalg", *(name.rpartition(".")[0] for name in names)}
        self._root = self._value(tree_of(expression))

    def evaluate(
        self, names: Mapping[str, object], find: Finder | None = None, deadline: float | None = None
    ) -> object:
        """`deadline` is by `time.monotonic`."""
        return self._run(self._root, names, find, deadline)

    def holds(
        self, names: Mapping[str, object], find: Finder | None = None, deadline: float | None = None
    ) -> bool:
        return bool(self._run(lambda scope: _truth(self._root(scope)), names, find, deadline))

    def check_tensors(self, check: Callable[[str], object]) -> None:
        """Points at the first name in backticks that `check` refuses."""
        for name, offset in self.tensors.items():
            try:
                check(name)
            except Refusal as refusal:
                raise pointing(refusal, self.text, offset) from None

    @staticmethod
    def _run(part: _Part, names: Mapping[str, object], find: Finder | None, deadline: float | None) -> object:
        scope = _Scope(names, find, Budget(deadline or time.monotonic() + MAX_SECONDS))
        try:
            with np.errstate(all="ignore"):
                return part(scope)
        except MemoryError:
            raise Refusal(Status.NO_MEMORY, "out of memory. Try it on a slice") from None
        except _ERRORS as error:
            raise Refusal(Status.INVALID, f"{error!s:.500}".strip()) from None

    def _refusal(self, tree: Tree, status: Status, message: str) -> Refusal:
        return pointing(Refusal(status, message), self.text, tree.term.offset)

    def _value(self, tree: Tree) -> _Part:
        part = self._lazy(tree)
        return lambda scope: _read(part(scope), scope)

    def _lazy(self, tree: Tree) -> _Part:
        """Its result may be a tensor that has not been read."""
        term = tree.term
        literals: dict[int, object] = {
            _Term.INTEGER: term.integer,
            _Term.FLOAT: term.real,
            _Term.BOOL: bool(term.integer),
            _Term.STRING: term.text,
            _Term.NONE: None,
            _Term.ELLIPSIS: ...,
        }
        if term.kind in literals:
            literal = literals[term.kind]
            return lambda _: literal
        path = self._path(tree)
        if path is not None:
            return self._name(tree, path)
        builders: dict[int, Callable[[Tree], _Part]] = {
            _Term.TENSOR: self._tensor,
            _Term.ATTRIBUTE: self._attribute,
            _Term.CALL: self._call,
            _Term.SUBSCRIPT: self._subscript,
            _Term.CHAIN: self._chain,
        }
        return _accounted(builders.get(term.kind, self._of_values)(tree))

    def _path(self, tree: Tree) -> str | None:
        """A name with its dots, or None if the tree is no name."""
        if tree.term.kind == _Term.NAME:
            return "np" if tree.term.text == "numpy" else tree.term.text
        owner = self._path(tree.items[0]) if tree.term.kind == _Term.ATTRIBUTE else None
        return f"{owner}.{tree.term.text}" if owner in self._spaces else None

    def _name(self, tree: Tree, path: str) -> _Part:
        if path in self._names:
            return lambda scope: _stored(scope.names[path])
        if path in _KNOWN:
            return lambda _: _KNOWN[path]
        if path in _FUNCTIONS:
            raise self._refusal(tree, Status.INVALID, f"{path} is a function. Call it: {path}(...)")
        if path in self._spaces:
            raise self._refusal(
                tree, Status.INVALID, f"{path} is not a value. Follow it with a dot and a name"
            )
        raise self._unknown(tree, path)

    def _unknown(self, tree: Tree, path: str) -> Refusal:
        if path.startswith("np.") or path in library.NUMPY:
            hint = suggestion(path if path.startswith("np.") else f"np.{path}", [*_FUNCTIONS, *_KNOWN])
        else:
            hint = suggestion(path, [*self._names, *library.BUILTINS])
        if not hint and self._has_tensors and "." not in path:
            hint = f". A tensor's name goes in backticks, as in `{path:.100}:0`"
        return self._refusal(tree, Status.NOT_FOUND, f'unknown name "{path:.100}"{hint}')

    def _tensor(self, tree: Tree) -> _Part:
        name = tree.term.text
        if not self._has_tensors:
            message = (
                "a filter sees one tensor at a time, as tensor. For a test of named tensors, use break if"
            )
            raise self._refusal(tree, Status.INVALID, message)
        self.tensors.setdefault(name, tree.term.offset)

        def run(scope: _Scope) -> Stored:
            if scope.find is None:
                raise Refusal(Status.STATE, f"{name} has no value yet")
            return Stored(scope.find(name))

        return run

    def _attribute(self, tree: Tree) -> _Part:
        owner, name = self._lazy(tree.items[0]), tree.term.text
        if name in values.ATTRIBUTES:
            return lambda scope: values.attribute(owner(scope), name, scope.budget)
        if name in library.METHODS:
            raise self._refusal(tree, Status.INVALID, f".{name} is a method. Call it: .{name}()")
        hint = suggestion(name, [*values.ATTRIBUTES, *library.METHODS])
        raise self._refusal(tree, Status.NOT_FOUND, f'unknown attribute "{name:.100}"{hint}')

    def _function(self, callee: Tree, path: str | None) -> library.Function:
        name = callee.term.text
        if path is not None:
            if path in _FUNCTIONS:
                return _FUNCTIONS[path]
            known = _KNOWN.get(path)
            if isinstance(known, np.dtype):
                return library.constructor(known)
            if path not in _KNOWN and path not in self._names:
                raise self._unknown(callee, path)
            raise self._refusal(
                callee, Status.INVALID, f"{path} is not a function. Leave out the parentheses"
            )
        if callee.term.kind != _Term.ATTRIBUTE:
            raise self._refusal(callee, Status.INVALID, "only a function or a method can be called")
        if name in library.METHODS:
            return library.METHODS[name]
        if name in values.ATTRIBUTES:
            raise self._refusal(callee, Status.INVALID, f".{name} is not a method. Leave out the parentheses")
        hint = f". Use np.{name}(...)" if name in library.NUMPY else suggestion(name, library.METHODS)
        raise self._refusal(callee, Status.NOT_FOUND, f'unknown method "{name:.100}"{hint}')

    def _call(self, tree: Tree) -> _Part:
        callee, *arguments = tree.items
        path = self._path(callee)
        function = self._function(callee, path)
        if path is None:
            arguments.insert(0, callee.items[0])
        named = [each for each in arguments if each.term.kind == _Term.KEYWORD]
        positional = [self._lazy(each) for each in arguments[: len(arguments) - len(named)]]
        keywords = {each.term.text: self._value(each.items[0]) for each in named}
        try:
            function.check(len(positional), [each.term.text for each in named])
        except Refusal as refusal:
            raise pointing(refusal, self.text, callee.term.offset) from None
        # Python's own max, any and sum go along the first axis only.
        has_shortcuts = len(arguments) == 1 and (path not in library.BUILTINS or path in ("abs", "len"))

        def run(scope: _Scope) -> object:
            given = [part(scope) for part in positional]
            if has_shortcuts and given and isinstance(given[0], Stored):
                if function.name in _OF_THE_OUTLINE:
                    return function.body(given[0].outline())
                result = given[0].shortcut(function.name)
                if result is not None:
                    return result
            given = [_read(each, scope) for each in given]
            by_name = {name: part(scope) for name, part in keywords.items()}
            try:
                return function.call(given, by_name, scope.budget)
            except (Refusal, *_ERRORS) as error:
                status = error.status if isinstance(error, Refusal) else Status.INVALID
                raise Refusal(status, f"{function.name}: {error!s:.500}") from None

        return run

    def _subscript(self, tree: Tree) -> _Part:
        owner, indexes = self._lazy(tree.items[0]), [self._value(each) for each in tree.items[1:]]

        def run(scope: _Scope) -> object:
            subject, index = owner(scope), tuple(each(scope) for each in indexes)
            is_packed = len(index) == 1 and isinstance(index[0], tuple)
            return values.subscript(subject, index[0] if is_packed else index, scope.budget)

        return run

    def _chain(self, tree: Tree) -> _Part:
        (_, first), *links = [(link.term.op, self._value(link.items[0])) for link in tree.items]

        def run(scope: _Scope) -> object:
            left = first(scope)
            result: object = True
            for op, part in links:
                if not _truth(result):
                    break
                right = part(scope)
                left, result = right, values.operate(op, left, right, scope.budget)
            return result

        return run

    def _of_values(self, tree: Tree) -> _Part:
        kind, op, parts = tree.term.kind, tree.term.op, [self._value(item) for item in tree.items]
        if kind == _Term.CONDITIONAL:
            return lambda scope: parts[0 if _truth(parts[1](scope)) else 2](scope)
        if kind == _Term.UNARY:
            return lambda scope: values.UNARY[op](parts[0](scope))
        if op in ("and", "or"):
            return lambda scope: left if _truth(left := parts[0](scope)) == (op == "or") else parts[1](scope)
        if kind == _Term.BINARY:
            return lambda scope: values.operate(op, parts[0](scope), parts[1](scope), scope.budget)
        if kind == _Term.SLICE:
            return lambda scope: slice(*(part(scope) for part in parts))
        sequence = tuple if kind == _Term.TUPLE else list
        return lambda scope: sequence(part(scope) for part in parts)


def _truth(value: object) -> bool:
    if isinstance(value, np.ndarray) and value.size != 1:
        raise Refusal(
            Status.INVALID,
            f"an array of {value.size} elements is neither true nor false. Use .any() or .all()",
        )
    return bool(value)
