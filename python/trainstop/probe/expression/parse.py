"""Text to terms, for the rules of a policy file. The server parses every other expression."""

from __future__ import annotations

import ast
import re
from typing import Sequence

from trainstop.probe.expression.tree import MAX_DEPTH, check_length, pointing
from trainstop.probe.refusal import Refusal, Status
from trainstop.wire import pb

_Term = pb.Term
_SPELLINGS = {
    "Or": "or", "And": "and", "Not": "not", "UAdd": "+", "USub": "-", "Invert": "~",
    "Add": "+", "Sub": "-", "Mult": "*", "MatMult": "@", "Div": "/", "FloorDiv": "//", "Mod": "%",
    "Pow": "**", "BitOr": "|", "BitXor": "^", "BitAnd": "&", "LShift": "<<", "RShift": ">>",
    "Lt": "<", "LtE": "<=", "Gt": ">", "GtE": ">=", "Eq": "==", "NotEq": "!=",
    "In": "in", "NotIn": "not in", "Is": "is", "IsNot": "is not",
}  # fmt: skip
_QUOTED = re.compile(rb"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`([^`]+)`|\s""")


def _spelling(operator: ast.AST) -> str:
    return _SPELLINGS[type(operator).__name__]


def _indexes(index: ast.AST) -> Sequence[ast.AST]:
    # Python 3.8 wraps them in Index and ExtSlice.
    wrapper = type(index).__name__
    if wrapper == "Index":
        return _indexes(vars(index)["value"])
    if wrapper == "ExtSlice":
        return [
            vars(each)["value"] if type(each).__name__ == "Index" else each for each in vars(index)["dims"]
        ]
    return index.elts if isinstance(index, ast.Tuple) else [index]


class _Parser:
    def __init__(self, text: str) -> None:
        self.expression = pb.Expression(text=text)
        self._tensors: dict[int, str] = {}  # by the byte at which each starts
        masked = _QUOTED.sub(self._mask, text.encode()).decode()
        self._indent = len(masked) - len(masked.lstrip(" "))
        try:
            tree = ast.parse(masked[self._indent :], mode="eval")
        except SyntaxError as error:
            raise self._refusal(error.msg, (error.offset or 1) - 1) from None
        except (ValueError, MemoryError, RecursionError):
            raise self._refusal("this cannot be read as an expression", 0) from None
        self._add(tree.body, 1)

    def _mask(self, match: re.Match[bytes]) -> bytes:
        """Leaves one line of Python, in which everything keeps its place."""
        if match[1] is None:
            return b" " if match[0].isspace() else match[0]
        self._tensors[match.start()] = match[1].decode()
        return b"_" * len(match[0])

    def _refusal(self, message: str, column: int) -> Refusal:
        return pointing(Refusal(Status.INVALID, message), self.expression.text, self._indent + column)

    def _add(self, node: ast.AST | None, depth: int) -> None:
        column = getattr(node, "col_offset", 0)
        if depth > MAX_DEPTH:
            raise self._refusal(f"the expression is more than {MAX_DEPTH} operations deep. Split it", column)
        if isinstance(node, ast.BoolOp):
            self._add(node.values[0], depth + 1)
            for value in node.values[1:]:
                self._add(value, depth + 1)
                self._emit(_Term(kind=_Term.BINARY, op=_spelling(node.op)), 2, column)
        elif isinstance(node, ast.Compare) and len(node.ops) > 1:
            for op, value in zip(["", *map(_spelling, node.ops)], [node.left, *node.comparators]):
                self._add(value, depth + 2)
                self._emit(_Term(kind=_Term.LINK, op=op), 1, column)
            self._emit(_Term(kind=_Term.CHAIN), len(node.ops) + 1, column)
        else:
            term, items = self._split(node, column)
            for item in items:
                self._add(item, depth + 1)
            self._emit(term, len(items), column)

    def _emit(self, term: pb.Term, items: int, column: int) -> None:
        term.items, term.offset = items, self._indent + column
        self.expression.terms.append(term)

    def _split(self, node: ast.AST | None, column: int) -> tuple[pb.Term, Sequence[ast.AST | None]]:
        if node is None or isinstance(node, ast.Constant):
            return self._literal(node.value if node else None, column), ()
        if isinstance(node, ast.Name):
            tensor = self._tensors.get(self._indent + column)
            return _Term(kind=_Term.TENSOR if tensor else _Term.NAME, text=tensor or node.id), ()
        if isinstance(node, ast.Attribute):
            return _Term(kind=_Term.ATTRIBUTE, text=node.attr), [node.value]
        if isinstance(node, ast.Call):
            return _Term(kind=_Term.CALL), [node.func, *node.args, *node.keywords]
        if isinstance(node, ast.keyword) and node.arg:
            return _Term(kind=_Term.KEYWORD, text=node.arg), [node.value]
        if isinstance(node, ast.Subscript):
            return _Term(kind=_Term.SUBSCRIPT), [node.value, *_indexes(node.slice)]
        if isinstance(node, ast.Slice):
            return _Term(kind=_Term.SLICE), [node.lower, node.upper, node.step]
        if isinstance(node, (ast.Tuple, ast.List)):
            return _Term(kind=_Term.TUPLE if isinstance(node, ast.Tuple) else _Term.LIST), node.elts
        if isinstance(node, ast.UnaryOp):
            return _Term(kind=_Term.UNARY, op=_spelling(node.op)), [node.operand]
        if isinstance(node, ast.BinOp):
            return _Term(kind=_Term.BINARY, op=_spelling(node.op)), [node.left, node.right]
        if isinstance(node, ast.Compare):
            return _Term(kind=_Term.BINARY, op=_spelling(node.ops[0])), [node.left, node.comparators[0]]
        if isinstance(node, ast.IfExp):
            return _Term(kind=_Term.CONDITIONAL), [node.body, node.test, node.orelse]
        raise self._refusal("this is Python, but no part of the language of expressions", column)

    def _literal(self, value: object, column: int) -> pb.Term:
        if value is None or value is Ellipsis:
            return _Term(kind=_Term.NONE if value is None else _Term.ELLIPSIS)
        if isinstance(value, int) and value < 2**63:
            return _Term(kind=_Term.BOOL if isinstance(value, bool) else _Term.INTEGER, integer=int(value))
        if isinstance(value, float):
            return _Term(kind=_Term.FLOAT, real=value)
        if isinstance(value, str):
            return _Term(kind=_Term.STRING, text=value.encode(errors="replace").decode())
        raise self._refusal("a literal is a string, a float or an integer of 64 bits", column)


def parse(text: str) -> pb.Expression:
    check_length(text)
    return _Parser(text.encode(errors="replace").decode()).expression
