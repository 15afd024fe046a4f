"""The command line of python -m trainstop."""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
import os
import subprocess
import sys
from typing import Callable, NoReturn

import trainstop
from trainstop.launch import arming, command, script
from trainstop.launch.options import Options, is_switched_off, parse_duration, parse_size
from trainstop.output import say

POLICY_CHECK_SECONDS = 30

USAGE = """python -m trainstop [FLAG]... SCRIPT [ARGUMENT]...
       python -m trainstop [FLAG]... -m MODULE [ARGUMENT]...
       python -m trainstop exec [FLAG]... -- COMMAND..."""

DESCRIPTION = """Runs a PyTorch script, unchanged, under the guard. exec does the same for every Python
process that trains under a launcher, such as torchrun or accelerate launch."""

EPILOG = """The job joins the server that TRAINSTOP_URL and TRAINSTOP_TOKEN name, or one that you are
running on this machine. On a terminal it starts one if there is none. TRAINSTOP=off turns
the probe off, guard and all.

Exit status: the script's own, or 2 for wrong usage, or 3 if an incident stopped it."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        say(f"{message}\nRun python -m trainstop --help for the usage.")
        raise SystemExit(2)


def main(words: list[str]) -> None:
    parser = _parser()
    flags = parser.parse_args(words)
    is_command = flags.rest[:1] == ["exec"] and not flags.module
    if is_command:  # Flags may stand on either side of it.
        parser.parse_args(flags.rest[1:], flags)
    target = flags.rest[1:] if flags.rest[:1] == ["--"] else flags.rest
    if not target or (is_command and flags.module):
        parser.error(
            "name a command, as in: python -m trainstop exec -- torchrun train.py"
            if is_command
            else "name a script, as in: python -m trainstop train.py"
        )
    if not is_switched_off():
        try:
            _options(flags).export()
        except ValueError as error:
            parser.error(str(error))
        command.reach_descendants()
        arming.install()
    if is_command:
        command.become(target)
    script.run(target, is_module=flags.module)


def _parser() -> _Parser:
    parser = _Parser(
        prog="python -m trainstop",
        usage=USAGE,
        description=DESCRIPTION,
        epilog=EPILOG,
        allow_abbrev=False,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--paused", action="store_true", help="hold before the first step")
    add(
        "--on-nan",
        choices=["pause", "skip", "stop"],
        metavar="pause|skip|stop",
        help="for a bad step. Default: pause with a server, which a terminal starts, else stop",
    )
    add("--pause-timeout", type=_checked(parse_duration), metavar="TIME|never", help="Default: 30m")
    add(
        "--policy",
        metavar="FILE",
        help="what to do, unattended, when a rule fires. Default: TRAINSTOP_POLICY",
    )
    add("--report", metavar="FILE", help="write the first incident there, as JSON")
    add("--name", help="of the session. Default: the script's")
    add("--snapshot-memory", type=_checked(parse_size), metavar="SIZE|off", help="for what rewind returns to")
    add("--server-file", metavar="FILE", help="join the server that wrote this server.json")
    add("--version", action="version", version=f"trainstop {trainstop.__version__}")
    add("-m", dest="module", action="store_true", help="run a module, as python -m does")
    add("rest", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    return parser


def _checked(parse: Callable[[str], float]) -> Callable[[str], float]:
    def convert(text: str) -> float:
        try:
            return parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


def _options(flags: argparse.Namespace) -> Options:
    """Paths are made absolute, since the script may change directory."""
    given = {field.name: getattr(flags, field.name, None) for field in dataclasses.fields(Options)}
    given["policy"] = flags.policy or os.environ.get("TRAINSTOP_POLICY")
    for name in ("policy", "report", "server_file"):
        path = given[name]
        if path and not (name == "policy" and path.lstrip().startswith("{")):
            given[name] = os.path.abspath(path)
            if name == "policy" and not os.path.exists(path):
                raise ValueError(f"there is no policy file {path}")
    options = Options(**{name: value for name, value in given.items() if value is not None})
    if options.policy:
        _check_policy(options.policy)
    if options.report:
        _clear_report(options.report)
    return options


def _check_policy(source: str) -> None:
    """Now, and not after the script has loaded its data. In a process of its own, since reading a policy
    loads NumPy and protobuf, which heed variables that the script may be about to set."""
    if os.path.exists(source) and not os.path.isfile(source):  # A pipe can be read only once.
        return
    with contextlib.suppress(OSError, subprocess.SubprocessError):  # The probe reads it again in any case.
        checked = subprocess.run(
            [sys.executable, "-m", "trainstop.probe.policy", source],
            env={**os.environ, "TRAINSTOP": "off"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=POLICY_CHECK_SECONDS,
        )
        if checked.returncode == 2:
            raise ValueError(checked.stdout.decode(errors="replace").strip())


def _clear_report(path: str) -> None:
    """An earlier run's report would tell of an incident that this run may not have."""
    folder = os.path.dirname(path)
    if os.path.isdir(path):
        raise ValueError(f"--report names a folder, {path}. Name a file")
    try:
        os.makedirs(folder, exist_ok=True)
        if os.path.isfile(path) and not os.path.islink(path):
            with contextlib.suppress(FileNotFoundError):  # Another rank's launcher may be quicker.
                if not _is_report(path):
                    raise ValueError(
                        f"--report would replace {path}, which is not a report. Name another file"
                    )
                os.remove(path)
    except OSError as error:
        raise ValueError(f"--report cannot write {path}: {error.strerror}") from None
    if not os.access(path if os.path.exists(path) else folder, os.W_OK):
        raise ValueError(f"--report cannot write {path}: permission denied")


def _is_report(path: str) -> bool:
    """Not so in `--report train.py data.csv`, where the report's own name was forgotten."""
    with open(path, "rb") as file:
        return path.endswith(".json") or file.read(1) in (b"", b"{")
