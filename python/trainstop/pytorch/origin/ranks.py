"""Which rank a fault began on. It reaches the others only through a collective, so there it shows later."""

from __future__ import annotations

from typing import TYPE_CHECKING

from trainstop.probe.explanation import sum_up
from trainstop.probe.ranks import Topic
from trainstop.pytorch.origin.words import phrase
from trainstop.pytorch.ranks.collectives import is_collective
from trainstop.pytorch.trace.model import Trace, Value
from trainstop.wire import pb

if TYPE_CHECKING:
    from trainstop.pytorch.ranks.group import TorchRanks

_NEVER = 1 << 32


def first_bad_sent(trace: Trace) -> list[Value]:
    """What this rank first gave the others that was not finite. The walk cannot follow it any further."""
    for op in trace.ops:
        sent = op.read if is_collective(op.func) else ()
        if bad := [value for value in sent if not (value.is_finite or value.op.is_uninitialised)]:
            return bad
    return []


def settle_origin(ranks: TorchRanks, own: pb.Incident, trace: Trace | None, is_damaged: bool) -> pb.Incident:
    """All ranks call it. One where the fault did not begin gets an incident that points to the origin."""
    own.rank = ranks.rank
    lateness = _collectives_before(own, trace) if own.chain else _NEVER + (not is_damaged)
    (first,) = ranks.most(Topic.ORIGIN, -(lateness * ranks.count + ranks.rank))
    least, teller = divmod(-first, ranks.count)
    cause = ranks.share(own.explanation.cause if teller == ranks.rank else "")
    if lateness == least:
        sum_up(own, phrase("on_rank", heading=own.explanation.heading, rank=ranks.rank) if own.chain else "")
        return own
    told = phrase("other_rank" if least < _NEVER else "seen_on_rank", rank=teller, cause=cause)
    explanation = pb.Explanation(kind="other_rank", cause=told, fix=phrase("other_rank_fix", rank=teller))
    incident = pb.Incident(
        step=own.step,
        rank=teller,
        phase=own.phase,
        weights_intact=own.weights_intact,
        explanation=explanation,
    )
    sum_up(incident)
    return incident


def _collectives_before(incident: pb.Incident, trace: Trace | None) -> int:
    """Up to its origin, and with that. A weight that was bad already, or an update, is not in the trace."""
    count, origin = 0, incident.chain[0].tensor.rpartition(":")[0]
    for op in trace.ops if trace else ():
        count += is_collective(op.func)
        if op.name == origin:
            return count
    return 0
