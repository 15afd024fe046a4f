"""What the server tells, as objects. docs/methods.md describes each field, and `data` holds them all."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from .display import html_block, html_table, printable

if TYPE_CHECKING:
    from .transport import Json


@dataclass(frozen=True)
class Stop:
    """Where a paused job is held."""

    id: int
    reason: str
    is_incident: bool
    deadline: float | None  # in seconds since 1970
    data: Json = field(repr=False, compare=False)

    @classmethod
    def of(cls, data: Json) -> Stop:
        return cls(data["id"], data["reason"], data.get("incident", False), data["deadline"], data)


@dataclass(frozen=True, repr=False)
class Incident:
    """A step that would have made the loss or a variable non-finite, and where that began."""

    step: int
    phase: str
    op: str | None
    tensor: str | None
    file: str | None
    line: int | None
    samples: list[int]  # rows of the batch
    weights_intact: bool
    summary: str
    data: Json

    @classmethod
    def of(cls, data: Json) -> Incident:
        return cls(**{name: data[name] for name in cls.__annotations__ if name != "data"}, data=data)

    @property
    def records(self) -> list[int]:
        """The data set's indices behind `samples`, if the job knows them."""
        return [record["number"] for record in self.data.get("records", ())]

    @property
    def place(self) -> str:
        """FILE:LINE, or empty where none is known."""
        return f"{self.file}:{self.line}" if self.file else ""

    def _facts(self) -> list[tuple[str, str]]:
        facts = [
            ("incident", f"step {self.step}, {self.phase}"),
            ("origin", f"{self.tensor} ({self.op})" if self.tensor else ""),
            ("source", self.place),
            ("rows", _first_of(self.samples)),
            ("records", _first_of(self.records)),
            ("why", self.summary),
        ]
        return [(name, text) for name, text in facts if text]

    def __repr__(self) -> str:
        where = f" at {self.place}" if self.place else ""
        return printable(f"<Incident at step {self.step}: {self.op or 'no known op'}{where}, {self.phase}>")

    def __str__(self) -> str:
        return printable(self.summary)

    def _repr_html_(self) -> str:
        return html_table(self._facts())


def _first_of(numbers: list[int], most: int = 10) -> str:
    rest = f" and {len(numbers) - most:,} more" if len(numbers) > most else ""
    return ", ".join(map(str, numbers[:most])) + rest


@dataclass(frozen=True)
class TensorInfo:
    """A tensor of a stop, without its values."""

    name: str
    op: str
    dtype: str
    shape: tuple[int, ...]
    summary: dict[str, float] = field(repr=False)  # count, nan, positive_inf, negative_inf, min, max, mean...

    HEADINGS: ClassVar[tuple[str, ...]] = ("name", "op", "dtype", "shape", "min", "max", "not finite")

    @classmethod
    def of(cls, data: Json) -> TensorInfo:
        summary = {name: float(x) if isinstance(x, str) else x for name, x in data["summary"].items()}
        return cls(data["name"], data["op"], data["dtype"], tuple(data["shape"]), summary)

    @property
    def non_finite(self) -> int:
        return int(self.summary["nan"] + self.summary["positive_inf"] + self.summary["negative_inf"])

    def _cells(self) -> tuple[str, ...]:
        extremes = (f"{self.summary[name]:.4g}" for name in ("min", "max"))
        return (self.name, self.op, self.dtype, str(self.shape), *extremes, str(self.non_finite or ""))


@dataclass(frozen=True, repr=False)
class Reply:
    """What a console line answered: `text` for people, and `data` for programs."""

    text: str
    data: Json

    def __repr__(self) -> str:
        return printable(self.text)

    def _repr_html_(self) -> str:
        return html_block(self.text)


@dataclass(frozen=True)
class Event:
    """Something that happened to a session."""

    type: str  # such as "session.state", "incident" or "warning"
    session: str  # its id
    cursor: int
    time: float
    data: Json = field(repr=False)

    @classmethod
    def of(cls, data: Json) -> Event:
        return cls(**{name: data[name] for name in cls.__annotations__})
