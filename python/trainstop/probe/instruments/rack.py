"""The list of instruments. The link's thread changes it, and the job's thread reads it without a lock."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING, Iterable

from trainstop.output import printable
from trainstop.probe import script
from trainstop.probe.expression import Program
from trainstop.probe.names import node_name, tensor_name
from trainstop.probe.refusal import Refusal, Status, suggestion
from trainstop.wire import pb

if TYPE_CHECKING:
    from trainstop.probe.names import Finder

MAX_INSTRUMENTS = 128
MAX_WATCHES = 12
_FILTER_NAMES = ("tensor", *(f"datum.{field}" for field in script.Datum._fields))


@dataclass(eq=False)
class Instrument:
    kind: int
    name: str = ""
    step: int = 0
    program: Program | None = None
    id: int = 0  # stays 0 for the built-in filter and the script's
    runs: int = 0
    hits: int = 0
    failure: str = ""
    has_stopped_for_failure: bool = False

    def is_like(self, other: Instrument) -> bool:
        if (self.kind, self.name, self.step) != (other.kind, other.name, other.step):
            return False
        texts = {each.program and each.program.text for each in (self, other)}
        return self.kind == pb.Instrument.FILTER or len(texts) == 1

    def describe(self) -> pb.Instrument:
        message = pb.Instrument(kind=self.kind, name=self.name, step=self.step, id=self.id)
        message.runs, message.hits, message.failure = self.runs, self.hits, printable(self.failure)
        if self.program:
            message.expression.text = self.program.text
        return message


def _made(message: pb.Instrument, finder: Finder) -> Instrument:
    kind = message.kind
    if kind == pb.Instrument.BREAK_NODE:
        finder.check(message.name, needs_tensor=False)
        return Instrument(kind, node_name(message.name))
    if kind == pb.Instrument.BREAK_STEP:
        if message.step < 0:
            raise Refusal(Status.RANGE, f"there is no step {message.step}: the first is 0")
        return Instrument(kind, step=message.step)
    if kind == pb.Instrument.BREAK_CONDITION:
        program = Program(message.expression, ("step", "loss"), has_tensors=True)
        program.check_tensors(finder.check)
        return Instrument(kind, program=program)
    if kind == pb.Instrument.WATCH:
        finder.check(message.name)
        return Instrument(kind, tensor_name(message.name))
    if kind != pb.Instrument.FILTER:
        raise Refusal(
            Status.UNSUPPORTED, "this job's probe has no such instrument. Update its trainstop package"
        )
    script.check_filter_name(message.name)
    return Instrument(
        kind, message.name, program=Program(message.expression, _FILTER_NAMES, has_tensors=False)
    )


class Rack:
    def __init__(self, finder: Finder) -> None:
        self.added: tuple[Instrument, ...] = ()  # by the server, oldest first
        self.last_id = 0
        self._finder = finder
        self._own: dict[str, Instrument] = {}
        self._lock = threading.Lock()

    def all(self) -> list[Instrument]:
        """The script can add a filter at any time, which then hides one of the same name."""
        own = [
            self._own.setdefault(name, Instrument(pb.Instrument.FILTER, name))
            for name in dict.fromkeys([script.NON_FINITE_FILTER, *script.filters])
        ]
        return own + [each for each in self.added if not any(map(each.is_like, own))]

    def filters(self) -> dict[str, Instrument]:
        return {each.name: each for each in self.all() if each.kind == pb.Instrument.FILTER}

    def filter_named(self, name: str) -> Instrument:
        filters = self.filters()
        if name not in filters:
            hint = suggestion(name, filters) or f". It has {', '.join(filters)}"
            raise Refusal(Status.NOT_FOUND, f'the job has no filter "{name:.100}"{hint}')
        return filters[name]

    def add(self, message: pb.Instrument) -> None:
        new = _made(message, self._finder)
        with self._lock:
            everything = self.all()
            if any(each.id == 0 and each.is_like(new) for each in everything):
                raise Refusal(
                    Status.INVALID, f"the program has a filter {new.name} of its own. Choose another name"
                )
            kept = [each for each in everything if not each.is_like(new)]
            if new.kind == pb.Instrument.WATCH and sum(each.kind == new.kind for each in kept) >= MAX_WATCHES:
                raise Refusal(Status.LIMIT, f"a job watches at most {MAX_WATCHES} tensors. Remove one first")
            if len(kept) >= MAX_INSTRUMENTS:
                raise Refusal(
                    Status.LIMIT,
                    f"a job holds at most {MAX_INSTRUMENTS} filters, breakpoints and watches. "
                    "Remove one first",
                )
            self.last_id = new.id = self.last_id + 1
            self.added = (*(each for each in kept if each.id), new)

    def remove(self, ids: Iterable[int]) -> None:
        gone = set(ids)
        with self._lock:
            self.added = tuple(each for each in self.added if each.id not in gone)
