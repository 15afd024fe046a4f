"""Holds the job at a stop, and serves requests until one ends it. Every pause passes through `hold`."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from trainstop.output import say
from trainstop.probe import dtypes, repair
from trainstop.probe.desk import Presence, Wish, done
from trainstop.probe.refusal import Refusal, Status
from trainstop.probe.run import DROP_RUN, KEEP_RUN_OPEN, Orders
from trainstop.probe.scan import scan
from trainstop.probe.upload import Upload, not_whole
from trainstop.wire import pb

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from trainstop.probe.state import State
    from trainstop.probe.view import View

TRAINS_ON = "trains on"
MAX_CHUNK_BYTES = 1 << 20
PARTING_SECONDS = 1.3
LONGEST_SLEEP = 0.1  # between looks at whether a signal has come


@dataclass(frozen=True)
class Release:
    """How somebody ended a stop. `State.orders` says how the job goes on."""

    resume: pb.Resume | None = None  # None if a change or a signal ended it
    injection: Injection | None = None


@dataclass(frozen=True)
class Injection:
    name: str
    target: pb.Tensor
    value: NDArray[Any]


def hold(state: State, view: View, seconds: float = 0) -> Release | None:
    """For so many seconds, or else the job's usual time. Returns None at the deadline."""
    stop, timeout = view.stop, seconds or state.options.pause_timeout
    state.orders = Orders()
    view = replace(view, matched=state.instruments.report(stop))
    stop.extension = 0 if math.isinf(timeout) else timeout
    if not stop.HasField("stepper"):
        _announce(state, stop, timeout)
    release = _Hold(state, view, timeout).attend()
    if release is None:
        say("The pause has reached its deadline.")
        if state.instruments.give_up(stop):
            state.desk.send_instruments()
    return release


def part(state: State, view: View) -> None:
    """Lets the server copy the stop of a job that is ending."""
    if state.desk.presence() is Presence.ATTACHED:
        view.stop.parting = True
        _Hold(state, view, PARTING_SECONDS).attend()


def _announce(state: State, stop: pb.Stop, timeout: float) -> None:
    """Whoever reads only the job's log must learn why it has gone quiet, and for how long."""
    line = f"Paused {'in' if stop.computed else 'before'} step {stop.run.step}."
    presence = state.desk.presence()
    if presence is Presence.NONE:
        line += " There is no server to resume it (TRAINSTOP_URL)."
    elif presence is not Presence.ATTACHED:
        line += " Waiting for the server."
    if math.isinf(timeout):
        say(f"{line} The pause has no deadline.")
    else:
        span = f"{timeout:.4g} s" if timeout < 120 else f"{timeout / 60:.4g} minutes"
        say(f"{line} Left alone for {span}, the job {stop.outlook or TRAINS_ON}.")


