"""Chooses the entries that a replay runs."""

from __future__ import annotations

import collections

import torch

from trainstop.pytorch.tape.entry import Carried, Entry, Input, Overwritten, ancestry
from trainstop.pytorch.tape.ledger import Ledger


class Plan:
    """All that the step's backward passes depend on, as far back as the tape still reaches."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        wanted = [*ledger.for_replay(), *(record.last for record in ledger.overwritten.values())]
        known = ancestry(wanted)
        known = ancestry([*known, *(hook for entry in known for hook in entry.hooks)])
        self._runnable: set[int] = set()
        for entry in sorted(known, key=_number):
            if not entry.is_cut and all(
                each.kept is not None or self.can_make(each) for each in entry.inputs
            ):
                self._runnable.add(entry.number)
        self.entries = sorted(self._needed(), key=_number)
        self.lacks_a_pass = any(
            root.number not in self._runnable for root in ledger.roots if root.differentiable
        )
        self.with_side_doors: dict[int, set[object]] = collections.defaultdict(set)  # by entry number
        last_user = {entry.number: entry.number for entry in self.entries}
        for entry in self.entries:
            for each in entry.inputs:
                if each.source is not None:
                    last_user[each.source.number] = entry.number
                    if each.side_door is not None:
                        self.with_side_doors[each.source.number].add(each.side_door)
            for carried, source in self.carried_into(entry):
                last_user[source.number] = entry.number
                if carried.side_door is not None:
                    self.with_side_doors[source.number].add(carried.side_door)
        self._last_used: dict[int, list[int]] = collections.defaultdict(list)
        for number, user in last_user.items():
            self._last_used[user].append(number)

    def can_make(self, each: Input) -> bool:
        if each.source is None or each.source.number not in self._runnable:
            return False
        return each.after is None or each.after.number in self._runnable

    def carried_into(self, entry: Entry) -> list[tuple[Carried, Entry]]:
        pairs = [(carried, carried.source()) for carried in entry.carried]
        return [(carried, source) for carried, source in pairs if source and source.number in self._runnable]

    def undoable_write(self, leaf: torch.Tensor) -> Overwritten | None:
        """Set if the replay can start from what the leaf's memory first held, and repeat the writes to it."""
        record = self._ledger.last_write(leaf)
        if record is None or record.before is None or record.last.number not in self._runnable:
            return None
        return record

    def last_used_by(self, entry: Entry) -> list[int]:
        """The numbers of the entries whose results are not needed after this one."""
        return self._last_used[entry.number]

    def _needed(self) -> list[Entry]:
        found: dict[int, Entry] = {}
        waiting = self._ledger.for_replay()
        while waiting:
            entry = waiting.pop()
            if entry.number in found or entry.number not in self._runnable:
                continue
            found[entry.number] = entry
            waiting.extend(entry.hooks)
            waiting.extend(source for _, source in self.carried_into(entry))
            for each in entry.inputs:
                if each.source is not None and self.can_make(each):
                    waiting.extend(filter(None, (each.source, each.after)))
                elif (
                    each.source is None
                    and each.after
                    and each.kept is not None
                    and self.undoable_write(each.kept)
                ):
                    waiting.append(each.after)
        return list(found.values())


def _number(entry: Entry) -> int:
    return entry.number
