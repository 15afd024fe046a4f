"""Tells why an optimiser's own arithmetic would ruin a parameter whose gradient is finite."""

from __future__ import annotations

import math

import torch

from trainstop.pytorch.guard.held import Fault, HeldStep
from trainstop.pytorch.origin.words import Cause, fault
from trainstop.pytorch.trace.values import summarize


def cause_of_update(held: HeldStep, damaged: Fault, value: float) -> Cause:
    owner, name, dtype = damaged.owner, damaged.name, damaged.values.dtype
    settings = {
        key: float(setting)
        for key, setting in held.options.get(id(owner), {}).items()
        if isinstance(setting, (int, float)) or (isinstance(setting, torch.Tensor) and setting.numel() == 1)
    }
    for setting, number in settings.items():
        if math.isnan(number) or (math.isinf(number) and setting in ("lr", "weight_decay", "momentum")):
            return fault("optimiser_setting", name=name, setting=setting, value=number)
    for slot, state in ({} if owner is None else held.optimizer.state.get(owner, {})).items():
        summary = summarize(state) if isinstance(state, torch.Tensor) else None
        if summary is not None and (summary.nan or summary.positive_inf or summary.negative_inf):
            return fault("optimiser_state", name=name, slot=slot)
    largest = _largest_gradient(owner) / held.gradient_scale
    if damaged.slot and largest * largest > torch.finfo(dtype).max:
        gradient = float(f"{largest:.3g}")
        return fault("optimiser_square", name=name, dtype=dtype, slot=damaged.slot, gradient=gradient)
    epsilon = settings.get("eps")
    if epsilon == 0:
        return fault("optimiser_zero_epsilon", name=name)
    if epsilon is not None and not torch.tensor(epsilon, dtype=dtype, device="cpu"):
        return fault("optimiser_epsilon", name=name, epsilon=epsilon, dtype=dtype)
    return fault("optimiser_step", name=f"{damaged.slot} of {name}" if damaged.slot else name, value=value)


def _largest_gradient(parameter: torch.Tensor | None) -> float:
    if parameter is None or parameter.grad is None:
        return 0.0
    summary = summarize(parameter.grad)
    return max(-summary.min, summary.max)
