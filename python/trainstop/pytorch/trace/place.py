"""Reads from the call stack where an op comes from."""

from __future__ import annotations

import enum
import functools
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch

from trainstop.pytorch.tape.lines import is_users
from trainstop.pytorch.trace.model import Site

if TYPE_CHECKING:
    from types import CodeType, FrameType

_TORCH = os.path.dirname(torch.__file__) + os.sep
_PROBE = os.path.dirname(os.path.dirname(os.path.dirname(__file__))) + os.sep


class _Code(enum.Enum):
    PLUMBING = enum.auto()
    USER = enum.auto()
    LIBRARY = enum.auto()
    FUNCTIONAL = enum.auto()
    BACKWARD = enum.auto()
    GRAD = enum.auto()
    SEED = enum.auto()
    CHECKPOINT = enum.auto()
    UPDATE = enum.auto()
    LOADER = enum.auto()


@functools.lru_cache(maxsize=4096)
def _classify(file: str, function: str) -> _Code:
    if not file.startswith(_TORCH):
        if is_users(file):
            return _Code.USER
        is_library = "-packages" in file and not file.startswith(_PROBE)
        return _Code.LIBRARY if is_library else _Code.PLUMBING
    module = file[len(_TORCH) :].replace(os.sep, "/")
    if module == "autograd/__init__.py":
        entries = {"backward": _Code.BACKWARD, "grad": _Code.GRAD, "_make_grads": _Code.SEED}
        return entries.get(function, _Code.PLUMBING)
    if module in ("nn/functional.py", "functional.py") and function.isidentifier() and function[0] != "_":
        return _Code.FUNCTIONAL
    if module == "utils/checkpoint.py":
        return _Code.CHECKPOINT
    if module == "nn/utils/clip_grad.py" or (module.endswith("grad_scaler.py") and "unscale" in function):
        return _Code.UPDATE
    return _Code.LOADER if module.startswith("utils/data/") else _Code.PLUMBING


@dataclass
class Place:
    site: Site | None = None  # the innermost of the user's. In a backward pass, only one that the pass called
    library: Site | None = None  # a line of another package's, if that is further in
    function: str = ""  # the outermost of torch.nn.functional that is further in than both
    is_loading: bool = False
    is_update: bool = False  # clipping or unscaling
    is_checkpointed: bool = False
    is_seed: bool = False
    seeds_a_loss: bool = False  # for `backward`, and not for `autograd.grad`


def locate(frame: FrameType | None, boundary: CodeType | None) -> Place:
    """Looks outwards from the frame, as far as one that runs `boundary`."""
    place = Place()
    while frame is not None and frame.f_code is not boundary:
        code = frame.f_code
        kind = _classify(code.co_filename, code.co_name)
        if kind is _Code.PLUMBING:
            pass
        elif kind is _Code.USER:
            place.site = place.site or Site(code.co_filename, frame.f_lineno)
        elif kind is _Code.LIBRARY:
            if not (place.site or place.library):
                place.library = Site(code.co_filename, frame.f_lineno)
        elif kind is _Code.FUNCTIONAL:
            if not (place.site or place.library):
                place.function = code.co_name
        elif kind in (_Code.BACKWARD, _Code.GRAD):
            if not place.is_seed:
                break
            place.seeds_a_loss |= kind is _Code.BACKWARD
        else:
            place.is_seed |= kind is _Code.SEED
            place.is_checkpointed |= kind is _Code.CHECKPOINT
            place.is_update |= kind is _Code.UPDATE
            place.is_loading |= kind is _Code.LOADER
        frame = frame.f_back
    return place
