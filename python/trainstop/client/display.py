"""Tables for terminals and notebooks. Whatever a job wrote stays text in both."""

from __future__ import annotations

import html
import re
from collections.abc import Sequence
from typing import ClassVar, List, Protocol, TypeVar

MOST_ROWS = 60
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    return _CONTROLS.sub("\N{REPLACEMENT CHARACTER}", text)


def html_block(text: str) -> str:
    return f'<pre style="white-space: pre-wrap">{html.escape(text)}</pre>'


def html_table(rows: Sequence[Sequence[str]], headings: Sequence[str] = ()) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        style = "text-align: left; vertical-align: top; white-space: pre-wrap"
        marked = (f'<{tag} style="{style}">{html.escape(cell)}</{tag}>' for cell in cells)
        return f"<tr>{''.join(marked)}</tr>"

    head = f"<thead>{row('th', headings)}</thead>" if headings else ""
    return f"<table>{head}<tbody>{''.join(row('td', cells) for cells in rows)}</tbody></table>"


def text_table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = ("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in rows)
    return printable("\n".join(lines))


class Row(Protocol):
    HEADINGS: ClassVar[tuple[str, ...]]

    def _cells(self) -> tuple[str, ...]: ...


R = TypeVar("R", bound=Row)


class Table(List[R]):
    """A list that shows as a table. A long one shows its two ends."""

    def _rows(self) -> list[Sequence[str]]:
        if len(self) <= MOST_ROWS:
            return [item._cells() for item in self]
        half = MOST_ROWS // 2
        gap = [f"... {len(self) - MOST_ROWS:,} more"] + [""] * (len(self[0].HEADINGS) - 1)
        return [*(item._cells() for item in self[:half]), gap, *(item._cells() for item in self[-half:])]

    def __repr__(self) -> str:
        return text_table([self[0].HEADINGS, *self._rows()]) if self else "[]"

    def _repr_html_(self) -> str:
        return html_table(self._rows(), self[0].HEADINGS) if self else html_block("[]")
