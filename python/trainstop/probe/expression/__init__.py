"""The language of docs/expressions.md, for filters, breakpoints and rules.

Nothing here calls `eval`, or `getattr` with a name that is not on one of its lists.
"""

from trainstop.probe.expression.parse import parse
from trainstop.probe.expression.walker import Program

__all__ = ["Program", "parse"]
