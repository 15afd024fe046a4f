"""What a framework measures for the rules, now and then."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Collection, Hashable, NamedTuple, Protocol, Sequence

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class VariableSample(NamedTuple):
    """Of one trained variable. A large one's RMS and update ratio are estimates."""

    name: str
    shape: tuple[int, ...]
    weight_rms: float
    gradient_norm: float | None  # None if the step gave it no gradient
    update_ratio: float  # the norm of the step's change over that of the weights; NaN if it has not committed
    checksum: float | None = None  # of all its bits after the step, if that was asked for

    @property
    def gradient_rms(self) -> float:
        return (self.gradient_norm or 0.0) / math.sqrt(max(math.prod(self.shape), 1))


class UnitSample(NamedTuple):
    """What a ReLU, tanh or sigmoid gave in one step."""

    name: str
    active: NDArray[np.bool_] | None  # of a ReLU: whether each unit gave more than 0
    saturated_share: float = 0.0  # of any other's outputs


class Measurement(Protocol):
    """Begun before a commit, and read after the next step's synchronisation, so it needs none itself."""

    def finish(self, checksummed: Collection[str]) -> None:
        """After the commit."""

    def read(self) -> Sequence[VariableSample]:
        """From the input to the output. Only a step that has gone wrong reads its own."""


class Sampler:
    """This one measures nothing, and the rules then judge only the loss and the gradient norm."""

    wants_units = False  # the rules set it for the steps whose activations are to be sampled

    def trainee(self) -> Hashable:
        """Stands for the optimiser of the held step. The steps of each are judged apart."""
        return None

    def measure(self) -> Measurement | None:
        """Of the held step."""
        return None

    def take_units(self) -> Sequence[UnitSample]:
        """Those of the held step."""
        return ()
