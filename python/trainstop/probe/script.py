"""What a script can give to the debugger: filters, metrics and settable values.

All of it works before the probe is armed, and with no probe at all.
"""

from __future__ import annotations

import contextlib
import math
import re
from typing import Any, Callable, Generic, Mapping, NamedTuple, SupportsFloat, TypeVar

from trainstop.output import printable, warn_once
from trainstop.probe.refusal import Refusal, Status

NON_FINITE_FILTER = "has_inf_or_nan"
MAX_LOGGED = 32
_OWN_SERIES = ("loss", "gradient_norm", "learning_rate", "update_ratio")
_OWN_SETTINGS = ("learning_rate", "clip_norm")

Number = TypeVar("Number", bool, int, float)


class Datum(NamedTuple):
    """What a filter is told of a tensor, under tfdbg's names."""

    tensor_name: str
    node_name: str
    output_slot: int
    op_type: str
    device_name: str
    debug_op: str
    watch_key: str
    dump_size_bytes: int
    run: int
    step: int


TensorFilter = Callable[[Datum, Any], object]


class Settable(Generic[Number]):
    """A number that `set NAME VALUE` can change. Read `value` each time that it is needed."""

    def __init__(self, name: str, value: Number, on_change: Callable[[Number], object] | None) -> None:
        self.name = name
        self.value: Number = value
        self._on_change: Callable[[Number], object] | None = on_change

    def __float__(self) -> float:
        return float(self.value)

    def __bool__(self) -> bool:
        return bool(self.value)

    def __repr__(self) -> str:
        return f"settable({self.name!r}, {self.value!r})"

    def _set(self, number: float) -> None:
        kind = type(self.value)
        value = kind(number)
        if value != number:
            wanted = "0 or 1" if kind is bool else "a whole number, since the script declared it with one"
            raise Refusal(Status.RANGE, f"{self.name} must be {wanted}, not {number:g}")
        try:
            if self._on_change:
                self._on_change(value)
        except Exception as error:
            cause = printable(f"{type(error).__name__}: {error}")
            raise Refusal(
                Status.INVALID, f"{self.name} stays {self.value}: the script raised {cause:.500}"
            ) from error
        self.value = value


filters: dict[str, TensorFilter] = {}
_settables: dict[str, Settable[Any]] = {}
_logged: dict[str, SupportsFloat] = {}
_series: set[str] = set()


def check_filter_name(name: str) -> None:
    if not re.fullmatch(r"[\w.][\w.-]{0,63}", name, re.ASCII):
        raise Refusal(
            Status.INVALID,
            f'"{name:.100}" cannot name a filter. Use up to 64 letters, digits, "_", "-" and ".", '
            'and do not start with "-"',
        )


def add_tensor_filter(name: str, passes: TensorFilter) -> None:
    """Adds a filter for `run -f NAME` and `lt -f NAME`, in place of any other of that name.

    `passes(datum, tensor)` gets the framework's own tensor, which it must not change.
    """
    try:
        check_filter_name(name)
    except Refusal as refusal:
        raise ValueError(str(refusal)) from None
    if not callable(passes):
        raise TypeError(f"the filter {name} needs a function of (datum, tensor), not {type(passes).__name__}")
    filters[name] = passes


def settable(
    name: str, value: Number, on_change: Callable[[Number], object] | None = None
) -> Settable[Number]:
    """Declares a number that `set NAME VALUE` can change, between steps or while the job is held.

    It keeps the type of `value`. `on_change` is told the new value first, and refuses it by raising.
    """
    if not re.fullmatch(r"[A-Za-z_][\w./-]{0,63}", name, re.ASCII):
        raise ValueError(f'{name!r} cannot name a value. Use up to 64 letters, digits, "_", "-", "." and "/"')
    if name in _OWN_SETTINGS:
        raise ValueError(f"{name} can be set already, and is the optimiser's. Choose another name")
    if not isinstance(value, (int, float)) or not math.isfinite(value):
        raise TypeError(f"{name} must start as a finite bool, int or float, not {value!r:.100}")
    _settables[name] = declared = Settable(name, value, on_change)
    return declared


def log(values: Mapping[str, SupportsFloat] | None = None, /, **named: SupportsFloat) -> None:
    """Charts numbers beside the loss, as in `log(accuracy=0.9)` or `log({"val/loss": loss})`.

    They go with the next optimiser step. A tensor of one element is read only then. It never raises.
    """
    for key, value in {**(values or {}), **named}.items():
        name = printable(str(key))[:100]
        name = f"script/{name}" if name in _OWN_SERIES or not name else name
        if name not in _series and len(_series) >= MAX_LOGGED:
            warn_once(
                f"a script can log {MAX_LOGGED} series, so {name} and later ones are left out", key="log"
            )
            continue
        _series.add(name)
        _logged[name] = _kept(name, value)


def _kept(name: str, value: Any) -> SupportsFloat:
    """A tensor must not keep its graph alive, nor change. On a GPU it is read after the step's own wait."""
    try:
        if hasattr(value, "detach") and value.numel() == 1 and value.device.type != "cpu":
            copy: SupportsFloat = value.detach().clone()
            return copy
        return float(value.item() if hasattr(value, "item") else value)
    except Exception:
        warn_once(f"trainstop.log takes single numbers, and {name} is not one. It is left out")
        return math.nan


def take_logged() -> dict[str, float]:
    """What was logged since the last call. Call it after the step's synchronisation. It never raises."""
    taken = {}
    while _logged:
        name, value = _logged.popitem()
        with contextlib.suppress(Exception):  # Its device has failed, which the script will hear of.
            taken[name] = float(value)
    return taken


def settables() -> dict[str, float]:
    return {name: float(each) for name, each in list(_settables.items())}


def set_value(name: str, number: float) -> None:
    """`name` is one of `settables`."""
    _settables[name]._set(number)
