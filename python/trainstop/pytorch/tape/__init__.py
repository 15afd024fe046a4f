"""A light record of each training step, from which the step can be run again when it has gone wrong."""

from trainstop.pytorch.tape.entry import Loss
from trainstop.pytorch.tape.modules import BufferCopy
from trainstop.pytorch.tape.replay import Observer, Replay
from trainstop.pytorch.tape.tape import Tape

__all__ = ["BufferCopy", "Loss", "Observer", "Replay", "Tape"]
