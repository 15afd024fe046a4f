"""What a call depends on besides its arguments: the random generators, and autocast."""

from __future__ import annotations

import random
import sys
from typing import Any, Iterable, Sequence, Tuple

import torch

from trainstop.pytorch import private

Autocast = Sequence[Tuple[str, torch.dtype]]  # the kinds of device for which it is on

_ACCELERATORS = ("cuda", "xpu")
_BACKENDS: list[Any] = [
    each for name in _ACCELERATORS if hasattr(each := getattr(torch, name, None), "default_generators")
]
_AUTOCAST_DEVICES = ("cpu", *_ACCELERATORS, "mps")


def _default_generators() -> list[torch.Generator]:
    """Reading a device's generator does not wait for the device."""
    generators = [torch.default_generator]
    for backend in _BACKENDS:
        generators.extend(backend.default_generators)  # none until the device is first used
    return generators


class RandomState:
    """PyTorch's generators, and with `of_python` those of `random` and NumPy."""

    python: Any = None
    numpy: Any = None

    def __init__(self, own: Iterable[torch.Generator] = (), of_python: bool = False) -> None:
        self.generators = [(each, each.get_state()) for each in (*_default_generators(), *own)]
        if of_python:
            self.python = random.getstate()
            if "numpy.random" in sys.modules:
                self.numpy = sys.modules["numpy.random"].get_state(legacy=False)

    def restore(self) -> None:
        for generator, state in self.generators:
            generator.set_state(state)
        if self.python is not None:
            random.setstate(self.python)
        if self.numpy is not None:
            sys.modules["numpy.random"].set_state(self.numpy)


def current_autocast() -> Autocast:
    return [(device, dtype) for device, is_on, dtype in private.autocast_settings(_AUTOCAST_DEVICES) if is_on]


class AutocastSwitch:
    """Goes from one entry's autocast to the next one's. Neighbours share cast weights, as at first."""

    def __init__(self) -> None:
        self._original = private.autocast_settings(_AUTOCAST_DEVICES)
        self._current: Autocast | None = None
        torch.autocast_increment_nesting()

    def switch(self, wanted: Autocast) -> None:
        if wanted == self._current:
            return
        self._current, dtypes = wanted, dict(wanted)
        torch.clear_autocast_cache()
        for device, _, dtype in self._original:
            private.set_autocast(device, device in dtypes, dtypes.get(device, dtype))

    def close(self) -> None:
        torch.autocast_decrement_nesting()
        torch.clear_autocast_cache()
        for setting in self._original:
            private.set_autocast(*setting)
