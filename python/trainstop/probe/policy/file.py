"""Reads what `--policy` gives: a path, or the JSON itself."""

from __future__ import annotations

import json
import math
from contextlib import contextmanager
from typing import Iterator, Mapping, NamedTuple

from trainstop.probe.expression import parse
from trainstop.probe.policy.model import MAX_COUNT, MAX_POLICIES, UNLIMITED, Action, Policy, read_actions
from trainstop.probe.refusal import Refusal, Status, suggestion
from trainstop.probe.rules import BUILT_IN_NAMES
from trainstop.wire import pb

VERSION = 1
MAX_FILE_BYTES = 1 << 20
_SETTINGS = ("when", "threshold", "window", "off")
_KEYS = ("do", "retries", "then", *_SETTINGS, "description")


class Entry(NamedTuple):
    policy: Policy  # with no actions if the entry only sets its rule up
    rule: pb.Rule | None  # the change that it makes to its rule


def read_policies(source: str) -> list[Entry]:
    is_inline = source.lstrip(" \t\r\n").startswith("{")
    name = "policy" if is_inline else source
    root = _parse(name, source if is_inline else _read_text(source))
    with _within(name):
        if not isinstance(root, dict):
            raise Refusal(
                Status.INVALID, 'policies are an object, by rule, such as {"nan": {"do": ["skip"]}}'
            )
        if _number(root.get("version", VERSION)) != VERSION:
            raise Refusal(
                Status.VERSION,
                f"this release reads only version {VERSION} of a policy file. Update trainstop",
            )
        entries: dict[str, Entry] = {}
        for key, value in root.items():
            if key in ("version", "description"):
                continue
            if len(entries) == MAX_POLICIES:
                raise Refusal(Status.LIMIT, f"a job has at most {MAX_POLICIES} policies")
            policy = Policy(_name_rule(key, value))
            if policy.rule in entries:
                raise Refusal(Status.INVALID, f"{policy.rule} has a policy already. Keep one of the two")
            with _within(policy.rule):
                entries[policy.rule] = _read_entry(policy, value)
        return list(entries.values())


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise Refusal(refusal.status, f"{place}: {refusal}") from None


def _read_text(path: str) -> str:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise Refusal(Status.IO, f"cannot read {path}: {error.strerror}") from None
    if len(data) > MAX_FILE_BYTES:
        raise Refusal(Status.LIMIT, f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    if b"\0" in data:
        raise Refusal(
            Status.INVALID, f"{path}: the file is UTF-16, or not text at all. It must be JSON, saved as UTF-8"
        )
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Refusal(Status.INVALID, f"{path}: byte {error.start} is not UTF-8. Save it as that") from None


def _parse(name: str, text: str) -> object:
    if not text.strip():
        raise Refusal(Status.INVALID, f"{name}: the file is empty")
    try:
        return json.loads(text, object_pairs_hook=_unique, parse_int=float, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        place, fault = f"{name}:{error.lineno}:{error.colno}", error.msg
    except ValueError as error:
        place, fault = name, str(error)
    except RecursionError:
        place, fault = name, "it nests too deep"
    raise Refusal(Status.INVALID, f"{place}: this is not valid JSON: {fault}")


def _unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members: dict[str, object] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"duplicate object key {json.dumps(key[:100])}")
        members[key] = value
    return members


def _refuse_constant(word: str) -> None:
    raise ValueError(f"{word} is no number there")


def _number(value: object) -> float:
    """NaN for anything else."""
    return float(value) if isinstance(value, (int, float)) and not isinstance(value, bool) else math.nan


def _name_rule(key: str, value: object) -> str:
    """A built-in rule's name may be in any case, as "NaN" often is."""
    if key.lower() in BUILT_IN_NAMES:
        return key.lower()
    if isinstance(value, dict) and "when" in value:
        return key
    raise Refusal(
        Status.NOT_FOUND,
        f'there is no rule "{key[:100]}". Policies go by rule, as in {{"nan": {{"do": ["skip"]}}}}, '
        f'and a rule of your own needs "when"{suggestion(key, BUILT_IN_NAMES)}',
    )


def _read_entry(policy: Policy, value: object) -> Entry:
    rule = None
    if isinstance(value, str):
        policy.read(value)
    elif isinstance(value, dict):
        _read_members(policy, value)
        if any(key in value for key in _SETTINGS):
            rule = _read_settings(policy.rule, value)
    else:
        _read_list(policy.rule, value, policy.actions)
    if rule is None or policy.actions or policy.then or policy.retries != UNLIMITED:
        policy.complete()
    return Entry(policy, rule)


def _read_members(policy: Policy, members: Mapping[str, object]) -> None:
    for key, value in members.items():
        if key in ("do", "then"):
            _read_list(key, value, policy.actions if key == "do" else policy.then)
        elif key == "retries":
            policy.retries = _count(key, value, least=0)
        elif key not in _KEYS:
            raise Refusal(
                Status.INVALID,
                f'a policy has no "{key[:100]}". It has {", ".join(_KEYS)}{suggestion(key, _KEYS)}',
            )


def _read_list(key: str, value: object, actions: list[Action]) -> None:
    for item in value if isinstance(value, list) else [value]:
        if not isinstance(item, str):
            raise Refusal(Status.INVALID, f'"{key}" takes actions as strings, such as ["rewind 100", "skip"]')
        read_actions(item, actions)


def _read_settings(name: str, members: Mapping[str, object]) -> pb.Rule:
    rule = pb.Rule(name=name)
    if "when" in members:
        text = members["when"]
        if not isinstance(text, str):
            raise _must_be("when", "an expression, in quotes")
        rule.expression.CopyFrom(parse(text))
    if "threshold" in members:
        rule.threshold = _number(members["threshold"])
        if not 0 < rule.threshold < math.inf:
            raise _must_be("threshold", "a number above 0")
    if "window" in members:
        rule.window = _count("window", members["window"], least=1)
    off = members.get("off", False)
    if not isinstance(off, bool):
        raise _must_be("off", "true or false")
    rule.off = off
    return rule


def _count(key: str, value: object, least: int) -> int:
    number = _number(value)
    if not (least <= number <= MAX_COUNT and number % 1 == 0):
        raise _must_be(key, f"a whole number, {least} or more")
    return int(number)


def _must_be(key: str, what: str) -> Refusal:
    return Refusal(Status.INVALID, f'"{key}" must be {what}')
