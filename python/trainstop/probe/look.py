"""Makes what a stop shows. A job that cannot show everything shows less, and is held all the same."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from trainstop.output import warn
from trainstop.probe.capture import Capture
from trainstop.probe.refusal import reason_of
from trainstop.probe.report import write_report
from trainstop.probe.sentences import sentence
from trainstop.probe.view import View
from trainstop.wire import pb

if TYPE_CHECKING:
    from trainstop.probe.capture import CapturedTensor
    from trainstop.probe.run import Orders
    from trainstop.probe.state import State

_ALWAYS_READABLE = (pb.ROLE_FEED, pb.ROLE_VARIABLE, pb.ROLE_SLOT, pb.ROLE_HYPERPARAMETER)


class Catalog:
    """What is known of the job's graph between stops."""

    def __init__(self) -> None:
        self._graph = pb.Graph()
        self._step: Capture | None = None

    def number(self, graph: pb.Graph) -> None:
        """Gives it a new id only if it differs from the last, so that the server is not sent it again."""
        graph.id = self._graph.id
        if graph.id == 0 or graph != self._graph:
            graph.id += 1
        self._graph = graph

    def note_step(self, capture: Capture) -> None:
        self._step = replace(
            capture, explain=None, tensors=[replace(tensor, values=None) for tensor in capture.tensors]
        )

    def latest_step(self) -> Capture | None:
        """Without its values, which would hold on to the step's memory."""
        return self._step


def capture_step(state: State) -> Capture:
    run = state.run
    if run.capture is None:
        try:
            run.capture = state.job.capture_step()
            state.catalog.note_step(run.capture)
        except Exception as error:
            warn(f"only the variables of step {run.step} can be shown: {reason_of(error)}")
            run.capture = capture_variables(state)
    return run.capture


def capture_variables(state: State) -> Capture:
    try:
        return state.job.capture_variables()
    except Exception as error:
        warn(f"the variables cannot be shown: {reason_of(error)}")
        return Capture(pb.Graph(), [])


def explain(state: State) -> pb.Incident:
    """Of the step in progress, which is bad."""
    run = state.run
    if run.incident is None:
        capture_step(state)
        try:
            run.incident = state.job.explain(run.step, list(state.history))
        except Exception as error:
            run.incident = _untraced(run.step, run.damage or "the step", reason_of(error))
            run.incident.rank = state.job.ranks.rank if state.job.ranks else 0
        if state.options.report and not state.has_reported:
            state.has_reported = True
            write_report(state.options.report, run.incident, state.job.ranks)
    return run.incident


def _untraced(step: int, damage: str, obstacle: str) -> pb.Incident:
    heading = sentence("held_intact", step=step)
    cause = sentence("untraced", damage=damage, obstacle=obstacle)
    explanation = pb.Explanation(kind="untraced", heading=heading, cause=cause)
    return pb.Incident(step=step, weights_intact=True, summary=f"{heading} {cause}", explanation=explanation)


def view_of_run(state: State, reason: int) -> View:
    """The run as it stands, with its incident if it is bad."""
    run, orders = state.run, state.orders
    capture = capture_variables(state) if run.check is None else capture_step(state)
    view = view_of(state, reason, capture)
    if run.damage is not None:
        view.stop.incident.CopyFrom(explain(state))
    elif run.check is not None and orders.mode == pb.Resume.WATCH and orders.runs == 0:
        view.stop.profiled = orders.profiles
        if orders.ignored_nodes or orders.ignored_dtypes:
            return _narrowed(view, orders)
    return view


def view_of(state: State, reason: int, capture: Capture) -> View:
    run = state.run
    state.catalog.number(capture.graph)
    loss = capture.loss
    if loss is None and run.check and run.check.vitals.loss is not None and reason != pb.Stop.STEPPER:
        loss = pb.Score(value=run.check.vitals.loss)
    stop = pb.Stop(
        id=state.stop_count + 1,
        reason=reason,
        graph_id=capture.graph.id,
        run=pb.Run(
            number=run.number, step=run.step, is_training=True, fetches=capture.fetches, feeds=capture.feeds
        ),
        computed=run.check is not None,
        loss=loss,
        origins=capture.origins,
    )
    return View(stop, capture)


def _narrowed(view: View, orders: Orders) -> View:
    nodes = view.capture.graph.nodes

    def is_ignored(tensor: CapturedTensor) -> bool:
        return nodes[tensor.node].name in orders.ignored_nodes or bool(
            orders.ignored_dtypes >> tensor.dtype & 1
        )

    listed = [t for t in view.tensors if not is_ignored(t) or nodes[t.node].role in _ALWAYS_READABLE]
    view.stop.narrowed = True
    unwatched = {tensor.name for tensor in listed if is_ignored(tensor)}
    return View(view.stop, replace(view.capture, tensors=listed), unwatched=unwatched)
