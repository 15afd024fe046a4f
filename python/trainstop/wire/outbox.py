"""Messages that wait to be sent, and records that wait to be acknowledged. It has no lock of its own."""

from __future__ import annotations

import collections
import dataclasses

from trainstop.wire import pb

RECORDS = frozenset({"metrics", "evaluation", "skipped", "journal", "warning", "goodbye"})
MAX_MESSAGE = 32 << 20
KEPT_BYTES = 4 << 20  # Past this, the oldest metrics go.
HARD_LIMIT = 64 << 20  # Past this, so do the oldest of the other records.
_OVERHEAD = 200  # of a letter, in bytes


@dataclasses.dataclass
class Letter:
    data: bytes
    kind: str | None
    is_answer: bool
    steps: int  # of metrics
    sequence: int = 0  # A record gets one when it is first sent, so dropping one leaves no gap.


class Outbox:
    def __init__(self) -> None:
        self.waiting: collections.deque[Letter] = collections.deque()
        self.unacknowledged: collections.deque[Letter] = collections.deque()
        self.kept_bytes = 0  # of the records in both
        self.answers = 0
        self.dropped_steps = 0
        self._last_sequence = 0

    def add(self, message: pb.ProbeMessage) -> None:
        kind = message.WhichOneof("body")
        steps = len(message.metrics.steps) if kind == "metrics" else 0
        letter = Letter(message.SerializeToString(), kind, message.command_id != 0, steps)
        if len(letter.data) > MAX_MESSAGE - (8 << 10):  # Room for the envelope and the log.
            raise ValueError(
                f"its {len(letter.data):,} bytes are past the protocol's limit of {MAX_MESSAGE:,}"
            )
        self.waiting.append(letter)
        self.answers += letter.is_answer
        if kind in RECORDS:
            self.kept_bytes += len(letter.data) + _OVERHEAD
            if kind == "metrics" and self.kept_bytes > KEPT_BYTES:
                self._trim(frozenset({"metrics"}), KEPT_BYTES)
            if self.kept_bytes > HARD_LIMIT:
                self._trim(RECORDS - {"goodbye"}, HARD_LIMIT)

    def take(self, envelope: pb.ProbeMessage) -> bytes:
        """The next that waits, with the envelope's fields."""
        letter = self.waiting.popleft()
        self.answers -= letter.is_answer
        if letter.kind in RECORDS:
            if not letter.sequence:
                letter.sequence = self._last_sequence = self._last_sequence + 1
            envelope.sequence = letter.sequence
            self.unacknowledged.append(letter)
        if letter.kind == "metrics" and self.dropped_steps:
            envelope.MergeFrom(pb.ProbeMessage.FromString(letter.data))
            envelope.metrics.dropped += self.dropped_steps
            return envelope.SerializeToString()
        # Two packed messages, end to end, read as one that has the fields of both. Only one may have a body.
        return letter.data + envelope.SerializeToString()

    def acknowledge(self, sequence: int) -> None:
        while self.unacknowledged and self.unacknowledged[0].sequence <= sequence:
            self.kept_bytes -= len(self.unacknowledged.popleft().data) + _OVERHEAD

    def disconnect(self) -> None:
        """State and answers mean nothing on another connection."""
        records = [*self.unacknowledged, *(letter for letter in self.waiting if letter.kind in RECORDS)]
        self.unacknowledged = collections.deque(letter for letter in records if letter.sequence)
        self.waiting = collections.deque(letter for letter in records if not letter.sequence)
        self.answers = 0

    def resume(self, sequence: int) -> None:
        """The server holds the records up to `sequence`, and is to get the others again."""
        self.acknowledge(sequence)
        self.waiting.extendleft(reversed(self.unacknowledged))
        self.unacknowledged.clear()
        self._last_sequence = max(self._last_sequence, sequence)

    def _trim(self, kinds: frozenset[str], limit: int) -> None:
        """Goes an eighth under the limit, so that a pass over the letters is rare."""
        letters, self.waiting = self.waiting, collections.deque()
        for letter in letters:
            if self.kept_bytes > limit - limit // 8 and letter.kind in kinds and not letter.sequence:
                self.kept_bytes -= len(letter.data) + _OVERHEAD
                self.dropped_steps += letter.steps
            else:
                self.waiting.append(letter)
