"""The job's way to look at a step: traced live when that was asked for beforehand, and else replayed."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Iterator

from trainstop.probe.refusal import Refusal, Status
from trainstop.pytorch import private
from trainstop.pytorch.ranks.collectives import Gate
from trainstop.pytorch.trace.adoption import adopt, require_faithful
from trainstop.pytorch.trace.graph import Variable, capture_of
from trainstop.pytorch.trace.model import Trace
from trainstop.pytorch.trace.names import Directory, path_of
from trainstop.pytorch.trace.replay import trace_replay
from trainstop.pytorch.trace.stepper import TraceStepper
from trainstop.pytorch.trace.tracer import Tracer
from trainstop.shield import shielded

if TYPE_CHECKING:
    from trainstop.probe.capture import Capture
    from trainstop.probe.ranks import Ranks
    from trainstop.pytorch.guard.held import HeldStep
    from trainstop.pytorch.guard.registry import Registry
    from trainstop.pytorch.tape import Tape
    from trainstop.pytorch.trace.builder import Injections


class Inspector:
    """The guard calls `begin_step`, `end_step` and `forget` in turn. They do nothing while nobody looks."""

    def __init__(self, tape: Tape, registry: Registry) -> None:
        self.is_observing = False  # whether to trace the coming steps live
        self.ranks: Ranks | None = None
        self._tape = tape
        self._registry = registry
        self._tracer: Tracer | None = None
        self._live: Trace | None = None
        self._replayed: Trace | None = None
        self._injections: Injections = {}
        self._is_faithful = False

    # --- The course of a step

    def begin_step(self) -> None:
        if self.is_observing and self._tracer is None and not private.missing("trace"):
            with shielded("tracing a step", "Steps will be replayed to be looked at"):
                tracer = Tracer()
                tracer.start()
                self._tracer = tracer

    def end_step(self) -> None:
        """Its gradients are ready, and the guard has yet to touch them."""
        tracer, self._tracer = self._tracer, None
        if tracer is not None:
            with shielded("tracing a step", "Steps will be replayed to be looked at"):
                tracer.stop()
                self._live = tracer.finish(self._directory())

    def forget(self) -> None:
        self._live = self._replayed = None
        self._injections = {}
        self._is_faithful = False

    # --- Looking

    def replayed(self) -> Trace:
        """The held step. Its `failure` says if it is cut short."""
        if self._replayed is None:
            self._replayed = self._replay(self._injections)
        return self._replayed

    def trace(self, *, is_incident: bool) -> Trace:
        """An incident shows the replay that its explanation names."""
        live = self._live
        is_usable = live is not None and live.ops and not (live.failure or is_incident)
        return live if live and is_usable else self.replayed()

    def capture_step(self, *, is_incident: bool) -> Capture:
        trace = self.trace(is_incident=is_incident)
        if not trace.ops:
            raise Refusal(
                Status.UNSUPPORTED, f"this step cannot be traced: {trace.failure or 'it ran no ops'}"
            )
        return capture_of(trace, self._variables())

    def capture_variables(self) -> Capture:
        return capture_of(Trace(), self._variables())

    # --- Changing

    def open_stepper(self, held: HeldStep) -> TraceStepper:
        trace = self.replayed()
        if trace.failure or not trace.ops:
            raise Refusal(
                Status.UNSUPPORTED, f"this step cannot be replayed: {trace.failure or 'it ran no ops'}"
            )

        def recompute(injections: Injections) -> Trace:
            self.before_change(held)
            return self._replay(injections)

        def commit(changed: Trace, injections: Injections) -> None:
            self._adopt(changed, held)
            self._injections = injections

        return TraceStepper(trace, self._variables(), self._injections, recompute, commit)

    def before_change(self, held: HeldStep) -> None:
        """Refuses unless `recompute` could be trusted. Call it while the step is still as it ran."""
        if not self._is_faithful:
            require_faithful(self.replayed(), held)
            self._is_faithful = True

    def recompute(self, held: HeldStep) -> None:
        """Gives the step the gradients, buffers and losses that follow from the variables as they are now."""
        self._adopt(self._replay(self._injections), held)

    @contextlib.contextmanager
    def unchanged(self) -> Iterator[None]:
        """For a change that is taken back: the step keeps the traces that it has."""
        live, replayed = self._live, self._replayed
        try:
            yield
        finally:
            self._live, self._replayed = live, replayed

    def _adopt(self, trace: Trace, held: HeldStep) -> None:
        with private.unobserved():
            adopt(trace, held)
        trace.difference = ""  # It is the step now.
        self._live, self._replayed = None, trace

    def _replay(self, injections: Injections) -> Trace:
        missing = private.missing("trace")
        if missing:
            return Trace(failure=f"this release of PyTorch lacks {', '.join(missing)}")
        if self.ranks is None:
            return trace_replay(self._tape, self._directory(), injections)
        if self.ranks.bad_rank is None:
            return Trace(failure="with several ranks, only a bad step is replayed")
        gate = Gate(self.ranks)
        try:
            with gate:
                return trace_replay(self._tape, self._directory(), injections)
        finally:
            gate.finish()

    def _directory(self) -> Directory:
        registry = self._registry
        return Directory(registry.named_modules(), registry.named_parameters(), registry.named_buffers())

    def _variables(self) -> list[Variable]:
        registry = self._registry
        groups = {
            "Parameter": registry.named_parameters(),
            "Buffer": registry.named_buffers(),
            "Slot": registry.named_slots(),
        }
        return [
            Variable(path_of(name), tensor, kind) for kind, named in groups.items() for name, tensor in named
        ]
