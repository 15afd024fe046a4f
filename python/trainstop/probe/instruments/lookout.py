"""What run control asks of the instruments."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Callable

import numpy as np

from trainstop.output import say, warn
from trainstop.probe.instruments.filters import Pass, non_finite_count
from trainstop.probe.instruments.rack import Instrument, Rack
from trainstop.probe.instruments.search import Search
from trainstop.probe.names import Finder
from trainstop.probe.refusal import Refusal, Status, suggestion
from trainstop.wire import pb

if TYPE_CHECKING:
    from trainstop.probe.capture import Capture, Values
    from trainstop.probe.names import Look

_Kind = pb.Instrument
_STATISTICS = ("min", "max", "mean", "std", "non_finite")


class Instruments:
    """Any thread may list, add and remove. All else belongs to the thread that trains."""

    def __init__(self, catalog: Look, variable: Callable[[str], Values] | None = None) -> None:
        self.is_active = False  # while it is not, a step needs no call
        self.series: dict[str, float] = {}  # of the watches, at the run last inspected
        self._finder = Finder(catalog, variable)
        self._rack = Rack(self._finder)
        self._search: Search | None = None
        self._hit: list[Instrument] = []
        self._run = pb.Run()

    # --- Requests

    def handle(self, request: pb.ServerMessage, capture: Capture | None = None) -> pb.ProbeMessage:
        """`capture` is that of the stop, for a TestFilter."""
        body = request.WhichOneof("body")
        if body == "test_filter":
            return pb.ProbeMessage(matches=self._test(request.test_filter.filter, capture))
        if body == "add_instrument":
            self._rack.add(request.add_instrument)
            self.is_active = True
        elif body == "remove_instruments":
            self._rack.remove(request.remove_instruments.ids)
        return pb.ProbeMessage(instruments=self.describe())

    def describe(self) -> pb.Instruments:
        return pb.Instruments(instruments=[each.describe() for each in self._rack.all()])

    def filter_names(self) -> list[str]:
        return list(self._rack.filters())

    @property
    def was_used(self) -> bool:
        return self._rack.last_id > 0 or len(self._rack.all()) > 1

    def _test(self, name: str, capture: Capture | None) -> pb.Matches:
        instrument = self._rack.filter_named(name)
        if capture is None:
            raise Refusal(Status.STATE, "the job is running. Pause it first")
        test = Pass(instrument, capture, self._run)
        positions = [i for i, tensor in enumerate(capture.tensors) if test.passes(tensor)]
        return pb.Matches(tensors=positions, untested=test.untested())

    # --- Each step

    def begin_search(self, resume: pb.Resume, graph: pb.Graph | None) -> None:
        """`graph` is that of the stop which `resume` ends."""
        self._rack.filter_named(resume.filter)
        self._search = Search(resume, graph)
        self.is_active = True

    @property
    def wants_tensors(self) -> bool:
        """Whether the coming step should be traced as it runs."""
        return self._search is not None or any(map(self._needs_capture, self._rack.added))

    def _needs_capture(self, each: Instrument) -> bool:
        if each.kind == _Kind.BREAK_CONDITION and each.program:
            return self._finder.needs_capture(each.program.tensors)
        return each.kind == _Kind.BREAK_NODE or (
            each.kind == _Kind.WATCH and self._finder.needs_capture([each.name])
        )

    def inspect(self, run: pb.Run, loss: float | None, look: Look) -> int | None:
        """Between compute and commit. Returns the reason to stop, if there is one."""
        self._run, self._hit, self.series = run, [], {}
        for each in self._rack.added:
            if each.kind == _Kind.WATCH:
                self._watch(each, look)
            elif each.kind != _Kind.FILTER and self._is_hit(each, run, loss, look):
                each.hits += 1
                self._hit.append(each)
        if self._search and self._search.stops(self._rack, run, look):
            return pb.Stop.FILTER
        return pb.Stop.BREAKPOINT if self._hit else None

    def _watch(self, watch: Instrument, look: Look) -> None:
        try:
            summary = self._finder.find(watch.name, look).summary
        except Refusal:
            self._note_absence(watch, watch.name, look)
            values: tuple[float, ...] = (math.nan,) * len(_STATISTICS)
        else:
            watch.runs, watch.failure = watch.runs + 1, ""
            values = (
                summary.min,
                summary.max,
                summary.mean,
                summary.variance**0.5,
                non_finite_count(summary),
            )
        self.series.update((f"{watch.name} {name}", value) for name, value in zip(_STATISTICS, values))

    def _is_hit(self, each: Instrument, run: pb.Run, loss: float | None, look: Look) -> bool:
        if each.kind == _Kind.BREAK_STEP:
            # Its step may have passed while the request was on its way.
            is_tried = run.step >= each.step and not each.hits
        elif each.program:
            return self._holds(each, run, loss, look)
        else:
            capture = look()
            is_tried = capture is not None and any(node.name == each.name for node in capture.graph.nodes)
            if is_tried:
                each.failure = ""
            else:
                self._note_absence(each, each.name, look)
        each.runs += is_tried
        return is_tried

    def _holds(self, condition: Instrument, run: pb.Run, loss: float | None, look: Look) -> bool:
        assert condition.program
        tensors = {}
        for name in condition.program.tensors:
            try:
                tensors[name] = self._finder.find(name, look)
            except Refusal:
                self._note_absence(condition, name, look)
                return False
        condition.runs += 1
        names = {"step": run.step, "loss": None if loss is None else np.float64(loss)}
        try:
            holds, condition.failure = condition.program.holds(names, tensors.__getitem__), ""
        except Refusal as refusal:
            # It counts as true, or its user would wait for a stop that cannot come.
            holds, condition.failure = True, str(refusal)
        return holds

    @staticmethod
    def _note_absence(each: Instrument, name: str, look: Look) -> None:
        """A name that was given before any step had been traced may be misspelt."""
        if each.runs or each.failure:
            return
        capture = look()
        known = [tensor.name for tensor in capture.tensors] if capture else []
        each.failure = f"no step has computed {name:.200} yet{suggestion(name, known)}"
        warn(f"{'watch' if each.kind == _Kind.WATCH else 'breakpoint'} {each.id}: {each.failure}")

    # --- Stops

    def report(self, stop: pb.Stop) -> set[str]:
        """Completes any stop, which ends a search. Returns the names of the tensors that matched."""
        search, hit = self._search, self._hit
        self._search, self._hit, self._run = None, [], stop.run
        stop.breakpoints.extend(each.describe() for each in hit if stop.computed)
        if search and search.untested is not None:
            stop.untested.CopyFrom(search.untested)
        if search is None or stop.reason != pb.Stop.FILTER:
            return set()
        stop.filter = search.filter
        return search.matches

    def give_up(self, stop: pb.Stop) -> bool:
        """At a stop's deadline. Returns whether the list has changed."""
        self._rack.remove(each.id for each in stop.breakpoints)
        for each in stop.breakpoints:
            say(f"Removed breakpoint {each.id}, since nobody came to it.")
        return bool(stop.breakpoints)
