"""Imports PyTorch once, and forks a fresh `python ARGUMENTS` for each line of JSON on its input."""

import atexit
import importlib
import json
import os
import runpy
import signal
import sys
from pathlib import Path

statuses = []


@atexit.register  # First, so that it runs last.
def leave_quickly():
    """Taking PyTorch's modules apart would cost each job a second."""
    if statuses:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(statuses[0])


def next_job():
    """Returns only in a job's process. The job's parent reports its pid, and then its status."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while line := sys.stdin.readline():
        order = json.loads(line)
        if os.fork() == 0:
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            if (pid := os.fork()) == 0:
                os.setsid()
                return order
            print(pid, flush=True)
            Path(order["status"]).write_text(f"{os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])}\n")
            os._exit(0)
    os._exit(0)


def run(arguments):
    if arguments[:2] == ["-m", "trainstop"]:
        from trainstop.launch.cli import main

        del sys.path[0]
        main(arguments[2:])
    else:
        sys.argv[:] = arguments
        sys.path[0] = os.path.dirname(sys.argv[0])
        runpy.run_path(sys.argv[0], run_name="__main__")


importlib.import_module("torch._dynamo")  # The first optimiser would import it.
order = next_job()
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
for descriptor, name in enumerate(["stdout", "stderr"], 1):
    os.dup2(os.open(order[name], os.O_WRONLY | os.O_APPEND), descriptor)
signal.signal(signal.SIGINT, signal.default_int_handler)
os.chdir(order["folder"])
os.environ.clear()
os.environ.update(order["environment"])
try:
    run(order["arguments"])
    statuses.append(0)
except SystemExit as request:
    if isinstance(request.code, int):
        statuses.append(request.code)
    raise
