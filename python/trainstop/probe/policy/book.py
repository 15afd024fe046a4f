"""A job's policies. The link's thread edits them while the job's thread follows them."""

from __future__ import annotations

from collections import Counter

from trainstop.output import say
from trainstop.probe.policy.model import MAX_POLICIES, UNLIMITED, Policy
from trainstop.probe.refusal import Refusal, Status
from trainstop.wire import pb


class PolicyBook:
    """It needs no lock: a policy is replaced and never changed, and only the job's thread spends retries."""

    def __init__(self) -> None:
        self._policies: dict[str, Policy] = {}
        self._spent: Counter[str] = Counter()  # It outlives a policy, so setting one again buys no retries.

    def find(self, rule: str) -> Policy | None:
        return self._policies.get(rule)

    def set(self, policy: Policy) -> None:
        if policy.rule not in self._policies and len(self._policies) == MAX_POLICIES:
            raise Refusal(Status.LIMIT, f"a job has at most {MAX_POLICIES} policies. Remove one first")
        self._policies[policy.rule] = policy

    def remove(self, rule: str) -> bool:
        if self._policies.pop(rule, None) is None:
            return False
        say(f"The policy for {rule} was removed.")
        return True

    def has_retry(self, policy: Policy) -> bool:
        return policy.retries == UNLIMITED or self._spent[policy.rule] < policy.retries

    def spend_retry(self, policy: Policy) -> int:
        """Returns its number, from 1."""
        self._spent[policy.rule] += 1
        return self._spent[policy.rule]

    def edit(self, request: pb.EditPolicies) -> pb.Policies:
        if request.HasField("set"):
            policy = Policy.from_wire(request.set)
            self.set(policy)
            say(f"The policy for {policy.rule} is now: {policy}.")
        if request.remove and not self.remove(request.remove):
            raise Refusal(Status.NOT_FOUND, f"{request.remove[:100]} has no policy. Type policy to list them")
        return pb.Policies(
            policies=[each.to_wire(self._spent[rule]) for rule, each in self._policies.items()]
        )
