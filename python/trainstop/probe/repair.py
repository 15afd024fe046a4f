"""Changes to a job. A person's and a policy's all pass through `change`, which also journals them."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Callable, NamedTuple

import numpy as np

from trainstop.output import say
from trainstop.probe import dtypes, rescue, script
from trainstop.probe.job import CLIP_NORM, LEARNING_RATE
from trainstop.probe.refusal import Refusal, Status, suggestion
from trainstop.wire import pb

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from trainstop.probe.state import State

_SETTINGS = (pb.Change.SET, pb.Change.SCALE_RATE, pb.Change.CLIP)
_LEAVE_RUN_ALONE = (pb.Change.CHECKPOINT, pb.Change.EVALUATE, pb.Change.EDIT)


class _Range(NamedTuple):
    holds: Callable[[float], bool]
    words: str


_NOT_NEGATIVE = _Range(lambda number: number >= 0, "0 or more")
_FRACTION = _Range(lambda number: 0 <= number < 1, "at least 0 and below 1")
_RANGES = {
    **dict.fromkeys((LEARNING_RATE, CLIP_NORM, "momentum", "epsilon", "eps", "weight_decay"), _NOT_NEGATIVE),
    **dict.fromkeys(("beta1", "beta2", "alpha"), _FRACTION),
}


def list_hyperparameters(state: State) -> pb.ProbeMessage:
    values = [pb.Score(name=name, value=value) for name, value in _hyperparameters(state).items()]
    return pb.ProbeMessage(hyperparameters=pb.Hyperparameters(values=values))


def serve_between_runs(state: State, request: pb.ServerMessage) -> pb.ProbeMessage:
    """A request that came while the job was running."""
    if request.HasField("list_hyperparameters"):
        return list_hyperparameters(state)
    return pb.ProbeMessage(applied=apply(state, request.apply, stop=None, value=None))


def apply(state: State, request: pb.Apply, stop: pb.Stop | None, value: NDArray[Any] | None) -> pb.Applied:
    _check_moment(request, stop)
    applied = pb.Applied(change=request.change, step=state.run.step)
    if request.is_trial:
        _check(state, applied.change, value)
        if applied.change.name in script.settables():
            raise Refusal(
                Status.UNSUPPORTED,
                f"{applied.change.name} is the script's own, and the held step has read it already. Use set",
            )
        applied.trial.CopyFrom(state.job.trial(applied.change, value))
    else:
        applied.note = change(state, applied.change, value)
    return applied


def change(state: State, wanted: pb.Change, value: NDArray[Any] | None = None) -> str:
    """Completes `wanted`, and returns a note. A run that it bears on is left outdated, or dropped."""
    run, job, kind = state.run, state.job, wanted.kind
    _check(state, wanted, value)
    if run.injections and kind in (*_SETTINGS, pb.Change.ASSIGN, pb.Change.SKIP_RECORDS):
        raise Refusal(
            Status.STATE,
            f"step {run.step} would be computed again, and lose what was injected into it. "
            "Type run or skip first, or withdraw that in the stepper",
        )
    step, before, after, note = run.step, None, None, ""
    if kind in _SETTINGS and wanted.name in script.settables():
        script.set_value(wanted.name, wanted.after)
    elif kind in _SETTINGS:
        job.set_hyperparameter(wanted.name, wanted.after)
        run.is_outdated = True
    elif kind == pb.Change.ASSIGN and value is not None:
        before = job.variable(wanted.name).summarize()
        job.assign(wanted.name, value)
        after = job.variable(wanted.name).summarize()
        run.is_outdated = True
    elif kind == pb.Change.SKIP_RECORDS:
        note = _skip_records(state, wanted)
    elif kind in (pb.Change.SKIP, pb.Change.SKIP_STEPS):
        _skip(state, wanted)
    elif kind == pb.Change.REWIND:
        note = _rewind(state, wanted)
    elif kind == pb.Change.CHECKPOINT:
        saved = rescue.save(state)
        wanted.name, note = saved.path, saved.advice
    state.journal.add_change(step, wanted, before, after)
    if note:
        say(note)
    return note


def _skip(state: State, wanted: pb.Change) -> None:
    run, steps = state.run, range(wanted.first_step, wanted.last_step + 1)
    # After a rewind a step of the same number has another batch, so a plain skip does not outlast its run.
    if wanted.kind == pb.Change.SKIP_STEPS or run.check is None:
        state.skipped_ranges.append(steps)
    if run.check is not None and run.step in steps:
        state.skipped_bad_steps += run.damage is not None
        run.is_dropped = run.is_outdated = True


def _skip_records(state: State, wanted: pb.Change) -> str:
    """The script has made the held batch already, so a step that they have spoilt is dropped whole."""
    run = state.run
    state.job.skip_records(wanted.records)
    blamed = {origin.number for origin in run.incident.records} if run.incident else set()
    if run.is_dropped or run.damage is None or blamed.isdisjoint(name.number for name in wanted.records):
        return ""
    change(state, pb.Change(kind=pb.Change.SKIP, who=wanted.who, why=wanted.why))
    return f"Step {run.step} is skipped, since the script has made its batch already."


def _rewind(state: State, wanted: pb.Change) -> str:
    run, asked = state.run, wanted.first_step
    wanted.first_step, wanted.last_step = state.job.rewind(asked), run.step - 1
    run.is_outdated = True
    if run.check is None:
        run.step = wanted.first_step
    else:
        run.is_dropped, run.rewound_to = True, wanted.first_step
    nearest = f"The nearest snapshot to step {asked} was of step {wanted.first_step}. "
    return (
        f"{'' if wanted.first_step == asked else nearest}The weights, buffers and optimiser are restored. "
        "The script's loop and its data go on from where they are."
    )


def _check_moment(request: pb.Apply, stop: pb.Stop | None) -> None:
    if not request.HasField("change"):
        raise Refusal(Status.INVALID, "the request names no change")
    if request.stop_id and (stop is None or stop.id != request.stop_id):
        raise Refusal(Status.STATE, f"the job has left stop {request.stop_id}. Look again")
    if stop is not None and stop.parting:
        raise Refusal(Status.STATE, "the job is ending")
    if stop is not None and stop.HasField("stepper") and request.change.kind not in _LEAVE_RUN_ALONE:
        raise Refusal(Status.STATE, "the run is open in the stepper. Type exit_stepper first")
    if request.is_trial and not (stop is not None and stop.computed):
        raise Refusal(Status.STATE, "there is no held training step to try it on. Type run until one is held")


def _check(state: State, wanted: pb.Change, value: NDArray[Any] | None) -> None:
    kind = wanted.kind
    if kind in _SETTINGS:
        _check_setting(state, wanted)
    elif kind == pb.Change.ASSIGN:
        _check_assignment(state, wanted.name, value)
    elif kind == pb.Change.SKIP:
        wanted.first_step = wanted.last_step = state.run.step
    elif kind in (pb.Change.SKIP_STEPS, pb.Change.REWIND):
        _check_steps(state, wanted)
    elif kind == pb.Change.SKIP_RECORDS:
        if not wanted.records:
            raise Refusal(Status.INVALID, "no record was named to skip")
    elif kind == pb.Change.EVALUATE:
        raise Refusal(
            Status.UNSUPPORTED,
            "the script owns its evaluation, so none can be started. Type checkpoint, and evaluate that",
        )
    elif kind not in _LEAVE_RUN_ALONE:
        raise Refusal(Status.UNSUPPORTED, "this job's probe does not know that change. Update it")


def _hyperparameters(state: State) -> dict[str, float]:
    return {**state.job.hyperparameters(), **script.settables()}


def _check_setting(state: State, wanted: pb.Change) -> None:
    known, number = _hyperparameters(state), wanted.number
    name = {pb.Change.SCALE_RATE: LEARNING_RATE, pb.Change.CLIP: CLIP_NORM}.get(wanted.kind, wanted.name)
    if name not in known:
        way_out = suggestion(name, known) or ". Type set to list them"
        raise Refusal(Status.NOT_FOUND, f'the job has no hyperparameter "{name[:100]}"{way_out}')
    if wanted.kind == pb.Change.SCALE_RATE:
        if not number > 0:
            raise Refusal(Status.RANGE, f"the factor must be above 0, not {number:g}")
        number *= known[name]
    if not math.isfinite(number):
        raise Refusal(Status.RANGE, f"{name} must be a finite number, not {number:g}")
    allowed = None if name in script.settables() else _RANGES.get(name.rpartition("/")[2])
    if allowed and not allowed.holds(number):
        raise Refusal(Status.RANGE, f"{name} must be {allowed.words}, not {number:g}")
    wanted.name, wanted.before, wanted.after = name, known[name], number


def _check_assignment(state: State, name: str, value: NDArray[Any] | None) -> None:
    variable = state.job.variable(name)
    dtype = dtypes.NAMES[variable.dtype]
    given_as = "float32" if variable.dtype == dtypes.BFLOAT16 else dtype
    if value is None or value.shape != variable.shape or value.dtype.name != given_as:
        raise Refusal(Status.INVALID, f"{name} needs a value that is {dtype} {variable.shape}")
    if not np.isfinite(value).all():
        raise Refusal(
            Status.RANGE,
            f"the value for {name} holds NaN or Inf, which would reach the checkpoints. "
            "Replace those with np.where and np.isfinite",
        )


def _check_steps(state: State, wanted: pb.Change) -> None:
    first, last, now = wanted.first_step, wanted.last_step, state.run.step
    if wanted.kind == pb.Change.SKIP_STEPS and first > last:
        raise Refusal(Status.RANGE, f"the steps {first}-{last} run backwards. Swap the two")
    if first < 0:
        raise Refusal(Status.RANGE, f"there is no step {first}: they count from 0")
    if wanted.kind == pb.Change.REWIND and first > now:
        raise Refusal(Status.RANGE, f"step {first} lies ahead: the job is at step {now}")
