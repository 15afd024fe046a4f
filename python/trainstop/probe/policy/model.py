"""Policies as data, and as people write them. protocol/vectors/policies.json holds this to the C reader."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, field
from typing import Iterable, NamedTuple, Sequence

from trainstop.launch.options import parse_duration
from trainstop.probe.refusal import Refusal, Status, suggestion
from trainstop.wire import pb

NAN_RULE = "nan"
UNLIMITED = -1
MAX_POLICIES = 64
MAX_ACTIONS = 16
MAX_NAME_BYTES = 63
MAX_ACTION_LENGTH = 62
MAX_COUNT = 10**15
USUAL_RETRIES = 3

_NAMES = {
    pb.Action.WARN: "warn",
    pb.Action.PAUSE: "pause",
    pb.Action.BUNDLE: "bundle",
    pb.Action.BUNDLE_WEIGHTS: "bundle weights",
    pb.Action.SKIP: "skip",
    pb.Action.SKIP_RECORDS: "skip records",
    pb.Action.REWIND: "rewind",
    pb.Action.SCALE_RATE: "scale_lr",
    pb.Action.CHECKPOINT: "checkpoint",
    pb.Action.STOP: "stop",
}
_ARGUMENTS = {
    pb.Action.PAUSE: 'a time above zero or nothing, as in "pause 10m" or "pause never"',
    pb.Action.REWIND: 'a whole number of steps, 1 or more, as in "rewind 100"',
    pb.Action.SCALE_RATE: 'a factor above zero, as in "scale_lr 0.1"',
}


class Action(NamedTuple):
    kind: int
    number: float = 0.0  # a rewind's steps, a factor, or a pause's seconds (0 for the job's usual time)

    def __str__(self) -> str:
        name = _NAMES[self.kind]
        if self.kind not in _ARGUMENTS or self.number == 0:
            return name
        if self.kind != pb.Action.PAUSE:
            return f"{name} {self.number:.15g}"
        if math.isinf(self.number):
            return f"{name} never"
        return f"{name} {self.number:.15g}s" if self.number % 60 else f"{name} {self.number / 60:.15g}m"

    def is_sound(self) -> bool:
        if self.kind == pb.Action.REWIND:
            return 1 <= self.number <= MAX_COUNT and self.number % 1 == 0
        if self.kind == pb.Action.SCALE_RATE:
            return 0 < self.number < math.inf
        return self.kind != pb.Action.PAUSE or self.number >= 0


def spell(actions: Iterable[Action]) -> str:
    return ", ".join(map(str, actions))


def includes(actions: Iterable[Action], *kinds: int) -> bool:
    return any(action.kind in kinds for action in actions)


def _tries_again(actions: Sequence[Action]) -> bool:
    """Whether they may bring the job back to the same trouble."""
    return includes(actions, pb.Action.REWIND, pb.Action.SCALE_RATE)


@dataclass
class Policy:
    rule: str
    actions: list[Action] = field(default_factory=list)  # for the first `retries` firings
    retries: int = UNLIMITED
    then: list[Action] = field(default_factory=list)  # for later ones, and for a step that is still bad

    def __post_init__(self) -> None:
        if not 1 <= len(self.rule.encode(errors="replace")) <= MAX_NAME_BYTES:
            raise Refusal(Status.INVALID, f"the name of a rule has 1 to {MAX_NAME_BYTES} bytes")

    def __str__(self) -> str:
        text = spell(self.actions)
        if self.retries != UNLIMITED:
            text += f", at most {self.retries} time{'' if self.retries == 1 else 's'}"
        return f"{text}, then {spell(self.then)}" if self.then else text

    def read(self, text: str) -> None:
        """Takes in a line such as "rewind 100, scale_lr 0.1, at most 3 times, then stop"."""
        actions = self.actions
        for words in map(_tidy, text.split(",")):
            if words.startswith("at most "):
                self.retries = _read_budget(words)
            elif words.startswith("then "):
                actions = self.then
                _add(actions, _read_action(words[len("then ") :]))
            else:
                _add(actions, _read_action(words))

    def complete(self) -> None:
        """Gives it the usual budget if it needs one and has none, and checks it."""
        if self.retries == UNLIMITED and _tries_again(self.actions):
            self.retries = USUAL_RETRIES
        self._check()

    def _check(self) -> None:
        if not self.actions:
            raise Refusal(Status.INVALID, "there is no action to do. Give one or more, such as warn")
        if self.retries < UNLIMITED or (self.retries == UNLIMITED and _tries_again(self.actions)):
            raise Refusal(Status.RANGE, "retries must be 0 or more")
        if _tries_again(self.then) and not includes(self.then, pb.Action.STOP):
            raise Refusal(
                Status.INVALID,
                "`then` has no budget, so with rewind or scale_lr the job could go round for ever. "
                "End it with stop, or raise the retries",
            )
        _check_list(self.rule, self.actions)
        _check_list(self.rule, self.then)

    @staticmethod
    def from_wire(message: pb.Policy) -> Policy:
        policy = Policy(message.rule, retries=message.retries)
        for given, actions in ((message.actions, policy.actions), (message.then, policy.then)):
            for action in given:
                _add(actions, Action(action.kind, action.number))
        policy._check()
        return policy

    def to_wire(self, spent: int) -> pb.Policy:
        def listed(actions: Sequence[Action]) -> list[pb.Action]:
            return [pb.Action(kind=action.kind, number=action.number) for action in actions]

        return pb.Policy(
            rule=self.rule,
            actions=listed(self.actions),
            retries=self.retries,
            then=listed(self.then),
            spent=spent,
        )


def read_actions(text: str, actions: list[Action]) -> None:
    """Appends those of a text such as "rewind 100, scale_lr 0.1"."""
    for words in text.split(","):
        _add(actions, _read_action(_tidy(words)))


def _add(actions: list[Action], action: Action) -> None:
    if action.kind not in _NAMES:
        raise Refusal(Status.UNSUPPORTED, "this job's probe does not know that action. Update it")
    if not action.is_sound():
        raise Refusal(Status.RANGE, f"{_NAMES[action.kind]} takes {_ARGUMENTS[action.kind]}")
    if len(actions) == MAX_ACTIONS:
        raise Refusal(Status.LIMIT, f"a list has at most {MAX_ACTIONS} actions")
    actions.append(action)


def _tidy(text: str) -> str:
    return b" ".join(text.encode("ascii", "replace").lower().split()).decode()


def _read_action(words: str) -> Action:
    verb, _, argument = words.partition(" ")
    for kind, name in _NAMES.items():
        if name == verb and kind in _ARGUMENTS:
            return Action(
                kind, _read_argument(kind, argument) if len(words) <= MAX_ACTION_LENGTH else math.nan
            )
        if name == words:
            return Action(kind)
    names = _NAMES.values()
    raise Refusal(
        Status.INVALID,
        f'"{words[:MAX_ACTION_LENGTH]}" is no action. They are {", ".join(names)}{suggestion(verb, names)}',
    )


def _read_argument(kind: int, text: str) -> float:
    """NaN if it is not what the action takes."""
    try:
        if kind == pb.Action.PAUSE:
            return (parse_duration(text) or math.nan) if text else 0.0
        return math.nan if "_" in text else float(text)
    except ValueError:
        return math.nan


def _read_budget(words: str) -> int:
    match = re.fullmatch(r"at most (\d{1,15}) times?", words)
    if not match:
        raise Refusal(Status.INVALID, 'a budget reads "at most 3 times", with a comma after it')
    return int(match[1])


def _check_list(rule: str, actions: Sequence[Action]) -> None:
    kinds = [action.kind for action in actions]
    if pb.Action.STOP in kinds[:-1]:
        raise Refusal(Status.INVALID, "stop ends the job, so nothing can follow it. Put it last")
    if kinds.count(pb.Action.REWIND) > 1:
        raise Refusal(Status.INVALID, "a list may rewind once. Add the steps up")
    if pb.Action.SKIP_RECORDS in kinds and rule != NAN_RULE:
        raise Refusal(Status.INVALID, "only the rule nan names records. Use skip, for the batch")
    if rule == "stall" and any(kind != pb.Action.WARN for kind in kinds):
        raise Refusal(Status.INVALID, "a stalled job cannot act, so this rule can only warn")
