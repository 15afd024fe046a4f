"""Runs a script in this process, as the interpreter itself would."""

from __future__ import annotations

import builtins
import os
import pkgutil
import runpy
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType, TracebackType

from trainstop.launch import ending
from trainstop.output import say

# runpy.run_path would take `__main__` down again before the script's threads and exit handlers have run.
_launcher_main: list[ModuleType] = []


def run(words: list[str], *, is_module: bool) -> None:
    main = ModuleType("__main__")
    vars(main)["__builtins__"] = builtins
    if sys.version_info < (3, 14):
        vars(main)["__annotations__"] = {}
    _launcher_main.append(sys.modules["__main__"])
    sys.modules["__main__"] = main
    sys.argv[:] = ["-m", *words[1:]] if is_module else words
    ending.note_launch()
    # As the interpreter does, which names the file in full only from 3.9.
    path = os.path.join(os.getcwd(), words[0]) if sys.version_info >= (3, 9) else words[0]
    try:
        if is_module:
            _put_first(os.getcwd())
            runpy._run_module_as_main(words[0])  # type: ignore[attr-defined]
        elif pkgutil.get_importer(path):  # a folder or a zip file
            sys.path.insert(0, path)
            runpy._run_module_as_main("__main__", False)  # type: ignore[attr-defined]
        else:
            _put_first(os.path.dirname(os.path.realpath(path)))
            vars(main).update(__file__=path, __loader__=SourceFileLoader("__main__", path))
            if sys.version_info < (3, 15):
                vars(main)["__cached__"] = None
            exec(compile(_read(path), path, "exec", dont_inherit=True), vars(main))
        ending.exit_if_thread_stopped()
    except BaseException as error:
        ending.note_ending(error)
        if not isinstance(error, SystemExit):
            _hide_launcher(error.__traceback__ and error.__traceback__.tb_next)
        raise
    ending.note_ending(None)


def _put_first(folder: str) -> None:
    if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
        sys.path.insert(0, folder)


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        import shutil

        name = sys.argv[0]
        way_out = f". To run a program: python -m trainstop exec -- {name} ..." if shutil.which(name) else ""
        say(f"cannot read the script {name}: {error.strerror}{way_out}")
        raise SystemExit(2) from None


def _hide_launcher(trace: TracebackType | None) -> None:
    """The error goes on to the interpreter, which picks the exit status, and dies by SIGINT after Ctrl-C."""
    hook = sys.excepthook

    def show(kind: type[BaseException], error: BaseException, _: TracebackType | None) -> None:
        sys.excepthook = hook
        sys.last_traceback = trace
        hook(kind, error.with_traceback(trace), trace)

    sys.excepthook = show
