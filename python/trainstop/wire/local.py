"""Choosing a job's server, and starting one for a person at a terminal who has none."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from trainstop.output import say, warn
from trainstop.wire.address import Address, AddressError
from trainstop.wire.connection import readable
from trainstop.wire.discovery import default_folder, find_server, served_from

if TYPE_CHECKING:
    from trainstop.launch.options import Options

START_SECONDS = 20.0
PROCESS_COUNTS = ("WORLD_SIZE", "SLURM_STEP_NUM_TASKS", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE")

# Runs the server until the pipe on stdin closes, which it does however the job ends. The outer shell leaves
# at once, so the job has no child that it did not make. `kill 0` reaches only their own new session.
_KEEPER = 'exec 3<&0; ( "$0" serve 3<&- & exec >&- 2>&-; read -r _ <&3; kill 0 ) &'


def server_for(options: Options) -> Address | None:
    """None if the job must do without. It has then said why, if one was asked for."""
    try:
        address = find_server(options.server_file)
    except AddressError as error:
        warn(f"{error}. Training goes on unwatched")
        return None
    program, folder = shutil.which("trainstop"), default_folder()
    if not folder or not is_alone_on_a_terminal():
        return address
    if address and address == served_from(folder):
        say(f"in a browser: {_link(address)}", secret=True)
    return address or (_start(program, folder) if program else None)


def is_alone_on_a_terminal() -> bool:
    processes = sys.modules.get("multiprocessing")
    is_one_of_many = any(os.environ.get(name, "1") not in ("", "1") for name in PROCESS_COUNTS)
    return (
        os.isatty(0)
        and os.isatty(2)
        and not is_one_of_many
        and not (processes and processes.parent_process())
    )


def _link(address: Address) -> str:
    return f"{address.url}/#token={address.token}"


def _start(program: str, folder: Path) -> Address | None:
    try:
        lines = _serve(program)
    except OSError as error:
        lines = [str(error)]
    address = served_from(folder)  # Also if another job's has won a race for the folder.
    if not address:
        reason = " ".join(lines) or "it gave no reason"
        warn(f"{program} serve did not start: {reason}. Training goes on unwatched")
        return None
    hints = [line for line in lines if not line.startswith("serving from")]
    news = f"started a server, which ends with this job. In a browser: {_link(address)}"
    say("\n".join([news, *hints]), secret=True)
    return address


def _serve(program: str) -> list[str]:
    """Returns its remarks, once it has printed its link or ended."""
    lifeline, _held_for_life = os.pipe()
    try:
        with tempfile.TemporaryFile("a+", errors="replace") as log:
            command = ["/bin/sh", "-c", _KEEPER, program]
            # In a session of its own, so that it outlasts a Ctrl-C and hears the job's goodbye.
            with subprocess.Popen(
                command, stdin=lifeline, stdout=subprocess.PIPE, stderr=log, start_new_session=True
            ) as shell:
                assert shell.stdout
                readable([shell.stdout.fileno()], START_SECONDS)
            log.seek(0)
            return [line.replace("trainstop: ", "", 1) for line in log.read(4096).splitlines()]
    finally:
        os.close(lifeline)
