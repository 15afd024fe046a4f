"""Tests a step's losses, gradients and buffers. A healthy step is read once."""

from __future__ import annotations

import math
import weakref
from typing import TYPE_CHECKING, NamedTuple, Sequence

import torch

from trainstop.probe.job import Vitals
from trainstop.pytorch.guard.backup import state_of
from trainstop.pytorch.guard.buffers import is_damaged
from trainstop.pytorch.guard.held import Check, Fault
from trainstop.pytorch.guard.measure import Reading, can_be_bad, exact_norm, is_finite, joint_norm
from trainstop.pytorch.guard.scaling import COLLAPSED_SCALE, fused_flags
from trainstop.pytorch.guard.screen import Screen

if TYPE_CHECKING:
    from trainstop.pytorch.guard.registry import Registry
    from trainstop.pytorch.guard.step import Step
    from trainstop.pytorch.tape import BufferCopy

_MOST_FAULTS = 64  # of one check. One bad loss spoils every gradient
_NOWHERE = slice(0)


class Judgement(NamedTuple):
    vitals: Vitals
    faults: Sequence[Fault]
    gradient_norm: float  # as the optimiser will see it, after the script's clipping
    largest_norm: float  # of any one gradient, likewise
    has_overflowed: bool  # under a GradScaler


def _unread_numbers(step: Step, rate: object) -> dict[str, torch.Tensor]:
    """Those that the judgement needs, and that are tensors."""
    if step.scaling is None and step.unclipped_norm is None and type(rate) is float:
        return {}
    given = {"rate": rate, "unclipped": step.unclipped_norm}
    if step.scaling:
        given["scale"] = step.scaling.scale
        given["overflow"], given["divisor"] = fused_flags(step.held.optimizer)
    return {key: value for key, value in given.items() if isinstance(value, torch.Tensor)}


def _bad_losses(losses: Sequence[torch.Tensor]) -> list[Fault]:
    return [
        Fault(Check.LOSS, "loss", each, micro_batch=number)
        for number, each in enumerate(losses)
        if each.numel() == 1 and not is_finite(each)
    ]


class Judge:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._screens: weakref.WeakKeyDictionary[torch.optim.Optimizer, Screen] = weakref.WeakKeyDictionary()
        # Buffers that hold NaN or Inf harmlessly. Their norms would ask for a second look at every step.
        self._masks: set[tuple[int, str]] = set()

    def screen(self, optimizer: torch.optim.Optimizer) -> Screen:
        screen = self._screens.get(optimizer)
        if screen is None:
            screen = self._screens[optimizer] = Screen()
        return screen

    def forget_state(self, optimizer: torch.optim.Optimizer) -> None:
        """Its weights or slots have been replaced."""
        self._screens.pop(optimizer, None)

    def examine(self, step: Step, rate: object) -> Judgement:
        """Also sets the step's two scales."""
        step.judged_losses = step.held.losses
        held, screen = step.held, self.screen(step.held.optimizer)
        gradients = [gradient for each in held.parameters if (gradient := each.grad) is not None]
        losses = [each for each in held.losses if each.numel() == 1]
        buffers = step.buffers.judged()
        unread = _unread_numbers(step, rate)

        reading = Reading()
        at_losses, at_gradients = reading.values(losses), reading.norms(gradients)
        at_buffers = self._ask_about(buffers, reading) if buffers else _NOWHERE
        at_unread = reading.values(unread.values()) if unread else _NOWHERE
        if screen.is_surveyed:
            answers = reading.take()
        else:
            at_state = reading.norms([each for _, _, each in state_of(held.optimizer)])
            answers = reading.take()
            screen.survey(joint_norm(answers[at_state]))

        numbers = dict(zip(unread, answers[at_unread])) if unread else {}
        held.loss_scale, held.gradient_scale = numbers.get("scale", 1.0), numbers.get("divisor", 1.0)
        loss, norms = sum(answers[at_losses]), answers[at_gradients]
        faults: list[Fault] = []
        if not math.isfinite(loss) and not (step.scaling and step.scaling.losses.blame_the_scale()):
            faults += _bad_losses(held.losses)

        has_overflowed = step.has_overflowed or bool(numbers.get("overflow"))
        is_routine = has_overflowed and held.loss_scale > COLLAPSED_SCALE
        if not math.isfinite(sum(norms)) and not is_routine:
            norms = [
                norm if math.isfinite(norm) else exact_norm(each) for each, norm in zip(gradients, norms)
            ]
            faults += self._bad_gradients(held.parameters)
        if not math.isfinite(sum(answers[at_buffers])):
            faults += self._bad_buffers(buffers)
        if has_overflowed and not is_routine and not faults and held.parameters:
            # Clipping by value has hidden which gradient it was.
            faults.append(Fault(Check.GRADIENT, "gradients", torch.tensor(math.inf)))
        if faults:
            faults += self._bad_parameters()

        divide = 1 / held.gradient_scale if held.gradient_scale else math.nan
        norm = joint_norm(norms) * divide
        vitals = Vitals(
            loss / held.loss_scale if losses and held.loss_scale else None,
            max(norm, numbers.get("unclipped", 0.0) * divide) if gradients else None,
            numbers.get("rate", rate if isinstance(rate, (int, float)) else None),
        )
        largest = max(norms, default=0.0) * divide if math.isfinite(norm) else norm
        return Judgement(vitals, faults, norm, largest, has_overflowed)

    def _ask_about(self, buffers: Sequence[tuple[BufferCopy, torch.Tensor]], reading: Reading) -> slice:
        """The answers are all finite, unless a buffer may be damaged."""
        masks = [entry for entry in buffers if self._is_mask(entry[0])] if self._masks else []
        statistics = [entry for entry in buffers if not self._is_mask(entry[0])] if masks else buffers
        first = reading.norms([values for _, values in statistics]).start
        verdicts = [torch.where(is_damaged(copy.before, values), math.inf, 0.0) for copy, values in masks]
        return slice(first, reading.values(verdicts).stop)

    def _is_mask(self, copy: BufferCopy) -> bool:
        return (id(copy.module), copy.name) in self._masks

    def _bad_gradients(self, parameters: Sequence[torch.Tensor]) -> list[Fault]:
        bad = [(each, each.grad) for each in parameters if each.grad is not None and not is_finite(each.grad)]
        names = self._registry.names() if bad else {}
        return [
            Fault(Check.GRADIENT, names.get(id(each), "a parameter"), gradient, each)
            for each, gradient in bad[:_MOST_FAULTS]
        ]

    def _bad_buffers(self, buffers: Sequence[tuple[BufferCopy, torch.Tensor]]) -> list[Fault]:
        faults: list[Fault] = []
        for copy, values in buffers:
            if is_finite(values):
                continue
            if not is_damaged(copy.before, values):
                self._masks.add((id(copy.module), copy.name))
            elif len(faults) < _MOST_FAULTS:
                owner = copy.current
                name = self._registry.name_of(owner)
                faults.append(Fault(Check.BUFFER, name or copy.name, values.detach().clone(), owner))
        return faults

    def _bad_parameters(self) -> list[Fault]:
        """These are no damage by themselves: a row that nothing reads may hold anything."""
        named = self._registry.named_parameters()
        bad = [(name, each) for name, each in named if can_be_bad(each) and not is_finite(each)]
        return [Fault(Check.PARAMETER, name, each.detach(), each) for name, each in bad[:_MOST_FAULTS]]
