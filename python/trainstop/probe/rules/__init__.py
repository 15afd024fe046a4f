"""Watches a job for trouble that is finite, as docs/policies.md tells. It changes no bits.

judge.py     the order of work        record.py, sampler.py     what is measured
book.py      which rules there are    trends.py, layers.py      what the built-in ones make of it
watchdog.py  the stalled job          detectors.py              their arithmetic
"""

from trainstop.probe.rules.book import BUILT_IN_NAMES, Finding
from trainstop.probe.rules.judge import Rules
from trainstop.probe.rules.record import History
from trainstop.probe.rules.sampler import Sampler

__all__ = ["BUILT_IN_NAMES", "Finding", "History", "Rules", "Sampler"]