class _Hold:
    def __init__(self, state: State, view: View, timeout: float) -> None:
        self._state = state
        self._view = view
        self._timeout = timeout
        self._deadline = time.monotonic() + timeout
        self._upload: Upload | None = None
        self._release: Release | None = None

    def attend(self) -> Release | None:
        state, desk = self._state, self._state.desk
        state.stop_count = self._view.stop.id
        state.rules.rest(True)
        try:
            with state.termination.while_held():
                desk.hold(self._view, self._deadline)
                self._serve_until_released()
        finally:
            desk.release()
            state.rules.rest(False)
        return self._release

    def _serve_until_released(self) -> None:
        state = self._state
        while self._release is None:
            left = self._deadline - time.monotonic()
            if state.termination.is_asked or state.desk.wish is Wish.END:
                state.termination.is_fatal = True  # A held script cannot end in its own way.
                state.orders = Orders(pb.Resume.END)
                self._release = Release()
            elif left <= 0:
                return
            else:
                state.desk.serve_next(self._answer, min(left, LONGEST_SLEEP))

    def _answer(self, request: pb.ServerMessage) -> pb.ProbeMessage:
        state, view, kind = self._state, self._view, request.WhichOneof("body")
        if kind == "read":
            return pb.ProbeMessage(chunk=self._read(request.read))
        if kind == "summarize":
            return pb.ProbeMessage(summary=view.window(request.summarize.slice).summarize())
        if kind == "scan":
            return pb.ProbeMessage(scanned=scan(view.window(request.scan.slice), request.scan))
        if kind == "explain":
            return pb.ProbeMessage(explained=view.explain(request.explain))
        if kind == "test_filter":
            view.check_id(request.test_filter.stop_id)
            return state.instruments.handle(request, view.capture)
        if kind == "list_hyperparameters":
            return repair.list_hyperparameters(state)
        if kind == "apply":
            return pb.ProbeMessage(applied=self._apply(request.apply))
        if kind == "extend":
            view.check_id(request.extend.stop_id)
            self._deadline = time.monotonic() + self._timeout
            state.desk.extend(self._deadline)
        elif kind == "write":
            self._write(request.write)
        elif kind == "resume":
            self._resume(request.resume)
        return done()  # also to a Pause

    def _read(self, read: pb.Read) -> pb.Chunk:
        window = self._view.window(read.slice)
        most = MAX_CHUNK_BYTES // dtypes.item_size(window.values.dtype)
        if read.count > most:
            name = self._view.tensors[read.slice.tensor].name
            raise Refusal(Status.LIMIT, f"one read takes at most {most} elements of {name}, not {read.count}")
        return pb.Chunk(data=window.read_bytes(read.first, read.count))

    def _write(self, write: pb.Write) -> None:
        self._view.check_id(write.stop_id)
        if not write.is_assignment:
            self._need_stepper()
        if write.offset == 0:
            self._upload = Upload(
                write.value_id, *self._view.find_output(write.tensor.node, write.tensor.output)
            )
        self._uploaded().add(write)

    def _uploaded(self) -> Upload:
        if self._upload is None:
            raise not_whole()
        return self._upload

    def _need_stepper(self) -> None:
        if not self._view.stop.HasField("stepper"):
            raise Refusal(Status.STATE, "the job is not in the stepper. Type invoke_stepper first")

    def _apply(self, apply: pb.Apply) -> pb.Applied:
        state, stop, run = self._state, self._view.stop, self._state.run
        is_assignment = apply.change.kind == pb.Change.ASSIGN
        applied = repair.apply(
            state, apply, stop, self._uploaded().value(apply.change.value_id) if is_assignment else None
        )
        if run.is_outdated:
            # It stops again where it was, or as near as it can.
            stays_in_run = stop.computed and not run.is_dropped
            state.orders = Orders(pb.Resume.WATCH, runs=1) if stays_in_run else Orders(pb.Resume.UNWATCHED)
            applied.left_stop = stop.id
            self._release = Release()
        return applied

    def _resume(self, resume: pb.Resume) -> None:
        state, view = self._state, self._view
        view.check_id(resume.stop_id)
        _check_resume(resume, view.stop)
        injection = None
        if resume.mode in (pb.Resume.INJECT, pb.Resume.FINISH):
            self._need_stepper()
        if resume.mode == pb.Resume.INJECT:
            upload = self._uploaded()
            injection = Injection(upload.name, upload.target, upload.value(resume.injection.value_id))
        if resume.mode == pb.Resume.FILTER:
            state.instruments.begin_search(resume, view.capture.graph)
        if resume.mode == pb.Resume.SKIP:
            repair.change(state, pb.Change(kind=pb.Change.SKIP, who=resume.client))
        if resume.mode == pb.Resume.END and not view.stop.parting:
            state.journal.add_stop(state.run.step, resume.client)
        state.orders = Orders.of(resume, view.capture.graph)
        self._release = Release(resume, injection)


def _check_resume(resume: pb.Resume, stop: pb.Stop) -> None:
    mode, step = resume.mode, stop.run.step
    is_counted = mode in (pb.Resume.WATCH, pb.Resume.UNWATCHED)
    commits = is_counted or mode in (pb.Resume.CONTINUE, pb.Resume.FILTER)
    if not commits and mode not in (*DROP_RUN, *KEEP_RUN_OPEN):
        raise Refusal(Status.UNSUPPORTED, "this job's probe does not know that way to go on. Update it")
    if stop.parting and mode != pb.Resume.END:
        raise Refusal(Status.STATE, "the job is ending")
    if is_counted and resume.runs == 0:
        raise Refusal(Status.RANGE, "the number of runs must be 1 or more")
    if mode == pb.Resume.SKIP and not stop.computed:
        raise Refusal(
            Status.STATE, f"there is no step to skip: step {step} has not been computed. Type run to go on"
        )
    if commits and stop.HasField("incident"):
        raise Refusal(
            Status.STATE,
            f"step {step} is an incident, so it cannot commit. Type skip to drop the step and keep the "
            "weights, repair it with set, clip, assign or rewind, or type stop to end the job",
        )
    count = len(stop.stepper.steps)
    if mode == pb.Resume.STEP and stop.HasField("stepper") and not -1 <= resume.position <= count:
        raise Refusal(Status.RANGE, f"there is no position {resume.position}: the run computes {count} nodes")
