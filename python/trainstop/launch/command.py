"""Reaching the Python processes that a script or a command starts."""

from __future__ import annotations

import itertools
import os
import re
import signal
from typing import NoReturn

from trainstop.launch.options import is_switched_off
from trainstop.output import say, warn

SITE = os.path.join(os.path.dirname(os.path.abspath(__file__)), "site")


def reach_descendants() -> None:
    """Each will run site/sitecustomize.py as it starts."""
    inherited = os.environ.get("PYTHONPATH")
    others = [entry for entry in inherited.split(os.pathsep) if entry != SITE] if inherited else []
    os.environ["PYTHONPATH"] = os.pathsep.join([SITE, *others])


def become(words: list[str]) -> NoReturn:
    """The command replaces this process, so its signals and its exit status are its own."""
    if not is_switched_off() and re.fullmatch(r"python[\d.]*", os.path.basename(words[0])):
        for flag in itertools.takewhile(lambda word: re.match("-(?![cm])", word), words[1:]):
            if re.match("-[bBdiOPqsuv]*[EIS]", flag):
                warn(f"under {flag} Python does not load the probe, so the job is UNGUARDED. Leave it out")
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvp(words[0], words)
    except (OSError, ValueError) as error:
        is_script = words[0].endswith(".py")
        way_out = f". For a script: python -m trainstop {words[0]}" if is_script else ""
        say(f'cannot run "{words[0]}": {getattr(error, "strerror", error)}{way_out}')
        raise SystemExit(2) from None
