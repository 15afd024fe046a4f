"""Hyperparameters that a person has changed.

They are put into the optimiser's groups only for the length of each `step`. So a scheduler never sees them:
it cannot overwrite one, nor compound it."""

from __future__ import annotations

import weakref
from dataclasses import dataclass, field
from typing import Any, Callable, Dict, Iterator, List, Tuple

import torch

from trainstop.probe.job import CLIP_NORM, LEARNING_RATE
from trainstop.probe.refusal import Refusal, Status

Group = Dict[str, Any]
Displaced = List[Tuple[Group, str, object, object]]  # the group, the key, its own value and ours

_BETAS = ("beta1", "beta2", "beta3")
_FRACTIONS = (*_BETAS, "momentum", "dampening", "alpha", "rho")
_NUMBERS = ("momentum", "dampening", "alpha", "rho", "eps", "weight_decay", "lr_decay", "momentum_decay")


def _is_number(value: object) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool)


def _scheduled_rate(group: Group) -> float | None:
    """What a factor multiplies. At the foot of a warm-up, where that is 0, it is the rate at the top."""
    rate = group.get("lr")
    return None if rate is None else float(rate) or float(group.get("initial_lr", 0.0))


@dataclass
class _Changes:
    """To one group."""

    factor: float = 1.0
    numbers: dict[str, float] = field(default_factory=dict)  # "lr" among them only if the group's own is 0

    def rate(self, group: Group) -> float | None:
        scheduled = _scheduled_rate(group)
        return None if scheduled is None else self.numbers.get("lr", scheduled * self.factor)

    def set_rate(self, group: Group, rate: float) -> None:
        scheduled = _scheduled_rate(group)
        if scheduled:
            self.factor = rate / scheduled
            self.numbers.pop("lr", None)
        elif scheduled is not None:
            self.numbers["lr"] = rate

    def of(self, group: Group) -> Group:
        """The entries that differ from the group's own."""
        entries: Group = {key: value for key, value in self.numbers.items() if key not in _BETAS}
        if self.factor != 1 and "lr" not in entries and group.get("lr") is not None:
            entries["lr"] = group["lr"] * self.factor
        if any(name in self.numbers for name in _BETAS):
            entries["betas"] = tuple(
                self.numbers.get(name, beta) for name, beta in zip(_BETAS, group["betas"])
            )
        return entries


def _own_numbers(optimizer: torch.optim.Optimizer, group: Group) -> dict[str, float]:
    numbers = {key: float(group[key]) for key in _NUMBERS if _is_number(group.get(key))}
    if numbers.get("momentum") == 0 and not isinstance(optimizer, torch.optim.SGD):
        del numbers["momentum"]  # RMSprop makes the slot for it at its first step or never
    if isinstance(group.get("betas"), (tuple, list)):
        numbers.update((name, float(beta)) for name, beta in zip(_BETAS, group["betas"]) if _is_number(beta))
    return numbers


class Settings:
    def __init__(self, optimizers: Callable[[], list[torch.optim.Optimizer]]) -> None:
        self.clip_norm = 0.0
        self._is_changed = False  # Until then a step need not look.
        self._optimizers = optimizers
        self._changes: weakref.WeakKeyDictionary[torch.optim.Optimizer, dict[int, _Changes]]
        self._changes = weakref.WeakKeyDictionary()

    def _groups(self) -> Iterator[tuple[torch.optim.Optimizer, Group, _Changes]]:
        for optimizer in self._optimizers():
            changes = self._changes.setdefault(optimizer, {})
            for position, group in enumerate(
                optimizer.param_groups
            ):  # by position: loading replaces the groups
                yield optimizer, group, changes.setdefault(position, _Changes())

    def _leading_rate(self, leader: torch.optim.Optimizer | None) -> float | None:
        """That of the leader's first group that has one above 0, or else of any optimiser's."""
        groups = sorted(self._groups(), key=lambda entry: entry[0] is not leader)
        rates = [rate for rate in (changes.rate(group) for _, group, changes in groups) if rate is not None]
        return next((rate for rate in rates if rate), 0.0) if rates else None

    def listed(self, leader: torch.optim.Optimizer | None) -> dict[str, float]:
        """`leader` is the optimiser that is stepping, or that stepped last."""
        leading = self._leading_rate(leader)
        values = {} if leading is None else {LEARNING_RATE: leading}
        groups = list(self._groups())
        for number, (_, group, changes) in enumerate(groups if len(groups) > 1 else ()):
            rate = changes.rate(group)
            if rate is not None:
                values[f"{LEARNING_RATE}_{number}"] = rate
        for optimizer, group, changes in sorted(groups, key=lambda entry: entry[0] is not leader):
            for name, own in _own_numbers(optimizer, group).items():
                if not values.get(name):
                    values[name] = changes.numbers.get(name, own)
        values[CLIP_NORM] = self.clip_norm
        return values

    def set(self, name: str, value: float, leader: torch.optim.Optimizer | None) -> None:
        if value < 0 or (name in _FRACTIONS and value >= 1):
            limits = "from 0 to below 1" if name in _FRACTIONS else "0 or more"
            raise Refusal(Status.RANGE, f"{name} must be {limits}, not {value:g}")
        groups = list(self._groups())
        self._is_changed = True
        if name == CLIP_NORM:
            self.clip_norm = value
        elif name == LEARNING_RATE:
            before = self._leading_rate(leader)
            for _, group, changes in groups:
                changes.set_rate(group, value * ((changes.rate(group) or 0.0) / before) if before else value)
        elif name.startswith(LEARNING_RATE):
            _, group, changes = groups[int(name.rpartition("_")[2])]
            changes.set_rate(group, value)
        else:
            owners = [
                (group, changes) for each, group, changes in groups if name in _own_numbers(each, group)
            ]
            decayed = [entry for entry in owners if name == "weight_decay" and entry[0][name]]
            for _, changes in decayed or owners:  # groups that are exempt from decay stay so
                changes.numbers[name] = value

    def rate(self, optimizer: torch.optim.Optimizer) -> object:
        """That of its first group at this step: a number, a tensor or None."""
        changes = self._changes.get(optimizer, {}).get(0) if self._is_changed else None
        group = optimizer.param_groups[0]
        return changes.of(group).get("lr", group.get("lr")) if changes else group.get("lr")

    def options_of(self, optimizer: torch.optim.Optimizer) -> dict[int, Group]:
        """The entries that each parameter's update runs with, by its `id`."""
        displaced = self.put_in(optimizer)
        groups = [dict(group) for group in optimizer.param_groups]
        take_out(displaced)
        return {id(each): group for group in groups for each in group["params"]}

    def copy(self) -> Settings:
        """For a trial."""
        other = Settings(self._optimizers)
        other.clip_norm, other._is_changed = self.clip_norm, self._is_changed
        for optimizer, groups in self._changes.items():
            other._changes[optimizer] = {
                at: _Changes(each.factor, dict(each.numbers)) for at, each in groups.items()
            }
        return other

    def put_in(self, optimizer: torch.optim.Optimizer) -> Displaced:
        displaced: Displaced = []
        if not self._is_changed:
            return displaced
        changes = self._changes.get(optimizer, {})
        for position, group in enumerate(optimizer.param_groups):
            if position in changes:
                for key, value in changes[position].of(group).items():
                    displaced.append((group, key, group[key], value))
                    group[key] = value
        return displaced


def take_out(displaced: Displaced) -> None:
    for group, key, own, ours in displaced:
        if group.get(key) is ours:  # else the optimiser has set it itself
            group[key] = own
