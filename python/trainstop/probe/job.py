"""What a framework gives to run control. Every method is called on the thread that trains.

A method refuses with `Refusal`, whose message the user reads. Any other exception is a fault in the probe.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Mapping, NamedTuple, Protocol, Sequence

from trainstop.probe.refusal import Refusal, Status

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from trainstop.probe.capture import Capture, Values
    from trainstop.probe.ranks import Ranks
    from trainstop.probe.rules import Sampler
    from trainstop.wire import pb

LEARNING_RATE = "learning_rate"
CLIP_NORM = "clip_norm"

RESCUE_FOLDER = "trainstop-rescue"  # for the checkpoints and journals of a job with no folder of its own


class Vitals(NamedTuple):
    """What is known of every step. What was not measured is None."""

    loss: float | None
    gradient_norm: float | None = None  # before clipping
    learning_rate: float | None = None


class PastStep(NamedTuple):
    step: int
    time: float  # seconds since 1970
    vitals: Vitals


class Check(NamedTuple):
    """The guard's word on the held step."""

    vitals: Vitals
    damage: str | None  # the name of what is not finite, or None if the step can commit


@dataclass(frozen=True)
class Saved:
    path: str
    advice: str  # how to resume from it, in whole sentences


class Stepper(Protocol):
    """The held step, open op by op. It starts at position 0. Run control journals the injections."""

    def look(self) -> tuple[Capture, pb.Stepper]:
        """Where it stands, and what the last move did. Injected tensors have `injected` set.

        Run control fills in `withdrawn`, `injected` and `problem`."""

    def go(self, position: int) -> None:
        """Going back over a node withdraws an injection into it. -1 goes to 0 and withdraws them all."""

    def inject(self, node: int, output: int, value: NDArray[Any]) -> None:
        """`value` has the tensor's shape and dtype, but for bfloat16, which comes as float32."""

    def finish(self) -> None:
        """Computes the rest, and leaves the step held with the injections in force. `Job.recheck` follows."""

    def close(self) -> None:
        """Leaves the held step as it was before the stepper opened. Not called after `finish`."""


def _lacks(ability: str) -> Refusal:
    return Refusal(Status.UNSUPPORTED, f"this job's probe cannot {ability}")


class Job:
    """A framework overrides what it can do. The rest is refused in plain words."""

    framework = ""  # as in Hello
    capabilities: Sequence[str] = ()  # those among "step", "snapshots", "records" and "explain" that it has
    sampler: Sampler | None = None  # of layers, for the rules and the heatmap
    ranks: Ranks | None = None  # if it is one of several. `Probe.heed_ranks` must follow a later change

    # --- Looking

    def capture_variables(self) -> Capture:
        """For a stop before a run, and for a held step that cannot be captured."""
        raise _lacks("list its variables")

    def capture_step(self) -> Capture:
        """The held step. Run control keeps the result until the step changes or ends."""
        raise _lacks("list the tensors of a step")

    def explain(self, step: int, history: Sequence[PastStep]) -> pb.Incident:
        """Of the held step, which is bad. `history` has up to 1,024 steps, and ends with this one.

        It follows `capture_step`, even one that failed."""
        raise _lacks("trace a fault")

    def observe(self, wanted: bool) -> None:
        """Whether `capture_step` will be wanted of the coming run. It is told only of a change."""

    def open_stepper(self) -> Stepper:
        raise _lacks("step through a run")

    # --- Changing. A step may be held, or not

    def recheck(self) -> Check:
        """Judges the held step after a change or the stepper. If need be, it first computes it again."""
        raise _lacks("check a step again")

    def hyperparameters(self) -> Mapping[str, float]:
        """With LEARNING_RATE, and CLIP_NORM (0 for no limit) if it can clip."""
        return {}

    def set_hyperparameter(self, name: str, value: float) -> None:
        """`name` is one of `hyperparameters`. The value is finite, and in range if the name is usual."""
        raise _lacks("change a hyperparameter")

    def variable(self, name: str) -> Values:
        """The variable or slot that a node of this name stands for."""
        raise _lacks("assign to a variable")

    def assign(self, name: str, value: NDArray[Any]) -> None:
        """`value` is finite, and has the variable's shape and dtype. bfloat16 comes as float32."""
        raise _lacks("assign to a variable")

    def skip_records(self, records: Sequence[pb.RecordName]) -> None:
        """Completes the names in place, and leaves those records out of later batches."""
        raise _lacks("leave records out of its batches. Type skip to drop the whole step")

    def trial(self, change: pb.Change, value: NDArray[Any] | None) -> pb.Trial:
        """Computes the held step with the change, and takes it back. A setting has `name` and `after`."""
        raise _lacks("try a change")

    # --- State

    def keep_snapshot(self, step: int, is_idle: bool = False) -> None:
        """Called before every run, so it must be quick when no snapshot is due. A pause has time to spare."""

    def rewind(self, step: int) -> int:
        """Restores the state from before that step, or the nearest that it has, and returns which.

        A held step is then dropped: `Probe.decide` returns SKIP."""
        raise _lacks("rewind")

    def save(self, step: int) -> Saved:
        """Saves the state from before the step, and deletes no earlier checkpoint."""
        raise _lacks("save a checkpoint")

    def folder(self) -> str | None:
        """Where the job keeps its output, if that is known. Bundles and the journal go there."""
        return None
