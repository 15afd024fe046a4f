"""The filters, breakpoints and watches that a job holds. docs/protocol.md tells what each does."""

from trainstop.probe.instruments.lookout import Instruments

__all__ = ["Instruments"]
