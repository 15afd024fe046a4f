"""Finds the user's line behind a call."""

from __future__ import annotations

import os
import sys
import sysconfig
from types import CodeType, FrameType
from typing import Tuple

import torch

import trainstop

Frame = Tuple[CodeType, int]

_OURS, _LIBRARY, _USER = range(3)
_MOST_FRAMES = 24
_OUR_FOLDERS = tuple(os.path.dirname(package.__file__ or "") + os.sep for package in (torch, trainstop))
_STANDARD_LIBRARY = (sysconfig.get_path("stdlib") + os.sep, "<frozen ")
_owners: dict[str, int] = {}
_ours: set[str] = set()  # those of `_owners` that most frames belong to


def _owner_of(file: str) -> int:
    if file.startswith((*_OUR_FOLDERS, "<eval_with_key>")):  # the last is code that torch.fx wrote
        return _OURS
    if "site-packages" in file or "dist-packages" in file:
        return _LIBRARY
    return _OURS if file.startswith(_STANDARD_LIBRARY) else _USER


def _learn(file: str) -> int:
    owner = _owners[file] = _owner_of(file)
    if owner == _OURS:
        _ours.add(file)
    return owner


def is_tapes(file: str) -> bool:
    return file.startswith(os.path.dirname(__file__) + os.sep)


def is_users(file: str) -> bool:
    """Neither Python's own, nor an installed package's."""
    return _owner_of(file) == _USER


def callers(depth: int) -> list[Frame]:
    """The frames from the `depth`-th caller out to the user's, without PyTorch's and ours.

    A job that is itself an installed package has no frame of the user's, and gets its innermost one.
    """
    found: list[Frame] = []
    frame: FrameType | None = sys._getframe(depth)
    while frame is not None:
        file = frame.f_code.co_filename
        if file not in _ours:
            owner = _owners.get(file) or _learn(file)
            if owner != _OURS:
                found.append((frame.f_code, frame.f_lineno))
                if owner == _USER:
                    return found
                if len(found) == _MOST_FRAMES:
                    break
        frame = frame.f_back
    return found[:1]
